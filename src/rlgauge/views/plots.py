"""Turn a `Plot` into a figure, a file or inline SVG."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rlgauge.views.document import Plot
from rlgauge.views.style import RC

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_FORMATS = ("pdf", "svg", "png")
# Without a date, the same result gives the same bytes.
_METADATA: dict[str, Any] = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "png": {},
}
_SMALLEST_TITLE_POINTS = 6


@contextmanager
def house_style(plot: Plot | None = None) -> Iterator[None]:
    """Apply rlgauge's look, or the plot's venue's, without changing the user's own settings."""
    import matplotlib

    settings: dict[Any, Any] = {**RC, **(plot.rc if plot else {})}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def draw(plot: Plot, figure: "Figure") -> None:
    """Lay the panels out on `figure`, under one legend."""
    columns = min(plot.columns, len(plot.panels))
    rows = math.ceil(len(plot.panels) / columns)
    width, height = plot.panel_inches
    with house_style(plot):
        figure.set_size_inches(width * columns, height * rows)
        figure.set_layout_engine("constrained")
        places = figure.add_gridspec(rows, columns)
        axes = [figure.add_subplot(places[index]) for index in range(len(plot.panels))]
        for panel, ax in zip(plot.panels, axes, strict=True):
            panel(ax)
        if plot.grid:
            _share_axes(figure, axes, columns)
            _fit_titles(axes, width)
        _lift_legends(figure, axes, plot)


def _share_axes(figure: "Figure", axes: Sequence["Axes"], columns: int) -> None:
    """Say once what all panels say alike."""
    # Ticks over an empty place would push one of many rows apart.
    above = axes[: -columns if len(axes) <= 2 * columns else (len(axes) - 1) // columns * columns]
    beside = [ax for index, ax in enumerate(axes) if index % columns]
    if len({(ax.get_xscale(), ax.get_xlim()) for ax in axes}) == 1:
        for ax in above:
            ax.tick_params(labelbottom=False)
    if len({(ax.get_yscale(), ax.get_ylim()) for ax in axes}) == 1:
        for ax in beside:
            ax.tick_params(labelleft=False)
    for name, say_once in (("xaxis", figure.supxlabel), ("yaxis", figure.supylabel)):
        labels = [getattr(ax, name).label for ax in axes]
        if len(axes) > 1 and len({label.get_text() for label in labels}) == 1:
            if name == "yaxis" and not above:
                labels = labels[1:]  # beside one row it is centred on the first panel
            else:
                say_once(labels[0].get_text(), fontsize=labels[0].get_fontsize())
            for label in labels:
                label.set_text("")


def _fit_titles(axes: Sequence["Axes"], panel_inches: float) -> None:
    """One size for all titles, at which nearly all fit their panel; the rest are wrapped."""
    room = (panel_inches - 0.2) * axes[0].figure.dpi
    excess = [ax.title.get_window_extent().width / room for ax in axes]
    size = float(axes[0].title.get_fontsize())
    fitted = max(size / max(*excess, 1), min(size, _SMALLEST_TITLE_POINTS))
    for ax, ratio in zip(axes, excess, strict=True):
        ax.title.set_fontsize(fitted)
        if (over := ratio * fitted / size) > 1.1:
            title = ax.get_title()
            ax.title.set_text(textwrap.fill(title, max(int(len(title) / over), 4)))


def _lift_legends(figure: "Figure", axes: Sequence["Axes"], plot: Plot) -> None:
    """Put one legend above the panels in place of theirs, unless they disagree on a look."""
    legends = [legend for ax in axes if (legend := ax.get_legend())]
    entries = [
        (text.get_text(), handle)
        for legend in legends
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
    ]
    handles: dict[str, Any] = dict(entries)
    looks = {(label, _look(handle)) for label, handle in entries}
    agree = len(looks) == len(handles) == len({look for _, look in looks})
    if not entries or not (agree or plot.grid or len(legends) == 1):
        return
    title = legends[0].get_title().get_text() or None
    size = legends[0].prop.get_size_in_points()
    for legend in legends:
        legend.remove()
    places = {label: place for place, label in enumerate(plot.order)}
    labels = sorted(handles, key=lambda label: places.get(label, len(places)))
    for rows in range(1, len(labels) + 1):
        columns = math.ceil(len(labels) / rows)
        # Matplotlib fills a legend by columns, and people read it by rows.
        shown = [label for column in range(columns) for label in labels[column::columns]]
        legend = figure.legend(
            [handles[label] for label in shown],
            shown,
            loc="outside upper center",
            ncols=columns,
            title=title,
            fontsize=size if rows == 1 else size - 1,
            columnspacing=None if rows == 1 else 1,
            borderaxespad=0.1,
            borderpad=0.2,
            labelspacing=0.25,
        )
        extent = legend.get_window_extent()
        if extent.width <= 0.98 * figure.bbox.width or columns == 1:
            break
        legend.remove()
    width, height = figure.get_size_inches()
    figure.set_size_inches(
        max(width, 1.02 * extent.width / figure.dpi), height + extent.height / figure.dpi
    )


def _look(handle: Any) -> str:
    getters = ("get_color", "get_facecolor", "get_linestyle", "get_marker")
    return str([getattr(handle, name)() for name in getters if hasattr(handle, name)])


def render_each(plot: Plot, file_formats: Sequence[str]) -> list[bytes]:
    """The plot as the bytes of PDF, SVG or PNG files. It is laid out once for all."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    files = []
    with house_style(plot):
        figure = Figure()
        FigureCanvasAgg(figure)  # which keeps its renderer, and so the sizes of texts
        draw(plot, figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        for file_format in file_formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=file_format, metadata=_METADATA[file_format])
            files.append(buffer.getvalue())
    return files


def render(plot: Plot, file_format: str) -> bytes:
    """The plot as the bytes of a PDF, SVG or PNG file."""
    return render_each(plot, [file_format])[0]


def svg_element(file: bytes) -> str:
    """An SVG file as an `<svg>` element of a page."""
    svg = file.decode()
    return svg[svg.index("<svg") :]
