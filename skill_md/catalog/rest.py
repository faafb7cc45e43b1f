"""Tools with no Python: `itsm: GET /tickets/{ticket}`. The host is the config's, and values stay data."""

import asyncio
import json
import logging
import re
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from ssl import SSLContext
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from pydantic_core import to_jsonable_python

from skill_md.catalog.tools import RestTool
from skill_md.config import Config, Service, expanded
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, ToolRef
from skill_md.contract.tools import endpoint_of
from skill_md.errors import Base, ProjectError, SkillError
from skill_md.support.files import File
from skill_md.support.templates import evaluate
from skill_md.toolkit import Context, tool

if TYPE_CHECKING:
    import httpx2

MAX_REDIRECTS = 5
# Less than the 5 s of many servers, which may close a connection just as a request is sent on it.
IDLE_SECONDS = 4
SEE_OTHER = 303  # the write was made, and its result is elsewhere
IN_QUERY = ("GET", "DELETE")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_BASES = {
    400: Base.INVALID_PARAMS,
    401: Base.PERMISSION_DENIED,
    403: Base.PERMISSION_DENIED,
    404: Base.NOT_FOUND,
    408: Base.TIMEOUT,
    410: Base.NOT_FOUND,
    422: Base.INVALID_PARAMS,
    429: Base.RATE_LIMITED,
    503: Base.UNAVAILABLE,
    504: Base.TIMEOUT,
}
_UNREADABLE = object()
BODY_LEFT_OUT = "(body left out)"
"""The only field in the result of a write that has worked, and whose reply was too large to read."""
_calling: ContextVar[bool] = ContextVar("calling", default=False)
_clients: dict[asyncio.AbstractEventLoop, tuple["httpx2.AsyncClient", object]] = {}
log = logging.getLogger(__name__)


def rest_tool(named: ToolRef, contract: Contract, config: Config, report: Report) -> RestTool:
    """The tool that calls an endpoint. A service that config.yaml lacks is reported."""
    name, method, path = endpoint_of(named.name) or ("", "", "")
    service = config.services.get(name)
    if not service:
        report.add("service-missing", named.line, word=name, among=config.services)
        service = Service(base_url="http://invalid")
    stated = [name for step in contract.steps if step.tool == named.name for name, _ in step.arguments]
    codes = frozenset(row.code for row in contract.errors)
    takes_files = bool(contract.with_files and not stated)
    endpoint = _Endpoint(service, method, path, codes, config.limits.response_bytes, takes_files)

    @tool(writes=endpoint.writes, idempotent=service.idempotent)
    async def call(ctx: Context, **values: Any) -> Any:
        return await endpoint.call(values, ctx.idempotency_key)

    # A query string ends up in the server's logs, so a secret goes there only when the author puts it there.
    # No file fits there.
    kept_back = contract.secrets | contract.with_files if method in IN_QUERY else frozenset()
    sent = [name for name in contract.by_name if name not in kept_back]
    for fields in (each.fields for each in contract.parameters):
        if any(each.lookup and each.lookup.tool == named.name for each in fields):
            sent += [each.name for each in fields if not each.type.has_files]
    return RestTool(named.name, call, in_path=tuple(_PLACEHOLDER.findall(path)), others=(*sent, *stated))


