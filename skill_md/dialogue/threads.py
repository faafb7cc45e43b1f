"""What is kept of a skill that the LLM ran, for a follow-up such as "shorter"."""

from collections.abc import Sequence

from skill_md.catalog.skills import Skill
from skill_md.dialogue.state import Task, Thread
from skill_md.llm.protocol import Entry

MAX_FOLLOW_UPS = 4


def asks(thread: Thread) -> bool:
    """Whether its answer ends with a question, for which a yes or a no is meant."""
    return not {"?", "？"}.isdisjoint(thread.talk[-1].text.strip().rpartition("\n\n")[2])


def thread_after(task: Task, skill: Skill, talk: Sequence[Entry]) -> Thread | None:
    """A follow-up starts the skill again, so there is none where that would repeat a write or need a secret."""
    if not talk or skill.contract.secrets or (skill.contract.steps and skill.writes):
        return None
    return Thread(skill=skill.id, values=task.values, talk=(talk[0], *talk[1:][-2 * MAX_FOLLOW_UPS - 1 :]))
