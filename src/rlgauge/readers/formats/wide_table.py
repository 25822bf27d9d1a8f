"""Tables with a column for each run, or with a row for each run and a column for each x."""

import re
from dataclasses import replace
from fnmatch import fnmatch

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.text import listing, name_key
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.cells import cell_number
from rlgauge.readers.columns import describe
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.path_names import parse_segment
from rlgauge.readers.table import Table, as_written
from rlgauge.readers.trace import Trace, is_consecutive

GUESSED = "columns-as-runs"
"""The code of the warning that nothing in its headers shows a table to hold returns."""
_UNNAMED = re.compile(r"column \d+|unnamed: ?\d+|index", re.IGNORECASE)
_X_HEADER = re.compile(r"([\d.,_ ]*\d(?:e\d+)?\s*[kmb]?)(?:[ _]+([a-z][a-z _]*))?", re.IGNORECASE)
_EPISODE = re.compile(r"(?<![a-z])(episode|ep|rollout)[-_ ]?\d+(?![\d.])", re.IGNORECASE)
_NOT_RUNS = ("mean", "median", "avg", "average", "train", "training", "eval", "evaluation", "test")


def _stem(name: str) -> str:
    """The header without what only numbers it."""
    words = [word for word in fields.tokens(name) if not word.isdigit()]
    return " ".join(word for word in words if word not in ("seed", "run", "trial", "s"))


def _is_run_name(name: str) -> bool:
    segment = parse_segment(as_written(name))
    return bool(segment.seed or segment.task or segment.has_algorithm) or not _stem(name)


def _are_agents(returns: list[str], names: list[str]) -> bool:
    """Whether numbered returns are of one run's agents: each has other quantities, and no seed."""
    words = fields.tokens(returns[0])
    numbers = {word for word in words if word.isdigit()}
    others = [name for name in names if numbers and numbers <= {*fields.tokens(name)}]
    is_seed = not {"seed", "run", "trial", "s"}.isdisjoint(words)
    return "agent" in _stem(returns[0]) or (len(others) > 3 and not is_seed)


def with_episodes_averaged(table: Table, whole: Log, settings: Settings) -> Table:
    """Columns such as `return_episode_0` are one evaluation's episodes, and not runs."""
    numbered = [name for name in table.columns if _EPISODE.search(name)]
    if settings.y or len(numbered) < 2 or len(set(map(_stem, numbered))) > 1:
        return table
    if fields.is_other_quantity(numbered[0]) or not all(map(table.is_numeric, numbered)):
        return table
    returns = pl.DataFrame({name: table.numbers(name) for name in numbered}).fill_nan(None)
    cells = {name: cells for name, cells in table.cells.items() if name not in numbered}
    cells[f"mean return of {len(numbered)} episodes"] = returns.mean_horizontal()
    whole.fields, whole.returns = list(cells), "evaluation"
    return replace(table, cells=cells)


def run_columns(table: Table, names: list[str], settings: Settings, whole: Log) -> list[str]:
    """The columns that are each a run; none if the table is a long one."""
    if settings.y is not None:
        if table.find(settings.y) and "*" not in settings.y:
            same = [n for n in names if as_written(n) == table.find(settings.y)]
            return same if len(same) > 1 else []
        found = [name for name in names if fnmatch(name.casefold(), settings.y.casefold())]
        if "*" in settings.y and not found:
            raise UnknownNameError("column", settings.y, names, table.name)
        return [name for name in found if not _UNNAMED.fullmatch(name)] or found
    if best := fields.best_returns(names):
        is_one_kind = len(set(map(_stem, best))) == 1 and not _are_agents(best, names)
        return best if len(best) > 1 and (is_one_kind or all(map(_is_run_name, best))) else []
    counters = [name for name in names if fields.x_candidates([as_written(name)])]
    numeric = [
        name
        for name in names
        if not _UNNAMED.fullmatch(name) and name not in counters and table.is_numeric(name)
    ]
    runs = [name for name in numeric if _is_run_name(name) and not fields.is_other_quantity(name)]
    rest = [name for name in numeric if name not in runs]
    is_summary = [name_key(name) in _NOT_RUNS or fields.is_other_quantity(name) for name in rest]
    if runs and all(is_summary):
        if rest:
            whole.say(
                warning("wide-table", f"columns left out, as they are not runs: {listing(rest)}")
            )
        return runs
    if len(numeric) > 1 and not any(is_summary):
        text = f"the columns {listing(numeric)} were each read as a run's return"
        whole.say(warning(GUESSED, text))
        return numeric
    return []


