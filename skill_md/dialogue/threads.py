"""How long a skill that the LLM ran stays open to a follow-up such as "shorter"."""

from collections.abc import Mapping, Sequence

from skill_md.catalog.skills import Skill
from skill_md.dialogue.state import Reading, State, Task, Thread
from skill_md.llm.protocol import Entry

MAX_FOLLOW_UPS = 4


def begun(state: State, reading: Reading, skills: Mapping[str, Skill], request: str) -> State:
    contract = skills[reading.skill].contract if reading.skill else None
    if not (contract and contract.prompt) or contract.secrets:
        return state
    talk = state.thread.talk if state.thread and reading.follows else ()
    return state.but(thread=Thread(skill=contract.id, request=request, talk=talk))


def answered(state: State, task: Task, skill: Skill, talk: Sequence[Entry]) -> State:
    if skill.contract.steps and skill.writes:  # a follow-up would run the steps again
        return state.but(thread=None)
    kept = (*talk[:1], *talk[1:][-2 * MAX_FOLLOW_UPS - 1 :])
    return state.but(thread=Thread(skill=task.skill, values=task.values, talk=kept))


def settled(state: State, done: Task | None) -> State:
    """At a turn's end, a thread and a plan last only while they are what the conversation is about."""
    current = {task.skill for task in (*state.tasks, done) if task}
    thread = state.thread if state.thread and state.thread.skill in current else None
    return state.but(thread=thread, plan=state.plan if state.tasks else ()) if state.thread or state.plan else state
