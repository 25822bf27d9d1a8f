"""The page that `progress` writes: tabs of sections, with every panel its own SVG."""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, cast

from markupsafe import Markup

from rlgauge.views.document import Cell, Document, Panel, Plot, Table
from rlgauge.views.plots import house_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARGIN_INCHES = {"left": 0.62, "right": 0.1, "bottom": 0.45, "top": 0.45}


@dataclass(frozen=True)
class Note:
    """A paragraph that opens with its subject in bold."""

    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.subject}. {self.text}"


@dataclass(frozen=True)
class Cautions:
    """Statements that must not be missed."""

    items: Sequence[str]


@dataclass(frozen=True)
class Download:
    """A table too long to read, offered only as CSV."""

    table: Table


@dataclass(frozen=True)
class Searched:
    """A table whose rows each begin with a result's name, and which the search looks through."""

    table: Table


Block = str | Note | Table | Plot | Cautions | Download | Searched
"""A table with `detail` is folded away until it is asked for."""


def retitled(table: Table, title: str, *, detail: bool = True) -> Table:
    """The same table as one of several in a longer report."""
    return replace(table, title=title, detail=detail)


def with_addresses(table: Table) -> Table:
    """The table as it is downloaded: a link becomes a column of its own."""
    cells = table.cells
    linked = [i for i in range(len(table.columns)) if any(row[i].url for row in cells)]
    columns = [*table.columns, *(f"{table.columns[i]}: source" for i in linked)]
    rows = [[*row, *(Cell(row[i].url or "") for i in linked)] for row in cells]
    return replace(table, columns=columns, rows=rows)


@dataclass(frozen=True)
class Section:
    """Blocks under a heading."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Tab:
    """One tab; `name` is its address within the page."""

    name: str
    title: str
    sections: Sequence[Section]


@dataclass(frozen=True)
class Page:
    """The answer, its picture, what the user's own results did to it, and the tabs."""

    title: str
    byline: str
    verdicts: Sequence[Note]
    verdict_key: str
    picture: Plot
    additions: Sequence[Section]
    tabs: Sequence[Tab]

    def blocks(self) -> Iterator[Block]:
        """Everything on the page, in order."""
        yield self.picture
        for section in (*self.additions, *(s for tab in self.tabs for s in tab.sections)):
            yield from section.blocks

    @property
    def sentences(self) -> list[str]:
        """The verdicts as plain text."""
        return list(map(str, self.verdicts))

    def as_document(self, shown: Sequence[Table], more: Sequence[str]) -> Document:
        """The same for other media. The terminal prints only the `shown` tables."""
        tables = [b.table if isinstance(b, Download | Searched) else b for b in self.blocks()]
        rest = [
            replace(with_addresses(table), detail=True)
            for table in tables
            if isinstance(table, Table) and table not in shown
        ]
        plots = [block for block in self.blocks() if isinstance(block, Plot)]
        return Document(self.title, [*self.sentences, *more], [*shown, *rest], plots)


def _new_axes(inches: tuple[float, float]) -> "Axes":
    """Fixed margins spare a second drawing."""
    from matplotlib.figure import Figure

    (width, height), margin = inches, _MARGIN_INCHES
    left, bottom = margin["left"] / width, margin["bottom"] / height
    right, top = 1 - margin["right"] / width, 1 - margin["top"] / height
    ax = Figure(inches).add_axes((left, bottom, right - left, top - bottom))
    ax.xaxis.set_label_coords(0.5, -0.25 / (height * (top - bottom)))
    ax.yaxis.set_label_coords(-0.45 / (width * (right - left)), 0.5)
    return ax


def _panel_svg(panel: Panel, ax: "Axes", number: int) -> str:
    """One panel as an SVG of its own, so that it can flow to a phone's width. It empties `ax`."""
    import matplotlib

    buffer = io.StringIO()
    # With a salt of its own no panel borrows a clip path from another in a hidden tab.
    with matplotlib.rc_context({"svg.hashsalt": str(number)}):
        panel(ax)
        figure = cast("Figure", ax.figure)
        figure.savefig(buffer, format="svg", metadata={"Date": None}, transparent=True)
    for artist in (*ax.lines, *ax.texts, *ax.collections, *ax.artists):
        artist.remove()
    svg = buffer.getvalue()
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r"\n\s+", "\n", re.sub(r'<g id="[^"]*"', "<g", svg))


def to_html(
    page: Page, provenance: Mapping[str, object], report: Callable[[int, int], None]
) -> str:
    """The whole page. `report(done, total)` is called after each panel."""
    from rlgauge.views.html import templates

    total = sum(len(block.panels) for block in page.blocks() if isinstance(block, Plot))
    numbers, shared_axes = iter(range(1, total + 1)), cache(_new_axes)

    def svg(panel: Panel, plot: Plot) -> Markup:
        number = next(numbers)
        report(number, total)
        # Making axes and their ticks takes a third of the time, so alike panels share them.
        ax = (shared_axes if plot.columns > 2 else _new_axes)(plot.panel_inches)
        return Markup(_panel_svg(panel, ax, number))

    with house_style():
        return (
            templates()
            .get_template("progress.html")
            .render(
                title=page.title,
                page=page,
                svg=svg,
                with_addresses=with_addresses,
                kind=lambda block: type(block).__name__,
                provenance=json.dumps(provenance, indent=2),
            )
        )
