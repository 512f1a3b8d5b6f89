"""Makes the simulated catalogue's products from its types and collections."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random

from shop_demo.catalogue import COLLECTIONS, TYPES, ProductType
from shop_demo.models import Product

SOLD_OUT = 0.04  # the share of variants


def make_products(random: Random) -> list[Product]:
    """Unsaved products, each parent before its variants."""
    products = []
    for number, kind in enumerate(TYPES.values(), 101):
        for design, product in enumerate(_designs(kind, random), 1):
            product.code = f"{number}{design}"
            variants = [] if kind.editions else _variants(product, random)
            product.stock = sum(variant.stock for variant in variants) if variants else random.randint(40, 200)
            products += [product, *variants]
    return products


def _designs(kind: ProductType, random: Random) -> Iterator[Product]:
    common = {"category_id": kind.category, "drawing": kind.slug}
    for edition, colour in kind.editions.items():
        price = kind.price + random.choice([0, 0, 1]) - Decimal("0.05")
        yield Product(name=f"{edition} {kind.name}", description=kind.text, price=price, colour=colour, **common)
    if not kind.editions:
        for name, collection in COLLECTIONS.items():
            yield Product(
                name=f"{name} {kind.name}",
                description=f"{kind.text} {collection.text}",
                price=Decimal(round(kind.price * collection.markup)),
                pattern=collection.pattern,
                colour=random.choice(collection.colours),
                **common,
            )


def _variants(parent: Product, random: Random) -> list[Product]:
    """One for each of its collection's colours. The first is the one in the parent's picture."""
    colours = next(each.colours for each in COLLECTIONS.values() if each.pattern == parent.pattern)
    shared = {field: getattr(parent, field) for field in ("category_id", "name", "price", "drawing", "pattern")}
    return [
        Product(
            code=f"{parent.code}-{number}",
            parent=parent,
            colour=colour,
            stock=0 if number > 1 and random.random() < SOLD_OUT else random.randint(3, 60),
            **shared,
        )
        for number, colour in enumerate(sorted(colours, key=lambda colour: colour != parent.colour), 1)
    ]
