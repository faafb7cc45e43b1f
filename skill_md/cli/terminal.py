"""Line editing, history and the spinner, for a person at a terminal."""

import asyncio
import os
import sys
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any, TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.output import create_output
from prompt_toolkit.patch_stdout import patch_stdout

from skill_md.turn.model import Turn

SPINNER_DELAY_SECONDS = 0.3


class Terminal:
    """The prompt. `history` is the file of earlier lines, and `commands` are what Tab completes."""

    def __init__(self, keys: TextIO, history: Path, commands: list[str]) -> None:
        self._saved_history = FileHistory(history) if os.access(history.parent, os.W_OK) else InMemoryHistory()
        self.hides_typing = False
        self._session: PromptSession[str] = PromptSession(
            [("bold", "> ")],
            history=InMemoryHistory(list(self._saved_history.load_history_strings())[::-1]),
            completer=WordCompleter(commands, sentence=True),
            complete_while_typing=False,
            reserve_space_for_menu=0,
            input=create_input(keys),
            output=create_output(sys.stderr),
        )

    def lines(self) -> Iterator[str]:
        """Yield each line that is entered. Ctrl-C clears a half-typed line, and on an empty one leaves, like Ctrl-D."""
        while True:
            try:
                with patch_stdout():  # a reload is announced above the line that is being typed
                    line = self._prompt_hidden() if self.hides_typing else self._session.prompt()
                yield line
            except KeyboardInterrupt:
                if not self._session.default_buffer.text:
                    return
            except EOFError:
                return

    def remember(self, line: str) -> None:
        """Save a line to the history file. Only after its turn is it known that it holds no secret."""
        self._saved_history.store_string(line)

    def _prompt_hidden(self) -> str:
        keys, screen = self._session.input, self._session.output
        return PromptSession[str]([("bold", "> ")], is_password=True, input=keys, output=screen).prompt()

    async def with_spinner(self, work: Coroutine[Any, Any, Turn], until: asyncio.Event) -> Turn:
        """Wait for a turn. If it is slow, show a spinner until it ends or `until` is set."""
        spinner = asyncio.create_task(_spin(until))
        try:
            return await work
        finally:
            spinner.cancel()
            await asyncio.wait([spinner])


async def _spin(until: asyncio.Event) -> None:
    await asyncio.sleep(SPINNER_DELAY_SECONDS)
    from rich.console import Console

    if not until.is_set():
        with Console(stderr=True).status(""):
            await until.wait()
