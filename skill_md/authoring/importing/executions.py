"""How another engine ran a skill, its `handler` or its `execution`, as a Tools line and settings."""

import re
from dataclasses import replace
from typing import Any

from skill_md.authoring.importing.documents import mapping, text
from skill_md.authoring.importing.endpoints import PLACEHOLDER, base_url, identifier, tool_line
from skill_md.authoring.importing.escaping import claim_name, slug
from skill_md.authoring.importing.model import LeftOut, Remarks
from skill_md.authoring.importing.schemas import SchemaField
from skill_md.authoring.importing.specs import SkillSpec
from skill_md.catalog.rest import IN_QUERY
from skill_md.catalog.tools import Tool
from skill_md.config import Service
from skill_md.contract.error_rules import MAX_RETRIES
from skill_md.contract.tools import tool_in

_KNOWN_KEYS = {"type", "handler", "endpoint", "url", "method", "timeout_ms", "retry"}
# Each key under `retry` that counts calls, and whether the first call is among them.
_COUNTS = {"max_retries": 0, "retries": 0, "count": 0, "times": 0, "max": 0, "max_attempts": 1, "attempts": 1}
_ENDPOINT = re.compile(r"(?P<origin>(?i:https?)://[^/?]+|\$\{\w+\}|)(?P<path>(?:[/?][^#]*)?)(?:#.*)?")


class Executions:
    """Gives each skill of a file its tool, and collects one service for each host."""

    def __init__(self, name: str) -> None:
        self._name = slug(name)
        self._names: dict[str, str] = {}
        self.services: dict[str, Service] = {}

    def added_to(self, spec: SkillSpec, entry: dict[str, Any], remarks: Remarks) -> SkillSpec:
        """The skill with the tool, the timeout and the retries that its entry states."""
        execution = mapping(entry.get("execution"))
        handler = entry.get("handler") or execution.get("handler")
        if unread := [f"execution.{key}" for key in execution if key not in _KNOWN_KEYS]:
            remarks.add("keys", keys=", ".join(unread))
        if endpoint := text(execution.get("endpoint") or execution.get("url")):
            if handler:
                remarks.add("keys", keys="handler")
            spec = self._with_endpoint(spec, endpoint, text(execution.get("method")).upper(), remarks)
        else:
            spec = _with_handler(spec, handler, remarks)
        retries = _retries(execution.get("retry"), remarks)
        if retries and spec.settings.get("writes"):
            remarks.add("execution.retried_write")
        return replace(spec, settings={**spec.settings, **_timeout(execution, remarks)}, retries=retries)

    def _with_endpoint(self, spec: SkillSpec, endpoint: str, method: str, remarks: Remarks) -> SkillSpec:
        """The skill with a REST tool for this endpoint, whose placeholders become required parameters."""
        if not (parts := _ENDPOINT.fullmatch(endpoint)):
            raise LeftOut("call", call=endpoint)
        if not method:
            remarks.add("execution.no_method")
        method = method or "POST"
        path = re.sub(r"\$?\{\{? *([^{} ]+) *\}\}?|(?<=/):(\w+)", r"{\1\2}", "/" + parts["path"].removeprefix("/"))
        renamed = {name: identifier(name) for name in PLACEHOLDER.findall(path)}
        parameters = {each.name: each for each in spec.parameters}
        for name, spelt in renamed.items():
            parameters[name] = replace(parameters.get(name, SchemaField(name)), name=spelt, required=True)
        for name, each in parameters.items():
            if each.kind == "secret" and method in IN_QUERY and name not in renamed:
                remarks.add("execution.secret", name=name)
        path = PLACEHOLDER.sub(lambda found: f"{{{renamed[found[1]]}}}", path)
        return replace(
            spec,
            tool=tool_line(self._service(parts["origin"]), method, path),
            parameters=list(parameters.values()),
            settings={**spec.settings, **({} if method == "GET" else {"writes": "yes"})},
        )

    def _service(self, origin: str) -> str:
        if origin not in self._names:
            host = re.sub(r"(?i)^https?://(?:.*@)?", "", origin)
            name = self._names[origin] = claim_name(self._name or slug(host) or "api", set(self.services))
            self.services[name] = Service(base_url=base_url(name, origin))
        return self._names[origin]


def _with_handler(spec: SkillSpec, handler: Any, remarks: Remarks) -> SkillSpec:
    """The skill with its Python tool.

    `orders.find`, `tools/orders.py:find` and {module, function} name the same one.
    """
    given = text(handler) or ".".join(text(mapping(handler).get(key)) for key in ("module", "function")).strip(".")
    names = [identifier(each) for each in re.split(r"[./\\:#]+", re.sub(r"\.py\b", "", given)) if each]
    id_as_name = identifier(spec.id)
    if given.endswith(".py"):
        names.append(id_as_name)
    # A tool is a function of a module that lies right in the tools folder.
    tool = ".".join([id_as_name, id_as_name, *names][-2:])
    tool = tool if tool_in(tool) == tool else f"{id_as_name}.run"
    remarks.add("execution.handler" if given else "execution.no_handler", tool=tool, file=tool.split(".")[0])
    if "writes" not in spec.settings:
        writes = any(Tool(each, print).is_named_like_a_write for each in (tool, id_as_name))
        remarks.add("execution.writes" if writes else "execution.reads")
        spec = replace(spec, settings={**spec.settings, **({"writes": "yes"} if writes else {})})
    return replace(spec, tool=tool)


def _timeout(execution: dict[str, Any], remarks: Remarks) -> dict[str, str]:
    given = text(execution.get("timeout_ms"))
    if re.fullmatch(r"[1-9][0-9]{0,7}(?:\.0*)?", given):
        return {"timeout": f"{float(given) / 1000:g}s"}
    if given:
        remarks.add("setting", key="timeout_ms", text=given)
    return {}


def _retries(retry: Any, remarks: Remarks) -> int:
    key = next((key for key in _COUNTS if key in mapping(retry)), "")
    if unread := [f"execution.retry.{each}" for each in mapping(retry) if each != key]:
        remarks.add("keys", keys=", ".join(unread))
    given = text(retry[key] if key else retry).removesuffix(".0")
    is_number = re.fullmatch("[0-9]{1,9}", given)
    count = max(0, int(given) - _COUNTS.get(key, 0)) if is_number else int(given == "true")
    if count > MAX_RETRIES or not (given.isdigit() or given in ("", "true", "false")):
        remarks.add("setting", key="retry", text=given)
    return min(count, MAX_RETRIES)
