"""Log lines that can be found again by their turn, and that hold none of its secrets."""

import logging
import sys
import traceback
from typing import Any

from skill_md.masking import Secrets


class TracedLog(logging.LoggerAdapter[logging.Logger]):
    def __init__(self, trace_id: str) -> None:
        super().__init__(logging.getLogger("skill_md"), {"trace_id": trace_id})
        self.trace_id, self.secrets = trace_id, Secrets()

    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        if not self.isEnabledFor(level):
            return
        text = logging.LogRecord("", level, "", 0, msg, args, None).getMessage()
        if self.secrets and (info := kwargs.pop("exc_info", None)):
            error = info if isinstance(info, BaseException) else info[1] if isinstance(info, tuple) else sys.exception()
            text += "\n" + "".join(traceback.format_exception(error))
        kwargs["extra"] = self.extra
        self.logger.log(level, "[%s] %s", self.trace_id, self.secrets.masked(text), **kwargs)
