"""What a list is made of, and why each product is in it."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

FILLER, MORE, FEATURED, SAME_CATEGORY = "filler", "more", "featured", "same_category"
PADDING = frozenset({FILLER, MORE, SAME_CATEGORY})
UNBACKED = PADDING | {FEATURED, "related"}

# Each code's sentence alone, and with the product behind it.
SENTENCES = {
    "also_bought": (_("Bought by the same shoppers"), _("People who bought %(product)s also bought this")),
    "also_viewed": (_("Viewed by the same shoppers"), _("People who viewed %(product)s also viewed this")),
    "bought_together": (_("Often bought together"), _("Often bought with %(product)s")),
    "related": (_("A related product"), _("Related to %(product)s")),
    "similar": (_("A similar product"), _("Similar to %(product)s")),
    "because_bought": (_("Based on what you bought"), _("Because you bought %(product)s")),
    "because_viewed": (_("Based on what you looked at"), _("Because you looked at %(product)s")),
    "bought_before": (_("You have bought this before"), None),
    "considered": (_("You showed interest in this"), None),
    "recently_viewed": (_("You viewed this recently"), None),
    "similar_shoppers": (_("Liked by shoppers with your tastes"), None),
    "category": (_("From a category that you like"), None),
    "profile": (_("Popular with shoppers like you"), None),
    "best_seller": (_("A best seller"), None),
    "trending": (_("Trending now"), None),
    FILLER: (_("One of our best sellers"), None),
    MORE: (_("More from the shop"), None),
    SAME_CATEGORY: (_("From the same category"), None),
    FEATURED: (_("Featured"), None),
}


class Reason(NamedTuple):
    code: str
    product: Any = None  # the product behind the recommendation, if there is one and it may be shown

    @property
    def padded(self) -> bool:
        """Whether the product only fills a short list."""
        return self.code in PADDING

    @property
    def backed(self) -> bool:
        """Whether the evidence bears out the widget's heading."""
        return self.code not in UNBACKED

    def __str__(self) -> str:
        alone, named = SENTENCES[self.code]
        return str(alone if self.product is None or named is None else named % {"product": self.product})


class Recommendation(NamedTuple):
    product: Any  # an instance of the shop's product model
    score: float
    reason: Reason


class Candidate(NamedTuple):
    """A recommendation that has not been checked against stock. Products are keys."""

    key: str
    score: float
    code: str
    source: str | None = None
