"""The shop's users, as the attributes that `SHOPPER_FIELDS` names."""

from collections.abc import Iterator
from hashlib import blake2b

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError

from cfrecommend.conf import conf


def traits(key: str | None = None) -> Iterator[tuple[str, int]]:
    """(shopper key, trait) for one shopper or all. A trait is a stable 63-bit hash of a field and its value."""
    if not (fields := conf().SHOPPER_FIELDS):
        return
    users = get_user_model()._base_manager.order_by()
    if key is not None:
        try:
            users = users.filter(pk=key)
        except (ValueError, ValidationError):  # a guest, or a shopper known only from an import
            return
    for pk, *values in users.values_list("pk", *fields):
        for field, value in zip(fields, values, strict=True):
            if value not in (None, ""):
                yield str(pk), int.from_bytes(blake2b(f"{field}={value}".encode(), digest_size=8).digest()) >> 1
