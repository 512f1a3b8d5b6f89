"""What a browser may report: never a purchase, a price, a time or a shopper."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cfrecommend import catalog, identity, limits, tracking
from cfrecommend.api.base import Endpoint
from cfrecommend.api.clients import Client
from cfrecommend.api.fields import ProductKey, Several, Strict, Token
from cfrecommend.reporting import feedback
from cfrecommend.store.guard import guarded

DOING = ("view", "favourite", "favorite", "cart", "share")
UNDOING = ("unfavourite", "unfavorite", "uncart")
NEEDS = dict.fromkeys(DOING + UNDOING, ("product",)) | {"impression": ("token",), "click": ("token", "product")}


class Report(Strict):
    """An impression needs the list's token, a click the token and the product, and any other kind the product."""

    kind = serializers.ChoiceField(list(NEEDS), error_messages={"invalid_choice": _("A browser cannot report this.")})
    product = ProductKey(required=False)
    token = Token(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in NEEDS[attrs["kind"]] if name not in attrs]:
            raise serializers.ValidationError({name: [self.error_messages["required"]] for name in missing})
        if attrs["kind"] == "click" and attrs["product"] not in attrs["token"].products:
            raise serializers.ValidationError({"product": [_("That product was not in the list.")]})
        return attrs


class Batch(Strict):
    events = Several(child=Report(), max_length=limits.BATCH_SIZE)


class EventsEndpoint(Endpoint):
    """Report what the calling shopper did. The answer does not say which events were counted."""

    takes = Batch

    def post(self, request: Request) -> Response:
        client = Client(request)
        reports = self.body()["events"]
        client.spend(len(reports))
        record(self.visit(), client, reports)
        return Response(status=204)


class Guest(serializers.Serializer[Any]):
    guest = serializers.CharField()


class GuestsEndpoint(Endpoint):
    """Get a signed id for a guest whose client keeps no cookies."""

    gives = Guest

    def post(self, request: Request) -> Response:
        return Response({"guest": identity.new_guest_id()})


def record(visit: HttpRequest, client: Client, reports: Sequence[dict[str, Any]]) -> None:
    """Count the reports of a shopper who may be counted, less their client's replays."""
    with guarded("events"):
        if not (identity.counts(visit) and identity.consents(visit)):
            return
        _track(visit, client, [(each["kind"], each["product"]) for each in reports if each["kind"] in DOING + UNDOING])
        for report in reports:
            if report["kind"] == "impression" and client.times_today("impression", report["token"]) == 1:
                feedback.record_impression(report["token"])
            elif report["kind"] == "click":
                shown, product = report["token"], report["product"]
                replayed = client.times_today("click", shown.widget, product) > 1
                feedback.record_click(shown, product, tracking.shopper_key(visit) or None, replayed=replayed)


def _track(visit: HttpRequest, client: Client, events: list[tuple[str, str]]) -> None:
    """A hidden product cannot enter a history this way, though one that has sold out can leave a cart."""
    available = catalog.fetch({key for _, key in events}, catalog.available(visit)) if events else {}
    events = [
        (kind, key)
        for kind, key in events
        if kind in UNDOING
        or (key in available and client.times_today(tracking.KINDS[kind], key) <= limits.EVENT_REPEATS)
    ]
    if events:
        tracking.track_many(visit, events)
