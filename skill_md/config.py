"""config.yaml: every setting has a default, and an unknown key is an error."""

import difflib
import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, ValidationError
from pydantic_core import ErrorDetails

from skill_md.errors import ProjectError
from skill_md.locales import LANGUAGES
from skill_md.support.frozen import Frozen
from skill_md.support.templates import TemplateError, names_in_expression
from skill_md.support.yaml_text import YamlError, YamlNode, read_yaml

MEMORY = "memory"
AGENT_FOLDERS = (".agents/skills", ".claude/skills")
# Where pydantic's own words don't say what to write.
_EXPECTED = {
    "zoneinfo_str": "should be a name such as Asia/Shanghai or UTC",
    "int_parsing": "should be a whole number, in digits only",
    "float_parsing": "should be a number of {unit}",
}
_UNITS = ("minutes", "days")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def language_code(code: str) -> str:
    """The language of a code such as zh-CN. Raises ValueError for one that has no locale."""
    language = code.lower().replace("_", "-").partition("-")[0]
    if language not in LANGUAGES:
        raise ValueError(f"should be one of {', '.join(LANGUAGES)}")
    return language


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://", "${")):
        raise ValueError("should start with http:// or https://")
    return url


def _condition(text: str) -> str:
    try:
        names_in_expression(text)
    except TemplateError as error:
        raise ValueError(f"should be a condition such as code == 0 ({error})") from None
    return text


def expanded(text: str) -> str:
    """The text with each ${NAME} taken from the environment. Raises ProjectError when one is not set."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise ProjectError(f"config.yaml needs the environment variable {match[1]}, which is not set.")
        return os.environ[match[1]].strip()

    return re.sub(r"\$\{(\w+)\}", value, text)


def _variable(text: str) -> str:
    if not re.fullmatch(r"\$\{\w+\}", text):
        raise ValueError("should name an environment variable, as in ${HELPDESK_KEY}, and never hold the key itself")
    return text


def _folders(value: Any) -> list[str]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError("should be a folder or a list of folders")
    if isinstance(value, str) and re.search(", |，", value):
        raise ValueError("several folders go in brackets, as in [skills, more]")
    return [name.replace("\\", "/") for name in names]


def _names(value: Any) -> Any:
    return re.split(" *[,，、] *", value) if isinstance(value, str) else value


def _encoder(name: str) -> str:
    """The encoder's name, with a keyword in lower case. A model's name or folder keeps its case."""
    return name.lower() if name.lower() in ("english", "multilingual", "none") else name


def _shares(value: Any) -> dict[str, float]:
    """The percent of users that each version gets. A lone version gets them all."""
    if isinstance(value, str):
        value = {value: "100"}
    given = value if isinstance(value, dict) else {}
    shares = {version.lower().removeprefix("v"): str(percent).removesuffix("%") for version, percent in given.items()}
    if not shares or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", version) for version in shares):
        raise ValueError("should be a version such as 1.2, or versions with their percent of users: {1.2: 90, 2.0: 10}")
    are_numbers = all(re.fullmatch(r"[0-9]+(\.[0-9]+)? ?", percent) for percent in shares.values())
    if not are_numbers or abs(sum(map(float, shares.values())) - 100) > 0.01:
        raise ValueError("the percents should add up to 100")
    return {version: float(percent) for version, percent in shares.items()}


def _as_text(value: Any) -> Any:
    """A default as text, as a SKILL.md would give it. A list or a record becomes JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _seconds(value: Any) -> Any:
    return re.sub(r"(?i)(?<=\d) ?(?:s|secs?|seconds?|秒)$", "", value) if isinstance(value, str) else value


def _typed(value: Any) -> Any:
    """A value with its booleans and numbers as such. config.yaml is read as text, and a request's JSON needs them."""
    if isinstance(value, dict):
        return {name: _typed(each) for name, each in value.items()}
    if isinstance(value, list):
        return [*map(_typed, value)]
    if isinstance(value, str) and value.lower() in ("true", "yes", "false", "no"):
        return value.lower() in ("true", "yes")
    is_number = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", value)
    return json.loads(value) if is_number else value


