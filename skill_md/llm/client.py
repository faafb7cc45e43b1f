"""Talks to the configured LLM, under a deadline. An answer is validated here, and gets one repair."""

import asyncio
import importlib.util
import json
import os
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from opentelemetry import trace

from skill_md.config import LlmConfig, expanded
from skill_md.errors import Base, ProjectError
from skill_md.llm.protocol import WHOLE, Completion, Entry, Llm, LlmError, Request, said
from skill_md.llm.reasoning import ProseFilter, unopened_end, without_reasoning
from skill_md.llm.thinking import Thinking
from skill_md.llm.tokens import Count, token_counter
from skill_md.support.background import in_thread
from skill_md.support.traces import TracedLog

DEFAULT_CLAUDE = "claude-haiku-5-5"
MAX_ECHO = 500  # characters of a bad answer, or of its error, that go back to the model
# A prompt with more characters than this for each allowed token is refused without the time that a count takes.
MAX_CHARACTERS_A_TOKEN = 20
Answer = TypeVar("Answer")


@dataclass
class Usage:
    """What one turn spent."""

    log: TracedLog = field(default_factory=lambda: TracedLog(""))
    calls: int = 0
    prompt_tokens: int = 0
    answer_tokens: int = 0
    failed: bool = False


def size_of(entries: Iterable[Entry], count: Count) -> int:
    """The tokens in these messages, with the arguments of their calls."""
    return sum(count(entry.text) + sum(count(call.arguments) for call in entry.calls) for entry in entries)


def repair(answer: str, error: Exception) -> tuple[Entry, Entry]:
    """The messages that ask for an answer again."""
    again = f"That can't be used: {str(error)[:MAX_ECHO]}. Answer again, only in the form that was asked for."
    return Entry(role="assistant", text=answer[:MAX_ECHO].strip() or "(nothing)"), Entry(role="user", text=again)


def json_in(answer: str) -> dict[str, Any]:
    """The first JSON object in an answer, since servers that ignore the schema wrap it in prose. Raises ValueError."""
    answer = answer.rpartition("</think>")[2]
    if "{" not in answer:
        raise ValueError("it holds no JSON object")
    try:
        fields: dict[str, Any] = json.JSONDecoder().raw_decode(answer, answer.index("{"))[0]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return fields


def _describe_span(attributes: dict[str, Any]) -> None:
    """Adds attributes to the current span, named by OpenTelemetry's conventions for generative AI."""
    known = {f"gen_ai.{name}": value for name, value in attributes.items() if value is not None}
    trace.get_current_span().set_attributes(known)


def _attributes_of(completion: Completion) -> dict[str, Any]:
    return {
        "response.model": completion.model,
        "response.finish_reasons": [completion.ending] if completion.ending else None,
        "usage.input_tokens": completion.tokens.prompt,
        "usage.output_tokens": completion.tokens.answer,
        "usage.cache_read.input_tokens": completion.tokens.cached,
        "usage.reasoning.output_tokens": completion.tokens.thinking,
    }


def _tokens_of(request: Request, completion: Completion, count: Count) -> dict[str, int]:
    """A call's token counts for the log. Where the provider gave none, ours stands in."""
    reported = completion.tokens._asdict()
    given = {f"{name}_tokens": tokens for name, tokens in reported.items() if tokens and isinstance(tokens, int)}
    prompt = given.get("prompt_tokens") or sum(map(count, request.system)) + size_of(request.messages, count)
    answer = given.get("answer_tokens") or size_of([completion.entry], count)
    return given | {"prompt_tokens": prompt, "answer_tokens": answer}


