"""Measures routing on labelled messages, or on the triggers themselves. No tool runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skill_md.authoring.test.cases import LabelledMessage
from skill_md.catalog.skills import Skill
from skill_md.contract.findings import closest
from skill_md.contract.model import ROW, Contract, Trigger, Wording, file_id, skill_id
from skill_md.errors import ProjectError
from skill_md.execution.scope import Mode
from skill_md.llm.client import Usage
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message
from skill_md.understanding.reader import read
from skill_md.understanding.routing.router import Routing

FOLDS = 5
MAX_PAIRS = 10


@dataclass(frozen=True)
class RoutedMessage:
    """A labelled message, and where it went. One that can't be judged has no routing."""

    case: LabelledMessage
    routing: Routing | None = None
    usage: Usage = field(default_factory=Usage)
    llm_choice: str | None = None
    file: str = ""


async def evaluate(engine: Engine, cases: Iterable[LabelledMessage]) -> list[RoutedMessage]:
    """Route each message as the first of a conversation, from a caller who may use every skill."""
    results = []
    skills = engine.catalog.skills
    rows = (row.place for skill in skills.values() for row in skill.contract.rows)
    labels = {skill_id(label): label for label in (*skills, *rows)}
    for case in (_checked(case, labels, engine) for case in cases):
        if case.error:
            results.append(RoutedMessage(case))
            continue
        scope = engine.scope(Message(text=case.text), Mode.CHAT)
        reading, by, routing, _ = await read(replace(engine.situation(case.text, scope), hidden=()))
        judged = replace(case, error="the LLM failed") if scope.usage.failed else case
        choice = _as_labelled(reading.skill, case, skills) if by == "llm" and reading.skill else None
        results.append(RoutedMessage(judged, routing and _relabelled(routing, case, skills), scope.usage, choice))
    return results


def cross_validate(engine: Engine) -> Iterator[RoutedMessage]:
    """Route each trigger with a fifth of the triggers, itself among them, held out."""
    skills = engine.catalog.skills
    contracts = [each for skill in skills.values() for each in skill.contract.candidates]
    if not any(map(_to_hold_out, contracts)):
        raise ProjectError("No skill has triggers to measure with. Give a file of messages.")
    router = None
    for fold in range(FOLDS):
        router = engine.router_for([_without_fold(each, fold) for each in contracts], router)
        for contract in contracts:
            for trigger in _to_hold_out(contract)[fold::FOLDS]:
                case = LabelledMessage(trigger.line, trigger.text, contract.place)
                yield RoutedMessage(
                    case, _relabelled(router.route(case.text), case, skills), file=skills[contract.id].path
                )


def summary(results: Sequence[RoutedMessage]) -> dict[str, Any]:
    """The figures of `eval`. Shares are percentages, or None with nothing to divide by, and leave out errors."""
    judged = [(each.case, each.routing, each) for each in results if each.routing and not each.case.error]
    count: Counter[str] = Counter()
    confused: Counter[tuple[str, str]] = Counter()
    missed = []
    for case, routing, result in judged:
        ranked = [match.skill for match in routing.candidates]
        chosen = routing.choice or result.llm_choice
        count.update(on_topic=bool(case.skill), top1=case.skill in ranked[:1], top5=case.skill in ranked)
        count.update(acted=bool(routing.choice), right=bool(case.skill) and routing.choice == case.skill)
        count.update(unsure=routing.outcome == "unsure", llm=bool(result.llm_choice))
        count.update(llm_right=bool(case.skill) and result.llm_choice == case.skill)
        if case.skill and ranked and ranked[0] != case.skill:
            confused[min(case.skill, ranked[0]), max(case.skill, ranked[0])] += 1
        if chosen != case.skill:
            place = {"file": result.file, "line": case.line, "text": case.text, "expected": case.skill}
            outcome = "wrong" if chosen else routing.outcome
            missed.append(place | {"outcome": outcome, "first": chosen or next(iter(ranked), None)})
    return {
        "messages": len(judged),
        "top1": _share(count["top1"], count["on_topic"]),
        "top5": _share(count["top5"], count["on_topic"]),
        "precision": _share(count["right"], count["acted"]),
        "coverage": _share(count["right"], count["on_topic"]),
        "unsure": _share(count["unsure"], len(judged)),
        "llm_precision": _share(count["llm_right"], count["llm"]),
        "llm_calls": round(sum(each.usage.calls for each in results) / len(results), 3),
        "prompt_tokens": round(sum(each.usage.prompt_tokens for each in results) / len(results), 1),
        "confused": [{"skills": pair, "messages": times} for pair, times in confused.most_common(MAX_PAIRS)],
        "missed": sorted(missed, key=lambda miss: miss["outcome"] != "wrong"),
        "errors": [{"line": r.case.line, "text": r.case.text, "error": r.case.error} for r in results if r.case.error],
    }


def _as_labelled(name: str, case: LabelledMessage, skills: Mapping[str, Skill]) -> str:
    """A skill's name as the case's label would spell it: a Questions row is its file, unless the label names a row."""
    return skills[name].contract.place if ROW in (case.skill or "") else file_id(name)


def _relabelled(routing: Routing, case: LabelledMessage, skills: Mapping[str, Skill]) -> Routing:
    matches = (replace(each, skill=_as_labelled(each.skill, case, skills)) for each in routing.candidates)
    return replace(routing, candidates=tuple(matches))


def _checked(case: LabelledMessage, labels: Mapping[str, str], engine: Engine) -> LabelledMessage:
    """The case with its label in the project's spelling, or with an error if it can't be judged."""
    limit = engine.config.limits.message_characters
    if len(case.text) > limit:
        return replace(case, text=case.text[:100], error=f"it is longer than the limit of {limit:,} characters")
    if case.skill and case.skill not in labels:
        meant = closest(case.skill, labels)
        hint = f" (did you mean {labels[meant]}?)" if meant else ""
        return replace(case, error=f"no skill is called {case.skill}{hint}")
    return replace(case, skill=case.skill and labels[case.skill])


def _to_hold_out(contract: Contract) -> tuple[Trigger, ...]:
    """The triggers that may be held out. A row keeps its question, as a skill keeps its name."""
    return tuple(each for each in contract.triggers if not (contract.question and each.text in contract.title.texts))


def _without_fold(contract: Contract, fold: int) -> Contract:
    held = _to_hold_out(contract)[fold::FOLDS]
    versions = contract.description.versions
    for trigger in held:  # a trigger that is quoted in the description would still be known
        versions = tuple((language, text.replace(trigger.text, "")) for language, text in versions)
    kept = tuple(trigger for trigger in contract.triggers if trigger not in held)
    return contract.but(triggers=kept, description=Wording(versions=versions), questions=())


def _share(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None
