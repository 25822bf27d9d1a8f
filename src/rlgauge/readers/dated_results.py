"""A user's table of dated results, for `trend`: algorithm, date, samples."""

import datetime
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.dates import date_order, names_a_day, parse_date
from rlgauge.model.diagnostics import Diagnostic, choice, serious, warning
from rlgauge.model.errors import InputError, UnitError, UnknownNameError, nearest
from rlgauge.model.groups import grouped
from rlgauge.model.history import EXPORT_VERSION, NO_READING, History, Point, limits_of
from rlgauge.model.protocol import Comparable
from rlgauge.model.text import counted, listing, name_key, unguarded
from rlgauge.readers.extra_rows import without_unnamed_rows
from rlgauge.readers.table import Table
from rlgauge.storage.native_table import VERSION_COLUMN, check_version

_HEADERS = {
    "algorithm": ("algorithm", "name", "method", "agent"),
    "date": ("date", "published"),
    "samples": ("samples", "frames"),
}
_SHAPE = "A trend's table has the columns algorithm, date and samples."
_CELL = re.compile(r"not[ -]reached|never|(?P<sign>[<>]=?|[≤≥])?\s*(?P<number>.*)", re.I | re.S)
_TEXTS = ("benchmark", "task", "level", "status", "unit", "url", "publication", "quantity")
_SERIAL = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")  # 1982 to 2091
_DAY_ZERO = datetime.date(1899, 12, 30)
_YES_OR_NO = ("comparable", "modified", "higher", "standard")
_ANSWERS = {"yes": "yes", "true": "yes", "no": "no", "false": "no", "unknown": "unknown"}


def read_histories(table: Table) -> tuple[list[History], list[Diagnostic]]:
    """One history for each benchmark, task and score that the table names."""
    check_version(set(_texts(table, VERSION_COLUMN)), table.name, EXPORT_VERSION)
    name, date, samples = (_required(table, role) for role in _HEADERS)
    table = _with_days(without_unnamed_rows(table, date), date)
    said = list(table.diagnostics)
    if len(unused := np.flatnonzero(np.array(_answers(table, "in_trend")) == "no")):
        said.append(
            choice(
                "rows-not-in-trend", "Rows left out, as their in_trend is false", count=len(unused)
            )
        )
        table = table.take(np.setdiff1d(np.arange(len(table)), unused))
    if not len(table):
        raise InputError("has no rows", _SHAPE, table.name)
    texts = {key: _texts(table, key) for key in _TEXTS}
    texts |= {key: _one_spelling(texts[key]) for key in ("benchmark", "task")}
    units = {unit.casefold().replace("-", " ") for unit in texts["unit"] if unit}
    if len(units) > 1:
        cause = f"its samples are in several units: {listing(sorted(units))}"
        raise UnitError(cause, "Convert them all to frames.", table.name)

    groups: dict[tuple[str, str, float | None], list[int]] = {}
    names, dates, scores = _texts(table, name), table.texts(date), _numbers(table, "score")
    comparable, modified, higher, standard = (_answers(table, key) for key in _YES_OR_NO)
    points, order = [], date_order(dates)
    for row, crossing in enumerate(_crossings(table, samples, texts["status"])):
        if not dates[row]:
            remedy = "Give one, such as 2019-04."
            raise InputError("this result has no date", remedy, table.place(row))
        is_score = texts["quantity"][row] == "score"
        if is_score:
            # As in the record, a score at or below zero has no logarithm and sets no record.
            score = max(scores[row] or 0, 0) or None
            status = Status.REACHED if score else Status.NOT_REACHED
            crossing = Crossing(score=math.nan, status=status, samples=score)
        points.append(
            Point(
                name=names[row] or f"{table.row_word} {table.row_numbers[row]}",
                date=parse_date(dates[row], table.place(row), order),
                value=crossing.samples if crossing else None,
                status=crossing.status if crossing else None,
                limits=limits_of(crossing) if crossing else None,
                budget=crossing.budget if crossing else None,
                publication=texts["publication"][row],
                url=texts["url"][row] or None,
                comparable=cast("Comparable | None", comparable[row]),
                modified=modified[row] == "yes",
            )
        )
        place = texts["benchmark"][row], texts["task"][row], None if is_score else scores[row]
        groups.setdefault(place, []).append(row)

    unit = next(iter(units), "frames" if samples == table.find("frames") else "samples")
    by_benchmark = grouped(range(len(points)), texts["benchmark"].__getitem__)
    ends = {key: max(points[row].date for row in rows) for key, rows in by_benchmark.items() if key}
    histories = [
        History(
            benchmark=benchmark or None,
            task=task or None,
            score=score,
            level=texts["level"][rows[0]] or None,
            higher=higher[rows[0]] == "yes",
            standard=standard[rows[0]] != "no",
            quantity="score" if texts["quantity"][rows[0]] == "score" else "samples",
            unit=unit,
            results=tuple(points[row] for row in rows),
            until=ends.get(benchmark) or max(points[row].date for row in rows),
        )
        for (benchmark, task, score), rows in groups.items()
    ]
    return histories, [*said, *_doubts(histories, names, dates)]


