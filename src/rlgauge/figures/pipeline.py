"""The whole way: page, marks and text, panels, calibrated axes, series, names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rlgauge.figures.axes import describe_axes, scale_of
from rlgauge.figures.captions import Captions
from rlgauge.figures.colours import parse_colour
from rlgauge.figures.convert import level_of, to_series
from rlgauge.figures.digitized import DigitizedPage, DigitizedPanel
from rlgauge.figures.formats.load import load_page
from rlgauge.figures.legend import keys_for, legends_for
from rlgauge.figures.missing import doubt_covered, doubt_missing, listed_names
from rlgauge.figures.naming import UNNAMED, is_named_after, name_traces
from rlgauge.figures.page import Page, Style, X, Y, around
from rlgauge.figures.panels import Panel
from rlgauge.figures.recipe import PanelFix, Recipe
from rlgauge.figures.scene import LegendKey, RefusalError
from rlgauge.figures.sheets import Sheet, add_boxes, find_sheets, in_order, trace_rendered
from rlgauge.model.diagnostics import note, warning
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.text import counted, format_number, listing, name_key
from rlgauge.storage.files import sha256_of

_BARS = "it is a bar chart, not a plot of curves"


def _names(captions: Sequence[Captions]) -> list[str]:
    """Titles; failing that a y label that no other panel has; failing that the number."""
    y_labels = Counter(found.labels[Y] for found in captions)
    names = [
        found.title
        or (found.labels[Y] if y_labels[found.labels[Y]] == 1 else "")
        or f"panel {number}"
        for number, found in enumerate(captions, 1)
    ]
    return [
        f"{name} (panel {number})" if names.count(name) > 1 else name
        for number, name in enumerate(names, 1)
    ]


def _pick(wanted: int | str, names: Sequence[str], titles: Sequence[str], path: Path) -> int:
    """The index of a panel, by its number, the name that it was given, or its title."""
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        return wanted - 1
    for plain in (str, name_key):
        for index, name in enumerate((*names, *titles)):
            if plain(name) == plain(str(wanted)):
                return index % len(names)
    if isinstance(wanted, int):
        cause = f"there is no panel {wanted} among the {counted(len(names), 'panel')} found"
        raise InputError(cause, f"Outline a missing one with {option('box')}.", path)
    raise UnknownNameError("panel", wanted, names, path)


def _read_panel(
    page: Page, sheet: Sheet, panel: Panel, fix: PanelFix, read: DigitizedPanel
) -> None:
    scene, place, captions, frame = sheet.scene, sheet.place, sheet.captions[panel], panel.frame
    read.labels = (captions.labels[X], captions.labels[Y])
    if scene.has_bars(frame):
        raise RefusalError(_BARS)
    across, up = (scale_of(scene, place, panel, captions, fix, axis) for axis in (X, Y))
    read.scales = (across, up)
    read.ticks = tuple(
        [
            (float(place.to_page(np.full(2, at))[axis]), value * scale.multiplier + scale.shift)
            for at, value in scale.ticks
        ]
        for axis, scale in enumerate(read.scales)
    )
    read.remarks += [*across.remarks, *up.remarks]
    describe_axes(read, panel, captions, fix)
    given = [LegendKey(name, (Style(parse_colour(c)),), frame) for name, c in fix.series.items()]
    keys = keys_for(frame, [*given, *(k for k in sheet.keys_of(panel) if k.name not in fix.series)])
    traces = scene.traces(frame, keys, panel.insets)
    if not scene.is_bitmap and all(trace.flat for trace in traces):
        traces += trace_rendered(page, frame, keys, panel.insets, scene.texts)
        read.source = "bitmap"
    name_traces(traces, frame, keys, sheet.labels_inside())
    legend = [key for key in (legends_for(frame, keys) or [[]])[0] if key.text]
    read.listed = listed_names(sheet, legend)
    if read.source == "bitmap" and legend:
        doubt_covered(traces, around(key.box for key in legend).grown(1.5 * panel.size))
    for trace in traces:
        if trace.flat:
            read.levels.append((trace.name, level_of(trace, up)))
        elif series := to_series(trace, read.scales, frame, place):
            read.series.append(series)
            if trace.name not in fix.exclude:
                name = fix.rename.get(trace.name, trace.name)
                doubts = [d for d in trace.doubts if d.code != UNNAMED or name == trace.name]
                read.remarks += [replace(d, text=f"{name} {d.text}") for d in doubts]
    if not read.series:
        raise RefusalError("no curve was found in it", *["series"] * scene.is_bitmap)
    if read.levels:
        levels = listing(f"{name} at {format_number(score)}" for name, score in read.levels)
        read.remarks.append(note("figure-levels", f"level lines were left out ({levels})"))
    if panel.insets:
        read.remarks.append(note("figure-inset", "an inset was left out"))


def _edit_series(panels: Sequence[DigitizedPanel], fixes: Sequence[PanelFix], path: Path) -> None:
    """Rename and exclude series. A name that matches nothing is a mistake, not a no-op."""
    found = [series.name for panel in panels for series in panel.series]
    for panel, fix in zip(panels, fixes, strict=True):
        for name in (*fix.rename, *fix.exclude) if panel.series else ():
            if name not in found:
                raise UnknownNameError("series", name, found, path)
        panel.remarks += [
            warning("figure-missing-line", f"no line has the colour given for {name}")
            for name in fix.series
            if not any(is_named_after(other, name) for other in found)
        ]
        panel.series = [series for series in panel.series if series.name not in fix.exclude]
        for series in panel.series:
            series.name = fix.rename.get(series.name, series.name)
        for name, count in Counter(series.name for series in panel.series).items():
            if count > 1:
                cause = f"{count} series of {panel.name} would be called {name!r}"
                raise InputError(cause, "Give each its own name.", path)


def _name_aggregates(panels: Sequence[DigitizedPanel], fixes: Sequence[PanelFix]) -> None:
    """A suite's task is named after its aggregate, which only one panel can be."""
    counts = Counter(panel.aggregate for panel in panels if panel.series)
    for panel in panels:
        if panel.aggregate and counts[panel.aggregate] > 1:
            doubt = f"several panels show the {panel.aggregate}"
            panel.remarks.append(warning("figure-aggregate", doubt, f"Give {option('panel')}."))
            panel.aggregate = None
        elif panel.aggregate and not fixes[panel.number - 1].name:
            panel.name = panel.aggregate


