"""Makes labelled messages from the model-written templates in corpus/, and varies any topic's messages."""

import random
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.reader.examples import NOT_YES, Example, Slot, Span, Topic
from skill_md.understanding.local.reader import Act
from skill_md.values.text import fillers, fold, tokens

CORPUS = Path(__file__).with_name("corpus")
FILLINGS = 7
MOMENTS = {
    "en": {
        "date": "tomorrow|today|Friday|next Monday|the 12th|March 3|3 June|this Saturday|the day after tomorrow|"
        "Jan 21st",
        "time": "3pm|10:30|half past six|9 am|noon|4:15 pm|eleven in the morning|18:00|7 o'clock",
    },
    "zh": {
        "date": "明天|今天|周五|下周一|12号|3月3日|后天|这周六|本月20号|六月一号",
        "time": "下午三点|10点半|上午9点|晚上八点|14:30|中午十二点|早上7点",
    },
}
JOINTS = {"en": (" ", ", ", ". "), "zh": ("，", "。", "，", " ", "")}
NAMING = {
    "en": ("the NAME is {}", "NAME: {}", "change the NAME to {}", "use {} as the NAME", "no, the NAME should be {}"),
    "zh": ("NAME是{}", "NAME：{}", "NAME改成{}", "NAME写{}吧", "不对，NAME应该是{}", "NAME{}", "把NAME换成{}"),
}
ASKING = {
    "en": ("what's the NAME?", "can you tell me the NAME", "and the NAME?", "I need the NAME, please", "NAME?"),
    "zh": ("NAME是多少", "NAME是什么？", "把NAME发我一下", "告诉我NAME", "那NAME呢", "想问下它的NAME", "NAME有哪些"),
}
_ACTS = {
    "not_yes": NOT_YES,
    "not_acts": frozenset({Act.OTHER, Act.QUESTION}),
    "no": frozenset({Act.NO}),
    "aside": frozenset({Act.ASIDE}),
}


def acts(language: str) -> dict[str, list[str]]:
    return tomllib.loads((CORPUS / language / "acts.toml").read_text("utf-8"))


def act_example(kind: str, text: str) -> Example:
    return Example(text, _ACTS.get(kind) or frozenset({Act(kind)}))


def topics(language: str, chance: random.Random) -> Iterator[Topic]:
    for file in sorted((CORPUS / language).glob("skills-*.toml")):
        for skill in tomllib.loads(file.read_text("utf-8"))["skill"]:
            yield _topic(skill, language, chance)


def _topic(skill: dict[str, Any], language: str, chance: random.Random) -> Topic:
    slots = {
        name: Slot(
            name,
            each["kind"],
            each["descriptions"],
            each.get("aliases", ()),
            [*each.get("choices", each.get("values", ()))],
        )
        for name, each in skill["slots"].items()
    }
    topic = Topic(skill["title"], slots, {name: each["descriptions"] for name, each in skill["fields"].items()})
    stated = [
        Example(text, choices={name: value == "true" if slots[name].kind == "boolean" else value})
        for name, each in skill["slots"].items()
        for value, texts in each.get("choices", {}).items()
        for text in texts
    ]
    questions = [
        Example(text, frozenset({Act.QUESTION}), fields=frozenset({name}))
        for name, each in skill["fields"].items()
        for text in each["questions"]
    ]

    def joint() -> str:
        return chance.choice(JOINTS[language])

    for round_ in range(FILLINGS):
        requests = [_filled(text, slots, language, chance) for text in skill["requests"]]
        topic.requests += requests if round_ == 0 else []
        topic.examples += [
            each.then(chance.choice(stated), joint()) if stated and chance.random() < 0.3 else each for each in requests
        ]
        topic.examples += [_filled(text, slots, language, chance) for text in skill["changes"]]
        for name, each in skill["slots"].items():
            answers = (_filled(text, slots, language, chance) for text in each.get("answers", ()))
            topic.examples += [replace(answer, asked=name) for answer in answers]
    for each in stated:
        # As an answer, "no rush" is a choice, but by itself it may as well be an aside.
        topic.examples += [replace(each, acts=NOT_YES | {Act.YES}, asked=asked) for asked in (None, *each.choices)]
    for each in questions:
        other = chance.choice(questions)
        topic.examples += [each, each, each.then(other, joint())]
    return topic


def _filled(template: str, slots: Mapping[str, Slot], language: str, chance: random.Random) -> Example:
    text, spans, choices = "", dict[str, list[Span]](), {}
    for place, piece in enumerate(re.split(r"\{(\w+)\}", template)):
        if place % 2:
            slot = slots[piece]
            value = str(chance.choice(slot.values or MOMENTS[language][slot.kind].split("|")))
            if slot.kind == "choice":
                choices[piece] = value
            else:
                spans.setdefault(piece, []).append((len(text), len(text) + len(value)))
            piece = value
        text += piece
    return Example(text, spans=spans, choices=choices)


