"""Rows that people add to a table, and that are no points: units, totals and means."""

import re
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rlgauge.model.diagnostics import choice
from rlgauge.model.groups import grouped
from rlgauge.model.text import listing
from rlgauge.readers import fields
from rlgauge.readers.cells import is_number
from rlgauge.readers.log import Log
from rlgauge.readers.table import Table

Rows = TypeVar("Rows")
_SUMMARY = re.compile(
    r"(?:grand |overall )?"
    r"(?:totals?|sum|mean|average|avg|median|std|stdev|sd|sem|min|max|best|all)\W*",
    re.IGNORECASE,
)
_MOST_TOTALS = 6


def without_units_and_totals(table: Table) -> Table:
    """A row of units goes into the names of the counters, and closing totals are left out."""
    counters = fields.x_candidates(table.columns)
    if len(table) < 3 or not counters or table.row_word == "item":
        return table
    ends = [0, *range(max(1, len(table) - _MOST_TOTALS), len(table))]
    is_odd = [not is_number(table.cell(counters[0], row)) for row in ends]
    if not any(is_odd) or not any(is_number(table.cell(counters[0], row)) for row in (1, 2)):
        return table
    rows = {
        row: [table.cell(name, row) for name in table.columns]
        for row, odd in zip(ends, is_odd, strict=True)
        if odd
    }
    extra = [row for row, cells in rows.items() if row and any(map(_SUMMARY.fullmatch, cells))]
    cells = dict(table.cells)
    units = dict(zip(table.columns, rows.get(0, ()), strict=False))
    if any(units.values()) and not any(
        is_number(u) for name, u in units.items() if name not in counters
    ):
        extra.insert(0, 0)
        names = {name: f"{name} ({units[name].strip('()[] ')})" for name in counters if units[name]}
        cells = {names.get(name, name): column for name, column in cells.items()}
    if not extra:
        return table
    lines = listing(table.row_numbers[extra])
    said = choice("not-data", f"{table.row_word} {lines}: units or totals, and so no point")
    table = replace(table, cells=cells, diagnostics=(*table.diagnostics, said))
    return table.take(np.delete(np.arange(len(table)), extra))


def without_summary_runs(
    groups: list[tuple[dict[str, str], Rows]], whole: Log
) -> list[tuple[dict[str, str], Rows]]:
    """Beside the seeds themselves, a seed called `mean` is not one more."""
    if not any(_SUMMARY.fullmatch(names.get("seed", "")) for names, _ in groups):
        return groups
    kept = []
    for runs in grouped(groups, lambda run: (run[0].get("algorithm"), run[0].get("task"))).values():
        kept += [run for run in runs if not _SUMMARY.fullmatch(run[0]["seed"])] or runs
    if left := len(groups) - len(kept):
        whole.say(choice("not-data", f"{left} of the seeds are means or totals, and were left out"))
    return kept
