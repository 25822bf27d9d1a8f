"""Scores without a table: `{game: [runs]}`, and rliable's arrays of runs by games."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Diagnostic, choice, serious
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.text import counted
from rlgauge.readers.cells import cell_number
from rlgauge.readers.fields import is_known_column, is_return
from rlgauge.readers.options import Settings
from rlgauge.readers.scores.columns import mostly_tasks
from rlgauge.readers.scores.printed import LARGEST_SCORE
from rlgauge.readers.scores.runs import Item, as_traces
from rlgauge.readers.trace import Trace
from rlgauge.suites.atari import SUBSETS

_NUMBERS = (int, float, np.integer, np.floating)


def scores_in_value(value: Any, settings: Settings, where: str) -> list[Trace] | None:
    """Runs by task, either of those by algorithm, or arrays, alone or by algorithm; else None."""
    if not isinstance(value, Mapping):
        is_one_run = isinstance(value, np.ndarray) and value.shape == (len(_names(settings)),)
        return _arrays({None: value[None] if is_one_run else value}, settings, where)
    value = {str(key): item for key, item in value.items()}
    if not value or any(map(_is_column, value)):
        return None
    are_tasks = mostly_tasks(list(value))
    cells: list[tuple[str | None, str, Any]]
    if all(isinstance(item, Mapping) for item in value.values()):
        cells = [(a, str(b), runs) for a, inner in value.items() for b, runs in inner.items()]
        if any(_is_column(key) or _depth(runs) > 1 for _, key, runs in cells):
            return None
        if are_tasks:
            cells = [(inner, outer or "", runs) for outer, inner, runs in cells]
    elif any(_depth(item) > 1 for item in value.values()):
        return None if are_tasks else _arrays(value, settings, where)
    elif not are_tasks and any(is_return(k) or isinstance(v, str | bool) for k, v in value.items()):
        return None
    elif not are_tasks and len(settings.tasks) == 1 and settings.tasks[0] not in value:
        # One task that is none of the keys: the keys are algorithms.
        cells = [(key, settings.tasks[0], runs) for key, runs in value.items()]
    else:
        cells = [(None, key, runs) for key, runs in value.items()]
    return _traces([item for cell in cells for item in _runs(*cell, where)], settings, [])


def _is_column(key: str) -> bool:
    return is_known_column(key) and key.lower() != "run"  # beside walk and stand, it is a task


def _traces(items: list[Item], settings: Settings, said: list[Diagnostic]) -> list[Trace]:
    if settings.where:
        text = f"it has no columns, so {option('where')} is not applied to it"
        said.append(serious("where-ignored", text))
    return as_traces(items, "score", said)


def _depth(value: Any) -> int:
    depth = 0
    while isinstance(value, list | tuple) and depth < 9:
        value, depth = value[0] if value else None, depth + 1
    if (
        isinstance(value, Mapping)
        or hasattr(value, "columns")
        or (depth > 1 and isinstance(value, str))
    ):
        return 9
    return depth + int(getattr(value, "ndim", 0))


def _runs(algorithm: str | None, task: str, runs: Any, where: str) -> Iterator[Item]:
    runs = np.asarray(runs).tolist() if hasattr(runs, "__array__") else runs
    for number, run in enumerate((runs if isinstance(runs, list | tuple) else [runs]) or [None], 1):
        place = f"{where}, {algorithm + ' on ' if algorithm else ''}{task}, run {number}"
        score = math.nan if run is None else cell_number(run) if isinstance(run, str) else run
        if not isinstance(score, _NUMBERS) or isinstance(score, bool) or abs(score) > LARGEST_SCORE:  # type: ignore[operator]
            raise InputError(f"{str(run)[:40]!r} is not a score", "Mend it, or put null.", place)
        yield Item(algorithm, task, str(number), float(score), place)


def _arrays(arrays: Mapping[Any, Any], settings: Settings, where: str) -> list[Trace] | None:
    """Runs by tasks; or by checkpoints too, which are numbered from 1."""
    depths = set(map(_depth, arrays.values()))
    # These options say that a matrix's second axis is time.
    is_time = settings.unit or settings.x_multiplier or len(settings.tasks) == 1
    if depths != {3} and (depths != {2} or is_time):
        return None
    traces = []
    for algorithm, array in arrays.items():
        place = f"{where}, {algorithm}" if algorithm else where
        try:
            scores = np.asarray(array, dtype=float)
        except (TypeError, ValueError):
            remedy = "Fill short rows with NaN, or give {game: [scores]}."
            raise InputError("is not a rectangular array of numbers", remedy, place) from None
        names, said = _column_names(scores, settings, place), []
        if _names(settings) and not settings.tasks:
            text = f"the columns are taken as the tasks in order, from {names[0]} to {names[-1]}"
            said.append(choice("array-columns", text, f"{option('task')} names each."))
        if scores.ndim == 3:
            x = np.arange(1.0, scores.shape[2] + 1)
            traces += [
                Trace(x=x, y=y, x_field="checkpoint", y_field="score", algorithm=algorithm,
                      task=task, seed=str(run), per_episode=False, diagnostics=tuple(said))
                for run, by_task in enumerate(scores)
                for task, y in zip(names, by_task, strict=True)
            ]  # fmt: skip
            continue
        if _looks_turned(scores):
            text = "the rows differ more than the columns. Is it transposed?"
            said.append(serious("transposed", text, "Rows must be runs."))
        columns = zip(names, scores.T, strict=True)
        items = [item for name, runs in columns for item in _runs(algorithm, name, runs, where)]
        traces += _traces(items, settings, said)
    return traces


def _names(settings: Settings) -> Sequence[str]:
    of_suite = sorted(settings.benchmark.tasks, key=str.lower) if settings.benchmark else ()
    return settings.tasks or of_suite or settings.array_tasks or ()


def _column_names(scores: Floats, settings: Settings, where: str) -> Sequence[str]:
    """The task of each column of an array whose first two axes are runs and tasks."""
    (rows, width), names = scores.shape[:2], _names(settings)
    shape = f"has {counted(rows, 'row')} and {counted(width, 'column')}"
    sizes = {len(names)} if names else set(map(len, SUBSETS.values()))
    each = f"name each column with {option('task')}, in order"
    if rows in sizes and width not in sizes and (names or width < rows):
        cause = f"{shape}, so it looks transposed: rows must be runs, and columns tasks"
        raise InputError(cause, f"Transpose it (array.T), or {each}.", where)
    if names and width != len(names):
        cause = f"{shape}, but there are {counted(len(names), 'task')}"
        raise InputError(cause, f"Check {option('benchmark')}, or {each}.", where)
    if not names and settings.array_tasks is not None:
        raise InputError(
            f"{shape}, and nothing says which task each column is",
            f"Add {option('benchmark')}, or {each}; or {option('normalised', 'fraction')} if 1 is"
            f" human. For a learning curve, give {option('unit')}.",
            where,
        )
    return names or [f"task {number:0{len(str(width))}}" for number in range(1, width + 1)]


def _looks_turned(scores: Floats) -> bool:
    """Tasks differ far more than seeds do."""
    if min(scores.shape) < 3 or not np.isfinite(scores).all():
        return False
    damped = np.arcsinh(scores)
    return bool(damped.mean(axis=1).std() > 4 * damped.mean(axis=0).std() > 0)
