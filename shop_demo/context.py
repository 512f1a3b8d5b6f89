"""What the header of every page needs."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from shop_demo.cart import Cart
from shop_demo.models import Category, Profile, Source


def shop(request: HttpRequest) -> dict[str, Any]:
    return {
        "cart": lambda: Cart(request),
        "categories": Category.objects.all(),
        "source": Source.objects.first,
        "personas": Profile.personas() if settings.LOCAL_DEMO else None,
    }
