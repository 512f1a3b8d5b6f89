"""The nine lists."""

from functools import cache
from typing import Any

from django.db.models import Model
from django.utils.cache import patch_cache_control
from django.utils.module_loading import import_string
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cfrecommend import identity, limits, tracking
from cfrecommend.api import access
from cfrecommend.api.base import Endpoint
from cfrecommend.api.fields import CategoryKey, ProductKey, Several
from cfrecommend.conf import conf
from cfrecommend.display import cards
from cfrecommend.display.listing import Listing
from cfrecommend.reporting import experiments
from cfrecommend.serving import arms, serve
from cfrecommend.serving.widgets import Widget
from cfrecommend.store.guard import guarded

PUBLIC_SECONDS = 5


class ListQuery(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=0, max_value=limits.LIST_LENGTH, default=6)
    offset = serializers.IntegerField(min_value=0, max_value=limits.LIST_OFFSET, default=0)
    exclude = Several(child=ProductKey(), max_length=limits.EXCLUSIONS, required=False)
    category = Several(child=CategoryKey(), max_length=limits.LIST_LENGTH, required=False)


class ProductQuery(ListQuery):
    product = ProductKey()


class CartQuery(ListQuery):
    product = Several(child=ProductKey(), min_length=1, max_length=limits.CART_SIZE)


class ShopperQuery(ListQuery):
    repeats = serializers.BooleanField(allow_null=True, required=False)


QUERIES = {None: ListQuery, "product": ProductQuery, "products": CartQuery, "shopper": ShopperQuery}


class ListEndpoint(Endpoint):
    widget: Widget = None  # type: ignore[assignment]  # given to `as_view`

    def get(self, request: Request) -> Response:
        options = dict(_query(QUERIES[self.widget.subject]).run_validation(request.query_params))
        experiment = arms.under_experiment(self.widget)
        per_shopper = self.widget.personal or experiment is not None
        private = per_shopper or isinstance(conf().AVAILABLE, str) or access.closed_to_guests()
        visit = self.visit() if private else request._request
        if per_shopper:
            with guarded("serve"):
                tracking.recognise(visit)
                # A client with neither a cookie nor a guest id would be a new shopper on every call.
                if experiment and identity.known_key(visit) and (shopper := tracking.shopper_key(visit)):
                    experiments.enrol(experiment, shopper)
        subject = visit if self.widget.personal else options.pop("product", None)
        listing = Listing(self.widget, serve(self.widget, subject, request=visit, **options))
        response = Response({"heading": listing.heading, "token": listing.token, "results": self._results(listing)})
        if not private:
            patch_cache_control(response, public=True, max_age=PUBLIC_SECONDS)
        return response

    def _results(self, listing: Listing) -> list[dict[str, Any]]:
        """Scores and counts stay here, since they reveal sales."""
        behind = [each.reason.product for each in listing if each.reason.product is not None]
        products: list[Model] = [*(each.product for each in listing), *behind]
        cards.prefetch(products)
        unique = list(dict.fromkeys(products))
        serializer = import_string(conf().API_PRODUCT_SERIALIZER)(unique, many=True, context={"request": self.request})
        forms = dict(zip(unique, serializer.data, strict=True))
        return [
            {
                "product": forms[product],
                "reason": {"code": reason.code, "text": str(reason), "product": forms.get(reason.product)},
            }
            for product, _, reason in listing
        ]


@cache
def _query(kind: type[ListQuery]) -> ListQuery:
    """Validation keeps no state, and making a serializer's fields costs more than using them."""
    return kind()
