"""The sizes and type of a conference's figures, and how a grid of tasks fills its page."""

import math
from dataclasses import dataclass
from typing import Any

# For each venue, tueplots' names for its type, its full width and its column. tueplots lacks RLC,
# whose rlj.sty (2025) sets Times on ICLR's 5.5 by 9 inches.
_TUEPLOTS = {
    "neurips": ("neurips2024", "neurips2024", None),
    "icml": ("icml2024", "icml2024_full", "icml2024_half"),
    "iclr": ("iclr2024", "iclr2024", None),
    "rlc": ("iclr2024", "iclr2024", None),
}
VENUES = tuple(_TUEPLOTS)
# All four have 9 inches of text; the rest is for the legend and the caption.
_TALLEST_INCHES = 7.6
_NARROWEST_INCHES, _LOWEST_INCHES = 0.9, 0.63

_PRINT_RC = {
    # STIX is a Times that comes with matplotlib, so every machine draws the same figure.
    "font.serif": ["STIXGeneral", "Times New Roman", "Times", "Liberation Serif"],
    "font.family": ["serif", "DejaVu Sans"],
    "axes.linewidth": 0.5,
    "axes.titlepad": 3,
    "axes.labelpad": 2.5,
    "grid.linewidth": 0.4,
    "lines.linewidth": 1.2,
    "savefig.dpi": 300,
    "figure.constrained_layout.h_pad": 0.02,
    "figure.constrained_layout.w_pad": 0.03,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
    **{f"{axis}tick.{kind}.width": 0.4 for axis in "xy" for kind in ("major", "minor")},
    "xtick.minor.size": 1,
}


@dataclass(frozen=True)
class Venue:
    """A page to draw for.

    Attributes:
        width_inches: The text's width.
        single_inches: The width of a figure with one panel: a column, where the page has two.
        rc: Its type, as matplotlib's settings.
    """

    name: str
    width_inches: float
    single_inches: float
    two_columns: bool
    rc: dict[str, Any]

    def grid(self, panels: int) -> tuple[int, tuple[float, float]]:
        """The columns, and each panel's inches, that keep up to 60 panels on one page."""
        if panels == 1:
            return 1, (self.single_inches, 0.66 * self.single_inches)
        most = int(self.width_inches / _NARROWEST_INCHES)
        fewest = math.ceil(panels / int(_TALLEST_INCHES / _LOWEST_INCHES))
        choices = range(min(max(fewest, 3 + (panels > 9) + (panels > 16)), most), most + 1)
        # Few empty places, and then few columns.
        best = min(choices, key=lambda count: -panels % count + 2 * count)
        columns = panels if panels < 5 else best
        rows, width = math.ceil(panels / columns), self.width_inches / columns
        natural = min(0.8 * width, 1.7) + 0.25 / rows
        return columns, (width, max(min(natural, _TALLEST_INCHES / rows), _LOWEST_INCHES))


def venue_named(name: str) -> Venue:
    """One of `VENUES`."""
    from tueplots import figsizes, fontsizes

    type_name, full, half = _TUEPLOTS[name]
    width, column = (
        getattr(figsizes, size or full)()["figure.figsize"][0] for size in (full, half)
    )
    sizes = getattr(fontsizes, type_name)()
    # A legend that serves a whole figure is read like a label, and not like a tick.
    rc = {**_PRINT_RC, **sizes, "legend.fontsize": sizes["font.size"] - 1}
    return Venue(name, width, column if half else 0.62 * width, bool(half), rc)
