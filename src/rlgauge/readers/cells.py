"""Numbers as people and spreadsheets write them in cells."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_number

MISSING = frozenset(
    ("", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "none", "null")
)
_SPACES = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_GROUPED = {
    "point": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    "comma": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?(?![\d.])"),
}
EITHER_WAY = r"^[+\-−]?[1-9]\d{0,2}[.,]\d{3}\s*[kKmM]?$"
"""1,234 and 1.234: a little over one, or over a thousand."""
_DECIMALS = re.compile(r"[-+−]?\d+[.,](\d+)")
# As Python prints a tensor, an array or a list of one number.
_PRINTED = re.compile(
    r"(?:(?:tensor|array|Array|np\.\w+)\(|\[)\[? *([-+\w.]+) *\]?(?:\]|(?:, \w+=.*)?\))"
)
_NUMBER = re.compile(r"[+-]?[\d.,]*\d[\d.,]*")


def _tidy(cell: str) -> str:
    return _SPACES.sub(
        "", re.sub("[−–‐‑]", "-", unicodedata.normalize("NFKC", cell).strip().removeprefix("'"))
    )


def cell_number(cell: str, decimal: str = "point") -> float | None:
    """The cell's number; NaN if it marks a missing value; None if it is not a number."""
    if decimal == "point":
        with suppress(ValueError):
            return float(cell)
    if cell.strip().casefold() in MISSING:
        return math.nan
    text = _tidy(cell).removesuffix("%")
    if wrapped := _PRINTED.fullmatch(text):
        text, decimal = wrapped[1], "point"
    if decimal == "comma":
        if "." in text and not _GROUPED["comma"].match(text):
            return None
        text = text.replace(".", "").replace(",", ".")
    with suppress(ValueError):
        return float(text)
    try:
        return parse_number(text)
    except InputError:
        return None


def is_number(cell: str) -> bool:
    """Whether the cell holds a number under either decimal mark."""
    values = (cell_number(cell, decimal) for decimal in _GROUPED)
    return any(value is not None and not math.isnan(value) for value in values)


def may_be_cut(cell: str, above: Iterable[str]) -> bool:
    """Whether the last cell of a file could be the start of a longer number.

    It is whole if it has as many decimals as any cell above it, and those have no exponent.
    """
    if not re.fullmatch(r"[-+−\d.,eE]*", cell):
        return False
    own = _DECIMALS.fullmatch(cell)
    if own is None or re.match(EITHER_WAY, cell):
        return True
    others = [
        _DECIMALS.fullmatch(text) for text in map(str.strip, above) if re.search("[.,]", text)
    ]
    return not others or any(other is None or len(other[1]) > len(own[1]) for other in others)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks, `point` or `comma`, that these cells prove to be in use."""
    marks = set()
    for cell in cells:
        text = re.sub(r"([eE][+-]?\d+|\s*[kKmM])$", "", _tidy(cell))
        if not _NUMBER.fullmatch(text) or re.match(EITHER_WAY, text):
            continue
        if _GROUPED["point"].fullmatch(text) or re.fullmatch(r"[^,.]*\.[^,.]*", text):
            marks.add("point")
        elif _GROUPED["comma"].fullmatch(text) or re.fullmatch(r"[^,.]*,[^,.]*", text):
            marks.add("comma")
    return marks
