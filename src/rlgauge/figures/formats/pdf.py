"""A page of a PDF file, through PDFium."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw

from rlgauge.figures.page import (
    Box,
    Glyph,
    Page,
    Picture,
    Pixels,
    Shape,
    Style,
    bezier,
    bounds,
    space_glyph,
    uncovered,
)
from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.text import counted, listing

_MOST_OBJECTS = 300_000
_CURVE_SEGMENTS = 12
_PICTURE_POINTS = 60
_NEAR_PAGES = 4
# TeX's maths italic often gives its Greek letters no character, or that of another encoding.
_TEX_GREEK = {
    char: greek
    for miscoded in (map(chr, range(11, 32)), "ÆØ∞±≤≥¥ ∂∑∏ ∫ªºΩæø¿¡¬", "↵   ✏⇣⌘✓◆   ⌫⇠⇡⇢ ⌧")
    for char, greek in zip(miscoded, "αβγδεζηθικλμνξπρστυφχ", strict=False)
    if char != " "
}


@contextmanager
def pdf_errors(path: Path) -> Iterator[None]:
    """Word PDFium's failures for the user."""
    try:
        yield
    except pypdfium2.PdfiumError as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            remedy = "Save a copy without the password, for example with qpdf --decrypt."
            raise InputError("this PDF is encrypted", remedy, path) from error
        raise InputError("this PDF is damaged", "Download or export it again.", path) from error


def load_pdf(path: Path, number: int | None) -> Page:
    """The page with this number, from 1. With none, the only page that can hold a plot."""
    with pdf_errors(path):
        document = pypdfium2.PdfDocument(path.read_bytes())
        return read_page(document, _only_page(document, path) if number is None else number, path)


def read_page(document: Any, number: int, path: Path) -> Page:
    """One page of an open document."""
    if not 1 <= number <= len(document):
        cause = f"there is no page {number} in its {counted(len(document), 'page')}"
        raise InputError(cause, "Pages count from 1.", path)
    near = range(max(number - 1 - _NEAR_PAGES, 0), min(number + _NEAR_PAGES, len(document)))
    page = _PageReader(document[number - 1], path).read()
    page.prose = lambda: " ".join(text_of(document, index) for index in near)
    return page


def text_of(document: Any, index: int) -> str:
    """The text of a page, as the file gives it."""
    try:
        return str(document[index].get_textpage().get_text_range())
    except pypdfium2.PdfiumError:
        return ""  # reading its figures fails too, and says so


def is_scanned(page: Any) -> bool:
    """Whether one picture fills a page of the size of a sheet of paper."""
    width, height = page.get_size()
    for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, right, top = item.get_bounds()
        if (right - left) * (top - bottom) > 0.85 * width * height:
            return True
    return False


def _only_page(document: Any, path: Path) -> int:
    if len(document) == 1:
        return 1
    likely = [index + 1 for index in range(len(document)) if has_drawing(document[index])]
    if len(likely) == 1:
        return likely[0]
    hint = f" Pages with drawings or pictures: {listing(likely, most=30)}." if likely else ""
    raise InputError(
        f"this PDF has {len(document)} pages", f"Choose one with {option('page')}.{hint}", path
    )


def has_drawing(page: Any) -> bool:
    """Whether a page could hold a plot. Those of text and tables are told at little cost."""
    paths = bent = 0
    for item in page.get_objects((raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH)):
        if item.type == raw.FPDF_PAGEOBJ_IMAGE and min(item.get_px_size()) > _PICTURE_POINTS:
            return True
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            segments = raw.FPDFPath_CountSegments(item)
            paths, bent = paths + 1, bent + (segments > 2)
            if paths > 100 or segments > _CURVE_SEGMENTS or (paths > 10 and bent > 2):
                return True
    return False


def _apply(matrix: Floats, points: Any) -> Floats:
    return np.asarray(np.asarray(points, float) @ matrix[:2, :2] + matrix[2, :2])


def _matrix(getter: Any, *handle: Any) -> Floats:
    m = raw.FS_MATRIX(1, 0, 0, 1, 0, 0)
    getter(*handle, m)
    return np.array([[m.a, m.b, 0], [m.c, m.d, 0], [m.e, m.f, 1]])


