"""Reads a git repository's files without checking them out, so no hook, filter or submodule runs."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from skill_md.authoring.git_objects import LIST_TREE, READ_BLOBS, blob_contents, blob_request, tree_entries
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


def without_credentials(text: str) -> str:
    """The text with the user and password taken out of each URL in it."""
    return re.sub(r"(?<=://)[^/\s]+@", "", text)


def read_repository(source: str, scratch: Path) -> list[Member]:
    """Clone a repository into `scratch`, and return its files. `source` may end in #branch or #tag."""
    url, _, ref = source.removeprefix("git+").partition("#")
    scratch.mkdir()
    branch = [f"--branch={ref}"] if ref else []
    _git(scratch, "clone", "--quiet", "--bare", "--depth=1", "--no-tags", "--template=", *branch, "--", url, ".")
    entries = [*tree_entries(_git(scratch, "--git-dir=.", *LIST_TREE, "HEAD"))]
    files = [entry for entry in entries if entry.mode in _FILE_MODES and entry.size is not None]
    refuse_excess(len(entries), sum(entry.size or 0 for entry in files))
    contents = dict(blob_contents(_git(scratch, "--git-dir=.", *READ_BLOBS, given=blob_request(files)), files))
    return [Member(entry.name.decode(errors="surrogateescape"), contents.get(entry)) for entry in entries]


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """Run git and return what it prints. It is stopped once it takes too long, or fills the folder or its output."""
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
                refuse_excess(0, max(printed, _downloaded_bytes(folder)))
                if time.monotonic() > deadline:
                    raise SharingError("git_slow", seconds=MAX_SECONDS)
        finally:
            process.terminate()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise SharingError("git_failed", problem=without_credentials(stderr.read().decode(errors="replace")))
        return stdout.read()


def _downloaded_bytes(folder: Path) -> int:
    with suppress(OSError):  # git renames its files as it goes
        return sum(file.stat().st_size for file in folder.glob("objects/pack/*"))
    return 0
