"""Any server that speaks OpenAI's chat completions: DeepSeek, Qwen, vLLM, Ollama, llama.cpp."""

from typing import Any

import openai
from openai.types.chat import ChatCompletion

from skill_md.llm.protocol import MAX_ANSWER_TOKENS, LlmError, Request


class OpenAiLlm:
    def __init__(self, model: str, key: str, base_url: str | None, timeout: float) -> None:
        self._model = model
        self._client = openai.AsyncOpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=1)
        # OpenAI has deprecated max_tokens, and many compatible servers know no other name.
        self._length = {"max_tokens" if base_url else "max_completion_tokens": MAX_ANSWER_TOKENS}
        self._takes_schema = True

    async def complete(self, request: Request) -> str:
        try:
            try:
                completion = await self._create(request, self._takes_schema)
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                if not (self._takes_schema and request.schema):
                    raise
                # The prompt states the shape too, so a server that refuses a schema can do without.
                completion = await self._create(request, with_schema=False)
                self._takes_schema = False
        except openai.OpenAIError as error:
            raise LlmError(f"{type(error).__name__}: {error}") from error
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason in ("length", "content_filter"):
            raise LlmError(f"the answer stopped with {'refusal' if choice.message.refusal else choice.finish_reason}")
        return choice.message.content or ""

    async def _create(self, request: Request, with_schema: bool) -> ChatCompletion:
        turns = [*[("system", "\n\n".join(request.system))] * bool(request.system), *request.messages]
        options: dict[str, Any] = {
            "messages": [{"role": role, "content": text} for role, text in turns],
            **self._length,
        }
        if with_schema and request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        completion: ChatCompletion = await self._client.chat.completions.create(model=self._model, **options)
        return completion

    async def close(self) -> None:
        await self._client.close()
