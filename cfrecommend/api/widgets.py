"""Fills a page's placeholders for the script."""

from contextlib import suppress

from django.http import HttpRequest
from django.utils import translation
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from cfrecommend import limits, tracking
from cfrecommend.api import events
from cfrecommend.api.base import Endpoint
from cfrecommend.api.clients import Client
from cfrecommend.api.fields import ProductKey, Several, Strict
from cfrecommend.display import placeholders
from cfrecommend.reporting import experiments
from cfrecommend.serving import arms
from cfrecommend.store.guard import guarded


class Page(Strict):
    placeholders = Several(child=serializers.CharField(), max_length=limits.PLACEHOLDERS)
    shown = Several(child=ProductKey(), max_length=limits.EXCLUSIONS, default=list)
    viewed = ProductKey(required=False)


class WidgetsEndpoint(Endpoint):
    schema = None  # it is the script's own
    takes = Page

    def post(self, request: Request) -> Response:
        """The view comes first, so that the widgets already reflect it."""
        page, client, visit = self.body(), Client(request), self.visit()
        if "viewed" in page:
            with suppress(Throttled):  # a client past its rate is not counted, but is still served
                client.spend(1)
                events.record(visit, client, [{"kind": "view", "product": page["viewed"]}])
        shown = list(page["shown"])
        return Response({"widgets": [_fill(text, visit, client, shown) for text in page["placeholders"]]})


def _fill(text: str, visit: HttpRequest, client: Client, shown: list[str]) -> str:
    """One widget. A placeholder that we did not sign, as after a change of SECRET_KEY, gives nothing."""
    if not (waiting := placeholders.read(text, visit)):
        return ""
    shown += waiting.shown
    with guarded("widget"), translation.override(waiting.language):
        if experiment := arms.under_experiment(waiting.placement.widget):
            with suppress(Throttled):
                client.spend(1)
                if shopper := tracking.shopper_key(visit):
                    experiments.enrol(experiment, shopper)
        return waiting.placement.render(visit, shown)
    return ""
