"""What a trend would be if one result were left out, moved or read from another figure."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from rlgauge.analysis.trend.fits import Trend, plain_fits
from rlgauge.analysis.trend.histories import entry_point
from rlgauge.analysis.trend.options import Method, WhatIf
from rlgauge.catalog.entry import Entry, called
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.history import History, Point
from rlgauge.model.options import option
from rlgauge.model.text import format_count
from rlgauge.stats.frontier import FITS

Kind = Literal["left out", "date", "samples", "other reading"]
KINDS: tuple[Kind, ...] = get_args(Kind)
SHIFT_DAYS = 91
SHIFT_FACTOR = 1.25


def apply_changes(
    histories: Sequence[History], what_if: WhatIf, entries: Iterable[Entry], *, open_ended: bool
) -> list[History]:
    """The histories with the user's changes. An open-ended one runs on to its last result."""
    aliases = {(entry.benchmark, entry.name): entry.aliases for entry in entries}
    present = {
        (h.benchmark, p.name): (p.name, *aliases.get((h.benchmark or "", p.name), ()))
        for h in histories
        for p in h.results
    }

    def resolved(given: Mapping[str, Any], keyword: str) -> dict[tuple[str | None, str], Any]:
        found: dict[tuple[str | None, str], Any] = {}
        for typed, value in given.items():
            if not (keys := called(typed, present)):
                names = (name for _, name in present)
                raise UnknownNameError("result", typed, names, option(keyword))
            found |= dict.fromkeys(keys, value)
        return found

    excluded = resolved(dict.fromkeys(what_if.exclude), "exclude")
    dates = resolved(what_if.redate, "redate")
    samples = resolved(what_if.add_samples, "add_samples")
    changed = []
    for history in histories:
        results = []
        for point in history.results:
            key = history.benchmark, point.name
            if key in samples and history.quantity == "samples":
                point = with_more_samples(point, samples[key])
            if key not in excluded:
                results.append(replace(point, date=dates.get(key, point.date)))
        until = max([history.until, *(point.date for point in results if open_ended)])
        changed.append(replace(history, results=tuple(results), until=until))
    return changed


def with_more_samples(point: Point, extra: float) -> Point:
    """A result that also used `extra` samples, such as pre-training that its plot left out."""
    value = point.value and point.value + extra
    if value is not None and value <= 0:
        cause = f"{point.name} needs {format_count(value - extra)} samples, too few to take"
        raise InputError(
            f"{cause} {format_count(-extra)} from", "Take fewer.", option("add_samples")
        )
    limits = point.limits and (max(point.limits[0] + extra, 1), max(point.limits[1] + extra, 1))
    budget = point.budget and max(point.budget + extra, 1)
    return replace(point, value=value, limits=limits, budget=budget)


@dataclass(frozen=True)
class Variant:
    """The doubling times after one change to one result or publication."""

    kind: Kind
    name: str
    change: str
    months: Mapping[Method, float]


def variants(
    trend: Trend, entries: Iterable[Entry] = (), fits: Sequence[Method] = FITS
) -> list[Variant]:
    """Leave out each publication, shift each record, and swap in every other reading."""
    history = trend.history
    named = {entry.name: entry for entry in entries if entry.benchmark == history.benchmark}
    return [
        Variant(kind, name, change, plain_fits(replace(history, results=tuple(results)), fits))
        for kind, name, change, results in _alternatives(trend, named)
    ]


def _alternatives(
    trend: Trend, entries: Mapping[str, Entry]
) -> Iterator[tuple[Kind, str, str, Iterable[Point]]]:
    history = trend.history

    def changed(point: Point, new: Point) -> list[Point]:
        return [new if other is point else other for other in history.results]

    for left_out in dict.fromkeys(point.source[0] for point in history.points):
        names = ", ".join(point.name for point in history.points if point.source[0] == left_out)
        rest = [point for point in history.results if point.source[0] != left_out]
        yield "left out", names, "left out", rest

    shift = datetime.timedelta(SHIFT_DAYS)
    for point in trend.records:
        for date in (point.date - shift, min(point.date + shift, history.until)):
            yield "date", point.name, f"dated {date}", changed(point, replace(point, date=date))
        for factor in (1 / SHIFT_FACTOR, SHIFT_FACTOR):
            moved = replace(point, value=(point.value or 0) * factor)
            yield "samples", point.name, f"{history.quantity} × {factor:g}", changed(point, moved)

    if history.task is None or history.score is None:
        return
    for point in history.points:
        if entry := entries.get(point.name):
            for reading, crossing in entry.crossings(history.task, history.score)[1:]:
                other = replace(entry_point(entry, history.task, crossing), date=point.date)
                value = format_count(other.value) if other.value else crossing.status.value
                yield (
                    "other reading",
                    point.name,
                    f"{value} in {reading.label}",
                    changed(point, other),
                )
