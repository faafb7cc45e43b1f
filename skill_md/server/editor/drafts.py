"""Checks and diffs text that is not saved yet. A copy in a scratch folder stands in for the file."""

import os
import shutil
import tempfile
import threading
from contextlib import suppress
from dataclasses import asdict, replace
from difflib import unified_diff
from itertools import count
from pathlib import Path
from typing import Any

from skill_md.authoring.check.run import checked
from skill_md.authoring.diff import git
from skill_md.authoring.diff.compare import Diff
from skill_md.authoring.diff.revisions import Revision, open_revision
from skill_md.authoring.fix.mending import mended
from skill_md.authoring.project import LINE_END, Project, name_in
from skill_md.authoring.reports.outline import grade
from skill_md.catalog.discovery import printable
from skill_md.catalog.loader import Loader, Snapshot
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.findings import Finding, first_errors
from skill_md.errors import ProjectError
from skill_md.locales import lookup
from skill_md.turn.engine import Engine

MAX_DIFF_LINES = 2000
MAX_BESIDE_BYTES = 2_000_000
STANDARD_RULES = ("standard-front-matter", "standard-yaml", "standard-key")
CHANGE_KEYS = ("rule", "level", "skill", "file", "line", "message", "fix", "source", "accepted")


class Drafts:
    """Reviews the unsaved text of a file. `project` is the config file or folder that is edited."""

    def __init__(self, engine: Engine, project: Path) -> None:
        self._engine, self._root, self._config, self._project = engine, engine.root, engine.config, project
        self._scratch = tempfile.TemporaryDirectory(prefix="skill-md-", ignore_cleanup_errors=True)
        self._checking, self._diffing = threading.Lock(), threading.Lock()
        self._loaders: dict[tuple[str, str], Loader] = {}
        self._edits = count()
        self._committed: tuple[str, Revision] | None = None

    def check(self, path: Path, text: str, language: str) -> dict[str, Any]:
        """Check `text` as if it were saved at `path`.

        Returns its `findings` with the errors that it causes elsewhere, the text after each of its `mends`, and the
        running skills that it `stops`.
        """
        with self._checking:
            catalog, draft = self._load(self._loader("check", language), f"check-{language}", path, text)
            is_broken = _has_error(catalog, draft)
            if not is_broken:  # or the rules would judge an earlier draft
                catalog = checked(Project(self._root, self._config, catalog), language)
        name = name_in(self._root, path)
        catalog = _renamed(catalog, draft, name)
        live = self._engine.catch_up()
        known = {_place(finding) for finding in live.findings}
        caused = [each for each in catalog.findings if each.level == "error" and _place(each) not in known]
        findings = [each for each in catalog.findings if each.file == name or (each in caused and not is_broken)]
        mends = self._mends(text, printable(path.parent.name), {each.rule for each in findings if each.file == name})
        stopped = [] if is_broken else _stopped(live, catalog, {name, *(each.file for each in caused)})
        return {
            "findings": [
                with_page_advice(each, language).as_json() | {"can_fix": each.file == name and each.rule in mends}
                for each in findings
            ],
            "mends": mends,
            "stops": [{"id": skill.id, "title": skill.contract.name(language)} for skill in stopped],
        }

    def catalog(self, path: Path, text: str, language: str) -> Catalog | None:
        """Return the project as it would run with the draft, or None if that has an error. Not thread-safe."""
        catalog, draft = self._load(self._loader("trial", language), f"trial-{language}", path, text)
        return None if _has_error(catalog, draft) else _renamed(catalog, draft, name_in(self._root, path))

    def close(self) -> None:
        self._scratch.cleanup()

    def diff(self, path: Path, text: str, language: str) -> dict[str, Any] | None:
        """Compare a draft with the latest commit, or return None if there is no commit.

        Returns the `lines` that differ, the `changes` that they make, and the messages that are `moved` to another
        skill.
        """
        with self._diffing:
            if not (old := self._head(language)):
                return None
            name = name_in(self._root, path)
            before = LINE_END.split("\n".join(old.lines(name))) if old.lines(name) else []
            lines = [*unified_diff(before, LINE_END.split(text), lineterm="", n=1)][2:]  # less the files' names
            diff: dict[str, Any] = {"lines": lines[:MAX_DIFF_LINES], "changes": [], "moved": []}
            if not lines:
                return diff
            # As in `diff`, neither revision imports its tools.
            loader = Loader(self._root, self._config, language, untrusted=lambda _: True)
            catalog, draft = self._load(loader, "diff", path, text)
            if _has_error(catalog, draft):
                return diff
            review = Diff(old, Revision(self._root, self._config, catalog), self._root, language, False).review([])
        ids = {skill.id for skill in (*old.catalog.loaded, *catalog.loaded) if skill.path in (name, draft)}
        changes = (each for each in review.findings if each.skill in ids or each.file == draft)
        return diff | {
            "changes": [
                with_page_advice(each, language).as_json(CHANGE_KEYS) | {"level": grade(each), "file": name}
                for each in changes
            ],
            "moved": [asdict(move) for move in review.moved if ids & {move.before, move.after}],
        }

    def _mends(self, text: str, folder: str, rules: set[str]) -> dict[str, str]:
        """Return the text that `check --fix` would leave, for each rule that it mends. `rules` are those broken."""
        fixed, fixed_rules = mended(text, folder, self._config.check.ignore)
        mends = dict.fromkeys(fixed_rules, fixed)
        if standard_rules := rules.intersection(STANDARD_RULES):
            standardised, _ = mended(fixed, folder, self._config.check.ignore, standard=True)
            if standardised != fixed:
                mends |= dict.fromkeys(standard_rules, standardised)
        return mends

    def _loader(self, purpose: str, language: str) -> Loader:
        return self._loaders.setdefault((purpose, language), Loader(self._root, self._config, language))

    def _load(self, loader: Loader, purpose: str, path: Path, text: str) -> tuple[Catalog, str]:
        """Return the catalog with the draft in the file's place, and the name that the draft has in it."""
        seen = loader.look()
        skills = seen.skills[str(path)][0] if str(path) in seen.skills else path.parents[1]
        # The folders above a file give it its id and its group.
        folder = Path(self._scratch.name, purpose, Path(os.path.normpath(skills)).name)
        draft = folder / path.relative_to(skills)
        shutil.rmtree(folder, ignore_errors=True)
        draft.parent.mkdir(parents=True)
        # A new skill has no folder, and a file that can't be read is lacking for the engine too.
        with suppress(shutil.Error, FileNotFoundError):
            shutil.copytree(
                path.parent, draft.parent, ignore=_unneeded, copy_function=shutil.copyfile, dirs_exist_ok=True
            )
        draft.parent.chmod(0o700)
        draft.write_bytes(text.encode())
        files = {name: place for name, place in seen.skills.items() if name != str(path)}
        files[str(draft)] = folder, (next(self._edits), 0, 0)  # a stamp that the loader has not seen
        return loader.load(Snapshot(files, seen.code)), name_in(self._root, draft)

    def _head(self, language: str) -> Revision | None:
        """Return the project as of the latest commit, which is kept until there is a newer one."""
        try:
            top = git.repository(self._root)
            if not (commit := top and git.commit_of(top, "HEAD")):
                return None
            if not self._committed or self._committed[0] != commit:
                self._committed = None
                folder = Path(self._scratch.name, "commit")
                shutil.rmtree(folder, ignore_errors=True)
                self._committed = commit, open_revision(self._project, commit, folder, language)
        except ProjectError:
            return None
        return self._committed[1]


