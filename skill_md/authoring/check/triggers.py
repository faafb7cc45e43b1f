"""Whether messages can find each skill."""

from collections import defaultdict

from skill_md.authoring.check.lookalikes import confusions, wording_of
from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Skill
from skill_md.contract.model import ROW, Contract, Trigger

FEWEST_TRIGGERS = 3


@rule("trigger-shared", "warning")
def trigger_shared(project: Project, report: Reporter) -> None:
    owners: defaultdict[str, dict[str, tuple[Contract, Trigger]]] = defaultdict(dict)
    skills = project.catalog.skills
    for skill in skills.values():
        denied = {wording_of(each.text) for each in skill.contract.not_for}
        for contract in skill.contract.candidates:
            for trigger in contract.triggers:
                # Loading reports two rows of one table, so those count as one.
                if (wording := wording_of(trigger.text)) not in denied:
                    owner = skill.id + ROW if contract.question else skill.id
                    owners[wording].setdefault(owner, (contract, trigger))
    for claims in owners.values():
        highest = max(contract.settings.priority for contract, _ in claims.values())
        tied = [claim for claim in claims.values() if claim[0].settings.priority == highest]
        if len(tied) == 1:
            continue
        for position, (contract, trigger) in enumerate(tied):
            other, twin = tied[position - 1]
            facts = {"text": trigger.text, "other": other.place, "place": f"{skills[other.id].path}:{twin.line}"}
            report(skills[contract.id].path, trigger.line, **facts)


@rule("trigger-denied", "warning")
def trigger_denied(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        denied = {wording_of(each.text): each.line for each in skill.contract.not_for}
        for trigger in _triggers(skill) if denied else ():
            if line := denied.get(wording_of(trigger.text)):
                report(skill.path, trigger.line, text=trigger.text, other=line)


@rule("skills-confused", "warning")
def skills_confused(project: Project, report: Reporter) -> None:
    skills = project.catalog.skills
    for contract, rival, probe in confusions([each for skill in skills.values() for each in skill.contract.candidates]):
        report(skills[contract.id].path, probe.line, text=probe.text, other=rival.place)


@rule("triggers-few", "info")
def triggers_few(project: Project, report: Reporter) -> None:
    for skill in project.catalog.skills.values():
        contract, triggers = skill.contract, skill.contract.triggers
        # Free-form skills go by their description, and loading reports a skill that has neither.
        needs_triggers = contract.kind == "contract" and not contract.questions
        if needs_triggers and len(triggers) < FEWEST_TRIGGERS and (triggers or contract.description):
            report(skill.path, triggers[0].line if triggers else 1, count=len(triggers), fewest=FEWEST_TRIGGERS)


@rule("encoder-english", "info")
def encoder_english(project: Project, report: Reporter) -> None:
    texts = [trigger.text for skill in project.catalog.skills.values() for trigger in _triggers(skill)]
    foreign = sum(any(letter.isalpha() and not letter.isascii() for letter in text) for text in texts)
    if project.config.routing.encoder == "english" and 2 * foreign > len(texts):
        report("config.yaml", 1, share=100 * foreign // len(texts))


def _triggers(skill: Skill) -> list[Trigger]:
    """The skill's triggers, and the wordings of its questions."""
    return [trigger for contract in skill.contract.candidates for trigger in contract.triggers]
