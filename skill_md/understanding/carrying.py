"""Which values of the last request, and of its result, a new request takes over."""

from dataclasses import replace
from typing import Any

from skill_md.dialogue.reading import Reading
from skill_md.locales import phrases
from skill_md.policy.binding import alternatives
from skill_md.understanding.situation import Situation


def with_carried(situation: Situation, reading: Reading) -> Reading:
    """Add the values that a new request takes over from the last one, and mark it as a follow-up."""
    result = situation.state.result
    is_waiting = any(task.skill == reading.skill for task in situation.state.tasks)
    if not (result and reading.skill) or reading.afresh or is_waiting:
        return reading
    if reading.skill != result.skill:
        carried = fed(situation, reading.skill)
        return replace(reading, carried=carried, origin=reading.origin.but(is_follow_up=bool(carried)))
    if not is_change(situation, reading):
        return reading
    skill, given = situation.catalog.skills[reading.skill], reading.found.values.keys()
    replaced = {other for name in given for other in alternatives(skill.contract, name)}
    # A row that was picked for the old values says nothing of the new.
    replaced |= {each.name for each in skill.contract.parameters if given & {*skill.lookup_inputs(each)}}
    carried = {name: value for name, value in result.values.items() if name not in replaced}
    return replace(reading, carried=carried, origin=reading.origin.but(is_follow_up=True))


def fed(situation: Situation, skill: str) -> dict[str, Any]:
    """What the last result gives another skill, by name. An optional value comes only from what the user had said."""
    result, contract = situation.state.result, situation.contract(skill)
    if not result or phrases("speech", "something_else").search(situation.head):
        return {}
    needed = {each.name for each in contract.parameters if each.required or alternatives(contract, each.name)}
    known = result.values | {name: value for name, value in result.shown.items() if name in needed}
    return {name: value for name, value in known.items() if name in contract.by_name and name != contract.pasted_text}


def is_change(situation: Situation, reading: Reading) -> bool:
    """Whether a message for the last skill is that request again with a change, rather than a new one."""
    if not (reading.found or reading.found.cleared) or situation.routing.is_trigger:
        return False
    if not situation.catalog.skills[reading.skill or ""].writes:
        return True
    # A write takes over values only where the message is worded as a change, and is no request by itself.
    return bool(phrases("acts", "follows_up").search(situation.head)) and not situation.routing.choice
