"""Runs that a column tells apart must not pass for seeds of one algorithm."""

from collections.abc import Collection, Mapping

import polars as pl

from rlgauge.model.errors import InputError
from rlgauge.model.text import listing
from rlgauge.readers.options import Settings
from rlgauge.readers.table import Table

_MOST_COLUMNS = 100


def pooling_warnings(
    table: Table, roles: Mapping[str, str | None], used: Collection[str | None], settings: Settings
) -> list[str]:
    """Warn of each unused column that sorts a task's runs into kinds.

    Args:
        roles: The columns that name the algorithm, the task and the seed.
        used: The other columns that were read.

    Raises:
        InputError: If the column holds words, and nothing else names the algorithm.
    """
    if not roles["seed"]:
        return []
    runs = pl.DataFrame({role: table.text_series(name) for role, name in roles.items() if name})
    warnings = []
    for name in table.columns[:_MOST_COLUMNS]:
        if name in (*used, *roles.values()) or not (kinds := _kinds(table, name, runs)):
            continue
        said = f"runs that differ in {name!r} ({listing(kinds, 3)}) "
        remedy = f"If it names the algorithm, add --columns algorithm={name}"
        if not (roles["algorithm"] or settings.algorithms or table.is_numeric(name)):
            remedy += "; to pool them, name the whole with --algorithm."
            raise InputError(said + "would be pooled as seeds", remedy, table.name)
        warnings.append(said + "were pooled as seeds; --where keeps one kind")
    return warnings


def _kinds(table: Table, name: str, runs: pl.DataFrame) -> list[str]:
    """The column's values, if it is the same throughout each run and differs within a task."""
    first_run = runs.head(50).select(pl.all_horizontal(pl.all() == pl.all().first())).to_series()
    if table.series(name).head(50).filter(first_run).n_unique() > 1:
        return []  # most columns end here
    each = (
        runs.with_columns(value=table.text_series(name))
        .group_by(runs.columns, maintain_order=True)
        .agg(pl.first("value"), values=pl.n_unique("value"), rows=pl.len())
    )
    is_number = table.is_numeric(name)
    # In a table of final scores, any other measurement is the same throughout its one row.
    if (each["values"] > 1).any() or (is_number and (each["rows"] == 1).all()):
        return []
    others = [pl.col(role) for role in runs.columns if role != "seed"] or [pl.lit(0)]
    for values in each.group_by(others, maintain_order=True).agg("value")["value"].to_list():
        kinds = [value for value in dict.fromkeys(values) if value]
        # A value for each run is its id, path or time, unless it is a plain word.
        is_word = any(not any(map(str.isdigit, value)) for value in kinds)
        if len(kinds) > 1 and (len(kinds) < len(values) or is_word):
            return kinds
    return []
