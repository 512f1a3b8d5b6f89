import time
from subprocess import PIPE

import pytest
from django.db.models import Count

from cfrecommend import import_events
from cfrecommend.models import Event, Order
from tests.tracking.processes.crowd import USERS, VIEWS

pytestmark = pytest.mark.system

PROCESSES = 8
VISITS = 125


def test_eight_processes_store_100_000_events_once_during_rebuilds_imports_and_merges(spawn, products, rebuild):
    crowd = [spawn("-m", "tests.tracking.processes.crowd", str(number), str(VISITS)) for number in range(PROCESSES)]
    imports = 0
    while imports < 2 or any(process.poll() is None for process in crowd):
        # The import brings orders that the crowd is reporting too, and events of its own.
        visits = range(min(VISITS, 10 * imports))
        shared = [(f"user-{visit % USERS}", f"shared-{visit}", item) for visit in visits for item in products[2:4]]
        rows = [{"shopper": shopper, "order": order, "item": item.pk} for shopper, order, item in shared]
        import_events(rows + [{"shopper": f"import-{imports}", "item": products[0].pk, "kind": "share"}] * 100)
        imports += 1
        rebuild()
        time.sleep(1)  # leaves the crowd most of a small machine
    assert [process.returncode for process in crowd] == [0] * PROCESSES

    visits = PROCESSES * VISITS
    assert dict(Event.objects.values_list("kind").annotate(Count("pk"))) == {
        Event.Kind.VIEW: visits * VIEWS,
        Event.Kind.PURCHASE: visits * 2 + VISITS * 2,
        Event.Kind.SHARE: imports * 100,
    }
    assert Order.objects.count() == visits + VISITS
    assert not Event.objects.filter(shopper__key__startswith="guest:").exists()


def test_a_custom_user_model_with_uuid_keys(spawn):
    output, _ = spawn("-m", "tests.tracking.processes.club", stdout=PIPE, text=True).communicate(timeout=60)
    assert output.splitlines() == ["[('view', '007'), ('purchase', '007')]", "[]"]
