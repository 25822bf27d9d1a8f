"""What was read from a figure: plain data, in the units of its axes."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from rlgauge.figures.page import Box, Colour, Mask, Page
from rlgauge.figures.prose import Paragraph
from rlgauge.figures.scale import Scale
from rlgauge.figures.stated import BandKind
from rlgauge.model.curves import Curve, Floats, Origin, Precision
from rlgauge.model.diagnostics import Diagnostic, serious
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.suites.references import UNSTATED_REFERENCE


@dataclass(eq=False)
class DigitizedSeries:
    """One curve.

    Attributes:
        drawn: Its points in page coordinates; likewise `drawn_band`.
        band: The lower and upper edge of its band, as drawn.
        run_of: The method, if it is one of several runs of it.
        failure: Why it is withheld.
        mends: Lines of a recipe: the first accepts it, and the others correct it.
    """

    name: str
    colour: Colour
    x: Floats
    y: Floats
    bridged: Mask
    precision: Precision
    drawn: Floats
    band: tuple[Floats, Floats] | None = None
    drawn_band: list[Floats] = field(default_factory=list)
    run_of: str = ""
    failure: Diagnostic | None = None
    mends: tuple[str, ...] = ()

    @property
    def bridged_share(self) -> float:
        """The share of the curve's width that was filled in."""
        widths = self.drawn[1:, 0] - self.drawn[:-1, 0]
        return float(widths[self.bridged[1:] | self.bridged[:-1]].sum() / widths.sum())


@dataclass(eq=False)
class DigitizedPanel:
    """One panel, read or refused.

    Attributes:
        title: What the figure calls it, which another panel may share.
        figure: The caption of the figure that it is part of.
        spread: What its bands are, and how many runs stand behind a line.
        withheld: Series that failed the check against the picture.
        ticks: The page position and value of each tick, for x and for y.
        aggregate: `median`, `mean` or `iqm`, if y is that aggregate of human-normalised percents.
        better: Whether `higher` or `lower` is, or `neither`, if the user has said.
        levels: The name and score of each level line.
        legend: Where the entries of its legend stand.
        listed: The entries of its legend.
        refusal: Why the panel was not read.
        keys: The corrections with which a refused panel can be read.
    """

    number: int
    name: str
    frame: Box
    source: str
    title: str = ""
    figure: Paragraph | None = None
    spread: BandKind = field(default_factory=BandKind)
    labels: tuple[str, str] = ("", "")
    scales: tuple[Scale, Scale] | None = None
    ticks: tuple[list[tuple[float, float]], ...] = ()
    unit: Unit = Unit.AS_LOGGED
    aggregate: str | None = None
    better: str | None = None
    series: list[DigitizedSeries] = field(default_factory=list)
    withheld: list[DigitizedSeries] = field(default_factory=list)
    levels: list[tuple[str, float]] = field(default_factory=list)
    legend: list[Box] = field(default_factory=list)
    listed: list[str] = field(default_factory=list)
    refusal: str | None = None
    keys: tuple[str, ...] = ()
    remarks: list[Diagnostic] = field(default_factory=list)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        if not self.refusal:
            return [*(series.failure for series in self.withheld if series.failure), *self.remarks]
        remedy = f"Choose it with {option('panel')} and give {listing(map(option, self.keys))}."
        return [
            serious("figure-refused", f"not read, since {self.refusal}", remedy * any(self.keys))
        ]

    def curves(self, path: str) -> list[Curve]:
        """The series that passed their checks."""
        x_field, y_field = self.labels[0] or "x", self.labels[1] or "y"
        origin = Origin(path=path, format=f"{self.source} figure", x_field=x_field, y_field=y_field)
        return [
            series_curve(series, self.name, self.unit, self.aggregate, self.spread, origin)
            for series in self.series
        ]


def series_curve(
    series: DigitizedSeries,
    panel: str,
    unit: Unit,
    aggregate: str | None,
    spread: BandKind,
    origin: Origin,
) -> Curve:
    """A digitised line as a curve: one run, or a summary with the interval that its band gives."""
    x, y, band = series.x, series.y, series.band
    ends = (float(x[0]), float(y[0])), (float(x[-1]), float(y[-1]))
    factor = spread.to_interval()
    if band and factor:
        band = y - factor * (y - band[0]), y + factor * (band[1] - y)
    return Curve(
        algorithm=series.run_of or series.name,
        task=aggregate or panel,
        run=series.name if series.run_of else "figure",
        x=x,
        score=y,
        unit=unit,
        origin=replace(origin, unit=unit, points=len(x), first=ends[0], last=ends[1]),
        reference=UNSTATED_REFERENCE if aggregate else None,
        summary_runs=None if series.run_of else spread.seeds,
        precision=series.precision,
        band=band,
        band_is_interval=bool(band and factor),
        bridged=series.bridged,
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
