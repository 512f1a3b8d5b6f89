"""The nine widgets, declared once. The Python calls, the template tags and the REST paths derive from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from django.utils.translation import gettext_lazy as _

from cfrecommend.serving.reasons import Recommendation

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

NO_CLAIM = _("You may also like")


@dataclass(frozen=True)
class Widget:
    name: str  # also that of the method of engine.answering.ranker.Ranker that ranks it
    subject: Literal["product", "products", "shopper"] | None
    heading: "StrOrPromise"
    padded: bool = False  # whether a short list is filled from best sellers
    plain_heading: "StrOrPromise" = NO_CLAIM

    @property
    def personal(self) -> bool:
        return self.subject == "shopper"

    def heading_for(self, recommendations: Sequence[Recommendation]) -> str:
        """The widget's heading if it is true of every product, or else one that claims nothing."""
        return str(self.heading if all(each.reason.backed for each in recommendations) else self.plain_heading)


WIDGETS = {
    widget.name: widget
    for widget in (
        Widget("also_bought", "product", _("People who bought this also bought"), padded=True),
        Widget("also_viewed", "product", _("People who viewed this also viewed"), padded=True),
        Widget("bought_together", "products", _("Frequently bought together")),
        Widget("similar_to", "product", _("Similar products"), padded=True),
        Widget("recommended_for", "shopper", _("Recommended for you"), True, _("Recommended for you")),
        Widget("buy_again", "shopper", _("Buy again")),
        Widget("recently_viewed", "shopper", _("Recently viewed")),
        Widget("best_sellers", None, _("Best sellers"), plain_heading=_("Our picks")),
        Widget("trending", None, _("Trending now"), True, _("Worth a look")),
    )
}
