"""The whole record as one tidy table, in the columns that `trend` reads back."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rlgauge.analysis.trend.histories import (
    entry_point,
    headline_at_budget,
    higher_targets,
    main_benchmarks,
    standard_targets,
)
from rlgauge.catalog.entry import Entry, Reading
from rlgauge.catalog.record import Edition, Record
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.history import EXPORT_VERSION, NO_READING
from rlgauge.suites.suites import BENCHMARKS, Level

Row = dict[str, Any]
COLUMNS = """benchmark algorithm task score level higher quantity samples unit status low high
    budget date date_evidence run_by publication protocol comparable modified returns reading how
    url source licence editions in_trend standard format_version""".split()  # noqa: SIM905


def export_rows(record: Record, edition: Edition) -> list[Row]:
    """A row for each result, task and level, and one for each score that a paper prints.

    `in_trend` marks the results that count in the edition, and `standard` the tasks and levels
    whose trends are fitted unless others are asked for.
    """
    suites = main_benchmarks(edition)
    targets = [target for suite in suites for target in standard_targets(suite)]
    targets += [target for suite in suites if not edition.until for target in higher_targets(suite)]
    standard = {(target.benchmark.name, target.task, target.level) for target in targets}
    rows = []
    for entry in sorted(record.entries, key=lambda entry: (entry.benchmark, entry.date)):
        name, editions = entry.benchmark, " ".join(record.editions_of(entry))
        in_trends, in_headlines = (
            entry in own.get(name, ()) for own in (edition.trends, edition.headlines)
        )
        found = [
            row
            | {"in_trend": in_trends and counts, "standard": (name, row["task"], level) in standard}
            for level, counts, row in _levels(entry)
        ]
        for counts, row in _headlines(entry):
            is_standard = counts and (name, row["task"], None) in standard
            found.append(row | {"in_trend": in_headlines and is_standard, "standard": is_standard})
        for row in found or [
            _row(entry, None, None, None) | {"in_trend": False, "standard": False}
        ]:
            whole = row | {"editions": editions, "format_version": EXPORT_VERSION}
            rows.append({column: whole.get(column) for column in COLUMNS})
    return rows


def _levels(entry: Entry) -> Iterator[tuple[Level, bool, Row]]:
    suite = BENCHMARKS[entry.benchmark]
    shown = [task for reading in entry.readings for task in reading.tasks]
    for task in dict.fromkeys([*entry.tasks, *shown]):
        higher = suite.higher_levels.get(task, ())
        stated = [
            c.score for reading in entry.readings for c in reading.spec.crossings if c.task == task
        ]
        # A task without standard levels has those at which its readings are stated, or its peak.
        own = sorted({*stated} or filter(None, [entry.peak(task)]))
        for level in (*suite.levels_of(task), *higher) or map(Level, own):
            reading, crossing = next(iter(entry.crossings(task, level.score)), (None, None))
            about = {"score": level.score, "level": level.name, "higher": level in higher}
            yield level, task in entry.tasks, _row(entry, task, reading, crossing) | about


def _headlines(entry: Entry) -> Iterator[tuple[bool, Row]]:
    """A score after so many frames was reached by then at the latest."""
    for item in entry.headlines:
        bound = Crossing(score=item.score, status=Status.UPPER_BOUND, samples=item.frames)
        crossing = bound if item.frames else replace(bound, status=Status.CANNOT_TELL)
        about = {"score": item.score, "quantity": "score", "reading": item.source, "how": "stated"}
        counts = item is headline_at_budget(entry, item.task)
        yield counts, _row(entry, item.task, None, crossing) | about


def _row(entry: Entry, task: str | None, reading: Reading | None, crossing: Crossing | None) -> Row:
    point, source = entry_point(entry, task or "", crossing), reading.source if reading else None
    return {
        "benchmark": entry.benchmark,
        "algorithm": entry.name,
        "task": task,
        "higher": False,
        "quantity": "samples",
        "unit": "frames",
        "status": crossing.status.value if crossing else NO_READING,
        **{key: getattr(crossing, key, None) for key in ("samples", "low", "high", "budget")},
        **{key: getattr(entry, key) for key in ("date", "date_evidence", "run_by", "url")},
        "publication": entry.publication,
        "protocol": " ".join(f"{key}={value}" for key, value in entry.protocol.stated().items()),
        "comparable": point.comparable,
        "modified": point.modified,
        "returns": (reading and reading.spec.returns) or entry.returns,
        "reading": reading and reading.label,
        "how": reading and reading.how,
        "source": (source and source.url) or entry.url,
        "licence": source.licence if source else "not stated" if entry.study else "facts only",
    }
