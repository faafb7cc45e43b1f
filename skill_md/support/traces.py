"""What a turn leaves behind: log lines that hold none of its secrets, its calls' times, and OpenTelemetry spans."""

import logging
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from opentelemetry import trace

MAX_CALLS = 200
_tracer = trace.get_tracer("skill_md")


def _exception_in(exc_info: Any) -> BaseException | None:
    """The exception that logging's `exc_info` stands for, in any of its three forms."""
    if isinstance(exc_info, BaseException):
        return exc_info
    return exc_info[1] if isinstance(exc_info, tuple) else sys.exception()


class TracedLog(logging.LoggerAdapter[logging.Logger]):
    """One turn's log. Each line gets the trace id and passes through `mask`, and `calls` lists the spans inside."""

    def __init__(self, trace_id: str, mask: Callable[[str], str] = str) -> None:
        super().__init__(logging.getLogger("skill_md"), {"trace_id": trace_id})
        self.trace_id, self._mask = trace_id, mask
        self.calls: list[dict[str, Any]] = []

    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        if not self.isEnabledFor(level):
            return
        text = logging.LogRecord("", level, "", 0, msg, args, None).getMessage()
        if info := kwargs.pop("exc_info", None):  # as text, so that it is masked too
            text += "\n" + "".join(traceback.format_exception(_exception_in(info))).rstrip()
        kwargs["extra"] = self.extra
        self.logger.log(level, "[%s] %s", self.trace_id, self._mask(text), **kwargs)

    @contextmanager
    def span(self, kind: Literal["turn", "tool", "llm"], name: str = "") -> Iterator[dict[str, Any]]:
        """Times the block as an OpenTelemetry span, and yields a dict for facts about it.

        The facts go to the span and the turn log, so no user's text belongs there.
        """
        facts: dict[str, Any] = {}
        began = time.perf_counter()
        # An exception's own text may hold anything, so only its code is recorded.
        title = f"{kind} {name}".strip()
        with _tracer.start_as_current_span(title, record_exception=False, set_status_on_exception=False) as span:
            try:
                yield facts
            except BaseException as error:
                facts["error"] = str(getattr(error, "code", type(error).__name__))
                raise
            finally:
                if span.is_recording():
                    span.set_attributes({f"skill_md.{key}": fact for key, fact in facts.items() if fact is not None})
                    span.set_attribute("skill_md.trace_id", self.trace_id)
                    if kind == "tool":
                        span.set_attributes({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name})
                    if facts.get("error"):
                        span.set_status(trace.StatusCode.ERROR, facts["error"])
                if kind != "turn" and len(self.calls) < MAX_CALLS:
                    took = round((time.perf_counter() - began) * 1000, 2)
                    self.calls.append({"kind": kind, "name": name, "milliseconds": took, **facts})
