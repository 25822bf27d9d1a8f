"""Shrink a screen to 84 x 84, redoing only the tiles that changed, with the same result."""

import math
from functools import cache
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from rlgauge.evaluation.task_env import Pixels

SIZE = 84
_USUAL_HEIGHT = 210
_BAND_ROWS = 5  # 210 rows shrink to 84, so each band of 5 rows gives 2
_TILE_COLUMNS = 40  # 160 columns shrink to 84, so each 40 give 21
_PILLOW_ONE = 2**22  # its weights are multiples of 1 / this


class Shrinker(Protocol):
    """Holds the small image, and is given the screen in tiles of `tile` rows and columns."""

    tile: tuple[int, int]
    image: Pixels

    def update(self, tiles: Any, luminance: Any) -> None:
        """Take the numbers of the tiles that changed, rising, and the tiles below one another."""


class Area:
    """OpenCV's area resize."""

    def __init__(self, height: int, width: int) -> None:
        self.tile = rows, columns = _BAND_ROWS if height == _USUAL_HEIGHT else height, _TILE_COLUMNS
        self.image = np.zeros((SIZE, SIZE), np.uint8)
        self._pixels = self.image.ravel()
        self._rows, self._columns = rows * SIZE // height, columns * SIZE // width
        self._places = tiled(np.arange(SIZE * SIZE).reshape(SIZE, SIZE), self._rows, self._columns)

    def update(self, tiles: Any, luminance: Any) -> None:
        size = (self._columns, len(tiles) * self._rows)
        small: Any = cv2.resize(luminance, size, None, 0, 0, cv2.INTER_AREA)
        if small.itemsize > 1:
            # Floats are truncated; the margin keeps a flat grey from falling a level by rounding.
            small = (small + np.float32(1e-4)).astype(np.uint8)
        self._pixels[self._places.take(tiles, 0).ravel()] = small.ravel()


def tiled(image: Any, rows: int, columns: int) -> Any:
    """A row for each tile, from left to right and then downward."""
    cut = image.reshape(len(image) // rows, rows, -1, columns)
    return cut.swapaxes(1, 2).reshape(-1, rows * columns)


def bilinear(height: int, width: int) -> Shrinker:
    """Pillow's bilinear resize. It may order its passes otherwise on a taller screen."""
    return (
        _BilinearByRows(height, width) if height == _USUAL_HEIGHT else _BilinearWhole(height, width)
    )


class _BilinearWhole:
    def __init__(self, height: int, width: int) -> None:
        self.tile = height, width
        self.image = np.zeros((SIZE, SIZE), np.uint8)

    def update(self, tiles: Any, luminance: Any) -> None:
        small = Image.fromarray(luminance).resize((SIZE, SIZE), Image.Resampling.BILINEAR)
        self.image[:] = np.asarray(small)


class _BilinearByRows:
    """As Pillow does it: across, rounded to bytes, then down, and rounded again.

    Doubles hold its fixed-point sums exactly, in whatever order they are added. Most weights are
    zero, so each pass multiplies short windows: a stretch, and one more pixel at either end.
    """

    def __init__(self, height: int, width: int) -> None:
        self.tile = 1, width
        self.image = np.zeros((SIZE, SIZE), np.uint8)
        columns = width // math.gcd(width, SIZE)
        wide = np.zeros((height, width + 2))
        self._wide = wide[:, 1:-1]
        self._wide_windows = sliding_window_view(wide, (height, columns + 2))[0, ::columns]
        self._across = _pillow_weights(width, columns).transpose(0, 2, 1).copy()
        self._sums = np.zeros((height, SIZE))
        self._sums_by_window = self._sums.reshape(height, len(self._across), -1).transpose(1, 0, 2)

        narrow = np.zeros((height + 2, SIZE), np.uint8)
        self._narrow = narrow[1:-1]
        self._narrow_windows = sliding_window_view(narrow, (_BAND_ROWS + 2, SIZE))[::_BAND_ROWS, 0]
        self._down = _pillow_weights(height, _BAND_ROWS)
        self._image_by_window = self.image.reshape(len(self._down), -1, SIZE)

    def update(self, tiles: Any, luminance: Any) -> None:
        count = len(tiles)
        self._wide[:count] = luminance
        np.matmul(self._wide_windows[:, :count], self._across, out=self._sums_by_window[:, :count])
        self._narrow[tiles] = self._sums[:count] + 0.5
        first, last = tiles.item(0), tiles.item(-1)
        reached = slice(max(first - 1, 0) // _BAND_ROWS, (last + 1) // _BAND_ROWS + 1)
        sums = self._down[reached] @ self._narrow_windows[reached].astype(float)
        self._image_by_window[reached] = sums + 0.5


@cache
def _pillow_weights(length: int, stretch: int) -> Any:
    """For each window, the shares of its pixels in its results: triangles as wide as the scale."""
    scale = length / SIZE
    distance = np.arange(length) + 0.5 - (np.arange(SIZE)[:, np.newaxis] + 0.5) * scale
    weights = np.maximum(1 - np.abs(distance) / scale, 0)
    weights = np.floor(weights / weights.sum(axis=1, keepdims=True) * _PILLOW_ONE + 0.5)
    parts = np.split(np.pad(weights / _PILLOW_ONE, ((0, 0), (1, 1))), length // stretch)
    return np.array([part[:, n * stretch : (n + 1) * stretch + 2] for n, part in enumerate(parts)])
