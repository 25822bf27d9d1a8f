"""Public sets of 8 to 10 real runs a task, which stand in for all the runs that could be made."""

from dataclasses import replace
from functools import cache

import numpy as np
from harness import DATA

import rlgauge
from rlgauge.model.curves import Curve
from rlgauge.model.groups import grouped
from rlgauge.model.units import Unit
from rlgauge.stats.crossing import monotone_fit

SOURCES = {
    "MR.Q, Gym": ("control/mrq/results/gym_results.txt.gz", {}),
    "MR.Q, pixels": ("control/mrq/results/dmc-visual_results.txt.gz", {}),
    "DR.Q": ("later/control/dr-q/drq.csv.gz", {}),
    "FoG": ("later/control/dr-q/fog.csv.gz", {}),
    "TD3": ("control/td3-2018-06", {"x_multiplier": 5000}),
    "CrossQ": ("control/simbav2/results/baseline/crossq.csv.gz", {}),
    "SimbaV2": ("control/simbav2/results/simbaV2_utd2.csv.gz", {}),
    "DreamerV2": ("atari/dreamerv2/atari-dreamerv2.json.gz", {"algorithm": "dreamerv2"}),
}
_LEAST_RUNS = 8


@cache
def population(name: str) -> dict[str, list[Curve]]:
    """The whole runs of each task on which the mean rises by over three standard errors."""
    path, options = SOURCES[name]
    curves = rlgauge.read(DATA / path, **options)
    by_task = grouped(curves, lambda run: run.task)
    found = {}
    for task, runs in by_task.items():
        x = max((run.x for run in runs), key=len)
        x = np.where(x > 1, x, 0)[x <= np.quantile([run.x[-1] for run in runs], 0.25)]
        scores = np.array([np.interp(x, r.x, r.score) for r in runs if r.x[-1] >= x[-1]])
        fit = monotone_fit(scores.mean(axis=0))[0]
        if (
            len(scores) >= _LEAST_RUNS
            and np.ptp(fit) > 3 * scores.std(0).mean() / len(scores) ** 0.5
        ):
            found[task] = [
                Curve(algorithm="A", task=task, run=str(i), x=x, score=score, unit=Unit.FRAMES)
                for i, score in enumerate(scores)
            ]
    return found


def levels(runs: list[Curve]) -> list[float]:
    """50, 75 and 90% of the way up the mean curve."""
    fit = monotone_fit(np.mean([run.score for run in runs], axis=0))[0]
    return [fit[0] + share * np.ptp(fit) for share in (0.5, 0.75, 0.9)]


def thinned(runs: list[Curve], step: int) -> list[Curve]:
    """With every `step`th evaluation."""
    kept = np.cumsum(runs[0].x > 0) % step == 0
    return [replace(run, x=run.x[kept], score=run.score[kept]) for run in runs]


def stretched(runs: list[Curve], factor: float) -> list[Curve]:
    """That many times slower, and cut at the same budget."""
    kept = factor * runs[0].x <= runs[0].x[-1]
    return [replace(run, x=factor * run.x[kept], score=run.score[kept]) for run in runs]


def mean_only(runs: list[Curve]) -> list[Curve]:
    """Their mean, with no word on how many they were."""
    return [replace(runs[0], score=np.mean([run.score for run in runs], axis=0), summary_runs=0)]


def two_sides(runs: list[Curve], seeds: int, generator) -> tuple[list[Curve], list[Curve]]:
    """Disjoint seeds where there are enough, and else seeds drawn with replacement."""
    drawn = generator.choice(len(runs), 2 * seeds, replace=2 * seeds > len(runs))
    return [runs[i] for i in drawn[:seeds]], [
        replace(runs[i], algorithm="B") for i in drawn[seeds:]
    ]
