"""Writes now if it can. What finds the database locked or down waits in memory, for a thread that tries again."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from django.db import connections

from cfrecommend import limits
from cfrecommend.store.dialect import connection
from cfrecommend.store.guard import guarded, logger
from cfrecommend.store.watchdog import Stalled, Watch

RETRY_EVERY = 0.5  # seconds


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
    if not behind and _finished(write):
        return
    with _lock:
        if len(waiting) >= limits.BACKLOG:
            logger.error("%s is dropped, because %d writes are already waiting", write.place, limits.BACKLOG)
            return
        waiting.append(write)
        if len(waiting) == 1:
            # Not a daemon, so that a process on its way out finishes what it can.
            threading.Thread(target=_drain, name="cfrecommend-backlog", daemon=False).start()


def _finished(write: Write) -> bool:
    """Make one attempt. False if another is called for."""
    again, ours = False, connection()
    with guarded(write.place):
        try:
            with Watch(ours), ExitStack() as stack:
                if ours.in_atomic_block and getattr(ours, "mysql_is_mariadb", False):
                    stack.enter_context(ours.execute_wrapper(_without_waiting))
                write.action()
        except Stalled as error:
            again = write.repeatable or not error.in_doubt
            raise
    return not again


def _without_waiting(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    """InnoDB ends a deadlock by rolling back a whole transaction, here the shop's. Who never waits is never in one."""
    return execute(sql if "SAVEPOINT" in sql else f"SET STATEMENT innodb_lock_wait_timeout = 0 FOR {sql}", *rest)


def _drain() -> None:
    try:
        while True:
            leaving = not threading.main_thread().is_alive()
            if _finished(waiting[0]):
                with _lock:
                    waiting.popleft()
                    if not waiting:
                        return
            elif leaving:
                logger.error("%d writes are dropped, because the process is ending", len(waiting))
                return
            else:
                time.sleep(RETRY_EVERY)
    finally:
        connections.close_all()
