"""Times each admin page on a generated shop: python -m benchmarks.admin [--events N] [--database postgresql]"""

import argparse
import time
from datetime import timedelta
from statistics import median

from benchmarks import host, shops

PAGES = [
    "dashboard/",
    "results/?days=90",
    "tuning/",
    "tuning/add/",
    "tuning/1/change/?shopper={shopper}",
    "merchandisingrule/",
    "merchandisingrule/add/",
    "evidence/",
    "evidence/?product={product}&missing=7",
    "evidence/?shopper={shopper}&missing=7",
    "evidence/search/product/?term=nowhere",
    "evidence/search/shopper/?term=nobody",
    "associationrule/",
    "associationrule/?q=ba",
    "associationrule/?sort=name",
    "associationrule/export/",
    "experiment/",
    "experiment/1/report/",
    "event/",
    "event/?kind=9",
    "event/?product={product}",
    "event/?shopper={shopper}",
    "itemsimilarity/?page=999999",
    "build/",
    "job/",
]


def add_results() -> None:
    """Move the orders up to today and credit one in five; give each shopper an account; run a four-week experiment."""
    from django.db.models import F, Max
    from django.utils import timezone

    from cfrecommend.models import DailyTotal, Experiment, Order, Tuning
    from cfrecommend.serving.widgets import WIDGETS
    from cfrecommend.store import bulk

    now, started = timezone.now(), timezone.now() - timedelta(days=28)
    shift = int(now.timestamp()) - Order.objects.aggregate(last=Max("time"))["last"]
    Order.objects.update(time=F("time") + shift, revenue=30)
    for number, widget in enumerate(WIDGETS):
        Order.objects.alias(lot=F("id") % (5 * len(WIDGETS))).filter(lot=number).update(widget=widget)
        days = (now.date() - timedelta(days=back) for back in range(365))
        DailyTotal.objects.bulk_create(DailyTotal(day=day, widget=widget, impressions=9000, clicks=400) for day in days)
    Tuning.objects.create(values={"personal_diversity": 0.5})
    Experiment.objects.create(name="Widgets", challenger="nothing", started=started)
    bulk.execute(
        "INSERT INTO cfrecommend_enrolment (experiment_id, shopper_id, challenger, time) "
        f"SELECT 1, id, MOD(id, 20) = 0, {started.timestamp():.0f} FROM cfrecommend_shopper WHERE MOD(id, 10) = 0"
    )
    bulk.execute(
        "INSERT INTO auth_user (id, username, email, password, first_name, last_name, is_superuser, is_staff, "
        "is_active, date_joined) SELECT id, shop_key, shop_key, '', '', '', id = 1, id = 1, TRUE, CURRENT_TIMESTAMP "
        "FROM cfrecommend_shopper"
    )
    host._settle()


def measure() -> None:
    """The first visit and the median of five more, for the busiest product and the busiest shopper."""
    from django.contrib.auth.models import User
    from django.db.models import Count
    from django.test import Client

    from cfrecommend.models import Event

    def busiest(column: str) -> int:
        return Event.objects.values_list(column).annotate(events=Count("*")).order_by("-events")[0][0]

    client, subjects = Client(SERVER_NAME="localhost"), {"product": busiest("item"), "shopper": busiest("shopper")}
    client.force_login(User.objects.get(is_superuser=True))
    client.get("/admin/")  # which loads the URLs and templates, as a process does once
    print("| page | first, ms | then, ms |\n| --- | --- | --- |")
    for page in PAGES:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            assert client.get("/admin/cfrecommend/" + page.format(**subjects)).status_code == 200, page
            times.append(1000 * (time.perf_counter() - start))
        print(f"| {page} | {times[0]:.0f} | {median(times[1:]):.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--database", choices=["sqlite", *host.SERVERS], default="sqlite")
    options = parser.parse_args()
    with host.project(options.database):
        from cfrecommend.building.rebuild import rebuild

        host.fill(shops.generate(options.events))
        rebuild()
        add_results()
        measure()


if __name__ == "__main__":
    main()
