"""Reads the public data: Schema-Guided Dialogue for English, and CrossWOZ for Chinese.

Each file has a user's message a line, as JSON with its `text` and its `acts`. For CrossWOZ, an act is [kind, domain,
slot, value]. For SGD it is [service, kind, slot, value], `spans` has [slot, start, end], `after` has the [kind, slot]
of the system's turn before, and the first line holds the services' `schema`.
"""

import gzip
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.reader.examples import Example, Slot, Span, Topic
from skill_md.understanding.local.reader import Act

NUMBERS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
LEADS = {"from", "to", "in", "at", "by", "for", "on", "until", "till", "leaving", "returning", "called", "near"}
PER_SERVICE = 2600


def _rows(file: Path) -> list[dict[str, Any]]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [*map(json.loads, lines)]


def sgd(file: Path, chance: random.Random) -> Iterator[Topic]:
    header, *rows = _rows(file)
    by_service = defaultdict(dict)  # type: dict[str, dict[str, dict[str, Any]]]
    for row in rows:
        if len(services := {act[0] for act in row["acts"]}) == 1:
            by_service[services.pop()].setdefault(row["text"], row)
    for service in header["schema"]:
        own = [*by_service[service["service_name"]].values()]
        chance.shuffle(own)
        # Most messages are a yes or a thanks, of which fewer will do.
        own = [
            row for row in own if any(act[1] in ("INFORM", "REQUEST") for act in row["acts"]) or chance.random() < 0.4
        ]
        slots = {slot["name"]: _slot(slot, own) for slot in service["slots"]}
        domain, topics = service["service_name"].partition("_")[0], {}
        for intent in service["intents"]:
            taken = {name: slots[name] for name in (*intent["required_slots"], *intent["optional_slots"])}
            fields = {name: slots[name].descriptions for name in intent["result_slots"]}
            topics[intent["name"]] = Topic(domain, taken, fields)
        for row in own[:PER_SERVICE]:
            example = _example(row, slots, chance)
            named = [topics[act[3]] for act in row["acts"] if act[1] == "INFORM_INTENT"]
            given = {*example.spans, *example.choices, *example.unknown}
            fitting = [
                each for each in topics.values() if given <= each.slots.keys() and example.fields <= each.fields.keys()
            ]
            topic = chance.choice(named or fitting or [*topics.values()])
            topic.examples.append(example)
            if named:
                topic.requests.append(example)
        yield from topics.values()


def _slot(slot: dict[str, Any], rows: list[dict[str, Any]]) -> Slot:
    name, choices = slot["name"], slot["possible_values"]
    found = [(row["text"], a, b) for row in rows for each, a, b in row["spans"] if each == name]
    if set(choices) == {"True", "False"}:
        kind = "boolean"
    elif (choices and all(map(str.isdecimal, choices))) or re.search("number_of|amount|rating", name):
        kind = "number"
    else:
        kind = (
            "choice" if slot["is_categorical"] else next((each for each in ("date", "time") if each in name), "string")
        )
    leads = Counter(word for text, start, _ in found for word in text[:start].lower().split()[-1:] if word in LEADS)
    values = choices if kind == "choice" else sorted({text[a:b] for text, a, b in found})
    descriptions = [slot["description"], slot["description"], name.replace("_", " ").capitalize()]
    return Slot(name, kind, descriptions, [word for word, _ in leads.most_common(1)], values)


def _example(row: dict[str, Any], slots: dict[str, Slot], chance: random.Random) -> Example:
    text, spans = row["text"], {name: [(start, end)] for name, start, end in row["spans"]}
    choices: dict[str, Any] = {}
    unknown = set()
    for _, act, name, *value in row["acts"]:
        if act != "INFORM" or name in spans or value == ["dontcare"]:
            continue
        if slots[name].kind in ("choice", "boolean"):
            choices[name] = value[0] == "True" if slots[name].kind == "boolean" else value[0]
        elif len(places := _number_in(text, value[0])) == 1:
            spans[name] = places
        else:
            unknown.add(name)
    given, requested = sorted({*spans, *choices}), [name for act, name in row["after"] if act == "REQUEST"]
    # The engine asks for one value at a time, and may ask for one that the source's assistant did not.
    asked = [name for name in requested if name in given] or requested or (given if chance.random() < 0.15 else [])
    fields = frozenset(act[2] for act in row["acts"] if act[1] == "REQUEST")
    is_unasked = len(text.split()) > 6 and chance.random() < 0.3
    return Example(
        text,
        _acts(row),
        spans,
        choices,
        frozenset(unknown),
        fields,
        None if is_unasked or not asked else chance.choice(asked),
    )


