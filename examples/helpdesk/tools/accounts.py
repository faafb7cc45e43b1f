"""Accounts, kept in memory. The terminal stands in for the employee's phone."""

import hashlib
import secrets

from skill_md import SkillError, tool

CODES: dict[str, str] = {}
PASSWORDS: dict[str, tuple[bytes, bytes]] = {}


def find(employee: str) -> dict:
    return {"sent_to": "your phone ending in 0123"}


@tool(writes=True)
def send_code(employee: str) -> None:
    CODES[employee] = f"{secrets.randbelow(10**6):06}"
    print(f"[Text message to {employee}] Your code is {CODES[employee]}")


def check_code(employee: str, code: str) -> None:
    if CODES.get(employee) != code:
        raise SkillError("WRONG_CODE")


@tool(writes=True)
def set_password(employee: str, code: str, password: str) -> None:
    check_code(employee, code)
    del CODES[employee]
    salt = secrets.token_bytes(16)
    PASSWORDS[employee] = salt, hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=1)
