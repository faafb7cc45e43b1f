"""Lets pytest collect the tests of SKILL.md files.

pytest imports this in every project of an environment, so the engine is imported only once a skill is found.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from skill_md.authoring.test.bench import Bench
    from skill_md.authoring.test.suite import TestCase

_PROJECTS = pytest.StashKey[dict[Path, "tuple[Bench, list[TestCase]]"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    always = "Collect SKILL.md files also where the project is not recognised as one of skill-md."
    parser.addini("skill_md", always, type="bool")
    group = parser.getgroup("skill-md")
    group.addoption("--skill-md", action="store_true", help=always)
    group.addoption("--skill-md-now", metavar="TIME", help="What relative dates count from.")
    group.addoption("--skill-md-allow-writes", action="store_true", help="Run tools that write and have no stub.")
    group.addoption("--skill-md-llm", action="store_true", help="Use the LLM of config.yaml.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.name.lower() != "skill.md":
        return None
    asked = parent.config.getoption("skill_md") or parent.config.getini("skill_md")
    for folder in file_path.parents:
        if _is_project_of(file_path, folder, asked):
            return SkillFile.from_parent(parent, path=file_path, project=folder)
    return None


def _is_project_of(file: Path, folder: Path, asked: bool) -> bool:
    """Whether `folder` is the skill-md project that the SKILL.md `file` belongs to.

    Other tools have a config.yaml and skills too, but theirs has keys that skill-md refuses. Where there is no config
    or a broken one, it counts only if the user has `asked`, or it has the dispatcher.py that `init` writes.
    """
    starter = folder / "dispatcher.py"
    is_meant = asked or (starter.is_file() and b"skill_md" in starter.read_bytes())
    if not (folder / "config.yaml").is_file():
        return is_meant and file.is_relative_to(folder / "skills")
    from skill_md.config import read_project
    from skill_md.errors import ProjectError

    try:
        return any(file.is_relative_to(folder / name) for name in read_project(folder)[1].skills)
    except ProjectError:
        return is_meant and folder != file.parent  # collecting it shows the error


def pytest_unconfigure(config: pytest.Config) -> None:
    for bench, _ in config.stash.get(_PROJECTS, {}).values():
        bench.close()


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    for bench, _ in config.stash.get(_PROJECTS, {}).values():
        for notice in bench.engine.notices:
            terminalreporter.write_line(f"skill-md: {notice}", yellow=True)


class SkillFile(pytest.File):
    """A SKILL.md, whose items are its Tests rows, triggers and Not for lines."""

    def __init__(self, *, project: Path, **node: Any) -> None:
        super().__init__(**node)
        self._project = project

    def collect(self) -> Iterator["SkillTest"]:
        from skill_md.authoring.test.suite import labels
        from skill_md.catalog.discovery import printable

        bench, cases = self._loaded()
        file = printable(str(self.path.relative_to(self._project)))
        in_file = [case for case in cases if case.file == file]
        for case, label in zip(in_file, labels(in_file), strict=True):
            # These would read as parts of a test's id.
            name = label.replace("::", ": ").replace("[", "(").replace("]", ")")
            yield SkillTest.from_parent(self, name=name, bench=bench, case=case)

    def _loaded(self) -> "tuple[Bench, list[TestCase]]":
        """Return the project's bench and all its cases. A project is loaded once, for all of its files."""
        from skill_md.authoring.test.bench import Bench, Setup
        from skill_md.authoring.test.suite import collect
        from skill_md.config import read_project
        from skill_md.errors import ProjectError

        projects = self.config.stash.setdefault(_PROJECTS, {})
        if self._project not in projects:
            option = self.config.option
            setup = Setup(now=option.skill_md_now, allow_writes=option.skill_md_allow_writes, llm=option.skill_md_llm)
            try:
                bench = Bench(*read_project(self._project), setup)
            except ProjectError as error:
                raise self.CollectError(str(error)) from None
            projects[self._project] = bench, collect(bench.engine.catalog)
        return projects[self._project]


class SkillTest(pytest.Item):
    """One case of a SKILL.md, run as `skill-md test` runs it."""

    def __init__(self, *, bench: "Bench", case: "TestCase", **node: Any) -> None:
        super().__init__(**node)
        self._bench, self._case = bench, case

    def runtest(self) -> None:
        from skill_md.authoring.test.outcomes import explained

        result = self._bench.run(self._case)
        if result.failure:
            pytest.fail(explained(result.failure), pytrace=False)
        if result.skip:
            pytest.skip(explained(result.skip))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.line - 1, self.name
