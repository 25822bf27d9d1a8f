"""Dates as people type them."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from rlgauge.model.errors import InputError

Order = Literal["day", "month"]
_ORDERS: dict[Order, str] = {"day": "%d %m %Y", "month": "%m %d %Y"}
_DAY_FORMATS = ("%Y %m %d", *_ORDERS.values(), "%d %b %Y", "%b %d %Y", "%Y %b %d")
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b")
_MONTH_NAME = re.compile(
    r"\b(?:january|february|march|april|june|july|august|sept(?:ember)?|october|november|december)\b"
)
_TIME_OF_DAY = re.compile(r"[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:z|utc|[+-]\d\d:?\d\d)?$")
_YEARS = range(1900, 2200)
_REMEDY = "Type it as 2019-04-03, 3 Apr 2019 or 2019-04."


def _readings(text: str, formats: tuple[str, ...]) -> list[datetime.date]:
    found = set()
    for layout in formats:
        with suppress(ValueError):
            found.add(datetime.datetime.strptime(text, layout).date())
    return sorted(date for date in found if date.year in _YEARS)


def _words(typed: str) -> str:
    text = _TIME_OF_DAY.sub("", typed.strip().lower())
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b(?: of\b)?", "", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
    text = _MONTH_NAME.sub(lambda name: name[0][:3], text)
    return " ".join(re.split(r"[\s,./\-‐-―−]+", text)).strip()


def names_a_day(typed: object) -> bool:
    """Whether a date that `parse_date` accepts gives the day, and not only a month or year."""
    return isinstance(typed, datetime.date) or bool(_readings(_words(str(typed)), _DAY_FORMATS))


def date_order(column: Iterable[str]) -> Order | None:
    """`day` or `month`, if a column's dates such as `26.02.2015` all put that one first."""
    texts = [_words(text) for text in column]
    fitting = [{o for o, layout in _ORDERS.items() if _readings(text, (layout,))} for text in texts]
    shared = set(_ORDERS).intersection(*filter(None, fitting))
    return shared.pop() if len(shared) == 1 else None


def parse_date(typed: object, where: object = None, first: Order | None = None) -> datetime.date:
    """Read `2015-02-26`, `26 Feb 2015`, `February 26th, 2015`, `26.02.2015`, `2018-09` or `2018`.

    A month or a year stands for its first day. A date that reads differently with the day first
    and with the month first is refused, unless `first` says which. So is a two-digit year.
    """
    if isinstance(typed, datetime.date):
        return datetime.date(typed.year, typed.month, typed.day)
    if isinstance(typed, float) and not typed.is_integer():
        # As a number, October (2018.10) cannot be told from January (2018.1).
        raise InputError(f"the number {typed} is not a date", _REMEDY, where)
    text = _words(str(int(typed) if isinstance(typed, float) else typed))
    found = _readings(text, (*_DAY_FORMATS, *_MONTH_FORMATS, "%Y"))
    if not found:
        raise InputError(f"{typed!r} is not a date", _REMEDY, where)
    if len(found) > 1 and first:
        return _readings(text, (_ORDERS[first],))[0]
    if len(found) > 1:
        either = " or ".join(f"{date.day} {date:%B %Y}" for date in found)
        remedy = f"Type it as {' or '.join(map(str, found))}."
        raise InputError(f"the date {typed!r} is ambiguous: it could be {either}", remedy, where)
    return found[0]
