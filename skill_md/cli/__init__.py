"""The `skill-md` command."""

import os
import sys
from collections.abc import Sequence

from skill_md.cli.commands import app
from skill_md.cli.streams import use_utf8
from skill_md.errors import ProjectError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the `skill-md` command on these arguments, or on the process's own, and exit.

    The exit code is 0 if all went well, 1 for an error finding or a failed skill, and 2 if it could not run.
    """
    use_utf8()
    # On a busy host, BLAS's threads wait for each other far longer than a message's small products take.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(arguments, prog_name="skill-md")
    except ProjectError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
