"""An SVG file as a page. Nothing outside the file is ever opened: no entity, link or font."""

import base64
import binascii
import gzip
import math
import re
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import svgelements

from rlgauge.figures.formats.image import decode_image
from rlgauge.figures.formats.svg_paint import Label, Placed, paint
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
    uncovered,
)
from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError

_MOST_BYTES = 100_000_000
_MOST_ELEMENTS = 200_000
_DEEPEST = 100
_UNITS = {"pt": 4 / 3, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_INHERITED = re.compile(r"fill|stroke|font|text-anchor|visibility|color$|dominant-baseline")
_GROUPS = ("svg", "g", "a", "switch")
_SHAPES = {
    "rect": svgelements.Rect,
    "circle": svgelements.Circle,
    "ellipse": svgelements.Ellipse,
    "line": svgelements.SimpleLine,
    "polyline": svgelements.Polyline,
    "polygon": svgelements.Polygon,
}


def load_svg(path: Path) -> Page:
    """The drawing in an SVG or gzipped SVG file."""
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
        with gzip.open(path) if zipped else path.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError("this SVG is larger than 100 MB", "Export it as a PNG.", path)
        if re.search(rb"<!ENTITY[^>]*\b(SYSTEM|PUBLIC)\b", content):
            cause = "this SVG declares an external entity, which is never loaded"
            raise InputError(cause, "Export it again as plain SVG.", path)
        parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        return _Drawing(ElementTree.fromstring(content.lstrip(), parser), path).page()
    except InputError:
        raise
    except (
        SyntaxError,
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        zlib.error,
    ) as error:
        raise InputError(f"this SVG is damaged ({error})", "Export it again.", path) from error


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text)]


def _length(text: str | None, whole: float = 0.0, em: float = 16.0) -> float:
    found = re.match(rf"\s*({_NUMBER})(%|[a-z]*)", text or "")
    units = {**_UNITS, "%": whole / 100, "em": em}
    return float(found[1]) * units.get(found[2], 1) if found else 0.0


def _declarations(text: str) -> dict[str, str]:
    pairs = (item.partition(":") for item in text.split(";"))
    return {
        key.strip(): value.replace("!important", "").strip() for key, _, value in pairs if value
    }


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _link(element: Element) -> str:
    return element.get("href") or element.get("{http://www.w3.org/1999/xlink}href") or ""


def _matrix(text: str) -> Floats:
    m = svgelements.Matrix(text)
    return np.array([[m.a, m.b, 0], [m.c, m.d, 0], [float(m.e), float(m.f), 1]])


def _polylines(path: svgelements.Path) -> list[Floats]:
    parts: list[list[tuple[float, float]]] = []
    for segment in path:
        if isinstance(segment, svgelements.Move) or not parts:
            parts.append([tuple(segment.end)])
        elif isinstance(segment, svgelements.CubicBezier):
            parts[-1] += bezier([segment.start, segment.control1, segment.control2, segment.end])
        elif isinstance(segment, svgelements.Linear):
            parts[-1].append((segment.end.x, segment.end.y))
        else:
            parts[-1] += [tuple(segment.point(step / 4)) for step in range(1, 5)]
    return [np.array(part, float) for part in parts if len(part) > 1]


@dataclass(frozen=True)
class _State:
    matrix: Floats
    style: dict[str, str]
    clip: Box
    alpha: float = 1.0
    depth: int = 0

    def place(self, points: Floats) -> Floats:
        return np.asarray(points @ self.matrix[:2, :2] + self.matrix[2, :2])

    def moved(self, transform: str) -> "_State":
        return replace(self, matrix=_matrix(transform) @ self.matrix)

    @property
    def scale(self) -> float:
        return math.sqrt(abs(np.linalg.det(self.matrix)))

    def paint(self, kind: str) -> Style | None:
        name = self.style.get(kind, "black" if kind == "fill" else "none")
        name = self.style.get("color", "black") if name == "currentColor" else name
        if name in ("none", "transparent") or name.startswith("url"):
            return None
        colour = svgelements.Color(name)
        alpha = self.alpha * colour.opacity * _length(self.style.get(f"{kind}-opacity", "1"), 1)
        style = Style((colour.red, colour.green, colour.blue), min(alpha, 1))
        if kind == "stroke":
            dash = [self.scale * n for n in _numbers(self.style.get("stroke-dasharray", ""))]
            width = self.scale * _length(self.style.get("stroke-width", "1"))
            style = replace(style, width=width, dash=tuple(dash) if sum(dash) > 0 else ())
        return style if alpha > 0 and (kind == "fill" or style.width > 0) else None


