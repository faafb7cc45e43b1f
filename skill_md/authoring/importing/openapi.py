"""An OpenAPI 3 document, as a skill for each chosen operation and the services that they call."""

from collections.abc import Iterator
from typing import Any

from skill_md.authoring.importing.documents import listed, mapping, resolved, text
from skill_md.authoring.importing.endpoints import PLACEHOLDER, base_url, variable
from skill_md.authoring.importing.escaping import claim_name, slug
from skill_md.authoring.importing.model import MAX_SKILLS, Imported, LeftOut, Options, Remarks
from skill_md.authoring.importing.operations import Operation, spec_of
from skill_md.authoring.importing.specs import write_skill
from skill_md.authoring.reports.escaping import one_line
from skill_md.config import Service
from skill_md.contract.findings import closest
from skill_md.locales import did_you_mean, language_of

MAX_UNCHOSEN = 10
"""With more operations than these, some have to be chosen."""
_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "query")


def from_openapi(document: dict[str, Any], stem: str, options: Options, remarks: Remarks) -> Imported:
    """Import the chosen operations. If there are many and none was chosen, only list them."""
    version = text(document.get("openapi") or document.get("swagger"))
    if version.split(".")[0] != "3":
        raise remarks.refusal("swagger", version=version)
    operations = list(_operations(document, remarks))
    if not operations:
        raise remarks.refusal("no_operations")
    if len(operations) > MAX_UNCHOSEN and not (options.operations or options.everything):
        return Imported(choices=tuple(map(_listing_line, operations)))
    chosen = _chosen(operations, options.operations, remarks) if options.operations else operations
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
            files.append(write_skill(spec_of(operation, document, service, language, here), here))
        except LeftOut as why:
            here.leave_out(why)
    return Imported(tuple(files), services.entries)


def _operations(document: dict[str, Any], remarks: Remarks) -> Iterator[Operation]:
    taken: set[str] = set()
    for path, item in mapping(document.get("paths")).items():
        path_item = resolved(item, document, remarks) if path.startswith("/") else {}
        for method, definition in path_item.items():
            if method in _METHODS and isinstance(definition, dict):
                skill = slug(text(definition.get("operationId"))) or slug(f"{method} {path}")
                yield Operation(claim_name(skill, taken), method.upper(), path, definition, path_item)


def _listing_line(operation: Operation) -> str:
    tags = "".join(f" [{each}]" for each in operation.tags)
    return one_line(f"{operation.id}  {operation.method} {operation.path}{tags}  {operation.summary}")


def _chosen(operations: list[Operation], wanted: tuple[str, ...], remarks: Remarks) -> list[Operation]:
    def names(each: Operation) -> set[str]:
        known = (each.id, text(each.definition.get("operationId")), f"{each.method} {each.path}", *each.tags)
        return {name.lower() for name in known}

    asked = {" ".join(each.lower().split()): each for each in wanted}
    known = set().union(*map(names, operations))
    if unknown := [name for name in asked if name not in known]:
        meant = did_you_mean(remarks.language, closest(unknown[0], known))
        raise remarks.refusal("operation", name=asked[unknown[0]], meant=meant)
    return [each for each in operations if names(each) & asked.keys()]


class _Services:
    """Collects a service for each address and way to sign in. Most documents need only one."""

    def __init__(self, document: dict[str, Any], name: str) -> None:
        self._document, self._name = document, name
        self._names: dict[tuple[str, tuple[tuple[str, str], ...]], str] = {}
        self.entries: dict[str, Service] = {}

    def name_for(self, operation: Operation, remarks: Remarks) -> str:
        """The name of the service that this operation goes through, which is added if it is new."""
        address, headers = self._address(operation), self._headers(operation, remarks)
        # An operation that is open to all can go through the service that signs in.
        usual = self._auth_headers(self._document.get("security"), remarks.at("")) or {}
        if not headers and address == self._address(None):
            headers = usual
        key = address, tuple(headers.items())
        if key not in self._names:
            name = self._names[key] = claim_name(self._name, set(self.entries))
            self.entries[name] = Service(base_url=base_url(name, address), headers=headers)
        return self._names[key]

    def _address(self, operation: Operation | None) -> str:
        servers = operation and (operation.definition.get("servers") or operation.path_item.get("servers"))
        server = mapping(next(iter(listed(servers or self._document.get("servers"))), None))
        defaults = {name: text(mapping(each).get("default")) for name, each in mapping(server.get("variables")).items()}
        return PLACEHOLDER.sub(lambda found: defaults.get(found[1], found[0]), text(server.get("url")))

    def _headers(self, operation: Operation, remarks: Remarks) -> dict[str, str]:
        security = operation.definition.get("security", self._document.get("security"))
        if (headers := self._auth_headers(security, remarks)) is None:
            remarks.add("operation.security", names=", ".join(mapping(listed(security)[0])))
        return headers or {}

    def _auth_headers(self, security: Any, remarks: Remarks) -> dict[str, str] | None:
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
    """Whether this can be the name of a header or a cookie."""
    return name.isascii() and name.translate(str.maketrans("", "", "-_.")).isalnum()
