"""Choose a table's x and y, and make a series of them."""

from typing import Any

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.model.text import listing, name_key
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.options import Settings
from rlgauge.readers.table import Table
from rlgauge.readers.trace import Trace

SAMPLED_ROWS = {500: "Weights & Biases", 1000: "TensorBoard or Weights & Biases"}


class NoSamplesError(fields.NoReturnError):
    """A table in which nothing is named as a count of samples is."""


def per_episode_counts(table: Table) -> list[str]:
    """Columns such as `steps` that do not rise from one episode to the next: they are lengths."""
    episode = table.find("episode", "episodes")
    if episode is None or not table.is_numeric(episode):
        return []
    is_next = np.diff(table.numbers(episode)) == 1
    if is_next.sum() < max(2, len(table) / 2):
        return []
    lengths = []
    for name in fields.x_candidates(table.columns):
        if name_key(name) in (
            "steps",
            "step",
            "frames",
            "timesteps",
            "numsteps",
        ) and table.is_numeric(name):
            counts = table.numbers(name)
            # Evaluation episodes share a step, but then the episode's number starts again.
            changes = np.diff(counts)[is_next]
            is_constant = bool((counts == counts[0]).all())
            if (counts > 0).all() and (is_constant or (changes < 0).mean() > 0.05):
                lengths.append(name)
    return lengths


def choose_x(table: Table, settings: Settings) -> tuple[str, list[str]]:
    """The column that counts samples, and warnings about those that were passed over."""
    if settings.x is not None:
        return fields.find_name(settings.x, table.columns, table.name, "column"), []
    names = [name for name in fields.x_candidates(table.columns) if table.is_numeric(name)]
    names.sort(key=lambda name: fields.x_unit(name) != (settings.unit or fields.x_unit(name)))
    lengths = per_episode_counts(table)
    names = [name for name in names if name not in lengths]
    warnings, constant, negative = [], [], []
    for name in names:
        values = table.numbers(name)
        values = values[np.isfinite(values)]
        if not values.size:
            continue
        if values.max() <= 0 and values.min() < 0:
            warnings.append(f"column {name!r} is negative, so it was not taken for x")
            negative.append(name)
        elif values.min() == values.max():
            constant.append(name)  # a setting such as the budget, unless nothing else will do
        else:
            return name, warnings
    if constant or negative:
        return (constant + negative)[0], []
    cause = f"nothing counts samples among its columns, {listing(table.columns, most=12)}"
    remedy = "Name the column with --x. For final scores, use rlgauge scores."
    raise NoSamplesError(cause, remedy, table.name)


def has_values(table: Table, column: str) -> bool:
    """Whether the column holds any finite number."""
    return table.is_numeric(column) and bool(np.isfinite(table.numbers(column)).any())


def usable_columns(table: Table) -> tuple[list[str], list[str]]:
    """The columns without those returns that hold no number, and warnings that name them."""
    names, warnings = table.columns, []
    while any(map(fields.is_return, names)):
        best = fields.best_returns(names)
        empty = [name for name in best if not has_values(table, name)]
        rest = [name for name in names if name not in empty]
        if not empty or not any(map(fields.is_return, rest)):
            break
        warnings.append(f"{listing(map(repr, empty))} holds no number, so it was passed over")
        names = rest
    return names, warnings


def describe(x: str, y: str) -> dict[str, Any]:
    """The fields of a `Trace` that follow from the names of its x and y."""
    return {
        "x_field": x,
        "y_field": y,
        "unit": fields.x_unit(x),
        "interactions": fields.counts_interactions(x),
        "returns": fields.returns_of(y),
        "per_episode": fields.is_per_episode(y),
    }


def sampling_warnings(rows: int, sizes: tuple[int, ...] = (1000,)) -> list[str]:
    """A warning if an export has just as many rows as its dashboard samples."""
    if rows not in sizes:
        return []
    return [
        f"exactly {rows:,} rows: {SAMPLED_ROWS[rows]} samples an export down to that many,"
        " so points may be missing; read the log itself"
    ]


def log_trace(table: Table, settings: Settings, units: dict[str, Unit]) -> Trace:
    """The return of a log that a program wrote row by row, leaving blank what it did not measure.

    Args:
        units: The format's own names for x, best first, with what each counts.
    """
    table = table.where(settings.where)
    if not len(table):
        raise fields.NoReturnError("has a header but no rows", "Wait for data.", table.name)
    own = {found: unit for name, unit in units.items() if (found := table.find(name))}
    warnings: list[str] = []
    if own and settings.x is None:
        x = next((name for name in own if own[name] == settings.unit), next(iter(own)))
    else:
        x, warnings = choose_x(table, settings)
    names, passed_over = usable_columns(table) if settings.y is None else (table.columns, [])
    y = fields.choose_return(names, settings.y, table.name, "column")
    table = table.without_cut_row(x, y)
    filled = table.filled(y)
    trace = Trace(
        x=table.numbers(x),
        y=table.numbers(y),
        **describe(x, y),
        in_order=True,
        notes=() if settings.y else tuple(fields.why_chosen(y, names)),
        warnings=(*table.warnings, *warnings, *passed_over),
    )
    trace.unit = own.get(x, trace.unit)
    return trace.take(filled) if filled.any() else trace


def refuse_row_options(settings: Settings, where: str) -> None:
    """Stop a filter that could not be applied from passing for one that was."""
    if settings.where:
        raise InputError("has no columns for --where to test", "Leave the flag out.", where)
