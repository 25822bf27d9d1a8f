"""The benchmarks: their tasks, their standard levels and what decides comparability."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from rlgauge.model.arguments import one_of
from rlgauge.model.protocol import Protocol
from rlgauge.suites.tasks import ATARI_26, ATARI_57, DMC_28, GYM_LOCOMOTION, Family

AGGREGATES = ("median", "mean", "iqm")
"""A suite's own task is named after its aggregate."""

DECIDING_FIELDS: dict[Family, tuple[str, ...]] = {
    "atari": ("starts", "sticky_actions", "cap_frames", "action_set"),
    "gym": ("env_version",),
    "dmc": ("observation",),
}


@dataclass(frozen=True)
class Level:
    """A standard score to reach; `name` is the baseline that it comes from, if any."""

    score: float
    name: str | None = None


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A suite of tasks.

    Attributes:
        levels: The standard levels of each task that has any, in the order of Dorner (2021).
        protocol: What the suite itself fixes.
        budget_frames: The training budget, where the suite is defined by one.
    """

    name: str
    title: str
    family: Family
    tasks: tuple[str, ...]
    levels: Mapping[str, tuple[Level, ...]]
    protocol: Protocol = field(default_factory=Protocol)
    budget_frames: int | None = None

    @property
    def deciding_fields(self) -> tuple[str, ...]:
        """The protocol fields on which two results must agree to be comparable."""
        return DECIDING_FIELDS[self.family]


def _levels(*scores: float) -> tuple[Level, ...]:
    return tuple(Level(float(score)) for score in scores)


# The peak of each baseline's own median curve in figure 1 of arXiv 1710.02298v1, in percent.
_CURVE_PEAKS = (
    Level(44.23, "DQN"),
    Level(104.45, "DDQN"),
    Level(129.55, "Dueling"),
    Level(137.33, "C51"),
)
_GYM_LEVELS = {
    "Walker2d": _levels(1000, 3000),
    "HalfCheetah": _levels(2000, 6000),
    "Humanoid": _levels(2000, 6000),
    "Hopper": _levels(1000, 3000),
    "Ant": _levels(1000, 3000),
}
DMC_LEVELS = _levels(400, 600, 800)
"""Every Control Suite task scores from 0 to 1,000, so these serve for any of them."""
_DMC_STUDY = dict.fromkeys(
    ("walker-walk", "cheetah-run", "ball_in_cup-catch", "finger-spin"), DMC_LEVELS
)

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        Benchmark("atari-57", "Atari, 57 games", "atari", ATARI_57, {"median": _CURVE_PEAKS}),
        Benchmark(
            "atari-100k",
            "Atari 100k",
            "atari",
            ATARI_26,
            {"median": _levels(25, 50, 100)},
            budget_frames=400_000,
        ),
        Benchmark("gym-mujoco", "Gym MuJoCo", "gym", GYM_LOCOMOTION, _GYM_LEVELS),
        Benchmark(
            "dmc-pixels",
            "Control Suite, pixels",
            "dmc",
            DMC_28,
            _DMC_STUDY,
            Protocol(observation="pixels"),
        ),
        Benchmark(
            "dmc-states",
            "Control Suite, states",
            "dmc",
            DMC_28,
            _DMC_STUDY,
            Protocol(observation="states"),
        ),
    )
}


def get_benchmark(name: object) -> Benchmark:
    """Look a benchmark up by name."""
    return BENCHMARKS[one_of(name, BENCHMARKS, "benchmark")]


def aggregates_named(text: str) -> list[str]:
    """The aggregates that a label speaks of, the most telling first: all are means over runs."""
    words = re.findall(r"[a-z]+", re.sub(r"inter-?quartile( mean)?", "iqm", text.casefold()))
    return [name for name in ("iqm", "median", "mean") if name in words]
