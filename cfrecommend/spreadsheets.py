"""Keeps users' text from running as a formula when a CSV file of ours is opened in a spreadsheet."""

import re

ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")  # what a spreadsheet leaves of a long number
POINTED = re.compile(r"[1-9]\d*\.0")  # how pandas writes whole numbers in a column that has blanks
NULLS = frozenset({"NULL", "null", "\\N", "None", "NaN", "nan", "NaT", "<NA>", "N/A", "n/a", "#N/A", "(not set)"})


def as_text(text: str) -> str:
    """The cell to write for `text`. A leading apostrophe marks it as literal, where that is needed."""
    return f"'{text}" if _fragile(text) else text


def from_text(cell: str) -> str:
    """The reverse of `as_text`. Space around an unmarked cell is taken to be a slip, and dropped."""
    return cell[1:] if cell[:1] == "'" and _fragile(cell[1:]) else cell.strip()


def _fragile(text: str) -> bool:
    bare = text.lstrip("'")
    misread = bare != bare.strip() or bare in NULLS or ROUNDED.match(bare) or POINTED.fullmatch(bare)
    return bare.startswith(("=", "+", "-", "@")) or bool(misread)
