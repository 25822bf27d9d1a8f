"""A page as sheets: one of its vector content and one for each bitmap, with their panels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rlgauge.figures.captions import Captions, read_captions
from rlgauge.figures.legend import find_keys
from rlgauge.figures.page import Box, Page, Picture, Text, X, Y, around
from rlgauge.figures.panels import Panel, find_panels, find_unnumbered, panel_at
from rlgauge.figures.recipe import PanelFix, Recipe
from rlgauge.figures.scene import LegendKey, Placement, Scene, TracedLine
from rlgauge.model.errors import InputError
from rlgauge.model.text import listing

# Larger bitmaps are reduced to this before they are traced, which bounds time and memory.
_WORKING_PIXELS = 10_000_000
_SMALLEST_PICTURE = 120
_PANEL_PIXELS = 900


@dataclass(eq=False)
class Sheet:
    """A scene with the panels found in it.

    Attributes:
        spare: Text near the panels that is no tick, caption or legend entry.
    """

    scene: Scene
    place: Placement
    box: Box
    panels: list[Panel]
    keys: list[LegendKey] = field(default_factory=list)
    spare: list[Text] = field(default_factory=list)
    captions: dict[Panel, Captions] = field(default_factory=dict)

    def frame(self, panel: Panel) -> Box:
        return self.place.box_to_page(panel.frame)

    def keys_of(self, panel: Panel) -> list[LegendKey]:
        """A panel with a legend of its own takes no names from the legend in another panel."""
        homes = {
            key: next(
                (p for p in self.panels if p.frame.cut(key.box).area > key.box.area / 2), None
            )
            for key in self.keys
        }
        own = list(homes.values()).count(panel) > 1
        return [key for key, home in homes.items() if not own or home in (panel, None)]

    def read_text(self) -> None:
        if not self.panels:
            return
        rulers = [ruler for panel in self.panels for ruler in panel.rulers if ruler]
        ticks = {tick.text for ruler in rulers for tick in ruler.ticks}
        frames = [panel.frame for panel in self.panels]
        free = [
            text
            for text in self.scene.texts
            if text not in ticks
            and any(f.distance(text.box) < 1.5 * max(f.width, f.height) for f in frames)
        ]
        self.keys = find_keys(self.scene, free, frames)
        entries = {key.text for key in self.keys}
        free = [text for text in free if text not in entries]
        self.captions = read_captions(self.panels, free)
        used = {text for captions in self.captions.values() for text in captions.texts}
        self.spare = [text for text in free if text not in used]

    def labels_inside(self) -> list[Text]:
        """Spare text in the panels, which may name a line."""
        return [
            t for t in self.spare if any(p.frame.grown(t.size).meets(t.box) for p in self.panels)
        ]


def _joined(pictures: Sequence[Picture]) -> list[Picture]:
    """Strips and tiles of one bitmap as one, and neighbours together, for a shared legend."""
    groups: list[Picture] = []
    for picture in sorted(pictures, key=lambda picture: -picture.box.area):
        while near := [g for g in groups if g.box.distance(picture.box) < 24]:
            groups = [group for group in groups if group not in near]
            box = around([picture.box, *(group.box for group in near)])
            picture = Picture(box, max(near, key=lambda group: group.box.area).density)
        groups.append(picture)
    return groups


def _picture_scenes(page: Page, taken: Sequence[Box]) -> Iterator[tuple[Scene, Placement, Box]]:
    """A scene for each bitmap that is not part of a panel already found."""
    free = [
        p
        for p in page.pictures
        if not any(p.box.cut(f).area > 0.3 * min(f.area, p.box.area) for f in taken)
    ]
    for picture in _joined(free):
        box, density = picture.box, picture.density
        if min(box.width, box.height) * density < _SMALLEST_PICTURE:
            continue
        from rlgauge.figures.bitmap.scene import BitmapScene

        if page.letters:  # titles and labels are often typeset around the picture
            box, density = box.grown(22).cut(page.box), max(density, 2.5)
        density = min(density, float(np.sqrt(_WORKING_PIXELS / box.area)))
        scene = BitmapScene(page.render(box, density), max(1.0, density / picture.density))
        yield scene, Placement((box.left, box.top), density), box


def find_sheets(page: Page) -> list[Sheet]:
    """The vector content and each bitmap, with their panels."""
    sheets = []
    if page.shapes:
        from rlgauge.figures.vector.scene import VectorScene

        vector = VectorScene(page)
        sheets.append(Sheet(vector, Placement(), page.box, find_panels(vector)))
    taken = [panel.frame for sheet in sheets for panel in sheet.panels]
    for scene, place, box in _picture_scenes(page, taken):
        sheets.append(Sheet(scene, place, box, find_panels(scene)))
    found = [sheet.frame(panel) for sheet in sheets for panel in sheet.panels]
    for sheet in sheets if found else ():
        least = 0.3 * min(min(frame.width, frame.height) for frame in found) * sheet.place.density
        taken = list(map(sheet.place.box_to_scene, found))
        sheet.panels += find_unnumbered(sheet.scene, taken, least)
    return sheets


def add_boxes(page: Page, sheets: Sequence[Sheet], recipe: Recipe) -> dict[Panel, PanelFix]:
    """Put the panels that the recipe outlines in the place of any found there."""
    fixes = {}
    for fix in (fix for fix in recipe.panel if fix.box):
        box = Box(*fix.box or ())
        homes = [sheet for sheet in sheets if sheet.box.cut(box).area > 0.8 * box.area]
        if not homes:
            size = f"{page.box.width:.0f} by {page.box.height:.0f} {page.unit}"
            cause = f"the box {listing(f'{side:g}' for side in box)} holds no drawing"
            raise InputError(cause, f"The page is {size}, counted from the top left.")
        sheet = homes[-1]
        panel = panel_at(sheet.scene, sheet.place.box_to_scene(box))
        covered = [p for p in sheet.panels if p.frame.likeness(panel.frame) > 0.3]
        for old in covered[:1]:
            panel.rulers = (old.rulers[X] or panel.rulers[X], old.rulers[Y] or panel.rulers[Y])
            panel.insets, panel.doubled = old.insets, old.doubled
        sheet.panels = [*(p for p in sheet.panels if p not in covered), panel]
        fixes[panel] = fix
    return fixes


def in_order(sheets: Sequence[Sheet]) -> list[tuple[Sheet, Panel]]:
    """Row by row, and from left to right."""
    rows: list[list[tuple[Box, Sheet, Panel]]] = []
    placed = [(sheet.frame(panel), sheet, panel) for sheet in sheets for panel in sheet.panels]
    for item in sorted(placed, key=lambda item: item[0].top):
        if rows and item[0].top < rows[-1][0][0].middle(Y):
            rows[-1].append(item)
        else:
            rows.append([item])
    return [item[1:] for row in rows for item in sorted(row, key=lambda item: item[0].left)]


def trace_rendered(
    page: Page, frame: Box, keys: Sequence[LegendKey], insets: Sequence[Box], texts: Sequence[Text]
) -> list[TracedLine]:
    """Trace a vector panel's pixels: its lines may be a bitmap, or drawn as filled outlines."""
    from rlgauge.figures.bitmap.tracing import trace_panel

    inside = [p.density for p in page.pictures if p.box.cut(frame).area > 0.1 * frame.area]
    density = _PANEL_PIXELS / frame.width
    place = Placement((frame.left, frame.top), density)
    hidden = [*insets, *(k.box for k in keys if k.text), *(t.box for t in texts if t.exact)]
    seen = [
        replace(key, styles=tuple(replace(s, width=s.width * density) for s in key.styles))
        for key in keys
    ]
    traces = trace_panel(page.render(frame, density), seen, list(map(place.box_to_scene, hidden)))
    for trace in traces:
        trace.points = place.to_page(trace.points)
        trace.error = max(trace.error / density, 1 / min(inside, default=density))
    return traces
