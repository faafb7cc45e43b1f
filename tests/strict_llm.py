"""A loopback server that thinks, and answers 400 where the provider of the requested model documents that it does."""

import hashlib
import json
import re
import time
from dataclasses import dataclass

from llm_server import LlmServer

from skill_md.testing import _Anthropic, _Handler, _OpenAi

THOUGHT = "Let me think."
THOUGHT_TOKENS = 3000


@dataclass(frozen=True)
class Ending:
    """Half a sentence, and this finish reason."""

    reason: str


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str


class Refused(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refused(message)


class StrictLlm(LlmServer):
    def __init__(self):
        super().__init__()
        self._server.RequestHandlerClass = _StrictHandler
        self.refusals, self.unknown_fields, self.thinking_pauses = [], set(), []

    def config_for(self, model, **settings):
        return self.config(**{"provider": "anthropic" if "claude" in model else "openai", "model": model} | settings)


def _signature(request, messages):
    prefix = json.dumps([request.get("system"), request.get("tools"), messages], sort_keys=True)
    return hashlib.sha256(prefix.encode()).hexdigest()


def _unions(schema):
    if isinstance(schema, dict):
        return ("anyOf" in schema or isinstance(schema.get("type"), list)) + sum(map(_unions, schema.values()))
    return sum(map(_unions, schema)) if isinstance(schema, list) else 0


def claude_thinks(request):
    model, kind = request["model"], request.get("thinking", {}).get("type")
    output = request.get("output_config", {})
    require(output.get("effort", "low") in ("low", "medium", "high", "xhigh", "max"), "output_config.effort: invalid")
    require("haiku-4" not in model or "effort" not in output, "This model does not support the effort parameter.")
    require("haiku-4" not in model or kind != "adaptive", "adaptive thinking is not supported on this model")
    require(kind != "disabled" or "haiku" in model, '"thinking.type.disabled" is not supported for this model.')
    require(_unions(output.get("format")) <= 16, "Schemas contains too many parameters with union types")
    for tool in request.get("tools", ()):
        require(re.fullmatch("[a-zA-Z0-9_-]{1,64}", tool["name"]), "tools.name: String should match pattern")
        names = tool["input_schema"]["properties"]
        require(all(re.fullmatch("[a-zA-Z0-9_.-]{1,64}", name) for name in names), "Property keys should match pattern")
    for place, message in enumerate(request["messages"]):
        blocks = message["content"] if isinstance(message["content"], list) else ()
        for index, block in enumerate(blocks):
            if block["type"] == "thinking":
                signed = f"{_signature(request, request['messages'][:place])}.{index}"
                require(block["signature"] == signed, "The block is bound to a different conversation.")
    return "haiku-4" not in model and kind not in ("disabled", "between_tools")


def compatible_thinks(request):
    model, effort = request["model"], request.get("reasoning_effort")
    if model.startswith("gpt-4"):
        require(not effort, "Unrecognized request argument supplied: reasoning_effort")
        return False
    if model.startswith("gpt-"):
        require("max_tokens" not in request, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        require(effort == "none" or "tools" not in request, "Function tools with reasoning_effort are not supported")
        return effort != "none"
    require("max_completion_tokens" not in request, "Unknown field: max_completion_tokens")
    if model.startswith("qwen"):
        is_off = request.get("enable_thinking") is False
        require(
            is_off or request.get("stream"), "parameter.enable_thinking must be set to false for non-streaming calls"
        )
        return not is_off
    thinks = request.get("thinking") != {"type": "disabled"} and effort != "none"
    if model.startswith("deepseek"):
        require("response_format" not in request, "This response_format type is unavailable now")
    if model.startswith(("deepseek", "kimi")) and thinks and "tools" in request:
        for message in (each for each in request["messages"] if each["role"] == "assistant"):
            expected = THOUGHT if message.get("tool_calls") else ""
            require(message.get("reasoning_content") == expected, "The reasoning_content must be passed back")
    return thinks


class _StrictHandler(_Handler):
    def do_POST(self):
        llm, request = self.server.llm, json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path not in ("/v1/messages", "/v1/chat/completions"):
            return self._refuse(404, "Not Found")
        is_claude = self.path.endswith("/messages")
        try:
            require(not (unknown := llm.unknown_fields & request.keys()), f"Extra inputs are not permitted: {unknown}")
            thinks = (claude_thinks if is_claude else compatible_thinks)(request)
        except Refused as refusal:
            llm.refusals.append(str(refusal))
            return self._refuse(400, str(refusal))
        llm.requests.append(request)
        entry = llm.script.pop(0) if len(llm.script) > 1 else llm.script[0]
        if isinstance(entry, Refusal):
            return self._refuse(entry.status, entry.message)
        if thinks and request.get("max_tokens", request.get("max_completion_tokens")) < THOUGHT_TOKENS:
            entry = Ending("max_tokens" if is_claude else "length")
        answer = (_Claude if is_claude else _Compatible)(entry, len(llm.requests), request, thinks)
        if not request.get("stream"):
            return self._send(json.dumps(answer.whole()).encode())
        return self._stream(answer, thinks)

    def _stream(self, answer, thinks):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        opening, thought, rest = answer.stream()
        self.wfile.write(opening.encode())
        for pause in (self.server.llm.thinking_pauses or [0]) if thinks else ():
            time.sleep(pause)
            self.wfile.write(thought.encode())
        self.wfile.write(rest.encode())

    def _refuse(self, status, message):
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        self._send(json.dumps(error).encode(), status=status)


class _Thinker:
    def __init__(self, entry, number, request, thinks):
        self.reason = entry.reason if isinstance(entry, Ending) else None
        super().__init__("It was a dark and" if self.reason else entry, number)
        self.request, self.thinks = request, thinks


class _Claude(_Thinker, _Anthropic):
    def whole(self):
        message, content = super().whole(), []
        for block in message["content"]:  # it thinks before each call
            signature = f"{_signature(self.request, self.request['messages'])}.{len(content)}"
            content += [{"type": "thinking", "thinking": "", "signature": signature}] * self.thinks + [block]
        usage = {"input_tokens": 11, "cache_read_input_tokens": 700, "cache_creation_input_tokens": 66}
        usage |= {"output_tokens": 55, "output_tokens_details": {"thinking_tokens": 40}}
        ending = self.reason or message["stop_reason"]
        return message | {"content": content, "usage": usage, "stop_reason": ending, "model": "served"}

    def stream(self):
        def event(kind, **fields):
            return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

        message = self.whole()
        events = [event("message_start", message=message | {"content": [], "stop_reason": None})]
        for index, block in enumerate(message["content"]):
            if block["type"] == "thinking":
                empty, deltas = {"signature": ""}, [{"type": "signature_delta", "signature": block["signature"]}]
            elif block["type"] == "text":
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in self.pieces]
            else:
                empty = {"input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
            events.append(event("content_block_start", index=index, content_block=block | empty))
            events += [event("content_block_delta", index=index, delta=delta) for delta in deltas]
            events.append(event("content_block_stop", index=index))
        events += [event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage=message["usage"])]
        thought = event("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": THOUGHT})
        is_shown = self.request.get("thinking", {}).get("display") == "summarized"
        return "".join(events[:2]), thought if is_shown else event("ping"), "".join(events[2:]) + event("message_stop")


class _Compatible(_Thinker, _OpenAi):
    def whole(self):
        (choice,) = super().whole()["choices"]
        choice["finish_reason"] = self.reason or choice["finish_reason"]
        if self.thinks and not self.request["model"].startswith("gpt-"):
            choice["message"]["reasoning_content"] = THOUGHT
        usage = {"prompt_tokens": 777, "completion_tokens": 55, "prompt_tokens_details": {"cached_tokens": 700}}
        usage["completion_tokens_details"] = {"reasoning_tokens": 40}
        return {"choices": [choice], "usage": usage, "model": "served"}

    def stream(self):
        def chunk(**fields):
            return f"data: {json.dumps({'model': 'served', **fields})}\n\n"

        whole, (*events, done) = self.whole(), self.events()
        reasoning = whole["choices"][0]["message"].get("reasoning_content")
        counts = chunk(choices=[], usage=whole["usage"]) * bool(self.request.get("stream_options"))
        return (
            "",
            chunk(choices=[{"index": 0, "delta": {"reasoning_content": reasoning}}]),
            "".join(events) + counts + done,
        )
