"""Reads a commit's files without checking it out, so no hook or filter runs."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skill_md.errors import ProjectError

ENDINGS = (".md", ".py", ".yaml", ".yml")
MAX_BLOB_BYTES = 20_000_000
LINK = b"120000"


def repository(folder: Path) -> Path | None:
    top = run(folder, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(top.rstrip(b"\r\n"))).resolve() if top else None


def commit_of(top: Path, ref: str) -> str | None:
    found = run(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.decode().strip() if found else None


def why_unknown(top: Path, ref: str) -> str:
    if commit_of(top, f"origin/{ref}"):
        return f"There is no local branch {ref}. Did you mean origin/{ref}?"
    if run(top, "rev-parse", "--is-shallow-repository") == b"true\n":
        fix = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
        return f"This is a shallow clone, and {ref} is not in it. {fix}"
    if ".." in ref:
        return f"{ref} is a range. Give its two ends, as in: skill-md diff main HEAD"
    hint = "" if commit_of(top, "HEAD") else " There are no commits yet."
    return f"{ref} is neither a git ref nor a project's folder.{hint}"


def export(top: Path, commit: str, into: Path) -> None:
    """Write out the files that a project could be made of."""
    wanted = []
    for entry in (run(top, "ls-tree", "-r", "-z", "-l", "--full-tree", commit) or b"").split(b"\0")[:-1]:
        facts, _, name = entry.partition(b"\t")
        mode, kind, blob, size = facts.split()
        path = PurePosixPath(os.fsdecode(name))
        is_wanted = kind == b"blob" and (mode == LINK or path.suffix.lower() in ENDINGS)
        if is_wanted and size.isdigit() and int(size) <= MAX_BLOB_BYTES:
            wanted.append((mode == LINK, into / path, blob, int(size)))
    wanted.sort()  # links come last, so that nothing is written through one
    stream = run(top, "cat-file", "--batch", given=b"".join(blob + b"\n" for _, _, blob, _ in wanted))
    if stream is None:
        raise ProjectError(f"git can't read the files of {commit[:12]}.")
    position = 0
    for is_link, file, _, length in wanted:
        start = stream.index(b"\n", position) + 1
        content, position = stream[start : start + length], start + length + 1
        with suppress(OSError, ValueError, RuntimeError):
            if file.resolve().is_relative_to(into):
                file.parent.mkdir(parents=True, exist_ok=True)
                if is_link:
                    file.symlink_to(os.fsdecode(content))
                else:
                    file.write_bytes(content)


def run(folder: Path, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes | None:
    """What git prints, or None when it fails."""
    command, environment = ["git", *arguments], {**os.environ, **(variables or {})}
    try:
        done = subprocess.run(command, cwd=folder, input=given, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    if b"dubious ownership" in done.stderr:
        raise ProjectError(done.stderr.decode(errors="replace").strip())
    return done.stdout if done.returncode == 0 else None