def _request_fields(value: Any) -> Any:
    fields = json.loads(value) if isinstance(value, str) and value.startswith("{") else _typed(value)
    if not isinstance(fields, dict):
        raise ValueError("should hold `name: value` lines, as in {enable_thinking: false}")
    if reserved := sorted(fields.keys() & {"model", "messages", "system", "tools", "stream"}):
        raise ValueError(f"{reserved[0]} is the engine's to set")
    return fields


Folders = Annotated[tuple[str, ...], BeforeValidator(_folders)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0, allow_inf_nan=False)]
Provider = Literal["none", "anthropic", "openai"]
Effort = Annotated[
    Literal["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"], BeforeValidator(_lower)
]


class RoutingConfig(Frozen):
    encoder: Annotated[str, AfterValidator(_encoder)] = "english"
    no_match: str | None = None


class Service(Frozen):
    base_url: Annotated[str, AfterValidator(_web_address)]
    headers: dict[str, str] = Field(default_factory=dict)
    success: Annotated[str, AfterValidator(_condition)] | None = None
    idempotent: bool = False


class LlmConfig(Frozen):
    provider: Annotated[Provider, BeforeValidator(_lower)] = "none"
    model: str | None = None
    base_url: Annotated[str, AfterValidator(_web_address)] | None = None
    timeout: Seconds = 15
    prompt_tokens: Annotated[int, Field(ge=500)] = 3000
    skill_tokens: Annotated[int, Field(ge=500)] = 32_000
    answer_tokens: PositiveInt = 2048
    rounds: PositiveInt = 6
    tokenizer: str = "gpt2"
    effort: Effort | None = None
    reading_effort: Effort | None = None
    thinking_tokens: Annotated[int, Field(ge=0)] | None = None
    extra_body: Annotated[dict[str, Any], BeforeValidator(_request_fields)] = Field(default_factory=dict)


class StoreConfig(Frozen):
    url: str = ".skill-md/store.db"
    conversation_minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 60
    log_days: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 120


class ApiKey(Frozen):
    key: Annotated[str, AfterValidator(_variable)]
    roles: Names = ()
    speaks_for_users: bool = False
    operator: bool = False
    requires_conversation: bool = False


class ServerConfig(Frozen):
    keys: dict[str, ApiKey] = Field(default_factory=dict)
    requests_per_minute: PositiveInt | None = None
    body_bytes: PositiveInt = 1024 * 1024
    upload_bytes: PositiveInt = 32 * 1024 * 1024
    open_turns: PositiveInt = 1000
    shutdown_seconds: Seconds = 25


class CheckConfig(Frozen):
    ignore: Names = ()


class Limits(Frozen):
    skill_bytes: PositiveInt = 1024 * 1024
    message_characters: PositiveInt = 100_000
    regex_ms: PositiveInt = 100
    history_characters: PositiveInt = 500
    result_characters: PositiveInt = 8000
    runs_per_minute: PositiveInt | None = None
    response_bytes: PositiveInt = 1024 * 1024
    result_bytes: PositiveInt = 10 * 1024 * 1024
    import_seconds: Seconds = 30
    file_bytes: PositiveInt = 10 * 1024 * 1024
    files: PositiveInt = 20
    workers: PositiveInt = 8
    worker_megabytes: Annotated[int, Field(ge=100)] = 1024


class Config(Frozen):
    skills: Folders = ("skills",)
    tools: Folders = ("tools",)
    agent_skills: bool = False
    groups: Names = ()
    language: Annotated[str, AfterValidator(language_code)] = "en"
    timezone: ZoneInfo | None = None
    date_order: Annotated[Literal["mdy", "dmy"], BeforeValidator(_lower)] | None = None
    versions: dict[str, Annotated[dict[str, float], BeforeValidator(_shares)]] = Field(default_factory=dict)
    defaults: dict[str, dict[str, Annotated[str, BeforeValidator(_as_text)]]] = Field(default_factory=dict)
    tool_settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    services: dict[str, Service] = Field(default_factory=dict)
    handoff: str | None = None
    routing: RoutingConfig = Field(default_factory=RoutingConfig)
    llm: LlmConfig = Field(default_factory=LlmConfig)
    store: StoreConfig = Field(default_factory=StoreConfig)
    server: ServerConfig = Field(default_factory=ServerConfig)
    check: CheckConfig = Field(default_factory=CheckConfig)
    limits: Limits = Field(default_factory=Limits)

    @property
    def skill_folders(self) -> tuple[str, ...]:
        return (*self.skills, *(AGENT_FOLDERS if self.agent_skills else ()))


