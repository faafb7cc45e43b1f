"""The inbox as the page shows it: troubled messages, their conversations, and what an edit would do."""

from collections.abc import Callable
from dataclasses import asdict
from difflib import unified_diff
from typing import Any, TypeVar

from sqlalchemy import Connection

from skill_md.authoring.inbox import grouping, suggestions, troubles
from skill_md.authoring.inbox.personal import impersonal
from skill_md.authoring.project import name_in, on_disk
from skill_md.authoring.usage.turns import leading_to
from skill_md.contract.model import file_id
from skill_md.errors import ProjectError, StoreDown
from skill_md.locales import lookup
from skill_md.server.editor.files import NEW, Files, as_in_browser
from skill_md.turn.engine import Engine

MAX_GROUPS = 50
MAX_MESSAGES = 20
MAX_TURNS = 12
MAX_MOVED = 50
T = TypeVar("T")


class Inbox:
    def __init__(self, engine: Engine, files: Files) -> None:
        self._engine, self._files = engine, files

    def groups(self, days: int, language: str) -> dict[str, Any]:
        """Return the troubled messages of the last `days` in groups, and the skills that an edit can be made to."""
        engine = self._engine
        found = self._from_log(
            lambda on: troubles.troubled(on, days, engine.config.store.conversation_minutes), language
        )
        skills = engine.catalog.skills
        return {
            "groups": [_shown(each, language) for each in grouping.groups(found, engine.encoder)[:MAX_GROUPS]],
            "skills": [{"id": name, "title": skills[name].contract.name(language)} for name in sorted(skills)],
        }

    def conversation(self, trace: str, language: str) -> list[dict[str, str]]:
        """Return the messages and replies that led up to the turn with this trace id."""
        records = self._from_log(lambda on: leading_to(on, trace, MAX_TURNS), language)
        return [{"text": each.text, "reply": each.details["reply"]} for each in records]

    def replay(self, suggestion: suggestions.Suggestion, days: int, language: str) -> dict[str, Any]:
        """Return what a suggestion would do to the logged messages, and the edited file, which is not saved here."""
        engine = self._engine
        engine.catch_up()
        edit = suggestions.edit_for(suggestion, engine, language)
        path = engine.root / on_disk(edit.file)
        file = name_in(engine.root, path)
        old, version = self._files.open(file) if path.exists() else ("", NEW)
        text = as_in_browser(edit.text)
        logged = self._from_log(lambda on: troubles.requests(on, days), language)
        effect = suggestions.effect_of(suggestion, edit, engine, logged)
        moved = {
            name: {"count": sum(each.times for each in rows), "rows": [each._asdict() for each in rows[:MAX_MOVED]]}
            for name, rows in (("gains", effect.gains), ("moves", effect.moves))
        }
        lines = [*unified_diff(old.split("\n"), text.split("\n"), lineterm="", n=1)][3:]  # less the headers
        edited = {"file": file, "text": text, "version": version}
        return moved | {"edited": edited, "lines": lines, "replayed": effect.replayed}

    def _from_log(self, read: Callable[[Connection], T], language: str) -> T:
        if not self._engine.config.store.log_days:
            raise ProjectError(lookup(language, "editor", "refused.no_log"))
        try:
            return self._engine.store.database.run_sync(read)
        except StoreDown:
            raise ProjectError(lookup(language, "editor", "refused.store_down")) from None


def _shown(group: grouping.Group, language: str) -> dict[str, Any]:
    """Return a group as the page lists it. A message that came several times is listed once."""
    alike: dict[str, list[troubles.Troubled]] = {}
    for each in group.messages:
        alike.setdefault(each.text, []).append(each)
    messages = [
        asdict(same[0])
        | {"times": len(same), "impersonal": impersonal(text), "suggested": file_id(same[0].suggested or "")}
        for text, same in [*alike.items()][:MAX_MESSAGES]
    ]
    kind = lookup(language, "usage", "inbox.kinds")[group.kind]
    return {"kind": kind, "skill": group.skill, "count": len(group.messages), "messages": messages}
