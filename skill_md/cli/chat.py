"""The chat loop: at a terminal, on piped lines, or in JSON."""

import asyncio
import json
import re
import secrets
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from skill_md.catalog.skills import Catalog, Skill
from skill_md.cli.paths import split_paths
from skill_md.cli.streams import LOG_FILE, inert
from skill_md.cli.views import columns, skill_table, warn_of_losses, why
from skill_md.contract.findings import closest, first_errors
from skill_md.contract.model import Contract, skill_id
from skill_md.locales import LANGUAGES, language_of, lookup, say
from skill_md.turn.engine import Engine
from skill_md.turn.model import Turn
from skill_md.understanding.commands import slash_command

if TYPE_CHECKING:
    from skill_md.cli.terminal import Terminal

MAX_SUGGESTIONS = 5
MAX_NAMED = 8
# How like a command a mistyped one has to be.
TYPO_SIMILARITY = 0.75


def chat_in_json(engine: Engine, runner: asyncio.Runner, caller: Mapping[str, Any], lines: TextIO, out: TextIO) -> None:
    """Answer each line of JSON with a turn on one line. A message's own fields override those of `caller`."""
    warn_of_losses(engine)
    engine.watch(partial(_announce_reload, language="en"))
    for line in lines:
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            turn = engine.refuse("the line is not JSON")
        else:
            turn = runner.run(engine.send({**caller, **fields} if isinstance(fields, dict) else fields, _show_progress))
        print(turn.model_dump_json(), file=out)


class Chat:
    """A chat in plain text. At a terminal it also has line editing, a spinner, streaming and files."""

    def __init__(
        self, engine: Engine, runner: asyncio.Runner, caller: Mapping[str, Any], lines: TextIO, out: TextIO
    ) -> None:
        self._engine, self._caller, self._lines, self._out = engine, caller, lines, out
        self._language = engine.config.language
        self._last: Turn | None = None
        self._conversation = _new_conversation()
        self._runner = runner
        self._terminal: Terminal | None = None
        if lines.isatty() and sys.stderr.isatty():
            from skill_md.cli import terminal

            commands = [*lookup(self._language, "chat", "terminal.commands"), *(skill.id for skill in self._skills)]
            history = engine.root / ".skill-md/history"
            self._terminal = terminal.Terminal(lines, history, [f"/{name}" for name in commands])

    @property
    def _skills(self) -> list[Skill]:
        return [skill for skill in self._engine.catalog.skills.values() if skill.allows(self._caller["roles"] or ())]

    def loop(self) -> None:
        """Answer each line, until the input ends or the user quits."""
        warn_of_losses(self._engine, self._language)
        self._engine.watch(lambda catalog: _announce_reload(catalog, self._language))
        if self._terminal:
            print(inert("\n".join(self._banner())), end="\n\n", file=sys.stderr)
        for line in self._terminal.lines() if self._terminal else self._lines:
            lowered = line.strip().lower()
            if lowered in ("/quit", "/exit", "exit"):
                break
            if not lowered:
                continue
            print(inert(self._command(lowered) or self._reply(line)), file=self._out)
            if self._terminal:
                print(file=sys.stderr)

    def _reply(self, line: str) -> str:
        """Send a line to the engine, and return what is left to print of its reply."""
        text, paths = self._split_files(line) if self._terminal else (line, [])
        # English is only the default. Staff who chose another language keep it when they try an English message.
        if self._engine.config.language == "en" and not line.startswith("/"):
            self._language = language_of(text) or self._language
        message = {"text": text, "files": paths, "conversation": self._conversation, **self._caller}
        if not self._terminal:
            self._last = self._runner.run(self._engine.send(message, _show_progress))
            return self._last.reply
        prose = _Prose(self._out)
        try:
            turn = self._engine.send(message, _show_progress, prose.write, opens_paths=True)
            self._last = self._runner.run(self._terminal.with_spinner(turn, prose.begun))
        except KeyboardInterrupt:
            return say(self._language, "terminal.interrupted")
        if not (self._terminal.hides_typing or self._last.sensitive):
            self._terminal.remember(line)
        self._terminal.hides_typing = bool(self._last.question and self._last.question.secret)
        return prose.rest_of(self._last.reply)

    def _split_files(self, line: str) -> tuple[str, list[Path]]:
        """Return a line's text, and the files that it names.

        A path is a file only for a skill that takes one. To any other it is text, as in "/etc/hosts is broken".
        """
        question = self._last.question if self._last else None
        if not self._engine.catalog.taking_files or (question and question.secret):
            return line, []
        text, paths = split_paths(line, is_asked=bool(question and question.file))
        if paths and self._takes_files(text, question.skill if question else None):
            return text, paths
        return line, []

    def _takes_files(self, text: str, waiting_skill: str | None) -> bool:
        """Whether a message with this text beside its files may be for a skill that takes files."""
        catalog = self._engine.catalog
        if not text:
            return not waiting_skill or waiting_skill in catalog.taking_files
        if command := slash_command(text, catalog.skills):
            return command[0] in catalog.taking_files
        return waiting_skill in catalog.taking_files or self._engine.router.route(text).choice in catalog.taking_files

    def _command(self, line: str) -> str | None:
        """Carry out a command of the chat's own, such as /help, and return its text. None for any other line."""
        language = self._language
        commands = lookup(language, "chat", "terminal.commands")
        name = line.split()[0].removeprefix("/")
        if not line.startswith("/") or "/" in name or skill_id(name) in self._engine.catalog.skills:
            return None
        match f"/{name}":
            case "/skills":
                return skill_table(self._skills, language, "/")
            case "/why" if self._last:
                return why(self._last, language) + " " + say(language, "terminal.log", file=LOG_FILE)
            case "/why":
                return say(language, "terminal.nothing_yet")
            case "/reset":
                self._conversation = _new_conversation()
                self._last = None
                return say(language, "terminal.reset")
            case "/help":
                table = columns([f"/{command}", text] for command, text in commands.items())
                return f"{table}\n{say(language, 'terminal.help')}"
        meant = closest(name, commands, TYPO_SIMILARITY)
        return say(language, "note.did_you_mean", name=meant) if meant else None

    def _banner(self) -> Iterator[str]:
        language, llm = self._language, self._engine.llm
        names = [skill.id for skill in self._skills[:MAX_NAMED]]
        if len(self._skills) > MAX_NAMED:
            names.append("…")
        yield say(language, "terminal.loaded", count=len(self._skills), skills=", ".join(names) or "-")
        if llm:
            yield say(language, "terminal.llm", provider=llm.config.provider, model=llm.model)
        else:
            yield say(language, "terminal.no_llm")
        contracts = [skill.contract for skill in self._skills[:MAX_SUGGESTIONS]]
        rows = [[suggestion(contract, each) for each in LANGUAGES] for contract in contracts]
        if rows := [row for row in rows if any(row)]:
            yield from (say(language, "terminal.try"), columns(rows, "  "))
        yield say(language, "terminal.keys")


