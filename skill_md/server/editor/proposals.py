"""Commits saved edits on a new branch. The checkout, the index and the current branch stay as they are."""

import os
import re
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from skill_md.authoring.diff import git
from skill_md.authoring.diff.compare import Diff
from skill_md.authoring.diff.revisions import open_revision
from skill_md.authoring.reports.as_markdown import as_markdown
from skill_md.authoring.reports.escaping import one_line
from skill_md.errors import ProjectError
from skill_md.locales import lookup, sentence

MAX_TITLE = 200
# No hook runs, and nothing is written beside the index.
QUIETLY = ("--no-optional-locks", "-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false")
NOBODY = {"NAME": "skill-md editor", "EMAIL": "editor@skill-md.invalid"}
_GITHUB = re.compile(r"(?:\w+://)?(?:[^/@]*@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


class SavedEdits:
    """The saved edits of a project. `edited` has those of `files` that differ from the last commit, by name."""

    def __init__(self, project: Path, root: Path, files: Mapping[str, Path], language: str) -> None:
        self._project, self._root, self._language = project, root, language
        top = git.repository(root)
        base = git.commit_of(top, "HEAD") if top else None
        if not (top and base):
            raise ProjectError(lookup(language, "editor", "refused.no_git"))
        self._top, self._base = top, base
        status = self._git("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        # Each entry is two letters of status, a space and a path.
        changed = {top / os.fsdecode(entry[3:]) for entry in status.split(b"\0") if entry}
        self.edited = {name: real for name, path in files.items() if (real := path.resolve()) in changed}

    def commit(self, names: list[str], title: str) -> dict[str, str | None]:
        """Commit the named files on a new branch.

        Returns the `branch`, the `report` in its message, and a `link` to the page on GitHub that opens its pull
        request.
        """
        with tempfile.TemporaryDirectory() as scratch:
            tree = self._tree([self.edited[name] for name in names if name in self.edited], Path(scratch, "index"))
            if tree == self._git_line("rev-parse", f"{self._base}^{{tree}}"):
                raise ProjectError(lookup(self._language, "editor", "refused.unchanged"))
            old, new = (
                open_revision(self._project, each, Path(scratch, each), self._language)
                for each in (self._base, self._commit(tree, "To compare"))
            )
            report = as_markdown(Diff(old, new, self._root, self._language, False).review([]))
        subject = one_line(title, MAX_TITLE) or lookup(self._language, "editor", "subject")
        commit = self._commit(tree, f"{subject}\n\n{report}")
        branch = f"skill-md/{datetime.now(UTC):%Y%m%d}-{commit[:7]}"
        if git.commit_of(self._top, f"refs/heads/{branch}") != commit:
            self._git("update-ref", f"refs/heads/{branch}", commit, "")  # the empty value forbids moving a branch
        origin = _GITHUB.fullmatch((git.run(self._top, "remote", "get-url", "origin") or b"").decode().strip())
        link = f"https://github.com/{origin[1]}/pull/new/{branch}" if origin else None
        return {"branch": branch, "report": report, "link": link}

    def _tree(self, paths: list[Path], index: Path) -> str:
        """Return the last commit's tree with these files as they are on disk. It is built in an index of its own."""
        variables = {"GIT_INDEX_FILE": str(index)}
        listed = b"".join(os.fsencode(path.relative_to(self._top).as_posix()) + b"\0" for path in paths)
        self._git("read-tree", self._base, variables=variables)
        self._git("update-index", "--add", "-z", "--stdin", given=listed, variables=variables)
        return self._git_line("write-tree", variables=variables)

    def _commit(self, tree: str, message: str) -> str:
        """Commit a tree on top of the last commit, and return its id. NOBODY signs where git knows no user."""
        unknown = (who for who in ("AUTHOR", "COMMITTER") if not git.run(self._top, "var", f"GIT_{who}_IDENT"))
        names = {f"GIT_{who}_{part}": value for who in unknown for part, value in NOBODY.items()}
        return self._git_line("commit-tree", tree, "-p", self._base, given=message.encode(), variables=names)

    def _git_line(self, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None) -> str:
        return self._git(*arguments, given=given, variables=variables).decode().strip()

    def _git(self, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
        if (printed := git.run(self._top, *QUIETLY, *arguments, given=given, variables=variables)) is None:
            raise ProjectError(sentence(self._language, "editor", "refused.git", step=arguments[0]))
        return printed
