"""The product or shopper, and the widget, that a page is asked to show a list for."""

from dataclasses import dataclass
from typing import Self

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from cfrecommend.admin import labels, names
from cfrecommend.admin.base import HISTORY, Filters, require
from cfrecommend.admin.pickers import Pick
from cfrecommend.serving.widgets import WIDGETS, Widget


class SubjectForm(Filters):
    product = Pick("product", label=_("Lists about a product"))
    shopper = Pick("shopper", label=_("Lists for a shopper"))


@dataclass(frozen=True)
class Subject:
    product: str | None
    shopper: str | None
    name: str
    widget: Widget
    widgets: list[tuple[str, str]]  # the names and labels of those that suit it

    @classmethod
    def of(cls, request: HttpRequest, form: SubjectForm) -> Self:
        if request.GET.get("shopper"):
            require(request, HISTORY)
        product = form.chosen("product") or None
        shopper = None if product else form.chosen("shopper") or None
        if product:
            name, suited = names.products([product])[product], ["product", "products"]
        elif shopper:
            name, suited = names.shoppers([shopper])[shopper], ["shopper"]
        else:
            name, suited = str(_("A first-time visitor")), []
        widgets = {
            key: widget
            for key, widget in WIDGETS.items()
            if (widget.subject in suited if suited else not widget.subject or (widget.personal and widget.padded))
        }
        widget = widgets.get(request.GET.get("widget", "")) or next(iter(widgets.values()))
        return cls(product, shopper, name, widget, [(key, labels.widget(key)) for key in widgets])

    @property
    def key(self) -> str | None:
        return self.product or self.shopper