class Variations:
    """More messages for a topic, which teach the words around a value rather than the value itself."""

    def __init__(
        self, language: str, said: Mapping[str, Sequence[str]], topics: Sequence[Topic], chance: random.Random
    ) -> None:
        self._language, self._said, self._chance = language, said, chance
        self._questions = [
            (each.text, _words(text for name in each.fields for text in topic.fields[name]))
            for topic in topics
            for each in topic.examples[-300:]
            if each.fields and each.fields <= topic.fields.keys() and not each.spans
        ]
        self._pools = [
            slot.values for topic in topics for slot in topic.slots.values() if slot.kind == "string" and slot.values
        ]

    def of(self, topic: Topic, copies: int) -> Iterator[Example]:
        chance = self._chance
        for each in topic.examples * copies:
            if each.spans and chance.random() < 0.6:
                yield self._with_chatter(self._with_other_values(each, topic))
            elif chance.random() < 0.12:
                yield self._with_chatter(each)
        for slot in (each for each in topic.slots.values() if each.kind == "string"):
            for _ in range(25 * copies + 20):
                frame = chance.choice(["{}", chance.choice(self._said["frames"])])
                yield replace(_framed(frame, slot.name, self._value(slot, 0.4)), asked=slot.name)
            for _ in range(5 * copies):
                frame = chance.choice(NAMING[self._language]).replace("NAME", chance.choice(slot.descriptions).lower())
                yield self._with_chatter(_framed(frame, slot.name, self._value(slot, 0.6)))
        for name, descriptions in [*topic.fields.items()] * 2 * copies:
            text = chance.choice(ASKING[self._language]).replace("NAME", chance.choice(descriptions).lower())
            yield self._with_chatter(Example(text, frozenset({Act.QUESTION}), fields=frozenset({name})))
        yield from self._non_answers(topic)
        yield from self._stray_questions(topic, copies)

    def _stray_questions(self, topic: Topic, copies: int) -> Iterator[Example]:
        """Those that none of its fields answers, and those that come while a value is asked for."""
        own, chance = _words(text for texts in topic.fields.values() for text in texts), self._chance
        for question, about in chance.choices(self._questions, k=8 * copies * len(topic.fields)):
            if own.isdisjoint(about):
                yield Example(question, frozenset({Act.QUESTION}))
        for slot in (each for each in topic.slots.values() if each.kind == "string"):
            for question, _ in chance.choices(self._questions, k=6 * copies):
                yield Example(question, frozenset({Act.QUESTION}), asked=slot.name)

    def _non_answers(self, topic: Topic) -> Iterator[Example]:
        for kind in sorted(self._said.keys() - {"frames"}):
            for text in self._chance.sample(self._said[kind], len(self._said[kind]) // 12):
                example = replace(act_example(kind, text), asked=self._chance.choice([None, None, *topic.slots]))
                may_hold_values = kind in ("not_acts", "not_yes", "no")
                yield replace(example, unknown=frozenset({*topic.slots, *topic.fields})) if may_hold_values else example

    def _with_other_values(self, example: Example, topic: Topic) -> Example:
        for name, spans in example.spans.items():
            if (slot := topic.slots.get(name)) and slot.kind == "string" and len(spans) == 1:
                example = example.with_value(name, self._value(slot, 0.15 if name == example.asked else 0.45))
        return example

    def _value(self, slot: Slot, share_of_own: float) -> str:
        """One of its own, an unrelated one, or a new one that starts like one value and ends like another."""
        chance = self._chance
        own, other = (str(chance.choice(each or self._pools[0])) for each in (slot.values, chance.choice(self._pools)))
        if chance.random() < 0.35:
            joint = " " if self._language == "en" else ""
            first, last = (each.split() if joint else [*each] for each in (other, own))
            return joint.join([*first[: chance.randint(1, 4)], *last[-chance.randint(1, 3) :]]).strip()
        return own if chance.random() < share_of_own + 0.2 else other

    def _with_chatter(self, example: Example) -> Example:
        chance = self._chance
        if chance.random() < 0.7 or not example.acts <= {Act.OTHER, Act.QUESTION}:
            return example
        kind = chance.choice(["yes", "thanks", "greeting"])
        chatter = act_example(kind, min(chance.sample(self._said[kind], 3), key=len))
        joint = chance.choice(JOINTS[self._language][:3])
        return example.then(chatter, joint) if kind == "thanks" else chatter.then(example, joint)


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in tokens(fold(text))} - fillers()


def _framed(frame: str, slot: str, value: str) -> Example:
    start = frame.index("{}")
    return Example(frame.replace("{}", value, 1), spans={slot: [(start, start + len(value))]})
