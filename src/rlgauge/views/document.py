"""What a result shows, apart from the medium: sentences, tables and plots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rlgauge.model.text import format_count, format_number, format_p

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Cell:
    """A table cell. People see `text`; a CSV file gets `value`, unrounded, where there is one."""

    text: str
    value: float | None = None
    url: str | None = None


def count_cell(value: float | None, missing: str = "") -> Cell:
    """A number of samples."""
    return Cell(missing if value is None else format_count(value), value)


def whole_cell(value: int | None) -> Cell:
    """A count with every digit, such as of runs or episodes."""
    return Cell("" if value is None else f"{value:,}", value)


def number_cell(value: float | None, digits: int = 4, missing: str = "") -> Cell:
    """A score, ratio or other plain number."""
    return Cell(missing if value is None else format_number(value, digits), value)


def p_cell(p: float | None) -> Cell:
    """A p-value, if there is one. Far out in a tail its digits would mean nothing."""
    return Cell("" if p is None else "<0.0001" if p < 1e-4 else format_p(p), p)


@dataclass(frozen=True)
class Table:
    """Rows under a header. With `detail`, the terminal leaves it to the report."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    detail: bool = False

    @property
    def cells(self) -> list[list[Cell]]:
        """The rows, with plain text wrapped."""
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align right."""
        cells = self.cells
        return [any(row[i].value is not None for row in cells) for i in range(len(self.columns))]

    @property
    def characters(self) -> int:
        """Its width, with two characters between columns."""
        rows = [self.columns, *([cell.text for cell in row] for row in self.cells)]
        return sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True))

    def without(self, index: int) -> "Table":
        """The table less one column."""
        header, *rows = ([*row[:index], *row[index + 1 :]] for row in (self.columns, *self.rows))
        return replace(self, columns=list(map(str, header)), rows=rows)

    def fitted(self, characters: int) -> tuple["Table", list[str]]:
        """While it is too wide, lift out the leading columns that are the same in every row."""
        if self.characters <= characters:
            return self, []
        table, shared, cells = self, list[str](), self.cells
        for index, name in enumerate(self.columns[: len(self.columns) // 2]):
            texts = {row[index].text for row in cells}
            if len(texts) == 1 and table.characters > characters:
                table = table.without(index - len(shared))
                shared.append(f"{name}: {texts.pop()}")
        return table, shared


Panel = Callable[["Axes"], None]


@dataclass(frozen=True)
class Plot:
    """One figure: a grid of panels, each a function that draws on the axes it is given."""

    title: str
    panels: Sequence[Panel]
    caption: str = ""
    columns: int = 3
    panel_inches: tuple[float, float] = (5.2, 3.5)


@dataclass(frozen=True)
class Document:
    """A result as people read it. The first table and first plot are its main ones."""

    title: str
    sentences: Sequence[str] = ()
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
