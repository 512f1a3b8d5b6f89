"""Writes now if it can. What finds the database locked or down waits in memory, for a thread that tries again."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from django.db import connections

from cfrecommend import limits
from cfrecommend.store import guard
from cfrecommend.store.dialect import connection
from cfrecommend.store.guard import logger
from cfrecommend.store.watchdog import PATIENCE, Stalled

RETRY_EVERY = 0.5  # seconds
LONGEST_TRY = 30


@dataclass(frozen=True)
class Write:
    place: str
    action: Callable[[], object]  # all or nothing
    subject: str | None = None  # writes with the same subject keep their sequence
    repeatable: bool = False  # doing it twice is harmless, so it is retried even when it may have worked


waiting: deque[Write] = deque()
_lock = threading.Lock()
os.register_at_fork(after_in_child=waiting.clear)  # they are the parent's to write


def submit(write: Write) -> None:
    """Never raises."""
    behind = write.subject and waiting and any(earlier.subject == write.subject for earlier in waiting.copy())
    # In the shop's transaction a write gives way to any lock, which is no fault yet.
    if not behind and _finished(write, quiet=connection().in_atomic_block):
        return
    with _lock:
        if len(waiting) >= limits.BACKLOG:
            logger.error("%s is dropped, because %d writes are already waiting", write.place, limits.BACKLOG)
            return
        waiting.append(write)
        if len(waiting) == 1:
            # Not a daemon, so that a process on its way out finishes what it can.
            threading.Thread(target=_drain, name="cfrecommend-backlog", daemon=False).start()


def _finished(write: Write, *, quiet: bool, patience: float | None = None) -> bool:
    """Make one attempt. False if another is called for, which `quiet` does not count as a fault."""
    try:
        with guard.contained(patience), guard.giving_way():
            write.action()
    except Exception as error:
        again = isinstance(error, Stalled) and (write.repeatable or not error.in_doubt)
        if not (again and quiet):
            guard.report(write.place, error)
        return not again
    guard.record_faults()
    return True


def _drain() -> None:
    failures = 0
    try:
        while True:
            # Nobody waits for this thread, so a write that is merely slow gets the time that it needs.
            patience = min(PATIENCE * 2 * (failures + 1), LONGEST_TRY)
            if _finished(waiting[0], quiet=failures > 0, patience=patience):
                failures = 0
                with _lock:
                    waiting.popleft()
                    if not waiting:
                        return
            elif failures > 1 and not threading.main_thread().is_alive():
                logger.error("%d writes are dropped, because the process is ending", len(waiting))
                return
            else:
                failures += 1
                time.sleep(RETRY_EVERY)
    finally:
        connections.close_all()
