"""Where the histories of `trend` come from: the record, or a user's table."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rlgauge.analysis.trend.histories import (
    build_history,
    choose_targets,
    last_date,
    sample_points,
    without_studies,
)
from rlgauge.analysis.trend.options import TrendOptions
from rlgauge.api.question import parse_scores
from rlgauge.catalog.entry import Entry, result_key
from rlgauge.catalog.record import Edition, Record
from rlgauge.catalog.schema import task_name
from rlgauge.model.diagnostics import Diagnostic, note, warning
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.history import History
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, get_benchmark


@dataclass(frozen=True, kw_only=True)
class TrendInput:
    """Histories, and what is known of their source.

    Attributes:
        without_studies: The same histories without the results of study files.
        open_ended: No end date was given, so each history runs to its last result.
        last_date: The day up to which the results are known, from which a forecast counts.
    """

    histories: Sequence[History]
    without_studies: Sequence[History]
    where: str
    open_ended: bool
    entries: Sequence[Entry]
    inputs: Sequence[tuple[str, str]]
    last_date: datetime.date
    edition: Edition | None = None
    diagnostics: Sequence[Diagnostic] = ()


def _scores(typed: Sequence[str]) -> list[float]:
    """A score may be spelled as the tables of Dorner (2021) spell it: by its baseline."""
    levels = [
        level for suite in BENCHMARKS.values() for at in suite.levels.values() for level in at
    ]
    named = {level.name.casefold(): level.score for level in levels if level.name}
    return parse_scores([named.get(item.casefold(), item) for item in typed])


def from_record(record: Record, choice: TrendOptions) -> TrendInput:
    """The chosen histories of one edition."""
    selection = record.edition(choice.edition)
    benchmark = get_benchmark(choice.benchmark) if choice.benchmark else None
    tasks = [task.lower() if task.lower() in AGGREGATES else task for task in choice.task]
    targets = choose_targets(
        record, selection, benchmark, tasks, _scores(choice.score), choice.baseline
    )
    bundled, said, last = without_studies(selection), list(record.diagnostics), last_date(selection)
    if choice.until and choice.until > last:
        text = f"The results end on {last}, so the months to {choice.until} count as a standstill."
        said.append(warning("until-after-record", text, f"Give an earlier {option('until')}."))
    return TrendInput(
        histories=[build_history(selection, target, choice.until) for target in targets],
        without_studies=[build_history(bundled, t, choice.until) for t in targets],
        where=f"edition {selection.name}",
        open_ended=not (choice.until or selection.until),
        entries=record.entries,
        inputs=record.inputs,
        last_date=min(choice.until or last, last),
        edition=selection,
        diagnostics=[
            *said,
            note("edition", f"Edition {selection.name}. {selection.description}".strip()),
        ],
    )


def from_table(
    source: Any,
    decimal: str | None,
    sheet: str | None,
    choice: TrendOptions,
    studies: Record | None,
) -> TrendInput:
    """The chosen histories of a table, with the results of any study files."""
    from rlgauge.readers.content import read_table
    from rlgauge.readers.dated_results import read_histories
    from rlgauge.readers.options import parse_options

    table = read_table(source, parse_options({"decimal": decimal}).decimal, sheet)
    histories, said = read_histories(table)
    histories = _select(histories, "benchmark", [choice.benchmark] if choice.benchmark else [])
    histories = _select(_select(histories, "task", choice.task), "score", _scores(choice.score))
    if not (choice.task or choice.score):
        histories = [history for history in histories if history.standard] or histories
    if choice.comparable and not table.find("comparable"):
        cause = "has no column 'comparable', which would say who follows the reference protocol"
        raise InputError(cause, "Add it, with yes or no in each row.", table.name)
    histories = [replace(history, until=choice.until or history.until) for history in histories]
    own = [e for e in studies.entries if e.study and not e.excluded] if studies else []
    return TrendInput(
        histories=[_joined(history, own, table.name) if own else history for history in histories],
        without_studies=histories,
        where=table.name,
        open_ended=choice.until is None,
        entries=own,
        last_date=max(history.until for history in histories),
        inputs=[
            *[(table.name, table.sha256)] * bool(table.sha256),
            *(studies.inputs if studies else ()),
        ],
        diagnostics=[*said, *(studies.diagnostics if studies else ())],
    )


def _select(histories: list[History], column: str, wanted: Sequence[Any]) -> list[History]:
    """An option names what the table does not, and selects where it does."""

    def key(value: object) -> object:
        return result_key(task_name(value)) if isinstance(value, str) else value

    present = [getattr(history, column) for history in histories]
    if not wanted:
        return histories
    if all(value is None for value in present):
        if len(wanted) > 1:
            raise InputError(f"the table has no column {column!r}", f"Give {option(column)} once.")
        return [replace(history, **{column: wanted[0]}) for history in histories]
    for value in wanted:
        if key(value) not in map(key, present):
            names = [str(item) for item in present if item is not None]
            raise UnknownNameError(column, str(value), names)
    return [history for history in histories if key(getattr(history, column)) in map(key, wanted)]


def _joined(history: History, entries: Sequence[Entry], where: str) -> History:
    if history.benchmark is None or history.task is None or history.score is None:
        cause = "a study file can join a table only if its benchmark, task and score are known"
        raise InputError(
            cause, f"Give {listing(map(option, ('benchmark', 'task', 'score')))}.", where
        )
    if history.unit not in ("frames", "samples"):
        cause = f"it counts {history.unit}, and a study file counts frames"
        raise InputError(cause, "Convert the table to frames.", where)
    benchmark = get_benchmark(history.benchmark).name
    alike = [entry for entry in entries if entry.benchmark == benchmark]
    added = sample_points(alike, task_name(history.task), history.score)
    return replace(history, benchmark=benchmark, results=(*history.results, *added))
