"""Claude, through the Messages API."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

import anthropic

from skill_md.llm.protocol import Call, Completion, Entry, LlmError, Request, Tokens
from skill_md.llm.thinking import merged

THOUGHTS = ("thinking", "redacted_thinking")


class AnthropicLlm:
    def __init__(self, model: str, key: str, base_url: str | None, timeout: float) -> None:
        self._model = model
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, timeout=timeout, max_retries=1)

    async def complete(self, request: Request, stream: Callable[[str], None] | None) -> Completion:
        head = {
            "system": [
                {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}} for text in request.system
            ],
            "tools": [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools],
        }
        options: dict[str, Any] = {name: value for name, value in head.items() if value}
        messages = _messages(request.messages, head)
        schema = {"output_config": {"format": {"type": "json_schema", "schema": request.schema}}}
        options |= {"model": self._model, "max_tokens": request.max_tokens, "messages": messages}
        options["extra_body"] = merged(schema if request.schema else {}, request.fields)
        message: anthropic.types.Message
        try:
            if stream:
                async with self._client.messages.stream(**options) as events:
                    async for event in events:
                        if event.type == "content_block_delta":
                            stream(event.delta.text if event.delta.type == "text_delta" else "")
                    message = await events.get_final_message()
            else:
                message = await self._client.messages.create(**options)
        except anthropic.AnthropicError as error:
            raise LlmError.of(error) from error
        entry = _entry(message.content, _digest(head, messages))
        return Completion(entry, message.stop_reason, message.model, _tokens(message.usage))

    async def close(self) -> None:
        await self._client.close()


def _entry(blocks: Sequence[anthropic.types.ContentBlock], prefix: str) -> Entry:
    """An answer's blocks as one message. `prefix` is the digest of all that Claude read before it."""
    calls = tuple(Call(id=b.id, name=b.name, arguments=json.dumps(b.input)) for b in blocks if b.type == "tool_use")
    entry = Entry(role="assistant", text="".join(block.text for block in blocks if block.type == "text"), calls=calls)
    if not any(block.type in THOUGHTS for block in blocks):
        return entry
    # Thinking may stand between the calls, and has to come back in its place.
    kept = (block for block in blocks if block.type != "text" or block.text.strip())
    whole = ({"type": "text", "text": block.text} if block.type == "text" else block.to_dict() for block in kept)
    return entry.but(thoughts=tuple(whole), prefix=prefix)


def _tokens(usage: anthropic.types.Usage | None) -> Tokens:
    if not usage:
        return Tokens()
    # Claude's input_tokens leaves out what went into the cache or came from it.
    parts = usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    thinking = usage.output_tokens_details.thinking_tokens if usage.output_tokens_details else None
    return Tokens(sum(filter(None, parts)), usage.output_tokens, usage.cache_read_input_tokens, thinking)


def _messages(entries: Sequence[Entry], head: object) -> list[dict[str, Any]]:
    """The conversation in Claude's form. `head` holds the system prompt and the tools, which come before it.

    Claude refuses a thinking block once anything before it has changed, so such a block is left out.
    """
    messages: list[dict[str, Any]] = []
    for before, entry in zip([None, *entries], entries, strict=False):
        if entry.role == "tool":  # the results of one round go in one message
            if not (before and before.role == "tool"):
                messages.append({"role": "user", "content": []})
            messages[-1]["content"].append({"type": "tool_result", "tool_use_id": entry.call_id, "content": entry.text})
        elif entry.prefix and entry.prefix == _digest(head, messages):
            messages.append({"role": "assistant", "content": list(entry.thoughts)})
        elif entry.calls:
            text = [{"type": "text", "text": entry.text}] if entry.text.strip() else []
            calls = [
                {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in entry.calls
            ]
            messages.append({"role": "assistant", "content": [*text, *calls]})
        else:
            messages.append({"role": entry.role, "content": entry.text})
    return messages


def _digest(head: object, messages: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([head, messages]).encode()).hexdigest()
