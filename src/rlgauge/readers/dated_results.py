"""A user's table of dated results, for `trend`: algorithm, date, samples."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.dates import names_a_day, parse_date
from rlgauge.model.diagnostics import Diagnostic, uncoded, warning
from rlgauge.model.errors import InputError, UnitError, UnknownNameError, nearest
from rlgauge.model.history import History, Point, limits_of
from rlgauge.model.text import counted, listing
from rlgauge.readers.table import Table

_HEADERS = {
    "algorithm": ("algorithm", "name", "method", "agent"),
    "date": ("date", "published"),
    "samples": ("samples", "frames"),
}
_SHAPE = "A trend's table has the columns algorithm, date and samples."
_CELL = re.compile(r"not[ -]reached|never|(?P<sign>[<>]=?|[≤≥])?\s*(?P<number>.*)", re.I | re.S)


def read_histories(table: Table) -> tuple[list[History], list[Diagnostic]]:
    """One history for each benchmark, task and score that the table names."""
    name, date, samples = (_required(table, role) for role in _HEADERS)
    if not len(table):
        raise InputError("has no rows", _SHAPE, table.name)
    extra = {
        key: table.texts(column) if (column := table.find(key)) else [""] * len(table)
        for key in ("benchmark", "task", "status", "unit", "url")
    }
    score_column = table.find("score")
    scores = table.numbers(score_column) if score_column else [math.nan] * len(table)
    units = {unit.casefold().replace("-", " ") for unit in extra["unit"] if unit}
    if len(units) > 1:
        cause = f"its samples are in several units: {listing(sorted(units))}"
        raise UnitError(cause, "Convert them all to frames.", table.name)

    groups: dict[tuple[str, str, float | None], list[Point]] = {}
    names, dates = table.texts(name), table.texts(date)
    for row, crossing in enumerate(_crossings(table, samples, extra["status"])):
        if not dates[row]:
            raise InputError(
                "this result has no date", "Give one, such as 2019-04.", table.place(row)
            )
        point = Point(
            name=names[row] or f"{table.row_word} {table.row_numbers[row]}",
            date=parse_date(dates[row], table.place(row)),
            value=crossing.samples,
            status=crossing.status,
            limits=limits_of(crossing),
            budget=crossing.budget,
            url=extra["url"][row] or None,
        )
        score = None if math.isnan(scores[row]) else float(scores[row])
        groups.setdefault((extra["benchmark"][row], extra["task"][row], score), []).append(point)

    unit = next(iter(units), "frames" if samples == table.find("frames") else "samples")
    histories = [
        History(
            benchmark=benchmark or None,
            task=task or None,
            score=score,
            unit=unit,
            results=tuple(points),
            until=max(point.date for point in points),
        )
        for (benchmark, task, score), points in groups.items()
    ]
    return histories, [*uncoded(table.warnings), *_doubts(histories, names, dates)]


def _required(table: Table, role: str) -> str:
    found = table.find(*_HEADERS[role])
    if found is None:
        close = nearest(role, table.columns)
        offer = f" Did you mean {close!r}? Rename it." if close else ""
        cause = f"has no column {role!r}, only {listing(table.columns, most=12)}"
        raise InputError(cause, _SHAPE + offer, table.name)
    return found


def _crossings(table: Table, column: str, statuses: list[str]) -> list[Crossing]:
    """Cells such as `200M`, `<50k` and `never`. The digits are read by the table's own rules."""
    cells = [_CELL.fullmatch(text) for text in table.texts(column)]
    parts = [cell.groupdict("") for cell in cells if cell]
    if table.series(column).dtype == pl.String:
        table = replace(table, cells={**table.cells, column: [part["number"] for part in parts]})
    crossings = []
    for row, (part, value) in enumerate(zip(parts, table.numbers(column).tolist(), strict=True)):
        if value <= 0:
            remedy = "Give a number above 0, or leave the cell empty if the score was not reached."
            raise InputError(f"{value:g} is no number of samples", remedy, table.place(row))
        status = _status(statuses[row], part["sign"], value, table.place(row))
        counts = status in (Status.REACHED, Status.UPPER_BOUND)
        samples, budget = (
            (value, None) if counts else (None, value if math.isfinite(value) else None)
        )
        crossings.append(Crossing(score=math.nan, status=status, samples=samples, budget=budget))
    return crossings


def _status(stated: str, sign: str, value: float, where: str) -> Status:
    if not math.isfinite(value) or sign.startswith((">", "≥")):
        implied = Status.NOT_REACHED
    else:
        implied = Status.UPPER_BOUND if sign else Status.REACHED
    if not stated:
        return implied
    name = stated.casefold().replace(" ", "-")
    if name not in tuple(Status):
        raise UnknownNameError("status", stated, [status.value for status in Status], where)
    if (implied is Status.NOT_REACHED) == (name in (Status.REACHED, Status.UPPER_BOUND)):
        raise InputError(f"the status {stated!r} contradicts the samples", "Change one.", where)
    return Status.UPPER_BOUND if implied is Status.UPPER_BOUND else Status(name)


def _doubts(histories: list[History], names: list[str], dates: list[str]) -> Iterator[Diagnostic]:
    if vague := [name for name, date in zip(names, dates, strict=True) if not names_a_day(date)]:
        text = (
            f"{counted(len(vague), 'date')} without a day, taken as the first of the month or year"
        )
        yield warning("date-without-day", f"{text}: {listing(vague)}.")
    for history in histories:
        rows = Counter((point.name, point.date) for point in history.results)
        if repeated := [name for (name, _), count in rows.items() if count > 1]:
            text = "Several rows share an algorithm and a date, and only the best of them counts"
            remedy = "If they are seeds, give one row for their mean curve."
            yield warning("repeated-result", f"{text}: {listing(repeated)}.", remedy)