def _failure(sheets: Sequence[Sheet], panels: Sequence[DigitizedPanel]) -> str | None:
    if any(panel.series for panel in panels):
        return None
    if panels:
        causes = {panel.refusal or "all its series were dropped": panel for panel in panels[::-1]}
        said = "; ".join(f"{p.name}: {cause}" for cause, p in list(causes.items())[::-1][:3])
        flags = dict.fromkeys(option(key) for panel in panels for key in panel.keys)
        hint = f" Correct that with {listing(flags)}." if flags else ""
        return f"no panel could be read. {said}.{hint}"
    if any(sheet.scene.has_bars(sheet.place.box_to_scene(sheet.box)) for sheet in sheets):
        return f"no curve was found: {_BARS}."
    by_hand = listing(map(option, ("box", "x_ticks", "y_ticks")))
    remedy = f"Check {option('page')}, or give {by_hand}."
    return f"no plot with numbers along both axes was found. {remedy}"


def digitize_page(path: Path, recipe: Recipe) -> DigitizedPage:
    """Read every panel of a page. Panels that cannot be trusted are refused, with the reason."""
    page = load_page(path, recipe.page)
    sha256 = sha256_of(path)
    if recipe.sha256 not in (None, sha256):
        remedy = "Use the file it was made for, or delete its sha256 line and check the overlay."
        raise InputError("this is not the file that the recipe was made for", remedy, path)
    sheets = find_sheets(page)
    own = {panel: [fix] for panel, fix in add_boxes(page, sheets, recipe).items()}
    for sheet in sheets:
        sheet.read_text()
    found = in_order(sheets)
    titles = _names([sheet.captions[panel] for sheet, panel in found])

    def corrected() -> tuple[list[PanelFix], list[str]]:
        fixes = [recipe.for_panel(*own.get(panel, ())) for _, panel in found]
        return fixes, [fix.name or title for fix, title in zip(fixes, titles, strict=True)]

    for fix in (fix for fix in recipe.panel if not fix.box):
        if fix.at is None and len(found) != 1:
            cause = f"{counted(len(found), 'panel')} found, so ticks or a name need one chosen"
            raise InputError(cause, f"Give {option('panel')} or {option('box')}.", path)
        _, panel = found[_pick(fix.at or 1, corrected()[1], titles, path)]
        own.setdefault(panel, []).append(fix)
    fixes, names = corrected()
    chosen = sorted({_pick(one, names, titles, path) for one in recipe.only} or range(len(found)))
    panels = []
    for index in chosen:
        sheet, panel = found[index]
        source = "bitmap" if sheet.scene.is_bitmap else "vector"
        read = DigitizedPanel(index + 1, names[index], sheet.frame(panel), source)
        try:
            _read_panel(page, sheet, panel, fixes[index], read)
        except RefusalError as refusal:
            read.refusal, read.keys = str(refusal), refusal.keys
        panels.append(read)
    doubt_missing(panels)
    _edit_series(panels, [fixes[index] for index in chosen], path)
    _name_aggregates(panels, fixes)
    return DigitizedPage(path, page, panels, ((str(path), sha256),), _failure(sheets, panels))
