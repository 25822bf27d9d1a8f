"""Final scores on their way through the reader: numbers, then series, then one-point curves."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from rlgauge.model.curves import Curve, Floats, Origin, Spread
from rlgauge.model.diagnostics import Diagnostic, choice, note, serious
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol
from rlgauge.model.text import counted, listing
from rlgauge.model.units import Unit
from rlgauge.readers.fields import x_unit
from rlgauge.readers.names import UNNAMED
from rlgauge.readers.options import Settings
from rlgauge.readers.path_guesses import shared_start
from rlgauge.readers.path_names import parse_segment
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.selection import called
from rlgauge.readers.trace import Named, Trace
from rlgauge.suites.tasks import parse_task


@dataclass(slots=True)
class Item:
    """One score. NaN marks a missing one, and None a name that the source does not give.

    Attributes:
        run: Its seed if `is_seed`, else its position in a list.
        place: The file and line, for messages.
        config: The values of the columns that make an algorithm, as in a sweep.
        labels: Unused columns that look as if they tell experiments apart.
    """

    algorithm: str | None
    task: str | None
    run: str | None
    score: float
    place: str
    is_seed: bool = False
    budget: float = 0.0
    spread: Spread | None = None
    starts: str | None = None
    config: tuple[tuple[str, str], ...] = ()
    labels: Sequence[str] = ()


@dataclass(kw_only=True, eq=False)
class FinalScores(Trace):
    """The runs of one algorithm on one task in one source; or why the source cannot be read."""

    x: Floats = field(default_factory=lambda: np.empty(0))
    y: Floats = field(default_factory=lambda: np.empty(0))
    x_field: str = ""
    y_field: str = ""
    items: Sequence[Item] = ()
    error: InputError | None = None


def as_traces(
    items: Iterable[Item], column: str, said: Sequence[Diagnostic] = (), counter: str = ""
) -> list[Trace]:
    """These scores as series, which are named and selected like any other."""
    groups = grouped(items, lambda item: (item.algorithm, item.task, item.starts, item.config))
    protocols = {start: Protocol(starts=start) for start in {key[2] for key in groups}}  # type: ignore[arg-type]
    return [
        FinalScores(
            y=np.array([item.score for item in runs]),
            x_field=counter,
            y_field=column,
            algorithm=algorithm,
            task=task,
            config=dict(config),
            protocol=protocols[starts],
            diagnostics=tuple(said),
            items=runs,
        )
        for (algorithm, task, starts, config), runs in groups.items()
    ]


def apart_from_logs(
    runs: list[Named], failures: list[tuple[Named, InputError]], remarks: Remarks
) -> list[Named]:
    """In a folder of logs, what looks like final scores is their summary, or their settings."""
    folders = {run.parts[: run.root + 1] for run in runs if not isinstance(run, FinalScores)}
    kept = []
    for run in runs:
        if not isinstance(run, FinalScores):
            kept.append(run)
        elif run.root + 1 < len(run.parts) and run.parts[: run.root + 1] in folders:
            text = "passed over, as it lies among learning curves"
            remarks.add(run.source, choice("among-logs", text, "Name it if it holds final scores."))
        elif run.error:
            failures.append((run, run.error))
        else:
            kept.append(run)
    return kept


def named_after_files(runs: Sequence[Named], settings: Settings) -> None:
    """A file that is an algorithm's whole result gives it its own name, wherever it lies."""
    stems = {}
    for run in runs:
        if isinstance(run, FinalScores) and run.task and not (run.algorithm or settings.pattern):
            name = parse_segment(run.place[-1] if len(run.place) == len(run.parts) > 0 else "")
            # sac_1 beside sac_2 are seeds, unless each lists runs of its own.
            is_whole = len(run.items) > 1 or not (name.seed or name.number)
            if name.rest and not name.task and name.sureness < 2 and is_whole:
                stems[run] = run.place[-1]
    places = grouped({run.place for run in stems}, lambda place: place[-1])
    # A single name that is none of these pools the files.
    if len(settings.algorithms) != 1 or called(settings.algorithms[0], places):
        for run, stem in stems.items():
            run.algorithm = stem if len(places[stem]) == 1 else None


