"""What a person reads before an install, and after a pack. All of it may be a stranger's text."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import regex

from skill_md.authoring.diff.compare import Diff
from skill_md.authoring.project import name_in
from skill_md.authoring.reports.as_text import as_text
from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.sharing.bundle import TOOLS, Needs
from skill_md.authoring.sharing.code import has_module
from skill_md.authoring.sharing.packs import Pack
from skill_md.authoring.sharing.plan import InstallPlan
from skill_md.authoring.sharing.words import worded
from skill_md.authoring.sharing.writing import Write
from skill_md.config import Config

MAX_SHOWN_LINES, MAX_SHOWN_BYTES = 2000, 200_000
_SCRIPT = regex.compile(r"(?i)\.(?:py[cwd]?|so|dll|exe|[cm]?js|ts|(?:ba|z)?sh|ps1|bat|cmd|rb|pl|php|jar)$")
_UNSEEN = regex.compile(r"(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]")


def visible(text: str) -> str:
    """The text with each character spelt out that could hide or reorder code, and no command to a CI runner."""
    spelt = _UNSEEN.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)
    return regex.sub(r"(?m)^(\s*:)(?=:)", r"\1 ", spelt).replace("##[", "## [")


def pack_summary(pack: Pack, root: Path, language: str) -> Iterator[str]:
    """The blocks of text that tell what went into a pack, what did not, and what it needs."""
    yield from _section(language, "files", sorted(pack.bundle.files))
    yield from _section(language, "withheld", (name_in(root, path) for path in pack.withheld))
    yield from _section(language, "needs", (line for line, _ in _needs(pack.bundle.needs, root, Config(), language)))


def preview(plan: InstallPlan, config: Config, left_out: Sequence[str], language: str) -> Iterator[str]:
    """The blocks of text that show an install. The long ones come first, so the lists stand next to the question."""
    root = plan.before.root
    for name, write in plan.writes.items():
        if write.old != write.new and (write.old is not None or name in plan.bundle.imported):
            yield _difference(write, name_in(root, write.path), language)
    if plan.before.catalog.loaded and plan.changes:
        comparison = Diff(plan.before, plan.after, root, language, accept=False)
        review = comparison.review(())
        findings = tuple(replace(each, fix="") for each in review.findings)  # their fixes are for `diff`
        yield "\n".join([as_text(replace(review, findings=findings)), *comparison.notices])
    groups: dict[str, list[str]] = {"files": [], "scripts": [], "code": []}
    for name, write in plan.writes.items():
        line = worded(language, f"file.{_file_state(write)}", name=name_in(root, write.path))
        groups[_file_group(name, write, plan)].append(line)
    for heading, lines in groups.items():
        yield from _section(language, heading, lines)
    yield from _section(language, "left_out", left_out)
    yield from _section(language, "staying", (name_in(root, path) for path in plan.staying))
    needs = [*_needs(plan.bundle.needs, root, config, language), *_mounts(plan, config, language)]
    yield from _section(language, "needs", (worded(language, f"need.{state}", need=need) for need, state in needs))


def _file_group(name: str, write: Write, plan: InstallPlan) -> str:
    """Whether a file is code that the engine may run, a script that it does not, or any other file."""
    is_script = _SCRIPT.search(name) or write.new.startswith(b"#!")
    if name in plan.bundle.imported or (is_script and name.startswith(f"{TOOLS}/")):
        return "code"
    return "scripts" if is_script else "files"


def _file_state(write: Write) -> str:
    if write.old is None:
        return "new"
    return "same" if write.old == write.new else "replaces"


def _needs(needs: Needs, root: Path, config: Config, language: str) -> Iterator[tuple[str, str]]:
    """Each requirement in words, and whether this project has it "met" or "unmet"."""

    def state(is_met: object) -> str:
        return "met" if is_met else "unmet"

    for name in needs.packages:
        is_own = has_module([root / folder for folder in config.tools], [name])
        yield worded(language, "need.package", name=name), state(is_own or _is_installed(name))
    for name in needs.services:
        yield worded(language, "need.setting", name=f"services.{name}"), state(name in config.services)
    if needs.handoff:  # a project's own handoff skill serves as well
        setting = f"handoff: {config.handoff or needs.handoff}"
        yield worded(language, "need.setting", name=setting), state(config.handoff)
    for module, keys in needs.tool_settings.items():
        for key in keys or [""]:
            is_set = key in config.tool_settings.get(module, ()) if key else module in config.tool_settings
            yield worded(language, "need.setting", name=f"tool_settings.{module}.{key}".rstrip(".")), state(is_set)


def _is_installed(package: str) -> bool:
    """Whether a top-level package can be imported. For a name with no dot, find_spec imports nothing."""
    try:
        return find_spec(package) is not None
    except ValueError:
        return True  # it is loaded, and has no spec


def _mounts(plan: InstallPlan, config: Config, language: str) -> Iterator[tuple[str, str]]:
    """What keeps a skill from running although it is installed."""
    for skill in plan.skills:
        if config.groups and skill.contract.settings.group not in config.groups:
            yield worded(language, "need.group", skill=skill.id, name=skill.contract.settings.group or '""'), "unmet"
        if not any(each is plan.after.catalog.skills.get(skill.id) for each in plan.skills):
            yield worded(language, "need.version", skill=skill.id, version=skill.contract.settings.version), "unmet"


def _difference(write: Write, name: str, language: str) -> str:
    contents = write.old or b"", write.new
    if any(len(each) > MAX_SHOWN_BYTES or each.count(b"\n") > MAX_SHOWN_LINES or b"\0" in each for each in contents):
        return worded(language, "file.not_shown", name=name)
    old, new = ([line.decode(errors="backslashreplace") for line in each.splitlines()] for each in contents)
    lines = difflib.unified_diff(old, new, "/dev/null" if write.old is None else name, name, lineterm="")
    return "\n".join(lines) or worded(language, "file.same_lines", name=name)


def _section(language: str, heading: str, lines: Iterable[str]) -> Iterator[str]:
    if body := [f"  {one_line(line)}" for line in lines]:
        yield "\n".join([worded(language, f"heading.{heading}"), *body])
