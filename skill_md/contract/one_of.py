"""The rules in prose under the parameter table: at least one of, and exactly one of."""

import re
from itertools import islice

from skill_md.contract.findings import MISSPELT, Report, closest
from skill_md.contract.model import OneOf, Parameter
from skill_md.contract.sections import Section
from skill_md.contract.vocabulary import is_blank, plain
from skill_md.locales import phrases
from skill_md.values.text import HAN, fold

_IDENTIFIER = re.compile(r"[a-z][a-z0-9_]*")
_PARAMETER_BULLET = re.compile(r"[a-z][a-z0-9_]* ?[:：(（]")
MAX_RULE = 1000
MAX_LABELS = 200


def read_one_of(sections: list[Section], parameters: list[Parameter], report: Report) -> list[OneOf]:
    if not parameters:
        return []
    reader = _RuleReader(parameters, report)
    rules = [
        rule
        for section in sections
        for passage, line in _passages(section)
        for sentence in re.split(r"[。;；]|\.(?:\s|$)", passage)
        if not is_blank(sentence)
        for statement in reader.statements(sentence[:MAX_RULE])
        if (rule := reader.rule(statement, line))
    ]
    covered = {name for rule in rules for name in rule.names}
    # The rule may also stand in the cells of its parameters: "this or phone, at least one".
    for parameter in parameters:
        for text in parameter.description.texts:
            if parameter.name not in covered and phrases("format", "one_of.remark").search(text):
                report.add("parameter-prose", parameter.line, text=text)
    return list(dict.fromkeys(rules))


def _passages(section: Section) -> list[tuple[str, int]]:
    """A section's prose with its lines. A wrapped line, or a list of names after a colon, joins the text above."""
    passages: list[tuple[list[str], int]] = []
    for text in section.texts:
        above = passages[-1][0] if passages else []
        is_listed = above and text.bullet and above[0].endswith((":", "：")) and len(text.text.split()) == 1
        is_wrapped = above and text.runs_on and above[-1][-1:].isascii()
        if is_listed or is_wrapped:
            above.append(plain(text.text))
        else:
            passages.append(([plain(text.text)], text.line))
    return [(" ".join(rows), line) for rows, line in passages]


class _RuleReader:
    def __init__(self, parameters: list[Parameter], report: Report) -> None:
        self._report = report
        self._names = {fold(parameter.name): parameter.name for parameter in parameters}
        # A one-word English label, such as "number", is too common to stand for its parameter.
        self._labels = {
            fold(label): parameter.name
            for parameter in parameters[:MAX_LABELS]
            for label in (*parameter.labels.texts, parameter.name.replace("_", " "))
            if " " in label or HAN.search(label)
        }

    def statements(self, sentence: str) -> list[str]:
        """Cut a sentence at each comma that starts on other parameters: "a or b is required, and c is optional"."""
        if phrases("format", "one_of.condition").search(fold(sentence)):
            return [sentence]
        statements = [""]
        for clause in re.split("(?<=[,，])", sentence):
            before = statements[-1]
            named = len(self._places(before)), len(self._places(clause))
            if min(named) and max(named) > 1 and self._says_more(before) and self._says_more(clause):
                statements.append("")
            statements[-1] += clause
        return statements

    def rule(self, statement: str, line: int) -> OneOf | None:
        """The rule that a statement gives. One that is about the parameters and gives none is reported."""
        folded, places, text = fold(statement), self._places(statement), statement.strip(" ,，")
        at_least = phrases("format", "one_of.at_least").search(folded)
        exactly = not at_least and phrases("format", "one_of.exactly").search(folded)
        if not (at_least or exactly) or phrases("format", "one_of.condition").search(folded):
            obliges = phrases("format", "one_of.obligation").search(folded)
            if places or obliges or "_" in folded or _PARAMETER_BULLET.match(statement):
                self._report.add("parameter-prose", line, text=text)
            return None
        stranger = self._stranger(folded, places)
        if len(places) < 2 or stranger:
            self._report.add("one-of-unclear", line, text=text, word=stranger, among=self._names.values())
            return None
        return OneOf(names=tuple(sorted(places, key=places.__getitem__)), exactly=bool(exactly))

    def _places(self, text: str) -> dict[str, int]:
        """The parameters that the text names, and where."""
        folded = fold(text)
        places = {name: folded.index(label) for label, name in self._labels.items() if label in folded}
        words = reversed(list(_IDENTIFIER.finditer(folded)))
        return places | {self._names[word[0]]: word.start() for word in words if word[0] in self._names}

    def _says_more(self, text: str) -> bool:
        """Whether it is more than a list of parameters."""
        rest = fold(text)
        for label in self._labels:
            rest = rest.replace(label, " ")
        rest = _IDENTIFIER.sub(lambda word: "" if word[0] in self._names else word[0], rest)
        return bool(re.search(r"\w", phrases("format", "one_of.filler").sub("", rest)))

    def _stranger(self, folded: str, places: dict[str, int]) -> str:
        """A word that stands among the names but is no parameter."""
        unnamed = [name for name, each in islice(self._names.items(), MAX_LABELS) if each not in places]
        joined = {joiner.end() for joiner in phrases("format", "one_of.joiner").finditer(folded)}
        for word in _IDENTIFIER.finditer(folded):
            if word[0] in self._names or word.start() in places.values():
                continue
            ends_list = word.start() in joined and not re.match(" [a-z]", folded[word.end() :])
            if "_" in word[0] or closest(word[0], unnamed, MISSPELT) or (ends_list and self._says_more(word[0])):
                return word[0]
        return ""
