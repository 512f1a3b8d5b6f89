"""Impressions, clicks, credited orders and revenue, by widget and by day in the shop's time zone."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta

from django.db.models import Count, F, Sum
from django.utils import timezone

from cfrecommend.models import DailyTotal, Order

QUARTER = 900  # seconds; in every time zone, midnight falls on a quarter of an hour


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
    credited = (
        Order.objects.filter(widget__in=widgets, time__gte=midnights[0], refunded=False)
        .annotate(quarter=F("time") - F("time") % QUARTER)
        .values_list("widget", "quarter")
        .annotate(Count("id"), Sum("revenue"))
    )
    for widget, quarter, orders, revenue in credited:
        figures = found[widget, dates[bisect_right(midnights, quarter) - 1]]
        figures.orders += orders
        figures.revenue += revenue
    return {widget: {day: found[widget, day] for day in dates} for widget in widgets}
