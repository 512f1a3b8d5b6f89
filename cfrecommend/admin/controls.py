"""The tuning values in a shop manager's words. Their ranges and defaults are in engine.params."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

# Each group is a heading, an introduction, and a label and a sentence of help for each value.
GROUPS = [
    (
        _("Lists"),
        _("What shoppers notice most."),
        {
            "method": (
                _("Method"),
                _("How “Recommended for you” is chosen. The blend learns from your orders and suits most shops."),
            ),
            "repeats": (
                _("Recommend things already bought"),
                _("Turn this on if people buy the same things again, as they do groceries."),
            ),
            "personal_diversity": (
                _("Variety in personal lists"),
                _("Higher values keep a list from being six colours of one mug. 0 is off."),
            ),
            "product_diversity": (
                _("Variety on product pages"),
                _("The same for lists about a product, where close matches are often what people want."),
            ),
        },
    ),
    (
        _("What shows interest"),
        _("Each thing a shopper does adds points to their interest in a product. 0 ignores that behaviour."),
        {
            "view_weight": (pgettext_lazy("behaviour", "View"), _("Points for opening the product’s page.")),
            "favourite_weight": (_("Favourite"), _("Points for saving the product as a favourite.")),
            "cart_weight": (_("Add to cart"), _("Points for putting the product in the cart.")),
            "purchase_weight": (_("Purchase"), _("Points for each unit bought.")),
            "review_weight": (_("Review"), _("Points for five stars. Fewer stars earn less, and a bad review none.")),
            "share_weight": (_("Share"), _("Points for sharing the product.")),
            "profile_weight": (
                _("Weight of profiles"),
                _("How much it counts to share a region, age band or the like, if your shop supplies those."),
            ),
            "cap": (_("Most points"), _("Interest stops growing here, so that one bulk order cannot take over.")),
        },
    ),
    (
        _("How fast the past fades"),
        _("An event counts half as much after this many days of trading. Leave blank to have it chosen for you."),
        {
            "short_half_life": (_("Short half-life"), _("Days. Lower values follow trends more quickly.")),
            "long_half_life": (_("Long half-life"), _("Days. Higher values remember lasting tastes for longer.")),
        },
    ),
    (
        _("Bought together"),
        _("What it takes to tell shoppers that people buy two products together."),
        {
            "min_buyers": (
                _("Fewest buyers"),
                _("This many different people must have bought both, so that one person’s order never shows."),
            ),
            "basket": (_("Together means"), _("Whether the products must be in one order, or only have one buyer.")),
            "min_confidence": (
                _("Least confidence"),
                _("0.05 asks that 5 in 100 baskets with the first product also hold the second."),
            ),
            "min_lift": (_("Least lift"), _("2 asks that they sell together twice as often as chance would have it.")),
            "min_support": (_("Least support"), _("0.01 asks that 1 in 100 of all baskets holds them all.")),
            "max_rule_size": (_("Largest bundle"), _("The most products in one rule. More takes longer to rebuild.")),
        },
    ),
    (
        _("Item-based filtering"),
        _("Used only by that method, which suggests products that interest the same people as the shopper’s own."),
        {
            "item_measure": (_("Measure for products"), _("The formula for how alike they are. Cosine suits most.")),
            "item_neighbours": (_("Similar products kept"), _("How many of its closest matches each product keeps.")),
            "item_threshold": (_("Threshold for products"), _("Matches weaker than this are dropped. 0 keeps all.")),
            "merge": (_("Combining matches"), _("How to score a product that is like several of the shopper’s.")),
        },
    ),
    (
        _("User-based filtering"),
        _("Used only by that method, which suggests what shoppers with the same interests like."),
        {
            "user_measure": (_("Measure for shoppers"), _("The formula for how alike they are. Cosine suits most.")),
            "user_neighbours": (_("Similar shoppers kept"), _("How many of their closest matches each shopper keeps.")),
            "user_threshold": (_("Threshold for shoppers"), _("Matches weaker than this are dropped. 0 keeps all.")),
            "compare_over": (_("Compare shoppers by"), _("Choose categories if few people buy the same product.")),
        },
    ),
    (
        _("Both kinds of filtering"),
        _("How much evidence a match needs."),
        {
            "min_overlap": (_("Least in common"), _("A match needs this many shoppers, or products, in common.")),
            "shrinkage": (_("Caution"), _("Higher values trust a match less when it rests on little evidence.")),
        },
    ),
]

LABELS = {name: label for _heading, _intro, controls in GROUPS for name, (label, _help) in controls.items()}

CHOICES = {
    "blend": _("The blend of all signals"),
    "item_based": _("Item-based filtering"),
    "user_based": _("User-based filtering"),
    "rules": _("Association rules"),
    "best_sellers": _("Best sellers"),
    "cosine": _("Cosine"),
    "shared_cosine": _("Cosine on shared entries"),
    "pearson": _("Pearson"),
    "euclidean": _("Euclidean"),
    "cooccurrence": _("Co-occurrence"),
    "sum": _("Add the matches up"),
    "max": _("Take the best match"),
    "products": _("Products"),
    "categories": _("Categories"),
    "order": _("In one order"),
    "shopper": _("By one shopper, ever"),
    False: _("No"),
    True: _("Yes"),
}
