"""What was read from a figure: plain data, in the units of its axes."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from rlgauge.figures.calibrate import Scale
from rlgauge.figures.page import Box, Colour, Mask, Page
from rlgauge.model.curves import Curve, Floats, Origin, Precision
from rlgauge.model.diagnostics import Diagnostic, serious
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.suites.references import UNSTATED_REFERENCE


@dataclass(eq=False)
class DigitizedSeries:
    """One curve. `drawn` holds its points in page coordinates."""

    name: str
    colour: Colour
    x: Floats
    y: Floats
    bridged: Mask
    precision: Precision
    drawn: Floats

    @property
    def bridged_share(self) -> float:
        """The share of the curve's width that was filled in."""
        widths = self.drawn[1:, 0] - self.drawn[:-1, 0]
        return float(widths[self.bridged[1:] | self.bridged[:-1]].sum() / widths.sum())


@dataclass(eq=False)
class DigitizedPanel:
    """One panel, read or refused.

    Attributes:
        ticks: The page position and value of each tick, for x and for y.
        aggregate: `median`, `mean` or `iqm`, if y is that aggregate of human-normalised percents.
        levels: The name and score of each level line.
        listed: The entries of its legend.
        refusal: Why the panel was not read.
        keys: The corrections with which a refused panel can be read.
    """

    number: int
    name: str
    frame: Box
    source: str
    labels: tuple[str, str] = ("", "")
    scales: tuple[Scale, Scale] | None = None
    ticks: tuple[list[tuple[float, float]], ...] = ()
    unit: Unit = Unit.AS_LOGGED
    aggregate: str | None = None
    series: list[DigitizedSeries] = field(default_factory=list)
    levels: list[tuple[str, float]] = field(default_factory=list)
    listed: list[str] = field(default_factory=list)
    refusal: str | None = None
    keys: tuple[str, ...] = ()
    remarks: list[Diagnostic] = field(default_factory=list)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        if not self.refusal:
            return self.remarks
        remedy = f"Choose it with {option('panel')} and give {listing(map(option, self.keys))}."
        return [
            serious("figure-refused", f"not read, since {self.refusal}", remedy * any(self.keys))
        ]

    def curves(self, path: str) -> list[Curve]:
        """The series as summary curves."""
        return [
            summary_curve(
                series.name,
                self.aggregate or self.name,
                series.x,
                series.y,
                series.bridged,
                series.precision,
                self.unit,
                self.aggregate is not None,
                Origin(
                    path=path,
                    format=f"{self.source} figure",
                    x_field=self.labels[0] or "x",
                    y_field=self.labels[1] or "y",
                ),
            )
            for series in self.series
        ]


def summary_curve(
    algorithm: str,
    task: str,
    x: Floats,
    y: Floats,
    bridged: Mask,
    precision: Precision,
    unit: Unit,
    normalised: bool,
    origin: Origin,
) -> Curve:
    """A digitised line as a curve, whose runs are unknown."""
    ends = (float(x[0]), float(y[0])), (float(x[-1]), float(y[-1]))
    return Curve(
        algorithm=algorithm,
        task=task,
        run="figure",
        x=x,
        score=y,
        unit=unit,
        origin=replace(origin, unit=unit, points=len(x), first=ends[0], last=ends[1]),
        reference=UNSTATED_REFERENCE if normalised else None,
        summary_runs=0,
        precision=precision,
        bridged=bridged,
    )


@dataclass(eq=False)
class DigitizedPage:
    """Everything read from one page."""

    path: Path
    page: Page
    panels: list[DigitizedPanel]
    inputs: tuple[tuple[str, str], ...]
    failure: str | None = None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [said.about(panel.name) for panel in self.panels for said in panel.diagnostics]
