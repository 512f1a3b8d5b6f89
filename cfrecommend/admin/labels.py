"""What staff call the widgets and the signals. One that is not listed here goes by its name."""

from django.utils.translation import gettext_lazy as _

from cfrecommend.admin import formats
from cfrecommend.serving.widgets import WIDGETS

SHORT_HEADINGS = {
    "also_bought": _("Also bought"),
    "also_viewed": _("Also viewed"),
    "bought_together": _("Bought together"),
}

SIGNALS = {
    "best_seller": (_("Sells well"), _("Many shoppers buy the product.")),
    "trending": (_("Trending"), _("The product has been in demand lately.")),
    "bought_before": (_("Bought before"), _("The shopper has bought it, and may need it again.")),
    "considered": (_("Considered"), _("The shopper has viewed it, saved it or put it in the cart.")),
    "because_bought": (_("Goes with a purchase"), _("Its buyers also bought what this shopper bought.")),
    "because_viewed": (_("Goes with a view"), _("It interests people who looked at what this shopper did.")),
    "similar": (_("Similar description"), _("It reads like a product that the shopper likes.")),
    "similar_shoppers": (_("Similar shoppers"), _("Shoppers with the same tastes like it.")),
    "category": (_("Same category"), _("It is in a category that the shopper likes.")),
    "profile": (_("Same profile"), _("It is popular with shoppers of the same region, age band or group.")),
}


def widget(name: str) -> str:
    return str(SHORT_HEADINGS.get(name) or (WIDGETS[name].heading if name in WIDGETS else name))


def widget_choices() -> list[tuple[str, str]]:
    return [(name, widget(name)) for name in WIDGETS]


def widgets(names: list[str]) -> str:
    return formats.listed(map(widget, names)) or str(_("All widgets"))


def signal(name: str) -> str:
    return str(SIGNALS[name][0]) if name in SIGNALS else name.replace("_", " ").capitalize()


def signal_help(name: str) -> str:
    return str(SIGNALS[name][1]) if name in SIGNALS else ""
