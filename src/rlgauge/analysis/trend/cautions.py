"""What a reader must know before citing the trends of one benchmark, or of one table."""

import math
from collections.abc import Iterable, Sequence

from rlgauge.analysis.trend.fits import Trend
from rlgauge.catalog.entry import Entry
from rlgauge.model.crossing import Status
from rlgauge.model.history import History, Point
from rlgauge.model.protocol import Verdict, judge
from rlgauge.model.text import counted, listing
from rlgauge.stats.frontier import Fit
from rlgauge.stats.significance import ALPHA
from rlgauge.suites.suites import BENCHMARKS

FEW_RECORDS = 2


def verdicts(trend: Trend) -> list[tuple[Point, Verdict]]:
    """Each result with a curve, judged against the protocol of the first record."""
    benchmark = BENCHMARKS.get(trend.history.benchmark or "")
    if benchmark is None or not trend.records:
        return []
    first = trend.records[0]
    return [
        (point, judge(point.protocol, first.protocol, benchmark.deciding_fields))
        for point in trend.history.points
        if point.status is not None and point is not first and point.publication
    ]


def _names(points: Iterable[Point]) -> str:
    return listing(dict.fromkeys(point.name for point in points))


def _among(some: Sequence[Trend], trends: Sequence[Trend]) -> str:
    if len(trends) == 1:
        return "this trend"
    if len(some) == len(trends):
        return f"all {len(trends)} trends"
    return f"{len(some)} of {len(trends)} trends ({'; '.join(t.history.label for t in some)})"


def cautions(trends: Sequence[Trend], fit: Fit) -> list[str]:
    """Plain statements on thinness, chance, bounds, gaps and protocols."""
    fitted = [trend for trend in trends if trend.lines]
    points = [point for trend in fitted for point in trend.history.points]
    records = [point for trend in fitted for point in trend.records]
    said = []
    if thin := [trend for trend in trends if not trend.lines]:
        said.append(f"Too thin to say: fewer than two dates stand behind {_among(thin, trends)}.")
    if few := [trend for trend in fitted if 1 < len(trend.records) <= FEW_RECORDS]:
        said.append(f"The record fell only once in {_among(few, trends)}.")
    moving = [trend for trend in fitted if trend.lines[fit].slope < 0]
    if lucky := [trend for trend in moving if trend.lines[fit].chance_p > ALPHA]:
        said.append(
            f"Chance alone could explain {_among(lucky, trends)}: the same results in a random"
            f" order give a slope as steep more than {ALPHA:.0%} of the time. One result"
            " far ahead of the rest also raises p, since a shuffle can put it first."
        )

    unresolved = [point for trend in fitted for point in trend.unresolved]
    if coarse := [point for point in unresolved if point.status is Status.UPPER_BOUND]:
        said.append(
            "Already past the score when first evaluated or read, and counted there, so"
            f" perhaps a record by any margin: {_names(coarse)}."
        )
    if bounded := [point for point in unresolved if point.status is Status.CANNOT_TELL]:
        said.append(
            "Known only between bounds that allow a record, and counted as setting none:"
            f" {_names(bounded)}."
        )
    if unread := [point for point in points if point.status is None]:
        said.append(
            "No curve or reading at the score, so counted by date alone, as setting no record:"
            f" {_names(unread)}."
        )
    if short := [point for trend in fitted for point in _stopped_short(trend)]:
        said.append(
            "Stopped, below the score, with fewer samples than the record needs, so a longer run"
            f" might have set one: {_names(short)}."
        )
    said += _protocol_cautions(fitted)
    suite = BENCHMARKS.get(trends[0].history.benchmark or "")
    if fewer := {
        f"{p.name} ({p.games})": 0
        for p in records
        if suite and 0 < (p.games or 0) < len(suite.tasks)
    }:
        said.append(f"Records over only some of the games: {listing(fewer)}.")
    training = [point for point in points if point.returns == "training"]
    if training and any(point.returns == "evaluation" for point in points):
        said.append(f"Training returns are mixed with evaluation returns: {_names(training)}.")
    if undated := [point for point in records if not point.date_verified]:
        said.append(f"Records whose date is unverified: {_names(undated)}.")
    if unchecked := [point for point in records if not point.value_verified]:
        said.append(f"Records whose score is unverified: {_names(unchecked)}.")
    return said


def _stopped_short(trend: Trend) -> list[Point]:
    history = trend.history
    return [
        point
        for point, best in zip(history.points, trend.best, strict=True)
        if point.status is Status.NOT_REACHED and history.cost(point.budget) < best < math.inf
    ]


def _protocol_cautions(trends: Sequence[Trend]) -> list[str]:
    judged = [(trend, *item) for trend in trends for item in verdicts(trend)]
    said = []
    if unlike := [item for item in judged if item[2].comparable == "no"]:
        fields = dict.fromkeys(d.field for *_, verdict in unlike for d in verdict.differences)
        holders = [point for trend, point, _ in unlike if point in trend.records]
        count = counted(len({point.name for _, point, _ in unlike}), "result")
        said.append(
            f"Protocols differ: {count} cannot be compared with the first record"
            f" ({listing(fields).replace('_', ' ')}). "
            + (f"Records among them: {_names(holders)}." if holders else "None sets a record.")
        )
    if unknown := [item for item in judged if item[2].comparable == "unknown"]:
        fields = dict.fromkeys(name for *_, verdict in unknown for name in verdict.unstated)
        count = counted(len({point.name for _, point, _ in unknown}), "result")
        said.append(
            f"Whether {count} can be compared with the first record is unknown"
            f" (unstated: {listing(fields).replace('_', ' ')})."
        )
    return said


def cautions_by_benchmark(trends: Sequence[Trend], fit: Fit) -> list[str]:
    """`cautions` for trends of any benchmarks, each under its name if there are several."""
    names = dict.fromkeys(trend.history.benchmark for trend in trends)
    return [
        f"{name}: {text}" if len(names) > 1 else text
        for name in names
        for text in cautions([trend for trend in trends if trend.history.benchmark == name], fit)
    ]


def unused_studies(entries: Iterable[Entry], histories: Sequence[History]) -> list[str]:
    """Why a result from a study file is in none of these trends."""
    said = []
    for entry in (entry for entry in entries if entry.study):
        own = [
            (history, point)
            for history in histories
            for point in history.results
            if point.added and point.name == entry.name and history.benchmark == entry.benchmark
        ]
        if any(point in history.points for history, point in own):
            continue
        if entry.excluded:
            why = f"it is excluded. {entry.excluded}"
        elif own and own[0][1].date > own[0][0].until:
            why = f"it is later than their end, {own[0][0].until}. Give a later --until."
        elif own:
            why = "a publication counts once, and another of its results is as good."
        elif entry.tasks:
            why = f"it has curves or crossings for {listing(entry.tasks)} of {entry.benchmark}."
        else:
            why = "it has no curve or crossing."
        said.append(f"{entry.study}: {entry.name} is in none of these trends: {why}")
    return said
