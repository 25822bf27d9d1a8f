"""A decoded table: named columns, whose rows remember their place in the file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Diagnostic
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.text import name_key
from rlgauge.readers import limits
from rlgauge.readers.cells import EITHER_WAY, cell_number, decimal_marks
from rlgauge.readers.text import CUT_SHORT, MAY_BE_CUT

Column = pl.Series | Sequence[Any]
_EVIDENCE_ROWS = 2000


def as_written(name: str) -> str:
    """A column's name without the number that `distinct_names` gives to a repeat."""
    return re.sub(r" \(\d+\)$", "", name)


def distinct_names(headers: Sequence[str]) -> list[str]:
    """Headers made usable as keys: `column 1` for a blank, `reward (2)` for a repeat."""
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for place, header in enumerate(headers, 1):
        name = base = " ".join(header.split()) or f"column {place}"
        while name in names:
            seen[base] += 1
            name = f"{base} ({seen[base] + 1})"
        names[name] = None
    return list(names)


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Columns as they were found. Each becomes text or numbers only when asked for.

    Attributes:
        name: What messages call the file.
        row_numbers: Each row's line (or row, or item) in the file, from 1.
        preamble: The rows above the header.
        decimal: `point` or `comma`, where the user or the format states it.
        delimiter: What separates the cells of a text file.
        has_commas: False where no cell can hold a comma, so that a point is a decimal point.
        has_spaces: False where no cell can have a space around it.
        open_cell: The line and column of a number that the end of the file may have cut.
    """

    name: str
    cells: Mapping[str, Column]
    row_numbers: NDArray[np.int64]
    row_word: str = "line"
    preamble: Sequence[Sequence[str]] = ()
    decimal: str | None = None
    delimiter: str | None = None
    has_commas: bool = True
    has_spaces: bool = True
    open_cell: tuple[int, str] | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    sha256: str = ""
    _series: dict[str, pl.Series] = field(default_factory=dict, init=False, repr=False)
    _casts: dict[str, pl.Series] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def columns(self) -> list[str]:
        """The columns' names, in order."""
        return list(self.cells)

    def find(self, *names: str) -> str | None:
        """The first of `names` that is a column, whatever its case, spacing or punctuation."""
        for name in names:
            if name in self.cells:
                return name
            if (key := name_key(name)) and key in self.by_key:
                return self.by_key[key][0]
        return None

    @cached_property
    def by_key(self) -> dict[str, list[str]]:
        """The columns under their names without case, spacing or punctuation."""
        return grouped(self.cells, name_key)

    def column(self, name: str) -> str:
        """The column that the user means; a miss offers the nearest."""
        found = self.find(name)
        if found is None:
            raise UnknownNameError("column", name, self.columns, self.name)
        return found

    def place(self, row: int) -> str:
        """`runs.csv, line 12`, for the row at this index."""
        return f"{self.name}, {self.row_word} {self.row_numbers[row]}"

    def series(self, column: str) -> pl.Series:
        """The column as Float64 if it was stored as numbers, else as stripped text."""
        if column not in self._series:
            self._series[column] = _as_series(self.cells[column], self.has_spaces)
        return self._series[column]

    def stored(self, column: str) -> pl.Series:
        """As `series`, but whole numbers stay whole."""
        cells = self.cells[column]
        is_whole = isinstance(cells, pl.Series) and cells.dtype.is_integer()
        return cells if isinstance(cells, pl.Series) and is_whole else self.series(column)

    def text_series(self, column: str) -> pl.Series:
        """The column as text, with "" for a blank and `3` for a stored 3.0."""
        series = self.stored(column)
        if series.dtype.is_integer():
            return series.cast(pl.String).fill_null("")
        if series.dtype == pl.String:
            return series
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0").fill_null("")

    def texts(self, column: str) -> list[str]:
        """The column as a list of text."""
        return self.text_series(column).to_list()

    def cell(self, column: str, row: int) -> str:
        """One cell as text."""
        value = self.cells[column][row]
        return "" if value is None else str(value).strip()

    def filled(self, column: str) -> NDArray[np.bool_]:
        """Which cells hold anything, be it only NaN."""
        series = self.series(column)
        return np.array(series != "" if series.dtype == pl.String else series.is_not_null())

    def numbers(self, column: str) -> Floats:
        """The column as numbers, NaN where blank. Any other text is refused, with its line."""
        series, plain = self.series(column), self._cast(column)
        values: Floats = plain.to_numpy(writable=series.dtype == pl.String)
        if series.dtype != pl.String:
            return values
        is_plain = not plain.has_nulls() and self.decimal != "comma"
        if is_plain and not (self.has_commas and series.str.contains(EITHER_WAY).any()):
            return values
        decimal = self.decimal_mark(column)
        odd = plain.is_null() & (series != "")
        if decimal == "comma":
            odd |= series.str.contains(".", literal=True)
        rows = odd.arg_true().to_list()
        for row, cell in zip(rows, series.gather(rows).to_list(), strict=True):
            if (value := cell_number(cell, decimal)) is None:
                cause = f"{cell[:60]!r} in column {column!r} is not a number"
                mark = " with a decimal comma" if decimal == "comma" else ""
                raise InputError(cause + mark, "Mend the cell, or leave it empty.", self.place(row))
            values[row] = value
        return values

    def extent(self, column: str) -> tuple[float, float]:
        """The least and the greatest of the column's plain numbers, or else of all; NaN if none."""
        plain = self._cast(column)
        values = plain if plain.count() > 0.9 * len(self) else pl.Series(self.numbers(column))
        values = values if (finite := values.is_finite()).all() else values.filter(finite)
        return (values.min(), values.max()) if len(values) else (np.nan, np.nan)  # type: ignore[return-value]

    def _cast(self, column: str) -> pl.Series:
        """The cells that are numbers as a program writes them, and null for the rest."""
        if column not in self._casts:
            self._casts[column] = self.series(column).cast(pl.Float64, strict=False)
        return self._casts[column]

    def is_numeric(self, column: str) -> bool:
        """Whether most of the filled cells are numbers. An empty column counts as numeric."""
        series = self.series(column)
        if series.dtype != pl.String or (len(self) < 10_000 and not self._cast(column).has_nulls()):
            return True
        cells = series.head(25).to_list()
        cells = cells if all(cells) else series.filter(series != "").head(25).to_list()
        numeric = sum(
            cell_number(cell) is not None or cell_number(cell, "comma") is not None
            for cell in cells
        )
        return 2 * numeric >= len(cells)

    def decimal_mark(self, column: str) -> str:
        """`point` or `comma`, from the column's own cells or else the table's."""
        if self.decimal:
            return self.decimal
        series = self.series(column)
        marks = _marks(series) if series.dtype == pl.String else {"point"}
        if len(marks) == 1:
            return marks.pop()
        unclear = series.str.contains(EITHER_WAY)
        if marks or not unclear.any():
            return "point"
        if len(self._table_marks) == 1:
            return next(iter(self._table_marks))
        # Where commas part the cells, or no comma is in sight, the convention is the English one.
        row = int(unclear.arg_true()[0])
        if self.delimiter == "," or (self.delimiter != ";" and "," not in series[row]):
            return "point"
        cause = f"in {series[row]!r} of column {column!r}, the mark may be decimal or for thousands"
        remedy = f"Say {option('decimal', 'comma')} or {option('decimal', 'point')}."
        raise InputError(cause, remedy, self.place(row))

    @cached_property
    def _table_marks(self) -> set[str]:
        columns = (self.series(name) for name in self.columns[:200] if self.is_numeric(name))
        return {mark for cells in columns if cells.dtype == pl.String for mark in _marks(cells)}

    def take(self, rows: NDArray[np.intp], columns: Sequence[str] = ()) -> Self:
        """The rows at these indices, in these columns or in all."""
        cells = {name: self.stored(name).gather(rows) for name in columns or self.columns}
        return replace(self, cells=cells, row_numbers=self.row_numbers[rows])

    def without_cut_row(self, *used: str) -> Self:
        """For a log whose writer ends every line: leave out a row that may be cut in `used`."""
        if self.open_cell is None or len(self) < 2:
            return self
        said = tuple(item for item in self.diagnostics if item != MAY_BE_CUT)
        table = replace(self, open_cell=None, diagnostics=said)
        line, column = self.open_cell
        if column not in used or line != self.row_numbers[-1]:
            return table
        return replace(table.take(np.arange(len(self) - 1)), diagnostics=(*said, CUT_SHORT))

    def where(self, wanted: Mapping[str, Sequence[str]]) -> Self:
        """The rows that have, in each named column, one of the values given for it."""
        if not wanted:
            return self
        keep = np.ones(len(self), dtype=bool)
        for name, values in wanted.items():
            series = self.text_series(self.column(name))
            present = series.unique(maintain_order=True).to_list()
            matching = []
            for value in values:
                if not (same := [cell for cell in present if self._is_same(cell, value)]):
                    raise UnknownNameError(f"value of {name}", value, present, self.name)
                matching += same
            keep &= series.is_in(matching).to_numpy()
        if not keep.any():
            raise InputError(f"no row meets every {option('where')}", "Loosen one.", self.name)
        return self.take(np.flatnonzero(keep))

    def _is_same(self, cell: str, typed: str) -> bool:
        if cell.casefold() == typed.casefold():
            return True
        number = cell_number(cell, "comma" if "," in cell and self.delimiter == ";" else "point")
        return number is not None and number == cell_number(typed)


