"""Log lines that can be found again by their turn."""

import logging
from collections.abc import MutableMapping
from typing import Any


class TracedLog(logging.LoggerAdapter[logging.Logger]):
    def __init__(self, trace_id: str) -> None:
        super().__init__(logging.getLogger("skill_md"), {"trace_id": trace_id})
        self.trace_id = trace_id

    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[Any, MutableMapping[str, Any]]:
        return f"[{self.trace_id}] {msg}", kwargs