def final_curves(traces: list[FinalScores], settings: Settings, remarks: Remarks) -> list[Curve]:
    """A curve of one point for each run of these named and selected series."""
    curves: list[Curve] = []
    said: list[Diagnostic] = []
    for trace in traces:
        remarks.add(trace.source, *trace.diagnostics)
        if trace.algorithm == UNNAMED:
            trace.algorithm = "scores"
    scored = {trace.task for trace in traces if not np.isnan(trace.y).all()}
    for algorithm, own in _results(traces, settings):
        # A blank cell in a task that others have is a missing task, which the analysis names.
        holed = [t for t in own if np.isnan(t.y).any()]
        holed = [t for t in holed if t.task not in scored or not np.isnan(t.y).all()]
        if all(np.isnan(trace.y).all() for trace in own):
            said.append(serious("no-score", "left out, as it has no score").about(algorithm))
        elif holed:
            missing = counted(sum(int(np.isnan(trace.y).sum()) for trace in holed), "missing score")
            tasks = listing(dict.fromkeys(parse_task(trace.task or "").task for trace in holed), 4)
            text = f"{missing} left out, not counted as zero ({tasks})"
            said.append(serious("missing-scores", text).about(algorithm))
        curves += _curves(algorithm, own, settings.repeats, said)
    for item in said:
        remarks.add(item.subjects[0], item)
    if traces and not curves:
        raise InputError("there is no score in the input", "Check its cells.", traces[0].source)
    return curves


def _results(
    traces: list[FinalScores], settings: Settings
) -> Iterator[tuple[str, list[FinalScores]]]:
    """One name in two papers' tables is two results; in two files of seeds it is one."""
    for algorithm, own in grouped(traces, lambda trace: trace.algorithm or "").items():
        by_task = grouped(own, lambda trace: parse_task(trace.task or "").task).values()
        overlap = any(len({trace.source for trace in same}) > 1 for same in by_task)
        has_runs = all(trace.seed or trace.items[0].run for trace in own)
        if not overlap or has_runs or settings.repeats == "runs":
            yield algorithm, own
            continue
        shared = len(shared_start({trace.place for trace in own}))
        for (place, source), part in grouped(own, lambda t: (t.place, t.source)).items():
            yield f"{algorithm}@{'/'.join(place[shared:]) or source}", part


def _curves(
    algorithm: str, traces: list[FinalScores], repeats: str | None, said: list[Diagnostic]
) -> Iterator[Curve]:
    runs: dict[object, list[tuple[FinalScores, Item]]] = {}
    for trace in traces:
        task = parse_task(trace.task or "")
        for item in trace.items:
            if not math.isnan(item.score):
                file = None if item.is_seed else trace.source
                runs.setdefault((task, file, trace.seed, item.run), []).append((trace, item))
    repeated = [[item for _, item in same] for same in runs.values() if len(same) > 1]
    if repeated and repeats not in ("runs", "mean"):
        _require_listed_runs(algorithm, repeated, len(runs))
        said.append(note("rows-as-runs", "rows of one task are taken as its runs").about(algorithm))
    origins = {
        t: Origin(path=t.source, format=t.format, x_field=t.x_field or None, y_field=t.y_field)
        for t in traces
    }
    for same in runs.values():
        mean = fmean(item.score for _, item in same) if repeats == "mean" else None
        for number, (trace, item) in enumerate(same if mean is None else same[:1], 1):
            name = "/".join(filter(None, (trace.seed, item.run)))
            yield Curve(
                algorithm=algorithm,
                task=trace.task or "",
                run=name if name and number == 1 else f"{name}#{number}",
                x=np.array([item.budget]),
                score=np.array([item.score if mean is None else mean]),
                unit=x_unit(trace.x_field) if item.budget else Unit.NONE,
                protocol=trace.protocol,
                origin=origins[trace],
                spread=item.spread if len(same) == 1 else None,
            )


def _require_listed_runs(algorithm: str, repeated: list[list[Item]], cells: int) -> None:
    """Rows that share a task and a seed are a slip, unless that is how the table lists runs."""
    first, second = repeated[0][:2]
    if (
        2 * len(repeated) > cells
        and not any(same[0].run or same[0].spread or same[0].labels for same in repeated)
        # A table pasted twice also repeats every task.
        and any(len({item.score for item in same}) > 1 for same in repeated)
    ):
        return
    more = f" ({len(repeated) - 1} more like it)" if len(repeated) > 1 else ""
    what = algorithm + (f" on {second.task}" if second.task else "")
    what += f", run {second.run}" if second.run else ""
    remedy = (
        f"Delete one, or add {option('repeats', 'mean')} to average them,"
        f" or {option('repeats', 'runs')}."
    )
    if second.labels:
        remedy += (
            f" If a column ({listing(second.labels, 3)}) tells them apart, name it with"
            f" {option('by')}, or keep one value with {option('where')}."
        )
    cause = f"a duplicated row: {what} is also at {first.place}{more}"
    if second.task is None:
        cause = f"there is no task column, and {what} already has a score at {first.place}{more}"
        remedy = (
            f"Add one, or name it with {option('columns', 'task=NAME')}. If the rows are points"
            f" of a curve, name its counter with {option('x')}, or give {option('x_multiplier')}."
        )
    raise InputError(cause, remedy, second.place)
