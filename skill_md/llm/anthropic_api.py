"""Claude, through the Messages API."""

from typing import Any

import anthropic
from anthropic.types import TextBlockParam

from skill_md.llm.protocol import MAX_ANSWER_TOKENS, LlmError, Request


class AnthropicLlm:
    def __init__(self, model: str, key: str, base_url: str | None, timeout: float) -> None:
        self._model = model
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, timeout=timeout, max_retries=1)

    async def complete(self, request: Request) -> str:
        system = [
            TextBlockParam(type="text", text=text, cache_control={"type": "ephemeral"}) for text in request.system
        ]
        messages: list[Any] = [{"role": role, "content": text} for role, text in request.messages]
        try:
            message = await self._client.messages.create(
                model=self._model,
                max_tokens=MAX_ANSWER_TOKENS,
                system=system or anthropic.omit,
                messages=messages,
                output_config={"format": {"type": "json_schema", "schema": request.schema}}
                if request.schema
                else anthropic.omit,
            )
        except anthropic.AnthropicError as error:
            raise LlmError(f"{type(error).__name__}: {error}") from error
        if message.stop_reason != "end_turn":
            raise LlmError(f"the answer stopped with {message.stop_reason}")
        return "".join(block.text for block in message.content if block.type == "text")

    async def close(self) -> None:
        await self._client.close()
