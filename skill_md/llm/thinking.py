"""How much a model is asked to think, in the request fields that its provider takes."""

import re
from dataclasses import dataclass, field
from typing import Any

from skill_md.config import LlmConfig
from skill_md.llm.protocol import Request

THINKING_TOKENS = 8192
Fields = dict[str, Any]


@dataclass(frozen=True)
class Family:
    """Hosted models that think unless they are told not to."""

    provider: str
    pattern: str
    least: Fields = field(default_factory=dict)
    """What asks for the least thinking that they allow."""
    tools_need_least: bool = False
    """Whether they take tools only together with `least`."""
    wants_reasoning_back: bool = False
    """Whether a request with tools needs the reasoning field on every earlier answer."""


_LOW = {"output_config": {"effort": "low"}}
_OFF = {"thinking": {"type": "disabled"}}
_DATE = r"(-[\d-]+)?"
# The first match counts. A field that a model doesn't know can be a 400, so any other model gets only what is set.
FAMILIES = (
    Family("anthropic", f"claude-haiku-5-5{_DATE}", _OFF | _LOW),
    Family("anthropic", f"claude-sonnet-5-5{_DATE}", {"thinking": {"type": "between_tools"}} | _LOW),
    Family("anthropic", r"claude-[a-z]+-[5-9].*", _LOW),
    Family(
        "openai",
        rf"gpt-(5\.[4-6](-mini|-nano|-luna|-terra|-sol)?|6-luna){_DATE}",
        {"reasoning_effort": "none"},
        tools_need_least=True,
    ),
    Family("openai", f"gpt-5(-mini|-nano)?{_DATE}", {"reasoning_effort": "minimal"}),
    Family("openai", f"(o3|o3-mini|o4-mini){_DATE}", {"reasoning_effort": "low"}),
    Family("openai", r"gpt-[5-9].*"),
    Family("openai", r"deepseek-(flash|v4).*", _OFF, wants_reasoning_back=True),
    Family("openai", r"deepseek-reasoner|kimi-k(2[.-](\d\b|thinking)|[3-9]).*", wants_reasoning_back=True),
)


def family_of(provider: str, model: str) -> Family | None:
    return next((each for each in FAMILIES if each.provider == provider and re.fullmatch(each.pattern, model)), None)


def merged(*layers: Fields) -> Fields:
    """The layers' fields, with later ones winning. A mapping such as `output_config` keeps the keys they don't set."""
    fields: Fields = {}
    for layer in layers:
        for name, value in layer.items():
            are_mappings = isinstance(value, dict) and isinstance(fields.get(name), dict)
            fields[name] = merged(fields[name], value) if are_mappings else value
    return fields


class Thinking:
    """What the settings and the model's family mean for a request."""

    def __init__(self, config: LlmConfig, model: str) -> None:
        self._config = config
        self._family = family_of(config.provider, model)
        is_asked_to_think = any(
            each not in (None, "default", "none") for each in (config.effort, config.reading_effort)
        )
        usual = THINKING_TOKENS if self._family or is_asked_to_think else 0
        self.tokens = usual if config.thinking_tokens is None else config.thinking_tokens
        """The room for thinking, which counts towards `max_tokens` and so is added to it."""

    def fields_for(self, request: Request) -> Fields:
        """The further fields of this request's body: those for its effort, with `llm.extra_body` over them."""
        return merged(self._effort_for(request), self._config.extra_body)

    def _effort_for(self, request: Request) -> Fields:
        config, family = self._config, self._family
        effort = config.reading_effort if request.is_reading else config.effort
        wants_least = effort == "none" or (request.is_reading and not effort)
        if family and family.least and (wants_least or (request.tools and family.tools_need_least)):
            return family.least
        if request.is_reading and not effort and config.effort:  # so the model is known to take an effort
            effort = config.effort if config.effort in ("default", "none", "minimal") else "low"
        is_stated = effort not in (None, "default")
        if config.provider == "openai":
            return {"reasoning_effort": effort} if is_stated else {}
        if effort == "none":
            return _OFF
        # By default Claude sends nothing while it thinks, which can't be told from a server that hangs.
        audible = {"thinking": {"type": "adaptive", "display": "summarized"}}
        level = {"output_config": {"effort": "low" if effort == "minimal" else effort}} if is_stated else {}
        return (audible if family and "thinking" not in config.extra_body else {}) | level
