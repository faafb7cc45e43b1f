"""The files that `skill-md init` adds to a repository: a GitHub workflow and a pre-commit hook."""

import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from skill_md.authoring.reports.as_annotations import repository_of
from skill_md.errors import ProjectError

# No user, password or query, which can hold a token. A runner has no key for ssh.
_PUBLIC_SOURCE = re.compile(r"git\+https://[\w.:-]+/[\w./~%+-]+@[0-9a-f]+(#subdirectory=[\w./-]+)?")

HOOK = """\
#!/bin/sh
# Runs `skill-md check` before each commit. `git commit --no-verify` skips it.
project={project}
python={python}

# Another branch may not have the project.
[ -d "$project" ] || exit 0
# An editor runs git outside the virtual environment, where skill-md is not on the PATH.
if [ -x "$python" ]; then
  exec "$python" -P -m skill_md check --config "$project"
fi
exec skill-md check --config "$project"
"""


def installed_source() -> str | None:
    """Return the commit that this copy was installed from, as pip recorded it (PEP 610), if it is safe to publish."""
    try:
        record = json.loads(distribution("skill-md").read_text("direct_url.json") or "{}")
        source = f"{record['vcs_info']['vcs']}+{record['url']}@{record['vcs_info']['commit_id']}"
    except (PackageNotFoundError, ValueError, KeyError, TypeError):
        return None
    if record.get("subdirectory"):
        source += f"#subdirectory={record['subdirectory']}"
    return source if _PUBLIC_SOURCE.fullmatch(source) else None


def workflow(folder: Path, source: str | None) -> dict[Path, str]:
    """Return the GitHub workflow for the project in `folder`, by its path. It installs skill-md from `source`."""
    top, project = _place(folder)
    if "${{" in project or not project.isprintable():
        raise ProjectError(f"A workflow can't name the folder {project!r}. Rename it.")
    # Each project of a repository gets a workflow of its own.
    name = "skill-md" if project == "." else "skill-md-" + re.sub(r"\W+", "-", project)
    facts = {"NAME": name, "PROJECT": project, "SOURCE": source or ""}
    template = Path(__file__).with_name("workflow.yml").read_text("utf-8")
    text = re.sub(r"__([A-Z]+)__", lambda slot: json.dumps(facts[slot[1]], ensure_ascii=False), template)
    return {top / ".github" / "workflows" / f"{name}.yml": text}


def hook(folder: Path) -> dict[Path, str]:
    """Return the pre-commit hook for the project in `folder`, by its path. Raises ProjectError if it has no place."""
    top, project = _place(folder)
    if not (top / ".git").exists():
        raise ProjectError(f"{top} is in no git repository, so nothing was written. Run `git init` first.")
    hooks = _git_path(top, "--git-path", "hooks")
    git_folder = _git_path(top, "--git-common-dir")
    by_hand = f"Add this line to your pre-commit hook: skill-md check --config {shlex.quote(f'./{project}')}"
    if hooks != (git_folder / "hooks").resolve() and not hooks.is_relative_to(top):
        raise ProjectError(f"Nothing was written, because other repositories may use the hooks in {hooks}. {by_hand}")
    if (hooks / "pre-commit").exists():
        raise ProjectError(f"Nothing was written, because {hooks / 'pre-commit'} exists already. {by_hand}")
    return {hooks / "pre-commit": HOOK.format(project=shlex.quote(f"./{project}"), python=shlex.quote(sys.executable))}


def _place(folder: Path) -> tuple[Path, str]:
    """Return the top of the repository, and the project's path from there."""
    top = repository_of(folder.resolve())
    return top, folder.resolve().relative_to(top).as_posix()


def _git_path(top: Path, *question: str) -> Path:
    """Ask `git rev-parse` for a path, since git knows about core.hooksPath and linked working trees."""
    try:
        done = subprocess.run(["git", "rev-parse", *question], cwd=top, capture_output=True, text=True, check=True)
    except OSError as error:
        raise ProjectError(f"git can't be run: {error.strerror}.") from None
    except subprocess.CalledProcessError as error:
        raise ProjectError(f"git can't read {top}: {error.stderr.strip()}") from None
    return (top / done.stdout.rstrip("\n")).resolve()
