"""What the server turns away before the engine sees it. A refusal has a turn's shape, like every other failure."""

from skill_md.errors import HTTP_STATUS, Base, failure
from skill_md.locales import sentence
from skill_md.turn import Status, Turn

# Each code's base, and its status where HTTP has a more exact one than the base's. The words are in web.toml.
CODES: dict[str, tuple[Base, int | None]] = {
    "BAD_REQUEST": (Base.INVALID_PARAMS, None),
    "CONVERSATION_NEEDED": (Base.INVALID_PARAMS, None),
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
    "NOT_FORGOTTEN": (Base.UNAVAILABLE, None),
    "STOPPED": (Base.OUTCOME_UNKNOWN, None),
    "FILE_CHANGED": (Base.REJECTED, 409),
    "FILE_UNUSABLE": (Base.REJECTED, None),
    "FILE_NOT_UTF8": (Base.REJECTED, None),
    "FILE_TOO_LARGE": (Base.REJECTED, 413),
    "NOT_DONE": (Base.REJECTED, None),
    "INTERNAL_ERROR": (Base.INTERNAL_ERROR, None),
}


class Refusal(Exception):
    """Raise this in a route to answer with one of CODES. `facts` fill in the code's words."""

    def __init__(self, code: str, **facts: object) -> None:
        super().__init__(code)
        self.code, self._facts = code, facts
        self._base, status = CODES[code]
        self.status = status or HTTP_STATUS[self._base]

    def turn(self, language: str) -> Turn:
        message = sentence(language, "web", f"refusal.{self.code}", **self._facts)
        return Turn(status=Status.ERROR, reply=message, error=failure(self._base, language, message, code=self.code))
