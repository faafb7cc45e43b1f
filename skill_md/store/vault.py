"""Encrypts what a waiting request must keep and nobody else may read, such as a password."""

import base64
import hashlib
import logging
import os
import secrets
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

from skill_md.errors import ProjectError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_VARIABLE = "SKILL_MD_STORE_KEY"
MIN_KEY_CHARACTERS = 16
NO_KEY = f"{KEY_VARIABLE} is not set, so a secret lies unencrypted in PostgreSQL while its request waits."
log = logging.getLogger(__name__)


class Vault:
    """Stores a line of JSON in the clear and, where that leaves anything out, the whole encrypted under it."""

    def __init__(self, file: Path | None, *, is_shared: bool) -> None:
        """The key comes from the environment, or else from a file beside the SQLite `file`.

        A store that replicas share has only the first, since each would make a different key.
        """
        self._key = os.environ.get(KEY_VARIABLE, "").strip().encode()
        if 0 < len(self._key) < MIN_KEY_CHARACTERS:
            hint = "as from `openssl rand -hex 32`"
            raise ProjectError(f"{KEY_VARIABLE} should have at least {MIN_KEY_CHARACTERS} characters, {hint}.")
        self._file = None if self._key or not file else file.with_name(f"{file.name}.key")
        self.has_key = bool(self._key) or not is_shared
        self._key = self._key or secrets.token_hex(32).encode()

    def seal(self, whole: str, clear: str) -> str:
        """The text to store for `whole`, of which only `clear` may be readable."""
        if whole == clear or not self.has_key:
            return whole
        return f"{clear}\n{self._cipher().encrypt(whole.encode()).decode()}"

    def open(self, stored: str) -> str:
        """The whole, or what lies in the clear if the key has been lost or changed."""
        clear, _, token = stored.partition("\n")
        if not token:
            return clear
        from cryptography.fernet import InvalidToken

        try:
            return self._cipher().decrypt(token).decode()
        except InvalidToken:
            log.warning("The store's key has changed, so a waiting secret is asked for again")
            return clear

    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        try:  # read each time, so that all processes follow a key that was replaced
            key = _key_in(self._file) if self._file else self._key
        except OSError as error:
            log.warning("%s can't be used, so a waiting secret lasts only as long as this process", error.filename)
            key = self._key
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(key).digest()))


def _key_in(file: Path) -> bytes:
    if not file.exists():
        # Only its owner can read a temporary file. Of processes that link theirs at once, one wins.
        with NamedTemporaryFile(dir=file.parent, buffering=0) as made:
            made.write(secrets.token_hex(32).encode())
            try:
                os.link(made.name, file)
            except FileExistsError:
                log.debug("Another process has made the store's key")
    return file.read_bytes().strip()
