"""Notices saved files. It polls, which works alike on every system, in containers and on network drives."""

import logging
import threading
import time
from collections.abc import Callable

from skill_md.catalog.loader import Loader, Snapshot

POLL_SECONDS = 0.4
# An editor empties or renames a file on the way to saving it.
SETTLE_SECONDS = 0.1
# A large project is looked at less often, so that looking takes at most this share of the time.
MAX_DUTY = 0.2
log = logging.getLogger(__name__)


class Watcher:
    """Calls `apply` on a thread of its own whenever the project's files have changed and settled."""

    def __init__(self, loader: Loader, apply: Callable[[Snapshot], None]) -> None:
        self._loader, self._apply = loader, apply
        self._stopped, self._applying = threading.Event(), threading.Lock()
        threading.Thread(target=self._watch, name="skill-md watcher", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def catch_up(self) -> None:
        """Apply what is on disk now, and return once that is done."""
        with self._applying:
            if (snapshot := self._loader.look()) != self._loader.seen:
                self._apply(snapshot)

    def _watch(self) -> None:
        pause, last = POLL_SECONDS, None
        while not self._stopped.wait(pause):
            try:
                began = time.monotonic()
                snapshot = self._loader.look()
                pause = max(POLL_SECONDS, (time.monotonic() - began) / MAX_DUTY)
                if snapshot != self._loader.seen and snapshot == last:
                    self.catch_up()
                elif snapshot != self._loader.seen:
                    pause = SETTLE_SECONDS
                last = snapshot
            except Exception:
                log.exception("An edit could not be applied")
