"""Our numbers for the shop's keys, made on first sight."""

from collections.abc import Collection

from cfrecommend import catalog
from cfrecommend.models import Item, Shopper
from cfrecommend.store.dialect import alias


def item_ids(keys: Collection[str]) -> dict[str, int]:
    """The id of each product key. A new variant is linked to its parent."""
    items = Item.objects.using(alias())
    ids = dict(catalog.matching(items.values_list("key", "id"), "key", keys))
    if new := sorted(set(keys) - ids.keys()):
        parents = catalog.parents(new)
        variants = {key for key in new if key in parents}
        # Parents go first, so that no reader meets a variant without its link.
        plain = sorted((set(new) - variants) | set(parents.values()))
        known = _add_items({key: None for key in plain})
        known |= _add_items({key: known[parents[key]] for key in sorted(variants)})
        ids |= {key: known[key] for key in new}
    return ids


def _add_items(parent_ids: dict[str, int | None]) -> dict[str, int]:
    items = Item.objects.using(alias())
    pairs = items.values_list("key", "id")
    # A refused insert would still use up an id, and arrays are as long as the highest.
    ids = dict(catalog.matching(pairs, "key", parent_ids))
    new = [key for key in parent_ids if key not in ids]
    items.bulk_create([Item(key=key, parent_id=parent_ids[key]) for key in new], ignore_conflicts=True)
    return ids | dict(catalog.matching(pairs, "key", new))


def shopper_ids(keys: Collection[str]) -> dict[str, int]:
    """The id of each shopper key. A guest who has signed in gets the user's."""
    shoppers = Shopper.objects.using(alias())
    rows = shoppers.values_list("key", "id", "merged_into")
    found = list(catalog.matching(rows, "key", keys))
    if new := sorted(set(keys) - {key for key, _, _ in found}):
        shoppers.bulk_create([Shopper(key=key) for key in new], ignore_conflicts=True)
        found += catalog.matching(rows, "key", new)
    return {key: merged_into or own for key, own, merged_into in found}
