"""A scripted model for your own tests. It listens on loopback, and the real SDKs talk to it in either protocol."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal, Self

from skill_md.config import MEMORY, StoreConfig, read_project
from skill_md.dispatcher import Dispatcher
from skill_md.llm.protocol import wire_name

__all__ = ["Failure", "ScriptedLlm", "ToolCall"]

_PIECE_CHARACTERS = 8
_SHUTDOWN_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class ToolCall:
    """An entry of a script at which the model calls a tool, which is named as in the SKILL.md."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    """An entry of a script at which the model refuses, is cut off at its token limit, or never answers."""

    kind: Literal["refusal", "cut", "silence"]


class ScriptedLlm:
    """A stand-in for an LLM, which answers each request with the next entry of its script. The last one repeats.

    An entry is a text, a dict (sent as JSON text), a ToolCall or a list of them, a Failure, an HTTP status, or the
    bytes of a whole body. It listens from the start, so call `close` when you are done, or use it in a `with` block.
    """

    def __init__(self, *script: object) -> None:
        self.script = list(script)
        """The entries that are left. A test may replace them at any time."""
        self.requests: list[dict[str, Any]] = []
        """The JSON body of each request so far."""
        self._server = _Server(self)
        self._dispatchers: list[Dispatcher] = []
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        """The `base_url` for anthropic. For openai, add `/v1`."""
        threading.Thread(target=self._server.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True).start()

    def dispatcher(
        self, config: str | os.PathLike[str] = ".", provider: Literal["anthropic", "openai"] = "anthropic"
    ) -> Dispatcher:
        """Open a project with this as its LLM and with its conversations in memory. Its tools are the real ones.

        `config` is the project's config file or folder, and `provider` picks the SDK and the protocol.
        """
        root, settings = read_project(Path(config))
        address = f"{self.url}/v1" if provider == "openai" else self.url
        llm = settings.llm.model_copy(update={"provider": provider, "base_url": address, "model": "scripted"})
        changed = settings.model_copy(update={"llm": llm, "store": StoreConfig(url=MEMORY)})
        dispatcher = Dispatcher._of(root, changed)
        self._dispatchers.append(dispatcher)
        return dispatcher

    def close(self) -> None:
        """Stop listening, and close every dispatcher that `dispatcher` has opened."""
        for dispatcher in self._dispatchers:
            dispatcher.close()
        self._server.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Server(ThreadingHTTPServer):
    def __init__(self, llm: ScriptedLlm) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.llm = llm
        self.closing = threading.Event()
        self.headers: list[Any] = []


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        llm = self.server.llm
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        llm.requests.append(request)
        self.server.headers.append(self.headers)
        entry = _next_entry(llm.script)
        if entry == Failure("silence"):
            self.server.closing.wait()
        elif isinstance(entry, int):
            error = {"type": "error", "error": {"type": "api_error", "message": f"status {entry}"}}
            self._send(json.dumps(error).encode(), status=entry)
        elif isinstance(entry, bytes):
            self._send(entry)
        else:
            protocol = _Anthropic if self.path.endswith("/messages") else _OpenAi
            answer = protocol(entry, len(llm.requests))
            if request.get("stream"):
                self._send("".join(answer.events()).encode(), "text/event-stream")
            else:
                self._send(json.dumps(answer.whole()).encode())

    def _send(self, body: bytes, kind: str = "application/json", status: int = 200) -> None:
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(body), "retry-after-ms": 1}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests off stderr."""


def _next_entry(script: list[object]) -> object:
    if not script:
        return 500
    return script.pop(0) if len(script) > 1 else script[0]


class _Answer:
    """An entry of the script as a model's answer. Each subclass words it `whole`, or as a stream of `events`."""

    def __init__(self, entry: object, number: int) -> None:
        if isinstance(entry, dict):
            entry = json.dumps(entry)
        self.text = entry if isinstance(entry, str) else ""
        starts = range(0, len(self.text), _PIECE_CHARACTERS)
        self.pieces = [self.text[start : start + _PIECE_CHARACTERS] for start in starts]
        parts = entry if isinstance(entry, list) else [entry]
        calls = [part for part in parts if isinstance(part, ToolCall)]
        self.calls = [
            (f"call_{number}_{n}", wire_name(call.name), dict(call.arguments)) for n, call in enumerate(calls)
        ]
        self.ending = "calls" if calls else "whole"
        if isinstance(entry, Failure):
            self.ending = entry.kind


class _Anthropic(_Answer):
    def whole(self) -> dict[str, Any]:
        endings = {"whole": "end_turn", "calls": "tool_use", "refusal": "refusal", "cut": "max_tokens"}
        calls = [{"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given in self.calls]
        content = calls or [{"type": "text", "text": self.text}]
        usage = {"input_tokens": 0, "output_tokens": 0}
        return {
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": endings[self.ending],
            "usage": usage,
        }

    def events(self) -> Iterator[str]:
        def event(kind: str, **fields: Any) -> str:
            return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

        message = self.whole()
        yield event("message_start", message=message | {"content": [], "stop_reason": None})
        for index, block in enumerate(message["content"]):
            empty: dict[str, Any] = {"input": {}} if self.calls else {"text": ""}
            yield event("content_block_start", index=index, content_block=block | empty)
            if self.calls:
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
                yield event("content_block_delta", index=index, delta=delta)
            for piece in self.pieces:
                yield event("content_block_delta", index=index, delta={"type": "text_delta", "text": piece})
            yield event("content_block_stop", index=index)
        yield event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage=message["usage"])
        yield event("message_stop")


class _OpenAi(_Answer):
    def whole(self) -> dict[str, Any]:
        endings = {"whole": "stop", "calls": "tool_calls", "refusal": "content_filter", "cut": "length"}
        calls = [
            {"index": index, "id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for index, (id_, name, given) in enumerate(self.calls)
        ]
        message = {"role": "assistant", "content": self.text, "tool_calls": calls or None}
        return {"choices": [{"index": 0, "message": message, "finish_reason": endings[self.ending]}]}

    def events(self) -> Iterator[str]:
        (choice,) = self.whole()["choices"]
        deltas: list[dict[str, Any]] = [{"delta": {"content": piece}} for piece in self.pieces]
        deltas.append(
            {"delta": {"tool_calls": choice["message"]["tool_calls"]}, "finish_reason": choice["finish_reason"]}
        )
        yield from (f"data: {json.dumps({'choices': [{'index': 0} | delta]})}\n\n" for delta in deltas)
        yield "data: [DONE]\n\n"
