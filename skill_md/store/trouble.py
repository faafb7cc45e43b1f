"""The ways in which a turn goes badly. Unlike the rest of the store, this needs no SQLAlchemy."""

from enum import StrEnum, auto


class Trouble(StrEnum):
    """How a turn went badly."""

    NO_SKILL = auto()
    UNCLEAR = auto()
    """The user was asked which skill was meant."""
    PICKED = auto()
    """The answer to that. Its details name that turn under `answers`."""
    UNREAD = auto()
    CORRECTED = auto()
    ABANDONED = auto()
    HANDOFF = auto()
