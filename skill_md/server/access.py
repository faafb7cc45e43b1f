"""Who is calling, and what they may claim."""

import hashlib
import hmac
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

from fastapi import Request

from skill_md.config import ApiKey, ServerConfig, expanded
from skill_md.errors import ProjectError
from skill_md.execution.policies import RateLimit
from skill_md.server.refusals import Refusal
from skill_md.turn.model import Message

REQUESTS_PER_MINUTE = 6000
MIN_KEY_CHARACTERS = 16
MAX_ID_CHARACTERS = 200
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::\d+)?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Client:
    """The holder of a key. With no key it is someone on this machine, who is trusted as standard input is."""

    name: str | None = None
    roles: tuple[str, ...] = ()
    speaks_for_users: bool = True
    is_operator: bool = True
    requires_conversation: bool = False

    def roles_for(self, stated: Sequence[str] | None) -> tuple[str, ...]:
        """Return the roles that a request runs with. A key may leave out roles that it has, and add none."""
        if stated is None:
            return self.roles
        if self.name is not None and not set(stated) <= set(self.roles):
            raise Refusal("ROLE_NOT_HELD")
        return tuple(stated)

    def vouched(self, message: Message) -> dict[str, Any]:
        """Return the message's fields as the engine may trust them, or refuse a claim that this key can't make."""
        if self.name is None:
            return dict(message)
        # Whoever sets the clock gets past every rule about dates.
        if not self.speaks_for_users and (message.user or message.now):
            raise Refusal("NOT_FOR_USERS")
        return dict(message) | {
            "user": message.user if self.speaks_for_users else {"id": self.name},
            "roles": self.roles_for(message.roles if "roles" in message.model_fields_set else None),
            "conversation": self._scoped(message.conversation),
            "id": message.id and self._scoped(message.id),
        }

    def _scoped(self, name: str) -> str:
        """Prefix the id of a conversation or a message with the key's name, so that keys share none.

        No key can spell another's, since a key's name holds neither / nor #.
        """
        scoped = f"{self.name}/{name}"
        return scoped if len(scoped) <= MAX_ID_CHARACTERS else f"{self.name}#{_digest(name).hex()}"


class Gate:
    """Checks the key, the origin and the rate of requests. Each `admit` method raises a Refusal to turn one away."""

    def __init__(self, config: ServerConfig) -> None:
        self._clients: dict[bytes, Client] = {}
        for name, key in config.keys.items():
            client = Client(name, key.roles, key.speaks_for_users, key.operator, key.requires_conversation)
            first = self._clients.setdefault(_digest(_secret(name, key)), client)
            if first is not client:
                raise ProjectError(f"server.keys.{name} has the same value as {first.name}. Give each its own.")
        self.has_keys = bool(self._clients)
        self._per_minute = config.requests_per_minute or (REQUESTS_PER_MINUTE if self.has_keys else None)
        self._rate = RateLimit(self._per_minute)
        self._warned: set[str] = set()

    def admit(self, request: Request) -> Client:
        """Return who is calling, and count the request against their rate."""
        self.admit_anyone(request)
        client = self._holder(request) if self.has_keys else Client()
        if not self._rate.admits(client.name):
            raise Refusal("TOO_MANY_REQUESTS", limit=f"{self._per_minute:,}")
        return client

    def admit_chat(self, client: Client, message: Message, conversation: object) -> bool:
        """Check that a message names its conversation if it must, and return whether strangers may share it.

        `conversation` is as the request gave it, before any default.
        """
        if client.requires_conversation and (conversation is None or not message.conversation.strip()):
            raise Refusal("CONVERSATION_NEEDED")
        if client.name is None or message.user or conversation is not None:
            return False
        if client.name not in self._warned:
            self._warned.add(client.name)
            log.warning(
                "A message with the key %s names no user and no conversation. All such messages are one conversation, "
                "so one visitor's yes can confirm another's request. Send a conversation for each visitor, and set "
                "server.keys.%s.requires_conversation to refuse the rest.",
                client.name,
                client.name,
            )
        return True

    def admit_operator(self, request: Request) -> None:
        if not self.admit(request).is_operator:
            raise Refusal("NOT_OPERATOR")

    def admit_anyone(self, request: Request) -> None:
        """Admit a request that needs no key, such as one for the page's files.

        A browser sends no key by itself, so only a server with none has to mind where a request comes from.
        """
        if not self.has_keys:
            require_local(request)

    def _holder(self, request: Request) -> Client:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        given = _digest(secret.strip())
        holders = [client for digest, client in self._clients.items() if hmac.compare_digest(digest, given)]
        if not holders or scheme.lower() != "bearer":
            raise Refusal("KEY_NEEDED")
        return holders[0]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_local(request: Request) -> None:
    """Refuse other sites' pages, names that were rebound to this machine, and whoever a proxy lets in."""
    headers = request.headers
    host = headers.get("host", "").lower()
    address = _HOST.fullmatch(host)
    is_to_loopback = address and is_loopback(address[1] or address[2])
    is_same_origin = headers.get("origin", f"http://{host}").lower() == f"http://{host}"
    is_proxied = any(name in headers for name in _PROXY_HEADERS)
    if not is_to_loopback or not is_same_origin or is_proxied:
        raise Refusal("NOT_LOCAL")


def _secret(name: str, key: ApiKey) -> str:
    """Return a key's value from the environment. Raises ProjectError for a bad name or a weak value."""
    if not re.fullmatch(r"[\w.@-]{1,100}", name):
        raise ProjectError("A name under server.keys may hold up to 100 letters, digits and the marks . @ - _")
    secret = expanded(key.key)
    if len(secret) < MIN_KEY_CHARACTERS or not re.fullmatch("[!-~]+", secret):
        raise ProjectError(
            f"{key.key} should hold at least {MIN_KEY_CHARACTERS} ASCII characters and no space. "
            "`openssl rand -hex 24` makes a key."
        )
    return secret


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
