"""Tables as CSV, Markdown and LaTeX. Names from users' files stay text in each."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Sequence

from rlgauge.model.text import printable, spreadsheet_text
from rlgauge.views.document import TINY_P, Cell, Table, one_line
from rlgauge.views.latex import to_latex


def _number(value: float | None) -> str:
    return "" if value is None or not math.isfinite(value) else f"{value:.12g}"


def _field(cell: Cell) -> str:
    if not (number := _number(cell.value)):
        return spreadsheet_text(printable(cell.text))
    # A bound keeps its sign, or it would pass for an estimate.
    is_bound = cell.text.startswith(("<", ">", "≤", "≥")) and cell.text != TINY_P
    return cell.text[0] * is_bound + number


def _csv_columns(name: str, cells: Sequence[Cell]) -> Iterator[list[str]]:
    """A column, and the ends of its intervals. One that holds only intervals gives only those."""
    name = spreadsheet_text(printable(name))
    intervals = any(cell.interval for cell in cells)
    if not intervals or any(cell.value is not None for cell in cells):
        yield [name, *map(_field, cells)]
    for side, end in enumerate(("low", "high") if intervals else ()):
        yield [f"{name} {end}", *(_number(c.interval[side]) if c.interval else "" for c in cells)]


def to_csv(table: Table) -> str:
    """Unrounded numbers, for further work. An open end of an interval is left empty."""
    cells = table.cells
    columns = (
        column
        for index, name in enumerate(table.columns)
        for column in _csv_columns(name, [row[index] for row in cells])
    )
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(zip(*columns, strict=True))
    return buffer.getvalue()


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it reads."""
    return re.sub(r"([\\|`*_<\[\]$&~])", r"\\\1", one_line(text))


def to_markdown(table: Table) -> str:
    """A pipe table."""

    def field(cell: Cell) -> str:
        main, spread = map(markdown_text, cell.parts)
        return f"**{main}** {spread}".rstrip() if cell.bold else markdown_text(cell.text)

    rule = "|" + "".join("---:|" if numeric else "---|" for numeric in table.numeric) + "\n"
    rows = (map(markdown_text, table.columns), *(map(field, row) for row in table.cells))
    header, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return header + rule + "".join(body)


def to_captioned_markdown(table: Table) -> str:
    """A pipe table, and its caption as the next paragraph."""
    return f"{to_markdown(table)}\n{markdown_text(table.full_caption)}\n"


TABLE_FORMATS: dict[str, Callable[[Table], str]] = {
    "csv": to_csv,
    "md": to_captioned_markdown,
    "tex": to_latex,
}
