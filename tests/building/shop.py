"""A small history, and ways to look at what has been built from it."""

from cfrecommend.models import AssociationRule, Build, ItemSimilarity, ShopperSimilarity
from cfrecommend.store import live
from tests.factories import buy, make_products


def stock():
    """Twelve products, of which 0 and 1 sell together, as do 2 and 3, and so on."""
    products = make_products(12)
    for number in range(36):
        pair = number % 6 * 2
        buy(f"s{number}", *products[pair : pair + 2])
    return products


def rows(build=None):
    """All that a build holds, by default the live one."""
    build = Build.objects.get(pk=(build or live.current().build).pk)
    products = ItemSimilarity.objects.filter(build=build).values_list("item", "packed")
    shoppers = ShopperSimilarity.objects.filter(build=build).values_list("shopper", "packed")
    return {
        "products": {item: bytes(packed) for item, packed in products},
        "shoppers": {shopper: bytes(packed) for shopper, packed in shoppers},
        "rules": sorted(AssociationRule.objects.filter(build=build).values_list("antecedent", "consequent", "count")),
        "coverage": build.summary["coverage"],
    }


def builds_with_rows():
    tables = ItemSimilarity, ShopperSimilarity, AssociationRule
    return {build for table in tables for build in table.objects.values_list("build", flat=True)}


def once_at(stage, action):
    """A progress listener that acts the first time that a rebuild reaches a stage."""
    pending = [action]
    return lambda reached, fraction: reached == stage and pending and pending.pop()()


def shown(recommendations):
    return [each.product for each in recommendations if not each.reason.padded]
