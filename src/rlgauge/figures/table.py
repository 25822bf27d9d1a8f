"""The CSV file that `digitize` writes, which keeps each curve's unit and reading error."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.figures.digitized import DigitizedPage, DigitizedSeries, series_curve
from rlgauge.figures.stated import BAND_PATTERN, BandKind
from rlgauge.model.curves import Curve, Curves, Origin, Precision
from rlgauge.model.diagnostics import warning, warnings_of
from rlgauge.model.errors import InputError, VersionError
from rlgauge.model.text import spreadsheet_text, unguarded
from rlgauge.model.units import Unit
from rlgauge.storage.files import PathLike, sha256_of
from rlgauge.storage.native_table import VERSION_COLUMN

TABLE_VERSION = 1
_PRECISION = {
    "x_error": "x",
    "x_error_fraction": "x_fraction",
    "y_error": "score",
    "y_floor": "score_floor",
    "y_ceiling": "score_ceiling",
}
COLUMNS = (
    "panel",
    "series",
    "x",
    "y",
    "bridged",
    "unit",
    *_PRECISION,
    "aggregate",
    "warning",
    VERSION_COLUMN,
)
# A table without these is whole: the first release did not write them.
_BAND_COLUMNS = ("band_low", "band_high", "band", "seeds", "run_of")
_TEXT_COLUMNS = ("panel", "series", "warning", "run_of")
_BETWEEN_WARNINGS = " | "


def precision_cells(precision: Precision) -> dict[str, float | None]:
    """A curve's reading error, by the names of the columns."""
    return {column: getattr(precision, key) for column, key in _PRECISION.items()}


def point_rows(reading: DigitizedPage) -> Iterator[dict[str, Any]]:
    """One row for each point."""
    for panel in reading.panels:
        doubts = _BETWEEN_WARNINGS.join(warnings_of(panel.diagnostics)) or None
        for series in panel.series:
            errors = precision_cells(series.precision)
            points = zip(series.x, series.y, series.bridged, strict=True)
            for index, (x, y, bridged) in enumerate(points):
                yield {
                    "panel": panel.name,
                    "series": series.name,
                    "x": float(x),
                    "y": float(y),
                    "bridged": int(bridged),
                    "unit": panel.unit.value,
                    **errors,
                    "aggregate": panel.aggregate,
                    "warning": doubts if index == 0 else None,
                    VERSION_COLUMN: TABLE_VERSION,
                    "band_low": float(series.band[0][index]) if series.band else None,
                    "band_high": float(series.band[1][index]) if series.band else None,
                    "band": panel.spread.kind or None if series.band else None,
                    "seeds": panel.spread.seeds or None,
                    "run_of": series.run_of or None,
                }


