"""The rule about scripts beside a free-form skill, which it may count on and this engine does not run."""

from pathlib import PurePosixPath

from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project, on_disk
from skill_md.authoring.reports.model import Reporter
from skill_md.execution.prompting.files import files_in

SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".cmd")


@rule("script-not-run", "info")
def script_not_run(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        files = files_in((project.root / on_disk(skill.path)).parent) if skill.contract.kind == "free-form" else []
        if scripts := [file for file in files if file.startswith("scripts/") or file.endswith(SUFFIXES)]:
            lines = project.lines(skill.path).items()
            named = (number for number, line in lines if any(PurePosixPath(each).name in line for each in scripts))
            report(skill.path, next(named, 1), word=", ".join(scripts))
