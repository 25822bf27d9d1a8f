"""The result of `measure` as people read it."""

from collections.abc import Callable, Mapping

from rlgauge.analysis.measure import Measurement
from rlgauge.analysis.series import Series
from rlgauge.views import crossings
from rlgauge.views.curves import Band
from rlgauge.views.document import Cell, Document, Table
from rlgauge.views.style import Looks


def measure_document(
    level_names: Mapping[Measurement, str | None],
    band_of: Callable[[Series], Band],
    looks: Looks,
    smooth: int | None,
) -> Document:
    """A table of crossings, and a panel of curves for each task."""
    measurements = list(level_names)
    noun = crossings.noun_of(item.series for item in measurements)
    rows: list[list[Cell | str]] = []
    for item in measurements:
        name = level_names[item]
        level = crossings.score_text(item.series, item.crossing.score)
        rows.append(
            [
                item.series.algorithm,
                item.series.task,
                Cell(f"{level} ({name})" if name else level, item.crossing.score),
                crossings.samples_cell(item.crossing, noun),
                crossings.interval_cell(item.crossing),
                Cell(crossings.runs_text(item.series), item.series.runs),
            ]
        )
    rules = dict.fromkeys(crossings.rule_text(m.method, m.series, smooth) for m in measurements)
    table = Table(
        "Samples to reach a score",
        ("Algorithm", "Task", "Score", noun.capitalize(), "95% interval", "Runs"),
        rows,
        caption=f"Rule: {'; '.join(rules)}.",
    )
    plot = crossings.crossings_plot(measurements, band_of, looks)
    return Document("Samples to reach a score", tables=[table], plots=[plot])
