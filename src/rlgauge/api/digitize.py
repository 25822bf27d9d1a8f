"""`rlgauge.digitize`: read learning curves off a figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from rlgauge.api.result import Result
from rlgauge.figures.corrections import Corrections, Pairs, Places, Ticks
from rlgauge.figures.digitized import DigitizedPage, DigitizedPanel
from rlgauge.figures.read import figure_and_recipe, read_page, to_curves
from rlgauge.figures.table import point_rows, precision_cells, to_csv
from rlgauge.model.arguments import as_list
from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError
from rlgauge.model.options import declared_in, option, parse_group
from rlgauge.model.public_paths import relative_path
from rlgauge.storage.files import PathLike, check_suffix, check_target, write_atomically
from rlgauge.storage.native_table import VERSION_COLUMN
from rlgauge.views.digitize import digitize_document, render_overlay
from rlgauge.views.plots import PLOT_FORMATS

if TYPE_CHECKING:
    import polars as pl


class SeriesRow(TypedDict):
    """One series that was read."""

    panel: str
    series: str
    points: int
    first: tuple[float, float]
    last: tuple[float, float]
    unit: str
    bridged_share: float
    band: str | None
    seeds: int | None


def withheld_rows(panels: Sequence[DigitizedPanel]) -> list[dict[str, str]]:
    """Each series that failed its check, with the cause and what would mend it."""
    return [
        {"panel": panel.name, "series": series.name, "cause": said.text, "remedy": said.remedy}
        for panel in panels
        for series in panel.withheld
        if (said := series.failure)
    ]


class Digitized(Result[SeriesRow]):
    """The series read from a figure, one result each.

    Attributes:
        curves: The same series as `Curves`, which `measure` and `compare` take.
    """

    def __init__(self, reading: DigitizedPage, options: Mapping[str, Any]) -> None:
        self.curves: Curves = to_curves(reading)
        self._reading = reading
        rows: list[Any] = [
            {
                "panel": panel.name,
                "series": series.name,
                "points": len(series.x),
                "first": (series.x[0], series.y[0]),
                "last": (series.x[-1], series.y[-1]),
                "unit": panel.unit,
                **precision_cells(series.precision),
                "bridged_share": series.bridged_share,
                "band": (panel.spread.kind or "unstated") if series.band else None,
                "seeds": panel.spread.seeds or None,
            }
            for panel in reading.panels
            for series in panel.series
        ]
        panels = [
            {
                "number": panel.number,
                "panel": panel.name,
                "box": panel.frame,
                "source": panel.source,
                "x_label": panel.labels[0],
                "y_label": panel.labels[1],
                "x_ticks": panel.ticks[0] if panel.ticks else [],
                "y_ticks": panel.ticks[1] if panel.ticks else [],
                "levels": [{"series": name, "y": y} for name, y in panel.levels],
                "refusal": panel.refusal,
                "caption": panel.figure.text if panel.figure else None,
            }
            for panel in reading.panels
        ]
        super().__init__(
            "digitize",
            rows,
            lambda: digitize_document(reading),
            options=options,
            inputs=reading.inputs,
            diagnostics=reading.diagnostics,
            extra={"panels": panels, "withheld": withheld_rows(reading.panels)},
        )

    def to_frame(self) -> "pl.DataFrame":
        """Every point, with the columns of the CSV file."""
        import polars as pl

        return pl.DataFrame(list(point_rows(self._reading)), infer_schema_length=None).drop(
            VERSION_COLUMN
        )


def check_recipe_target(target: PathLike, given: PathLike | None) -> None:
    """A recipe holds someone's corrections, so only the one that was read may be replaced."""
    check_suffix(target, [".toml"], option("save_recipe"))
    if Path(target).exists() and not (given and Path(target).samefile(given)):
        remedy = (
            f"To add to a recipe, also give it as {option('recipe')}. Else choose another name."
        )
        raise InputError("this file exists, and would be lost", remedy, target)


def overlay_beside(out: PathLike) -> Path:
    """Where the overlay of a table goes: `curves.csv` gives `curves.overlay.png`."""
    return Path(out).with_name(f"{Path(out).stem}.overlay.png")