def with_page_advice(finding: Finding, language: str) -> Finding:
    """Return the finding with a fix that can be followed on the page, where its own is for a terminal."""
    advice = lookup(language, "editor", "advice")
    key = "accept" if finding.fix == lookup(language, "diff", "accept") else finding.rule
    return replace(finding, fix=advice.get(key, finding.fix))


def _renamed(catalog: Catalog, draft: str, name: str) -> Catalog:
    """Return the catalog with the file's name wherever the scratch copy's stands."""
    skills = (replace(each, path=name) if each.path == draft else each for each in catalog.loaded)
    findings = (
        replace(each, file=name if each.file == draft else each.file, message=each.message.replace(draft, name))
        for each in catalog.findings
    )
    return replace(catalog, loaded=tuple(skills), findings=tuple(findings))


def _stopped(live: Catalog, drafted: Catalog, affected_files: set[str]) -> list[Skill]:
    """Return the skills that run now and would not with the draft."""
    # What runs on an older version of its file is lacking from a fresh load, whatever the draft says.
    lagging = {finding.file for finding in first_errors(live.findings)} - affected_files
    return [skill for skill in live.skills.values() if skill.id not in drafted.skills and skill.path not in lagging]


def _place(finding: Finding) -> tuple[str, str, int]:
    return finding.file, finding.rule, finding.line


def _has_error(catalog: Catalog, file: str) -> bool:
    return any(each.file == file and each.level == "error" for each in catalog.findings)


def _unneeded(folder: str, names: list[str]) -> list[str]:
    """Pick what `copytree` leaves behind. A skill's folder is copied for its tools, at every pause in the typing."""

    def is_needed(path: Path) -> bool:
        if path.is_dir():
            return not (path.is_symlink() or path.name.startswith(".") or path.name in ("node_modules", "__pycache__"))
        return path.is_file() and path.stat().st_size <= MAX_BESIDE_BYTES

    return [name for name in names if not is_needed(Path(folder, name))]
