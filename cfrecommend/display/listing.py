"""A list as it leaves for a page or an API client."""

from collections.abc import Iterable
from functools import cached_property

from cfrecommend.reporting import tokens
from cfrecommend.serving.reasons import Recommendation
from cfrecommend.serving.widgets import Widget


class Listing(list[Recommendation]):
    """Recommendations, with the heading that is true of them and the token by which they are reported."""

    def __init__(self, widget: Widget, recommendations: Iterable[Recommendation] = ()) -> None:
        super().__init__(recommendations)
        self.widget = widget

    @property
    def keys(self) -> list[str]:
        return [str(each.product.pk) for each in self]

    @property
    def heading(self) -> str:
        return self.widget.heading_for(self)

    @cached_property
    def token(self) -> str:
        return tokens.sign(self.widget.name, self.keys, any(each.reason.padded for each in self))
