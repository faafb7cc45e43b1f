"""One turn: the engine holds the project, a session holds the conversation, and the handler answers the message."""

from skill_md.dialogue.answers import Handoff, Status
from skill_md.dialogue.questions import Option, Question, QuestionKind
from skill_md.turn.model import Candidate, Event, Message, Route, Turn

__all__ = ["Candidate", "Event", "Handoff", "Message", "Option", "Question", "QuestionKind", "Route", "Status", "Turn"]
