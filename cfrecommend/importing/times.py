"""Times as files and people write them, read as seconds since 1970."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Any, cast
from unicodedata import normalize

from dateutil import parser
from django.utils.translation import gettext as _

from cfrecommend.importing.batch import Ambiguous, Unusable
from cfrecommend.importing.options import DATE_ORDERS
from cfrecommend.spreadsheets import NULLS

START, SECOND, DAY = datetime(1970, 1, 1), timedelta(seconds=1), 86_400
LONGEST = 60  # characters
# fromisoformat alone is too lenient: it finds an hour in ten digits, and a fraction of a second in 08.26.
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| ?[+-]\d\d:?\d\d|[+-]\d\d)?)?")
EPOCH = re.compile(r"(\d{9,10})(?:\d{3}){0,3}(?:[.,]\d*)?")  # in seconds, or thousandths, millionths or billionths
NUMERIC = re.compile(r"(?:[^\W\d]+,? )?(\d{1,4}) ?[-/.年 ] ?(\d{1,2}) ?[-/.月 ] ?(\d{1,4})(?![\d:])[.日,]?(.*)")
SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")
NAMED = re.compile(r"[^\W\d]{3}|^\d{8}(T?\d{6}Z?)?$")  # with the month in words, or 20240131


@dataclass(frozen=True)
class TimeReader:
    zone: tzinfo  # of times that name none
    order: str | None
    now: int

    def __call__(self, value: Any) -> int | None:
        exact = type(value) is datetime
        if not exact and (not (text := str(value).strip()) or text in NULLS):
            return None
        try:
            moment = value if exact else self._moment(text)
            if moment.tzinfo:
                seconds = int(moment.timestamp())
            else:  # several times quicker than giving it the zone
                seconds = (moment - START - cast(timedelta, self.zone.utcoffset(moment))) // SECOND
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
        if len(text := " ".join(normalize("NFKC", text).split())) > LONGEST:
            raise ValueError(text)
        if numeric := NUMERIC.fullmatch(text):
            return datetime.combine(_day(numeric.groups()[:3], self.order), _clock(numeric[4]))
        if NAMED.search(text):
            return _spelt(text)
        if SERIAL.fullmatch(text):  # counted from 1900 or from 1904, depending on the program
            raise Unusable(_("time is a spreadsheet's day number, so format the column as dates"))
        raise ValueError(text)


@lru_cache(maxsize=1_000)
def _day(parts: tuple[str, ...], stated: str | None) -> date:
    days = set()
    for order in ["ymd"] if len(parts[0]) == 4 else [stated] if stated else DATE_ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            days.add(datetime.strptime(f"{year} {month} {day}", "%y %m %d" if len(year) == 2 else "%Y %m %d"))
    if not days:
        raise ValueError(parts)
    if len(days) > 1:
        raise Ambiguous(_("is an ambiguous date. Say which comes first with --date-order dmy, mdy or ymd."))
    return days.pop().date()


@lru_cache(maxsize=DAY)  # dateutil is slow, and the same times of day come round
def _clock(text: str) -> time:
    text = re.sub(r"^(\d\d?)\.(\d\d)\.?(\d\d)?\b", lambda at: ":".join(at.groups("00")), text.lstrip("T "))
    return _parse(f"2000-01-01 {text}", datetime(2000, 1, 1)).timetz()


def _spelt(text: str) -> datetime:
    # dateutil takes a missing year, month or day from its default.
    if (moment := _parse(text, datetime(2000, 1, 1))) != _parse(text, datetime(2004, 3, 3)):
        raise ValueError(text)
    return moment


def _parse(text: str, default: datetime) -> datetime:
    text = re.sub(r"(GMT|UTC) ?(?=[+-])", " ", text)  # it would read "GMT+1" as an hour behind
    return parser.parse(text, default=default, tzinfos=_offset)


def _offset(name: str | None, seconds: int | None) -> Any:
    if name and seconds is None:  # abbreviations such as CST and IST each stand for several zones
        raise ValueError(name)
    return seconds
