"""Any server that speaks OpenAI's chat completions: DeepSeek, Qwen, vLLM, Ollama, llama.cpp."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from skill_md.errors import Base
from skill_md.llm.protocol import Call, Entry, LlmError, Request


class OpenAiLlm:
    def __init__(self, model: str, key: str, base_url: str | None, timeout: float) -> None:
        self._model = model
        self._client = openai.AsyncOpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=1)
        # OpenAI has deprecated max_tokens, and many compatible servers know no other name.
        self._length = "max_tokens" if base_url else "max_completion_tokens"
        self._takes_schema = True

    async def complete(self, request: Request, stream: Callable[[str], None] | None) -> Entry:
        try:
            try:
                answer = await self._create(request, self._takes_schema, bool(stream))
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                if not (self._takes_schema and request.schema):
                    raise
                # The prompt states the shape too, so a server that refuses a schema can do without.
                answer = await self._create(request, False, bool(stream))
                self._takes_schema = False
            return await _streamed(answer, stream) if stream else _whole(answer)
        except openai.OpenAIError as error:
            raise LlmError(f"{type(error).__name__}: {error}") from error

    async def _create(self, request: Request, with_schema: bool, streams: bool) -> Any:
        system = [{"role": "system", "content": "\n\n".join(request.system)}] * bool(request.system)
        options: dict[str, Any] = {
            "messages": [*system, *map(_message, request.messages)],
            self._length: request.max_tokens,
        }
        if with_schema and request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.tools:
            functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools)
            options["tools"] = [{"type": "function", "function": function} for function in functions]
        if streams:
            options["stream"] = True
        return await self._client.chat.completions.create(model=self._model, **options)

    async def close(self) -> None:
        await self._client.close()


def _message(entry: Entry) -> dict[str, Any]:
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in entry.calls
    ]
    optional = {"tool_calls": calls, "tool_call_id": entry.call_id}
    return {"role": entry.role, "content": entry.text} | {name: value for name, value in optional.items() if value}


def _whole(completion: ChatCompletion) -> Entry:
    choice = completion.choices[0]
    functions = (call for call in choice.message.tool_calls or () if call.type != "custom")
    calls = [Call(id=call.id, name=call.function.name, arguments=call.function.arguments) for call in functions]
    return _answer(
        choice.message.content or "", calls, "refusal" if choice.message.refusal else choice.finish_reason or "stop"
    )


async def _streamed(chunks: openai.AsyncStream[ChatCompletionChunk], stream: Callable[[str], None]) -> Entry:
    texts: list[str] = []
    calls: defaultdict[int, dict[str, str]] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
    ending: str | None = None
    async with chunks:
        async for chunk in chunks:
            for choice in chunk.choices[:1]:
                ending = "refusal" if choice.delta.refusal else ending or choice.finish_reason
                texts.append(choice.delta.content or "")
                stream(texts[-1])
                for piece in choice.delta.tool_calls or ():
                    call = calls[piece.index]
                    call["id"] = piece.id or call["id"]
                    call["name"] = (piece.function and piece.function.name) or call["name"]
                    call["arguments"] += (piece.function and piece.function.arguments) or ""
    return _answer("".join(texts), [Call(**call) for call in calls.values()], ending)


def _answer(text: str, calls: list[Call], ending: str | None) -> Entry:
    if ending in (None, "length", "refusal", "content_filter"):
        raise LlmError(
            f"the answer stopped with {ending}", Base.INVALID_OUTPUT if ending in (None, "length") else Base.REJECTED
        )
    return Entry(role="assistant", text=text, calls=tuple(calls))
