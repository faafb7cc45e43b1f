"""The `skill-md` command."""

import os
import sys
from collections.abc import Sequence

from skill_md.cli.commands import app
from skill_md.cli.streams import use_utf8
from skill_md.errors import ProjectError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 fine, 1 an error finding or a failed skill, 2 could not run."""
    use_utf8()
    # On a busy host, BLAS's threads wait for each other far longer than a message's small products take.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(arguments, prog_name="skill-md")
    except ProjectError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
