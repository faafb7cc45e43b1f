"""The Errors section: a table or bullets of codes, messages and actions."""

import re
from typing import Any

from skill_md.contract.blocks import Text
from skill_md.contract.columns import read_rows
from skill_md.contract.findings import Report
from skill_md.contract.model import ErrorRule, Wording, skill_id
from skill_md.contract.sections import Section
from skill_md.contract.vocabulary import is_blank, labelled, plain, unquoted, wording
from skill_md.errors import CODE, Base, base_of
from skill_md.locales import meanings, phrases
from skill_md.values.text import narrow

MAX_RETRIES = 10
_LEADING_CODE = re.compile(
    r"([A-Z][A-Z0-9_]{2,63}|[a-z]+(?:_[a-z]+)+|[0-9]{3,9})\s*(?:[(（][^()（）]{0,40}[)）])?\s*(?:[:：]|[-—–=→]+>?|$)\s*"
)
_ANY_CODE = re.compile(rf"(?<![A-Za-z0-9_])(?:[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|{'|'.join(Base)})(?![A-Za-z0-9_])")
_QUOTED = re.compile(r'[“"「]([^“”"「」]+)[”"」]')
_CLAUSE = re.compile(r"(?:[^,，;；。.!?！？()（）→]|\.(?=\w))+")


def read_errors(sections: list[Section], report: Report) -> list[ErrorRule]:
    """One rule for each code that the tables and bullets name."""
    rules: dict[str, ErrorRule] = {}
    for section in sections:
        found = [_bullet(text, report) for text in section.texts if not is_blank(text.text)]
        for row in read_rows(section, "error_columns", "code", report):
            code = narrow(row.text("code")).upper()
            base = narrow(row.text("base")).upper() or base_of(code)
            actions, rest = _actions(row.text("action"))
            if re.search(r"\w", rest):
                report.add("action-unknown", row.line, word=rest)
            if not CODE.fullmatch(code):
                report.add("error-code", row.line, word=row.text("code"))
            elif base not in list(Base):
                report.add("base-unknown", row.line, word=base, among=list(Base))
            else:
                message = row.wording("message" if "message" in row.cells else "description")
                message = Wording(versions=tuple((language, unquoted(text)) for language, text in message.versions))
                found.append(ErrorRule(code=code, base=Base(base), message=message, line=row.line, **actions))
        for fence in section.fences:
            report.add("text-ignored", fence.line, section=section.heading.text)
        for rule in filter(None, found):
            rules[rule.code] = _merged(rules[rule.code], rule, report) if rule.code in rules else rule
    return list(rules.values())


def _merged(first: ErrorRule, second: ErrorRule, report: Report) -> ErrorRule:
    """Two rules for one code as one. That is an error unless they are the same rule in two languages."""
    stated = second.model_dump(exclude_defaults=True, exclude={"message", "base"})
    differs = any(value != stated.get(name, value) for name, value in first.model_dump(exclude_defaults=True).items())
    bases = {first.base, second.base} - {base_of(first.code)}
    if differs or len(bases) > 1 or dict(first.message.versions).keys() & dict(second.message.versions).keys():
        report.add("error-duplicate", second.line, word=second.code, other=first.line)
    texts = {
        "message": _together(first.message, second.message),
        "as_prose": _together(first.as_prose or first.message, second.as_prose or second.message),
    }
    return first.model_copy(update=stated | texts | {"base": min(bases, default=first.base)})


def _together(first: Wording, second: Wording) -> Wording:
    return Wording(versions=tuple(sorted(dict(second.versions + first.versions).items())))


def _bullet(text: Text, report: Report) -> ErrorRule | None:
    """The rule in a bullet such as `TIMEOUT: retry 2, then tell the user "Try later"`."""
    sentence = plain(text.text)
    leading = _LEADING_CODE.match(sentence)
    named = _ANY_CODE.findall(sentence)
    if not leading and len(set(named)) != 1:
        if not sentence.endswith((":", "：")):
            report.add("error-no-code", text.line, text=sentence)
        return None
    code = leading[1].upper() if leading else named[0]
    label, rest = labelled(sentence)
    if leading:
        rest = sentence[leading.end() :]
    elif not label and rest.startswith(code):
        rest = rest.removeprefix(code).lstrip(" ,，")
    actions, prose = _actions(rest)
    message, unread = _message(prose, code)
    if unread:
        report.add("action-unknown", text.line, word=unread)
    if "goes_to" in actions:
        actions["as_prose"] = wording([("", _message(_actions(rest, but_for="goes_to")[1], code)[0])])
    return ErrorRule(code=code, base=base_of(code), message=wording([("", message)]), line=text.line, **actions)


def _message(text: str, code: str) -> tuple[str, str]:
    """The words of a bullet that are for users, and the first clause that is neither for them nor understood."""
    handling, retry = phrases("format", "describes_handling"), phrases("format", "mentions_retry")
    for_developers = code in text or handling.search(text)
    telling = phrases("format", "tells_the_user").search(text)
    if telling and (for_developers or telling.start() == 0):
        quoted = _QUOTED.match(text, telling.end())
        message = quoted[1] if quoted else text[telling.end() :]
        rest = text[: telling.start()] + (text[quoted.end() :] if quoted else "")
    elif for_developers:
        quoted = _QUOTED.search(text)
        message, rest = quoted[1] if quoted else "", text
    else:
        message, rest = unquoted(text), ""
    if code in message:
        message, rest = "", text
    clauses = [clause.strip() for clause in _CLAUSE.findall(rest) if not (message and message in clause)]
    unread = [each for each in clauses if retry.search(each) or not (code in each or handling.search(each))]
    unread += [message] if retry.search(message) else []
    return message, next(filter(None, unread), "")


def _actions(text: str, but_for: str = "") -> tuple[dict[str, Any], str]:
    """The fields of an ErrorRule that the text's actions give, and the text without those clauses."""
    actions: dict[str, Any] = {}

    def take(clause: re.Match[str]) -> str:
        """Note a clause's action and leave a NUL in its place, by which the marks around it are removed."""
        match = phrases("format", "actions").fullmatch(narrow(clause[0][:200]).strip())
        groups: dict[str, Any] = match.groupdict() if match else {}
        found = {name: value for name, value in groups.items() if value is not None and name != but_for}
        if "retries" in found:
            found["retries"] = int(meanings("format", "times").get(found["retries"].lower(), found["retries"]))
        if not found or found.get("retries", 0) > MAX_RETRIES:
            return clause[0]
        actions.update(found)
        return "\0"

    rest = re.sub(r"[(（→]?\0[)）]?[,，;；。.]?", "", _CLAUSE.sub(take, text))
    actions |= {name: skill_id(actions[name]) for name in ("fallback", "goes_to") if name in actions}
    if "handoff" in actions:
        actions["handoff"] = True
    return actions, rest.strip(" ,，;；→") if actions else text
