"""The blend's signals. A signal's name is the reason code of the recommendations that it leads.

Each signal is a sum of terms. A term is evidence that the shopper will buy a product, on about the scale of a
probability, and 0 where there is none. The numbers are the fixed weights, which learning starts from.
"""

SIGNALS: dict[str, dict[str, float]] = {
    "best_seller": {"sold_middling": 0.3, "sold_long": 0.1, "tried_middling": 0.2},
    "trending": {"sold_brief": 0.05, "sold_short": 0.2, "tried_short": 0.1, "wanted_short": 0.1},
    "bought_before": {"rebuy_short": 0.1, "rebuy_long": 0.3, "rebuy_often": 1.0},
    "considered": {"cart_short": 0.3, "cart_long": 0.1, "saved": 0.1, "view_short": 0.03, "view_long": 0.01},
    "because_bought": {
        "bought_related": 0.3,
        "bought_next": 0.3,
        "bought_ease": 0.5,
        "just_bought_related": 0.2,
        "just_bought_next": 0.4,
        "just_bought_ease": 0.2,
    },
    "because_viewed": {
        "seen_related": 0.3,
        "seen_next": 0.3,
        "seen_ease": 0.5,
        "just_seen_related": 0.6,
        "just_seen_next": 1.0,
        "just_seen_ease": 0.4,
    },
    "similar": {"alike": 0.1, "just_alike": 0.2},
    "similar_shoppers": {"shoppers": 0.2},
    "category": {"category": 0.2},
    "profile": {"profile": 2.0},
}
TERMS = {term: weight for terms in SIGNALS.values() for term, weight in terms.items()}
