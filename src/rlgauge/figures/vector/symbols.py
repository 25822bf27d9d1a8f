"""Greek letters and signs that a file draws as paths, in the midst of text that it states."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rlgauge.figures.page import Box, Glyph, Mask, Page, Shape, X, Y, bounds, space_glyph, turned
from rlgauge.model.curves import Floats

_SIGNS = "αβγδεϵζηθκλμξπρστφϕχψωΓΔΘΛΠΣΦΨΩ∞≤≥≈→∈∇ℓ"
_FONTS = ("DejaVuSans", "DejaVuSans-Oblique", "DejaVuSerif-Italic", "STIXGeneralItalic")
_SIDE = 32


def _stamp(parts: Sequence[Floats]) -> Mask:
    import cv2

    box = bounds(np.concatenate(parts))
    scale = 16 * (_SIDE - 1) / max(box.width, box.height)
    canvas = np.zeros((_SIDE, _SIDE), np.uint8)
    fixed = [np.round((part - box[:2]) * scale).astype(np.int32) for part in parts]
    cv2.fillPoly(canvas, fixed, (1,), cv2.LINE_8, 4)
    return canvas > 0


@cache
def _known() -> tuple[str, Mask]:
    """The signs in the fonts of Matplotlib, which is what draws them so."""
    from matplotlib import get_data_path
    from matplotlib.ft2font import FT2Font
    from matplotlib.path import Path as Outline

    chars, stamps = "", []
    for name in _FONTS:
        font = FT2Font(str(Path(get_data_path(), "fonts", "ttf", f"{name}.ttf")))
        font.set_size(200, 72)
        for char in (char for char in _SIGNS if font.get_char_index(ord(char))):
            font.load_char(ord(char))
            chars += char
            parts = Outline(*font.get_path()).to_polygons()
            stamps.append(_stamp([np.multiply(part, (1, -1)) for part in parts]))
    return chars, np.array(stamps)


def _sign(shape: Shape, beside: Glyph, between: bool) -> str:
    """What a path beside a letter is; empty if it is no sign."""
    own, other = (bounds(turned(p, beside.angle)) for p in (shape.box.corners(), beside.points))
    size = max(own.height, other.height)
    if own.gap(other, Y) > 0 or own.gap(other, X) > 0.9 * size or own.height > 8 * other.width:
        return ""
    if 3 * own.height < own.width < 1.3 * size:
        gap = (other.left - own.right) / size
        level = abs(own.middle(Y) - other.middle(Y)) < 0.25 * size
        return "-" * (
            level and -0.1 < gap < (0.9 if between else 0.6 if beside.char.isdigit() else 0.3)
        )
    if sum(map(len, shape.parts)) < 7 or min(own.width, own.height) < 0.2 * size:
        return ""
    chars, stamps = _known()
    stamp = _stamp([turned(part, beside.angle) for part in shape.parts])
    likeness = (stamps & stamp).sum(axis=(1, 2)) / (stamps | stamp).sum(axis=(1, 2))
    return chars[likeness.argmax()] * bool(likeness.max() > 0.8)


def with_drawn_signs(page: Page) -> tuple[list[Glyph], set[Shape]]:
    """The page's letters with such signs in their places, and the paths that those were."""
    letters, taken = list(page.letters), set[Shape]()
    stated = [letter for letter in letters if letter.char != " "]
    left, top, right, bottom = np.array([bounds(g.points) for g in stated]).reshape(-1, 4).T
    for shape in page.shapes if stated else ():
        box, fill = shape.box, shape.fill
        if not fill or shape.stroke or not 0 < (reach := max(box.width, box.height)) < 40:
            continue
        across = np.maximum(left - box.right, box.left - right).clip(0)
        away = np.hypot(across, np.maximum(top - box.bottom, box.top - bottom).clip(0))
        near = np.flatnonzero(away < 1.2 * reach)
        close = near[away[near] < 0.8 * reach]
        between = bool((right[close] < box.left).any() and (left[close] > box.right).any())
        for beside in (stated[index] for index in near[np.argsort(away[near])][:3]):
            if char := _sign(shape, beside, between):
                sign = Glyph(box.corners(), beside.colour, char, beside.angle)
                _insert(letters, sign, beside)
                taken.add(shape)
                break
    return letters, taken


def _insert(letters: list[Glyph], sign: Glyph, beside: Glyph) -> None:
    """Without the spaces that a PDF reader made of its gap, but with any that are real."""

    def box(glyph: Glyph) -> Box:
        return bounds(turned(glyph.points, sign.angle))

    start = end = letters.index(beside) + (box(sign).left > box(beside).left)
    while start and letters[start - 1].char == " ":
        start -= 1
    while end < len(letters) and letters[end].char == " ":
        end += 1
    space = [space_glyph(sign.colour)]
    before, after = (
        space * any(box(sign).gap(box(own), X) > 0.35 * box(sign).width for own in side)
        for side in (letters[max(start - 1, 0) : start], letters[end : end + 1])
    )
    if sign.char == "-":  # a number's sign, or a hyphen that was set as a formula
        before, after = before * beside.char.isdigit(), []
    letters[start:end] = [*before, sign, *after]
