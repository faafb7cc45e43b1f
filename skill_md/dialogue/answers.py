"""Words the engine's answer to each action that runs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract, file_id
from skill_md.dialogue import lines, menus, sentences
from skill_md.dialogue.actions import Action
from skill_md.dialogue.questions import Option, Question, QuestionKind
from skill_md.dialogue.reading import Reading
from skill_md.errors import Base, Failure, failure
from skill_md.locales import listing, lookup, say
from skill_md.policy.binding import alternatives
from skill_md.policy.redaction import for_template
from skill_md.state import Offer, Plan, Result, Task, can_be_numbered
from skill_md.support.frozen import Frozen
from skill_md.values.types import NUMERIC, Conventions, Problem

# How many of a message's unused conditions a reply quotes.
MAX_UNUSED = 3


class Status(StrEnum):
    """How a turn ended."""

    DONE = auto()
    ASK = auto()
    CONFIRM = auto()
    CLARIFY = auto()
    CANCELLED = auto()
    HANDOFF = auto()
    NO_MATCH = auto()
    ERROR = auto()


class Handoff(Frozen):
    """What came of asking for a person."""

    skill: str | None = None
    """The one that was run to fetch them."""
    reached: bool | None = False
    """None when that skill's outcome is unknown."""


@dataclass(frozen=True)
class Answer:
    """What a turn tells its caller, before its route and trace are added."""

    status: Status
    reply: str
    task: Task | None = None
    error: Failure | None = None
    question: Question | None = None
    asking: str | None = None
    options: Sequence[Any] = ()
    output: Mapping[str, Any] | None = None
    told: Sequence[str] = ()
    transcript: Sequence[tuple[str, str]] | None = None
    handoff: Handoff | None = None

    def after(self, lead: str) -> "Answer":
        """The same answer, with a paragraph before its reply."""
        return replace(self, reply="\n\n".join(filter(None, [lead, self.reply])))


def failed(base: Base, language: str, message: str = "", task: Task | None = None) -> Answer:
    """An answer that is an error. With no `message`, it has the base's own."""
    error = failure(base, language, message)
    return Answer(Status.ERROR, error.message, task, error)


