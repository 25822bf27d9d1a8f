"""A digitised figure: what was read, and the reading laid over the original."""

import io
from typing import TYPE_CHECKING

from rlgauge.figures.colours import hex_colour
from rlgauge.figures.digitized import DigitizedPage, DigitizedPanel, DigitizedSeries
from rlgauge.model.text import counted, format_count, format_number
from rlgauge.views import plots
from rlgauge.views.document import Cell, Document, Plot, Table, count_cell, number_cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CAPTION = (
    "The original is paled. Thin lines are what was read, with black dots where a stretch was"
    " bridged. Crosses are the ticks used. The rulers give the positions that flags take."
)


def overlay_plot(reading: DigitizedPage) -> Plot:
    """The reading over the original."""

    def draw(axes: "Axes") -> None:
        from rlgauge.views.overlay import draw_overlay

        axes.imshow(draw_overlay(reading), interpolation="none")
        axes.set_axis_off()

    return Plot("Reading over the original", [draw], _CAPTION, 1, (10, 7))


def render_overlay(reading: DigitizedPage, file_format: str) -> bytes:
    """The overlay as a PNG, PDF or SVG file."""
    from rlgauge.views.overlay import draw_overlay

    if file_format != "png":
        return plots.render(overlay_plot(reading), file_format)
    buffer = io.BytesIO()
    draw_overlay(reading).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _row(panel: DigitizedPanel, series: DigitizedSeries) -> list[Cell | str]:
    error = series.precision
    x_error = f"{100 * error.x_fraction:.2g}%" if error.x_fraction else format_count(error.x, 2)
    return [
        panel.name,
        series.name,
        hex_colour(series.colour),
        count_cell(float(series.x[-1])),
        panel.unit.noun,
        number_cell(float(series.y.max())),
        f"±{x_error}",
        f"±{format_number(error.score, 2)}",
        Cell(f"{series.bridged_share:.0%}", series.bridged_share),
    ]


def digitize_document(reading: DigitizedPage) -> Document:
    """The series found, with their reading errors."""
    read = [panel for panel in reading.panels if panel.series]
    rows = [_row(panel, series) for panel in read for series in panel.series]
    refused = len(reading.panels) - len(read)
    sentence = (
        f"Read {counted(len(rows), 'curve')} from {counted(len(read), 'panel')}"
        + f" and refused {refused}" * bool(refused)
        + ". Check the overlay before you use the numbers."
    )
    columns = ("Panel", "Series", "Colour", "Ends at", "x counts", "Peak", "x error", "y error")
    table = Table("Curves read", (*columns, "Bridged"), rows)
    return Document(f"Curves in {reading.path.name}", [sentence], [table], [overlay_plot(reading)])
