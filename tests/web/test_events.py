import json
from types import SimpleNamespace

import pytest
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.test import Client

from cfrecommend import identity, limits
from cfrecommend.api import clients
from cfrecommend.models import Click, DailyTotal, Event, Fault
from cfrecommend.reporting import tokens
from tests.shop.models import Product
from tests.web.reading import cards, fill, keys, send, total

EVENTS = "/recommend/events/"


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Keeps a test within one of the limits' minutes."""
    now = SimpleNamespace(seconds=1_800_000_000)
    monkeypatch.setattr(clients, "time", SimpleNamespace(time=lambda: now.seconds))
    return now


@pytest.fixture
def view(products):
    return {"kind": "view", "product": products[0].pk}


@pytest.fixture
def look_and_click(products):
    token = tokens.sign("trending", keys(products[:2]), False)
    return {"kind": "impression", "token": token}, {"kind": "click", "token": token, "product": products[0].pk}


@pytest.mark.parametrize(("peer", "counted"), [("10.0.0.1", 3), ("8.8.8.8", 1)])
def test_returning_guests_count_apart_only_behind_a_proxy(view, look_and_click, peer, counted):
    for _ in range(3):
        browser = Client(REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR="203.0.113.1")
        send(browser, view)
        send(browser, *look_and_click * 2)
    assert DailyTotal.objects.values_list("impressions", "clicks").get() == (counted, counted)


def test_a_batch_is_stored_for_the_caller(products, client, user):
    client.force_login(user)
    kinds = ["view", "cart", "uncart", "favourite", "share"]
    assert send(client, *({"kind": kind, "product": products[0].pk} for kind in kinds)).status_code == 204
    stored = Event.objects.filter(shopper__key=user.pk).order_by("pk")
    assert [event.get_kind_display() for event in stored] == kinds


