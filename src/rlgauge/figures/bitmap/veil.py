"""See the lines that pass under a legend, whose ground mostly lets a fifth of them through."""

from collections.abc import Sequence

import cv2
import numpy as np

from rlgauge.figures.bitmap.canvas import Canvas, Scores
from rlgauge.figures.colours import SAME_COLOUR, colour_gap
from rlgauge.figures.page import Box, Colour, Mask, Pixels, Style
from rlgauge.figures.scene import LegendKey
from rlgauge.model.curves import Floats

_GAIN = 5
# What shows through counts for less than a line in the open.
_TRUST = 0.85


def _is_open(crop: Pixels, samples: Mask, legend: Sequence[LegendKey]) -> bool:
    """Whether lines cross a legend in full colour, so that it has no ground of its own."""
    rim = min(crop.shape[0] // (2 * len(legend) + 2), crop.shape[1] // 8) + 2
    coloured = (np.ptp(crop, axis=2) > 90) & ~samples
    return bool(coloured[rim:-rim, rim:-rim].sum() > 4 * rim)


def _bands(pixels: Pixels, box: Box, ground: Floats) -> Mask:
    """Areas in a box that are too strong to lie under a veil, or that reach in from outside."""
    side = max(5, round(0.025 * len(pixels)))
    wide, block = box.grown(side).window(), np.ones((side, side), np.uint8)
    strong = (np.abs(pixels[wide] - ground).max(axis=2) > 26).view(np.uint8)
    areas = np.zeros(pixels.shape[:2], bool)
    areas[wide] = cv2.morphologyEx(strong, cv2.MORPH_OPEN, block, borderValue=0) > 0
    return areas[box.window()]


def add_veiled(
    scores: Sequence[Scores],
    colours: Sequence[Colour],
    pixels: Pixels,
    box: Box,
    legend: Sequence[LegendKey],
) -> None:
    """Add to each colour's map what shows within a legend's box, between its words and samples."""
    window = box.window()
    crop = pixels[window]
    if min(crop.shape[:2]) < 10 or any(key.text and np.ptp(key.text.colour) > 55 for key in legend):
        return
    samples = np.zeros(pixels.shape[:2], bool)
    for sample in (key.sample for key in legend if key.sample):
        samples[sample.grown(2 + 0.25 * sample.height).window()] = True
    if _is_open(crop, samples[window], legend):
        shown, hidden = crop, samples[window]
    else:
        ground = np.median(crop, axis=(0, 1))
        contrast = np.abs(crop - ground).max(axis=2)
        opaque = ((contrast > 1.3 * 255 / _GAIN) | _bands(pixels, box, ground)).view(np.uint8)
        hidden = cv2.dilate(opaque, np.ones((3, 3), np.uint8)) > 0
        shown = np.clip(ground + _GAIN * (crop - ground), 0, 255).astype(np.uint8)
        shown[hidden] = ground
    veiled = Canvas(shown, hidden).scores(colours)
    for score, colour, faint in zip(scores, colours, veiled, strict=False):
        # The fringes of letters and the legend's frame are grey.
        if np.ptp(colour) > 60:
            score[window] = np.maximum(score[window], _TRUST * faint)
        for key in legend:
            if key.sample and colour_gap(key.styles[0], Style(colour)) < 3 * SAME_COLOUR:
                score[key.sample.grown(2).window()] = 0