def to_csv(reading: DigitizedPage) -> str:
    """The file's text."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((*COLUMNS, *_BAND_COLUMNS))
    for row in point_rows(reading):
        row |= {column: spreadsheet_text(row[column] or "") for column in _TEXT_COLUMNS}
        writer.writerow(
            f"{value:.{10 if column == 'x' else 7}g}" if isinstance(value, float) else value
            for column, value in row.items()
        )
    return text.getvalue()


def is_digitized(path: PathLike) -> bool:
    """Whether this is a table that `digitize` wrote."""
    path = Path(path)
    if path.suffix.lower() != ".csv" or not path.is_file():
        return False
    with path.open("rb") as file:
        return any(map(_is_header, file.read(2000).decode("utf-8-sig", "replace").splitlines()))


def _is_header(line: str) -> bool:
    return {"panel", "series", "x", "y", "y_error"} <= set(re.findall(r"\w+", line.lower()))


def _number(row: dict[str, str], column: str) -> float:
    try:
        value = float(row[column])
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(f"line {row['line']}: {column} is {row[column]!r}, not a number")
    return value


def _curve(rows: list[dict[str, str]], path: PathLike) -> Curve:
    rows = sorted(rows, key=lambda row: _number(row, "x"))
    first = rows[0]
    if (version := max(_number(row, VERSION_COLUMN) for row in rows)) > TABLE_VERSION:
        raise VersionError(f"{version:g}", TABLE_VERSION)
    if len({row["unit"] for row in rows}) > 1 or first["unit"] not in list(Unit):
        raise InputError(f"{first['series']} needs one unit, from: {', '.join(Unit)}")
    x, y, bridged = (np.array([_number(row, c) for row in rows]) for c in ("x", "y", "bridged"))
    if len(x) < 2:
        cause = f"line {first['line']} is the only point of {first['series']} in {first['panel']}"
        raise InputError(cause, "Check the spelling of both names.")
    if x[0] < 0 or (np.diff(x) == 0).any():
        cause = f"{first['series']} in {first['panel']} repeats an x, or has one below zero"
        raise InputError(cause, "Give each series its own name.")
    stated: dict[str, Any] = {
        key: max(_number(row, column) for row in rows)
        for column, key in _PRECISION.items()
        if "error" in column or first[column]
    }
    series = DigitizedSeries(first["series"], (0, 0, 0), x, y, bridged > 0, Precision(**stated), x)
    series.run_of = first["run_of"]
    if first["band_low"] or first["band_high"]:
        low, high = (np.array([_number(row, c) for row in rows]) for c in _BAND_COLUMNS[:2])
        series.band = low, high
    if first["band"] and not re.fullmatch(BAND_PATTERN, first["band"]):
        cause = f"line {first['line']}: band is {first['band']!r}"
        raise InputError(cause, "Write it like 1 sd, 2 se, 95% ci, range or quantiles.")
    spread = BandKind(first["band"], max(int(_number(first, "seeds")), 0) if first["seeds"] else 0)
    origin = Origin(path=str(path), format="digitised table", x_field="x", y_field="y")
    unit = Unit(first["unit"])
    return series_curve(series, first["panel"], unit, first["aggregate"] or None, spread, origin)


def read_digitized(path: PathLike) -> Curves:
    """Read such a table back, as the curves that the figure itself gives."""
    groups: dict[tuple[str, str], list[dict[str, str]]] = {}
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            # A spreadsheet may have put a title above the header.
            lines = enumerate(file)
            above, first = next(((n, line) for n, line in lines if _is_header(line)), (0, ""))
            reader = csv.reader(chain([first], file), delimiter=max(",;\t", key=first.count))
            header = [name.strip().lower() for name in next(reader, [])]
            if missing := [column for column in COLUMNS if column not in header]:
                raise InputError(f"the column {missing[0]} is missing", "Run digitize again.")
            for cells in (cells for cells in reader if any(map(str.strip, cells))):
                if len(cells) != len(header):
                    line = above + reader.line_num
                    cause = f"line {line} has {len(cells)} of {len(header)} columns"
                    raise InputError(cause, "Mend it, or run digitize again.")
                row = dict.fromkeys(_BAND_COLUMNS, "")
                row |= zip(header, map(str.strip, cells), strict=True)
                row |= {column: unguarded(row[column]) for column in _TEXT_COLUMNS}
                row["line"] = str(above + reader.line_num)
                groups.setdefault((row["panel"], row["series"]), []).append(row)
        if not groups:
            raise InputError("this table has no rows", "Run digitize again.")
        curves = tuple(_curve(rows, path) for rows in groups.values())
    except InputError as error:
        raise InputError(error.cause, error.remedy, path) from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError("this is not CSV in UTF-8", "Save it as UTF-8.", path) from error
    doubts = (
        warning("figure-doubt", f"{said.rstrip('.')}.").about(row["panel"])
        for row in chain.from_iterable(groups.values())
        for said in filter(None, row["warning"].split(_BETWEEN_WARNINGS))
    )
    return Curves(curves, tuple(doubts), inputs=((str(path), sha256_of(path)),))