class _Drawing:
    def __init__(self, root: Element, path: Path) -> None:
        if _tag(root) != "svg":
            raise InputError("this is XML, but not SVG", "Give a PDF, SVG, PNG or JPEG.", path)
        self.root, self.path, self.count = root, path, 0
        self.by_id = {element.get("id"): element for element in root.iter() if _tag(element)}
        sheet = "".join("".join(e.itertext()) for e in root.iter() if _tag(e) == "style")
        rules = [
            (selector.split()[-1], _declarations(body))
            for selectors, _, body in (rule.partition("{") for rule in sheet.split("}"))
            for selector in selectors.split(",")
            if selector.strip()
        ]
        self.rules = sorted(rules, key=lambda rule: ("#" in rule[0], "." in rule[0]))
        self.outlines: dict[Element, list[Floats]] = {}
        self.items: list[Shape | Glyph] = []
        self.painted: list[Shape | Label | Placed] = []
        view = _numbers(root.get("viewBox", ""))
        size = [_length(root.get(side)) for side in ("width", "height")]
        self.view = view if len(view) == 4 else [0, 0, *size]
        # Tolerances assume a page about as large as one measured in points.
        longest = max(self.view[2:])
        self.zoom = 1.0 if 100 <= longest <= 3000 or longest <= 0 else 600 / longest
        self.box = Box(0, 0, self.view[2] * self.zoom, self.view[3] * self.zoom)

    def page(self) -> Page:
        start = _matrix(f"scale({self.zoom}) translate({-self.view[0]},{-self.view[1]})")
        self._visit(
            self.root, _State(start, {}, self.box if self.box.area else Box(0, 0, 1e5, 1e5))
        )
        items = uncovered(self.items)
        shapes = [item for item in items if isinstance(item, Shape)]
        letters = [item for item in items if isinstance(item, Glyph)]
        if not self.box.area:
            far = np.max([shape.box[2:] for shape in shapes] or [(100, 100)], axis=0)
            self.box = Box(0, 0, *(1.05 * far).tolist())
        pictures = [
            Picture(item.box, math.sqrt(item.pixels[..., 0].size / item.box.area))
            for item in self.painted
            if isinstance(item, Placed)
        ]

        def render(box: Box, density: float) -> Pixels:
            return paint(self.painted, box, density)

        return Page(self.box, render, "units", shapes, letters, pictures)

    def _style(self, element: Element) -> dict[str, str]:
        tag, classes = _tag(element), element.get("class", "").split()
        names = {"*", tag, f"#{element.get('id')}"}
        names |= {f"{prefix}.{name}" for name in classes for prefix in ("", tag)}
        own = dict(element.attrib)
        for selector, declarations in self.rules:
            if selector in names:
                own |= declarations
        own |= _declarations(element.get("style", ""))
        if size := re.search(rf"{_NUMBER}(px|pt)", own.get("font", "")):
            own |= {"font-size": size[0], "font-family": own["font"]}
        return {key: value for key, value in own.items() if value != "inherit"}

    def _enter(self, element: Element, outer: _State) -> _State | None:
        self.count += 1
        if self.count > _MOST_ELEMENTS or outer.depth > _DEEPEST:
            cause = "this SVG draws too many elements, or refers to itself"
            raise InputError(cause, "Export it as a PNG and read that.", self.path)
        own = self._style(element)
        if own.get("display") == "none":
            return None
        if "font-size" in own:
            em = _length(outer.style.get("font-size", "16"))
            own["font-size"] = str(_length(own["font-size"], em, em) or em)
        style = outer.style | {key: value for key, value in own.items() if _INHERITED.match(key)}
        alpha = outer.alpha * _length(own.get("opacity", "1"), 1)
        state = _State(outer.matrix, style, outer.clip, alpha, outer.depth + 1)
        state = state.moved(own["transform"]) if "transform" in own else state
        named = re.search(r"#([^)'\"]+)", own.get("clip-path", ""))
        if named and (clip := self.by_id.get(named[1])) is not None:
            inner = state.moved(clip.get("transform", ""))
            points = [
                inner.moved(child.get("transform", "")).place(part)
                for child in clip
                if _tag(child)
                for part in self._outline(self.by_id.get(_link(child)[1:], child))
            ]
            if points and clip.get("clipPathUnits") != "objectBoundingBox":
                state = replace(state, clip=state.clip.cut(bounds(np.concatenate(points))))
        return state

    def _outline(self, element: Element) -> list[Floats]:
        if element not in self.outlines:
            tag, path = _tag(element), svgelements.Path()
            if tag == "path":
                path = svgelements.Path(element.get("d", ""))
            elif tag in _SHAPES:
                sizes: dict[str, float | str] = {"points": element.get("points", "")}
                for key, value in element.items():
                    if re.fullmatch(r"[cr]?[xy][12]?|r|width|height", key):
                        sizes[key] = _length(value, self.view[3 if re.search("y|hei", key) else 2])
                path = svgelements.Path(_SHAPES[tag](sizes))
            self.outlines[element] = _polylines(path)
        return self.outlines[element]

    def _visit(self, element: Element, outer: _State, used: bool = False) -> None:
        tag = _tag(element)
        drawn = tag in (*_GROUPS, *_SHAPES, "path", "use", "text", "image")
        state = self._enter(element, outer) if drawn or (used and tag == "symbol") else None
        if state is None:
            return
        corner = f"translate({_length(element.get('x'))},{_length(element.get('y'))})"
        if tag == "use":
            link = _link(element)
            if link.startswith("#") and link[1:] in self.by_id:
                self._visit(self.by_id[link[1:]], state.moved(corner), used=True)
        elif tag in (*_GROUPS, "symbol"):
            if tag == "svg" and element is not self.root:
                state = self._nested(element, state.moved(corner))
            for child in element:
                self._visit(child, state)
        elif state.style.get("visibility") in ("hidden", "collapse"):
            return
        elif tag == "text":
            self._text(element, state)
        elif tag == "image":
            self._image(element, state.moved(corner))
        elif parts := [state.place(part) for part in self._outline(element)]:
            fill = None if tag == "line" else state.paint("fill")
            shape = Shape(parts, state.paint("stroke"), fill, state.clip)
            if (shape.stroke or shape.fill) and shape.box.meets(state.clip.grown(0.5)):
                self.items.append(shape)
                self.painted.append(shape)

    @staticmethod
    def _nested(element: Element, state: _State) -> _State:
        view = _numbers(element.get("viewBox", ""))
        width, height = (_length(element.get(side)) for side in ("width", "height"))
        if len(view) != 4 or min(width, height, *view[2:]) <= 0:
            return state
        zoom = min(width / view[2], height / view[3])
        return state.moved(f"scale({zoom}) translate({-view[0]},{-view[1]})")

    def _image(self, element: Element, state: _State) -> None:
        kind, _, data = _link(element).partition(",")
        width, height = (_length(element.get(side)) for side in ("width", "height"))
        box = bounds(state.place(Box(0, 0, width, height).corners()))
        if re.fullmatch(r"data:image/(png|jpe?g);base64", kind.strip()) and box.area:
            try:
                pixels = decode_image(base64.b64decode(data), self.path)
            except binascii.Error as error:
                raise ValueError("a picture in it is cut short") from error
            across, down = (1 if state.matrix[i, i] >= 0 else -1 for i in (0, 1))
            self.painted.append(Placed(pixels[::down, ::across], box))

    def _text(self, element: Element, state: _State) -> None:
        """Place each character by a typical font's widths; tick marks give the exact positions."""
        chunks: list[list[tuple[str, float, float, float, float, _State]]] = [[]]
        pen = [0.0, 0.0]

        def write(node: Element, own: _State) -> None:
            size = _length(own.style.get("font-size", "16"))
            xs = _numbers(node.get("x", ""))
            if xs:
                chunks.append([])
            for axis, name in enumerate("xy"):
                if node.get(name):
                    pen[axis] = _length(node.get(name), self.view[2 + axis], size)
                pen[axis] += _length(node.get("d" + name), em=size)
            raised = 0.5 * size * (self._style(node).get("baseline-shift") == "super")
            wide = 1.14 if re.search("DejaVu|Verdana", own.style.get("font-family", "")) else 1
            for child in (None, *node):
                if (
                    child is not None
                    and _tag(child) == "tspan"
                    and (sub := self._enter(child, own))
                ):
                    write(child, sub)
                written = (node.text if child is None else child.tail) or ""
                written = "" if "\n" in written and written.isspace() else written
                for index, char in enumerate(re.sub(r"\s+", " ", written.replace("\u200b", ""))):
                    pen[0] = xs[index] if child is None and 0 < index < len(xs) else pen[0]
                    em = 0.28 if char in " .,:;iljtfI()" else 0.85 if char in "%MWmw" else 0.56
                    chunks[-1].append((char, pen[0], pen[1] - raised, em * wide * size, size, own))
                    pen[0] += em * wide * size

        write(element, state)
        angle = round(math.degrees(math.atan2(-state.matrix[0, 1], state.matrix[0, 0])))
        chunks = [chunk for chunk in chunks if chunk]
        # Matplotlib writes a formula's exponents after all its other characters.
        starts = np.array([chunk[0][1:5] for chunk in chunks]).reshape(-1, 4)
        if len(chunks) > 1 and np.ptp(starts[:, 1]) < 0.8 * starts[:, 3].max():
            chunks.sort(key=lambda chunk: chunk[0][1])
        for chunk in chunks:
            style = chunk[0][5].style
            share = {"middle": 0.5, "end": 1}.get(style.get("text-anchor", ""), 0)
            shift = share * (chunk[-1][1] + chunk[-1][3] - chunk[0][1])
            drops = {"middle": 0.3, "central": 0.36, "hanging": 0.72, "text-before-edge": 0.9}
            drop = drops.get(style.get("dominant-baseline", ""), 0)
            for char, x, y, width, size, own in chunk:
                x, y, colour = (
                    x - shift,
                    y + drop * size,
                    (own.paint("fill") or Style((0, 0, 0))).colour,
                )
                ink = Box(x + 0.05 * width, y - 0.72 * size, x + 0.95 * width, y)
                self.items.append(Glyph(state.place(ink.corners()), colour, char, angle))
                at = state.place(np.array([x, y]))
                self.painted.append(Label(char, (at[0], at[1]), size * state.scale, angle, colour))
