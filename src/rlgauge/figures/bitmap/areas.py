"""Where a bitmap's plots really end, whatever their labels suggest, and which hold bars."""

import cv2
import numpy as np

from rlgauge.figures.page import Box, Pixels, X, Y
from rlgauge.figures.scene import stand_as_bars

# How far a frame may be widened, as a share of its size.
_MOST_GROWTH = 0.35


def find_grounds(pixels: Pixels, text_size: float) -> list[Box]:
    """Pale rectangles on white paper, such as seaborn and ggplot draw plots on."""
    darkest = cv2.min(cv2.min(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    toned: cv2.typing.MatLike = np.asarray(darkest < 249).view(np.uint8)
    for step, length in ((cv2.MORPH_OPEN, 0), (cv2.MORPH_CLOSE, 0.45), (cv2.MORPH_OPEN, 3)):
        side = max(round(length * text_size), 2) | 1
        toned = cv2.morphologyEx(toned, step, np.ones((side, side), np.uint8), borderValue=0)
    found = []
    for left, top, width, height, area in cv2.connectedComponentsWithStats(toned)[2][1:].tolist():
        box = Box(left, top, left + width, top + height)
        inside = darkest[box.window()][::3, ::3]
        usual = np.bincount(inside.ravel()).argmax()
        even = np.mean(np.abs(inside - usual) < 4) > 0.3
        if area > 0.95 * box.area and min(width, height) > 5 * text_size and even and usual > 200:
            found.append(box)
    return found


def with_whole_curves(pixels: Pixels, frame: Box, text_size: float) -> Box:
    """The frame, widened to where coloured lines that cross its sides end."""
    whole = Box(0, 0, pixels.shape[1], pixels.shape[0])
    across, up = _MOST_GROWTH * frame.width, _MOST_GROWTH * frame.height
    reach = Box(*np.round(np.add(frame, (-across, -up, across, up)))).cut(whole)
    red, green, blue = cv2.split(pixels[reach.window()])
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    joined = cv2.morphologyEx((chroma > 45).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), "u1"))
    sides = list(frame)
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist():
        ink = Box(*np.add((left, top, left + width, top + height), reach[:2] * 2).tolist())
        if ink.cut(frame).width < 0.3 * frame.width or ink.cut(frame).height <= 0:
            continue
        for axis in (X, Y):
            # What runs on to the end of the reach has joined a neighbour's lines.
            if reach[axis] < ink[axis] < sides[axis] - 0.3 * text_size:
                sides[axis] = ink[axis]
            if reach[axis + 2] > ink[axis + 2] > sides[axis + 2] + 0.3 * text_size:
                sides[axis + 2] = ink[axis + 2]
    return Box(*map(float, sides))


def shows_bars(crop: Pixels) -> bool:
    """Whether bars stand in a plot's pixels."""
    if not crop.size:
        return False
    spread = cv2.morphologyEx(crop, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    ground = np.percentile(crop[::3, ::3].reshape(-1, 3), 80, axis=0)
    solid = (spread < 12) & (cv2.absdiff(crop, np.full_like(crop, ground)).max(axis=2) > 60)
    stats = cv2.connectedComponentsWithStats(solid.view(np.uint8), connectivity=4)[2][1:]
    full = stats[(stats[:, 4] > 0.95 * stats[:, 2] * stats[:, 3]) & (stats[:, 2:4].min(1) > 4)]
    frame = Box(0, 0, crop.shape[1], len(crop))
    return stand_as_bars([Box(x, y, x + w, y + h) for x, y, w, h, _ in full.tolist()], frame, 1)
