"""Checks a draft as part of a project, while it is still outside it."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from skill_md.authoring.check.run import checked, review_of
from skill_md.authoring.project import Project, name_in, on_disk, with_all_groups
from skill_md.authoring.reports.as_text import as_text
from skill_md.authoring.reports.model import Review
from skill_md.catalog.loader import Loader
from skill_md.catalog.skills import Skill
from skill_md.config import Config
from skill_md.contract.findings import Finding
from skill_md.contract.model import is_skill_id
from skill_md.errors import ProjectError
from skill_md.locales import lookup, sentence

MAX_FOLDER_BYTES = 255


@dataclass(frozen=True)
class Draft:
    """A SKILL.md that is not written yet, with the tool modules that it needs and what `check` says of it."""

    id: str
    text: str
    modules: Mapping[str, str] = field(default_factory=dict)
    """The source of each new tool module, by its name."""
    notes: tuple[str, ...] = ()
    """What the author should know, and `check` can't tell."""
    findings: tuple[Finding, ...] = ()

    def count(self, level: str) -> int:
        """How many of its findings have this level."""
        return sum(finding.level == level for finding in self.findings)


class NoDraft(Exception):
    """No draft is fit to be written. The message says what was wrong with the last try."""


class Workspace:
    """The project that a new skill is drafted for: which ids are free, where files go, and what `check` says."""

    def __init__(self, root: Path, config: Config) -> None:
        self.root, self.config, self.language = root, config, config.language
        if not (config.skills and config.tools):
            raise ProjectError(lookup(self.language, "sharing", "refused.no_folders"))
        self.tool_folders = [root / name for name in config.tools]
        self._all_groups = with_all_groups(config)
        self.catalog = Loader(root, self._all_groups, self.language).load()

    def worded(self, key: str, /, **facts: object) -> str:
        return sentence(self.language, "drafting", key, **facts)

    def refuse_id(self, skill: str) -> None:
        """Raise ProjectError if a new skill can't have this id."""
        if not is_skill_id(skill) or len(skill.encode()) > MAX_FOLDER_BYTES:
            raise ProjectError(self.worded("id.invalid", id=skill))
        if any(each.id == skill for each in self.catalog.loaded) or os.path.lexists(self._file(skill)):
            raise ProjectError(self.worded("id.taken", id=skill))

    def files(self, draft: Draft) -> dict[Path, str]:
        """The text of each file to write. The tools come first, as a running chat takes up a SKILL.md at once."""
        folder = self.tool_folders[0]
        modules = {folder / f"{name}.py": source for name, source in draft.modules.items()}
        return modules | {self._file(draft.id): draft.text}

    def check(self, draft: Draft) -> tuple[Draft, Skill | None]:
        """The draft with its findings, and the skill that it would load as."""
        with tempfile.TemporaryDirectory() as scratch:
            file, tools = Path(scratch, "skills", on_disk(draft.id), "SKILL.md"), Path(scratch, "tools")
            file.parent.mkdir(parents=True)
            file.write_text(draft.text, "utf-8")
            tools.mkdir()
            for name, source in draft.modules.items():
                (tools / f"{name}.py").write_text(source, "utf-8")
            folders = {"skills": (*self.config.skills, str(file.parents[1])), "tools": (*self.config.tools, str(tools))}
            config = self._all_groups.model_copy(update=folders)
            project = Project(self.root, config, Loader(self.root, config, self.language).load())
            found = review_of(project, checked(project, self.language), self.language).findings
        scratch_name, real_name = (name_in(self.root, each) for each in (file, self._file(draft.id)))
        findings = tuple(replace(each, file=real_name) for each in found if each.file == scratch_name)
        return replace(draft, findings=findings), next(
            (s for s in project.catalog.loaded if s.path == scratch_name), None
        )

    def report(self, draft: Draft) -> str:
        """The draft's findings as the terminal shows them."""
        failed = bool(draft.count("error"))
        summary = self.worded("unwritten") if failed else self.worded("written", warnings=draft.count("warning"))
        return as_text(
            Review(command="check", summary=summary, failed=failed, findings=draft.findings, language=self.language)
        )

    def _file(self, skill: str) -> Path:
        return self.root / self.config.skills[0] / on_disk(skill) / "SKILL.md"
