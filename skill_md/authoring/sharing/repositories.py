"""Reads a git repository's files without checking them out, so no hook, filter or submodule runs."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from skill_md.authoring.sharing.archives import Member
from skill_md.authoring.sharing.names import refuse_excess
from skill_md.authoring.sharing.words import SharingError

MAX_SECONDS = 120
_URL = re.compile(r"(?:(?:https?|ssh|git)://\w|file:///|\w[\w.-]*@\w[\w.-]*:(?!:))[^\0-\x1f]+")
_FILE_MODES = (b"100644", b"100755", b"100664")
# Set in a hook, these would point git at the user's own repository.
_LOCATIONS = re.compile(r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|\w*OBJECT_DIRECTOR\w+)")


def is_url(source: str) -> bool:
    return bool(_URL.fullmatch(source.removeprefix("git+")))


def read_repository(source: str, scratch: Path) -> list[Member]:
    """`source` may end in #branch or #tag."""
    url, _, ref = source.removeprefix("git+").partition("#")
    scratch.mkdir()
    branch = [f"--branch={ref}"] if ref else []
    _git(scratch, "clone", "--quiet", "--bare", "--depth=1", "--no-tags", "--template=", *branch, "--", url, ".")
    entries = []
    for line in _git(scratch, "--git-dir=.", "ls-tree", "-r", "-z", "-l", "HEAD").split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        mode, _, blob, size = facts.split()
        entries.append((name.decode(errors="surrogateescape"), blob, int(size) if mode in _FILE_MODES else None))
    refuse_excess(len(entries), sum(size or 0 for _, _, size in entries))
    wanted = b"".join(blob + b"\n" for _, blob, size in entries if size is not None)
    stream, position, members = _git(scratch, "--git-dir=.", "cat-file", "--batch", given=wanted), 0, []
    for path, _, length in entries:
        if length is None:
            members.append(Member(path, None))
        else:
            start = stream.index(b"\n", position) + 1
            members.append(Member(path, stream[start : start + length]))
            position = start + length + 1
    return members


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """It is stopped once it has taken too long, or has filled the folder or its output past the limit."""
    environment = {name: value for name, value in os.environ.items() if not _LOCATIONS.fullmatch(name)}
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_NO_LAZY_FETCH": "1"}
    command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr)
        except FileNotFoundError:
            raise SharingError("no_git") from None
        deadline = time.monotonic() + MAX_SECONDS
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                printed = sum(os.fstat(each.fileno()).st_size for each in (stdout, stderr))
                refuse_excess(0, max(printed, _size(folder)))
                if time.monotonic() > deadline:
                    raise SharingError("git_slow", seconds=MAX_SECONDS)
        finally:
            process.terminate()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise SharingError(
                "git_failed", problem=re.sub(r"(?<=://)[^/\s]+@", "", stderr.read().decode(errors="replace"))
            )
        return stdout.read()


def _size(folder: Path) -> int:
    with suppress(OSError):  # git renames its files as it goes
        return sum(file.stat().st_size for file in folder.glob("objects/pack/*"))
    return 0
