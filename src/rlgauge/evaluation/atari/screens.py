"""From the emulator's screens to an agent's observations, as each code base does it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from rlgauge.evaluation.atari.shrinking import SIZE, Area, Shrinker, bilinear, tiled
from rlgauge.evaluation.task_env import Pixels

_COLOURS = 256
_ZOO_WEIGHTS = (0.299, 0.587, 1 - (0.299 + 0.587))
Step = Callable[[Any], Any]


def _unchanged(image: Pixels) -> Pixels:
    return image


def _linear(image: Pixels) -> Any:
    return cv2.resize(image, (SIZE, SIZE), interpolation=cv2.INTER_LINEAR)


def _opencv_luminance(rgb: Any) -> Any:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def _lua_luminance(rgb: Pixels) -> Any:
    return _opencv_luminance(rgb.astype(np.float32))


def _zoo_luminance(rgb: Pixels) -> Any:
    return np.tensordot(rgb, _ZOO_WEIGHTS, (-1, 0)).astype(np.uint8)


@dataclass(frozen=True)
class _Plain:
    """The emulator's getter, then what is done to each frame, and to the pooled one."""

    getter: str
    each: Step = _unchanged
    last: Step = _unchanged


@dataclass(frozen=True)
class _Tabled:
    """The emulator's getter, the luminance of a pooled pixel, and the resize."""

    getter: str
    luminance: Step
    shrinker: Callable[[int, int], Shrinker]


_PIPELINES: dict[str, _Plain | _Tabled] = {
    # When it shrinks, Torch's "bilinear" scaling averages areas, in floats. The replay memory
    # then truncates to bytes.
    "lua": _Tabled("getScreenRGB", _lua_luminance, Area),
    "dqn-zoo": _Tabled("getScreenRGB", _zoo_luminance, bilinear),
    "dopamine": _Tabled("getScreenGrayscale", _unchanged, Area),
    "gymnasium": _Tabled("getScreenGrayscale", _unchanged, Area),
    "sb3": _Tabled("getScreenRGB", _opencv_luminance, Area),
    "spr": _Plain("getScreenGrayscale", last=_linear),
    "saber": _Plain("getScreenGrayscale", each=_linear),
    "raw": _Plain("getScreenRGB"),
    "ram": _Plain("getRAM"),
}
UNPROCESSED = ("raw", "ram")


class _PlainFrames:
    """The last two frames, put through the recipe whole."""

    def __init__(self, ale: Any, recipe: _Plain) -> None:
        self._get, self._each, self._last = getattr(ale, recipe.getter), recipe.each, recipe.last
        self._latest, self._previous = self._get(), self._get()

    def grab(self) -> None:
        self._latest, self._previous = self._previous, self._latest
        self._get(self._latest)

    def image(self, pooled: bool) -> Any:
        image = self._each(self._latest)
        return self._last(np.maximum(image, self._each(self._previous)) if pooled else image)


