"""Cells as papers print them: `3,069 (±1,093)`, in bold, in Markdown or in LaTeX."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError
from rlgauge.readers.delimited import table_from_rows
from rlgauge.readers.fields import tokens
from rlgauge.readers.table import Column, Table
from rlgauge.suites.tasks import parse_task

LARGEST_SCORE = 1e100  # its square must still be finite
_PLUS_MINUS = r"(?:±|\+/?-|\\pm)"
_WITH_SPREAD = re.compile(rf"(.*?\d\s*[kKM%]?)\s*(?:\(\s*{_PLUS_MINUS}?(.*)\)|{_PLUS_MINUS}(.*))")
_LATEX_RULES = re.compile(
    r"\\(?:(?:top|mid|bottom)rule|hline|(?:cmidrule|cline)(?:\(\w*\))?\{[^}]*\}|addlinespace)"
)
_MARKUP = re.compile(r"\\(?!pm)[a-zA-Z]+|\\[,;! ]|[${}†‡]|\*\*|^\*|\*$|\\(?=[%_&#])")
_SUMMARY_WORDS = frozenset(
    "mean median average avg iqm total superhuman gap hns normalized normalised overall".split()  # noqa: SIM905
)
_BESIDE_SUMMARY = frozenset("score scores return human optimality all tasks games".split())  # noqa: SIM905


def unmarked(cell: str) -> str:
    """The cell without bold, footnote marks or LaTeX commands."""
    return _MARKUP.sub("", cell).strip()


def is_summary_row(label: str) -> bool:
    """Whether a row under the tasks holds their mean or the like."""
    words = {word for word in tokens(label) if not word.isdigit()}
    # "gap-jump" and "MeanField-v0" are tasks.
    is_name = " " not in label and not words <= _SUMMARY_WORDS | _BESIDE_SUMMARY
    is_summary = (bool(words & _SUMMARY_WORDS) and not is_name) or label.startswith(("#", ">"))
    return is_summary and parse_task(label).family is None


def split_cells(table: Table) -> Table:
    """The table with plain cells; what stood after ± in column `A` moves to a column `A ±`."""
    columns: dict[str, Column] = {}
    for name in table.columns:
        columns[name] = table.series(name)
        if table.series(name).dtype != pl.String:
            continue
        columns[name] = cells = [unmarked(cell) for cell in table.texts(name)]
        found = [_WITH_SPREAD.fullmatch(cell) for cell in cells]
        means = [(m[1] if m else cell).rstrip("% ") for m, cell in zip(found, cells, strict=True)]
        if replace(table, cells={name: means}).is_numeric(name):
            columns[name] = means
            if any(found):
                columns[f"{name} ±"] = [
                    (m[2] or m[3] or "").strip("% ") if m else "" for m in found
                ]
    return replace(table, cells=columns)


def finite_numbers(table: Table, column: str) -> Floats:
    """A column's numbers, NaN where blank."""
    values = table.numbers(column)
    if (endless := np.abs(values) > LARGEST_SCORE).any():
        place = table.place(int(endless.argmax()))
        raise InputError(
            f"{column!r} is infinite, or nearly so", "Mend the cell, or leave it empty.", place
        )
    return values


def latex_table(text: str, where: str) -> Table:
    """The rows of a LaTeX `tabular` that has one row on each line."""
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        row = _LATEX_RULES.sub("", re.split(r"(?<!\\)%|\\\\", line)[0])
        if len(cells := re.split(r"(?<!\\)&", row)) > 1:
            rows.append((number, [unmarked(cell) for cell in cells]))
    return table_from_rows(iter(rows), where, "&")
