"""Warn of lines that a legend promises, but that were not found or not found whole."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rlgauge.figures.digitized import DigitizedPanel
from rlgauge.figures.legend import without_sample
from rlgauge.figures.naming import is_named_after
from rlgauge.figures.page import Box, X
from rlgauge.figures.scene import LegendKey, TracedLine
from rlgauge.figures.sheets import Sheet
from rlgauge.model.diagnostics import serious, warning
from rlgauge.model.text import listing


def listed_names(sheet: Sheet, legend: Sequence[LegendKey]) -> list[str]:
    """The names for which a line is expected."""
    if sheet.scene.is_bitmap:
        return [key.name for key in legend] + without_sample(sheet.scene, legend, sheet.spare)
    # A grey dashed entry often explains the dashes of every colour.
    return [k.name for k in legend if not (k.styles[0].dash and np.ptp(k.styles[0].colour) < 12)]


def doubt_covered(traces: Sequence[TracedLine], legend: Box) -> None:
    """In pixels, a line under a legend seems to end there, and a grey frame passes for a line."""
    last = max((line.points[-1, X] for line in traces), default=0.0)
    for line in traces:
        end = line.points[-1:]
        if legend.inside(end).all() and last - end[0, X] > 0.25 * legend.width:
            line.doubts.append(
                warning("figure-covered", "ends at the legend, which may hide the rest")
            )
        begins = line.points[0, X] - min(other.points[0, X] for other in traces)
        if legend.inside(line.points[:1]).all() and begins > 0.25 * legend.width:
            doubt = "begins at the legend, which may hide its start"
            line.doubts.append(warning("figure-covered", doubt))
        if np.mean(legend.inside(line.points) & line.bridged) > 0.12 and not line.styles[0].dash:
            doubt = "passes under the legend, where it was bridged"
            line.doubts.append(warning("figure-covered", doubt))
        x, y = line.points[legend.inside(line.points)].T
        level = np.diff(x)[7:][np.abs(y[8:] - y[:-8]) < 0.3].sum()
        if np.ptp(line.styles[0].colour) < 40 and level > 0.4 * legend.width:
            doubt = "runs level beside the legend, and may follow its frame"
            line.doubts.append(serious("figure-covered", doubt))


def doubt_missing(panels: Sequence[DigitizedPanel]) -> None:
    """An entry without its line must not pass unnoticed. A bitmap can lose one in any panel."""

    def lines(panel: DigitizedPanel) -> list[str]:
        return [s.name for s in panel.series + panel.withheld] + [name for name, _ in panel.levels]

    everywhere = [name for panel in panels for name in lines(panel)]
    for panel in panels:
        found = lines(panel) if panel.source == "bitmap" else everywhere
        if missing := [e for e in panel.listed if not any(is_named_after(n, e) for n in found)]:
            doubt = f"the legend lists {listing(missing)}, but no such line was found"
            panel.remarks.append(warning("figure-missing-line", doubt))
        for name, count in Counter(name for name, _ in panel.levels).items():
            if count > 1 and panel.source == "bitmap" and name in panel.listed:
                doubt = f"several level lines look like {name}; some may be the grid"
                panel.remarks.append(warning("figure-levels", doubt))
