"""Runs that a column tells apart must not pass for seeds of one algorithm."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.readers import fields
from rlgauge.readers.configs import is_bookkeeping
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.order import is_one_run
from rlgauge.readers.table import Table

_MOST_COLUMNS = 100
_MOST_VALUES = 1000
# These number the rows of one x, and set nothing.
_NUMBERING = re.compile(
    r"(?i)epis|worker|actor|agent|player|env|idx|index|rollout|rep|unnamed|^column"
)
_OUTCOME = re.compile(r"(?i)outcome|result|winner|reason|termina|truncat|done|success")


def setting_columns(
    table: Table,
    roles: Mapping[str, str | None],
    x: str | None,
    used: Collection[str | None],
    settings: Settings,
) -> list[str]:
    """The columns whose values make an algorithm: those typed, or else those that sort the runs.

    Args:
        roles: The columns that name the algorithm, the task and the seed.
        x: The column that counts samples, if there is one.
        used: The other columns that are read.
    """
    if settings.by:
        return [column for name in settings.by if (column := table.find(name))]
    taken = (x, *used, *roles.values())
    others = [name for name in table.columns[:_MOST_COLUMNS] if name not in taken]
    others = [name for name in others if not (is_bookkeeping(name) or fields.is_return(name))]
    if not (roles["seed"] and others):
        return []
    runs = pl.DataFrame({role: table.text_series(name) for role, name in roles.items() if name})
    found = [name for name in others if _sorts_runs(table, name, runs)]
    if x and settings.repeats != "mean":
        found += _parting_columns(table, [n for n in others if n not in found], runs, x)
    return found


def _sorts_runs(table: Table, name: str, runs: pl.DataFrame) -> bool:
    """Whether the column is the same throughout each run, and differs within a task."""
    first_run = runs.head(50).select(pl.all_horizontal(pl.all() == pl.all().first())).to_series()
    if table.series(name).head(50).filter(first_run).n_unique() > 1:
        return False  # most columns end here
    each = (
        runs.with_columns(value=table.text_series(name))
        .group_by(runs.columns, maintain_order=True)
        .agg(pl.first("value"), values=pl.n_unique("value"), rows=pl.len())
    )
    # In a table of final scores, any other measurement is the same throughout its one row.
    if (each["values"] > 1).any() or (table.is_numeric(name) and (each["rows"] == 1).all()):
        return False
    others = [pl.col(role) for role in runs.columns if role != "seed"] or [pl.lit(0)]
    for values in each.group_by(others, maintain_order=True).agg("value")["value"].to_list():
        kinds = [value for value in dict.fromkeys(values) if value]
        # A value for each run is its id, path or time, unless it is a plain word.
        is_word = any(not any(map(str.isdigit, value)) for value in kinds)
        if len(kinds) > 1 and (len(kinds) < len(values) or is_word):
            return True
    return False


def _parting_columns(table: Table, names: list[str], runs: pl.DataFrame, x: str) -> list[str]:
    """Where a seed has several rows for an x, the columns of a sweep that tell them apart."""
    points = runs.with_columns(x=table.series(x))
    found: list[str] = []
    distinct = points.n_unique() if names else len(table)
    if distinct > len(table) / 1.2:
        return found
    counts = {name: table.series(name).n_unique() for name in names if not _NUMBERING.search(name)}
    for name in sorted(counts, key=counts.__getitem__):
        wider = points.with_columns(table.series(name).alias(f"by {name}"))
        if 1 < counts[name] <= _MOST_VALUES and (more := wider.n_unique()) > 1.1 * distinct:
            # A setting leaves whole curves, where a measurement would leave scraps.
            lengths = [
                n / frame.drop("x").n_unique() for n, frame in ((more, wider), (distinct, points))
            ]
            if lengths[0] >= max(2, 0.5 * lengths[1]):
                points, distinct = wider, more
                found.append(name)
    return found


class Mixtures:
    """Finds the columns by which the rows of one run still differ."""

    def __init__(
        self,
        table: Table,
        roles: Mapping[str, str | None],
        used: Collection[str | None],
        x_name: str | None,
        x: tuple[NDArray[np.float64], object] | InputError | None,
        metric: str | None,
    ) -> None:
        self._table, self._roles = table, roles
        self._x = x[0] if isinstance(x, tuple) and len(x[0]) and not metric else None
        self._others = [
            n for n in table.columns[:_MOST_COLUMNS] if n not in (x_name, *used, *roles.values())
        ]
        kinds = (name for name in self._others if not _OUTCOME.search(name))
        texts = {name: table.series(name) for name in kinds if not table.is_numeric(name)}
        self._words = {n: t.str.to_lowercase() for n, t in texts.items() if t.n_unique() > 1}

    def look_at(self, log: Log, rows: NDArray[np.intp]) -> None:
        """Warn of words that change back and forth, and name a column that parts repeated x."""
        mixed = []
        for name, column in self._words.items() if len(rows) >= 6 else ():
            own = column.gather(rows)
            is_flag = own.is_in(["true", "false", ""]).all()
            if not is_flag and 1 < own.filter(own != "").n_unique() <= len(rows) // 3:
                mixed.append(name)
        if mixed:
            text = f"rows that differ in {listing(map(repr, mixed))} were pooled"
            log.say(warning("rows-pooled", text, f"{option('where')} keeps one kind."))
        if self._x is not None:
            x = self._x[rows]
            if not (x[1:] > x[:-1]).all() and not is_one_run(self._x[rows := rows[np.isfinite(x)]]):
                self._refuse_two_spellings(rows)
                log.facts["split_by"] = self._splitting_column(rows, self._x[rows])

    def _refuse_two_spellings(self, rows: NDArray[np.intp]) -> None:
        for column in filter(None, self._roles.values()):
            names = self._table.take(rows, [column]).text_series(column).str.normalize("NFKC")
            if (names := names.unique(maintain_order=True)).str.to_lowercase().n_unique() < len(
                names
            ):
                cause = f"{listing(map(repr, names))} differ only in case, and share a seed"
                remedy = "If they are two, rename one; if not, give each run its own seed."
                raise InputError(cause, remedy, self._table.name)

    def _splitting_column(self, rows: NDArray[np.intp], x: NDArray[np.float64]) -> str | None:
        """The column with the fewest values that parts these rows into sound runs."""
        counts = {name: self._table.series(name).gather(rows).n_unique() for name in self._others}
        for name in sorted(counts, key=counts.__getitem__):
            if 1 < counts[name] <= min(len(rows) // 2, _MOST_VALUES):
                values = self._table.text_series(name).gather(rows).rank("dense").to_numpy()
                if all(is_one_run(x[values == value]) for value in np.unique(values)):
                    return name
        return None
