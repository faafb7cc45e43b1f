"""Compares two revisions of a project, and reports each change as a finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from skill_md.authoring.call_graph import reached
from skill_md.authoring.diff.changes import BREAKS, BROKEN, EASES, GONE, LEVELS, change_message
from skill_md.authoring.diff.contracts import skill_changes
from skill_md.authoring.diff.replay import moves, sample_messages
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
    """Whether every breaking change passes, as with --accept."""

    def __post_init__(self) -> None:
        self.notices: list[str] = []
        self._findings: list[Finding] = []
        self._lines = cache(Revision.lines)

    def review(self, messages: Iterable[str]) -> Review:
        """Compare the revisions, and replay these messages on both, along with those that the skills' files hold."""
        findings = self._findings = []
        self._report_broken_files()
        self._report_skills()
        if self.old.catalog.skills:
            self._report_config()
        self._report_dependants()
        texts = list(dict.fromkeys([*sample_messages(self.old.catalog), *sample_messages(self.new.catalog), *messages]))
        moved = moves((self.old.catalog, self.new.catalog), self._encoders(), texts, self.project / VECTORS)
        self._report_moves(moved)
        counts = {level: sum(each.level == level for each in findings) for level in WORST_FIRST}
        accepted = sum(each.accepted for each in findings)
        summary = self._say("summary", **counts, accepted=accepted, moved=len(moved), replayed=len(texts))
        return Review(
            command="diff",
            summary=summary if findings or moved else self._say("unchanged", replayed=len(texts)),
            failed=any(each.level == "breaking" and not each.accepted for each in findings),
            findings=tuple(sorted(findings, key=lambda each: WORST_FIRST.index(each.level))),
            moved=tuple(moved),
            language=self.language,
        )

    def _encoders(self) -> tuple[Encoder | None, Encoder | None]:
        """The encoders for the old revision and the new one. One that can't be loaded is None, with a notice."""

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

    def _report_broken_files(self) -> None:
        was_broken = {each.file for each in first_errors(self.old.catalog.findings)}
        ids = {skill.path: skill.id for skill in self.old.catalog.loaded}
        for error in first_errors(self.new.catalog.findings):
            rule = "still-broken" if error.file in was_broken else BROKEN
            report = self._reporter(self.new, error.file, ids.get(error.file))
            report(rule, error.line, problem=error.message, fix=error.fix)

    def _report_skills(self) -> None:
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
        """Each new version that can run, as a pair: the old version that it replaces if any, and itself."""
        old, new = self.old.catalog, self.new.catalog
        yield from ((old.skills.get(skill.id), skill) for skill in new.skills.values())
        # A step's range, or a split between users, keeps other versions running.
        shared = (each for name in new.pins for each in new.targets(name, ""))
        others = {each.path: each for skill in (*new.skills.values(), *shared) for each in reached(skill, new)}
        for skill in (each for each in others.values() if each is not new.skills.get(each.id)):
            release = skill.contract.settings.release
            earlier = (each for each in old.versions.get(skill.id, ()) if each.contract.settings.release <= release)
            yield next(earlier, old.skills.get(skill.id)), skill

    def _report_config(self) -> None:
        """Report the settings of config.yaml that decide where messages and values go."""
        old, new = self.old.config, self.new.config
        report = self._reporter(self.new, "config.yaml")
        if old.routing.encoder != new.routing.encoder:
            report("encoder-changed", 1, old=old.routing.encoder, new=new.routing.encoder)
        for name in ("handoff", "routing.no_match"):
            before, after = map(attrgetter(name), (old, new))
            if before != after:
                report("setting-changed", 1, name=name, old=before, new=after)
        for name in sorted(old.services.keys() & new.services.keys()):
            # Only the keys, since a header or an address may hold a credential.
            if keys := [key for key, value in new.services[name] if value != getattr(old.services[name], key)]:
                report("service-changed", 1, name=name, keys=keys)

    def _report_dependants(self) -> None:
        """Report each skill that uses a changed one, directly or not."""
        changed = {each.skill for each in self._findings if each.skill}
        altered = {each.skill for each in self._findings if each.level != "info" or each.rule in EASES}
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

    def _report_moves(self, moved: Sequence[Move]) -> None:
        """Warn once for each pair of skills or rows that messages move between.

        Messages that a removed one loses to no other get no warning, as they have nowhere else to go.
        """
        skills = self.new.catalog.skills
        present = {each.place for skill in skills.values() for each in (skill.contract, *skill.contract.rows)}
        by_places: defaultdict[tuple[str | None, str | None], list[Move]] = defaultdict(list)
        for move in moved:
            if move.before and (move.places[0] in present or move.after):
                by_places[move.places].append(move)
        for (before, after), alike in by_places.items():
            skill = skills[alike[0].after or alike[0].before or ""]
            texts = [move.text for move in alike]
            triggers = (each for candidate in skill.contract.candidates for each in candidate.triggers)
            line = next((each.line for each in triggers if each.text in texts), 1)
            goal = after or lookup(self.language, "reports", "report.nowhere")
            self._reporter(self.new, skill.path, skill.id)("message-moved", line, texts=texts, old=before, new=goal)

    def _reporter(self, revision: Revision, file: str, skill: str | None = None, is_major: bool = False) -> Reporter:
        """A function that records a change in this file. `is_major` says that the skill's major version went up."""

        def report(rule: str, line: int = 0, /, near: str = "", **facts: Any) -> None:
            # `line` is 0 where the contract holds none, and then the text `near` is looked for.
            lines = self._lines(revision, file)
            near = near.partition("\n")[0]
            line = line or next((n for n, text in enumerate(lines, 1) if near and near in text), 1)
            may_pass = LEVELS[rule] == "breaking" and rule != BROKEN
            accepted = may_pass and (self.accept or (is_major and rule in BREAKS))
            by_version = rule in BREAKS and rule != "skill-removed"
            fix = ""
            if may_pass and not accepted:
                fix = self._say("raise_major" if by_version else "accept")
            finding = Finding(
                rule=rule,
                level=LEVELS[rule],
                skill=skill,
                file=file,
                line=line,
                message=change_message(rule, skill, facts, self.language),
                fix=facts.get("fix", fix),
                source=lines[line - 1].strip() if 1 < line <= len(lines) and rule not in GONE else "",
                accepted=accepted,
            )
            self._findings.append(finding)

        return report

    def _say(self, key: str, **facts: object) -> str:
        return sentence(self.language, "diff", key, **facts)
