"""What a panel's axes mean: their scales with any multiplier, the unit and the aggregate."""

import re
from dataclasses import replace

from rlgauge.figures import labels
from rlgauge.figures.calibrate import NAMES, Scale, calibrate, from_given
from rlgauge.figures.captions import Captions
from rlgauge.figures.digitized import DigitizedPanel
from rlgauge.figures.page import Box, X, Y
from rlgauge.figures.panels import Panel
from rlgauge.figures.recipe import PanelFix
from rlgauge.figures.scene import Placement, RefusalError, Scene
from rlgauge.model.units import Unit

# No run of an agent is this short, so an axis of steps that ends below it lacks its multiplier.
_FEWEST_STEPS = 20
_FEW_STEPS = 1000
# A person reads a position off the overlay's rulers to about this, in page units.
_GIVEN_GRAIN = 0.25


def _own_frame(panel: Panel, axis: int) -> Box:
    """The frame that an axis's labels stand at: a neighbour's, if the axis is shared."""
    ruler, frame = panel.rulers[axis], panel.frame
    if ruler is None or panel.owns(axis):
        return frame
    if axis == X:
        return frame._replace(top=ruler.edge - frame.height, bottom=ruler.edge)
    return frame._replace(left=ruler.edge, right=ruler.edge + frame.width)


def scale_of(
    scene: Scene, place: Placement, panel: Panel, captions: Captions, fix: PanelFix, axis: int
) -> Scale:
    """One axis, calibrated and with its multiplier, or a refusal."""
    name, ruler = NAMES[axis], panel.rulers[axis]
    given, kind = (fix.x_ticks, fix.y_ticks)[axis], (fix.x_scale, fix.y_scale)[axis]
    stated = (fix.x_multiplier, fix.y_multiplier)[axis]
    if given:
        ticks = [(place.to_scene(position, axis), value) for position, value in given]
        grain = max(scene.grain, _GIVEN_GRAIN * place.density)
        scale = from_given(ticks, panel.frame, axis, kind == "log", grain)
        return replace(scale, multiplier=stated or 1.0)
    if axis == Y and panel.second_y:
        raise RefusalError("it has a second y axis, and nothing shows which lines use which")
    log = None if kind is None else kind == "log"
    scale = calibrate(scene, ruler.ticks if ruler else [], _own_frame(panel, axis), axis, log)
    if stated:
        return replace(scale, multiplier=stated)
    if captions.unread[axis]:
        cause = f"{captions.unread[axis]!r} by the {name} axis may be a multiplier, but is unclear"
        raise RefusalError(cause)
    label, largest = captions.labels[axis], max(abs(value) for _, value in scale.ticks)
    corner, shift = captions.offsets[axis] or (1.0, 0.0)
    written = labels.label_multiplier(label) or 1.0
    if written != 1 and corner not in (1, written):
        raise RefusalError(f"the {name} axis has one multiplier in its label and one in its corner")
    if written != 1 and corner == 1 and largest >= max(written / 10, 1e4):
        doubt = (
            f"the {name} ticks are already large, so the multiplier in {label!r} was not applied"
        )
        return replace(scale, doubts=(*scale.doubts, doubt))
    scale = replace(scale, multiplier=written if corner == 1 else corner, shift=shift)
    end = scale.value(panel.frame.right)
    if axis == X and end < _FEW_STEPS and labels.x_unit(label) != Unit.TIME:
        if end < _FEWEST_STEPS and labels.counts_samples(label):
            cause = f"{label!r} would end at {end:.3g}, so a multiplier is missing or was missed"
            raise RefusalError(cause)
        if labels.counts_samples(label) or end < _FEWEST_STEPS:
            doubt = f"x ends at {end:.3g}; if the caption states a multiplier, give --x-multiplier"
            return replace(scale, doubts=(*scale.doubts, doubt))
    return scale


def describe_axes(read: DigitizedPanel, panel: Panel, captions: Captions, fix: PanelFix) -> None:
    """Set what x counts, and whether y is an aggregate of human-normalised scores."""
    x_label, y_label = captions.labels
    if fix.unit:
        read.unit = Unit.TIME if fix.unit == "time" else Unit(fix.unit)
    else:
        read.unit = labels.x_unit(x_label)
        if read.unit in (Unit.TIME, Unit.EPISODES):
            read.doubts.append(f"x is {x_label!r}, not a count of frames")
        elif not x_label:
            read.doubts.append("no label says what x counts")
        elif read.unit == Unit.AS_LOGGED and not labels.counts_samples(x_label):
            read.doubts.append(f"x is {x_label!r}, which may not count samples")
    said = f"{y_label} {captions.title}"
    ruler = panel.rulers[Y]
    ticks = " ".join(tick.text.string for tick in ruler.ticks) if ruler else ""
    percent = "%" in said + ticks or "percent" in said.lower()
    aggregate = labels.aggregate_named(y_label) or labels.aggregate_named(captions.title)
    read.aggregate = fix.aggregate
    if not fix.aggregate and re.search(r"\bhuman(?!oid)|\bHNS\b", said, re.IGNORECASE):
        if percent and aggregate:
            read.aggregate = aggregate
        else:
            lacking = "which aggregate it is" if percent else "that it is in percent"
            read.notes.append(
                f"y is kept as drawn: it looks normalised, but nothing says {lacking}"
            )
