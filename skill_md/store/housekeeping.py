"""The store's chores between turns. They run on a thread, since the engine's loop may be busy or stand still."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from skill_md.config import StoreConfig
from skill_md.errors import StoreDown
from skill_md.store import expiry, turn_log
from skill_md.store.database import Database
from skill_md.store.statements import Statements
from skill_md.store.turn_log import LogRow

CHORE_SECONDS = 0.25
RENEW_SECONDS = 1.5
SWEEP_SECONDS = 300
MAX_UNLOGGED = 10_000
LOGGED_AT_ONCE = 500
log = logging.getLogger(__name__)
Work = Callable[[Connection], object]


class Housekeeper:
    """Renews this process's leases, writes what was left for later, and deletes what has expired.

    Each chore is safe to do twice, and is tried again until the database is back.
    """

    def __init__(self, database: Database, statements: Statements, config: StoreConfig) -> None:
        self._database, self._sql, self._config = database, statements, config
        self.leases: dict[str, str] = {}
        """The holder of each conversation whose lease is to be renewed, by the conversation's key."""
        self._unsaved: dict[str, Work] = {}
        self._unlogged: deque[LogRow] = deque()
        self._thread = threading.Thread(target=self._keep_house, name="skill-md housekeeping", daemon=True)
        self._closing = threading.Event()
        self._unsaved_lock = threading.Lock()
        self._flush_lock = threading.Lock()
        self._renewed_at = self._swept_at = -float("inf")

    def start(self) -> None:
        """Start the thread, unless it has been started."""
        if not self._thread.ident:
            self._thread.start()

    def stop(self) -> None:
        """Wait for a last round of chores."""
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def save_later(self, key: str, work: Work) -> None:
        """Keep work on a conversation's row until the database takes it."""
        with self._unsaved_lock:
            self._unsaved[key] = work

    def unsaved(self, key: str) -> Work | None:
        return self._unsaved.get(key)

    def mark_saved(self, key: str) -> None:
        with self._unsaved_lock:
            self._unsaved.pop(key, None)

    def log_later(self, row: LogRow) -> None:
        if len(self._unlogged) < MAX_UNLOGGED:
            self._unlogged.append(row)

    def flush(self) -> None:
        """Write all that was left for later. It blocks, so don't call it on the loop."""
        with self._flush_lock:
            self._renew()
            self._save()
            self._log()

    def _keep_house(self) -> None:
        is_last_round = False
        while not is_last_round:
            is_last_round = self._closing.wait(CHORE_SECONDS)
            try:
                self.flush()
                self._sweep()
            except StoreDown as error:
                log.debug("The store is down: %s", error)
            except Exception:
                if not threading.main_thread().is_alive():  # Python is exiting, and nobody closed the store
                    return
                log.exception("The store's housekeeping failed")

    def _save(self) -> None:
        for key, work in self._unsaved.copy().items():
            self._do(work)
            with self._unsaved_lock:
                if self._unsaved.get(key) is work:  # or else a later turn has left work of its own
                    del self._unsaved[key]

    def _log(self) -> None:
        for _ in range(0, len(self._unlogged), LOGGED_AT_ONCE):
            rows = [self._unlogged.popleft() for _ in range(min(LOGGED_AT_ONCE, len(self._unlogged)))]
            try:
                self._do(partial(turn_log.add, rows=rows))
            except StoreDown:
                self._unlogged.extendleft(rows)
                raise

    def _sweep(self) -> None:
        if time.monotonic() - self._swept_at > SWEEP_SECONDS:
            has_more = self._do(partial(expiry.sweep, clock=self._database.now, config=self._config))
            if not has_more:
                self._swept_at = time.monotonic()

    def _do(self, chore: Work) -> object:
        self._renew()  # a long row of chores must not let a lease run out
        return self._database.run_sync(chore, briefly=True)

    def _renew(self) -> None:
        began = time.monotonic()
        if began - self._renewed_at < RENEW_SECONDS:
            return
        if leases := self.leases.copy():
            values = {"keys": [*leases], "holders": [*leases.values()]}
            self._database.run_sync(lambda connection: connection.execute(self._sql.renew, values), briefly=True)
        self._renewed_at = began
