"""What a list is made of, and why each product is in it."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

FILLER, MORE, FEATURED, SAME_CATEGORY = "filler", "more", "featured", "same_category"
PADDING = frozenset({FILLER, MORE, SAME_CATEGORY})
UNBACKED = PADDING | {FEATURED}

# Each code's sentence alone, and with the product behind it.
SENTENCES = {
    "best_seller": (_("A best seller"), None),
    "trending": (_("Trending now"), None),
    FILLER: (_("One of our best sellers"), None),
    MORE: (_("More from the shop"), None),
    FEATURED: (_("Featured"), None),
    SAME_CATEGORY: (_("From the same category"), None),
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
        alone, named = SENTENCES.get(self.code, (self.code, None))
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
