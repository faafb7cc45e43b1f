"""What `pack` and `install` say."""

from skill_md.authoring.reports.escaping import one_line
from skill_md.locales import sentence


def worded(language: str, key: str, /, **facts: object) -> str:
    return sentence(language, "sharing", key, **{name: one_line(str(fact)) for name, fact in facts.items()})


class SharingError(Exception):
    """Why nothing was written. The command words it in the project's language."""

    def __init__(self, reason: str, /, **facts: object) -> None:
        super().__init__(reason)
        self.reason, self.facts = reason, facts
