"""The rules in prose under the parameter table: at least one of, and exactly one of."""

import re

from skill_md.contract.findings import Report, closest
from skill_md.contract.model import OneOf, Parameter
from skill_md.contract.sections import Section
from skill_md.contract.vocabulary import is_blank, plain
from skill_md.locales import phrases
from skill_md.values.text import HAN, fold

_IDENTIFIER = re.compile(r"[a-z][a-z0-9_]*")
MAX_RULE = 1000


def read_one_of(sections: list[Section], parameters: list[Parameter], report: Report) -> list[OneOf]:
    names = {fold(parameter.name): parameter.name for parameter in parameters}
    labels = {fold(label): parameter.name for parameter in parameters[:200] for label in parameter.labels.texts}
    passages = [passage for section in sections if section.tables for passage in _passages(section)]
    rules = []
    for passage, line in passages:
        for sentence in re.split(r"[。;；]|\.(?:\s|$)", passage):
            if not is_blank(sentence) and (rule := _rule(sentence, line, names, labels, report)):
                rules.append(rule)
    # The rule may also stand in the cells of its parameters: "this or phone, at least one".
    for parameter in parameters:
        covered = any(parameter.name in rule.names for rule in rules)
        for text in parameter.description.texts:
            if not covered and phrases("format", "one_of.remark").search(text):
                report.add("parameter-prose", parameter.line, text=text)
    return list(dict.fromkeys(rules))


def _passages(section: Section) -> list[tuple[str, int]]:
    passages: list[tuple[list[str], int]] = []
    for text in section.texts:
        before = passages[-1][0][-1] if passages else ""
        listed = text.bullet and passages and passages[-1][0][0].endswith((":", "：")) and len(text.text.split()) == 1
        if listed or (text.runs_on and passages and before[-1:].isascii()):
            passages[-1][0].append(plain(text.text))
        else:
            passages.append(([plain(text.text)], text.line))
    return [(" ".join(rows), line) for rows, line in passages]


def _rule(sentence: str, line: int, names: dict[str, str], labels: dict[str, str], report: Report) -> OneOf | None:
    folded = fold(sentence[:MAX_RULE])
    words = list(_IDENTIFIER.finditer(folded))
    places = {names[word[0]]: word.start() for word in reversed(words) if word[0] in names}
    spoken = labels | {name.replace("_", " "): each for name, each in names.items() if "_" in name or HAN.search(name)}
    for label, name in spoken.items():
        if label in folded and name not in places and (" " in label or HAN.search(label)):
            places[name] = folded.index(label)
    at_least = phrases("format", "one_of.at_least").search(folded)
    exactly = not at_least and phrases("format", "one_of.exactly").search(folded)
    if not (at_least or exactly) or phrases("format", "one_of.condition").search(folded):
        if places or "_" in folded:
            report.add("parameter-prose", line, text=sentence.strip())
        return None
    strangers = [
        word[0]
        for word in words
        if word[0] not in names and ("_" in word[0] or closest(word[0], names.keys() - map(fold, places), 0.8))
    ]
    if len(places) < 2 or strangers:
        report.add("one-of-unclear", line, text=sentence.strip(), word=next(iter(strangers), ""), among=names.values())
        return None
    return OneOf(names=tuple(sorted(places, key=places.__getitem__)), exactly=bool(exactly))
