"""Settings, from front matter, from sections of their own name, or from `name: value` lines under the title."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from skill_md.contract.findings import MISSPELT, Report, closest
from skill_md.contract.model import Settings, skill_id
from skill_md.contract.sections import NOTES, Document, Section
from skill_md.contract.vocabulary import (
    is_blank,
    labelled,
    own_word,
    plain,
    recognise,
    split_list,
    term,
    unquoted,
    vocabulary,
)
from skill_md.locales import language_of, lookup, meanings, phrases
from skill_md.support.yaml_text import YamlNode
from skill_md.values.text import fold, narrow
from skill_md.values.types import BadValue, Conventions, ValueType
from skill_md.values.validation import to_python, validate

# Defaults and examples are checked against a fixed day, so that parsing stays pure.
ANY_DAY = Conventions(now=datetime(2000, 1, 5))
# Missing one of these would let a skill do more than its author allowed.
GUARDS = ("writes", "confirm", "roles", "enabled")


def yes_or_no(text: str) -> bool:
    """Whether a text says yes or no. Raises ValueError when it says neither.

    It may say it twice, as in `✅ yes`. A remark, as in `yes (if no phone)`, makes it neither.
    """
    word = re.sub(r"[\ufe0f.。!]", "", fold(plain(text[:200]))).strip()
    answers = {meanings("format", "yes_no").get(part.strip()) for part in re.findall(r"\w[\w' ]*|[^\s()/]", word)}
    answer = meanings("format", "yes_no").get(word) or (answers.pop() if len(answers) == 1 else None)
    if answer is None:
        raise ValueError(text)
    return answer == "yes"


def _version(text: str) -> str:
    match = re.fullmatch(r"[vV]?\.? ?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})(?: ?\(.*\))?", narrow(text))
    if not match:
        raise ValueError(text)
    return match[1] if "." in match[1] else f"{match[1]}.0"


def _seconds(text: str) -> float:
    duration = ValueType(kind="duration")
    spelled = f"{text}s" if re.fullmatch(r"[\d.]+", text) else text
    seconds: float = to_python(duration, validate(duration, spelled, ANY_DAY)).total_seconds()
    if seconds <= 0:
        raise ValueError(text)
    return seconds


def _roles(text: str) -> tuple[str, ...]:
    roles = split_list(phrases("format", "or").sub(",", text.strip("[]")), ",，、;；/\n")
    if any(term(role) in vocabulary("everyone") for role in roles):
        return ()
    if any(map(phrases("format", "not_a_role").search, roles)):
        raise ValueError(text)
    return tuple(sorted(set(roles)))


def _is_off(text: str) -> bool:
    return text == "0" or meanings("format", "yes_no").get(fold(text)) == "no"


# For each setting, what reads its value. Each raises ValueError or BadValue on a text that is none.
READERS: dict[str, Callable[[str], Any]] = {
    "version": _version,
    "priority": lambda text: int(narrow(text)),
    "group": str,
    "writes": yes_or_no,
    "confirm": yes_or_no,
    "timeout": _seconds,
    "cache": lambda text: None if _is_off(text) else _seconds(text),
    "fallback": lambda text: None if _is_off(text) else skill_id(text),
    "roles": _roles,
    "isolate": yes_or_no,
    "enabled": yes_or_no,
    "contract": yes_or_no,
}


def is_value_of(setting: str, text: str) -> bool:
    try:
        READERS[setting](unquoted(text))
    except (ValueError, BadValue):
        return False
    return True


def before_remark(name: str, text: str) -> str:
    """The value of a setting without the remark after it: the 是 of 是，需要用户确认.

    A no with a remark gives "" and so waives no confirmation, as the remark may be a condition.
    """
    answer, *remark = re.split(r"[,，;；(（。]", text, maxsplit=1)
    if not (remark and name in ("writes", "confirm") and is_value_of(name, answer)) or is_value_of(name, text):
        return text
    return answer if name == "writes" or yes_or_no(answer) else ""


class GivenSettings:
    """The settings that a file gives. Those that can't be read are reported and left out."""

    def __init__(self, front: dict[str, YamlNode], document: Document, report: Report) -> None:
        self.values: dict[str, Any] = {}
        self.lines: dict[str, int] = {}
        for name, text, line in _written(front, document, report):
            if is_blank(text) and name not in ("writes", "confirm", "enabled"):
                continue
            if (answer := before_remark(name, text)) != text:
                report.add("setting-remark", line, word=text)
                if not answer:
                    continue
            try:
                value = READERS[name](unquoted(answer))
            except (ValueError, BadValue):
                expected = lookup(report.language, "findings", f"expected.{name}")
                report.add("setting-invalid", line, name=_as_written(name, report), word=text, expected=expected)
                continue
            if self.values.setdefault(name, value) != value:
                report.add("setting-conflict", line, name=_as_written(name, report), other=self.lines[name])
            self.lines.setdefault(name, line)
        for name, line in _guards_in_prose(document):
            self.values.setdefault(name, True)
            self.lines.setdefault(name, line)

    def build(self, group: str) -> Settings:
        return Settings.model_validate(
            {"group": group} | {name: value for name, value in self.values.items() if name != "contract"}
        )


