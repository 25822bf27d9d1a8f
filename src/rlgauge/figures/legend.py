"""Find the entries of legends, and which legend serves a panel."""

import re
from collections.abc import Sequence

import numpy as np

from rlgauge.figures.colours import SAME_COLOUR, colour_gap
from rlgauge.figures.page import Box, Style, Text, X, Y, around, clusters
from rlgauge.figures.scene import LegendKey, Scene


def find_keys(scene: Scene, texts: Sequence[Text], frames: Sequence[Box]) -> list[LegendKey]:
    """Texts with a short line, a patch or a marker beside them."""
    level = [text for text in texts if text.level and text.length < 45 * text.size]

    def entry(text: Text, zone: Box) -> LegendKey | None:
        sample = scene.sample(zone, text)
        if sample is None or text.confidence < 0.25 or not re.search(r"[^\W_]", text.string):
            return None
        return LegendKey(text.string, sample[0], around([sample[1], text.box]), text)

    keys = []
    for text in level:
        box, size = text.box, text.size
        left = Box(box.left - 10 * size, box.top - 0.3 * size, box.left, box.bottom + 0.3 * size)
        before = [
            other.box.right
            for other in level
            if other.box.right < box.left
            and other.box.meets(left.grown(-0.4 * size))
            and other.length > 1.5 * other.size > size
            and other.confidence > 0.6
            and re.search(r"\w\w", other.string)
        ]
        if key := entry(text, left._replace(left=max([left.left, *before]))):
            keys.append(key)
    keys = [key for key in keys if _is_credible(key, keys)]
    if keys:
        return [key for one in find_legends(keys) if not _is_mirrored(one, level) for key in one]
    # Some legends write the name over its sample. Inside a plot, that labels a level line.
    for text in (t for t in level if not any(f.grown(t.size).meets(t.box) for f in frames)):
        box, size = text.box, text.size
        under = Box(box.left - size, box.bottom, box.right + size, box.bottom + 1.6 * size)
        if key := entry(text, under):
            keys.append(key)
    return [key for key in keys if len(keys) > 1 and _is_credible(key, keys)]


def without_sample(scene: Scene, legend: Sequence[LegendKey], texts: Sequence[Text]) -> list[str]:
    """Names in a column of a legend whose samples were not made out. Its title has none."""

    def in_column(text: Text, key: LegendKey) -> bool:
        own, box = key.text, text.box
        return (
            own is not None
            and abs(box.left - own.box.left) < 0.3 * text.size
            and 0 < box.gap(own.box, Y) < 1.5 * text.size
            and 0.7 < text.size / own.size < 1.4
            and not scene.is_blank(box._replace(left=key.box.left, right=box.left - text.size / 2))
        )

    near = (text for text in texts if text.level and any(in_column(text, key) for key in legend))
    return [t.string for t in near if t.confidence > 0.7 and re.match(r"\w\w", t.string)]


def _is_mirrored(legend: Sequence[LegendKey], texts: Sequence[Text]) -> bool:
    """Whether samples follow their names, so that each was paired with the next column's name."""

    def follows(key: LegendKey, text: Text) -> bool:
        own = key.text
        if own is None or abs(text.box.middle(Y) - own.box.middle(Y)) > 0.4 * own.size:
            return False
        gap = key.box.left - text.box.right
        return 0 < gap < 1.6 * own.size and text.confidence > 0.6 and text.length > text.size

    named = {key.text for key in legend}
    before = [[text for text in texts if follows(key, text)] for key in legend]
    return all(before) and any(text not in named for found in before for text in found)


def _is_credible(key: LegendKey, keys: Sequence[LegendKey]) -> bool:
    """Stray ink can read as a letter or two, but does not line up with other entries."""
    text = key.text
    if text is None or text.exact:
        return True
    if text.is_dots and np.ptp(text.colour) > 30:
        return False
    if len(key.name) == 1 and colour_gap(Style(text.colour), key.styles[0]) < 3 * SAME_COLOUR:
        return False  # a marker, next to the one before it
    if len(re.findall("[A-Za-z]", key.name)) > 1 and len(key.name) > 2 and text.confidence > 0.7:
        return True
    return any(
        other is not key
        and other.text is not None
        and _together(key, other)
        and 0.65 < other.text.size / text.size < 1.5
        and abs(other.box.left - key.box.left if key.box.gap(other.box, Y) > 0 else 0)
        < text.size / 2
        and abs(other.text.box.left - other.box.left - text.box.left + key.box.left) < text.size / 2
        and min(text.confidence, other.text.confidence) > 0.4
        for other in keys
    )


def find_legends(keys: Sequence[LegendKey]) -> list[list[LegendKey]]:
    """Entries that stand together."""
    return clusters(keys, _together)


def legends_for(frame: Box, keys: Sequence[LegendKey]) -> list[list[LegendKey]]:
    """The entries that the user gave, then each legend, the nearest first."""
    return sorted(
        find_legends(keys),
        key=lambda legend: (
            any(key.text for key in legend),
            min(key.box.distance(frame) for key in legend),
            -len(legend),
        ),
    )


def keys_for(frame: Box, keys: Sequence[LegendKey]) -> list[LegendKey]:
    """The entries that may serve a panel, the nearest legend first."""
    return [key for legend in legends_for(frame, keys) for key in legend]


def _together(one: LegendKey, other: LegendKey) -> bool:
    if not (one.text and other.text):
        return one.text is other.text
    size = max(one.text.size, other.text.size)
    if one.box.gap(other.box, Y) < 0:
        return one.box.gap(other.box, X) < 14 * size
    return one.box.gap(other.box, X) < 0 and one.box.gap(other.box, Y) < 2.5 * size
