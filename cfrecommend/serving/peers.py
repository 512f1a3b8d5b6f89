"""Finds one shopper's nearest shoppers on demand, for staff. A build stores them for some shoppers only."""

from collections import Counter
from math import sqrt

from django.db.models import F

from cfrecommend.models import Event, Shopper

# These bound the work, whatever the size of the shop.
LEADS = 20  # of the shopper's products, purchases first, through which others are looked for
TAKEN = 200  # of each lead's latest events
COMPARED = 20  # shoppers
REMEMBERED = 300  # of each shopper's latest events

COUNTED = Event.objects.filter(kind__lte=Event.Kind.SHARE, quantity__gt=F("undone"))


def nearest(shopper: str) -> list[tuple[int, float]]:
    """(shopper id, co-occurrence of the products that they touched), best first."""
    own = Shopper.objects.filter(key=shopper).values_list("id", flat=True).first() or 0
    touched = dict.fromkeys(COUNTED.filter(shopper=own).order_by("-time").values_list("item", "kind")[:REMEMBERED])
    met: Counter[int] = Counter()
    for item, kind in sorted(touched, key=lambda lead: lead[1] != Event.Kind.PURCHASE)[:LEADS]:
        others = COUNTED.filter(item=item, kind=kind).order_by("-id").values_list("shopper", flat=True)[:TAKEN]
        met.update(set(others) - {None, own})
    mine, scores = _products(own), {}
    for other, _ in met.most_common(COMPARED):
        if shared := mine & (theirs := _products(other)):
            scores[other] = len(shared) / sqrt(len(mine) * len(theirs))
    return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))


def _products(shopper: int) -> set[int]:
    """With variants rolled up."""
    latest = COUNTED.filter(shopper=shopper).order_by("-time").values_list("item__parent", "item")[:REMEMBERED]
    return {parent or item for parent, item in latest}