def read_project(path: Path) -> tuple[Path, Config]:
    """The project's folder and settings, from its config file or its folder."""
    file = path / "config.yaml" if path.is_dir() else path
    root = file.parent.resolve()
    if path.is_dir() and not file.exists():
        if (path / "config.yml").exists():
            raise ProjectError("config.yml is not read. Rename it to config.yaml.")
        if not (path / "skills").is_dir():
            raise ProjectError(f"{root} has no config.yaml and no skills folder. `skill-md init` starts a project.")
        return root, Config()
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ProjectError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise ProjectError(f"{file} can't be read: {error.strerror}.") from None
    return root, parse_config(text, str(file))


def parse_config(text: str, file: str) -> Config:
    """The settings in a config file's text. Raises ProjectError, with the line of each slip."""
    lines = text.replace("\u00a0", " ").replace("\u3000", "  ").expandtabs(2).split("\n")
    for number, line in enumerate(lines, 1):
        if line.startswith("```"):
            raise ProjectError(f"{file}:{number}: ``` is Markdown, not YAML. Remove this line.")
        # YAML takes these for text, so the setting would be misread or blamed for something else.
        if slip := next((mark for mark in "：“”‘’" if mark in line.partition("#")[0]), None):
            raise ProjectError(f"{file}:{number}: {slip} is not YAML. Type a plain colon and space, or plain quotes.")
    try:
        top = read_yaml("\n".join(lines))
    except YamlError as error:
        hint = " Some lines are indented with tabs: use spaces." if re.search(r"(?m)^ *\t", text) else ""
        raise ProjectError(f"{file}:{error.line}: this is not valid YAML: {error}.{hint}") from None
    try:
        return Config.model_validate({} if top.value is None else top.plain())
    except ValidationError as invalid:
        raise ProjectError("\n".join(_explain(error, top, file) for error in invalid.errors())) from None


def _explain(error: ErrorDetails, top: YamlNode, file: str) -> str:
    """One of pydantic's errors as a sentence, with its file and line."""
    keys = [key for key in error["loc"] if isinstance(key, str)]
    entry = top
    for key in keys:
        entry = entry.value.get(key, entry) if isinstance(entry.value, dict) else entry
    name = ".".join(keys)
    place = f"{file}:{entry.line}"
    why = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "model_type":
        return f"{place}: {name or 'the file'} should hold `name: value` lines, with a space after each colon."
    if error["type"] == "missing":
        return f"{place}: {'.'.join(keys[:-1])} needs {keys[-1]}."
    if error["type"] == "extra_forbidden" and keys[0] == "services":
        return f"{place}: {name} is not a setting. A service has {', '.join(Service.model_fields)}."
    if keys[:2] == ["server", "keys"]:  # what stands here may be a key, so it is not quoted
        unknown = f"is not a setting. A key has {', '.join(ApiKey.model_fields)}"
        return f"{place}: {name} {unknown if error['type'] == 'extra_forbidden' else why}."
    if error["type"] != "extra_forbidden":
        if error["type"] in _EXPECTED:
            why = _EXPECTED[error["type"]].format(unit=next((unit for unit in _UNITS if unit in name), "seconds"))
        return f"{place}: {name} can't be {error['input']!r}: {why}."
    if "key" in name.lower() and keys[0] != "server":
        return f"{place}: {name} is not a setting. Keys come from ANTHROPIC_API_KEY or OPENAI_API_KEY."
    return f"{place}: {name} is not a setting. {_suggestion(name)}"


def _suggestion(name: str) -> str:
    """A sentence that names the setting that an unknown one may be meant as, or else them all."""
    known = setting_names()
    meant = [each for each in known if each.endswith(f".{name}")] or difflib.get_close_matches(name.lower(), known, 1)
    if not meant:
        return f"The settings are {', '.join(known)}."
    section, _, leaf = meant[0].rpartition(".")
    spelling = f"`{leaf}:`, indented under `{section}:`" if section else f"`{leaf}:`"
    return f"Did you mean {spelling}?"


def setting_names() -> list[str]:
    """The name of every setting and of every section of them, as in `llm` and `llm.model`."""
    names = []
    for name, value in Config():
        names += [name, *(f"{name}.{inner}" for inner, _ in value)] if isinstance(value, Frozen) else [name]
    return names
