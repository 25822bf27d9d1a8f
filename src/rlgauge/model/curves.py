"""Learning curves: what every source produces and every analysis takes."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from rlgauge.model.diagnostics import Diagnostic, notes_of, warnings_of
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.model.text import counted, listing
from rlgauge.model.units import Axis, Unit

if TYPE_CHECKING:
    import polars as pl

Floats = NDArray[np.float64]
Returns = Literal["evaluation", "training", "unknown"]
Over = Literal["runs", "episodes"]


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a curve came from, and what it looked like there before any conversion."""

    path: str = ""
    format: str = ""
    x_field: str | None = None
    y_field: str | None = None
    unit: Unit | None = None
    points: int | None = None
    first: tuple[float, float] | None = None
    last: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Precision:
    """How well a curve was read off a picture: half-widths, in the curve's own units.

    Attributes:
        x: Error of x on a linear axis.
        x_fraction: Error of x as a share of x, on a log axis.
        score: Error of the score.
        score_floor: The bottom of the plot, if the curve was cut off there.
        score_ceiling: The top of the plot, if the curve was cut off there.
    """

    x: float = 0.0
    x_fraction: float = 0.0
    score: float = 0.0
    score_floor: float | None = None
    score_ceiling: float | None = None


@dataclass(frozen=True)
class Spread:
    """The standard deviation printed beside a mean, and what it was taken over, if known."""

    sd: float
    count: int | None = None
    over: Over | None = None

    @property
    def sem(self) -> float | None:
        """The standard error of the mean."""
        return self.sd / self.count**0.5 if self.count else None


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """One run on one task, or a summary of runs. A final score is a curve of one point.

    Attributes:
        x: Finite and strictly increasing, counted in `unit`.
        score: Finite; raw unless `reference` is set.
        benchmark: The suite, where the source or the user states it.
        reference: The table behind a score that is already normalised, in percent.
        summary_runs: For a summary, the runs behind it (0 if unstated). None for a single run.
        summary_tasks: For an aggregate over a suite, the tasks behind it.
        band: A summary's lower and upper band at each x.
        band_is_interval: The band is a 95% interval of the score, not a range or a deviation.
        spread: The deviation printed beside a final score.
        episode_frames: The length of the episode behind each point.
        episode_returns: For each point of an evaluation, the returns of its episodes, and those
            of any fresh second test.
        bridged: Points that a digitiser filled in.
    """

    algorithm: str
    task: str
    run: str
    x: Floats
    score: Floats
    unit: Unit = Unit.AS_LOGGED
    returns: Returns = "unknown"
    protocol: Protocol = field(default_factory=Protocol)
    origin: Origin = field(default_factory=Origin)
    benchmark: str | None = None
    reference: str | None = None
    summary_runs: int | None = None
    summary_tasks: int | None = None
    precision: Precision | None = None
    band: tuple[Floats, Floats] | None = None
    band_is_interval: bool = False
    spread: Spread | None = None
    episode_frames: Floats | None = None
    episode_returns: Sequence[tuple[Floats, Floats | None]] | None = None
    bridged: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        for name in ("x", "score"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=np.float64))
        is_one_point = self.x.shape == self.score.shape == (1,)
        if is_one_point and 0 <= self.x[0] < math.inf and math.isfinite(self.score[0]):
            return  # final scores come by the ten thousand
        where = self.origin.path or f"{self.algorithm} on {self.task}, run {self.run}"
        if self.x.ndim != 1 or self.x.shape != self.score.shape or not self.x.size:
            raise InputError("a curve needs one score for each x, and at least one", "", where)
        if not (np.isfinite(self.x).all() and np.isfinite(self.score).all()):
            raise InputError("a curve cannot hold NaN or infinity", "Use rlgauge.read.", where)
        if self.x[0] < 0 or (self.x[1:] <= self.x[:-1]).any():
            raise InputError("x must rise from 0 or above", "Use rlgauge.read.", where)

    def run_cells(self) -> dict[str, object]:
        """What is stated of the run, as the optional cells of a table."""
        name = {"name": self.protocol.name} if self.protocol.name else {}
        protocol = name | self.protocol.stated()
        cells = {
            "returns": None if self.returns == "unknown" else self.returns,
            "benchmark": self.benchmark,
            "reference": self.reference,
            "summary_runs": self.summary_runs,
            "summary_tasks": self.summary_tasks,
            "protocol": json.dumps(protocol) if protocol else None,
            "precision": json.dumps(asdict(self.precision)) if self.precision else None,
            "spread": json.dumps(asdict(self.spread)) if self.spread else None,
            "counter": self.axis.counter,
            "field": self.origin.y_field if "success" in str(self.origin.y_field).lower() else None,
            "band_is_interval": 1 if self.band_is_interval else None,
        }
        return {name: cell for name, cell in cells.items() if cell is not None}

    @property
    def axis(self) -> Axis:
        """What x counts, with the name of its field if that is all that is known."""
        is_unknown = self.unit in (Unit.AS_LOGGED, Unit.TIME)
        return Axis(self.unit, self.origin.x_field if is_unknown else None)


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """Learning curves with their units, protocols and origins. `rlgauge.read` makes them.

    Attributes:
        curves: One item per run, with `algorithm`, `task`, `run`, `x`, `score`, `unit`,
            `returns` and `protocol`. Iterating over `Curves` gives them too.
        diagnostics: The warnings and notes as records: `code`, `severity`, `subjects`, `remedy`.
        inputs: The name and SHA-256 of each file read.
        all_algorithms: Every algorithm that was seen, selected or not.
    """

    curves: Sequence[Curve]
    diagnostics: tuple[Diagnostic, ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()
    all_algorithms: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Curve]:
        return iter(self.curves)

    def __len__(self) -> int:
        return len(self.curves)

    def __repr__(self) -> str:
        return (
            f"<Curves: {counted(len(self), 'run')} of {listing(self.algorithms)}"
            f" on {listing(self.tasks)}>"
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        """What a reviewer would object to, and every row that was left out."""
        return tuple(warnings_of(self.diagnostics))

    @property
    def notes(self) -> tuple[str, ...]:
        """Choices made while reading, such as which column was taken and why."""
        return tuple(notes_of(self.diagnostics))

    @property
    def algorithms(self) -> list[str]:
        """The algorithms, in the order first seen."""
        return list(dict.fromkeys(curve.algorithm for curve in self))

    @property
    def tasks(self) -> list[str]:
        """The tasks, in the order first seen."""
        return list(dict.fromkeys(curve.task for curve in self))

    def to_frame(self) -> "pl.DataFrame":
        """One tidy table: algorithm, task, run, x, score, unit, and any optional columns."""
        import polars as pl

        def table(curve: Curve) -> pl.DataFrame:
            low, high = curve.band or (None, None)
            columns = {
                "algorithm": curve.algorithm,
                "task": curve.task,
                "run": curve.run,
                "x": curve.x,
                "score": curve.score,
                "unit": curve.unit.value,
                **curve.run_cells(),
                "band_low": low,
                "band_high": high,
                "episode_frames": curve.episode_frames,
                "bridged": curve.bridged,
            }
            return pl.DataFrame({name: v for name, v in columns.items() if v is not None})

        return pl.concat([table(curve) for curve in self], how="diagonal")


def merge_curves(parts: Iterable[Curves]) -> Curves:
    """Several readings as one."""
    parts = list(parts)
    return Curves(
        tuple(curve for part in parts for curve in part),
        tuple(dict.fromkeys(item for part in parts for item in part.diagnostics)),
        tuple(dict.fromkeys(item for part in parts for item in part.inputs)),
        tuple(dict.fromkeys(name for part in parts for name in part.all_algorithms)),
    )


def group_curves(curves: Iterable[Curve]) -> dict[str, dict[str, list[Curve]]]:
    """Runs by algorithm, then by task, in the order first seen."""
    groups: dict[str, dict[str, list[Curve]]] = {}
    for curve in curves:
        groups.setdefault(curve.algorithm, {}).setdefault(curve.task, []).append(curve)
    return groups
