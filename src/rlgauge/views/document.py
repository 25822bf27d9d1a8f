"""What a result shows, apart from the medium: sentences, tables and plots."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from rlgauge.model.text import format_count, format_number, format_p, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TINY_P = "<0.0001"


@dataclass(frozen=True)
class Cell:
    """A table cell. People see `text`; a CSV file gets `value`, unrounded, where there is one.

    Attributes:
        interval: The ends of the interval that `text` shows; a CSV file gives each a column.
        bold: It is the best of its row or column, or cannot be told from the best.
    """

    text: str
    value: float | None = None
    url: str | None = None
    interval: tuple[float | None, float | None] | None = None
    bold: bool = False

    @property
    def parts(self) -> tuple[str, str]:
        """The estimate, and the `± 22` or `[790, 834]` after it, which print sets smaller."""
        if self.value is None or not self.interval:
            return self.text, ""
        main, *spread = re.split(r" (?=[±\[(])", self.text, maxsplit=1)
        return main, "".join(spread)


def one_line(text: str) -> str:
    """A user's text without line breaks or control characters."""
    return " ".join(printable(text).split())


def even_numbers(values: Iterable[float | None], digits: int = 3) -> Callable[[float], str]:
    """One format for a row or column: the decimals that give its largest value `digits` figures."""
    largest = max((abs(v) for v in values if v is not None and math.isfinite(v)), default=0)
    decimals = max(digits - 1 - math.floor(math.log10(largest or 1)), 0)
    return lambda value: f"{value:z,.{decimals}f}" if math.isfinite(value) else format_number(value)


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
    return Cell("" if p is None else TINY_P if p < 1e-4 else format_p(p), p)


@dataclass(frozen=True)
class Table:
    """Rows under a header.

    Attributes:
        detail: The terminal leaves it to the report.
        footer: How many of the last rows sum up the others, and so stand under a rule.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    detail: bool = False
    footer: int = 0

    @property
    def full_caption(self) -> str:
        """The title and the caption, as they stand under a table in print."""
        return f"{self.title}. {self.caption}".rstrip()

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
            is_result = any(row[index].interval or row[index].bold for row in cells)
            if len(texts) == 1 and not is_result and table.characters > characters:
                table = table.without(index - len(shared))
                shared.append(f"{name}: {texts.pop()}")
        return table, shared


Panel = Callable[["Axes"], None]


@dataclass(frozen=True)
class Plot:
    """One figure: panels, each a function that draws on the axes it is given.

    Attributes:
        grid: The panels are alike, so the labels and ticks that they share are printed once.
        order: The legend's labels, where they should not follow the order of drawing.
        rc: Matplotlib's settings for a venue.
    """

    title: str
    panels: Sequence[Panel]
    caption: str = ""
    columns: int = 3
    panel_inches: tuple[float, float] = (5.2, 3.5)
    grid: bool = False
    order: Sequence[str] = ()
    rc: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """A result as people read it. The first table and first plot are its main ones."""

    title: str
    sentences: Sequence[str] = ()
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
