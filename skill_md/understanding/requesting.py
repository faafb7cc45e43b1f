"""The stages that read a message while no skill is running."""

from contextlib import suppress
from dataclasses import replace

from skill_md.contract.model import Parameter, skill_id
from skill_md.dialogue import providers
from skill_md.dialogue.machine import ASIDES, DECLINING
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.locales import phrases
from skill_md.policy.masks import MASK
from skill_md.state import Offer, Origin, Task, Thread
from skill_md.understanding import acts, asked_fields, carrying, choosing, fallback
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.local.reader import Act
from skill_md.understanding.proposal import Proposal
from skill_md.understanding.requests import requests_in
from skill_md.understanding.routing.router import OFFERS
from skill_md.understanding.situation import OPENING, Chooser, Situation, Understood
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.naming import place_in
from skill_md.values.text import fold, tokens
from skill_md.values.types import BadValue

# A choice of skill with this chance is not put to the LLM.
SURE_WITHOUT_LLM = 0.95
# Below this confidence of the router, a message is too far from every skill to be worth an LLM call.
WORTH_A_CALL = 0.05
# How sure the local reader must be of an act.
SURE_OF_ACT = 0.8
# The local reader's chance that a message is a question about a result.
POSSIBLY_A_QUESTION = 0.3
SURELY_A_QUESTION = 0.8
# Between these chances, it is in doubt whether a field is asked for.
FIELD_UNASKED = 0.2
FIELD_ASKED = 0.8
# The acts that make sense while no question is open.
UNPROMPTED = (Act.THANKS, Act.HELP, Act.GREETING, Act.PERSON)


async def named_skill(situation: Situation, skill: str) -> Understood:
    """Read the rest of a message that starts with /skill-id."""
    if situation.utterance.text and situation.catalog.skills[skill].rows:
        skill = situation.router.row_for(situation.utterance.text, skill) or skill
    understood = Understood(_all_for(situation, skill), "user")
    if situation.llm and fallback.is_open(situation, understood.reading, None):
        understood = await fallback.completed(situation, understood, None)
    return understood._replace(request=situation.utterance.text)


async def start(situation: Situation, skill: str, by: Chooser, *, is_sure: bool = True) -> Understood:
    """Read the message as a request for this skill, which may be one that waits.

    The LLM is asked if words are left over, or if the choice of skill is not sure. It may then overrule that choice.
    """
    waiting = next((task for task in situation.state.tasks if task.skill == skill), None)
    reading = carrying.with_carried(situation, situation.as_request(skill))
    reading = replace(reading, fields=asked_fields.beside_request(situation, skill))
    understood = Understood(reading, by, None if by == "user" else situation.routing)
    if not situation.llm or (is_sure and not fallback.is_open(situation, reading, waiting)):
        return understood
    is_settled = by != "local" or situation.routing.is_trigger
    return await fallback.completed(situation, understood, waiting, () if is_settled else _candidates(situation))


async def picked_skill(situation: Situation) -> Understood | None:
    """Read the answer to "Which do you mean?". The picked skill then reads the message that led to the question."""
    if not (offer := situation.state.offer):
        return None
    folded, is_only = situation.utterance.folded, len(offer.skills) == 1
    index = 0 if situation.command is Command.YES and is_only else place_in(folded, len(offer.skills))
    more = ""
    for position, skill in enumerate(offer.skills):
        names = (skill, *situation.contract(skill).title.texts)
        if any(tokens(fold(name)) == tokens(situation.head) for name in names):
            index = position
    if index is None and is_only and (yes := phrases("acts", "yes_and").match(folded)):
        index, more = 0, situation.utterance.text[yes.end() :]
    if index is None and (act := situation.act_clause) and act.command in ASIDES:
        return Understood(Reading(command=act.command), "context")
    if index is None and situation.routing.choice in offer.skills and not situation.routing.is_trigger:
        index, more = offer.skills.index(situation.routing.choice), situation.utterance.text  # "I'd rather exchange it"
    if index is None:
        return None
    skill = offer.skills[index]
    text = "" if offer.is_private and not situation.contract(skill).secrets else offer.text
    text = ", ".join(filter(None, [text, more]))
    return (await start(situation.about(text), skill, "user"))._replace(request=text or MASK)


async def one_of_several(situation: Situation) -> Understood | None:
    """Read a message with several requests: as a plan if the LLM gives one, and else as one and word of the others."""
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
    # A provider that has yet to run will do so unasked.
    due = {each for each in left if providers.rests_on(taken, each, situation.catalog.skills)}
    left = tuple(each for each in left if each not in due or each in situation.state.provided)
    reading = replace(situation.about(request).as_request(taken), left=left)
    return Understood(reading, "local", routing, request if left else None)


