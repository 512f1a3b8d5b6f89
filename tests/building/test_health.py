from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from cfrecommend.building import health
from cfrecommend.building.rebuild import rebuild
from cfrecommend.models import Build, Event, Fault, ItemSimilarity, Job, Tuning
from cfrecommend.store import live


def status(*args):
    out = StringIO()
    try:
        call_command("cfrecommend_status", *args, stdout=out)
    except CommandError as error:
        return error.returncode, out.getvalue()
    return 0, out.getvalue()


def alarms():
    return [problem.code for problem in health.problems() if problem.severity != "info"]


def ago(**span):
    return timezone.now() - timedelta(**span)


def test_a_new_install_is_told_its_next_steps(db):
    code, text = status()
    assert code == 2
    assert "cfrecommend_import" in text
    assert "cfrecommend_rebuild" in text


def test_a_lack_of_data_is_told_without_alarm(built):
    code, text = status()
    assert code == 0
    assert "52 events" in text
    assert "no product views" in text


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("stale", lambda: Build.objects.update(started=ago(days=3))),
        ("held", lambda: Event.objects.all().delete() and rebuild()),
        ("failed", lambda: Job.objects.create(kind="rebuild", state="running", heartbeat=ago(minutes=1))),
        ("failed", lambda: Job.objects.create(kind="refresh", state="failed", error="Disk full")),
        ("no_worker", lambda: Job.objects.create(kind="replay", created=ago(minutes=2))),
        ("pending", lambda: live.announce(pending=Tuning.objects.create())),
        ("fault", lambda: Fault.objects.create(place="track_order", error="OperationalError", count=1)),
    ],
)
def test_each_problem_is_a_warning_with_advice(built, code, cause):
    cause()
    assert alarms() == [code]
    problem = health.problems()[0]
    assert status()[0] == 1
    assert f"{problem.text}\n    {problem.advice}" in status()[1]


@pytest.mark.parametrize(("table", "column"), [(Build, "overview"), (ItemSimilarity, "packed")])
def test_a_damaged_build_is_an_error_that_the_next_refresh_mends(built, table, column):
    table.objects.update(**{column: b"damaged"})
    assert status()[0] == 2
    call_command("cfrecommend_refresh")
    assert status()[0] == 0


def test_faults_pass_with_time_or_when_cleared(built):
    Fault.objects.create(place="track", count=1, time=ago(days=2))
    assert not alarms()
    Fault.objects.create(place="serve", count=1)
    assert status("--clear-faults")[0] == 0


def test_a_missing_table_is_named(transactional_db):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE cfrecommend_event RENAME TO put_aside")
        try:
            code, text = status()
        finally:
            cursor.execute("ALTER TABLE put_aside RENAME TO cfrecommend_event")
    assert code == 2
    assert "cfrecommend_event" in text
    assert "migrate" in text