def read_columns(
    table: Table,
    x: str,
    runs: list[str],
    groups: list[tuple[dict[str, str], NDArray[np.intp]]],
    whole: Log,
) -> list[Trace]:
    """A series for each of the columns `runs`, in each group of rows."""
    traces = []
    # Tables pasted side by side each bring their own x.
    own_x, current = {}, x
    for name in table.columns:
        current = own_x[name] = name if as_written(name) == x else current
    axes = {name: table.numbers(name) for name in {own_x[run] for run in runs}}
    for name in runs:
        counts, values = axes[own_x[name]], table.numbers(name)
        filled = table.filled(name)
        label = _label(name)
        for names, rows in groups:
            rows = rows[filled[rows]] if filled[rows].any() else rows
            trace = Trace(x=counts[rows], y=values[rows], **describe(x, name), label=label)
            if trace.unit == Unit.EPISODES and trace.per_episode is None:
                is_single = is_consecutive(trace.x) and not fields.is_smoothed(name)
                trace.per_episode = (is_single and whole.returns != "evaluation") or None
            trace.diagnostics = whole.diagnostics
            trace.name(names)
            traces.append(trace)
    return traces


def _label(header: str) -> str:
    """The header without the word for the return, which names nothing."""
    words = r"eval|test|train|episodic|episode|mean|avg|average|returns?|rewards?|scores?"
    bare = as_written(header)
    if fields.is_return(bare):
        bare = re.sub(rf"(?i)(?<![a-z])({words})(?![a-z])", "", bare).strip(" _-/.")
    return "" if bare.casefold() in ("seed", "run") else bare


def _x_headers(table: Table) -> dict[str, tuple[float, str]]:
    headers = {}
    for name in table.columns:
        if (found := _X_HEADER.fullmatch(name)) and (x := cell_number(found[1])) is not None:
            headers[name] = (x, found[2] or "column header")
    return headers


def is_transposed(table: Table) -> bool:
    """Whether the headers are counts of samples, as in `1M Frames, 2M Frames`."""
    headers = _x_headers(table)
    others = [name for name in table.columns if name not in headers]
    if len(headers) < 2 or fields.x_candidates(others) or len(others) > 4:
        return False
    words = {word for _, word in headers.values()}
    is_counted = len(words) == 1 and bool(fields.x_candidates(words))
    return is_counted or (words == {"column header"} and max(x for x, _ in headers.values()) > 99)


def read_transposed(table: Table, settings: Settings) -> list[Trace]:
    """A series for each row."""
    headers = _x_headers(table)
    x = np.array([value for value, _ in headers.values()])
    x_field = next(iter(headers.values()))[1]
    scores = np.column_stack([table.numbers(name) for name in headers])
    others = {name: table.texts(name) for name in table.columns if name not in headers}
    roles = {
        name: role
        for role in fields.IDENTITY_ROLES
        for name in others
        if name_key(name) in fields.ROLE_NAMES[role]
        or table.find(settings.columns.get(role, "")) == name
    }
    labels = [name for name in others if name not in roles]
    if len(labels) > 1:
        cause = f"cannot tell what the columns {listing(labels)} name"
        remedy = f"Say it, as in {option('columns', f'task={labels[0]}')}."
        raise InputError(cause, remedy, table.name)
    traces = []
    for row, values in enumerate(scores):
        trace = Trace(x=x, y=values, **describe(x_field, "cell"), diagnostics=table.diagnostics)
        trace.label = others[labels[0]][row] if labels else ""
        for name, role in roles.items():
            setattr(trace, role, others[name][row] or None)
        traces.append(trace)
    return traces
