"""Reads a request: its language, and its JSON body within the limits of size and time."""

import asyncio
import json
import re
from typing import Any, NoReturn, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from skill_md.locales import LANGUAGES
from skill_md.server.refusals import Refusal
from skill_md.values.files import size_in_words

BODY_SECONDS = 30
# A body with files gets a second more for each so many bytes that have arrived.
SLOWEST_UPLOAD = 100_000
MAX_FILES_IN_A_BODY = 10_000
_BASE64 = re.compile(rb'"base64"\s*+:\s*+"[\w+/=\\]*+')
Model = TypeVar("Model", bound=BaseModel)


def language_asked(request: Request, default: str) -> str:
    """Return the first language of Accept-Language that there are words for."""
    tags = request.headers.get("accept-language", "").lower().split(",")
    codes = (tag.partition(";")[0].strip().partition("-")[0] for tag in tags)
    return next((code for code in codes if code in LANGUAGES), default)


async def read_object(request: Request, limit: int, limit_with_files: int = 0) -> dict[str, Any]:
    """Return the request's JSON object, or refuse it.

    It may have `limit` bytes, or `limit_with_files` if only its files take it past `limit`.
    """
    too_large = Refusal("BODY_TOO_LARGE", limit=f"{limit:,}")
    if limit_with_files <= limit:
        return _parsed(await _body(request, limit, too_large))
    upload_too_large = Refusal("UPLOAD_TOO_LARGE", limit=size_in_words(limit_with_files, "en"))
    body = await _body(request, limit_with_files, upload_too_large, usual=limit)
    if len(body) <= limit:
        return _parsed(body)
    return await asyncio.to_thread(_parsed_upload, body, limit, too_large)


def _parsed_upload(body: bytearray, limit: int, too_large: Refusal) -> dict[str, Any]:
    """Parse a body if it is within `limit` apart from its files.

    That is measured first, since parsing takes many times the memory for anything but long texts.
    """
    without_files = len(body)
    for count, file in enumerate(_BASE64.finditer(body), 1):
        without_files -= file.end() - file.start()
        if count > MAX_FILES_IN_A_BODY:
            raise too_large
    if without_files > limit:
        raise too_large
    return _parsed(body)


async def _body(request: Request, limit: int, too_large: Refusal, usual: int | None = None) -> bytearray:
    """Receive a body of at most `limit` bytes in time. Past the `usual` size, one that keeps coming gets longer."""
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > limit:
        raise too_large
    body = bytearray()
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
    """Return the fields as that model. A refusal names the field and never its value, which may be a secret."""
    try:
        return model.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = "".join(f"{str(name)[:100]}: " for name in first["loc"][:1])
        is_unknown = first["type"] == "extra_forbidden"
        why = f"unknown key, expected {', '.join(model.model_fields)}" if is_unknown else first["msg"].lower()
        raise Refusal("BAD_REQUEST", problem=place + why) from None


def _no_constant(name: str) -> NoReturn:
    """Refuse NaN and Infinity, which Python reads although they are not JSON."""
    raise ValueError(name)
