"""The whole way: page, marks and text, panels, calibrated axes, series, names."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rlgauge.figures.captions import Captions
from rlgauge.figures.digitized import DigitizedPage, DigitizedPanel
from rlgauge.figures.formats.load import load_page
from rlgauge.figures.missing import doubt_missing
from rlgauge.figures.naming import is_named_after
from rlgauge.figures.page import Page, Y
from rlgauge.figures.recipe import PanelFix, Recipe
from rlgauge.figures.rendered import PagePicture
from rlgauge.figures.scene import BARS, RefusalError
from rlgauge.figures.series import read_panel
from rlgauge.figures.sheets import (
    Sheet,
    add_boxes,
    find_sheets,
    in_order,
    read_texts,
)
from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.text import counted, listing, name_key
from rlgauge.storage.files import sha256_of


def _names(captions: Sequence[Captions], figures: Sequence[str]) -> list[str]:
    """Titles; failing that the y label and the column's title; failing that the number."""
    y_labels = [found.labels[Y] for found in captions]
    own = [
        found.title
        or ": ".join(filter(None, (found.column, label)))
        * (bool(found.column) or y_labels.count(label) == 1)
        for found, label in zip(captions, y_labels, strict=True)
    ]
    names: list[str] = []
    for index, name in enumerate(own):
        twins = [i for i, other in enumerate(own) if (other, figures[i]) == (name, figures[index])]
        if name and [y_labels[i] for i in twins].count(y_labels[index]) < len(twins):
            name = f"{name}: {y_labels[index]}" if index != twins[0] and y_labels[index] else name
        if name and name in names and index == twins[0] and figures[index]:
            name = f"{name} (Figure {figures[index]})"
        if name in names or not name:
            name = f"{name} (panel {index + 1})" if name else f"panel {index + 1}"
        names.append(name)
    return names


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


def _edit_series(panels: Sequence[DigitizedPanel], fixes: Sequence[PanelFix], path: Path) -> None:
    """Rename and exclude series. A name that matches nothing is a mistake, not a no-op."""
    found = [series.name for panel in panels for series in panel.series + panel.withheld]
    for panel, fix in zip(panels, fixes, strict=True):
        for name in (*fix.rename, *fix.exclude, *fix.accept) if panel.series else ():
            if name not in found:
                raise UnknownNameError("series", name, found, path)
        panel.remarks += [
            warning("figure-missing-line", f"no line has the colour given for {name}")
            for name in fix.series
            if not any(is_named_after(other, name) for other in found)
        ]
        panel.series = [series for series in panel.series if series.name not in fix.exclude]
        panel.withheld = [series for series in panel.withheld if series.name not in fix.exclude]
        for series in panel.series:
            series.name = fix.rename.get(series.name, series.name)
            series.run_of = fix.rename.get(series.run_of, series.run_of)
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


def _emptied(panel: DigitizedPanel) -> str:
    failures = (str(series.failure).rstrip(".") for series in panel.withheld)
    return next(failures, "all its series were dropped")


def _failure(sheets: Sequence[Sheet], panels: Sequence[DigitizedPanel]) -> str | None:
    if any(panel.series for panel in panels):
        return None
    if panels:
        causes = {panel.refusal or _emptied(panel): panel for panel in panels[::-1]}
        said = "; ".join(f"{p.name}: {cause}" for cause, p in list(causes.items())[::-1][:3])
        flags = dict.fromkeys(option(key) for panel in panels for key in panel.keys)
        hint = f" Correct that with {listing(flags)}." if flags else ""
        return f"no panel could be read. {said}.{hint}"
    if any(sheet.scene.has_bars(sheet.place.box_to_scene(sheet.box)) for sheet in sheets):
        return f"no curve was found: {BARS}."
    by_hand = listing(map(option, ("box", "x_ticks", "y_ticks")))
    remedy = f"Check {option('page')}, or give {by_hand}."
    return f"no plot with numbers along both axes was found. {remedy}"


def digitize_page(path: Path, recipe: Recipe) -> DigitizedPage:
    """Read every panel of a page. Panels that cannot be trusted are refused, with the reason."""
    page, sha256 = load_page(path, recipe.page), sha256_of(path)
    if recipe.sha256 not in (None, sha256):
        remedy = "Use the file it was made for, or delete its sha256 line and check the overlay."
        raise InputError("this is not the file that the recipe was made for", remedy, path)
    return read_panels(path, page, sha256, recipe)


def read_panels(path: Path, page: Page, sha256: str, recipe: Recipe) -> DigitizedPage:
    """The same for a page that is already open."""
    sheets = find_sheets(page)
    own = {panel: [fix] for panel, fix in add_boxes(page, sheets, recipe).items()}
    found = in_order(sheets)
    read_texts(page, sheets)
    captions = [sheet.captions[panel] for sheet, panel in found]
    titles = _names(captions, [panel.figure.number if panel.figure else "" for _, panel in found])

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
    panels, picture = [], PagePicture(page, [sheet.frame(panel) for sheet, panel in found])
    for index in chosen:
        sheet, panel = found[index]
        source = "bitmap" if sheet.scene.is_bitmap else "vector"
        read = DigitizedPanel(index + 1, names[index], sheet.frame(panel), source)
        read.title = fixes[index].name or captions[index].title or captions[index].column
        read.figure = panel.figure
        try:
            read_panel(picture, sheets, sheet, panel, fixes[index], read)
        except RefusalError as refusal:
            read.refusal, read.keys = str(refusal), refusal.keys
        panels.append(read)
    doubt_missing(panels)
    _edit_series(panels, [fixes[index] for index in chosen], path)
    _name_aggregates(panels, fixes)
    return DigitizedPage(path, page, panels, ((str(path), sha256),), _failure(sheets, panels))
