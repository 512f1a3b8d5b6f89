"""Who a request, a user or a key is."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest

Who = HttpRequest | AbstractBaseUser | AnonymousUser | str | int | None

SESSION_KEY = "cfrecommend_guest"


def known_key(who: Who) -> str | None:
    """The key whose history may personalise a list for `who`, or None. It writes nothing and opens no session."""
    if hasattr(who, "META"):  # Django's request, or DRF's wrapper
        return known_key(getattr(who, "user", None)) or getattr(who, "session", {}).get(SESSION_KEY)
    if who is None or isinstance(who, AnonymousUser):
        return None
    return str(getattr(who, "pk", who))