def digitize(
    figure: PathLike,
    *,
    page: int | None = None,
    out: PathLike | None = None,
    overlay: PathLike | None = None,
    recipe: PathLike | None = None,
    save_recipe: PathLike | None = None,
    panel: int | str | Sequence[int | str] = (),
    box: str | Sequence[float] | None = None,
    name: str | None = None,
    x_ticks: Ticks | None = None,
    y_ticks: Ticks | None = None,
    x_scale: str | None = None,
    y_scale: str | None = None,
    x_multiplier: str | float | None = None,
    y_multiplier: str | float | None = None,
    unit: str | None = None,
    aggregate: str | None = None,
    series: Pairs = (),
    rename: Pairs = (),
    exclude: str | Sequence[str] = (),
    accept: str | Sequence[str] = (),
    through: Places = (),
    band: str | None = None,
    seeds: int | None = None,
) -> Digitized:
    """Read the learning curves in a figure, with their reading errors.

    Positions count from the top left: points in a PDF, pixels in a bitmap. The overlay's rulers
    show them.

    Args:
        figure: A PDF, SVG, PNG or JPEG file, or a recipe that names one.
        page: The page of a PDF, from 1.
        out: A CSV file for the points. The overlay is written beside it.
        overlay: Where to write the reading laid over the original; `.plot()` also draws it.
        recipe: Saved corrections. The other arguments go on top of them.
        save_recipe: A TOML file in which to save the corrections.
        panel: Read only these panels, by number or title.
        box: A panel's plot area, as left, top, right, bottom.
        name: The name of the chosen panel.
        x_ticks: Two or more positions with their full values, such as `{80: 0, 420: "1M"}`.
        y_ticks: Likewise for y.
        x_scale: `linear` or `log`.
        y_scale: Likewise for y.
        x_multiplier: What the x labels are to be multiplied by, in place of any that is found.
        y_multiplier: Likewise for y.
        unit: What x counts: `frames`, `agent-steps`, `episodes` or `time`.
        aggregate: States that y is the `median`, `mean` or `iqm` of human-normalised percents.
        series: Names with the colours of their lines, such as `{"SAC": "#1f77b4"}`.
        rename: Names as found, with the names to give.
        exclude: Series to leave out.
        accept: Withheld series that the overlay shows to be right.
        through: Values that a bitmap's line passes through, such as `{"SAC": [(1e6, 3000)]}`.
        band: What the bands are: `1 sd`, `2 se`, `95% ci`, `range` or `quantiles`.
        seeds: How many runs stand behind each line.

    Returns:
        One result for each series. It also has `curves`, which `measure` and `compare` take, and
        its `to_frame()` gives every point.

    Example:
        >>> import matplotlib.pyplot as plt, rlgauge
        >>> figure, axes = plt.subplots(subplot_kw={"title": "Hopper", "xlabel": "Frames"})
        >>> _ = axes.plot([0, 2e5, 6e5, 1e6], [0, 900, 2600, 3000], label="SAC"), axes.legend()
        >>> figure.savefig("hopper.pdf"); plt.close(figure)
        >>> (curve,) = rlgauge.digitize("hopper.pdf").curves
        >>> curve.task, curve.algorithm, round(curve.score[-1])
        ('Hopper', 'SAC', 3000)
    """
    given = locals()
    corrections = parse_group(Corrections, {key: given[key] for key in declared_in(Corrections)})
    path, saved, recipe_file = figure_and_recipe(figure, recipe)
    picture = Path(overlay) if overlay else overlay_beside(out) if out else None
    for key, target, formats in (("out", out, ["csv"]), ("overlay", picture, PLOT_FORMATS)):
        if target:
            check_suffix(target, [f".{suffix}" for suffix in formats], option(key))
            check_target(target, [path])
    if save_recipe:
        check_recipe_target(save_recipe, recipe_file)
    if page is not None:
        saved = saved.model_copy(update={"page": page})
    chosen = [int(p) if isinstance(p, str) and p.isdecimal() else p for p in as_list(panel)]
    plan = saved.amended(chosen, vars(corrections))
    reading = read_page(path, plan, recipe_file)
    if picture:
        write_atomically(picture, render_overlay(reading, picture.suffix.lower()[1:]))
        if reading.failure:
            raise InputError(reading.failure, f"{picture} shows the page with rulers.", path)
    result = Digitized(reading, plan.model_dump(exclude_defaults=True))
    if out:
        write_atomically(out, to_csv(reading))
    if save_recipe:
        source = relative_path(path, Path(save_recipe).parent)
        pinned = {"figure": source, "sha256": reading.inputs[0][1]}
        write_atomically(save_recipe, plan.model_copy(update=pinned).to_toml())
    return result
