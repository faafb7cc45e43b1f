"""Reads a commit's files without checking it out, so no hook or filter runs."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skill_md.authoring.git_objects import LIST_TREE, READ_BLOBS, TreeEntry, blob_contents, blob_request, tree_entries
from skill_md.errors import ProjectError

ENDINGS = (".md", ".py", ".yaml", ".yml")
MAX_BLOB_BYTES = 20_000_000


def repository(folder: Path) -> Path | None:
    """The top of the working tree that holds this folder, if git knows of one."""
    top = run(folder, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(top.rstrip(b"\r\n"))).resolve() if top else None


def commit_of(top: Path, ref: str) -> str | None:
    """The full hash of the commit that a ref names, if it names one."""
    found = run(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.decode().strip() if found else None


def why_unknown(top: Path, ref: str) -> str:
    """The message for a ref that names no commit, with the likeliest cause."""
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
    """Write out the files of a commit that a project could be made of."""
    entries = filter(_is_wanted, tree_entries(run(top, *LIST_TREE, commit) or b""))
    wanted = sorted(entries, key=lambda entry: entry.is_link)  # links come last, so nothing is written through one
    output = run(top, *READ_BLOBS, given=blob_request(wanted))
    if output is None:
        raise ProjectError(f"git can't read the files of {commit[:12]}.")
    for entry, content in blob_contents(output, wanted):
        file = into / os.fsdecode(entry.name)
        with suppress(OSError, ValueError, RuntimeError):
            if file.resolve().is_relative_to(into):
                file.parent.mkdir(parents=True, exist_ok=True)
                if entry.is_link:
                    file.symlink_to(os.fsdecode(content))
                else:
                    file.write_bytes(content)


def _is_wanted(entry: TreeEntry) -> bool:
    if entry.size is None or entry.size > MAX_BLOB_BYTES:
        return False
    return entry.is_link or PurePosixPath(os.fsdecode(entry.name)).suffix.lower() in ENDINGS


def run(folder: Path, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes | None:
    """Run git with `given` as its input and more environment `variables`.

    Return what it prints, or None if it fails.
    """
    command, environment = ["git", *arguments], {**os.environ, **(variables or {})}
    try:
        done = subprocess.run(command, cwd=folder, input=given, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    if b"dubious ownership" in done.stderr:
        raise ProjectError(done.stderr.decode(errors="replace").strip())
    return done.stdout if done.returncode == 0 else None
