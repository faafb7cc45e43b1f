"""Any server that speaks OpenAI's chat completions: DeepSeek, Qwen, vLLM, Ollama, llama.cpp."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from skill_md.llm.protocol import Call, Completion, Entry, LlmError, Request, Tokens
from skill_md.llm.reasoning import encodable
from skill_md.llm.thinking import family_of

REASONING = "reasoning_content"


def length_field(host: str, model: str) -> str:
    """The name under which this server takes the limit on an answer's length.

    OpenAI's reasoning models refuse max_tokens, also behind a proxy. Many other servers know no other name.
    """
    is_openai = host.endswith((".openai.com", ".openai.azure.com")) or re.match(r"gpt-[5-9]|o\d", model)
    return "max_completion_tokens" if is_openai else "max_tokens"


class OpenAiLlm:
    def __init__(self, model: str, key: str, base_url: str | None, timeout: float) -> None:
        self._model = model
        self._family = family_of("openai", model)
        self._client = openai.AsyncOpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=1)
        self._length_field = length_field(self._client.base_url.host, model)  # the SDK also reads OPENAI_BASE_URL
        self._refused: set[str] = set()
        """The options that this server has refused, which are not sent again."""

    async def complete(self, request: Request, stream: Callable[[str], None] | None) -> Completion:
        try:
            answer = await self._create(self._options(request, bool(stream)))
            return await _from_stream(answer, stream) if stream else _from_response(answer)
        except openai.OpenAIError as error:
            raise LlmError.of(error) from error

    async def _create(self, options: dict[str, Any]) -> Any:
        """Sends the request, and again without the schema or the wish for token counts if the server refuses it.

        The prompt states the answer's shape too, so it can do without the schema.
        """
        try:
            return await self._client.chat.completions.create(model=self._model, **options)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            suspect = "stream_options" if re.search("stream_options|include_usage", str(error)) else "response_format"
            if suspect not in options:
                raise
        answer = await self._create({name: value for name, value in options.items() if name != suspect})
        self._refused.add(suspect)
        return answer

    def _options(self, request: Request, streams: bool) -> dict[str, Any]:
        system = [{"role": "system", "content": "\n\n".join(request.system)}] if request.system else []
        messages = [*map(_message, request.messages)]
        wants_reasoning = self._family and self._family.wants_reasoning_back
        if request.tools and (wants_reasoning or any(REASONING in each for each in messages)):
            # They want the field on every earlier answer, also on one that came with none or that the engine wrote.
            messages = [{REASONING: ""} | each if each["role"] == "assistant" else each for each in messages]
        options: dict[str, Any] = {"messages": [*system, *messages], self._length_field: request.max_tokens}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.tools:
            functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools)
            options["tools"] = [{"type": "function", "function": function} for function in functions]
        if streams:
            options |= {"stream": True, "stream_options": {"include_usage": True}}
        options["extra_body"] = request.fields
        return {name: option for name, option in options.items() if name not in self._refused}

    async def close(self) -> None:
        await self._client.close()


def _message(entry: Entry) -> dict[str, Any]:
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in entry.calls
    ]
    reasoning = "".join(each.get(REASONING, "") for each in entry.thoughts)
    optional = {"tool_calls": calls, "tool_call_id": entry.call_id, REASONING: reasoning}
    return {"role": entry.role, "content": entry.text} | {name: value for name, value in optional.items() if value}


def _from_response(completion: ChatCompletion) -> Completion:
    choice = completion.choices[0]
    functions = (call for call in choice.message.tool_calls or () if call.type != "custom")
    calls = [Call(id=call.id, name=call.function.name, arguments=call.function.arguments) for call in functions]
    entry = _entry(choice.message.content or "", calls, getattr(choice.message, REASONING, None) or "")
    ending = "refusal" if choice.message.refusal else choice.finish_reason or "stop"
    return Completion(entry, ending, completion.model, _tokens(completion.usage))


async def _from_stream(chunks: openai.AsyncStream[ChatCompletionChunk], stream: Callable[[str], None]) -> Completion:
    """Puts an answer together from its chunks, and passes each piece on to `stream`."""
    text = reasoning = ""
    model = usage = None
    calls: defaultdict[int, dict[str, str]] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
    ending: str | None = None
    async with chunks:
        async for chunk in chunks:
            model, usage = chunk.model or model, chunk.usage or usage
            for choice in (chunk.choices or ())[:1]:
                delta = choice.delta
                thought = getattr(delta, REASONING, None) or ""
                ending = "refusal" if delta.refusal else ending or choice.finish_reason
                text += delta.content or ""
                reasoning += thought
                # Ollama and vLLM name it `reasoning`, and don't need it back.
                if delta.content or delta.tool_calls or thought or getattr(delta, "reasoning", None):
                    stream(delta.content or "")
                for piece in delta.tool_calls or ():
                    call = calls[piece.index]
                    call["id"] = piece.id or call["id"]
                    call["name"] = (piece.function and piece.function.name) or call["name"]
                    call["arguments"] += (piece.function and piece.function.arguments) or ""
    return Completion(_entry(text, [Call(**call) for call in calls.values()], reasoning), ending, model, _tokens(usage))


def _entry(text: str, calls: list[Call], reasoning: str) -> Entry:
    thoughts = ({REASONING: encodable(reasoning)},) if reasoning else ()
    return Entry(role="assistant", text=text, calls=tuple(calls), thoughts=thoughts)


def _tokens(usage: CompletionUsage | None) -> Tokens:
    if not usage:
        return Tokens()
    cached = usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else None
    thinking = usage.completion_tokens_details.reasoning_tokens if usage.completion_tokens_details else None
    return Tokens(usage.prompt_tokens, usage.completion_tokens, cached, thinking)
