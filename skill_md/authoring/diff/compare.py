"""Two sides in, one review out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from skill_md.authoring.call_graph import reached
from skill_md.authoring.diff.changes import BREAKS, BROKEN, GONE, LEVELS, Change, change
from skill_md.authoring.diff.configs import config_changes
from skill_md.authoring.diff.contracts import skill_changes
from skill_md.authoring.diff.replay import moves, sayings
from skill_md.authoring.diff.revisions import Side
from skill_md.authoring.reports.model import Entry, Move, Review
from skill_md.catalog.skills import Skill
from skill_md.contract.model import OneOf
from skill_md.locales import listing, lookup, sentence
from skill_md.understanding.routing.encoder import Encoder, EncoderError, load_encoder
from skill_md.understanding.routing.vectors import VECTORS
from skill_md.values.display import display_json
from skill_md.values.types import ValueType

BUILT_IN_ENCODERS = ("english", "multilingual", "none")
MAX_QUOTED, MAX_LISTED = 120, 5


@dataclass
class Comparison:
    old: Side
    new: Side
    project: Path
    """The working project, which lends its vector cache and any model that lies in a folder."""
    language: str
    accept: bool

    def __post_init__(self) -> None:
        self.notices: list[str] = []
        self._lines = cache(Side.lines)

    def review(self, messages: Iterable[str]) -> Review:
        entries = [*self._broken_files(), *self._skills()]
        texts = list(dict.fromkeys([*sayings(self.old.catalog), *sayings(self.new.catalog), *messages]))
        if self.old.catalog.skills:
            entries += [
                self._entry(each, self.new, "config.yaml") for each in config_changes(self.old.config, self.new.config)
            ]
        moved = moves((self.old.catalog, self.new.catalog), self._encoders(), texts, self.project / VECTORS)
        entries += [*self._dependants(entries), *self._moved(moved)]
        entries.sort(key=lambda entry: ("breaking", "warning", "info").index(entry.level))
        counts = {level: sum(entry.level == level for entry in entries) for level in ("breaking", "warning", "info")}
        summary = self._say(
            "summary", **counts, accepted=sum(each.accepted for each in entries), moved=len(moved), replayed=len(texts)
        )
        return Review(
            command="diff",
            summary=summary if entries or moved else self._say("unchanged", replayed=len(texts)),
            failed=any(entry.level == "breaking" and not entry.accepted for entry in entries),
            entries=tuple(entries),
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

    def _broken_files(self) -> Iterator[Entry]:
        was_broken = {each.file for each in self.old.catalog.findings if each.level == "error"}
        ids = {skill.path: skill.id for skill in self.old.catalog.loaded}
        firsts = {each.file: each for each in reversed(self.new.catalog.findings) if each.level == "error"}
        for file, finding in reversed(firsts.items()):
            found = change(
                "still-broken" if file in was_broken else BROKEN, finding.line, problem=finding.message, fix=finding.fix
            )
            yield self._entry(found, self.new, file, ids.get(file))

    def _skills(self) -> Iterator[Entry]:
        catalogs = self.old.catalog, self.new.catalog
        old, new = self.old.catalog.skills, self.new.catalog.skills
        broken = {each.file for each in self.new.catalog.findings if each.level == "error"}
        for skill in old.values():
            if skill.id not in new and skill.path not in broken:
                yield self._entry(
                    change("skill-removed", skill.contract.line_of("name")), self.old, skill.path, skill.id
                )
        for before, skill in self._pairs():
            if before is None:
                found = [
                    change("skill-added", 1),
                    *[change("unconfirmed-write", 1)] * (skill.writes and not skill.confirms),
                ]
            else:
                found = [] if before.path in broken else [*skill_changes(before, skill, catalogs)]
            is_major = bool(before and skill.contract.settings.release[0] > before.contract.settings.release[0])
            yield from (self._entry(each, self.new, skill.path, skill.id, is_major) for each in found)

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

    def _dependants(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        changed = {entry.skill for entry in entries if entry.skill}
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
                        yield self._entry(change("depends", line, other=origin), self.new, skill.path, skill.id)

    def _moved(self, moved: Sequence[Move]) -> Iterator[Entry]:
        """One warning for each pair of skills. A removed skill's messages have nowhere else to go."""
        skills, pairs = self.new.catalog.skills, defaultdict[tuple[str, str | None], list[str]](list)
        for move in moved:
            if move.before and (move.before in skills or move.after):
                pairs[move.before, move.after].append(move.text)
        for (before, after), texts in pairs.items():
            skill = skills[after or before]
            line = next((each.line for each in skill.contract.triggers if each.text in texts), 1)
            goal = after or lookup(self.language, "reports", "report.nowhere")
            found = change("message-moved", line, texts=texts, old=before, new=goal)
            yield self._entry(found, self.new, skill.path, skill.id)

    def _entry(self, found: Change, side: Side, file: str, skill: str | None = None, is_major: bool = False) -> Entry:
        lines, near = self._lines(side, file), found.near.partition("\n")[0]
        line = found.line or next((n for n, text in enumerate(lines, 1) if near and near in text), 1)
        level = LEVELS[found.rule]
        accepted = (
            level == "breaking"
            and found.rule != BROKEN
            and (self.accept or (is_major and found.rule in BREAKS.split()))
        )
        by_version = found.rule in BREAKS.split() and found.rule != "skill-removed"
        fix = self._say("raise_major" if by_version else "accept") if level == "breaking" and not accepted else ""
        return Entry(
            rule=found.rule,
            level=level,
            skill=skill,
            file=file,
            line=line,
            message=self._say(
                f"rules.{found.rule}",
                skill=skill,
                **{name: self._shown(name, fact) for name, fact in found.facts.items()},
            ),
            fix=found.facts.get("fix", fix),
            source=lines[line - 1].strip() if 1 < line <= len(lines) and found.rule not in GONE.split() else "",
            accepted=accepted,
        )

    def _say(self, key: str, **facts: object) -> str:
        return sentence(self.language, "diff", key, **facts)

    def _shown(self, name: str, fact: Any) -> str:
        if isinstance(fact, ValueType):
            return self._type(fact)
        if isinstance(fact, OneOf):
            return self._say(
                "exactly_one" if fact.exactly else "at_least_one", names=listing(self.language, fact.names)
            )
        if fact is None or fact == [] or fact == "":
            return self._say("nothing")
        if isinstance(fact, list):
            items = [
                self._say("quote", text=_short(each)) if name == "texts" else _short(each) for each in fact[:MAX_LISTED]
            ]
            more = [self._say("more", count=len(fact) - MAX_LISTED)] * (len(fact) > MAX_LISTED)
            return listing(self.language, items + more)
        if name == "part":
            return str(lookup(self.language, "diff", "parts").get(fact, fact))
        return fact if name == "problem" else _short(display_json(fact, self.language))

    def _type(self, value_type: ValueType) -> str:
        terms = [f"list[{value_type.kind}]" if value_type.many else value_type.kind]
        terms += ["/".join(choice.value for choice in value_type.choices)] * bool(value_type.choices)
        for name in ("digits", "characters", "pattern", "minimum", "maximum"):
            if (fact := getattr(value_type, name)) is not None:
                terms.append(self._say(f"terms.{name}", fact=display_json(fact, self.language)))
        return _short(", ".join(terms))


def _short(text: str) -> str:
    return text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}…"
