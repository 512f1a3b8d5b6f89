"""Every stated limit. Each is set above what real shops bring, and docs/limits.md lists them."""

KEY_LENGTH = 190  # characters in the key of a product, shopper or order
LIST_LENGTH = 100  # products in one list
LIST_OFFSET = 1_000
EXCLUSIONS = 500  # products excluded from one list
CART_SIZE = 500  # products that one `bought_together` asks about
ORDER_LINES = 10_000
IMPORT_ROW_LENGTH = 1_000_000  # characters in one row of an imported file
IMPORT_EXPANSION = 200  # times its size to which a compressed file may expand, past the allowance
IMPORT_ALLOWANCE = 10_000_000  # bytes to which any compressed file may expand
WORKBOOK_SIZE = 1_000_000_000  # bytes in an expanded workbook
QUANTITY = 10**9  # units in one line of an order
PRICE = 10**15  # of one unit
BACKLOG = 10_000  # writes that one process keeps for later while our tables cannot be reached
ASSOCIATION_RULES = 1_000_000  # in one export of textbook rules
MERCHANDISING_RULES = 1_000
BODY_SIZE = 262_144  # bytes in a browser's request
ORDER_BODY_SIZE = 2_500_000  # bytes in an API client's order or refund
BATCH_SIZE = 100  # events in one request
EVENT_RATE = 1_200  # events a minute from one signed-in user, or from the guests at one address
EVENT_REPEATS = 20  # events of one kind on one product that count in a day, from the same
PLACEHOLDERS = 20  # widgets that the script loads in one request
PLACEHOLDER_KEYS = 1_000  # products of `among` that a placeholder carries; with more, the widget renders in place
