"""Reads pages and answers as the script does."""

import re

from django.db.models import Sum

from cfrecommend.models import DailyTotal


def text(page):
    return page if isinstance(page, str) else page.content.decode()


def cards(page):
    return re.findall(r'data-cfrecommend-product="([^"]*)"', text(page))


def placeholders(page):
    return re.findall(r'data-cfrecommend-placeholder="([^"]*)"', text(page))


def fill(client, page, **body):
    """The widgets that the script would put in a page's placeholders."""
    body = {"placeholders": placeholders(page), "shown": cards(page)} | body
    return client.post("/recommend/widgets/", body, "application/json").json()["widgets"]


def keys(products):
    return [str(getattr(each, "product", each).pk) for each in products]


def listed(response):
    return [each["product"]["key"] for each in response.json()["results"]]


def send(client, *events, **meta):
    return client.post("/recommend/events/", {"events": events}, "application/json", **meta)


def total(name):
    return DailyTotal.objects.aggregate(sum=Sum(name, default=0))["sum"]
