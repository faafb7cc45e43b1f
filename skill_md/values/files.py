"""The type `file`. Its value is a reference to bytes that lie elsewhere."""

import re
from typing import Any

from skill_md.locales import say
from skill_md.support.files import Reference
from skill_md.values.types import BadValue, Conventions, ValueType

_SAME_AS = {"jpeg": "jpg", "tiff": "tif", "html": "htm", "yaml": "yml"}
_OTHER_SPELLING = _SAME_AS | {short: long for long, short in _SAME_AS.items()}
_ENDING = re.compile(r"\*?\.?([a-z0-9]{1,8}(?:\.[a-z0-9]{1,4})?)")
# These pass for endings, and would turn away every real file.
_NO_ENDINGS = ("any", "all", "image", "images", "photo", "photos", "picture", "word", "excel", "etc", "file", "files")


def read_endings(text: str) -> tuple[str, ...] | None:
    """The file endings in a list such as `PDF, .jpg or *.png`. None if it is no such list."""
    words = [word for word in re.split(r"[\s,，、;；/|]+|或", text.lower()) if word not in ("", "or", "and")]
    endings = [match[1] for word in words if word not in _NO_ENDINGS and (match := _ENDING.fullmatch(word))]
    return tuple(dict.fromkeys(endings)) if len(endings) == len(words) else None


def has_ending(value_type: ValueType, name: str) -> bool:
    spellings = (each for ending in value_type.endings for each in (ending, _OTHER_SPELLING.get(ending, ending)))
    return not value_type.endings or name.lower().endswith(tuple(f".{each}" for each in spellings))


def valid_file(value_type: ValueType, raw: Any, conventions: Conventions) -> Reference:
    """The reference, if it is to a file that this caller has attached. Raises BadValue.

    No text is a file, whether it spells a path or a reference.
    """
    if raw not in conventions.files:
        raise BadValue("file")
    if not has_ending(value_type, raw["name"]):
        raise BadValue("ending", name=raw["name"])
    return dict(raw)


def size_in_words(size: int, language: str) -> str:
    for unit, factor in (("MB", 2**20), ("KB", 2**10)):
        if size >= factor:
            return f"{round(size / factor, 1):g} {unit}"
    return say(language, "value.byte" if size == 1 else "value.bytes", count=size)
