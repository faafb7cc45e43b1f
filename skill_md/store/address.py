"""Reads `store.url`. No message quotes it, since it may hold a password."""

import importlib.util
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from skill_md.config import MEMORY
from skill_md.errors import ProjectError

UNREADABLE = (
    "store.url can't be read. Write a file's path, or postgresql://USER:PASSWORD@HOST/DATABASE"
    " with a password's @ as %40 and its % as %25."
)
# Taken for a file, a mistyped address would give each replica a store of its own.
_NO_FILE = re.compile(r"(?i)^[a-z][\w+.-]+[:：]|^postgres(?:ql)?//|\b(?:host|dbname|password) *=|^\$|^$")


def read_url(root: Path, text: str) -> URL:
    """The database that the setting names: `memory`, a file's path under `root`, or a URL."""
    text = text.strip()
    if text.lower() == MEMORY:
        return URL.create("sqlite")
    if "://" not in text and _NO_FILE.search(text):
        raise ProjectError(UNREADABLE)
    try:
        url = make_url(text) if "://" in text else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError):
        raise ProjectError(UNREADABLE) from None
    kind = url.get_backend_name().lower()
    if kind == "sqlite" and not url.host:
        is_file = url.database not in (None, "", ":memory:")
        return URL.create("sqlite", database=str(root / Path(str(url.database)).expanduser()) if is_file else None)
    if kind not in ("sqlite", "postgresql", "postgres"):
        raise ProjectError(f"store.url names {kind}. The store is a SQLite file or PostgreSQL.")
    # A bare @ in a password makes the rest of it the host, which the driver's errors name.
    if kind == "sqlite" or (url.password and "@" in text.split(":", 2)[2].partition("@")[2]):
        raise ProjectError(UNREADABLE)
    if not importlib.util.find_spec("psycopg"):
        raise ProjectError("PostgreSQL needs an extra: pip install '.[postgres]' in skill-md's folder.")
    return url.set(drivername="postgresql+psycopg")
