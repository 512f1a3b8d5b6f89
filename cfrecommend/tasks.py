"""Celery tasks. Each is safe to deliver twice, and none needs a result backend.

They import their work when they run, since web processes load this module too.
"""

from typing import Any

from celery import shared_task
from django.db import InterfaceError, OperationalError

from cfrecommend import tracking

# Messages are acknowledged on receipt. A late acknowledgement would bring back, again and again, a task that
# runs out of memory; the lease and the schedule recover from a lost one.
PATIENT: dict[str, Any] = {
    "autoretry_for": (OperationalError, InterfaceError),
    "default_retry_delay": 20,
    "max_retries": 3,
}


@shared_task(ignore_result=True, **PATIENT)
def rebuild() -> None:
    from cfrecommend.building import fanout, rebuild

    rebuild.rebuild(fan_out=fanout.available())


@shared_task(ignore_result=True, **PATIENT)
def relearn() -> None:
    """A rebuild that also learns the weights again."""
    from cfrecommend.building import fanout, rebuild

    rebuild.rebuild(learn=True, fan_out=fanout.available())


@shared_task(ignore_result=True)
def refresh() -> None:
    from cfrecommend.building import fanout, refresh

    refresh.refresh(fan_out=fanout.available())


@shared_task(ignore_result=True, **PATIENT)
def prune() -> None:
    tracking.prune()


@shared_task(ignore_result=True, **PATIENT)
def run_job(job: int) -> None:
    from cfrecommend.building import work

    work.run_job(job)


@shared_task(ignore_result=True)
def build_block(job: int, build: int, size: int, number: int) -> bool:
    """Whether this worker wrote the block, which its log then shows."""
    from cfrecommend.building import fanout

    return fanout.help_with(job, build, size, number)