async def follow_up(situation: Situation) -> Understood | None:
    """Go on with the skill that the LLM last ran, if the message asks for nothing new."""
    thread, command = situation.state.thread, situation.command
    if not (thread and situation.may_use(thread.skill)):
        return None
    routing = situation.routing
    ends_with_question = not {"?", "？"}.isdisjoint(thread.talk[-1].text.strip().rpartition("\n\n")[2])
    if command in (Command.YES, Command.NO) and ends_with_question:
        return _following(situation, thread)
    if phrases("speech", "satisfied").fullmatch(situation.head):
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
    if wanted not in (None, thread.skill) or (wanted and (brings_text or routing.is_trigger)):
        return None
    return _following(situation, thread)


async def remark(situation: Situation) -> Understood | None:
    """Read thanks, a goodbye, a question about the assistant or a call for a person, unless it is a trigger."""
    folded, routing, act = situation.utterance.folded, situation.routing, situation.act_clause
    # "ok" may be meant for an offer, or for a request that has expired.
    may_be_yes = situation.command or situation.state.offer or situation.state.has_expired
    command = acts.closing_in(folded) or (None if may_be_yes else acts.parting_in(folded))
    if act and not command:
        asks_only_for_help = act.command is Command.HELP and len(acts.clauses(folded)) == 1
        command = act.command if act.command is Command.PERSON or asks_only_for_help else None
    is_routed = routing.choice and routing.confidence >= choosing.BEYOND_DOUBT
    if not (command or is_routed) and situation.state.result and _takes_leave(situation):
        command = Command.THANKS
    if not command or (routing.choice and (routing.is_trigger or command is Command.PERSON)):
        return None
    return Understood(Reading(command=command), None, routing)


def _takes_leave(situation: Situation) -> bool:
    """Whether a longer message thanks, by the local reader, or ends in a goodbye and asks for nothing."""
    if situation.acts[Act.THANKS] >= SURE_OF_ACT:
        return True
    last_clauses = acts.clauses(situation.head)[-2:]
    says_goodbye = any(phrases("acts", "goodbye").search(each) and acts.closing_in(each) for each in last_clauses)
    return says_goodbye and not (situation.routing.choice or acts.asks(situation.utterance.folded))


async def about_result(situation: Situation) -> Understood | None:
    """Read a question about fields of the last result, unless it brings values for a new request."""
    result, text = situation.state.result, situation.utterance.text[:OPENING]
    if not (result and result.fields and situation.may_use(result.skill)) or situation.command:
        return None
    routing, question_chance = situation.routing, situation.acts[Act.QUESTION]
    if not any(situation.acts.values()):  # the local reader can't read it
        question_chance = float(acts.asks(fold(text)))
    if question_chance < POSSIBLY_A_QUESTION or (routing.is_trigger and routing.choice != result.skill):
        return None
    chances = asked_fields.chances(situation, situation.contract(result.skill), text)
    fields, best = asked_fields.likely(chances), max(chances.values(), default=0)
    is_clear = question_chance >= SURELY_A_QUESTION and best >= asked_fields.LIKELY
    is_other = routing.choice not in (None, result.skill) and routing.confidence >= choosing.BEYOND_DOUBT
    rivals = filter(None, {result.skill, *routing.offered[:2], routing.choice})
    if not fields or (is_other and not is_clear) or any(_brings_values(situation, skill, fields) for skill in rivals):
        return None
    is_several = sum(map(acts.is_question, acts.clauses(fold(text)))) > len(fields)
    is_unsure = not is_clear or is_several or any(FIELD_UNASKED < chance < FIELD_ASKED for chance in chances.values())
    if is_unsure and (proposal := await fallback.propose(situation, _candidates(situation))):
        return _proposed(situation, proposal) or Understood(Reading(), None, routing)
    return Understood(Reading(fields=tuple(fields)), "context", routing)


async def after_dropping(situation: Situation) -> Understood | None:
    """Read the request that follows a "never mind", as in "never mind that, show me lamps"."""
    act = situation.act_clause
    if not (act and act.command is Command.CANCEL and situation.utterance.folded.startswith(act.match[0])):
        return None
    rest = situation.after(len(act.match[0]))
    understood = await new_request(rest) if rest.utterance.text else None
    return understood and understood._replace(request=rest.utterance.text)


