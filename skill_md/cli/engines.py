"""Opens an engine for the length of a command."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skill_md.config import Config
from skill_md.turn.engine import Engine


@contextmanager
def open_engine(root: Path, config: Config) -> Iterator[tuple[Engine, asyncio.Runner]]:
    """Yield an engine and the event loop to run its turns on, and close both however the command ends."""
    with asyncio.Runner() as runner:
        engine = Engine(root, config)
        try:
            yield engine, runner
        finally:
            runner.run(engine.close())
