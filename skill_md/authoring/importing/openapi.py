"""An OpenAPI 3 document, as a skill for each chosen operation and the services that they call."""

from collections.abc import Iterator
from typing import Any

from skill_md.authoring.importing.documents import listed, mapping, resolved, text
from skill_md.authoring.importing.endpoints import PLACEHOLDER, base_url, variable
from skill_md.authoring.importing.escaping import slug, unused
from skill_md.authoring.importing.model import MAX_SKILLS, Imported, LeftOut, Options, Remarks
from skill_md.authoring.importing.operations import Operation, outline_of
from skill_md.authoring.importing.outlines import written
from skill_md.authoring.reports.escaping import one_line
from skill_md.config import Service
from skill_md.contract.findings import closest
from skill_md.locales import did_you_mean, language_of

FEW = 10
"""With more operations than these, some have to be chosen."""
_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "query")


def from_openapi(document: dict[str, Any], stem: str, options: Options, remarks: Remarks) -> Imported:
    version = text(document.get("openapi") or document.get("swagger"))
    if version.split(".")[0] != "3":
        raise remarks.refusal("swagger", version=version)
    every = list(_operations(document, remarks))
    if not every:
        raise remarks.refusal("no_operations")
    if len(every) > FEW and not (options.operations or options.everything):
        return Imported(choices=tuple(map(_line, every)))
    chosen = _chosen(every, options.operations, remarks) if options.operations else every
    if len(chosen) > MAX_SKILLS:
        raise remarks.refusal("skills", count=f"{MAX_SKILLS:,}")
    if document.get("webhooks"):
        remarks.add("keys", keys="webhooks")
    title = " ".join(text(mapping(document.get("info")).get("title")).lower().split()[:3])
    name = slug(options.name) or slug(title if title.isascii() else "") or slug(stem) or "api"
    services, files = _Services(document, name), []
    prose = " ".join(each.summary or each.description for each in chosen[:100])
    for operation in chosen:
        here = remarks.at(operation.id)
        language = language_of(operation.summary or operation.description) or language_of(prose) or options.language
        try:
            service = services.name_for(operation, here)
            files.append(written(outline_of(operation, document, service, language, here), here))
        except LeftOut as why:
            here.leave_out(why)
    return Imported(tuple(files), services.entries)


def _operations(document: dict[str, Any], remarks: Remarks) -> Iterator[Operation]:
    taken: set[str] = set()
    for path, item in mapping(document.get("paths")).items():
        shared = resolved(item, document, remarks) if path.startswith("/") else {}
        for method, own in shared.items():
            if method in _METHODS and isinstance(own, dict):
                skill = slug(text(own.get("operationId"))) or slug(f"{method} {path}")
                yield Operation(unused(skill, taken), method.upper(), path, own, shared)


def _line(operation: Operation) -> str:
    tags = "".join(f" [{each}]" for each in operation.tags)
    return one_line(f"{operation.id}  {operation.method} {operation.path}{tags}  {operation.summary}")


def _chosen(every: list[Operation], wanted: tuple[str, ...], remarks: Remarks) -> list[Operation]:
    def names(each: Operation) -> set[str]:
        known = (each.id, text(each.own.get("operationId")), f"{each.method} {each.path}", *each.tags)
        return {name.lower() for name in known}

    asked, known = {" ".join(each.lower().split()): each for each in wanted}, set().union(*map(names, every))
    for name in asked.keys() - known:
        meant = did_you_mean(remarks.language, closest(name, known))
        raise remarks.refusal("operation", name=asked[name], meant=meant)
    return [each for each in every if names(each) & asked.keys()]


class _Services:
    """One for each address and way to sign in. Most documents need only one."""

    def __init__(self, document: dict[str, Any], name: str) -> None:
        self._document, self._name = document, name
        self._names: dict[tuple[str, tuple[tuple[str, str], ...]], str] = {}
        self.entries: dict[str, Service] = {}

    def name_for(self, operation: Operation, remarks: Remarks) -> str:
        address, headers = self._address(operation), self._headers(operation, remarks)
        # An operation that is open to all can go through the service that signs in.
        usual = self._signing(self._document.get("security"), remarks.at("")) or {}
        if not headers and address == self._address(None):
            headers = usual
        key = address, tuple(headers.items())
        if key not in self._names:
            name = self._names[key] = unused(self._name, set(self.entries))
            self.entries[name] = Service(base_url=base_url(name, address), headers=headers)
        return self._names[key]

    def _address(self, operation: Operation | None) -> str:
        own = operation and (operation.own.get("servers") or operation.shared.get("servers"))
        server = mapping(next(iter(listed(own or self._document.get("servers"))), None))
        defaults = {name: text(mapping(each).get("default")) for name, each in mapping(server.get("variables")).items()}
        return PLACEHOLDER.sub(lambda found: defaults.get(found[1], found[0]), text(server.get("url")))

    def _headers(self, operation: Operation, remarks: Remarks) -> dict[str, str]:
        security = operation.own.get("security", self._document.get("security"))
        if (headers := self._signing(security, remarks)) is None:
            remarks.add("operation.security", names=", ".join(mapping(listed(security)[0])))
        return headers or {}

    def _signing(self, security: Any, remarks: Remarks) -> dict[str, str] | None:
        """The headers of the first requirement that headers can meet. Any one of the requirements is enough."""
        for requirement in listed(security) or [{}]:
            pairs = [self._header(name, remarks) for name in mapping(requirement)]
            if all(pairs):
                return dict(filter(None, pairs))
        return None

    def _header(self, name: str, remarks: Remarks) -> tuple[str, str] | None:
        schemes = mapping(mapping(self._document.get("components")).get("securitySchemes"))
        scheme = resolved(schemes.get(name), self._document, remarks)
        kind, key, how = (text(scheme.get(each)) for each in ("type", "name", "scheme"))
        if kind == "apiKey" and scheme.get("in") == "header" and _is_token(key):
            return key, variable(self._name, key.lower().removeprefix("x-"))
        if kind == "apiKey" and scheme.get("in") == "cookie" and _is_token(key):
            return "Cookie", f"{key}={variable(self._name, key)}"
        if kind in ("oauth2", "openIdConnect") or (kind == "http" and how.lower() == "bearer"):
            return "Authorization", f"Bearer {variable(self._name, 'token')}"
        if kind == "http" and how.lower() == "basic":
            return "Authorization", f"Basic {variable(self._name, 'basic')}"
        return None


def _is_token(name: str) -> bool:
    return name.isascii() and name.translate(str.maketrans("", "", "-_.")).isalnum()
