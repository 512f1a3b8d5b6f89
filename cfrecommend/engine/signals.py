"""The blend's signals. A signal's name is the reason code of the recommendations that it leads."""

SIGNALS = (
    "best_seller",
    "trending",
    "bought_before",
    "considered",
    "also_bought",
    "also_viewed",
    "similar_shoppers",
    "similar",
    "category",
    "profile",
)
