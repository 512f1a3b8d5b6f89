"""Numbers as staff read them, in the active language."""

from math import isfinite

from django.template.defaultfilters import floatformat

NONE = "–"


def whole(value: float) -> str:
    return floatformat(value, "0g")


def decimal(value: float, places: int = 2) -> str:
    return floatformat(value, f"{places}g") if isfinite(value) else NONE


def percent(fraction: float, places: int = 1) -> str:
    return f"{decimal(100 * fraction, places)}%" if isfinite(fraction) else NONE


def rate(part: float, total: float) -> str:
    return percent(part / total) if total else NONE


def signed(text: str) -> str:
    return text.replace("-", "−") if text.startswith("-") or text == NONE else f"+{text}"
