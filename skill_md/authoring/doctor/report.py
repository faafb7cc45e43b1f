"""Words each trial, with no secret in it."""

import os
import re
from typing import Any
from urllib.parse import unquote

from skill_md.authoring.doctor.trial import Trial
from skill_md.config import Config
from skill_md.locales import sentence

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY")
ADDRESS_VARIABLES = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")
HIDDEN = "***"
MAX_CAUSE = 400
MIN_SECRET = 4


def secrets_of(config: Config) -> list[str]:
    """The secrets that a server's error could repeat, the longest first.

    They are keys, the variables that config.yaml names, and the passwords and query values in addresses.
    """
    variables = (*KEY_VARIABLES, *ADDRESS_VARIABLES, *re.findall(r"\$\{(\w+)\}", config.model_dump_json()))
    values = [os.environ.get(name, "").strip() for name in variables]
    addresses = [*values, config.llm.base_url or "", config.store.url]
    inside = [each for text in addresses for each in re.findall(r"(?<=:)[^:/@]+(?=@)|(?<==)[^&]+", text)]
    extra = [str(value) for name, value in config.llm.extra_body.items() if re.search("(?i)key|secret|auth", name)]
    found = {spelling for each in (*values, *inside, *extra) for spelling in (each, unquote(each), repr(each)[1:-1])}
    return sorted((each for each in found if len(each) >= MIN_SECRET), key=len, reverse=True)


def row_of(trial: Trial, secrets: list[str], language: str) -> dict[str, Any]:
    """A trial as `doctor` gives it in JSON, with these secrets hidden in its cause."""
    cause = trial.cause
    for secret in secrets:
        cause = cause.replace(secret, HIDDEN)
    # Providers quote both ends of a key that they refuse.
    cause = " ".join(re.sub(r"[\w-]*\*{3,}[\w-]*", HIDDEN, cause).split())[:MAX_CAUSE]
    message = sentence(language, "doctor", f"finding.{trial.finding}", setting=trial.setting, **trial.facts)
    return {
        "part": trial.part,
        "status": trial.status,
        "message": message,
        "setting": trial.setting,
        "cause": cause or None,
    }


def lines_of(row: dict[str, Any], language: str) -> list[str]:
    """A row as the terminal shows it, with any cause on a second line."""
    status = sentence(language, "doctor", f"status.{row['status']}")
    line = f"{status}  {row['part']}: {row['message']}"
    return [line, f"      {row['cause']}"] if row["cause"] else [line]
