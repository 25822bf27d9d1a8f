"""Wording shared by messages and views: counts, scores, lists and plurals."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

FORMULA_START = r"^('*\s*[=+\-@])"
"""Text that a spreadsheet would run, with any apostrophes that already guard it."""


def format_count(value: float, digits: int = 3) -> str:
    """`46.2k`, `200M`, `22.8B`: a count of samples as papers write it."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "?"
    rounded = float(f"{value:.{digits}g}")
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def format_number(value: float, digits: int = 4) -> str:
    """A score or ratio to `digits` significant figures, with every digit before the point."""
    if not math.isfinite(value):
        return "?" if math.isnan(value) else "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def format_p(p: float) -> str:
    """A p-value, never rounded to zero."""
    return f"{p:.2f}" if p >= 0.095 else f"{p:.3f}" if p >= 0.00095 else f"{p:.1g}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 run`, `2,850 runs`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(names: Iterable[object], most: int = 6) -> str:
    """`a, b, c and 4 more`."""
    items = [str(name) for name in names]
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most} more"


def printable(text: str) -> str:
    """Show control characters as escapes, so a name from a file cannot steer a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if re.match(FORMULA_START, text) else text


def unguarded(text: str) -> str:
    """Text as it was before `spreadsheet_text`."""
    return text[1:] if text.startswith("'") and re.match(FORMULA_START, text) else text


@lru_cache(maxsize=65536)
def name_key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())