@pytest.mark.parametrize(
    "change",
    [{"kind": "purchase"}, {"kind": "review"}, {"price": 1}, {"time": 1}, {"shopper": "1"}, {"kind": "click"}],
)
def test_a_browser_is_not_trusted_with_more(change, view, client):
    assert send(client, view, view | change).status_code == 400
    assert not Event.objects.exists()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 204),
        ({"Origin": "http://testserver"}, 204),
        ({}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://blog.testserver"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_shops_own_pages_report_for_a_customer_without_a_csrf_token(headers, status, view, user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    assert send(client, view, headers=headers).status_code == status
    assert Event.objects.count() == (status == 204)


def test_a_csrf_token_serves_too(view, user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    client.cookies["csrftoken"] = "a" * 32
    assert send(client, view, headers={"X-CSRFToken": "a" * 32}).status_code == 204


def test_a_plain_beacon_is_taken_from_the_shops_own_pages_alone(view, client, browser_like):
    body = json.dumps({"events": [view]})
    assert client.post(EVENTS, body, "text/plain", HTTP_SEC_FETCH_SITE="cross-site").status_code == 415
    assert not client.cookies
    assert browser_like().post(EVENTS, body, "text/plain;charset=UTF-8").status_code == 204


@pytest.mark.parametrize("headers", [{"Sec-GPC": "1"}, {"User-Agent": "Googlebot/2.1"}])
def test_those_who_are_not_counted_leave_nothing(headers, view, look_and_click, client):
    assert send(client, view, *look_and_click, headers=headers).status_code == 204
    assert Event.objects.count() == Session.objects.count() == total("impressions") == total("clicks") == 0


def test_a_hidden_product_is_answered_like_one_that_does_not_exist(view, client):
    Product.objects.update(in_stock=False)
    assert send(client, view).status_code == send(client, view | {"product": 999_999}).status_code == 204
    assert not Event.objects.exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("", 400),
        ("[]", 400),
        ("{", 400),
        (b"\xff", 400),
        ("[" * 200_000, 400),
        ('{"events": [{"kind": "view", "product": NaN}]}', 400),
        ('{"events": [{"kind": "\\ud800", "\\ud800": 1}]}', 400),
        ('{"events": [{"kind": "\\ud800"}]}', 400),
        ('{"events": [{"kind": "impression", "token": "forged"}]}', 400),
        (json.dumps({"events": [{"kind": "view", "product": 1}] * (limits.BATCH_SIZE + 1)}), 400),
        (" " * (limits.BODY_SIZE + 1), 413),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_body_is_refused(body, status, db, client):
    assert client.post(EVENTS, body, "application/json").status_code == status


def test_a_click_must_be_on_a_product_of_its_list(look_and_click, products, client):
    assert send(client, look_and_click[1] | {"product": products[5].pk}).status_code == 400


@pytest.mark.parametrize("fresh", [False, True])
def test_replays_do_not_inflate_reports(fresh, look_and_click):
    guest = identity.new_guest_id()
    for number in range(5):
        headers = {"X-Recommend-Guest": identity.new_guest_id() if fresh else guest, "User-Agent": f"Browser {number}"}
        send(Client(), *look_and_click * 2, headers=headers, HTTP_X_FORWARDED_FOR=f"203.0.113.{number}")
    assert (total("impressions"), total("clicks")) == (1, 1)
    assert Click.objects.count() == (5 if fresh else 1)  # guests who share an address still earn their orders


def test_a_token_on_a_cached_page_counts_for_each_shopper(look_and_click, user, client):
    client.force_login(user)
    for shopper in (client, Client(), Client(REMOTE_ADDR="203.0.113.1")):
        send(shopper, *look_and_click)
    assert (total("impressions"), total("clicks")) == (3, 3)


def test_fresh_guest_ids_cannot_heap_events_on_a_product(view, monkeypatch):
    monkeypatch.setattr(limits, "EVENT_REPEATS", 3)
    for _ in range(6):
        send(Client(), view, headers={"X-Recommend-Guest": identity.new_guest_id()})
    assert Event.objects.count() == 3


class TestRate:
    @pytest.fixture(autouse=True)
    def _three_a_minute(self, monkeypatch):
        monkeypatch.setattr(limits, "EVENT_RATE", 3)

    def statuses(self, view, metas):
        return [send(Client(), view, view, **meta).status_code for meta in metas]

    def test_it_counts_events_and_lapses(self, view, client, clock):
        assert self.statuses(view, [{}, {}]) == [204, 429]
        assert send(client, view)["Retry-After"] == "60"
        clock.seconds += 60
        assert send(client, view).status_code == 204

    def test_forwarded_for_does_not_dodge_it(self, view):
        assert self.statuses(view, [{"HTTP_X_FORWARDED_FOR": f"203.0.113.{n}"} for n in (1, 2)]) == [204, 429]

    def test_behind_a_proxy_only_its_own_entry_is_believed(self, view, settings):
        settings.REST_FRAMEWORK = {"NUM_PROXIES": 1}
        chains = ["a, 203.0.113.1", "b, 203.0.113.1", "a, 203.0.113.2"]
        assert self.statuses(view, [{"HTTP_X_FORWARDED_FOR": chain} for chain in chains]) == [204, 429, 204]

    def test_an_ipv6_network_is_one_client(self, view):
        addresses = ["2001:db8::1", "2001:db8::2", "2001:db8:1::1", "::ffff:192.0.2.1", "::ffff:192.0.2.2"]
        assert self.statuses(view, [{"REMOTE_ADDR": each} for each in addresses]) == [204, 429, 204, 204, 204]

    def test_processes_share_it_through_a_cache_that_holds_no_address(self, view, wire):
        wire(API_CACHE="default")
        assert self.statuses(view, [{}]) == [204]
        clients._count_of.cache_clear()
        assert self.statuses(view, [{}]) == [429]
        assert not any("127.0.0.1" in key for key in cache._cache)

    def test_it_survives_a_corrupt_cache(self, view, wire):
        wire(API_CACHE="default")
        send(Client(), view)
        cache._cache.update(dict.fromkeys(cache._cache, b"rubbish"))
        assert self.statuses(view, [{}, {}]) == [204, 429]
        assert Fault.objects.get().place == "cache"

    def test_it_survives_a_broken_cache(self, view, wire, settings):
        settings.CACHES = settings.CACHES | {"broken": {"BACKEND": "django.core.cache.backends.base.BaseCache"}}
        wire(API_CACHE="broken")
        assert self.statuses(view, [{}, {}]) == [204, 429]
        assert Event.objects.exists()

    def test_a_client_past_it_still_gets_widgets(self, built, view, client, render):
        self.statuses(view, [{}, {}])
        assert cards(fill(client, render("{% recommended_for %}"), viewed=view["product"])[0])
