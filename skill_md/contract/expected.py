"""What the rows of a Tests table say and expect."""

from typing import Literal

from skill_md.support.frozen import Frozen

Ending = Literal["done", "ask", "confirm", "clarify", "cancelled", "handoff", "error", "elsewhere"]


class Stub(Frozen):
    """What a tool does in a test, instead of running."""

    tool: str = ""
    """Empty for every tool that has no stub of its own."""
    result: str = "null"
    """What it returns, as JSON."""
    error: str = ""


class Expectation(Frozen):
    """One row of a table under Tests."""

    say: str
    line: int
    title: str = ""
    """The title of its table."""
    ending: Ending | None = None
    """None in every row of a table that has a slip, which can't be run."""
    skill: str = ""
    """The skill that answers, where the row names one."""
    asking: str = ""
    error: str = ""
    values: tuple[tuple[str, str | None], ...] = ()
    """Names with their values as written, because `today` depends on the test's clock. None stands for no value."""
    words: tuple[str, ...] = ()
    judge: str = ""
    """What the reply should be like, in plain language."""
    files: tuple[str, ...] = ()
    """The names of the stand-in files that come with the message."""
    stubs: tuple[Stub, ...] = ()
    caller: tuple[tuple[str, str], ...] | None = None
    """The attributes of who says this row and the next. Empty for an anonymous caller, and None for no change."""