class _TabledFrames:
    """The last two frames as palette indices, which are far cheaper to fetch than colours.

    A table gives the luminance of each pair of indices, and is applied only to the tiles that
    changed. The emulator does not give out its palette, so each colour is read off the
    screen when it first appears.
    """

    def __init__(self, ale: Any, recipe: _Tabled) -> None:
        self._get_indices, self._get_colours = ale.getScreen, getattr(ale, recipe.getter)
        self._luminance = recipe.luminance
        self._shown = self._get_indices()
        height, width = self._shown.shape
        self._shrinker = recipe.shrinker(height, width)
        rows, self._columns = self._shrinker.tile
        # Frames are held as words, since comparing eight pixels at a time is faster.
        self._shown_words = self._shown.ravel().view(np.uint64)
        self._both = np.stack([self._shown_words] * 2)
        self._latest, self._previous = self._both
        numbers = np.arange(len(self._shown_words))
        self._words_of_tile = tiled(numbers.reshape(height, -1), rows, self._columns // 8)
        self._tile_of_word = self._words_of_tile.argsort(None) // self._words_of_tile.shape[1]
        self._changed = np.ones(len(self._words_of_tile), bool)
        self._known = b""
        self._palette = np.zeros((_COLOURS, *self._get_colours().shape[2:]), np.uint8)
        self._table = np.zeros((_COLOURS, _COLOURS), self._pooled_with_all([0]).dtype)
        self._learn_colours(self._shown.tobytes())

    def _pooled_with_all(self, indices: list[int]) -> Any:
        return self._luminance(np.maximum(self._palette[indices, np.newaxis], self._palette))

    def _learn_colours(self, pixels: bytes) -> None:
        """Add the colours of these pixels, which the emulator must still be showing."""
        shown = self._shown.tobytes()
        new = [index for index in range(_COLOURS) if index in pixels]
        places = np.unravel_index([shown.index(index) for index in new], self._shown.shape)
        self._palette[new] = self._get_colours()[places]
        self._table[new] = luminance = self._pooled_with_all(new)
        self._table[:, new] = luminance.T
        self._known += bytes(new)
        self._greys = self._palette.tobytes() if self._palette.ndim == 1 else None

    def _copy_shown(self, frame: Any) -> bytes:
        """Bring one of the two frames up to date, and give the pixels that this took."""
        places = (self._shown_words != frame).nonzero()[0]
        frame[places] = words = self._shown_words[places]
        self._changed[self._tile_of_word[places]] = True
        pixels: bytes = words.tobytes()
        return pixels

    def grab(self) -> None:
        self._latest, self._previous = self._previous, self._latest
        self._get_indices(self._shown)
        if unknown := self._copy_shown(self._latest).translate(None, self._known):
            self._learn_colours(unknown)

    def _pooled(self, words: Any) -> Any:
        """The luminance of the maximum of two frames' pixels."""
        if self._greys:
            both = np.frombuffer(words.tobytes().translate(self._greys), np.uint8)
            return np.maximum(both[: len(both) // 2], both[len(both) // 2 :])
        # The table is symmetric, so it does not matter which frame is the later.
        both = words.reshape(2, 1, -1).view(np.uint8)
        return self._table.take(cv2.merge((both[0], both[1])).view(np.uint16))

    def image(self, pooled: bool) -> Any:
        if not pooled:
            self._copy_shown(self._previous)
        tiles = self._changed.nonzero()[0]
        if len(tiles):
            self._changed.fill(False)
            words = self._both.take(self._words_of_tile.take(tiles, 0), 1)
            self._shrinker.update(tiles, self._pooled(words).reshape(-1, self._columns))
        return self._shrinker.image


class Screens:
    """The last two frames, and the stack of observations made from them.

    Attributes:
        frames_needed: How many of a step's last frames must be grabbed.
    """

    def __init__(self, ale: Any, pipeline: str, max_pool: bool, frame_stack: int | None) -> None:
        recipe = _PIPELINES[pipeline]
        self.frames_needed = 2 if max_pool else 1
        self._frames = (
            _TabledFrames(ale, recipe) if isinstance(recipe, _Tabled) else _PlainFrames(ale, recipe)
        )
        self._grabbed = 0
        self._frame_stack = frame_stack
        self._pipeline = pipeline
        self._is_stacked = False
        self._stack: deque[Pixels] = deque(maxlen=frame_stack)

    def forget(self) -> None:
        """Keep the frames so far out of the next pooling, because others lie between."""
        self._grabbed = 0

    def grab(self) -> None:
        """Take the frame that the emulator shows."""
        self._frames.grab()
        self._grabbed += 1
        self._is_stacked = False

    def restart(self) -> None:
        """Empty the stack."""
        self._stack.clear()

    def observe(self) -> Pixels:
        """The next observation, oldest frame first. The caller may keep or change it."""
        image = self._frames.image(self.frames_needed == 2 and self._grabbed > 1)
        if self._frame_stack is None:
            return np.array(image)
        stack = self._stack
        if not (self._is_stacked and stack):
            stack.append(image[np.newaxis].copy())
            self._is_stacked = True
        if missing := self._frame_stack - len(stack):
            padding = [stack[0] if self._pipeline == "gymnasium" else 0 * stack[0]] * missing
            is_last = self._pipeline == "dqn-zoo"  # its first stacks are A000, AB00 and ABC0
            return np.concatenate([*stack, *padding] if is_last else [*padding, *stack])
        return np.concatenate(stack)
