"""Every stated limit. Each is set above what real shops bring, and docs/limits.md lists them."""

KEY_LENGTH = 190  # characters in the key of a product, shopper or order
LIST_LENGTH = 100  # products in one list
LIST_OFFSET = 1_000
EXCLUSIONS = 500  # products excluded from one list
CART_SIZE = 500  # products that one `bought_together` asks about
ORDER_LINES = 10_000
MERCHANDISING_RULES = 1_000
