"""Finds the shop's own products and users behind the values in the `item` and `shopper` columns."""

from contextlib import suppress
from functools import cache
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import FieldError
from django.db.models import UUIDField
from django.utils.translation import gettext as _

from cfrecommend import catalog, identity, limits
from cfrecommend.conf import conf
from cfrecommend.importing.batch import Batch, Unusable
from cfrecommend.importing.options import Options, UnreadableInput
from cfrecommend.store import forgotten


class Matcher:
    """What it keeps grows with the catalogue and the user table, not with the input."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.products: dict[str, dict[str, str]] = {}  # field -> value -> key
        self.users = cache(_users)

    def __call__(self, batch: Batch) -> None:
        """Leave the keys of products in `item` and those of shoppers in `shopper`."""
        try:
            self._products(batch)
            self._shoppers(batch)
        except FieldError as error:
            raise UnreadableInput(str(error)) from None

    def _products(self, batch: Batch) -> None:
        by_sku = "sku" in batch.columns
        if by_sku:
            batch.columns["item"] = batch.columns.pop("sku")
        field = self.options.item_field or (_sku_field() if by_sku else "pk")
        known = self.products.setdefault(field, {})
        found = catalog.identified_by(field, set(batch["item"]).difference(known))
        known |= {value: key for value, (key, *others) in found.items() if not others and len(key) <= limits.KEY_LENGTH}

        def key(value: str) -> str:
            if value in known:
                return known[value]
            if len(found.get(value, ())) > 1:
                raise Unusable(_("several products have this %s") % field)
            if field == "pk" and self.options.keep_unknown:
                with suppress(ValueError):
                    return catalog.key_of(value)
            raise Unusable(_("no product has this %s") % (_("primary key") if field == "pk" else field))

        if all(keys := list(map(known.get, batch["item"]))):
            batch.columns["item"] = keys
        else:
            batch.convert("item", key)

    def _shoppers(self, batch: Batch) -> None:
        field, email = self.options.shopper_field or "pk", get_user_model().get_email_field_name()
        if "email" in batch.columns:
            field, batch.columns["shopper"] = self.options.shopper_field or email, batch.columns.pop("email")
        if field == "pk":
            _respell(batch)
        elif field == email or "mail" in field:
            users = self.users(field, fold=True)
            batch.convert("shopper", lambda address: address and identity.address_key(address))
            _skip_forgotten(batch, "shopper")  # an erased user's address no longer leads to their key
            batch.convert("shopper", lambda address: users.get(address) or address)
        else:
            users = self.users(field, fold=False)
            batch.convert("shopper", lambda name: name and (users.get(name) or identity.named_key(field, name)))
        _skip_forgotten(batch, "shopper")
        if "visitor" in batch.columns:
            _skip_forgotten(batch, "visitor")
        if erased := forgotten.orders(set(filter(None, batch["order"]))):
            reason = _("shopper asked to be forgotten")
            batch.skip((reason if order in erased else None for order in batch["order"]), "")


def _sku_field() -> str:
    return conf().SKU_FIELD or ("sku" if catalog.has_field("sku") else "pk")


def _respell(batch: Batch) -> None:
    """Spell users' keys as tracking does. Anything else is the key of a shopper with no account."""

    def uuid(key: str | None) -> str | None:
        with suppress(ValueError):
            return key and str(UUID(key))
        return key

    if isinstance(get_user_model()._meta.pk, UUIDField):
        batch.convert("shopper", uuid)


def _users(field: str, *, fold: bool) -> dict[str, str | None]:
    """Each user's key by the value of a field, or None where several share it. The field seldom has an index."""
    keys: dict[str, str | None] = {}
    for value, pk in get_user_model()._base_manager.order_by().values_list(field, "pk"):
        if value not in (None, ""):
            name = identity.address_key(str(value)) if fold else str(value)
            keys[name] = None if name in keys else str(pk)
    return keys


def _skip_forgotten(batch: Batch, name: str) -> None:
    if erased := forgotten.shoppers(set(filter(None, batch[name]))):
        reason, rows = _("shopper asked to be forgotten"), zip(batch[name], batch["time"], strict=True)
        batch.skip((reason if (time or 0) <= erased.get(key, -1) else None for key, time in rows), "")
