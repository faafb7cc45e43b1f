"""One turn: the engine holds the project, a session holds the conversation, and the handler answers the message."""

from skill_md.turn.model import Message, Turn

__all__ = ["Message", "Turn"]
