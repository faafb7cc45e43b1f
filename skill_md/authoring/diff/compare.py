"""Compares two revisions of a project, and reports each change as a finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from skill_md.authoring.call_graph import reached
from skill_md.authoring.diff.changes import BREAKS, BROKEN, EASES, GONE, LEVELS, change_message
from skill_md.authoring.diff.configs import config_changes
from skill_md.authoring.diff.contracts import skill_changes
from skill_md.authoring.diff.replay import moves, sayings
from skill_md.authoring.diff.revisions import Revision
from skill_md.authoring.reports.model import Move, Reporter, Review
from skill_md.catalog.skills import Skill
from skill_md.contract.findings import Finding, first_errors
from skill_md.locales import lookup, sentence
from skill_md.understanding.routing.encoder import Encoder, EncoderError, load_encoder
from skill_md.understanding.routing.vectors import VECTORS

BUILT_IN_ENCODERS = ("english", "multilingual", "none")
WORST_FIRST = ("breaking", "warning", "info")


@dataclass
class Diff:
    """The changes from an old revision to a new one."""

    old: Revision
    new: Revision
    project: Path
    """The working project, which lends its vector cache and any model that lies in a folder."""
    language: str
    accept: bool

    def __post_init__(self) -> None:
        self.notices: list[str] = []
        self._findings: list[Finding] = []
        self._lines = cache(Revision.lines)

    def review(self, messages: Iterable[str]) -> Review:
        findings = self._findings = []
        self._broken_files()
        self._skills()
        if self.old.catalog.skills:
            config_changes(self.old.config, self.new.config, self._reporter(self.new, "config.yaml"))
        self._dependants()
        texts = list(dict.fromkeys([*sayings(self.old.catalog), *sayings(self.new.catalog), *messages]))
        moved = moves((self.old.catalog, self.new.catalog), self._encoders(), texts, self.project / VECTORS)
        self._moved(moved)
        counts = {level: sum(each.level == level for each in findings) for level in WORST_FIRST}
        summary = self._say(
            "summary", **counts, accepted=sum(each.accepted for each in findings), moved=len(moved), replayed=len(texts)
        )
        return Review(
            command="diff",
            summary=summary if findings or moved else self._say("unchanged", replayed=len(texts)),
            failed=any(each.level == "breaking" and not each.accepted for each in findings),
            findings=tuple(sorted(findings, key=lambda each: WORST_FIRST.index(each.level))),
            moved=tuple(moved),
            language=self.language,
        )

    def _encoders(self) -> tuple[Encoder | None, Encoder | None]:
        @cache
        def load(setting: str) -> Encoder | None:
            try:
                return load_encoder(setting, self.project)
            except EncoderError as error:
                self.notices.append(f"{error}, so messages are replayed on n-grams alone.")
                return None

        old, new = self.old.config.routing.encoder, self.new.config.routing.encoder
        # A stranger's edit does not get to pick a model for this machine to download and run.
        return load(old) if self.old.catalog.skills else None, load(new if new in BUILT_IN_ENCODERS else old)

    def _broken_files(self) -> None:
        was_broken = {each.file for each in first_errors(self.old.catalog.findings)}
        ids = {skill.path: skill.id for skill in self.old.catalog.loaded}
        for error in first_errors(self.new.catalog.findings):
            rule = "still-broken" if error.file in was_broken else BROKEN
            report = self._reporter(self.new, error.file, ids.get(error.file))
            report(rule, error.line, problem=error.message, fix=error.fix)

    def _skills(self) -> None:
        broken = {each.file for each in first_errors(self.new.catalog.findings)}
        for skill in self.old.catalog.skills.values():
            if skill.id not in self.new.catalog.skills and skill.path not in broken:
                self._reporter(self.old, skill.path, skill.id)("skill-removed", skill.contract.line_of("name"))
        for before, skill in self._pairs():
            is_major = bool(before and skill.contract.settings.release[0] > before.contract.settings.release[0])
            report = self._reporter(self.new, skill.path, skill.id, is_major)
            if before is None:
                report("skill-added", 1)
                if skill.writes and not skill.confirms:
                    report("unconfirmed-write", 1)
            elif before.path not in broken:
                skill_changes(before, skill, (self.old.catalog, self.new.catalog), report)

    def _pairs(self) -> Iterator[tuple[Skill | None, Skill]]:
        """Each version that can run, after the one that it stands in for."""
        old, new = self.old.catalog, self.new.catalog
        yield from ((old.skills.get(skill.id), skill) for skill in new.skills.values())
        # A step's range, or a split between users, keeps other versions running.
        shared = (each for name in new.pins for each in new.targets(name, ""))
        others = {each.path: each for skill in (*new.skills.values(), *shared) for each in reached(skill, new)}
        for skill in (each for each in others.values() if each is not new.skills.get(each.id)):
            release = skill.contract.settings.release
            earlier = (each for each in old.versions.get(skill.id, ()) if each.contract.settings.release <= release)
            yield next(earlier, old.skills.get(skill.id)), skill

    def _dependants(self) -> None:
        changed = {each.skill for each in self._findings if each.skill}
        altered = {each.skill for each in self._findings if each.level != "info" or each.rule in EASES.split()}
        users: defaultdict[str, list[tuple[Skill, int]]] = defaultdict(list)
        for skill in self.new.catalog.skills.values():
            for used, line in skill.uses.items():
                users[used].append((skill, line))
        for origin in sorted(changed & users.keys()):
            affected = [origin]
            for used in affected:
                for skill, line in users.get(used, ()):
                    if skill.id not in affected:
                        affected.append(skill.id)
                        providers = (each.provider[0] for each in skill.contract.parameters if each.provider)
                        rule = "provider-changed" if origin in altered and used in providers else "depends"
                        self._reporter(self.new, skill.path, skill.id)(rule, line, other=origin)

    def _moved(self, moved: Sequence[Move]) -> None:
        """One warning for each pair of skills or rows. The messages of a removed one have nowhere else to go."""
        skills, pairs = self.new.catalog.skills, defaultdict[tuple[str | None, ...], list[Move]](list)
        present = {each.place for skill in skills.values() for each in (skill.contract, *skill.contract.rows)}
        for move in moved:
            if move.before and (move.places[0] in present or move.after):
                pairs[move.places].append(move)
        for (before, after), alike in pairs.items():
            skill, texts = skills[alike[0].after or alike[0].before or ""], [each.text for each in alike]
            triggers = (each for candidate in skill.contract.candidates for each in candidate.triggers)
            line = next((each.line for each in triggers if each.text in texts), 1)
            goal = after or lookup(self.language, "reports", "report.nowhere")
            self._reporter(self.new, skill.path, skill.id)("message-moved", line, texts=texts, old=before, new=goal)

    def _reporter(self, revision: Revision, file: str, skill: str | None = None, is_major: bool = False) -> Reporter:
        def report(rule: str, line: int = 0, /, near: str = "", **facts: Any) -> None:
            """`line` is 0 where the contract holds none, and then the text `near` is looked for."""
            lines, near = self._lines(revision, file), near.partition("\n")[0]
            line = line or next((n for n, text in enumerate(lines, 1) if near and near in text), 1)
            may_pass = LEVELS[rule] == "breaking" and rule != BROKEN
            accepted = may_pass and (self.accept or (is_major and rule in BREAKS.split()))
            by_version = rule in BREAKS.split() and rule != "skill-removed"
            fix = self._say("raise_major" if by_version else "accept") if may_pass and not accepted else ""
            finding = Finding(
                rule=rule,
                level=LEVELS[rule],
                skill=skill,
                file=file,
                line=line,
                message=change_message(rule, skill, facts, self.language),
                fix=facts.get("fix", fix),
                source=lines[line - 1].strip() if 1 < line <= len(lines) and rule not in GONE.split() else "",
                accepted=accepted,
            )
            self._findings.append(finding)

        return report

    def _say(self, key: str, **facts: object) -> str:
        return sentence(self.language, "diff", key, **facts)
