"""Opens a revision of a project for a diff: the working tree, a commit or another folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from skill_md.authoring.diff import git
from skill_md.authoring.project import Project
from skill_md.catalog.loader import Loader
from skill_md.catalog.skills import Catalog
from skill_md.config import Config, read_project
from skill_md.errors import ProjectError


@dataclass(frozen=True, eq=False)
class Revision:
    """One side of a diff: a project that was loaded without importing its tools."""

    root: Path
    config: Config
    catalog: Catalog

    def lines(self, file: str) -> list[str]:
        """The lines of a file as the parser counts them, or none if it can't be read."""
        project = Project(self.root, self.config, self.catalog)
        return [*project.lines(file).values()] if project.text(file) else []


def open_revision(project: Path, name: str | None, scratch: Path, language: str | None) -> Revision:
    """Load the revision of this name, which is a git ref or a folder. A commit is written out to `scratch`.

    With no name, it loads `project` itself: the config file or folder that the command works on.
    """
    folder = (project if project.is_dir() else project.parent).resolve()
    if not folder.is_dir():
        raise ProjectError(f"{project} does not exist.")
    top = git.repository(folder)
    if name is None:
        return _load(project, top or folder, language)
    commit = top and git.commit_of(top, name)
    if (Path(name) / "config.yaml").is_file() or (Path(name) / "skills").is_dir():
        if commit:
            raise ProjectError(f"{name} is both a git ref and a folder. Write ./{name} or refs/heads/{name}.")
        return _load(Path(name), git.repository(Path(name)) or Path(name).resolve(), language)
    if not top:
        raise ProjectError(f"{name} is not a project's folder, and git knows of no repository at {folder}.")
    if not commit:
        raise ProjectError(git.why_unknown(top, name))
    scratch = scratch.resolve()
    git.export(top, commit, scratch)
    copy = scratch / folder.relative_to(top)
    config = copy if project.is_dir() else copy / project.name
    if not (config.is_file() or (config / "config.yaml").exists() or (config / "skills").is_dir()):
        return Revision(copy, Config(), Catalog(()))  # the project is newer than this commit
    try:
        return _load(config, scratch, language)
    except ProjectError as error:
        raise ProjectError(str(error).replace(f"{scratch}{os.sep}", f"{name}:")) from None


def _load(project: Path, boundary: Path, language: str | None) -> Revision:
    """Load a project, reading nothing outside `boundary`.

    A link or a setting could point at any file on the machine, whose text would then be quoted in the report.
    """

    def may_read(path: str) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(boundary) and ".git" not in real.relative_to(boundary).parts

    file = project / "config.yaml" if project.is_dir() else project
    if not may_read(str(file)):
        raise ProjectError(f"{file} is a link that leaves the repository, and diff does not follow those.")
    root, config = read_project(project)
    return Revision(root, config, Loader(root, config, language or config.language, untrusted=may_read).load())
