"""Any table with one row per point, in which columns may name the algorithm, task and seed."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlgauge.model.curves import Returns
from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remark
from rlgauge.model.text import listing, name_key
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.columns import (
    choose_x,
    describe,
    per_episode_counts,
    sampling_warnings,
    usable_columns,
)
from rlgauge.readers.content import Content
from rlgauge.readers.formats import wide_table
from rlgauge.readers.options import Settings
from rlgauge.readers.order import is_one_run
from rlgauge.readers.pooling import pooling_warnings
from rlgauge.readers.table import Table
from rlgauge.readers.trace import Format, Trace, is_consecutive
from rlgauge.suites.references import DEFAULT_REFERENCE

Rows = NDArray[np.intp]
_DOMAIN_COLUMNS = ("domain_name", "domain")
_PHASES = ("phase", "split", "mode", "stage", "type", "kind")


def _role_column(table: Table, role: str, settings: Settings) -> str | None:
    """The column that names the algorithm, task or seed, or that holds episode lengths."""
    if role in settings.columns:
        return table.column(settings.columns[role])
    taken = {
        table.find(name) for name in (*settings.columns.values(), settings.x, settings.y) if name
    }
    by_key: dict[str, list[str]] = {}
    for name in table.columns:
        by_key.setdefault(name_key(name), []).append(name)
    for key in fields.ROLE_NAMES[role]:
        found = [name for name in by_key.get(key, ()) if name not in taken]
        if role == "seed" and f"{''.join(found[:1])} (2)" in table.cells:
            continue  # seed, seed, seed: the runs of a wide table
        for name in found:
            if (table.text_series(name) != "").any():
                return name
    return None


def role_columns(table: Table, settings: Settings) -> dict[str, str | None]:
    """The columns that name the algorithm, the task and the seed."""
    return {role: _role_column(table, role, settings) for role in fields.IDENTITY_ROLES}


def has_layout(table: Table, *columns: str) -> bool:
    """Whether the table has these columns, and no other that counts samples or names runs."""
    own = {table.find(name) for name in columns}
    others = [name for name in table.columns if name not in own]
    roles = {key for role in fields.IDENTITY_ROLES for key in fields.ROLE_NAMES[role]}
    return not (
        None in own
        or fields.x_candidates(others)
        or any(name_key(name) in roles or fields.is_return(name) for name in others)
    )


def group_rows(table: Table, settings: Settings) -> list[tuple[dict[str, str], Rows]]:
    """The rows of each algorithm, task and seed that the table names."""
    names = {}
    for role, column in role_columns(table, settings).items():
        if column:
            names[role] = series = table.text_series(column).str.replace_all(
                "\u00a0", " ", literal=True
            )
            if (series == "").any():
                place = table.place(int((series == "").arg_true()[0]))
                raise InputError(f"column {column!r} is blank", "Fill in every row.", place)
            if role == "task" and (domain := table.find(*_DOMAIN_COLUMNS)):
                names[role] = table.text_series(domain) + "-" + series
            if role == "seed":
                names[role] = series.str.replace(r"^(\d+)[.,]0+$", "${1}")
    if not names:
        return [({}, np.arange(len(table)))]
    keys = [pl.col(r).str.normalize("NFKC").str.to_lowercase().alias(f"_{r}") for r in names]
    groups = (
        pl.DataFrame(names)
        .with_row_index("row")
        .group_by(keys, maintain_order=True)
        .agg(*(pl.first(role) for role in names), "row")
    )
    ends = groups["row"].list.len().cum_sum().to_numpy()
    rows = np.split(groups["row"].explode().to_numpy().astype(np.intp), ends[:-1])
    return list(zip(groups.select(list(names)).iter_rows(named=True), rows, strict=True))


def read_rows(table: Table, settings: Settings) -> list[Trace]:
    """The series of a long or wide table."""
    if not len(table):
        raise fields.NoReturnError("has a header but no rows", "Name a file with data.", table.name)
    table = table.where(settings.where)
    if settings.x is None and wide_table.is_transposed(table):
        return wide_table.read_transposed(table, settings)
    x, warnings = choose_x(table, settings)
    warnings += table.warnings
    table, y_name, y, notes = _one_metric(table, settings)
    table, phase = _one_phase(table, notes)
    groups = group_rows(table, settings)
    roles = role_columns(table, settings)
    named = set(roles.values())
    if y is None:
        names, passed_over = usable_columns(table) if not settings.y else (table.columns, [])
        names = [name for name in names if name != x and name not in named]
        if runs := wide_table.run_columns(table, names, settings, warnings):
            return wide_table.read_columns(table, x, runs, groups, warnings)
        if f"{x} (2)" in table.cells and not table.series(x).equals(table.series(f"{x} (2)")):
            cause = f"has several columns called {x!r}, which differ"
            raise InputError(cause, "Give each its own name, and choose with --x.", table.name)
        y_name = y = _choose_y(table, names, settings, warnings)
        warnings += passed_over
        notes += [] if settings.y else fields.why_chosen(y, names)
    whole = Trace(x=table.numbers(x), y=table.numbers(y), **describe(x, y_name or y))
    whole.returns = phase or whole.returns
    _add_optional_columns(whole, table, y, settings)
    warnings += pooling_warnings(table, roles, (x, y, table.find(*_DOMAIN_COLUMNS)), settings)
    if not groups[0][0]:
        warnings += sampling_warnings(len(table))
    whole.notes, whole.warnings = (*whole.notes, *notes), tuple(warnings)
    words = _varying_words(table, {y, *named})
    episodes = table.find("episode")
    numbers = table.numbers(episodes) if episodes and table.is_numeric(episodes) else None
    # `Curves.to_frame` calls its x plain x, and states the unit beside it.
    units = table.text_series("unit") if x == "x" and "unit" in table.cells else None
    traces = []
    for names_of_run, rows in groups:
        trace = whole.take(rows)
        trace.name(names_of_run)
        trace.warnings += _mixed(words, rows)
        if units is not None and len(stated := units.gather(rows).unique()) == 1:
            trace.unit = Unit(stated[0]) if stated[0] in list(Unit) else trace.unit
        if trace.per_episode is None and trace.returns != "evaluation":
            is_episodes = trace.unit == Unit.EPISODES or settings.unit == Unit.EPISODES
            counts = trace.x if is_episodes else None if numbers is None else numbers[rows]
            trace.per_episode = (counts is not None and is_consecutive(np.sort(counts))) or None
        if not is_one_run(trace.x[np.isfinite(trace.x)]):
            trace.split_by = _splitting_column(table, rows, trace, (x, y))
        traces.append(trace)
    return traces


def _one_metric(
    table: Table, settings: Settings
) -> tuple[Table, str | None, str | None, list[str | Remark]]:
    """Of a table that has a row for each metric, the rows of the return."""
    metric, value = table.find(*fields.METRIC_NAMES), table.find(*fields.VALUE_NAMES, "score")
    if not (metric and value) or table.is_numeric(metric):
        return table, None, None, []
    if settings.y and table.find(settings.y) not in (None, value):
        return table, None, None, []
    metrics = table.text_series(metric).unique(maintain_order=True).to_list()
    asked = None if table.find(settings.y or value) else settings.y
    if len(metrics) == 1 and (settings.y or table.find(*settings.where) == metric):
        asked = asked or metrics[0]
    chosen = fields.choose_return(metrics, asked, table.name, "metric")
    note = Remark(
        "kept the rows in which {}; --y chooses another metric", f"{metric!r} is {chosen!r}"
    )
    return table.where({metric: (chosen,)}), chosen, value, [note] if len(metrics) > 1 else []


def _one_phase(table: Table, notes: list[str | Remark]) -> tuple[Table, Returns | None]:
    """Of a table that has rows from both training and evaluation, those of evaluation."""
    column = table.find(*_PHASES)
    if column is None:
        return table, None
    values = table.text_series(column).unique(maintain_order=True).head(20).to_list()
    kinds = [fields.returns_of(value) for value in values]
    if len(values) > 1 and kinds.count("evaluation") == 1 and "unknown" not in kinds:
        chosen = values[kinds.index("evaluation")]
        notes.append(f"kept the rows in which {column!r} is {chosen!r}; --where chooses others")
        return table.where({column: (chosen,)}), "evaluation"
    return table, kinds[0] if len(values) == 1 and kinds[0] != "unknown" else None


def _choose_y(table: Table, names: list[str], settings: Settings, warnings: list[str]) -> str:
    if settings.y is None and not any(map(fields.is_return, names)):
        nameless = [name for name in names if name_key(name) in (*fields.VALUE_NAMES, "r")]
        phases = [name for name in names if name_key(name) in ("eval", "evaluation", "test")]
        if len(nameless := nameless or phases) == 1:
            warnings.append(
                f"{nameless[0]!r} does not say what it holds; it was read as the return"
            )
            return nameless[0]
    return fields.choose_return(
        names if names and settings.y is None else table.columns, settings.y, table.name, "column"
    )


def _add_optional_columns(trace: Trace, table: Table, y: str, settings: Settings) -> None:
    if (length := _role_column(table, "length", settings)) and table.is_numeric(length):
        trace.lengths = table.numbers(length)
    elif trace.unit == Unit.EPISODES and (counts := per_episode_counts(table)):
        trace.lengths = table.numbers(counts[0])
        trace.lengths_in_frames = fields.x_unit(counts[0]) == Unit.FRAMES
        trace.notes += (f"{counts[0]!r} does not rise, so it was read as each episode's length",)
    low, high = table.find("band_low"), table.find("band_high")
    if low and high:
        trace.low, trace.high = table.numbers(low), table.numbers(high)
        trace.stated["summary_runs"] = 0
    if filled := table.find("interpolated"):
        trace.bridged = table.numbers(filled) if table.is_numeric(filled) else None
    if found := re.fullmatch(r"(median|mean|iqm)hnspercent", name_key(y)):
        trace.task = found[1]
        trace.stated |= {"summary_runs": 0, "reference": DEFAULT_REFERENCE}
        trace.notes += (f"{y!r} was taken as normalised with the {DEFAULT_REFERENCE} table",)


def _varying_words(table: Table, used: set[str | None]) -> dict[str, pl.Series]:
    """The other columns of text that hold more than one value, in lower case."""
    names = (name for name in table.columns[:100] if name not in used)
    texts = {name: table.series(name) for name in names if not table.is_numeric(name)}
    return {name: text.str.to_lowercase() for name, text in texts.items() if text.n_unique() > 1}


def _mixed(words: dict[str, pl.Series], rows: Rows) -> tuple[str, ...]:
    """Warn of a column of a few words that changes back and forth within a run."""
    mixed = []
    for name, column in words.items() if len(rows) >= 6 else ():
        own = column.gather(rows)
        is_flag = own.is_in(["true", "false", ""]).all()
        if not is_flag and 1 < own.filter(own != "").n_unique() <= len(rows) // 3:
            mixed.append(name)
    if not mixed:
        return ()
    return (f"rows that differ in {listing(map(repr, mixed))} were pooled; --where keeps one kind",)


def _splitting_column(table: Table, rows: Rows, trace: Trace, used: tuple[str, str]) -> str | None:
    """The column with the fewest values that parts these rows into sound runs."""
    counts = {
        name: table.series(name).gather(rows).n_unique()
        for name in table.columns[:100]
        if name not in used
    }
    for name in sorted(counts, key=counts.__getitem__):
        if 1 < counts[name] <= min(len(rows) // 2, 1000):
            values = table.text_series(name).gather(rows).rank("dense").to_numpy()
            if all(is_one_run(trace.x[values == value]) for value in np.unique(values)):
                return name
    return None


def _read(file: Content, settings: Settings) -> list[Trace]:
    returns = fields.returns_of(file.member.parts[-1])
    traces = read_rows(file.table, settings)
    if returns == "unknown":
        return traces
    return [replace(t, returns=returns) if t.returns == "unknown" else t for t in traces]


FORMAT = Format("table", lambda file: True, _read)
