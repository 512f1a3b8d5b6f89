"""The signed note that travels with a list, so that a browser can report only what it was shown."""

from collections.abc import Iterable
from typing import NamedTuple

from django.core import signing

SALT = "cfrecommend.list"


class Shown(NamedTuple):
    widget: str
    products: list[str]
    padded: bool


def sign(widget: str, products: Iterable[str], padded: bool) -> str:
    """A token for one list. It names no shopper and does not expire, so it is safe in any cache."""
    return signing.Signer(salt=SALT).sign_object([widget, list(products), padded])


def read(token: str) -> Shown:
    """What a token says; ValueError if it is not ours."""
    try:
        return Shown(*signing.Signer(salt=SALT).unsign_object(token))
    except signing.BadSignature as error:
        raise ValueError("The token is not valid.") from error
