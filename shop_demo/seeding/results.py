"""Gives the admin's charts a simulated past, and one finished experiment.

A real shop needs none of this: the browser script and `track_order` fill these tables as shoppers come.
"""

from collections import Counter
from datetime import datetime, timedelta

from django.contrib.auth.models import User

from cfrecommend.models import DailyTotal, Enrolment, Experiment, Order, Shopper
from shop_demo.seeding.visits import EXPERIMENT, Visit


def fill(visits: list[tuple[User, Visit]], credits: dict[str, list[str]], now: datetime) -> None:
    seen = Counter((visit.time.date(), widget) for _, visit in visits for widget in visit.seen)
    clicked = Counter((visit.time.date(), widget) for _, visit in visits for widget in visit.clicked)
    DailyTotal.objects.bulk_create(
        DailyTotal(day=day, widget=widget, impressions=count, clicks=clicked[day, widget])
        for (day, widget), count in seen.items()
    )
    for widget, orders in credits.items():
        Order.objects.filter(key__in=orders).update(widget=widget)
    _experiment(visits, now)


def _experiment(visits: list[tuple[User, Visit]], now: datetime) -> None:
    started, ended = (now - timedelta(days=days) for days in EXPERIMENT)
    experiment = Experiment.objects.create(
        name="Do the widgets pay? (simulated)", challenger=Experiment.Challenger.NOTHING, started=started, ended=ended
    )
    shoppers = dict(Shopper.objects.values_list("key", "id"))
    # Backwards, so that each shopper's first visit during the experiment is the one that stays.
    first = {shoppers[str(user.pk)]: visit for user, visit in reversed(visits) if visit.challenger is not None}
    Enrolment.objects.bulk_create(
        Enrolment(
            experiment=experiment, shopper_id=pk, challenger=bool(visit.challenger), time=int(visit.time.timestamp())
        )
        for pk, visit in first.items()
    )
