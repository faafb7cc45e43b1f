"""Scripted models: one in this process, and the public one on loopback, which the real SDKs talk to."""

import asyncio
import json

import pytest

from skill_md.llm.protocol import Call, Completion, Entry, LlmError, wire_name
from skill_md.testing import Failure, ScriptedLlm, ToolCall

PIECE = 8
through_each_sdk = pytest.mark.parametrize("provider", ["anthropic", "openai"])
"""Makes the `llm` fixture a server, once for each protocol."""


def proposal(skill, command="none", **values):
    """Each value is (value, quote), or one text for both."""
    pairs = {name: value if isinstance(value, tuple) else (value, value) for name, value in values.items()}
    listed = [{"name": name, "value": value, "quote": quote} for name, (value, quote) in pairs.items()]
    return json.dumps({"command": command, "skill": skill, "values": listed})


def _config(llm):
    return {"config.yaml": json.dumps({"routing": {"encoder": "none"}, "llm": llm})}


class LlmServer(ScriptedLlm):
    def __init__(self, provider=None):
        super().__init__()
        self._provider = provider

    @property
    def headers(self):
        return self._server.headers

    def config(self, provider=None, **settings):
        provider = provider or self._provider
        address = self.url + "/v1" * (provider == "openai")
        return _config({"provider": provider, "base_url": address, "model": "test"} | settings)


class InProcessLlm:
    """An `Llm` that follows a script as ScriptedLlm does. Only a server can send raw bytes."""

    def __init__(self):
        self.script, self.requests = [], []

    def config(self, **settings):
        return _config({"provider": "anthropic", "model": "test"} | settings)

    async def complete(self, request, stream):
        self.requests.append(_as_json(request))
        entry = self.script.pop(0) if len(self.script) > 1 else next(iter(self.script), 500)
        await asyncio.sleep(0)  # other turns go on while a model answers
        match entry:
            case Failure("silence"):
                await asyncio.Event().wait()
            case Failure(kind):
                return Completion(Entry(role="assistant", text=""), "refusal" if kind == "refusal" else "length")
            case int():
                raise LlmError(f"status {entry}")
            case ToolCall():
                return self._calling([entry])
            case list():
                return self._calling(entry)
            case str() | dict():
                return self._saying(entry if isinstance(entry, str) else json.dumps(entry), stream)
        pytest.fail(f"{entry!r} needs a server: mark the test with through_each_sdk")

    async def close(self):
        pass

    def _calling(self, wanted):
        calls = (
            Call(id=f"call_{len(self.requests)}_{n}", name=wire_name(call.name), arguments=json.dumps(call.arguments))
            for n, call in enumerate(wanted)
        )
        return Completion(Entry(role="assistant", text="", calls=tuple(calls)), "tool_calls")

    def _saying(self, text, stream):
        if stream:
            for start in range(0, len(text), PIECE):
                stream(text[start : start + PIECE])
        return Completion(Entry(role="assistant", text=text), "stop")


def _as_json(request):
    """All that the model is told. `messages`, `content` and `tools` are named as in both protocols."""
    messages = [
        {"role": entry.role, "content": entry.text, "calls": [call.model_dump() for call in entry.calls]}
        for entry in request.messages
    ]
    tools = {"tools": [vars(tool) for tool in request.tools]} if request.tools else {}
    return {"system": list(request.system), "messages": messages, "schema": request.schema} | tools
