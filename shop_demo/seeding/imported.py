"""Fills the shop from a file of real orders: its products, its customers and its history."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from statistics import median_low
from typing import Any
from zlib import crc32

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

import cfrecommend
from shop_demo.catalogue import TYPES
from shop_demo.models import Product, Profile
from shop_demo.pictures import COLOURS

Row = dict[str, Any]

STOCK = 100
PERSONAS = 5
CHARGE = re.compile(r"\b(postage|shipping|fees?|charges?|commission|bad debt)\b|^(carriage|discount|manual|samples)$")
DRAWINGS = {word: kind for kind in TYPES.values() for word in kind.words}
DRAWING_WORD = re.compile(rf"\b({'|'.join(sorted(DRAWINGS, key=len, reverse=True))})s?\b")
PATTERN_WORDS = {"spot": "dots", "dot": "dots", "stripe": "stripes", "rose": "flowers", "flower": "flowers"}
COLOUR_WORDS = {"black": "charcoal", "white": "ivory", "yellow": "mustard", "purple": "plum", "roses": "rose"}


def fill(rows: list[Row]) -> str:
    """Takes the rows of `cfrecommend.read_events`, and says what came of them."""
    products = _products(rows)
    Product.objects.bulk_create(products.values())
    users = _customers(rows)
    _choose_personas(rows, users, products)
    # Each customer now has an account, so that one who signs up later can never be given an imported customer's key.
    summary = cfrecommend.import_events(row | {"shopper": users.get(row["shopper"])} for row in rows)
    return f"{len(products):,} products, {len(users):,} customers and {summary.added:,} events."


def _products(rows: Iterable[Row]) -> dict[str, Product]:
    by_code: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row["item"]:
            by_code[row["item"]].append(row)
    return {code: _product(code, lines) for code, lines in by_code.items()}


def _product(code: str, lines: list[Row]) -> Product:
    """Names and prices vary from line to line, so the usual ones stand. Postage and fees get no stock."""
    sales = [line for line in lines if (line["price"] or 0) > 0]
    names = Counter(line["name"] for line in sales or lines if line["name"])
    name = " ".join(names.most_common(1)[0][0].split())[:200] if names else f"Product {code}"[:200]
    words = name.lower()
    kind = DRAWINGS[max(DRAWING_WORD.findall(words), key=len, default="box")]
    named = (COLOUR_WORDS.get(word, word) for word in re.findall(r"\w+", words))
    return Product(
        code=code,
        name=name.capitalize() if name.isupper() else name,
        price=Decimal(f"{median_low([line['price'] for line in sales] or [0]):.2f}"),
        stock=0 if CHARGE.search(words) else STOCK,
        category_id=kind.category,
        drawing=kind.slug,
        pattern=next((pattern for word, pattern in PATTERN_WORDS.items() if word in words), "plain"),
        colour=next((word for word in named if word in COLOURS), list(COLOURS)[crc32(code.encode()) % len(COLOURS)]),
    )


def _customers(rows: Iterable[Row]) -> dict[str, int]:
    """The key of a new account for each customer. Their own keys may be e-mail addresses, and are not kept."""
    keys = dict.fromkeys(row["shopper"] for row in rows if row["shopper"])
    locked = make_password(None)
    User.objects.bulk_create(
        User(username=f"customer-{number}", first_name=f"Customer {number}", password=locked)
        for number in range(1, len(keys) + 1)
    )
    accounts = dict(User.objects.values_list("username", "pk"))
    return {key: accounts[f"customer-{number}"] for number, key in enumerate(keys, 1)}


def _choose_personas(rows: list[Row], users: dict[str, int], products: dict[str, Product]) -> None:
    """Recent customers with a history short enough to take in, and long enough to learn from."""
    histories: dict[str, list[str]] = defaultdict(list)
    for row in reversed(rows):
        if row["shopper"] and row["item"] and products[row["item"]].stock:
            histories[row["shopper"]].append(row["item"])
    for shopper in sorted(histories, key=lambda key: not 15 <= len(histories[key]) <= 60)[:PERSONAS]:
        usual = Counter(histories[shopper]).most_common(1)[0][0]
        Profile.objects.create(user_id=users[shopper], story=f"Likes “{products[usual].name[:150]}”")
