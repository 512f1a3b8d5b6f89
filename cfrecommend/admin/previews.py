"""What a tuning would do: its lists beside the live ones, and a replay of the shop's latest orders."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from cfrecommend.admin import formats
from cfrecommend.admin.subjects import Subject
from cfrecommend.building import jobs, publishing
from cfrecommend.models import Job, Tuning
from cfrecommend.serving import explain
from cfrecommend.store import live

SHOWN = 8

VERDICTS = {"better": ("good", _("Better")), "worse": ("bad", _("Worse")), "unclear": ("open", _("Too close to tell"))}
RIVALS = {"live": _("Against the live tuning"), "best_sellers": _("Against best sellers")}
TASKS = {
    "discover": _("Suggesting products new to the shopper"),
    "next": _("Predicting the next order, repeats included"),
    "page": _("Completing an order from a product page"),
}


def servable(tuning: Tuning) -> bool:
    """Whether the build that serving would use for this tuning was made with values that suit it."""
    build = publishing.builds().filter(pk=tuning.build_id or live.current().build_id or 0).first()
    return build is not None and publishing.serves(build, tuning)


def readiness(tuning: Tuning) -> dict[str, Any]:
    return {"ready": servable(tuning), "preparing": jobs.latest(Job.Kind.REBUILD, tuning=tuning.pk)}


def side_by_side(subject: Subject, tuning: Tuning) -> dict[str, Any]:
    old, new = (
        [evidence.recommendation for evidence in explain.explain(subject.widget, subject.key, each, SHOWN)]
        for each in (None, tuning)
    )
    places = {each.product.pk: at for at, each in enumerate(old)}
    kept = {each.product.pk for each in new}
    moves = [places[each.product.pk] - at if each.product.pk in places else None for at, each in enumerate(new)]
    return {
        "live": [{**each._asdict(), "dropped": each.product.pk not in kept} for each in old],
        "draft": [
            {**each._asdict(), "new": move is None, "up": max(move or 0, 0), "down": max(-(move or 0), 0)}
            for each, move in zip(new, moves, strict=True)
        ],
        "same": list(places) == [each.product.pk for each in new],
    }


def replayed(report: dict[str, Any]) -> dict[str, Any]:
    """A replay's report in words. Of its measures, the hit rate is the one that needs no explaining."""
    return {
        "verdicts": [(label, *VERDICTS[report["verdicts"][rival]]) for rival, label in RIVALS.items()],
        "tasks": [
            {
                "label": TASKS[name],
                "cases": task["cases"],
                "rates": [_rate(*task["methods"][method]["hit_rate"]) for method in ("tuning", *RIVALS)],
            }
            for name, task in report["tasks"].items()
        ],
    }


def _rate(mean: float, low: float, high: float) -> tuple[str, str]:
    return formats.percent(mean), formats.span(formats.percent(low), formats.percent(high))
