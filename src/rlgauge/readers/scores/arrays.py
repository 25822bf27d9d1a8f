"""Scores without a table: `{game: [runs]}`, and rliable's arrays of runs by games."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError
from rlgauge.model.text import counted
from rlgauge.readers.cells import cell_number
from rlgauge.readers.fields import is_known_column, is_return
from rlgauge.readers.scores.columns import mostly_tasks
from rlgauge.readers.scores.found import Found, Item
from rlgauge.readers.scores.printed import LARGEST_SCORE
from rlgauge.suites.subsets import SUBSETS

_NUMBERS = (int, float, np.integer, np.floating)


@dataclass(frozen=True)
class TaskNames:
    """What the columns of an unlabelled array are.

    Attributes:
        source: The flag that gave the names.
        optional: The scores need no reference table, so the columns need no names.
    """

    names: Sequence[str] = ()
    source: str = ""
    optional: bool = False


def scores_in_mapping(value: Mapping[Any, Any], where: str, tasks: TaskNames) -> Found | None:
    """Runs by task, either of those by algorithm, or arrays by algorithm; else None."""
    value = {str(key): _plain(item) for key, item in value.items()}
    if not value or any(is_known_column(key) for key in value):
        return None
    found = Found(where)
    if all(isinstance(item, Mapping) for item in value.values()):
        tasks_first = mostly_tasks(list(value))
        for outer, inner in value.items():
            for key, runs in inner.items():
                if is_known_column(str(key)) or _depth(runs := _plain(runs)) > 1:
                    return None
                algorithm, task = (str(key), outer) if tasks_first else (outer, str(key))
                found.items += _runs(algorithm, task, runs, where)
    elif all(_depth(item) == 2 for item in value.values()) and not mostly_tasks(list(value)):
        for algorithm, array in value.items():
            _add_array(found, algorithm, array, tasks)
    elif all(_depth(item) <= 1 for item in value.values()):
        if not mostly_tasks(list(value)) and (any(map(is_return, value)) or _has_text(value)):
            return None
        # One task that is none of the keys: the keys are algorithms.
        by_algorithm = len(tasks.names) == 1 and not mostly_tasks(list(value))
        for key, runs in value.items():
            if by_algorithm and tasks.names[0] not in value:
                found.items += _runs(key, tasks.names[0], runs, where)
            else:
                found.items += _runs(None, key, runs, where)
    else:
        return None
    return found


def scores_in_array(array: Any, where: str, tasks: TaskNames) -> Found:
    """One algorithm's array of runs by tasks."""
    found = Found(where)
    _add_array(found, None, array, tasks)
    return found


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


def _depth(value: Any) -> int:
    depth = 0
    while isinstance(value, list | tuple) and depth < 9:
        value, depth = value[0] if value else None, depth + 1
    return 9 if isinstance(value, Mapping) else depth


def _has_text(value: Mapping[str, Any]) -> bool:
    return any(isinstance(item, str | bool) for item in value.values())


def _is_too_large(score: Any) -> bool:
    return bool(abs(score) > LARGEST_SCORE)


def _runs(algorithm: str | None, task: str, runs: Any, where: str) -> Iterator[Item]:
    listed = runs if isinstance(runs, list | tuple) else [runs]
    for number, run in enumerate(listed or [None], 1):
        place = f"{where}, {algorithm + ' on ' if algorithm else ''}{task}, run {number}"
        score = math.nan if run is None else cell_number(run) if isinstance(run, str) else run
        if not isinstance(score, _NUMBERS) or isinstance(score, bool) or _is_too_large(score):
            raise InputError(f"{str(run)[:40]!r} is not a score", "Mend it, or put null.", place)
        yield Item(algorithm, task, str(number), float(score), place)


def _add_array(found: Found, algorithm: str | None, array: Any, tasks: TaskNames) -> None:
    where = f"{found.name}, {algorithm}" if algorithm else found.name
    try:
        scores = np.atleast_2d(np.asarray(array, dtype=float))
    except (TypeError, ValueError):
        remedy = "Fill short rows with NaN, or give {game: [scores]}."
        raise InputError("is not a rectangular array of numbers", remedy, where) from None
    names = column_names(scores, tasks, where)
    if tasks.names and tasks.source != "--task":
        text = f"the columns are taken as the tasks of {tasks.source} in alphabetical order"
        found.notes.append(f"{found.name}: {text}, from {names[0]} to {names[-1]}.")
    if _looks_turned(scores):
        found.warnings.append(
            f"{where}: the rows differ more than the columns. Is it transposed? Rows must be runs."
        )
    for name, runs in zip(names, scores.T.tolist(), strict=True):
        found.items += _runs(algorithm, name, runs, found.name)


def column_names(scores: Floats, tasks: TaskNames, where: str) -> Sequence[str]:
    """The task of each column of an array whose first two axes are runs and tasks."""
    rows, width = scores.shape[:2]
    shape = f"has {counted(rows, 'row')} and {counted(width, 'column')}"
    sizes = {len(tasks.names)} if tasks.names else set(map(len, SUBSETS.values()))
    if rows in sizes and width not in sizes and (tasks.names or width < rows):
        raise InputError(
            f"{shape}, so it looks transposed: rows must be runs, and columns tasks",
            "Transpose it (array.T), or name each column with --task.",
            where,
        )
    if tasks.names and width != len(tasks.names):
        cause = f"{shape}, but {tasks.source} names {counted(len(tasks.names), 'task')}"
        raise InputError(cause, "Name each column with --task, in order.", where)
    if not (tasks.names or tasks.optional):
        raise InputError(
            f"{shape}, and nothing says which task each column is",
            "Add --benchmark (such as atari-100k), --subset or a --task for each column; or"
            " --normalised fraction if 1 is human. For a learning curve, give --unit.",
            where,
        )
    return tasks.names or [f"task {number:0{len(str(width))}}" for number in range(1, width + 1)]


def _looks_turned(scores: Floats) -> bool:
    """Tasks differ far more than seeds do."""
    if min(scores.shape) < 3 or not np.isfinite(scores).all():
        return False
    damped = np.arcsinh(scores)
    return bool(damped.mean(axis=1).std() > 4 * damped.mean(axis=0).std() > 0)
