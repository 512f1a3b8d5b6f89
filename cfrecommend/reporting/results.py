"""Impressions, clicks, credited orders and revenue, by widget and by day in the shop's time zone."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta

from django.utils import timezone

from cfrecommend.models import DailyTotal, Event
from cfrecommend.store import dialect

QUARTER = 900  # seconds; in every time zone, midnight falls on a quarter of an hour
# An order `o` of which the shopper has kept something. One without prices has no revenue to show it.
# With EXISTS, PostgreSQL may choose to read every event once.
KEPT = f"""(o.revenue > 0 OR (
    SELECT 1 FROM cfrecommend_event WHERE order_id = o.id AND kind = {Event.Kind.PURCHASE} AND {Event.COUNTS} LIMIT 1
) IS NOT NULL)"""
CREDITED = f"""
    SELECT o.widget, o.time - o.time %% {QUARTER}, COUNT(*), SUM(o.revenue) FROM cfrecommend_order o
    WHERE o.widget IN ({{}}) AND o.time >= %s AND {KEPT} GROUP BY 1, 2"""


@dataclass
class Figures:
    impressions: int = 0
    fallbacks: int = 0
    clicks: int = 0
    orders: int = 0
    revenue: float = 0.0


def today() -> date:
    return datetime.now(timezone.get_default_timezone()).date()


def total(figures: Iterable[Figures]) -> Figures:
    parts = list(figures)
    return Figures(*(sum(getattr(part, field.name) for part in parts) for field in fields(Figures)))


def by_day(widgets: Collection[str], days: int) -> dict[str, dict[date, Figures]]:
    """Each widget's figures for each of the latest days, oldest first. Orders and revenue are net of refunds."""
    dates = [today() - timedelta(days=back) for back in reversed(range(days))]
    midnights = [int(datetime.combine(day, time(), timezone.get_default_timezone()).timestamp()) for day in dates]
    found: dict[tuple[str, date], Figures] = defaultdict(Figures)
    for row in DailyTotal.objects.filter(day__gte=dates[0]):
        found[row.widget, row.day] = Figures(row.impressions, row.fallbacks, row.clicks)
    credited = dialect.query(CREDITED.format(", ".join(["%s"] * len(widgets))), [*widgets, midnights[0]])
    for widget, quarter, orders, revenue in credited:
        figures = found[widget, dates[bisect_right(midnights, quarter) - 1]]
        figures.orders += orders
        figures.revenue += revenue
    return {widget: {day: found[widget, day] for day in dates} for widget in widgets}
