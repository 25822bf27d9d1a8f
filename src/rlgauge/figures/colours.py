"""Compare, name and parse colours."""

import colorsys
import math

import numpy as np

from rlgauge.figures.page import Colour, Style
from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError

# The largest `colour_gap` between a line and its sample in a legend.
SAME_COLOUR = 22
_HUES = (
    (14, "red"),
    (44, "orange"),
    (68, "yellow"),
    (165, "green"),
    (192, "cyan"),
    (252, "blue"),
    (295, "purple"),
    (340, "pink"),
    (361, "red"),
)


def as_colour(channels: Floats) -> Colour:
    """Red, green and blue as whole numbers."""
    red, green, blue = (round(float(channel)) for channel in channels)
    return red, green, blue


def colour_gap(one: Style, other: Style) -> float:
    """The distance in RGB, as painted or as seen, whichever is less."""
    return min(math.dist(one.colour, other.colour), math.dist(one.seen, other.seen))


def is_tint(pale: Style, deep: Style, share: float, slack: float) -> bool:
    """Whether one colour is the other mixed with white, at less than this share."""
    ink, full = 255 - pale.seen, 255 - deep.seen
    own = float(ink @ full) / max(float(full @ full), 1)
    return own < share and float(np.linalg.norm(ink - own * full)) < slack


def colour_name(colour: Colour) -> str:
    """A plain word for a colour."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in colour))
    if saturation < 0.15 or value < 0.2:
        return "black" if value < 0.3 else "grey"
    name = next(name for limit, name in _HUES if hue * 360 < limit)
    return "brown" if name in ("red", "orange") and value < 0.65 and saturation < 0.7 else name


def hex_colour(colour: Colour) -> str:
    """`#1f77b4`."""
    return "#{:02x}{:02x}{:02x}".format(*colour)


def parse_colour(typed: str) -> Colour:
    """`#1f77b4`, or a name such as `red` or `tab:blue`."""
    from matplotlib.colors import to_rgb

    try:
        return as_colour(255 * np.array(to_rgb(typed)))
    except ValueError:
        raise InputError(f"{typed!r} is not a colour", "Type it as #1f77b4.") from None