def _number_in(text: str, value: str) -> list[Span]:
    words = NUMBERS[int(value)] if value.isdecimal() and int(value) < len(NUMBERS) else "(?!)"
    return [match.span() for match in re.finditer(rf"(?i)(?<![\w:])(?:{re.escape(value)}|{words})(?![\w:])", text)]


def _acts(row: dict[str, Any]) -> frozenset[Act]:
    acts = {act[1] for act in row["acts"]}
    if acts & {"INFORM", "INFORM_INTENT", "REQUEST_ALTS"}:
        return frozenset({Act.OTHER})
    for source, meant in (
        ({"REQUEST"}, {Act.QUESTION}),
        ({"AFFIRM"}, {Act.YES}),
        ({"AFFIRM_INTENT"}, {Act.YES, Act.OTHER}),
        ({"NEGATE_INTENT"}, {Act.NO, Act.THANKS, Act.CANCEL}),
        ({"THANK_YOU", "GOODBYE"}, {Act.THANKS}),
        ({"SELECT"}, {Act.YES, Act.THANKS}),
    ):
        if acts & source:
            return frozenset(meant)
    return frozenset({Act.NO, Act.THANKS})


_NEARBY = ("电话", "地址", "评分", "周边景点", "周边餐馆", "周边酒店")
_FIELDS = {
    "餐馆": (*_NEARBY, "营业时间", "推荐菜", "人均消费"),
    "酒店": (*_NEARBY, "价格", "酒店类型"),
    "景点": (*_NEARBY, "门票", "游玩时间"),
    "出租": ("车型", "车牌"),
    "地铁": ("出发地附近地铁站", "目的地附近地铁站"),
}
_SLOTS = {
    "名称": Slot("名称", "string", ["名称", "地点名称", "商家或场所的名字"]),
    "推荐菜": Slot("推荐菜", "string", ["菜品", "菜名", "推荐菜"], ["吃"], many=True),
    "出发地": Slot("出发地", "string", ["出发地", "起点"], ["从"]),
    "目的地": Slot("目的地", "string", ["目的地", "终点"], ["到", "去"]),
}


def crosswoz(file: Path, chance: random.Random) -> Iterator[Topic]:
    """It has no spans, so a value is found by its text."""
    own = {"餐馆": ("名称", "推荐菜"), "酒店": ("名称",), "景点": ("名称",)}
    topics = {
        domain: Topic(
            domain,
            {name: _SLOTS[name] for name in own.get(domain, ("出发地", "目的地"))},
            {name: [name] for name in fields},
        )
        for domain, fields in _FIELDS.items()
    }
    for row in _rows(file):
        text, acts = row["text"], row["acts"]
        spans: dict[str, list[Span]] = {}
        unknown = set()
        for _, _, name, value in (act for act in acts if act[0] == "Inform" and act[2] in _SLOTS):
            if (start := text.find(value)) < 0:
                unknown.add(name)
            else:
                spans.setdefault(name, []).append((start, start + len(value)))
        kinds, asks = {act[0] for act in acts}, frozenset(act[2] for act in acts if act[0] == "Request")
        if kinds <= {"General"}:
            act = Act.THANKS if any(act[1] in ("thank", "bye") for act in acts) else Act.OTHER
        else:
            act = Act.OTHER if kinds & {"Inform", "Select"} or "名称" in asks else Act.QUESTION
        topic = topics.get(next((act[1] for act in acts if act[1] in topics), "")) or chance.choice([*topics.values()])
        topic.examples.append(example := Example(text, frozenset({act}), spans, {}, frozenset(unknown), asks))
        if "Inform" in kinds:
            topic.requests.append(example)
    for topic in topics.values():
        for name, slot in topic.slots.items():
            values = {each.text[a:b] for each in topic.examples for a, b in each.spans.get(name, ())}
            topic.slots[name] = replace(slot, values=sorted(values))
        yield topic