def _paint(getter: Any, *handle: Any) -> tuple[tuple[int, int, int], float]:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if not getter(*handle, red, green, blue, alpha):
        return (0, 0, 0), 1.0
    return (red.value, green.value, blue.value), alpha.value / 255


def _polylines(segments: Iterator[Any]) -> list[list[tuple[float, float]]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    parts: list[list[tuple[float, float]]] = []
    controls: list[tuple[float, float]] = []
    for segment in segments:
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not parts:
            parts.append([(x.value, y.value)])
        elif kind == raw.FPDF_SEGMENT_LINETO:
            parts[-1].append((x.value, y.value))
        else:
            controls.append((x.value, y.value))
            if len(controls) == 3:
                parts[-1] += bezier([parts[-1][-1], *controls])
                controls = []
    return [part for part in parts if len(part) > 1]


def _font_name(text: Any, index: int) -> bytes:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    return name.value


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def _unmapped(text: Any) -> set[int]:
    """The letters of fonts that number their glyphs as they come, and so state no characters."""
    lost = (i for i in range(text.count_chars()) if raw.FPDFText_HasUnicodeMapError(text, i) == 1)
    fonts = grouped(
        (index for index in lost if not re.search(rb"(?i)cm(ex|sy|mi)", _font_name(text, index))),
        lambda index: _address(raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(text, index))),
    )
    return {
        index
        for own in fonts.values()
        if sum(raw.FPDFText_GetUnicode(text, index) < 32 for index in own) > max(10, 0.3 * len(own))
        for index in own
    }