@dataclass(frozen=True)
class Speaker:
    """Speaks for the engine, in one language."""

    skills: Mapping[str, Skill]
    conventions: Conventions
    language: str

    def question(self, task: Task, action: Action) -> Answer:
        """The question for a value, or the confirmation, after the reason for a refusal or the action's note."""
        reason = self._reason(task, action.refused)
        error = failure(Base.INVALID_PARAMS, self.language, reason) if reason else None
        return self.asking(task, reason or self._note(action), error)

    def asking(self, task: Task, lead: str, error: Failure | None) -> Answer:
        """The task's open question, for a value or for a yes, with `lead` said before it."""
        if task.asking:
            return self._ask_for_value(task, lead, error)
        text, how = sentences.confirmation(self.skills[task.skill].contract, task, self.language)
        question = Question(
            kind=QuestionKind.CONFIRMATION, text=text, skill=file_id(task.skill), options=self._yes_no("confirm")
        )
        return Answer(Status.CONFIRM, sentences.joined(self.language, lead, f"{text}\n{how}"), task, question=question)

    def _ask_for_value(self, request: Task, lead: str, error: Failure | None) -> Answer:
        language, whole = self.language, self.skills[request.skill]
        task, skill = lines.focused(request, whole)  # the line that is asked about, or else the request itself
        contract, name = skill.contract, task.asking or request.asking or ""
        if lead.endswith(("?", "？")) and not task.options:  # an author's message has asked already
            lead, text = "", lead
        else:
            with_example = bool(error and error.code == Base.INVALID_PARAMS)
            text = sentences.question(contract, task, menus.finders(task, skill, name), language, with_example)
        if request.line is not None:
            text = sentences.about_line(text, whole.contract, request, language)
        options, rows = self._options(contract, task, name)
        menu = task.menus.get(name) if task.options and name not in task.candidates else None
        unlisted = len(menu.values) - task.page - len(rows) if menu else 0
        more = [say(language, "ask.more", count=unlisted)] if unlisted else []
        path = lines.path_of(request, whole.contract)
        question = Question(
            kind=QuestionKind.VALUE,
            text="\n".join([text, *more]),
            skill=file_id(skill.id),
            parameter=path,
            options=options,
            secret=not contract.secrets.isdisjoint([name, *alternatives(contract, name)]),
            file=contract.by_name[name].type.kind == "file",
            several=contract.by_name[name].type.many and name not in task.candidates,
        )
        reply = "\n".join([sentences.joined(language, lead, text), *rows, *more])
        return Answer(Status.ASK, reply, request, error, question, path, task.options)

    def what_changes(self, task: Task) -> Answer:
        text = sentences.what_changes(self.skills[task.skill].contract, task, self.language)
        question = Question(kind=QuestionKind.CHANGE, text=text, skill=file_id(task.skill))
        return Answer(Status.CONFIRM, text, task, question=question)

    def clarification(self, offer: Offer, action: Action) -> Answer:
        """Ask which of the offered skills is meant, or whether the only one is."""
        labels = sentences.skill_labels([self.skills[skill].contract for skill in offer.skills], self.language)
        if len(labels) == 1:
            text = say(self.language, "clarify.one", skill=labels[0])
            options, rows = self._yes_no("ask"), list[str]()
        else:
            text = say(self.language, "clarify.several")
            options, rows = _numbered(offer.skills, labels)
        reply = "\n".join([sentences.joined(self.language, self._note(action), text), *rows])
        question = Question(kind=QuestionKind.SKILL, text=text, options=options)
        return Answer(Status.CLARIFY, reply, question=question, options=offer.skills)

    def cancelled(self, task: Task | None) -> Answer:
        is_untouched = task and self.skills[task.skill].writes and not (task.pause and task.pause.wrote)
        unchanged = say(self.language, "unchanged") if is_untouched else ""
        reply = sentences.joined(self.language, say(self.language, "cancelled"), unchanged)
        return Answer(Status.CANCELLED, self._with_steps_done(reply, task), task)

    def gave_up(self, task: Task, action: Action) -> Answer:
        # Of an ordinary bad answer the user has heard the reason twice already.
        reason = self._reason(task, action.refused) if action.refused and action.refused[1].reason == "rule" else ""
        reply = self._with_steps_done(self._note(action) or reason or say(self.language, "error.INVALID_PARAMS"), task)
        return failed(Base.INVALID_PARAMS, self.language, reply, task)

    def denied(self, task: Task, action: Action) -> Answer:
        return failed(Base.PERMISSION_DENIED, self.language, self._note(action), task)

    def remark(self, action: Action, abilities: Sequence[str]) -> Answer:
        """Answer a message that starts no skill, with what the assistant can do where that helps."""
        named = () if action.note in ("thanks", "farewell", "expired", "noted", "wait") else abilities
        hint = sentences.abilities([self.skills[skill].contract for skill in named], self.language)
        return Answer(Status.NO_MATCH, sentences.joined(self.language, self._note(action), hint))

    def told(self, result: Result, names: Sequence[str]) -> Answer:
        """The answer to a question about a result. A field with no Tell is never told."""
        skill = self.skills[result.skill]
        fields = [field for field in skill.contract.output if field.name in names and field.is_told]
        if not fields:
            return Answer(Status.NO_MATCH, say(self.language, "note.not_told"))
        picked = {name: menu.describe(result.values[name]) for name, menu in result.menus.items()}
        names_at_hand = for_template(skill.contract, result.values | (result.fields or {}) | picked, self.language)
        replies = (sentences.told(field, names_at_hand, self.language) for field in fields)
        task = Task(skill=skill.id, digest=skill.digest)
        return Answer(Status.DONE, "\n".join(dict.fromkeys(replies)), task, told=[field.name for field in fields])

    def with_remarks(self, answer: Answer, reading: Reading) -> Answer:
        """Open an answer with the requests and conditions of the message that were not taken up."""
        language, task = self.language, answer.task
        remarks = [self._one_at_a_time(reading.skill, reading.left)] if reading.skill and reading.left else []
        if task and reading.found.unused and not answer.error:
            quoted = (say(language, "quote", text=each) for each in reading.found.unused[:MAX_UNUSED])
            remarks.append(say(language, "note.unused", words=listing(language, quoted)))
        return answer.after(sentences.joined(language, *remarks))

    def with_dropped(self, answer: Answer, tasks: Sequence[Task]) -> Answer:
        """End an answer with the requests that were dropped, as they rested on what a provider gave before."""
        names = listing(self.language, (self.skills[each.skill].contract.name(self.language) for each in tasks))
        note = say(self.language, "note.dropped", skills=names) if tasks else ""
        return replace(answer, reply=sentences.joined(self.language, answer.reply, note))

    def with_crowded_out(self, answer: Answer, tasks: Sequence[Task]) -> Answer:
        """Tell of the requests that had to make room: before a question, and after a reply, which may have streamed."""
        names = listing(self.language, (self.skills[each.skill].contract.name(self.language) for each in tasks))
        note = say(self.language, "note.crowded_out", skills=names)
        return answer.after(note) if answer.question else replace(answer, reply=note).after(answer.reply)

    def as_error(self, asked: Answer, task: Task) -> Answer:
        """Turn a question for a value into an error, for a call in which there is no one to ask."""
        skill = self.skills[task.skill]
        line, _ = lines.focused(task, skill)
        lack = self._reason(task, lines.lifted((line.asking or "", Problem(reason="missing")), task, skill.contract))
        if menu := line.menus.get(line.asking or ""):  # a caller can't choose among bare ids
            labels = ((option, menu.label(option)) for option in task.options)
            lack += "".join(f"\n- {option}: {label}" for option, label in labels if label not in ("", str(option)))
        error = asked.error or failure(Base.INVALID_PARAMS, self.language, lack)
        if task.line is not None:
            error = error.but(message=sentences.about_line(error.message, skill.contract, task, self.language))
        return replace(asked, status=Status.ERROR, reply=error.message, error=error, question=None)

    def _one_at_a_time(self, taken: str, left: Sequence[str]) -> str:
        names = [self.skills[skill].contract.name(self.language) for skill in (taken, *left)]
        return say(self.language, "plan.one_at_a_time", taken=names[0], left=listing(self.language, names[1:]))

    def cut_short(self, answer: Answer, plan: Plan) -> Answer:
        """End an answer with what its plan had written before this step ended it, and what it won't get to."""
        parts = {"steps_done": plan.written, "plan.left": [step.skill for step in plan.ahead[1:]]}
        notes = []
        for key, skills in parts.items():
            if names := [self.skills[each].contract.name(self.language) for each in skills if each in self.skills]:
                notes.append(say(self.language, key, steps=listing(self.language, dict.fromkeys(names))))
        error = answer.error.but(retryable=False) if answer.error and plan.written else answer.error
        return replace(answer, reply=sentences.joined(self.language, answer.reply, *notes), error=error)

    def back_to(self, task: Task, detour: Answer, resumed: Answer) -> Answer:
        """The detour's answer, and then the question of the task that waited. The status stays the detour's."""
        back = say(self.language, "resume", skill=self.skills[task.skill].contract.name(self.language))
        reply = f"{detour.reply}\n\n{sentences.joined(self.language, back, resumed.reply)}"
        return replace(detour, reply=reply, question=resumed.question)

    def _note(self, action: Action) -> str:
        return say(self.language, f"note.{action.note}") if action.note else ""

    def _reason(self, task: Task, refused: tuple[str, Problem] | None) -> str:
        contract = self.skills[task.skill].contract
        return sentences.refusal(contract, *refused, self.conventions, self.language) if refused else ""

    def _options(self, contract: Contract, task: Task, name: str) -> tuple[list[Option], list[str]]:
        """The options, and their lines in the reply."""
        kind, menu = contract.by_name[name].type.kind, task.menus.get(name)
        if not task.options:
            return self._yes_no("ask") if kind == "boolean" else [], []
        labels = [sentences.option_label(contract, task, option, self.language) for option in task.options]
        is_numbered = menu.is_numbered if menu else (kind not in NUMERIC and can_be_numbered(task.options))
        if is_numbered:
            return _numbered(task.options, labels, task.page)
        # "2" could not tell the second option from the number two.
        options = [
            Option(value=each, label=label, say=str(each)) for each, label in zip(task.options, labels, strict=True)
        ]
        return options, [f"- {label}" for label in labels]

    def _yes_no(self, table: str) -> list[Option]:
        words = lookup(self.language, "chat", table)
        return [Option(value=key == "yes", label=words[key][0], say=words[key][1]) for key in ("yes", "no")]

    def _with_steps_done(self, reply: str, task: Task | None) -> str:
        """End a reply with the steps that had run, if the task has written anything."""
        if not (task and task.pause and task.pause.wrote):
            return reply
        done = say(self.language, "steps_done", steps=listing(self.language, task.pause.done))
        return sentences.joined(self.language, reply, done)


def _numbered(values: Sequence[Any], labels: Sequence[str], skipped: int = 0) -> tuple[list[Option], list[str]]:
    """The options, counted on from `skipped`, and their lines in the reply."""
    pairs = enumerate(zip(values, labels, strict=True), skipped + 1)
    options = [Option(value=value, label=label, say=str(number)) for number, (value, label) in pairs]
    return options, [f"{option.say}. {option.label}" for option in options]
