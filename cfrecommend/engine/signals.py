"""The blend's signals. A signal's name is the reason code of the recommendations that it leads.

Each signal is a sum of terms. A term is evidence that the shopper will buy a product, on about the scale of a
probability, and 0 where there is none. The numbers are the fixed weights, which learning starts from.
"""

SIGNALS: dict[str, dict[str, float]] = {
    "best_seller": {"sold_middling": 0.1, "sold_long": 0.3, "tried_middling": 0.1},
    "trending": {"sold_brief": 0.1, "sold_short": 0.1, "tried_short": 0.5, "wanted_short": 0.1},
    "bought_before": {"rebuy_short": 0.1, "rebuy_long": 1.0, "rebuy_often": 1.0},
    "considered": {"cart_short": 1.0, "cart_long": 0.5, "saved": 0.3, "view_short": 0.2, "view_long": 0.05},
    "because_bought": {
        "bought_related": 0.3,
        "bought_next": 0.3,
        "bought_ease": 1.0,
        "just_bought_related": 0.2,
        "just_bought_next": 0.4,
        "just_bought_ease": 0.2,
    },
    "because_viewed": {
        "seen_related": 0.3,
        "seen_next": 0.3,
        "seen_ease": 1.0,
        "just_seen_related": 0.6,
        "just_seen_next": 1.0,
        "just_seen_ease": 0.4,
    },
    "similar": {"alike": 0.03, "just_alike": 0.06},
    "similar_shoppers": {"shoppers": 0.05},
    "category": {"category": 0.2},
    "profile": {"profile": 2.0},
}
FEATURES = 82  # that the network sees
TERMS = {term: weight for terms in SIGNALS.values() for term, weight in terms.items()}
