"""The inbox, and what an edit would do, as text for the terminal."""

from collections.abc import Sequence

from skill_md.authoring.inbox.grouping import Group
from skill_md.authoring.inbox.suggestions import Effect
from skill_md.cli.views import MAX_SUMMARY, columns
from skill_md.locales import lookup
from skill_md.support.shortening import shortened

MESSAGES_SHOWN = 3
MOVES_SHOWN = 20
TRACE_CHARACTERS = 8


def groups_text(groups: Sequence[Group], days: int, language: str) -> str:
    words = lookup(language, "usage", "inbox")
    parts = []
    for group in groups:
        heading = words["group"].format(kind=words["kinds"][group.kind], count=len(group.messages))
        distinct = [*{each.text: each for each in group.messages}.values()][:MESSAGES_SHOWN]
        rows = ([each.trace_id[:TRACE_CHARACTERS], shortened(each.text, MAX_SUMMARY)] for each in distinct)
        parts.append(f"{heading}  {group.skill or ''}".rstrip() + f"\n{columns(rows, '  ')}")
    return "\n\n".join([*parts, words["next"]]) if parts else str(words["empty"].format(days=days))


def effect_text(message: str, file: str, effect: Effect, language: str, *, is_saved: bool) -> str:
    """Say which logged messages an edit of `file` would win or move. `message` is the one that it adds."""
    words = lookup(language, "usage", "inbox")
    parts = [words["replayed"].format(text=message, count=effect.replayed)]
    for key, moved in (("gains", effect.gains), ("moves", effect.moves)):
        rows = (
            [
                f"{each.times}×",
                shortened(each.text, MAX_SUMMARY),
                f"{each.before or words['none']} → {each.after or words['none']}",
            ]
            for each in moved[:MOVES_SHOWN]
        )
        heading = words[key].format(count=sum(each.times for each in moved))
        parts.append(f"{heading}\n{columns(rows, '  ')}" if moved else heading)
    return "\n\n".join([*parts, words["saved" if is_saved else "unsaved"].format(file=file)])
