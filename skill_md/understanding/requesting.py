"""The stages that read a message while no skill is running."""

from contextlib import suppress
from dataclasses import replace

from skill_md.contract.model import Parameter, skill_id
from skill_md.dialogue.machine import DECLINING
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.locales import phrases
from skill_md.policy.masks import MASK
from skill_md.state import Offer, Origin, Thread
from skill_md.understanding import fallback
from skill_md.understanding.commands import pick_in
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.requests import requests_in
from skill_md.understanding.situation import OPENING, Chooser, Situation, Understood
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import fold, tokens
from skill_md.values.types import BadValue


async def named_skill(situation: Situation, skill: str) -> Understood:
    """The rest of a message that starts with /skill-id."""
    understood = await fallback.completed(situation, Understood(_all_for(situation, skill), "user"), None)
    return understood._replace(request=situation.utterance.text)


async def start(situation: Situation, skill: str, by: Chooser) -> Understood:
    """The message as a request for this skill, which may be one that waits."""
    waiting = next((task for task in situation.state.tasks if task.skill == skill), None)
    routing = None if by == "user" else situation.routing
    return await fallback.completed(situation, Understood(situation.opening(skill), by, routing), waiting)


async def picked_skill(situation: Situation) -> Understood | None:
    """The answer to "Which do you mean?". The picked skill reads the message before."""
    if not (offer := situation.state.offer):
        return None
    folded, is_only = situation.utterance.folded, len(offer.skills) == 1
    index = 0 if situation.command is Command.YES and is_only else pick_in(folded, len(offer.skills))
    for position, skill in enumerate(offer.skills):
        names = (skill, *situation.contract(skill).title.texts)
        if any(tokens(fold(name)) == tokens(folded[:OPENING]) for name in names):
            index = position
    if index is None:
        return None
    skill = offer.skills[index]
    text = "" if offer.is_private and not situation.contract(skill).secrets else offer.text
    return (await start(situation.about(text), skill, "user"))._replace(request=text or MASK)


async def one_of_several(situation: Situation) -> Understood | None:
    """For a message with several requests: a plan where the LLM gives one. Else one request, and word of the others."""
    if situation.command or situation.before_pasted_text:
        return None
    routing = situation.routing
    requests = requests_in(situation.utterance, routing, situation.router, situation.catalog, situation.hidden)
    if requests.may_be_several and (plan := await fallback.plan(situation, requests)):
        return Understood(Reading(origin=Origin(plan=plan)), "llm", routing)
    if not requests.sure:
        return None
    taken = routing.choice if routing.choice in requests.sure else requests.sure[0]
    left = tuple(skill for skill in requests.sure if skill != taken)
    request = requests.without(left)
    return Understood(replace(situation.about(request).opening(taken), left=left), "local", routing, request)


async def follow_up(situation: Situation) -> Understood | None:
    """After a skill that the LLM ran, a message that asks for nothing new goes on with it."""
    thread, command = situation.state.thread, situation.command
    if not (thread and situation.may_use(thread.skill)):
        return None
    routing = situation.routing
    ends_with_question = not {"?", "？"}.isdisjoint(thread.talk[-1].text.strip().rpartition("\n\n")[2])
    if command in (Command.YES, Command.NO) and ends_with_question:
        return _following(situation, thread)
    if phrases("speech", "satisfied").fullmatch(situation.utterance.folded[:OPENING]):
        return Understood(Reading(command=Command.THANKS), None, routing)
    if command not in (None, Command.WRONG):
        return None
    is_unsure = routing.outcome == "unsure" and not command and routing.offered != (thread.skill,)
    if is_unsure and (other := await _other_than(situation, thread.skill)):
        return other
    contract, wanted = situation.contract(thread.skill), routing.choice
    brings_text = any(
        is_free_text(contract.by_name[name].type) for name in extract(contract, situation.utterance).values
    )
    if wanted not in (None, thread.skill) or (wanted and (brings_text or routing.confidence == 1)):
        return None
    return _following(situation, thread)


