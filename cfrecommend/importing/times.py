"""Times as files and people write them, read as seconds since 1970."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from typing import Any

from dateutil import parser
from django.utils.translation import gettext as _

from cfrecommend.importing.batch import Ambiguous, Unusable
from cfrecommend.importing.options import DATE_ORDERS
from cfrecommend.spreadsheets import NULLS

DAY = 86_400
# fromisoformat alone is too lenient: it finds an hour in ten digits, and a fraction of a second in 08.26.
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| ?[+-]\d\d:?\d\d|[+-]\d\d)?)?")
EPOCH = re.compile(r"(\d{9,10})(?:\d{3}){0,3}(?:[.,]\d*)?")  # in seconds, or thousandths, millionths or billionths
NUMERIC = re.compile(r"(?:[^\W\d]+,? )?(\d{1,4}) ?[-/.年 ] ?(\d{1,2}) ?[-/.月 ] ?(\d{1,4})(?![\d:])[.日,]?(.*)")
NAMED = re.compile(r"[^\W\d]{3}|^\d{8}(T?\d{6}Z?)?$")  # with the month in words, or 20240131


@dataclass(frozen=True)
class TimeReader:
    zone: tzinfo  # of times that name none
    order: str | None
    now: int

    def __call__(self, value: Any) -> int | None:
        if value is None or not (text := str(value).strip()) or text in NULLS:
            return None
        try:
            moment = self._moment(text)
            seconds = int((moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp())
        except (ValueError, ArithmeticError):
            raise Unusable(_("unreadable time")) from None
        if seconds <= 0:
            raise Unusable(_("time before 1970"))
        if seconds > self.now + DAY:  # less than that is a clock or a time zone set wrongly
            raise Unusable(_("time in the future"))
        return seconds

    def _moment(self, text: str) -> datetime:
        if ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        if epoch := EPOCH.fullmatch(text):
            return datetime.fromtimestamp(int(epoch[1]), UTC)
        text = " ".join(text.split())
        if numeric := NUMERIC.fullmatch(text):
            clock = re.sub(r"^ ?(\d\d?)\.(\d\d)\.?(\d\d)?\b", lambda at: ":".join(at.groups("00")), numeric[4])
            return _spelt(f"{self._day(numeric.groups()[:3])} {clock.removeprefix('T')}")
        if NAMED.search(text):
            return _spelt(text)
        raise ValueError(text)

    def _day(self, parts: tuple[str, ...]) -> date:
        days = set()
        for order in ["ymd"] if len(parts[0]) == 4 else [self.order] if self.order else DATE_ORDERS:
            year, month, day = (parts[order.index(letter)] for letter in "ymd")
            with suppress(ValueError):
                days.add(datetime.strptime(f"{year} {month} {day}", "%y %m %d" if len(year) == 2 else "%Y %m %d"))
        if not days:
            raise ValueError(parts)
        if len(days) > 1:
            raise Ambiguous(_("is an ambiguous date. Say which comes first with --date-order dmy, mdy or ymd."))
        return days.pop().date()


def _spelt(text: str) -> datetime:
    # dateutil reads "GMT+1" as an hour behind, and takes a missing year, month or day from its default.
    text = re.sub(r"(GMT|UTC) ?(?=[+-])", " ", text)
    first, second = (parser.parse(text, datetime(year, n, n), tzinfos=_offset) for year, n in ((2000, 1), (2004, 3)))
    if first != second:
        raise ValueError(text)
    return first


def _offset(name: str | None, seconds: int | None) -> Any:
    if name and seconds is None:  # abbreviations such as CST and IST each stand for several zones
        raise ValueError(name)
    return seconds
