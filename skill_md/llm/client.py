"""Asks the configured LLM for JSON: one deadline, local validation, one repair."""

import asyncio
import importlib.util
import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from skill_md.background import in_thread
from skill_md.config import LlmConfig, expanded
from skill_md.errors import ProjectError
from skill_md.llm.protocol import Llm, LlmError, Request
from skill_md.llm.tokens import Count, token_counter
from skill_md.traces import TracedLog

DEFAULT_CLAUDE = "claude-haiku-5-5"
MAX_ECHO = 500
Answer = TypeVar("Answer")


@dataclass
class Usage:
    """What one turn spent."""

    log: TracedLog = field(default_factory=lambda: TracedLog(""))
    calls: int = 0
    prompt_tokens: int = 0
    answer_tokens: int = 0
    failed: bool = False


class LlmClient:
    def __init__(self, config: LlmConfig) -> None:
        if config.provider == "openai" and not importlib.util.find_spec("openai"):
            raise ProjectError("llm.provider openai needs an extra: pip install '.[openai]' in skill-md's folder.")
        if config.provider == "openai" and not config.model:
            raise ProjectError("llm.provider is openai, so config.yaml needs llm.model too.")
        self.config, self._address = config, config.base_url and expanded(config.base_url)
        self.model = config.model or DEFAULT_CLAUDE
        self.key_variable = f"{config.provider.upper()}_API_KEY"
        # A server of one's own often needs no key, but the SDKs insist on one.
        self._key = os.environ.get(self.key_variable, "").strip() or ("none" if config.base_url else "")

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    @cached_property
    def preparing(self) -> Future[tuple[Llm, Count]]:
        """An SDK takes seconds to import, which neither the start nor the deadline should pay for."""
        return in_thread(self._prepare)

    def _prepare(self) -> tuple[Llm, Count]:
        settings = self.model, self._key, self._address, self.config.timeout
        if self.config.provider == "anthropic":
            from skill_md.llm.anthropic_api import AnthropicLlm

            return AnthropicLlm(*settings), token_counter(self.config.tokenizer)
        from skill_md.llm.openai_api import OpenAiLlm

        return OpenAiLlm(*settings), token_counter(self.config.tokenizer)

    async def ask(self, write: Callable[[Count], Request], read: Callable[[str], Answer], usage: Usage) -> Answer:
        """`read` raises ValueError to have the answer repaired. Raises LlmError when there is no usable one."""
        try:
            llm, count = await asyncio.wrap_future(self.preparing)
            request = write(count)

            async def complete(request: Request) -> str:
                with usage.log.span("llm", self.model) as facts:
                    facts["prompt_tokens"] = sum(map(count, [*request.system, *(text for _, text in request.messages)]))
                    usage.calls += 1
                    usage.prompt_tokens += facts["prompt_tokens"]
                    text = await llm.complete(request)
                    facts["answer_tokens"] = count(text)
                    usage.answer_tokens += facts["answer_tokens"]
                    return text

            async with asyncio.timeout(self.config.timeout):
                text = await complete(request)
                try:
                    return read(text)
                except ValueError as error:
                    echo = text[:MAX_ECHO].strip() or "(nothing)"
                    repair = f"That can't be used: {str(error)[:MAX_ECHO]}. Answer again, with the JSON object alone."
                    messages = (*request.messages, ("assistant", echo), ("user", repair))
                    return read(await complete(replace(request, messages=messages)))
        except LlmError:
            raise
        except TimeoutError:
            raise LlmError(f"no answer within llm.timeout, {self.config.timeout:g} s") from None
        except Exception as error:  # an answer still malformed, or a server that only half speaks the protocol
            raise LlmError(f"the answer can't be used: {error!r}") from error

    async def complete(self, prompt: str, usage: Usage) -> str:
        """A tool's own question."""

        def write(count: Count) -> Request:
            budget = self.config.prompt_tokens
            if len(prompt) > 20 * budget or count(prompt) > budget:
                raise LlmError(f"the prompt is longer than llm.prompt_tokens, {budget}")
            return Request((), (("user", prompt),), None)

        return await self.ask(write, str, usage)

    async def close(self) -> None:
        if "preparing" in vars(self) and self.preparing.done() and not self.preparing.exception():
            await self.preparing.result()[0].close()
