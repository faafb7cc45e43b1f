"""What the engine answers, for each thing that the dialogue can decide short of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from skill_md.catalog.skills import Skill
from skill_md.dialogue import menus, sentences
from skill_md.dialogue.state import Action, Offer, Plan, Task
from skill_md.errors import Base, Failure, failure
from skill_md.locales import listing, say
from skill_md.values.types import Conventions

Status = Literal["done", "ask", "confirm", "clarify", "cancelled", "handoff", "no_match", "error"]


@dataclass(frozen=True)
class Answer:
    status: Status
    reply: str
    task: Task | None = None
    error: Failure | None = None
    parts: Mapping[str, Any] = field(default_factory=dict)
    """Other fields of the turn."""


@dataclass(frozen=True)
class Speaker:
    skills: Mapping[str, Skill]
    conventions: Conventions
    language: str

    def answer(self, action: Action, offer: Offer | None, abilities: Sequence[str]) -> Answer:
        language, task = self.language, action.task
        note = say(language, f"note.{action.note}") if action.note and action.note != "what_changes" else ""
        if task and action.note == "what_changes":
            return Answer("confirm", sentences.what_changes(self.skills[task.skill].contract, task, language), task)
        if task and action.kind in ("ask", "confirm"):
            reason = self.reason(action)
            return self.question(
                task, reason or note, failure(Base.INVALID_PARAMS, language, reason) if reason else None
            )
        if action.kind == "denied":
            return Answer("error", note, task, failure(Base.PERMISSION_DENIED, language, note))
        if action.kind == "gave_up":
            # Of an ordinary bad answer the user has heard the reason twice already.
            reason = self.reason(action) if action.refused and action.refused[1].reason == "rule" else ""
            reply = self._with_steps(note or reason or say(language, "error.INVALID_PARAMS"), task)
            return Answer("error", reply, task, failure(Base.INVALID_PARAMS, language, reply))
        if action.kind == "cancelled" or action.kind == "handoff":
            is_untouched = task and self.skills[task.skill].writes and not (task.pause and task.pause.wrote)
            unchanged = say(language, "unchanged") if is_untouched and action.kind == "cancelled" else ""
            reply = sentences.joined(language, say(language, action.kind), unchanged)
            return Answer(action.kind, self._with_steps(reply, task), task)
        if offer:
            reply = sentences.clarification([self.skills[skill].contract for skill in offer.skills], language)
            return Answer("clarify", reply, parts={"options": offer.skills})
        named = () if action.note in ("thanks", "farewell") else abilities
        hint = sentences.abilities((self.skills[skill].contract for skill in named), language)
        return Answer("no_match", sentences.joined(language, note or say(language, "note.no_match"), hint))

    def reason(self, action: Action) -> str:
        if not (action.task and action.refused):
            return ""
        contract = self.skills[action.task.skill].contract
        return sentences.refusal(contract, *action.refused, self.conventions, self.language)

    def question(self, task: Task, lead: str, error: Failure | None) -> Answer:
        language, contract = self.language, self.skills[task.skill].contract
        if not task.asking:
            confirmation = sentences.confirmation(contract, task, language)
            return Answer("confirm", sentences.joined(language, lead, confirmation), task)
        # An author's message that ends in a question has asked already.
        asked = lead.endswith(("?", "？")) and not task.options
        with_example = bool(error and error.code == Base.INVALID_PARAMS)
        finders = menus.finders(task, self.skills[task.skill], task.asking)
        question = "" if asked else sentences.question(contract, task, finders, language, with_example)
        return Answer("ask", sentences.joined(language, lead, question), task, error)

    def one_of(self, taken: str, left: Sequence[str]) -> str:
        names = [self.skills[skill].contract.name(self.language) for skill in (taken, *left)]
        return say(self.language, "plan.one_at_a_time", taken=names[0], left=listing(self.language, names[1:]))

    def cut_short(self, answer: Answer, plan: Plan) -> Answer:
        """With what the plan had written before its present step ended it, and what it won't get to."""
        sides = {"steps_done": plan.written, "plan.left": [step.skill for step in plan.ahead[1:]]}
        notes = []
        for key, skills in sides.items():
            if names := [self.skills[each].contract.name(self.language) for each in skills if each in self.skills]:
                notes.append(say(self.language, key, steps=listing(self.language, dict.fromkeys(names))))
        error = answer.error.model_copy(update={"retryable": False}) if answer.error and plan.written else answer.error
        return replace(answer, reply=sentences.joined(self.language, answer.reply, *notes), error=error)

    def back_to(self, task: Task, question: str) -> str:
        name = self.skills[task.skill].contract.name(self.language)
        return sentences.joined(self.language, say(self.language, "resume", skill=name), question)

    def _with_steps(self, reply: str, task: Task | None) -> str:
        if not (task and task.pause and task.pause.wrote):
            return reply
        done = say(self.language, "steps_done", steps=listing(self.language, task.pause.done))
        return sentences.joined(self.language, reply, done)
