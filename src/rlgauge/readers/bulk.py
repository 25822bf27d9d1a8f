"""Let polars parse the middle of a large text table, where it is sure to agree with `csv`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

_INTEGER = re.compile(r"-?(0|[1-9]\d{0,17})|")
_FLOAT = re.compile(r"-?((0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?|nan|NaN|inf)|")


def parse_lines(
    lines: bytes, count: int, delimiter: str, above: Sequence[list[str]]
) -> pl.DataFrame | None:
    """A row for each of `count` lines; None unless each has as many cells as the rows `above`."""
    width, is_quoted = len(above[-1]), b'"' in lines
    # Where a comma could be in a number, a point may not be a decimal point.
    is_plain = not is_quoted and (delimiter == "," or (delimiter == "\t" and b"," not in lines))
    columns = list(zip(*(row for row in above if len(row) == width), strict=True))
    kinds = [_kind(cells) if is_plain else pl.String for cells in columns]
    widened = [pl.Float64 if kind == pl.Int64 else kind for kind in kinds]
    for schema in dict.fromkeys([tuple(kinds), tuple(widened), (pl.String,) * width]):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            named: dict[str, Any] = {str(place): kind for place, kind in enumerate(schema)}
            frame = pl.read_csv(lines, has_header=False, separator=delimiter, schema=named)
            break
    else:
        return None
    if len(frame) != count or (b"\r" in lines and lines.count(b"\r") != lines.count(b"\r\n")):
        return None
    # Polars refuses a line with too many cells, and fills one with too few.
    if frame.to_series(-1).has_nulls():
        marks = pl.col(pl.String).str.count_matches(delimiter, literal=True).sum()
        within = sum(frame.select(marks).row(0)) if is_quoted else 0
        if lines.count(delimiter.encode()) - within != count * (width - 1):
            return None
    return frame


def _kind(cells: Sequence[str]) -> type[pl.DataType]:
    if not any(cells):
        return pl.String
    if all(map(_INTEGER.fullmatch, cells)):
        return pl.Int64
    return pl.Float64 if all(map(_FLOAT.fullmatch, cells)) else pl.String


def odd_rows(frame: pl.DataFrame, header: Sequence[str]) -> list[int]:
    """The rows that may be blank, a comment, or the header again."""

    def blank(name: str) -> pl.Expr:
        is_text = frame.schema[name] == pl.String
        return pl.col(name).is_null() | (pl.col(name).str.strip_chars() == "" if is_text else False)

    first = frame.to_series(0)
    is_odd = first.is_null()
    if first.dtype == pl.String:
        is_odd |= (first < "$") | (first == header[0])  # a space or # comes first
    if not (rows := is_odd.arg_true()).len():
        return []
    is_blank = pl.all_horizontal(True, *map(blank, frame.columns[1:]))
    is_header = pl.last().cast(pl.String).str.strip_chars_start() == header[-1]
    return rows.filter(
        frame[rows].select(is_blank | is_header.fill_null(False)).to_series()
    ).to_list()


def joined(pieces: Sequence[pl.Series]) -> pl.Series:
    """One column from its pieces: as numbers if polars read it so and the other cells are too."""
    kind = next((piece.dtype for piece in pieces if piece.dtype != pl.String), None)
    for wanted in (kind, pl.Float64) if kind else ():
        with suppress(pl.exceptions.InvalidOperationError):
            blanked = (p.replace("", None) if p.dtype == pl.String else p for p in pieces)
            return pl.concat([piece.cast(wanted) for piece in blanked])
    return pl.concat([piece.cast(pl.String) for piece in pieces])
