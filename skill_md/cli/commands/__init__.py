"""The commands. Each imports what it needs when it runs, so that none pays for another's start."""

from skill_md.cli.app import app
from skill_md.cli.commands import (  # noqa: F401 (importing a module adds its commands)
    checking,
    diffing,
    doctor,
    forgetting,
    importing,
    inbox,
    offering,
    publishing,
    reading,
    reporting,
    routing,
    serving,
    sharing,
    starting,
    talking,
    testing,
)

__all__ = ["app"]