def _with_days(table: Table, column: str) -> Table:
    """A spreadsheet's dates lose their format easily, and are then days since 1900."""
    texts = table.texts(column)
    days = {text: int(found[1]) for text in texts if (found := _SERIAL.fullmatch(text))}
    if not days:
        return table
    dates = {text: str(_DAY_ZERO + datetime.timedelta(count)) for text, count in days.items()}
    typed, date = next(iter(dates.items()))
    text = f"Numbers were read as a spreadsheet's dates, such as {typed} as {date}."
    said = warning("date-as-number", text, "If it counts from 1904, export them as text.")
    cells = {**table.cells, column: [dates.get(text, text) for text in texts]}
    return replace(table, cells=cells, diagnostics=(*table.diagnostics, said))


def _texts(table: Table, name: str) -> list[str]:
    column = table.find(name)
    return list(map(unguarded, table.texts(column))) if column else [""] * len(table)


def _one_spelling(names: list[str]) -> list[str]:
    """`ant` beside `Ant` is a slip, and no second task. The first spelling stands for all."""
    first: dict[str, str] = {}
    keys = (unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names)
    return [first.setdefault(key, name) for key, name in zip(keys, names, strict=True)]


def _numbers(table: Table, name: str) -> list[float | None]:
    values = (
        table.numbers(column).tolist() if (column := table.find(name)) else [math.nan] * len(table)
    )
    return [None if math.isnan(value) else value for value in values]


def _answers(table: Table, name: str) -> list[str | None]:
    """A column of yes and no, or of true and false."""
    typed = [text.casefold() for text in _texts(table, name)]
    for row, text in enumerate(typed):
        if text and text not in _ANSWERS:
            raise UnknownNameError(f"value of {name}", text, _ANSWERS, table.place(row))
    return [_ANSWERS.get(text) for text in typed]


def _required(table: Table, role: str) -> str:
    found = table.find(*_HEADERS[role])
    if found is None:
        close = nearest(role, table.columns)
        offer = f" Did you mean {close!r}? Rename it." if close else ""
        cause = f"has no column {role!r}, only {listing(table.columns, most=12)}"
        raise InputError(cause, _SHAPE + offer, table.name)
    return found


def _crossings(table: Table, column: str, statuses: list[str]) -> Iterator[Crossing | None]:
    """Cells such as `200M`, `<50k` and `never`. The digits are read by the table's own rules."""
    texts = table.texts(column)
    parts = [cell.groupdict("") for cell in map(_CELL.fullmatch, texts) if cell]
    # Only beside a status do these columns say something of one crossing.
    lows, highs, budgets = (
        _numbers(table, name) if any(statuses) else [None] * len(table)
        for name in ("low", "high", "budget")
    )
    if table.series(column).dtype == pl.String:
        table = replace(table, cells={**table.cells, column: [part["number"] for part in parts]})
    for row, (part, value) in enumerate(zip(parts, table.numbers(column).tolist(), strict=True)):
        where = table.place(row)
        if name_key(statuses[row]) == name_key(NO_READING):
            yield None
            continue
        if math.isnan(value) and part["number"] and not statuses[row]:
            cause = f"{texts[row]!r} in column {column!r} could mean unknown, or never reached"
            remedy = "Write never if the score was not reached. If it is unknown, delete the row."
            raise InputError(cause, remedy, where)
        if (least := min(filter(None, (highs[row], budgets[row], 1)))) < 0 or value <= 0:
            remedy = "Give a number above 0, or leave the cell empty if the score was not reached."
            raise InputError(f"{min(value, least):g} is no number of samples", remedy, where)
        status = _status(statuses[row], part["sign"], value, where)
        counts = status in (Status.REACHED, Status.UPPER_BOUND)
        yield Crossing(
            score=math.nan,
            status=status,
            samples=value if counts else None,
            low=lows[row],
            high=highs[row],
            budget=value if math.isfinite(value) and not counts else budgets[row],
        )


def _status(stated: str, sign: str, value: float, where: str) -> Status:
    if not math.isfinite(value) or sign.startswith((">", "≥")):
        implied = Status.NOT_REACHED
    else:
        implied = Status.UPPER_BOUND if sign else Status.REACHED
    if not stated:
        return implied
    name = stated.casefold().replace(" ", "-")
    if name not in tuple(Status):
        raise UnknownNameError("status", stated, [*map(str, Status), NO_READING], where)
    if (implied is Status.NOT_REACHED) == (name in (Status.REACHED, Status.UPPER_BOUND)):
        raise InputError(f"the status {stated!r} contradicts the samples", "Change one.", where)
    return Status.UPPER_BOUND if implied is Status.UPPER_BOUND else Status(name)


def _doubts(histories: list[History], names: list[str], dates: list[str]) -> Iterator[Diagnostic]:
    if vague := [name for name, date in zip(names, dates, strict=True) if not names_a_day(date)]:
        text = (
            f"{counted(len(vague), 'date')} without a day, taken as the first of the month or year"
        )
        yield warning("date-without-day", f"{text}: {listing(vague)}.")
    today = datetime.date.today()
    if late := {p.name: None for h in histories for p in h.results if p.date > today}:
        yield serious("date-in-future", f"Dated in the future: {listing(late)}.")
    for history in histories:
        rows = Counter((point.name, point.date) for point in history.results)
        if repeated := [name for (name, _), count in rows.items() if count > 1]:
            text = "Several rows share an algorithm and a date, and only the best of them counts"
            remedy = "If they are seeds, give one row for their mean curve."
            yield warning("repeated-result", f"{text}: {listing(repeated)}.", remedy)
