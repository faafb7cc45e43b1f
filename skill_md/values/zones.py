"""The time zone that a message names: "9am ET", "New York time", 北京时间."""

from collections.abc import Sequence
from datetime import timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import regex

from skill_md.values.grammar import languages_in, meaning, rule
from skill_md.values.types import Mention


class NamedZone(NamedTuple):
    start: int
    end: int
    zone: tzinfo | None
    """None where the name fits several."""

    def around(self, mention: Mention) -> Mention:
        """The mention, with these words if they touch it."""
        if self.start > mention.end or self.end < mention.start:
            return mention
        return mention._replace(start=min(self.start, mention.start), end=max(self.end, mention.end))


def find_zone(folded: str, times: Sequence[Mention]) -> NamedZone | None:
    """The zone that a text with these times names, if any. Where it names two, which is meant is not known."""
    found = []
    for language in languages_in(folded) if times else ():
        after = (rule(language, "zone_after").match(folded, time.end) for time in times)
        matches = filter(None, [*after, *rule(language, "zone").finditer(folded)])
        found += [zone for match in matches if (zone := _named(language, match))]
    if len({each.zone for each in found}) > 1:
        return found[0]._replace(zone=None)
    return max(found, key=lambda each: each.end - each.start, default=None)


def _named(language: str, match: regex.Match[str]) -> NamedZone | None:
    parts = match.groupdict()
    if hours := parts.get("hours"):
        offset = timedelta(hours=abs(int(hours)), minutes=int(parts["minutes"] or 0))
        return NamedZone(*match.span(), timezone(-offset if hours.startswith("-") else offset))
    key = meaning(language, "zone_name", parts["zone"])
    key = meaning(language, "zone_letters", parts["zone"]) if key is None else key
    key = _cities().get(parts["zone"]) if key is None else key
    return None if key is None else NamedZone(*match.span(), ZoneInfo(key) if key else None)


@cache
def _cities() -> dict[str, str]:
    regions = ("Africa/", "America/", "Asia/", "Europe/", "Pacific/")
    keys = (key for key in sorted(available_timezones()) if key.startswith(regions))
    return {key.rpartition("/")[2].replace("_", " ").lower(): key for key in keys}
