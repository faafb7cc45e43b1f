"""Compares the settings of config.yaml that decide where messages and values go."""

from operator import attrgetter

from skill_md.authoring.reports.model import Reporter
from skill_md.config import Config


def config_changes(old: Config, new: Config, report: Reporter) -> None:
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
