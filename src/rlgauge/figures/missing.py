"""Warn of lines that a legend promises, but that were not found or not found whole."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rlgauge.figures.colours import SAME_COLOUR, colour_gap
from rlgauge.figures.digitized import DigitizedPanel
from rlgauge.figures.legend import find_legends, without_sample
from rlgauge.figures.naming import is_named_after
from rlgauge.figures.page import Box, X, Y, around
from rlgauge.figures.scene import LegendKey, TracedLine
from rlgauge.figures.sheets import Sheet
from rlgauge.model.diagnostics import serious, warning
from rlgauge.model.text import listing


def _with_far_columns(
    sheet: Sheet, legend: Sequence[LegendKey], keys: Sequence[LegendKey]
) -> list[LegendKey]:
    """A column far from the rest passes for another legend, but is the nearest to no panel."""
    legends = find_legends([key for key in keys if key.text])
    boxes = [around(key.box for key in own) for own in legends]
    nearest = {int(np.argmin([box.distance(p.frame) for box in boxes])) for p in sheet.panels}
    rows = around(key.box for key in legend)
    beside = (i for i, box in enumerate(boxes) if i not in nearest and box.gap(rows, Y) < 0)
    return list(dict.fromkeys([*legend, *(key for index in beside for key in legends[index])]))


def listed_names(
    sheet: Sheet,
    legend: Sequence[LegendKey],
    keys: Sequence[LegendKey],
    traces: Sequence[TracedLine],
) -> list[str]:
    """The names for which a line is expected."""
    if not legend:
        return []
    entries = _with_far_columns(sheet, legend, keys)
    unread = without_sample(sheet.scene, entries, sheet.spare)
    # A grey dashed entry may explain the dashes of colours that have no dashed entry.
    dashed = [key for key in entries if key.styles[0].dash]
    if not sheet.scene.is_bitmap and any(
        style.dash and all(colour_gap(style, key.styles[0]) > SAME_COLOUR for key in dashed)
        for style in (trace.styles[0] for trace in traces)
    ):
        entries = [key for key in entries if key not in dashed or np.ptp(key.styles[0].colour) > 11]
    return list(dict.fromkeys([*(key.name for key in entries), *unread]))


def doubt_covered(traces: Sequence[TracedLine], legend: Box) -> None:
    """In pixels, a line under a legend seems to end there, and a grey frame passes for a line."""
    last = max((line.points[-1, X] for line in traces), default=0.0)
    for line in traces:
        end = line.points[-1:]
        if legend.inside(end).all() and last - end[0, X] > 0.25 * legend.width:
            doubt = "ends at the legend, which may hide the rest"
            line.doubts.append(warning("figure-covered", doubt))
        begins = line.points[0, X] - min(other.points[0, X] for other in traces)
        if legend.inside(line.points[:1]).all() and begins > 0.25 * legend.width:
            doubt = "begins at the legend, which may hide its start"
            line.doubts.append(warning("figure-covered", doubt))
        under = legend.inside(line.points) & line.bridged
        # Peaks that the legend cuts off leave gap after gap at the height of its edge.
        gaps = line.points[1:][under[1:] & ~under[:-1], Y]
        shaved = len(gaps) > 3 and np.ptp(gaps) < 2 * line.error + 1
        if (under.mean() > 0.12 or shaved) and not line.styles[0].dash:
            doubt = "passes under the legend, where it was bridged"
            line.doubts.append(serious("figure-covered", doubt))
        x, y = line.points[legend.inside(line.points)].T
        level = np.diff(x)[7:][np.abs(y[8:] - y[:-8]) < 0.3].sum()
        if np.ptp(line.styles[0].colour) < 40 and level > 0.4 * legend.width:
            doubt = "runs level beside the legend, and may follow its frame"
            line.doubts.append(serious("figure-covered", doubt))


def doubt_missing(panels: Sequence[DigitizedPanel]) -> None:
    """An entry without its line must not pass unnoticed, in any panel."""
    for panel in panels:
        found = [s.name for s in panel.series + panel.withheld] + [name for name, _ in panel.levels]
        if missing := [e for e in panel.listed if not any(is_named_after(n, e) for n in found)]:
            doubt = f"the legend lists {listing(missing)}, but no such line was found"
            panel.remarks.append(warning("figure-missing-line", doubt))
        for name, count in Counter(name for name, _ in panel.levels).items():
            if count > 1 and panel.source == "bitmap" and name in panel.listed:
                doubt = f"several level lines look like {name}; some may be the grid"
                panel.remarks.append(warning("figure-levels", doubt))
