"""Front matter, read as text, with the slips mended whose meaning is plain."""

import json
import re
from collections.abc import Iterator

from skill_md.contract.findings import Report
from skill_md.contract.vocabulary import recognise
from skill_md.support.yaml_text import YamlError, YamlNode, read_yaml

_OPENING = re.compile(r"\s*-{3,}[ \t]*\n")
_CLOSING = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"( *)([\w-]{1,100}) ?(:(?: +|$)|[:：] *)(.*)")


def split_front_matter(text: str, report: Report) -> tuple[dict[str, YamlNode], str]:
    """The keys, those under `metadata` included, and the body with the front matter's lines left blank."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    offset = opening[0].count("\n")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        report.add("front-matter-open", offset)
        return {}, ""
    body = "\n" * text.count("\n", 0, closing.end()) + text[closing.end() :]
    lines = ["" for _ in range(offset)] + text[opening.end() : closing.start()].expandtabs(2).split("\n")
    try:
        top = read_yaml("\n".join(_mended(lines, report)))
    except YamlError as error:
        report.add("front-matter-invalid", min(error.line, len(lines)), problem=error)
        return {}, body
    if not isinstance(top.value, dict):
        if top.value is not None:
            report.add("front-matter-invalid", offset + 1, problem="expected `name: value` lines")
        return {}, body
    keys: dict[str, YamlNode] = {}
    for key, entry in top.value.items():
        nested = entry.value if recognise("sections", key) == "meta" and isinstance(entry.value, dict) else None
        found = {key: entry} if nested is None else {f"metadata.{name}": each for name, each in nested.items()}
        for path, each in found.items():
            if keys.setdefault(path.lower(), each) is not each:
                report.add("front-matter-invalid", each.line, problem=f"{path} is given twice")
    return keys, body


def _mended(lines: list[str], report: Report) -> Iterator[str]:
    """The same number of lines, as valid YAML where a slip's meaning is plain."""
    index = 0
    while index < len(lines):
        entry = _KEY.fullmatch(lines[index])
        if not entry:
            yield lines[index]
            index += 1
            continue
        more = _continuation(entry, lines, index + 1)
        yield from _mended_entry(entry, more, index + 1, report)
        index += 1 + len(more)


def _continuation(entry: re.Match[str], lines: list[str], start: int) -> list[str]:
    """The lines from `start` on that go on with the value of a `key: value` line."""
    indent, key, _, value = entry.groups()
    is_prose = _is_prose(key, value)
    if not is_prose and value[:1] in ("", "#"):
        return []
    goes_on = _is_more_prose if is_prose and not indent else _is_indented
    end = start
    while end < len(lines) and goes_on(lines[end], indent):
        end += 1
    return lines[start:end]


def _mended_entry(entry: re.Match[str], more: list[str], line: int, report: Report) -> list[str]:
    """A `key: value` line and its continuation, with the value in quotes if YAML would misread it."""
    indent, key, colon, value = entry.groups()
    whole = " ".join(part.strip() for part in [value, *more]).strip()
    if colon.strip() != ":" or (colon == ":" and value):
        report.add("front-matter-text", line, word=key)
    if value[:1] in "“‘" and whole[-1:] in "”’" and whole and not re.search("[“”‘’]", whole[1:-1]):
        whole = whole[1:-1]
    elif _is_prose(key, value) and whole[:1] not in "\"'" and " #" in f" {whole}":
        report.add("front-matter-hash", line + next(n for n, row in enumerate([value, *more]) if "#" in row))
    elif _is_valid(value, more) or any(map(_is_key, more)):
        return [f"{indent}{key}: {value}", *more]
    else:
        report.add("front-matter-text", line, word=key)
    return [f"{indent}{key}: {json.dumps(whole, ensure_ascii=False)}", *("" for _ in more)]


def _is_prose(key: str, value: str) -> bool:
    return recognise("sections", key) == "description" and not value.startswith(("|", ">"))


def _is_indented(line: str, indent: str) -> bool:
    return not line.strip() or line.startswith(f"{indent} ")


def _is_key(line: str) -> bool:
    match = _KEY.fullmatch(line)
    return bool(match and (match[2].isascii() or recognise("settings", match[2]) or recognise("sections", match[2])))


def _is_more_prose(line: str, indent: str) -> bool:
    """Whether a line goes on with a description, as it may at the margin. A setting that lost its colon doesn't."""
    if _is_indented(line, indent):
        return True
    return not (line.startswith(("#", '"', "'")) or _is_key(line) or recognise("settings", line.split()[0]))


def _is_valid(value: str, more: list[str]) -> bool:
    if value in ("{", "[") or (not more and (not value or (value[0].isalnum() and ":" not in value))):
        return True
    try:
        read_yaml("\n".join([f"key: {value}", *more]))
    except YamlError:
        return False
    return True
