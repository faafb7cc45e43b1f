"""Tries the LLM as the engine uses it: a reading, a tool round and a stream. Nothing of the project is sent."""

import json
import os
import re
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from skill_md.authoring.doctor.trial import Trial, failed, fits_a_header
from skill_md.config import LlmConfig
from skill_md.errors import Base, ProjectError
from skill_md.llm.client import LlmClient, Usage
from skill_md.llm.protocol import CUT, Entry, LlmError, Request, ToolSpec, said
from skill_md.understanding.prompt import INSTRUCTIONS, SCHEMA, TEXT, strict_object
from skill_md.understanding.proposal import read_proposal

READING, TOOLS, STREAM = "llm.reading", "llm.tools", "llm.stream"
CARD = {"id": "weather", "description": "Tell the weather in a city.", "parameters": {"city": "string"}}
QUESTION = "What is the weather in Oslo?"
FORECAST = ToolSpec("forecast", "Get the weather in a city.", strict_object(city=TEXT))
# What a server says of a request that it refuses, and the finding and setting for it. The first match counts.
_REFUSALS = (
    ("enable_thinking", "enable_thinking", "llm.extra_body"),
    ("reasoning_content", "reasoning_back", "llm.extra_body"),
    ("function tools with reasoning_effort", "tools_effort", "llm.effort"),
    ("effort|thinking", "effort", "llm.effort"),
    ("max_completion_tokens.? instead", "length_field", "llm.model"),
    ("max_tokens|max_completion_tokens|context (length|size|window)", "too_long", "llm.thinking_tokens"),
    ("credit|balance|billing|quota|arrear", "quota", ""),
    ("api.?key", "key", ""),
    ("tool|jinja", "no_tools", "llm.model"),
    ("model", "model", "llm.model"),
)


class _Unfit(Exception):
    """The model answered, and not as the engine needs. The message is the finding."""


class _Misread(ValueError):
    """The server spoke the protocol, and the model's text is no reading."""


async def llm_trials(config: LlmConfig) -> AsyncIterator[Trial]:
    """Yield each trial as it ends. Once one shows that the model can't be reached, the rest are skipped."""
    if config.provider == "none":
        yield Trial("llm", "skipped", "no_llm")
        return
    try:
        llm = LlmClient(config)
    except ProjectError as error:
        setting = next((name for name in ("llm.model", "llm.provider") if name in str(error)), "llm.base_url")
        yield failed("llm", "setting", setting, error)
        return
    if not llm.has_key:
        yield failed("llm", "no_key", llm.key_variable)
        return
    if not fits_a_header(os.environ.get(llm.key_variable, "").strip()):
        yield failed("llm", "bad_header", llm.key_variable)
        return
    try:
        is_reachable = True
        for part in _TRIALS:
            trial = await _run_trial(part, llm) if is_reachable else Trial(part, "skipped", "not_reached")
            is_reachable &= trial.finding not in ("key", "quota", "address", "model")
            yield trial
    finally:
        await llm.close()


async def _run_trial(part: str, llm: LlmClient) -> Trial:
    usage = Usage()
    try:
        await llm.counter()  # the SDK's import is not the model's time
        began = time.perf_counter()
        await _TRIALS[part](llm, usage)
    except _Unfit as unfit:
        return failed(part, str(unfit), "llm.base_url" if part == STREAM else "llm.model")
    except LlmError as error:
        if isinstance(error.__cause__, _Misread):
            return failed(part, "unfit", "llm.model", error.__cause__)
        finding, setting = _diagnosis(error, llm.config)
        if part == READING and setting == "llm.effort":
            setting = "llm.reading_effort"
        return failed(part, finding, setting or llm.key_variable, error)
    facts = {"seconds": time.perf_counter() - began, "prompt": usage.prompt_tokens, "answer": usage.answer_tokens}
    return Trial(part, "ok", "answered", {"model": llm.model} | facts)


def _diagnosis(error: LlmError, config: LlmConfig) -> tuple[str, str]:
    """The finding for a failed call, and the setting that mends it. An empty setting stands for the key's variable."""
    text = str(error).lower()
    if error.base is Base.TIMEOUT or "apitimeouterror" in text:
        return "slow", "llm.timeout"
    if error.ending:
        return ("cut", "llm.thinking_tokens") if error.ending in CUT else ("unfit", "llm.model")
    match error.status:
        case 401 | 403:
            return "key", ""
        case 402 | 429:
            return "quota", ""
        case 404:
            return ("model", "llm.model") if "model" in text else ("address", "llm.base_url")
        case 400 | 422:
            return _refusal_diagnosis(text, config)
        case int(status) if status >= 500:
            return ("no_tools", "llm.model") if re.search("tool|jinja", text) else ("down", "llm.base_url")
    return "address", "llm.base_url"


def _refusal_diagnosis(text: str, config: LlmConfig) -> tuple[str, str]:
    """The finding and the setting for a request that the server refused with this text."""
    message = text.partition("message")[2]
    if any(re.search(rf"\b{re.escape(name.lower())}\b", message) for name in config.extra_body):
        return "extra_field", "llm.extra_body"
    for pattern, finding, setting in _REFUSALS:
        if re.search(pattern, text):
            return finding, setting
    return ("extra_field", "llm.extra_body") if config.extra_body else ("unfit", "llm.model")


async def _reading(llm: LlmClient, usage: Usage) -> None:
    def read(text: str) -> str | None:
        try:
            return read_proposal(text, ["weather"]).skill
        except ValueError as error:
            raise _Misread(str(error)) from None

    message = said(json.dumps({"history": [], "message": QUESTION}))
    request = Request((INSTRUCTIONS, json.dumps(CARD)), message, SCHEMA, is_reading=True)
    if not await llm.ask(lambda _: request, read, usage):
        raise _Unfit("unfit")


async def _tool_round(llm: LlmClient, usage: Usage) -> None:
    """Have the model call a tool and then answer.

    An exchange comes first, since some providers have rules for the earlier answers in a conversation.
    """
    talk = (*said("Hello"), Entry(role="assistant", text="Hello. How can I help?"), *said(QUESTION))
    system = ("Call the forecast tool once, and then answer in one sentence.",)
    request = Request(system, talk, None, (FORECAST,), llm.config.answer_tokens)
    answer = await llm.converse(request, usage, lambda _: None)
    if not answer.calls:
        raise _Unfit("no_tools")
    results = (Entry(role="tool", text='{"sky": "clear", "celsius": 4}', call_id=call.id) for call in answer.calls)
    if not (await llm.converse(replace(request, messages=(*talk, answer, *results)), usage, None)).text:
        raise _Unfit("unfit")


async def _stream(llm: LlmClient, usage: Usage) -> None:
    pieces: list[str] = []
    request = Request((), said("Count from one to ten in words."), None, (), llm.config.answer_tokens)
    await llm.converse(request, usage, pieces.append)
    if not pieces:
        raise _Unfit("no_stream")


_TRIALS = {READING: _reading, TOOLS: _tool_round, STREAM: _stream}
