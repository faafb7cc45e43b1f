"""Claude, through the Messages API."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import anthropic

from skill_md.errors import Base
from skill_md.llm.protocol import Call, Entry, LlmError, Request


class AnthropicLlm:
    def __init__(self, model: str, key: str, base_url: str | None, timeout: float) -> None:
        self._model = model
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, timeout=timeout, max_retries=1)

    async def complete(self, request: Request, stream: Callable[[str], None] | None) -> Entry:
        optional = {
            "system": [
                {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}} for text in request.system
            ],
            "tools": [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools],
            "output_config": request.schema and {"format": {"type": "json_schema", "schema": request.schema}},
        }
        options: dict[str, Any] = {name: value for name, value in optional.items() if value}
        options |= {"model": self._model, "max_tokens": request.max_tokens, "messages": _messages(request.messages)}
        message: anthropic.types.Message
        try:
            if stream:
                async with self._client.messages.stream(**options) as events:
                    async for text in events.text_stream:
                        stream(text)
                    message = await events.get_final_message()
            else:
                message = await self._client.messages.create(**options)
        except anthropic.AnthropicError as error:
            raise LlmError(f"{type(error).__name__}: {error}") from error
        if message.stop_reason not in ("end_turn", "tool_use"):
            base = Base.REJECTED if message.stop_reason == "refusal" else Base.INVALID_OUTPUT
            raise LlmError(f"the answer stopped with {message.stop_reason}", base)
        blocks: Sequence[anthropic.types.ContentBlock] = message.content
        return Entry(
            role="assistant",
            text="".join(block.text for block in blocks if block.type == "text"),
            calls=tuple(
                Call(id=b.id, name=b.name, arguments=json.dumps(b.input)) for b in blocks if b.type == "tool_use"
            ),
            thoughts=tuple(block.to_dict() for block in blocks if block.type in ("thinking", "redacted_thinking")),
        )

    async def close(self) -> None:
        await self._client.close()


def _messages(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for before, entry in zip([None, *entries], entries, strict=False):
        if entry.role == "tool":  # the results of one round go in one message
            if not (before and before.role == "tool"):
                messages.append({"role": "user", "content": []})
            messages[-1]["content"].append({"type": "tool_result", "tool_use_id": entry.call_id, "content": entry.text})
        elif entry.calls:
            text = [{"type": "text", "text": entry.text}] if entry.text.strip() else []
            calls = [
                {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in entry.calls
            ]
            messages.append({"role": "assistant", "content": [*entry.thoughts, *text, *calls]})
        else:
            messages.append({"role": entry.role, "content": entry.text})
    return messages
