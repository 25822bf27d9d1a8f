"""Tell a page's paragraphs and captions from the text in its figures."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlgauge.figures.page import Box, Glyph, X, Y, around, bounds

_CAPTION = re.compile(
    r"(?:(?:Extended Data|Supplementary|Appendix) )?(?:Figure|FIGURE|Fig|FIG)\.? ?"
    r"((?:[A-Z]\.?)?\d+(?:\.\d+)?)(?: ?[:.|—–](?!\d)| (?=[A-Z]))"
)
_COMMON_WORDS = re.compile(r"\b(the|of|and|in|to|is|are|we|that|for|with|a|on|as|by)\b", re.I)
# PDFium's marks for a hyphen that only breaks a word at the end of a line.
SOFT_HYPHENS = "\x02\ufffe"


@dataclass(eq=False)
class Paragraph:
    """Running text. A figure's caption has the figure's `number`."""

    text: str
    box: Box
    letters: list[Glyph]
    number: str = ""


@dataclass(eq=False)
class _Line:
    letters: list[Glyph]
    text: str
    box: Box
    size: float


def plain_text(raw: str) -> str:
    """Text as PDFium gives it, on one line and with broken words joined."""
    joined = re.sub(f"[{SOFT_HYPHENS}]\\s*", "", raw)
    printable = "".join(char if char.isprintable() else " " for char in joined)
    return " ".join(unicodedata.normalize("NFKC", printable).split())


def _lines(letters: Sequence[Glyph]) -> list[_Line]:
    """Level letters in the order drawn, cut where they leave the line or leap along it."""
    rows: list[list[tuple[Glyph, Box]]] = []
    spaced: set[Glyph] = set()
    space, size = False, 0.0
    for letter in letters:
        if letter.char == " " or letter.angle:
            space = True
            continue
        box = bounds(letter.points)
        last = rows[-1][-1][1] if rows else None
        size = max(size, box.height)
        if last and -2 * size < box.left - last.right < 2.6 * size and box.gap(last, Y) < size / 2:
            rows[-1].append((letter, box))
            spaced |= {letter} if space else set()
        else:
            rows.append([(letter, box)])
            size = box.height
        space = False
    lines = []
    for row in rows:
        glyphs, boxes = zip(*row, strict=True)
        text = "".join(" " * (glyph in spaced) + glyph.char for glyph in glyphs)
        base = float(np.median([box.bottom for box in boxes]))
        size = float(np.percentile([box.height for box in boxes], 85))
        lines.append(_Line(list(glyphs), text, around(boxes)._replace(bottom=base), size))
    return lines


def _continues(block: Sequence[_Line], line: _Line) -> bool:
    last, whole = block[-1], around(own.box for own in block)
    size = max(own.size for own in block)
    drop = line.box.bottom - last.box.bottom
    if abs(drop) < 0.8 * size:  # the rest of a line that a formula or a wide space has cut
        return -3 * size < line.box.left - last.box.right < 5 * size and len(block[0].text) > 6
    centred = abs(line.box.middle(X) - whole.middle(X)) < size
    flush = -3 * size < line.box.left - whole.left < 9 * size
    full = last.box.right > max(whole.right, line.box.right) - 3 * size
    alike = 0.62 < line.size / size < 1.3
    return 0 < drop < 2.15 * size and alike and (centred or (flush and full))


def find_paragraphs(letters: Sequence[Glyph]) -> list[Paragraph]:
    """The captions and running text among a page's letters."""
    blocks: list[list[_Line]] = []
    for line in _lines(letters):
        if blocks and _continues(blocks[-1], line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    found = []
    for block in blocks:
        text = plain_text(" ".join(line.text for line in block))
        caption = _CAPTION.match(text)
        running = len(block) > 1 and len(_COMMON_WORDS.findall(text)) >= 4
        running |= bool(re.match(r"Table \d+[:.] ", text))
        if caption or (running and not re.match(r"\(?[a-z]\) ", text)):
            own = [letter for line in block for letter in line.letters]
            box = around(bounds(letter.points) for letter in own)
            found.append(Paragraph(text, box, own, caption[1] if caption else ""))
    return found


def caption_of(box: Box, paragraphs: Sequence[Paragraph]) -> Paragraph | None:
    """The caption of the figure that holds a box: under it, else beside it or over it."""

    def remoteness(caption: Paragraph) -> float:
        aside, away = (max(box.gap(caption.box, axis), 0) for axis in (X, Y))
        low, high = sorted((box.middle(Y), caption.box.middle(Y)))
        if away and any(
            other is not caption
            and low < other.box.middle(Y) < high
            and other.box.gap(box, Y) > 0 > other.box.gap(caption.box, X)
            and (
                other.box.left < box.middle(X) < other.box.right
                # A short caption is centred in its column, and ends that figure all the same.
                or (other.number and abs(other.box.middle(X) - caption.box.middle(X)) < 3)
            )
            for other in paragraphs
        ):
            return np.inf
        if caption.box.top > box.middle(Y):
            # In two columns, a caption on the far side of running text is another figure's.
            crossed = any(
                other.box.gap(caption.box, X) < 0 < other.box.gap(box, X)
                and low < other.box.middle(Y) < high
                for other in paragraphs
                if other is not caption
            )
            return np.inf if crossed and aside else away + 6 * aside
        return 2000 + away + aside if aside < 40 else np.inf

    nearest = min((p for p in paragraphs if p.number), key=remoteness, default=None)
    return nearest if nearest and remoteness(nearest) < np.inf else None