def _as_written(setting: str, report: Report) -> str:
    return own_word(setting, report.written_in).lower()


def _written(front: dict[str, YamlNode], document: Document, report: Report) -> Iterator[tuple[str, str, int]]:
    """The name, text and line of each setting, wherever the file gives it."""
    yield from _in_front_matter(front, report)
    for section in [document.preamble, *document.of("meta")]:
        yield from _in_lines(section, report)
    for section in document.sections:
        if section.kind in READERS:
            yield from _in_own_section(section, report)


def _guards_in_prose(document: Document) -> Iterator[tuple[str, int]]:
    """The guards that a line such as 是否需要确认：是 sets in the description or in notes, each with its line.

    Only a yes counts, which can do no harm.
    """
    notes = (each for each in document.of(NOTES) if not recognise("examples", each.heading.text))
    for section in [*document.of("description"), *notes]:
        for key, value, line in _pairs(section):
            # One short word, such as "write" or 确认, may be about anything.
            is_named = " " in key.strip() if key.isascii() else len(term(key)) > 2
            if is_named and (name := recognise("settings", key)) in ("writes", "confirm"):
                answer = before_remark(name, value)
                if is_value_of(name, answer) and yes_or_no(unquoted(answer)):
                    yield name, line


def _in_front_matter(front: dict[str, YamlNode], report: Report) -> Iterator[tuple[str, str, int]]:
    for path, entry in front.items():
        key = path.removeprefix("metadata.")
        section = recognise("sections", key)
        if name := recognise("settings", key):
            yield name, ", ".join(entry.texts()), entry.line
        elif section == "meta" and entry.value:
            report.add("front-matter-invalid", entry.line, problem=f"{key} should hold `name: value` lines")
        elif section in ("description", "triggers", "not_for", "meta") or recognise("other_keys", key):
            continue
        elif not _report_if_misspelt(key, entry.line, report) and (section or key == path):
            report.add("front-matter-key", entry.line, word=key)


def _pairs(section: Section) -> list[tuple[str, str, int]]:
    """The key, value and line of each `key: value` line and each table row in a section."""
    pairs = [(*labelled(plain(text.text)), text.line) for text in section.texts]
    for table in section.tables:
        has_header = table.headed and not recognise("settings", "".join(table.rows[0].cells[:1]))
        rows = table.rows[1:] if has_header else table.rows
        pairs += [(row.cells[0], plain(row.cells[1]), row.line) for row in rows if len(row.cells) > 1]
    return pairs


def _in_lines(section: Section, report: Report) -> Iterator[tuple[str, str, int]]:
    for key, value, line in _pairs(section):
        if name := recognise("settings", key):
            yield name, value, line
        elif section.kind == "meta":
            is_note = recognise("other_keys", key) and term(key) != "name"
            if not (is_note or is_blank(value) or _report_if_misspelt(key, line, report)):
                report.add("text-ignored", line, section=section.heading.text)


def _in_own_section(section: Section, report: Report) -> Iterator[tuple[str, str, int]]:
    texts = [text for text in section.texts if text.text]
    if not texts:
        report.add("section-empty", section.line, section=section.heading.text)
    elif section.kind == "roles" and all(text.bullet for text in texts):
        yield "roles", ", ".join(plain(text.text) for text in texts), texts[0].line
    else:
        value = plain(texts[0].text)
        unit = re.search(r"\((\w+)\)", narrow(section.heading.text))  # as in `## Timeout (ms)`
        lacks_unit = section.kind in ("timeout", "cache") and re.fullmatch(r"[\d.]+", value)
        yield section.kind, value + unit[1] if unit and lacks_unit else value, texts[0].line
        for text in texts[1:2]:
            report.add("text-ignored", text.line, section=section.heading.text)


def _report_if_misspelt(key: str, line: int, report: Report) -> bool:
    word = term(key)
    if meant := closest(word, (known for known in vocabulary("settings") if known[0] in word[:2]), MISSPELT):
        name = vocabulary("settings")[meant]
        report.add(
            "setting-misspelt" if name in GUARDS else "setting-unknown",
            line,
            word=key,
            meant=own_word(name, language_of(key)).lower(),
        )
    return bool(meant)