class LlmClient:
    """The engine's one way to the LLM. It sets the deadline, counts the tokens, and takes out any reasoning."""

    def __init__(self, config: LlmConfig) -> None:
        if config.provider == "openai" and not importlib.util.find_spec("openai"):
            raise ProjectError("llm.provider openai needs an extra: pip install '.[openai]' in skill-md's folder.")
        if config.provider == "openai" and not config.model:
            raise ProjectError("llm.provider is openai, so config.yaml needs llm.model too.")
        self.config = config
        self._address = config.base_url and expanded(config.base_url)
        self.model = config.model or DEFAULT_CLAUDE
        self._thinking = Thinking(config, self.model)
        self._starts_in_reasoning = False
        self.key_variable = f"{config.provider.upper()}_API_KEY"
        # A server of one's own often needs no key, but the SDKs insist on one.
        self._key = os.environ.get(self.key_variable, "").strip() or ("none" if config.base_url else "")

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    @cached_property
    def preparing(self) -> Future[tuple[Llm, Count]]:
        """The provider and the token counter, which are set up on a thread from the first time that this is read.

        An SDK takes seconds to import, which neither the start nor the deadline should pay for.
        """
        return in_thread(self._prepare)

    def _prepare(self) -> tuple[Llm, Count]:
        settings = self.model, self._key, self._address, self.config.timeout
        if self.config.provider == "anthropic":
            from skill_md.llm.anthropic_api import AnthropicLlm

            return AnthropicLlm(*settings), token_counter(self.config.tokenizer)
        from skill_md.llm.openai_api import OpenAiLlm

        return OpenAiLlm(*settings), token_counter(self.config.tokenizer)

    async def counter(self) -> Count:
        """The function that counts tokens, once the client is set up. Raises LlmError if it can't be."""
        try:
            return (await asyncio.wrap_future(self.preparing))[1]
        except Exception as error:
            raise LlmError(f"the client can't be set up: {error!r}") from error

    async def ask(self, write: Callable[[Count], Request], read: Callable[[str], Answer], usage: Usage) -> Answer:
        """Sends the request that `write` makes, and returns what `read` makes of the answer.

        `read` raises ValueError to have the answer repaired, once. Raises LlmError when there is no usable one.
        """
        request = write(await self.counter())
        async with self._deadline():
            text = (await self._send(request, usage, None)).text
            try:
                return read(text)
            except ValueError as error:
                messages = (*request.messages, *repair(text, error))
                return read((await self._send(replace(request, messages=messages), usage, None)).text)

    async def converse(self, request: Request, usage: Usage, stream: Callable[[str], None] | None) -> Entry:
        """The answer in one round of a skill that the LLM runs. `stream` gets its prose as that arrives.

        While prose or reasoning arrives, the time limit is for each gap.
        """
        prose = ProseFilter(starts_in_reasoning=self._starts_in_reasoning)
        pieces_left = request.max_tokens + self._thinking.tokens  # a server may ignore the cap
        async with self._deadline() as deadline:

            def pass_on(piece: str) -> None:
                nonlocal pieces_left
                if pieces_left <= 0:
                    return
                pieces_left -= 1
                deadline.reschedule(asyncio.get_running_loop().time() + self.config.timeout)
                if stream and (shown := prose.feed(piece)):
                    stream(shown)

            # A model that thinks is streamed even where nobody watches, or a long thought would be a timeout.
            answer = await self._send(request, usage, pass_on if stream or self._thinking.tokens else None)
            if stream and answer.text and not prose.has_begun:
                stream(answer.text)
            return answer

    @asynccontextmanager
    async def _deadline(self) -> AsyncIterator[asyncio.Timeout]:
        """Limits the block to `llm.timeout`, and turns whatever goes wrong in it into an LlmError."""
        try:
            async with asyncio.timeout(self.config.timeout) as deadline:
                yield deadline
        except LlmError:
            raise
        except TimeoutError:
            raise LlmError(f"no answer within llm.timeout, {self.config.timeout:g} s", Base.TIMEOUT) from None
        except Exception as error:  # an answer still malformed, or a server that only half speaks the protocol
            raise LlmError(f"the answer can't be used: {error!r}", Base.INVALID_OUTPUT) from error

    async def _send(self, request: Request, usage: Usage, stream: Callable[[str], None] | None) -> Entry:
        """Makes one call and adds it to `usage`. Returns a whole answer, without its reasoning."""
        llm, count = self.preparing.result()
        max_tokens = request.max_tokens + self._thinking.tokens
        request = replace(request, max_tokens=max_tokens, fields=self._thinking.fields_for(request))
        with usage.log.span("llm", self.model) as facts:
            asked = {
                "provider.name": self.config.provider,
                "request.model": self.model,
                "request.max_tokens": max_tokens,
            }
            _describe_span({"operation.name": "chat"} | asked)
            usage.calls += 1
            completion = await llm.complete(request, stream)
            _describe_span(_attributes_of(completion))
            facts |= _tokens_of(request, completion, count)
            usage.prompt_tokens += facts["prompt_tokens"]
            usage.answer_tokens += facts["answer_tokens"]
            if completion.ending not in WHOLE:
                raise LlmError.stopped(completion.ending)
        answer = completion.entry
        # Some reasoning has only a closing tag, so only the last answer tells what to hold back of the next.
        # An answer under a schema may have had no room for any.
        is_unopened = bool(unopened_end(answer.text))
        if is_unopened or not request.schema:
            self._starts_in_reasoning = is_unopened
        return answer.but(text=without_reasoning(answer.text))

    async def complete(self, prompt: str, usage: Usage) -> str:
        """The answer in prose to a tool's own prompt, for `ctx.llm`."""

        def write(count: Count) -> Request:
            budget = self.config.prompt_tokens
            if len(prompt) > MAX_CHARACTERS_A_TOKEN * budget or count(prompt) > budget:
                raise LlmError(f"the prompt is longer than llm.prompt_tokens, {budget}")
            return Request((), said(prompt), None)

        return await self.ask(write, str, usage)

    async def close(self) -> None:
        if "preparing" in vars(self) and self.preparing.done() and not self.preparing.exception():
            await self.preparing.result()[0].close()
