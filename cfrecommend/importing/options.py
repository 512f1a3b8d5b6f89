"""What a caller can say about the input, and the error for input that cannot be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

PLAIN_COLUMNS = ("shopper", "item", "kind", "time", "order", "quantity", "price", "rating")
COLUMNS = (*PLAIN_COLUMNS, "sku", "email", "name", "status", "cancelled", "total", "returned", "kept")
DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")


class UnreadableInput(ValueError):
    """The input as a whole cannot be read, or could be read in two ways. Nothing has been imported."""


@dataclass(frozen=True)
class Options:
    """The keywords of the import calls, which are also the options of the command."""

    columns: Mapping[str, str] = field(default_factory=dict)  # our column -> the input's
    item_field: str | None = None
    shopper_field: str | None = None
    keep_unknown: bool = False
    date_order: str | None = None
    decimal: str | None = None
    timezone: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("date_order", DATE_ORDERS), ("decimal", DECIMAL_MARKS)):
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"{name} must be one of {', '.join(choices)}.")
        if unknown := [name for name in self.columns if name not in COLUMNS]:
            raise ValueError(f"{unknown[0]!r} is not one of the columns: {', '.join(COLUMNS)}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"{self.encoding!r} is not an encoding, such as cp1252.") from None
        try:
            ZoneInfo(self.timezone or "UTC")
        except (KeyError, OSError, ValueError):
            raise ValueError(f"{self.timezone!r} is not a time zone, such as Europe/London.") from None