@dataclass(frozen=True)
class _Endpoint:
    service: Service
    method: str
    path: str
    codes: frozenset[str]
    """The error codes that the skill has a row for."""
    max_bytes: int
    takes_files: bool
    """Whether its body is multipart even where the user has attached nothing."""

    @property
    def writes(self) -> bool:
        return self.method != "GET"

    async def call(self, values: Mapping[str, Any], key: str) -> Any:
        import httpx2

        _calling.set(True)
        client = await _client()
        files = [part for name, value in values.items() for part in _files_in(name, value)]
        request = self._request(client, to_jsonable_python(values, fallback=_name_of), files, key)
        statuses: list[int] = []
        try:
            return await self._exchange(client, request, statuses)
        except Exception as error:
            # Only the service's refusal, or a connection that was never made, shows that nothing was written.
            is_refused = isinstance(error, SkillError | httpx2.ConnectError) and SEE_OTHER not in statuses
            if self.writes and not is_refused:
                raise SkillError(Base.OUTCOME_UNKNOWN, f"{self.method} {self.path}: {type(error).__name__}") from None
            raise

    async def _exchange(self, client: "httpx2.AsyncClient", first: "httpx2.Request", statuses: list[int]) -> Any:
        """Send a request, follow its redirects, and return the result. Each status is added to `statuses`."""
        import httpx2

        request, cookies = first, httpx2.Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            response = await client.send(request, stream=True)
            statuses.append(response.status_code)
            try:
                if not (response.next_request and self._follows(first, response, response.next_request)):
                    return self._result(response, await self._body(response))
            finally:
                await response.aclose()
            request = response.next_request
            cookies.extract_cookies(response)
            cookies.set_cookie_header(request)
        raise self._unclear(Base.UNAVAILABLE, f"more than {MAX_REDIRECTS} redirects")

    def _request(
        self, client: "httpx2.AsyncClient", values: dict[str, Any], files: list[tuple[str, File]], key: str
    ) -> "httpx2.Request":
        try:
            address = expanded(self.service.base_url).rstrip("/")
            headers = {name: expanded(value) for name, value in self.service.headers.items()}
        except ProjectError as error:
            raise SkillError(Base.UNAVAILABLE, str(error)) from None
        # httpx2 would quote such a value, credential and all, in its error.
        if broken := next((name for name, value in headers.items() if not re.fullmatch(r"[ -~]*", value)), None):
            raise SkillError(Base.UNAVAILABLE, f"the header {broken} holds more than printable ASCII")
        path = _PLACEHOLDER.sub(lambda place: _segment(place[1], values.get(place[1])), self.path)
        rest = {name: _whole(value) for name, value in values.items() if f"{{{name}}}" not in self.path}
        headers = {"Accept": "application/json"} | ({"Idempotency-Key": key} if self.writes else {}) | headers
        if self.method not in IN_QUERY and (files or self.takes_files):
            # The service's own Content-Type would lack the boundary.
            headers = {name: value for name, value in headers.items() if name.lower() != "content-type"}
            return client.build_request(self.method, address + path, headers=headers, files=_parts(rest, files))
        if self.method not in IN_QUERY:
            return client.build_request(self.method, address + path, headers=headers, json=rest)
        pairs = _pairs(rest)
        query = ("&" if "?" in path else "?") + urlencode(pairs) if pairs else ""
        return client.build_request(self.method, address + path + query, headers=headers)

    def _follows(self, first: "httpx2.Request", response: "httpx2.Response", following: "httpx2.Request") -> bool:
        """Whether to follow a redirect. None leads to another host.

        After a 301 or 302, a write would go on as a GET and seem to have worked.
        """
        here, there = ((url.scheme, url.host, url.port) for url in (first.url, following.url))
        return here == there and not (self.writes and response.status_code in (301, 302))

    async def _body(self, response: "httpx2.Response") -> Any:
        """The JSON of a response: None when it is empty, and _UNREADABLE when it is something else."""
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > self.max_bytes:
                why = f"the reply is over limits.response_bytes, {self.max_bytes}"
                is_json = content[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[", b'"'))
                # A 200 that is not JSON may be a login page, and `success` needs the body.
                is_done = response.is_success and (is_json or response.status_code != 200) and not self.service.success
                if not (self.writes and is_done):
                    raise self._unclear(Base.INVALID_OUTPUT, why)
                log.warning("%s %s has worked, but %s, and is left out", self.method, self.path, why)
                return {BODY_LEFT_OUT: True}
        try:
            text = content.decode(response.charset_encoding or "utf-8").removeprefix("\ufeff")
            return json.loads(text) if text.strip() else None
        except (ValueError, LookupError, RecursionError):
            return _UNREADABLE

    def _result(self, response: "httpx2.Response", body: Any) -> Any:
        """What the tool returns for a response. Raises SkillError for a failure."""
        status, fields = response.status_code, body if isinstance(body, dict) else {}
        detail = f"{self.method} {self.path} answered {status}"
        if 200 <= status < 300:
            if body is _UNREADABLE and (self.service.success or status == 200 or not self.writes):
                raise self._unclear(Base.INVALID_OUTPUT, f"{detail}, but not in JSON")
            if not self.service.success or (body is None and status == 204) or evaluate(self.service.success, fields):
                return None if body is _UNREADABLE else body
        elif status not in _BASES and not 400 <= status < 500:
            raise self._unclear(Base.UNAVAILABLE, detail)
        named_codes = (str(fields.get(name)).upper() for name in ("error_code", "code", "error") if status < 500)
        code = next((each for each in named_codes if each in self.codes), _BASES.get(status, Base.REJECTED))
        raise SkillError(code, detail, **fields | _retry_after(response.headers.get("retry-after", "")))

    def _unclear(self, base: Base, detail: str) -> SkillError:
        """The error for a reply that does not show what happened. A write may then have been made."""
        return SkillError(Base.OUTCOME_UNKNOWN if self.writes else base, detail)


def _pairs(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The values as the fields of a query or a form. A list repeats its name."""
    lists = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
    return [(name, _text(item)) for name, items in lists.items() for item in items]


def _files_in(name: str, value: Any) -> Iterator[tuple[str, File]]:
    """Each file in a value, with the name of its part: `photos` for every file of that list, or `lines[1].receipt`."""
    if isinstance(value, File):
        yield name, value
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from _files_in(name if isinstance(item, File) else f"{name}[{place}]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _files_in(f"{name}.{key}", item)


def _name_of(value: Any) -> str:
    if not isinstance(value, File):
        raise TypeError(f"a {type(value).__name__} can't be sent")
    return value.name


def _parts(values: Mapping[str, Any], files: list[tuple[str, File]]) -> list[tuple[str, Any]]:
    """The parts of a multipart body. Records go as one part of JSON, in which each file is its name."""
    are_records = {name for name, v in values.items() if isinstance(v, list) and any(isinstance(e, dict) for e in v)}
    others = {name: _text(v) if name in are_records else v for name, v in values.items() if name not in dict(files)}
    texts = [(name, (None, text.encode())) for name, text in _pairs(others)]
    return [*texts, *((name, (file.name, file.content, file.media_type)) for name, file in files)]


def _segment(name: str, value: Any) -> str:
    """A value escaped as one segment of a path."""
    text = "" if value is None else _text(_whole(value))
    if not text.strip("."):  # a server would take these as a step up the path, escaped or not
        raise SkillError(Base.INVALID_PARAMS, f"{name} can't stand in a path")
    return quote(text, safe="")


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _retry_after(header: str) -> dict[str, int]:
    with suppress(ValueError):
        seconds = int(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - time.time()
        return {"retry_after": max(0, round(seconds))}
    return {}


async def _client() -> "httpx2.AsyncClient":
    """The client that all REST tools share. Its connections belong to an event loop, so each loop has its own."""
    loop = asyncio.get_running_loop()
    if loop not in _clients:
        keeper = _kept_open(loop)
        _clients[loop] = await anext(keeper), keeper
    return _clients[loop][0]


async def _kept_open(loop: asyncio.AbstractEventLoop) -> AsyncGenerator["httpx2.AsyncClient", None]:
    """Yield a client, and close it when the loop ends, as a loop closes its generators.

    It has no timeout, since the engine times each call.
    """
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    # No cookie may pass from one user to the next, and no slow service may use up the connections.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=IDLE_SECONDS)
    client = httpx2.AsyncClient(verify=_trusted(), cookies=no_cookies, limits=limits, timeout=None)
    try:
        yield client
    finally:
        del _clients[loop]
        await client.aclose()


@cache
def _trusted() -> SSLContext:
    import httpx2

    # It logs every address, with the users' values in it.
    logging.getLogger("httpx2").addFilter(lambda _: not _calling.get())
    return httpx2.create_ssl_context()