def numbered_table(name: str, cells: Mapping[str, Column], rows: int, word: str = "row") -> Table:
    """A table from a source that has no lines, whose rows are numbered from 1."""
    limits.check_shape(rows, len(cells), name)
    return Table(name=name, cells=cells, row_numbers=np.arange(1, rows + 1), row_word=word)


def _marks(series: pl.Series) -> set[str]:
    marked = series.filter(series.str.contains("[.,]") & ~series.str.contains(EITHER_WAY))
    commas = marked.filter(marked.str.contains(",", literal=True))
    return decimal_marks([*marked.head(50), *commas.head(_EVIDENCE_ROWS)])


def _as_series(cells: Column, has_spaces: bool) -> pl.Series:
    if isinstance(cells, pl.Series):
        if cells.dtype.is_numeric() or cells.dtype == pl.Null:
            return cells.cast(pl.Float64)
        if cells.dtype == pl.String:
            return cells.fill_null("").str.strip_chars() if has_spaces else cells.fill_null("")
        cells = cells.to_list()
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {float} or (kinds <= {int, float} and all(abs(v or 0) < 2**53 for v in cells)):
        return pl.Series([v if v is None else float(v) for v in cells], dtype=pl.Float64)
    if kinds != {str} or None in cells:
        cells = ["" if cell is None or cell != cell else str(cell) for cell in cells]
    try:
        series = pl.Series(cells, dtype=pl.String)
        return series.str.strip_chars() if has_spaces else series
    except (UnicodeError, TypeError):  # JSON can spell half a character
        return pl.Series([cell.encode(errors="replace").decode().strip() for cell in cells])
