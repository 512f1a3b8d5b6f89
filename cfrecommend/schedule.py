"""A ready schedule for Celery beat. It is safe to import from settings.py."""

from typing import Any

from celery.schedules import crontab

REFRESH_SECONDS = 180


def _entry(task: str, schedule: Any, expires: int) -> dict[str, Any]:
    # A task expires before the next is due, so that a backlog does not run over and over when the workers return.
    return {"task": f"cfrecommend.tasks.{task}", "schedule": schedule, "options": {"expires": expires}}


BEAT_SCHEDULE = {
    "cfrecommend-refresh": _entry("refresh", REFRESH_SECONDS, REFRESH_SECONDS),
    "cfrecommend-prune": _entry("prune", crontab(minute=40, hour=2), 20 * 3600),
    "cfrecommend-rebuild": _entry("rebuild", crontab(minute=10, hour=3, day_of_week="1-6"), 20 * 3600),
    "cfrecommend-relearn": _entry("relearn", crontab(minute=10, hour=3, day_of_week="0"), 20 * 3600),
}