async def new_request(situation: Situation) -> Understood | None:
    """Find the skill that the message asks for: by the router, else by the LLM, else by asking the user."""
    routing, command, state = situation.routing, situation.command, situation.state
    if command and (not routing.choice or (state.offer and command in DECLINING)):
        return Understood(Reading(command=command), None, routing)
    choice = choosing.choose(situation)
    if choice.skill:
        is_sure = choice.chance >= SURE_WITHOUT_LLM or (choice.skill == routing.choice and not state.result)
        return await start(situation, choice.skill, "local", is_sure=is_sure)
    candidates, folded = _candidates(situation), situation.utterance.folded
    if not state.result and (known := situation.llm_routes.get(folded, candidates)) is not None:
        return await start(situation, known, "llm") if known else None
    is_worth_a_call = not routing.tied and (choice.offered or state.result or routing.confidence >= WORTH_A_CALL)
    if is_worth_a_call and (proposal := await fallback.propose(situation, candidates)):
        if not (state.history or proposal.command):  # else the answer may rest on what was said before
            situation.llm_routes.put(folded, candidates, proposal.skill or "")
        return _proposed(situation, proposal)
    act = situation.likeliest_act
    if act in UNPROMPTED and situation.acts[act] >= SURE_OF_ACT:
        return Understood(Reading(command=Command(act)), None, routing)
    offered = choice.offered or _takers(situation)
    return offering(situation, offered) if offered else None


async def catch_all(situation: Situation) -> Understood | None:
    """Give what fits no other skill to the one that `routing.no_match` names, unless it may be a secret."""
    skill = skill_id(situation.config.routing.no_match or "")
    if not situation.may_use(skill) or situation.state.after_secret:
        return None
    return Understood(_all_for(situation, skill), "local", situation.routing)


def _candidates(situation: Situation) -> list[str]:
    """The skills that the LLM picks among."""
    return [*dict.fromkeys([*(match.skill for match in situation.routing.candidates), *choosing.candidates(situation)])]


def _proposed(situation: Situation, proposal: Proposal) -> Understood | None:
    """The remark or the request that the LLM took the message for, if either."""
    if not proposal.values and (reading := fallback.remark_in(situation, proposal)):
        return Understood(reading, "llm" if reading.fields else None, situation.routing)
    return fallback.started(situation, proposal) if proposal.skill else None


def _brings_values(situation: Situation, skill: str, fields: list[str]) -> bool:
    """Whether the message has a new value for the skill. To name a boolean or a choice may only be to ask about it."""
    result, contract = situation.state.result, situation.contract(skill)
    known = result.values if result else {}
    is_last = result and result.skill == skill
    found = situation.as_request(skill).found
    kinds = {name: contract.by_name[name].type.kind for name, value in found.values.items() if known.get(name) != value}
    filters = {name for name, kind in kinds.items() if kind == "enum" and is_last} - found.guessed.keys() - {*fields}
    is_value = any(name in known or kind not in ("boolean", "enum") for name, kind in kinds.items())
    return bool(is_value or filters or (is_last and found.cleared))


def _all_for(situation: Situation, skill: str) -> Reading:
    """Read a message that can only be for this skill. If that needs just one text, the message may be the text."""
    contract, reading = situation.contract(skill), replace(situation.as_request(skill), afresh=True)
    required = [parameter for parameter in contract.parameters if parameter.required and not parameter.lookup]
    if len(required) != 1:
        return reading
    only = required[0]
    if not is_free_text(only.type) or only.fields or only.name in reading.found.values:
        return reading
    answered = situation.extract(contract, Task(skill=skill, digest="", asking=only.name, misses=1))
    if answered.answer and answered.unexplained:  # `/search lamps` can mean nothing else
        answered.take(contract, only.name, answered.answer, situation.utterance.conventions)
    return replace(reading, found=answered) if only.name in answered.values else reading


async def _other_than(situation: Situation, skill: str) -> Understood | None:
    """What the LLM takes the message for, unless that is a follow-up to this skill."""
    routing = situation.routing
    proposal = await fallback.propose(situation, [skill, *(match.skill for match in routing.candidates)])
    if not proposal:  # the LLM is not asked where a secret may be, and this may well be a new request
        return offering(situation, routing.offered)
    if proposal.skill not in (None, skill):
        return fallback.started(situation, proposal)
    return Understood(Reading(command=proposal.command), None, routing) if proposal.command else None


def _following(situation: Situation, thread: Thread) -> Understood:
    """The thread's skill again, with the same values and with its talk so far."""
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


def offering(situation: Situation, skills: tuple[str, ...]) -> Understood:
    """Ask the user which of these skills the message is for."""
    return Understood(Reading(offer=Offer(skills=skills, text=situation.utterance.text)), None, situation.routing)


def _takers(situation: Situation) -> tuple[str, ...]:
    """The candidates that could use a code or phone number in the message, which hints at them as words don't."""
    head = Utterance(situation.utterance.text[:OPENING], situation.utterance.conventions)

    def takes(parameter: Parameter) -> bool:
        with suppress(BadValue):
            return parameter.type.kind in ("string", "phone") and bool(head.mentions(parameter.type))
        return False

    skills = (match.skill for match in situation.routing.candidates)
    return tuple(skill for skill in skills if any(map(takes, situation.contract(skill).parameters)))[:OFFERS]