async def new_request(situation: Situation) -> Understood | None:
    routing, command = situation.routing, situation.command
    if routing.choice and not (situation.state.offer and command in DECLINING):
        return await start(situation, routing.choice, "local")
    if command:
        return Understood(Reading(command=command), None, routing)
    if routing.outcome == "none":
        return _offering(situation, takers) if (takers := _takers(situation)) else None
    candidates, folded = [match.skill for match in routing.candidates], situation.utterance.folded
    if not situation.points_back and (known := situation.llm_routes.get(folded, candidates)) is not None:
        return await start(situation, known, "llm") if known else None
    if routing.tied or not (proposal := await fallback.propose(situation, candidates)):
        return _offering(situation, routing.offered)
    if not (situation.state.history or proposal.command):  # else the answer may rest on what was said before
        situation.llm_routes.put(folded, candidates, proposal.skill or "")
    if proposal.skill:
        return fallback.started(situation, proposal)
    return Understood(Reading(command=proposal.command), None, routing) if proposal.command else None


async def catch_all(situation: Situation) -> Understood | None:
    """The skill that `routing.no_match` names gets what fits no other, unless that may be a secret."""
    skill = skill_id(situation.config.routing.no_match or "")
    if not situation.may_use(skill) or situation.state.after_secret:
        return None
    return Understood(_all_for(situation, skill), "local", situation.routing)


def _all_for(situation: Situation, skill: str) -> Reading:
    """A message that can only be for this skill."""
    contract, reading = situation.contract(skill), replace(situation.opening(skill), afresh=True)
    required = [parameter for parameter in contract.parameters if parameter.required and not parameter.lookup]
    if len(required) == 1 and is_free_text(required[0].type) and required[0].name not in reading.found.values:
        answered = extract(contract, situation.utterance, required[0].name)
        if answered.answer and answered.unexplained:  # `/search lamps` can mean nothing else
            answered.take(contract, required[0].name, answered.answer, situation.utterance.conventions)
            return replace(reading, found=answered)
    return reading


async def _other_than(situation: Situation, skill: str) -> Understood | None:
    """What the LLM takes the message for, unless that is a follow-up to this skill."""
    routing = situation.routing
    proposal = await fallback.propose(situation, [skill, *(match.skill for match in routing.candidates)])
    if not proposal:  # the LLM is not asked where a secret may be, and this may well be a new request
        return _offering(situation, routing.offered)
    if proposal.skill not in (None, skill):
        return fallback.started(situation, proposal)
    return Understood(Reading(command=proposal.command), None, routing) if proposal.command else None


def _following(situation: Situation, thread: Thread) -> Understood:
    contract, found = situation.contract(thread.skill), Extraction()
    carried = thread.values.keys() & contract.by_name.keys()
    for name in carried:
        found.take(contract, name, thread.values[name], situation.utterance.conventions)
    reading = Reading(
        skill=thread.skill,
        afresh=True,
        found=found,
        sources=dict.fromkeys(carried, "history"),
        origin=Origin(talk=thread.talk),
    )
    return Understood(reading, "context", situation.routing)


def _offering(situation: Situation, skills: tuple[str, ...]) -> Understood:
    return Understood(Reading(offer=Offer(skills=skills, text=situation.utterance.text)), None, situation.routing)


def _takers(situation: Situation) -> tuple[str, ...]:
    """The candidates that could use a code or phone number in the message, which hints at them as words don't."""
    opening = Utterance(situation.utterance.text[:OPENING], situation.utterance.conventions)

    def takes(parameter: Parameter) -> bool:
        with suppress(BadValue):
            return parameter.type.kind in ("string", "phone") and bool(opening.mentions(parameter.type))
        return False

    skills = (match.skill for match in situation.routing.candidates)
    return tuple(skill for skill in skills if any(map(takes, situation.contract(skill).parameters)))
