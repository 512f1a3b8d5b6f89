"""Cuts rows of cells, or dicts, into batches of our columns, with the values as they came."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any

from django.utils.translation import gettext as _

from cfrecommend.importing.batch import Batch
from cfrecommend.importing.layouts import PLAIN, Layout, recognise, word
from cfrecommend.importing.options import Options, UnreadableInput
from cfrecommend.importing.summary import Summary

HEADER_ROWS = 30  # how far down a header is looked for, past titles and notes


@dataclass(frozen=True)
class Raw:
    batch: Batch
    layout: Layout
    cells: bool = False  # from a sheet or a CSV file, where text may be padded or marked with an apostrophe
    commas: bool = False  # in a format that goes with decimal commas


def of_cells(
    header: Sequence[Any], number: int, chunks: Iterable[list[Sequence[Any]]], options: Options, summary: Summary
) -> Iterator[Raw]:
    """Batches of the rows below a header, which is row `number`."""
    layout, places = _recognised(header, options, summary)
    words, width = [word(cell) for cell in header], len(header)
    if twice := [header[at] for at in places.values() if words.count(words[at]) > 1]:
        raise UnreadableInput(_("Row %(row)s: two columns are called %(name)r.") % {"row": number, "name": twice[0]})
    for rows in chunks:
        numbers: Sequence[int] = range(number + 1, number + 1 + len(rows))
        number += len(rows)
        if set(map(len, rows)) != {width} or not all(map(any, rows)):
            numbers, rows = _evened(zip(numbers, rows, strict=True), width, summary)
        summary.rows += len(rows)
        columns = {ours: list(map(itemgetter(at), rows)) for ours, at in places.items()}
        yield Raw(Batch({"row": numbers, **columns}, summary), layout, cells=True)


def _evened(rows: Iterable[tuple[int, Sequence[Any]]], width: int, summary: Summary) -> tuple[list[int], list[Any]]:
    numbers, even = [], []
    for number, row in rows:
        if extra := next(filter(None, row[width:]), None):  # such as a comma that should have been in quotes
            summary.rows += 1
            summary.skip(_("more cells than the header has"), number, extra)
        elif any(str(cell).strip() for cell in row if cell):
            numbers.append(number)
            even.append([*row[:width], *[None] * (width - len(row))])
    return numbers, even


def of_dicts(chunks: Iterable[list[tuple[int, Any]]], options: Options, summary: Summary) -> Iterator[Raw]:
    """Batches of numbered dicts, which need not all have the same keys."""
    for chunk in chunks:
        numbers, rows = zip(*chunk, strict=True)
        if odd := [kind for kind in set(map(type, rows)) if not issubclass(kind, Mapping)]:
            raise UnreadableInput(_("Each row must be a dict, as from .values(), not a %s.") % odd[0].__name__)
        header = list(dict.fromkeys(chain(summary.columns.values(), chain.from_iterable(rows))))
        layout, places = _recognised(header, options, summary)
        summary.rows += len(rows)
        columns = {ours: [row.get(header[at]) for row in rows] for ours, at in places.items()}
        for ours, column in columns.items():
            if not all(issubclass(kind, Hashable) for kind in set(map(type, column))):
                columns[ours] = [value if isinstance(value, Hashable) else Compound(value) for value in column]
        yield Raw(Batch({"row": numbers, **columns}, summary), layout)


@dataclass(frozen=True, eq=False)
class Compound:
    """Stands for a list or a dict where one value belongs, which no column accepts."""

    value: Any

    def __str__(self) -> str:
        return f"<{type(self.value).__name__}>"


def no_header(first: Sequence[Any], options: Options) -> UnreadableInput:
    found = ", ".join(repr(str(cell)[:40]) for cell in first[:20] if cell)
    if not found:
        return UnreadableInput(_("There is no header row, and nothing to import."))
    if named := ", ".join(repr(name) for name in options.columns.values() if name):
        problem = _("No header has the product's column and all those named (%s).") % named
    else:
        problem = _("No header has an 'item' column. Name the one that holds the product with --column item=NAME.")
    return UnreadableInput(problem + " " + _("Found: %s.") % found)


def _recognised(header: Sequence[Any], options: Options, summary: Summary) -> tuple[Layout, dict[str, int]]:
    if not (found := recognise(header, options)):
        raise no_header(header, options)
    layout, places = found
    summary.layout, summary.columns = layout.name, {ours: header[at] for ours, at in places.items()}
    if layout.columns is PLAIN:  # the others have dozens, and none is a slip
        summary.ignored = [str(cell) for at, cell in enumerate(header) if cell and at not in places.values()]
    return found
