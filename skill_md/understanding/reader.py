"""Reads one message. The first way that fits wins, and the LLM comes last."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

from skill_md.catalog.skills import Catalog
from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract, Parameter, skill_id
from skill_md.dialogue import filling, threads
from skill_md.dialogue.extraction import Extraction
from skill_md.dialogue.state import CUT, Offer, Origin, Plan, Reading, State, Task, Thread
from skill_md.llm.client import LlmClient, Usage
from skill_md.llm.protocol import LlmError
from skill_md.locales import meanings, phrases
from skill_md.understanding import picks
from skill_md.understanding.commands import answer_to_cancelling, command_in, is_about_cancelling, pick_in, skips
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.extraction.free_text import PASTED
from skill_md.understanding.llm_routes import LlmRoutes
from skill_md.understanding.planning import PLANNING, read_plan
from skill_md.understanding.privacy import without_secrets
from skill_md.understanding.prompt import READING, Form, write_prompt
from skill_md.understanding.proposal import Proposal, add_values, read_proposal
from skill_md.understanding.requests import Requests, requests_in
from skill_md.understanding.routing.router import Router, Routing
from skill_md.understanding.routing.similarity import Encoded
from skill_md.values.choices import spellings
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import fillers, fold, tokens
from skill_md.values.types import NUMERIC, BadValue
from skill_md.values.validation import validate

# How sure the router must be to take a message away from a skill that could use it.
SURE = 0.9
# An answer of no more words than this was meant as the value, however bad.
SHORT_ANSWER = 4
WORDED = ("enum", "boolean", "date", "time", "datetime", "duration")
OPENING = 500
Answer = TypeVar("Answer")


@dataclass
class Reader:
    catalog: Catalog
    router: Router
    llm: LlmClient | None
    llm_routes: LlmRoutes
    state: State
    utterance: Utterance
    hidden: set[str]
    log: logging.LoggerAdapter[logging.Logger]
    usage: Usage
    catch_all: str | None = None
    """The skill that answers when nothing fits."""
    desk: str | None = None
    """The skill that fetches a person."""
    by: Literal["local", "llm", "user", "context"] | None = field(default=None, init=False)
    routed: Routing | None = field(default=None, init=False)
    _encoded: Encoded | None = field(default=None, init=False)

    async def read(self, *, among_others: bool = False) -> Reading:
        """`among_others` lets other turns go on while the encoder runs. A lone turn is quicker on one thread."""
        if task := self.state.task:
            self.by = "context"
            return self._as_command(task) or await self._within(task)
        if (offer := self.state.offer) and (skill := self._picked(offer)):
            self.by, self.utterance = "user", Utterance(offer.text, self.utterance.conventions)
            return await self._start(skill)
        if among_others:
            self._encoded = await asyncio.to_thread(self.router.encoded, self.utterance.text)
        reading = await self._one_of_several() or await self._follow_up() or await self._request()
        if reading.skill or reading.origin.plan or reading.offer or reading.command:
            return reading
        if (catch_all := skill_id(self.catch_all or "")) in self.catalog.skills and catch_all not in self.hidden:
            self.by, reading = "local", self._all_for(catch_all)
        return reading

    async def read_for(self, skill: str) -> Reading:
        """The rest of a message that starts with /skill-id."""
        self.by = "user"
        return await self._completed(self._all_for(skill), None)

    def _all_for(self, skill: str) -> Reading:
        contract = self._contract(skill)
        reading = self._opening(skill)
        required = [parameter for parameter in contract.parameters if parameter.required and not parameter.lookup]
        if len(required) == 1 and is_free_text(required[0].type) and required[0].name not in reading.found.values:
            answered = extract(contract, self.utterance, required[0].name)
            if answered.answer and answered.unexplained:  # `/search lamps` can mean nothing else
                answered.take(contract, required[0].name, answered.answer, self.utterance)
                reading.found = answered
        reading.afresh = True
        return reading

    def _contract(self, skill: str) -> Contract:
        return self.catalog.skills[skill].contract.user_supplied

    @cached_property
    def _command(self) -> str | None:
        return command_in(self.utterance.folded)

    def _route(self) -> Routing:
        text = self.utterance.text
        self.routed = self.routed or self._before_pasted_text or self.router.route(text, self.hidden, self._encoded)
        return self.routed

    @cached_property
    def _before_pasted_text(self) -> Routing | None:
        """A ticket that is pasted to be classified reads like a request itself, so only the words before it count."""
        if not (self.catalog.takes_pasted_text and (pasted := PASTED.match(self.utterance.folded))):
            return None
        routing = self.router.route(self.utterance.text[: pasted.end(1)], self.hidden)
        return routing if routing.choice and self._contract(routing.choice).pasted_text else None

    def _points_back(self) -> bool:
        opening = self.utterance.folded[:OPENING]
        pronoun = self.state.recent and phrases("speech", "pronouns").search(opening)
        return bool(self._row is not None or (pronoun and not phrases("speech", "something_else").search(opening)))

    @cached_property
    def _row(self) -> int | None:
        count = len(self.state.listed)
        return pick_in(self.utterance.folded[:OPENING], count, within_sentence=True) if count else None

    def _picked(self, offer: Offer) -> str | None:
        index = (
            0
            if self._command == "yes" and len(offer.skills) == 1
            else pick_in(self.utterance.folded, len(offer.skills))
        )
        said = tokens(self.utterance.folded[:OPENING])
        for position, skill in enumerate(offer.skills):
            names = (skill, *self._contract(skill).title.texts)
            if any(tokens(fold(name)) == said for name in names):
                index = position
        return None if index is None else offer.skills[index]

    async def _follow_up(self) -> Reading | None:
        """After a skill that the LLM ran, a message that asks for nothing new goes on with it."""
        thread = self.state.thread
        if not (thread and thread.skill in self.catalog.skills) or thread.skill in self.hidden:
            return None
        if self._command in ("yes", "no") and threads.asks(thread):
            return self._following(thread)
        if phrases("speech", "satisfied").fullmatch(self.utterance.folded[:OPENING]):
            return Reading(command="thanks")
        if self._command not in (None, "wrong"):
            return None
        routing, contract = self._route(), self._contract(thread.skill)
        wanted = routing.choice
        if routing.outcome == "unsure" and not self._command and routing.offered != (thread.skill,):
            candidates = list(dict.fromkeys([thread.skill, *(match.skill for match in routing.candidates)]))
            # With no word from the LLM, which is not asked where a secret may be, it may well be a new request.
            if not (proposal := await self._propose(candidates)):
                return Reading(offer=Offer(skills=routing.offered, text=self.utterance.text))
            if proposal.skill not in (None, thread.skill):
                self.by = "llm"
                return self._with(proposal, self._opening(proposal.skill or ""), None)
            if proposal.command:
                return Reading(command=proposal.command)
        found = extract(contract, self.utterance)
        brings_text = any(is_free_text(contract.by_name[name].type) for name in found.values)
        if wanted not in (None, thread.skill) or (wanted and (brings_text or routing.confidence == 1)):
            return None
        return self._following(thread)

    def _following(self, thread: Thread) -> Reading:
        contract = self._contract(thread.skill)
        self.by, reading = "context", Reading(skill=thread.skill, afresh=True, origin=Origin(talk=thread.talk))
        for name in thread.values.keys() & contract.by_name.keys():
            reading.found.take(contract, name, thread.values[name], self.utterance)
            reading.sources[name] = "history"
        return reading

    async def _one_of_several(self) -> Reading | None:
        """A plan where the LLM gives one. Else one request, and word of the others."""
        routing = self._route()
        if self._command or self._before_pasted_text:
            return None
        requests = requests_in(self.utterance, routing, self.router, self.catalog, self.hidden)
        if requests.may_be_several and self.llm and (plan := await self._plan(routing, requests)):
            self.by = "llm"
            return Reading(origin=Origin(plan=plan))
        if not requests.sure:
            return None
        taken = routing.choice if routing.choice in requests.sure else requests.sure[0]
        left = tuple(skill for skill in requests.sure if skill != taken)
        self.by, self.utterance = "local", Utterance(requests.without(left), self.utterance.conventions)
        return replace(self._opening(taken), left=left)

    async def _plan(self, routing: Routing, requests: Requests) -> Plan | None:
        routings = (routing, *(part.routing for part in requests.parts))
        near = (self.catalog.skills[match.skill] for each in routings for match in each.candidates[:3])
        # A secret must not pass the LLM, and the conversation is the engine's to hand over.
        skills = {each.id: each for each in near if not each.contract.secrets and each.id != skill_id(self.desk or "")}
        if any(skill not in skills for each in routings for skill in (each.choice, *each.offered) if skill):
            return None  # one that it may ask for can't be in a plan
        earlier = [text for _, text in self.state.history]
        return await self._ask([*skills], lambda text: read_plan(text, skills, self.utterance, earlier), PLANNING)

    async def _request(self) -> Reading:
        """No skill is running."""
        declines = self.state.offer and self._command in ("no", "wrong", "skip", "cancel")
        routing = self._route()
        if routing.outcome == "confident" and not declines:
            self.by = "local"
            return await self._start(routing.candidates[0].skill)
        if not self._command and routing.outcome == "none" and (takers := self._takers(routing)):
            return Reading(offer=Offer(skills=takers, text=self.utterance.text))
        if self._command or routing.outcome == "none":
            return Reading(command=self._command)
        candidates, folded = [match.skill for match in routing.candidates], self.utterance.folded
        known = None if self._points_back() else self.llm_routes.get(folded, candidates)
        if known is not None:
            self.by = "llm" if known else None
            return await self._start(known) if known else Reading()
        proposal = None if routing.tied else await self._propose(candidates)
        if proposal is None:
            return Reading(offer=Offer(skills=routing.offered, text=self.utterance.text))
        if not (self.state.history or proposal.command):  # else the answer may rest on what was said before
            self.llm_routes.put(folded, candidates, proposal.skill or "")
        if not proposal.skill:
            return Reading(command=proposal.command)
        self.by = "llm"
        return self._with(proposal, self._opening(proposal.skill), None)

    def _takers(self, routing: Routing) -> tuple[str, ...]:
        """The candidates that could use a code or phone number in the message, which hints at them as words don't."""
        opening = Utterance(self.utterance.text[:OPENING], self.utterance.conventions)

        def takes(parameter: Parameter) -> bool:
            with suppress(BadValue):
                return parameter.type.kind in ("string", "phone") and bool(opening.mentions(parameter.type))
            return False

        skills = (match.skill for match in routing.candidates)
        return tuple(skill for skill in skills if any(map(takes, self._contract(skill).parameters)))

    def _opening(self, skill: str) -> Reading:
        return Reading(
            skill=skill,
            found=extract(self._contract(skill), self.utterance),
            points_back=self._points_back(),
            row=self._row,
        )

    async def _start(self, skill: str) -> Reading:
        return await self._completed(
            self._opening(skill), next((t for t in self.state.tasks if t.skill == skill), None)
        )

    def _as_command(self, task: Task) -> Reading | None:
        if is_about_cancelling(self._contract(task.skill), self.utterance.folded):
            answer = answer_to_cancelling(self.utterance.folded)
            if answer == "cancel" or (not task.asking and (answer or self._command == "cancel")):
                return Reading(command=answer)
        if not task.asking:
            return Reading(command=self._command) if self._command else None
        value_type, folded = self._contract(task.skill).by_name[task.asking].type, self.utterance.folded
        chosen: Any = None
        if folded.strip(" .!。") in spellings(value_type.choices):  # a choice may be called "cancel" or "2"
            return None
        if value_type.kind == "boolean" and self._command in ("yes", "no"):
            chosen = self._command == "yes"
        elif value_type.kind == "boolean" and (word := meanings("format", "yes_no").get(folded.strip(" .!。"))):
            chosen = word == "yes"
        elif task.options and task.asking in task.menus:
            picked = None if self._command else picks.answered(task, self._contract(task.skill), folded[:OPENING])
            if picked:
                return Reading(found=picked)
        elif task.options and not (value_type.kind in NUMERIC and self._is_number()):
            index = pick_in(folded, len(task.options))
            chosen = None if index is None else task.options[index]
        if chosen is not None:
            return Reading(found=Extraction({task.asking: [chosen] if value_type.many else chosen}))
        if (
            not self._command
            and value_type.kind != "boolean"
            and skips(folded, fillers(), cues_of(self._contract(task.skill))[task.asking].tokens)
        ):
            return Reading(command="skip")
        return Reading(command=self._command) if self._command else None

    def _is_number(self) -> bool:
        return any(each.readings and each.start == 0 for each in self.utterance.of_kind("number"))

    async def _within(self, task: Task) -> Reading:
        """A skill is running, and the message is no command."""
        contract = self._contract(task.skill)
        if task.asking and task.asking == contract.pasted_text:  # whatever it seems to ask for
            whole = Extraction()
            whole.take(contract, task.asking, self.utterance.text, self.utterance)
            return Reading(found=whole)
        found = extract(
            contract,
            self.utterance,
            task.asking,
            {name: value for name, value in task.values.items() if name in contract.by_name},
        )
        if wonders := self._only_wonders(contract, found):
            found = Extraction(unexplained=found.unexplained)
        elif task.menus:
            picks.add_correction(found, task, contract, self.utterance.folded[:OPENING])
        reading = Reading(
            found=found, points_back=self._points_back() and not found and not found.answer, row=self._row
        )
        routing = self._route() if found.unexplained or not (found or found.named) else None
        wanted = routing.candidates[0].skill if routing and routing.outcome == "confident" else None
        if routing and wanted and wanted != task.skill and (routing.confidence >= SURE or not (found or found.answer)):
            self.by = "local"
            return await self._start(wanted)
        if wanted == task.skill and not found.unexplained and not found:  # the request again is no answer
            return Reading(skill=wanted, points_back=self._points_back(), row=self._row)
        if task.asking and found.answer:
            found.take(contract, task.asking, found.answer, self.utterance)
            return reading
        if task.asking and not (found or found.named or wonders or (reading.points_back and not found.unexplained)):
            self._take_whole(contract, task.asking, found)
        return await self._completed(reading, task)

    def _only_wonders(self, contract: Contract, found: Extraction) -> bool:
        """Such as "what does locked mean?", which names a choice and does not make it."""
        folded = self.utterance.folded[:OPENING]
        if phrases("speech", "hesitation").fullmatch(folded) and not found.values:
            return True
        only_choices = all(contract.by_name[name].type.kind == "enum" for name in (*found.values, *found.candidates))
        return bool(found and found.unexplained and only_choices and phrases("speech", "asks_about").search(folded))

    def _take_whole(self, contract: Contract, name: str, found: Extraction) -> None:
        """An answer in which no value was found may still be one, or else show what is wrong with it."""
        text = self.utterance.text.strip(" \n.!。！")
        try:
            found.values[name] = validate(contract.by_name[name].type, text, self.utterance.conventions)
            found.unexplained = []
        except BadValue as bad:
            # A remark such as "hurry up" is no attempt at a number or a code.
            most = SHORT_ANSWER if contract.by_name[name].type.kind in WORDED else 1
            if len(tokens(self.utterance.folded)) <= most or any(each.isdecimal() or each == "@" for each in text):
                found.problems[name] = bad.problem

    async def _completed(self, reading: Reading, task: Task | None) -> Reading:
        """Let the LLM read the words that code could not account for, if something is still open."""
        found = reading.found
        if not self.llm or not any(not word.isdecimal() for word in found.unexplained):
            return reading
        skill = reading.skill or (task.skill if task else "")
        contract, conventions = self._contract(skill), self.utterance.conventions
        trial, _ = filling.merged(task or Task(skill=skill, digest=""), contract, reading, conventions)
        if reading.points_back:
            trial = filling.recalled(trial, contract, self.state.recalled(reading.row), conventions)
        lacking = set(filling.missing(filling.with_defaults(trial, contract, conventions), contract))
        understood = bool(reading.skill or found.values or found.candidates or found.denied or found.halves)
        if understood and not lacking - found.candidates.keys():
            return reading
        # A message that gave the running skill nothing may be a change of subject.
        others = [] if understood or self._route().outcome == "none" else self._route().candidates
        proposal = await self._propose(list(dict.fromkeys([skill, *(match.skill for match in others)])))
        if proposal and not understood and proposal.command:
            return Reading(command=proposal.command)
        if proposal and proposal.skill not in (skill, None):
            self.by = "llm"
            return self._with(proposal, self._opening(proposal.skill or skill), None)
        return self._with(proposal, reading, task) if proposal else reading

    def _with(self, proposal: Proposal, reading: Reading, task: Task | None) -> Reading:
        contract = self._contract(reading.skill or (task.skill if task else ""))
        earlier = [text for role, text in self.state.history if role == "user"]
        # The start of a pasted text must not be worked on as if it were the whole.
        earlier = [text for text in earlier if not (contract.pasted_text and text.endswith(CUT))]
        add_values(reading, proposal, contract, self.utterance, earlier, task.values if task else ())
        return reading

    async def _propose(self, skills: list[str]) -> Proposal | None:
        return await self._ask(skills, lambda text: read_proposal(text, skills), READING)

    async def _ask(self, skills: list[str], read: Callable[[str], Answer], form: Form) -> Answer | None:
        likely = [
            *skills[:1],
            *(self.routed.offered if self.routed else ()),
            *(task.skill for task in self.state.tasks),
        ]
        if not self.llm or self.usage.failed or any(self._contract(skill).secrets for skill in likely):
            return None
        contracts = [self._contract(skill) for skill in skills]
        text = without_secrets(self.utterance.text, self.catalog, self.utterance.conventions)
        budget = self.llm.config.prompt_tokens
        write = partial(write_prompt, contracts, self.state, text, self.utterance.conventions, budget, form=form)
        try:
            return await self.llm.ask(write, read, self.usage)
        except LlmError as error:
            self.log.warning("The LLM gave nothing to use, so the user is asked: %s", error)
            self.usage.failed = True
            return None
