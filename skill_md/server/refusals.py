"""What the server turns away before the engine sees it. A refusal has a turn's shape, like every other failure."""

import asyncio
import json
import re
from typing import Any, NoReturn, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from skill_md.errors import HTTP_STATUS, Base, failure
from skill_md.locales import LANGUAGES, sentence
from skill_md.turn import Status, Turn
from skill_md.values.files import size_in_words

BODY_SECONDS = 30
# A body with files gets a second more for each so many bytes that have arrived.
SLOWEST_UPLOAD = 100_000
MAX_FILES_IN_A_BODY = 10_000
_BASE64 = re.compile(rb'"base64"\s*+:\s*+"[\w+/=\\]*+')
Model = TypeVar("Model", bound=BaseModel)

# Each code's base, and its status where HTTP has a more exact one than the base's. The words are in web.toml.
CODES: dict[str, tuple[Base, int | None]] = {
    "BAD_REQUEST": (Base.INVALID_PARAMS, None),
    "BODY_TOO_LARGE": (Base.INVALID_PARAMS, 413),
    "UPLOAD_TOO_LARGE": (Base.INVALID_PARAMS, 413),
    "BODY_TOO_SLOW": (Base.INVALID_PARAMS, 408),
    "WRONG_METHOD": (Base.INVALID_PARAMS, 405),
    "NOT_FOUND": (Base.NOT_FOUND, None),
    "KEY_NEEDED": (Base.PERMISSION_DENIED, 401),
    "NOT_LOCAL": (Base.PERMISSION_DENIED, None),
    "NOT_FOR_USERS": (Base.PERMISSION_DENIED, None),
    "ROLE_NOT_HELD": (Base.PERMISSION_DENIED, None),
    "NOT_OPERATOR": (Base.PERMISSION_DENIED, None),
    "TOO_MANY_REQUESTS": (Base.RATE_LIMITED, None),
    "TOO_MANY_TURNS": (Base.UNAVAILABLE, None),
    "STOPPED": (Base.OUTCOME_UNKNOWN, None),
    "FILE_CHANGED": (Base.REJECTED, 409),
    "FILE_UNUSABLE": (Base.REJECTED, None),
    "FILE_NOT_UTF8": (Base.REJECTED, None),
    "FILE_TOO_LARGE": (Base.REJECTED, 413),
    "NOT_DONE": (Base.REJECTED, None),
    "INTERNAL_ERROR": (Base.INTERNAL_ERROR, None),
}


class Refusal(Exception):
    def __init__(self, code: str, **facts: object) -> None:
        super().__init__(code)
        self.code, self._facts = code, facts
        self._base, status = CODES[code]
        self.status = status or HTTP_STATUS[self._base]

    def turn(self, language: str) -> Turn:
        message = sentence(language, "web", f"refusal.{self.code}", **self._facts)
        return Turn(status=Status.ERROR, reply=message, error=failure(self._base, language, message, code=self.code))


def language_asked(request: Request, default: str) -> str:
    """The first of Accept-Language that there are words for."""
    tags = request.headers.get("accept-language", "").lower().split(",")
    codes = (tag.partition(";")[0].strip().partition("-")[0] for tag in tags)
    return next((code for code in codes if code in LANGUAGES), default)


async def read_object(request: Request, limit: int, with_files: int = 0) -> dict[str, Any]:
    """`with_files` is the limit for a body whose files take it past the other."""
    too_large = Refusal("BODY_TOO_LARGE", limit=f"{limit:,}")
    if with_files <= limit:
        return _parsed(await _body(request, limit, too_large))
    body = await _body(request, with_files, Refusal("UPLOAD_TOO_LARGE", limit=size_in_words(with_files, "en")), limit)
    if len(body) <= limit:
        return _parsed(body)

    def parsed() -> dict[str, Any]:
        rest = len(body)
        for count, file in enumerate(_BASE64.finditer(body), 1):
            rest -= file.end() - file.start()
            if count > MAX_FILES_IN_A_BODY:
                raise too_large
        if rest > limit:  # before parsing, which takes many times the memory for anything but long texts
            raise too_large
        return _parsed(body)

    return await asyncio.to_thread(parsed)


async def _body(request: Request, limit: int, too_large: Refusal, usual: int | None = None) -> bytearray:
    """Past the `usual` size, a body that keeps coming gets more time."""
    stated, body = request.headers.get("content-length", ""), bytearray()
    if stated.isdecimal() and int(stated) > limit:
        raise too_large
    deadline = asyncio.get_running_loop().time() + BODY_SECONDS
    try:
        async with asyncio.timeout_at(deadline) as timeout:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
                if usual and len(body) > usual:
                    timeout.reschedule(deadline + len(body) / SLOWEST_UPLOAD)
    except (TimeoutError, ClientDisconnect):
        raise Refusal("BODY_TOO_SLOW", seconds=BODY_SECONDS) from None
    return body


def _parsed(body: bytearray) -> dict[str, Any]:
    try:
        fields = json.loads(body or b"{}", parse_constant=_no_constant)
        # Half a character, from a cut emoji, could be neither stored nor sent back.
        fields = json.loads(json.dumps(fields, ensure_ascii=False).encode("utf-8", "replace"))
    except (ValueError, RecursionError):
        raise Refusal("BAD_REQUEST", problem="the body is not JSON in UTF-8") from None
    if not isinstance(fields, dict):
        raise Refusal("BAD_REQUEST", problem="the body should be a JSON object")
    return fields


def validated(model: type[Model], fields: dict[str, Any]) -> Model:
    """A refusal names the field and never its value, which may be a secret."""
    try:
        return model.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = "".join(f"{str(name)[:100]}: " for name in first["loc"][:1])
        is_unknown = first["type"] == "extra_forbidden"
        why = f"unknown key, expected {', '.join(model.model_fields)}" if is_unknown else first["msg"].lower()
        raise Refusal("BAD_REQUEST", problem=place + why) from None


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)