class _PageReader:
    def __init__(self, page: Any, path: Path) -> None:
        self.page, self.path = page, path
        self.box = Box(0, 0, *page.get_size())
        left, bottom, right, top = page.get_bbox()
        self.to_page = np.array(
            {
                0: [[1, 0, 0], [0, -1, 0], [-left, top, 1]],
                90: [[0, 1, 0], [1, 0, 0], [-bottom, -left, 1]],
                180: [[-1, 0, 0], [0, 1, 0], [right, -bottom, 1]],
                270: [[0, -1, 0], [-1, 0, 0], [top, right, 1]],
            }[page.get_rotation()],
            float,
        )
        self.count = 0
        self.drawn: list[tuple[int, Shape | Glyph]] = []
        self.pictures: list[Picture] = []
        self.text_objects: dict[int | None, tuple[int, Box]] = {}

    def read(self) -> Page:
        count = raw.FPDFPage_CountObjects(self.page)
        objects = (raw.FPDFPage_GetObject(self.page, index) for index in range(count))
        self._walk(objects, self.to_page, self.box, 1.0)
        self._read_letters()
        items = uncovered([item for _, item in sorted(self.drawn, key=lambda pair: pair[0])])
        shapes = [item for item in items if isinstance(item, Shape)]
        letters = [item for item in items if isinstance(item, Glyph) and item.char]
        blots = [item for item in items if isinstance(item, Glyph) and not item.char]
        return Page(self.box, self._render, "points", shapes, letters, self.pictures, blots)

    def _render(self, box: Box, density: float) -> Pixels:
        width, height = (max(1, round(box.length(axis) * density)) for axis in (0, 1))
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, True)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        matrix = raw.FS_MATRIX(density, 0, 0, density, -box.left * density, -box.top * density)
        clip = raw.FS_RECTF(0, 0, width, height)
        flags = raw.FPDF_REVERSE_BYTE_ORDER
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self.page, matrix, clip, flags)
        return np.array(bitmap.to_numpy())

    def _walk(self, objects: Iterator[Any], outer: Floats, outer_clip: Box, alpha: float) -> None:
        for item in objects:
            self.count += 1
            if self.count > _MOST_OBJECTS:
                cause = f"this page draws more than {_MOST_OBJECTS:,} objects"
                raise InputError(cause, "Export the figure as a PNG and read that.", self.path)
            kind = raw.FPDFPageObj_GetType(item)
            clip = self._clip(item, outer, outer_clip)
            if clip.width < 0 or clip.height < 0:
                continue
            matrix = _matrix(raw.FPDFPageObj_GetMatrix, item) @ outer
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(item)
                inner = (raw.FPDFFormObj_GetObject(item, index) for index in range(count))
                own = _paint(raw.FPDFPageObj_GetFillColor, item)[1]
                self._walk(inner, matrix, clip, alpha * own)
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._read_path(item, matrix, clip, alpha)
            elif kind == raw.FPDF_PAGEOBJ_TEXT:
                if raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                    self.text_objects[_address(item)] = (self.count, clip)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                width, height = ctypes.c_uint(), ctypes.c_uint()
                raw.FPDFImageObj_GetImagePixelSize(item, width, height)
                box = bounds(_apply(matrix, Box(0, 0, 1, 1).corners()))
                if box.cut(clip).area:
                    density = math.sqrt(width.value * height.value / box.area)
                    self.pictures.append(Picture(box.cut(clip), density))

    def _clip(self, item: Any, outer: Floats, clip: Box) -> Box:
        path = raw.FPDFPageObj_GetClipPath(item)
        for index in range(raw.FPDFClipPath_CountPaths(path) if path else 0):
            count = raw.FPDFClipPath_CountPathSegments(path, index)
            parts = _polylines(
                raw.FPDFClipPath_GetPathSegment(path, index, i) for i in range(count)
            )
            if parts:
                clip = clip.cut(bounds(_apply(outer, [p for part in parts for p in part])))
        return clip

    def _read_path(self, item: Any, matrix: Floats, clip: Box, alpha: float) -> None:
        filled, stroked, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
        raw.FPDFPath_GetDrawMode(item, filled, stroked)
        fill = stroke = None
        if filled.value:
            colour, own = _paint(raw.FPDFPageObj_GetFillColor, item)
            fill = Style(colour, alpha * own) if own else None
        if stroked.value:
            colour, own = _paint(raw.FPDFPageObj_GetStrokeColor, item)
            raw.FPDFPageObj_GetStrokeWidth(item, width)
            scale = math.sqrt(abs(np.linalg.det(matrix)))
            lengths = (ctypes.c_float * max(raw.FPDFPageObj_GetDashCount(item), 0))()
            raw.FPDFPageObj_GetDashArray(item, lengths, len(lengths))
            dash = tuple(length * scale for length in lengths)
            stroke = Style(colour, alpha * own, width.value * scale, dash) if own else None
        count = raw.FPDFPath_CountSegments(item)
        parts = _polylines(raw.FPDFPath_GetPathSegment(item, index) for index in range(count))
        if parts and (fill or stroke):
            shape = Shape([_apply(matrix, part) for part in parts], stroke, fill, clip)
            if np.isfinite(shape.box).all() and shape.box.meets(clip.grown(0.5)):
                self.drawn.append((self.count, shape))

    def _read_letters(self) -> None:
        text = self.page.get_textpage()
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        order, angle, colour, owner = 0, 0.0, (0, 0, 0), None
        unmapped = _unmapped(text)
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(text, index)
            char = chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\0"
            if char in _TEX_GREEK and b"cmmi" in _font_name(text, index).lower():
                char = _TEX_GREEK[char]
            if index in unmapped:
                char = ""
            elif char.isspace():
                self.drawn.append((order, space_glyph(colour)))
                continue
            address = _address(raw.FPDFText_GetTextObject(text, index))
            if address not in self.text_objects:
                continue
            order, clip = self.text_objects[address]
            if address != owner:
                owner = address
                along = (_matrix(raw.FPDFText_GetMatrix, text, index) @ self.to_page)[0]
                angle = round(math.degrees(math.atan2(-along[1], along[0])))
                colour = _paint(raw.FPDFText_GetFillColor, text, index)[0]
            raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
            ink = Box(left.value, bottom.value, right.value, top.value)
            points = _apply(self.to_page, ink.corners())
            if bounds(points).meets(clip) and (char or ink.area > 0.01):
                self.drawn.append((order, Glyph(points, colour, char, angle)))