class _Prose:
    """Prints an LLM's words as they come."""

    def __init__(self, out: TextIO) -> None:
        self._out, self._text = out, ""
        self.begun = asyncio.Event()

    def write(self, piece: str) -> None:
        self._text += piece
        self.begun.set()
        # After the spinner has left the line.
        asyncio.get_running_loop().call_soon(partial(print, inert(piece), end="", file=self._out, flush=True))

    def rest_of(self, reply: str) -> str:
        """Return the part of the reply that has not been printed yet."""
        # The reply has the last round's words. Those before a tool call are not in it, and end in a blank line.
        starts = (0, *(gap.end() for gap in re.finditer("\n\n", self._text)))
        tails = (self._text[start:].strip() for start in starts)
        shown = next((tail for tail in tails if tail and reply.startswith(tail)), "")
        is_at_line_start = not self._text or self._text.endswith("\n")
        return reply.removeprefix(shown) if shown or is_at_line_start else f"\n{reply}"


def _new_conversation() -> str:
    """Return a fresh conversation id, so that a yes in one terminal can't answer a question in another."""
    return f"terminal-{secrets.token_hex(6)}"


def _show_progress(text: str) -> None:
    print(f"… {inert(text)}", file=sys.stderr)


def _announce_reload(catalog: Catalog, language: str) -> None:
    firsts = first_errors(catalog.findings)[:MAX_NAMED]
    errors = [f"{each.file}:{each.line}: {each.message} {each.fix}" for each in firsts]
    status = say(language, "terminal.kept" if errors else "terminal.reloaded", count=len(catalog.skills))
    print(inert("\n".join([*errors, status])), file=sys.stderr)


def suggestion(contract: Contract, language: str) -> str:
    """Return a message to try: a trigger, with an example if its first value is a code that nobody could guess."""
    trigger = next((each for each in contract.triggers if language_of(each.text) == language), None)
    if not trigger:
        return ""
    first = next(iter(contract.parameters), None)
    if not first or not first.example or trigger.marks:
        return trigger.text
    is_code = first.type.digits or first.type.characters or first.type.pattern
    return f"{trigger.text} {first.example}" if is_code else trigger.text
