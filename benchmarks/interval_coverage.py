"""How often the 95% intervals of `measure` and `compare` hold the truth, in a seeded simulation.

Runs follow a logistic curve from 0 to 1,000 over 100 checkpoints. They differ in speed
(log-normal, 25%) and in final score (10%), and each evaluation has its own noise (SD 100). The
truth is where the mean over all possible runs reaches 600, found by quadrature.
"""

import sys
from dataclasses import replace

import numpy as np
from harness import DATA

import rlgauge
from rlgauge.analysis.compare import compare_series, rival_from
from rlgauge.analysis.measure import Method, measure_series
from rlgauge.analysis.series import make_series
from rlgauge.model.curves import Curve, group_curves
from rlgauge.stats.crossing import RULES
from rlgauge.suites.references import choose_reference

X = np.arange(101) * 1e4
SCORE = 600.0
SPEED_SD, CEILING_SD, NOISE_SD = 0.25, 0.1, 100.0


def shape(x, midpoint):
    return 1000 / (1 + np.exp(-4 * (x / midpoint - 1)))


def simulate(generator, runs, midpoint=3e5, task="task", noise=NOISE_SD):
    return [
        Curve(
            algorithm="agent",
            task=task,
            run=str(run),
            x=X,
            score=shape(X, midpoint * generator.lognormal(0, SPEED_SD))
            * generator.normal(1, CEILING_SD)
            + generator.normal(0, noise, X.size),
        )
        for run in range(runs)
    ]


def truth(midpoints=(3e5,)):
    """The crossing of the median, over tasks, of each task's true mean curve."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(41)
    x = np.linspace(0, X[-1], 5001)
    means = [
        shape(x[:, None], midpoint * np.exp(SPEED_SD * nodes)) @ weights / weights.sum()
        for midpoint in midpoints
    ]
    return np.interp(SCORE, np.median(means, axis=0), x)


def crossing(curves, rule, seed, aggregate=None):
    series = make_series(curves, aggregate=aggregate)
    return measure_series(series, [SCORE], Method(rule=rule, seed=seed, reps=400))[0].crossing


def interval(found):
    return found.low, found.high or np.inf


def task_coverage(rule, runs, trials, noise=NOISE_SD):
    """The share of intervals that hold the truth, and the median error of the estimate."""
    generator, true = np.random.default_rng(runs), truth()
    found = [crossing(simulate(generator, runs, noise=noise), rule, i) for i in range(trials)]
    held = [low <= true <= high for low, high in map(interval, found)]
    return np.mean(held), np.median([(item.samples or np.inf) / true - 1 for item in found])


def suite_coverage(rule, runs, trials, tasks=26):
    generator = np.random.default_rng(runs)
    midpoints = 3e5 * np.exp(np.linspace(-1, 1, tasks))
    true, held = truth(midpoints), []
    for trial in range(trials):
        curves = [c for i, m in enumerate(midpoints) for c in simulate(generator, runs, m, str(i))]
        low, high = interval(crossing(curves, rule, trial, "median"))
        held.append(low <= true <= high)
    return np.mean(held)


def ratio_coverage(rule, runs, trials):
    generator, true, held = np.random.default_rng(runs), truth() / truth([2e5]), []
    for trial in range(trials):
        slow, fast = (make_series(simulate(generator, runs, m)) for m in (3e5, 2e5))
        method = Method(rule=rule, seed=trial, reps=400)
        ratio = compare_series(fast, rival_from(slow), [SCORE], method)[0].ratio
        low, high = ratio.low or 0, ratio.high or np.inf
        held.append(low <= true <= high)
    return np.mean(held)


def real_coverage(aggregate, runs, trials):
    """DreamerV2's Atari runs as the population: they are skewed, as simulated ones are not."""
    found = rlgauge.read(DATA / "atari/dreamerv2/atari-dreamerv2.json.gz", algorithm="dreamerv2")
    x = np.arange(1, 48) * 4e6
    games = [
        [
            replace(run, x=x, score=np.interp(x, run.x, run.score))
            for run in game
            if run.x[-1] > x[-1]
        ]
        for game in group_curves(found)["dreamerv2"].values()
    ]
    levels = [300, 500, 700] if aggregate == "mean" else [50, 100, 150]

    def crossings(chosen):
        pooled = [run for game in chosen for run in game]
        series = make_series(pooled, aggregate=aggregate, reference=choose_reference(None))
        return [
            m.crossing for m in measure_series(series, levels, Method(rule="monotone", reps=200))
        ]

    generator, true, held = np.random.default_rng(runs), crossings(games), []
    for _ in range(trials):
        drawn = crossings(
            [[game[i] for i in generator.integers(len(game), size=runs)] for game in games]
        )
        for (low, high), whole in zip(map(interval, drawn), true, strict=True):
            held.append(low <= whole.samples <= high)
    return np.mean(held)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"{trials} trials\n| Rule | Runs | One task | Median error | 26 tasks | Ratio |")
    print("|---|---:|---:|---:|---:|---:|")
    for rule in RULES:
        for runs in (3, 5, 10):
            held, error = task_coverage(rule, runs, trials)
            others = suite_coverage(rule, runs, trials), ratio_coverage(rule, runs, trials)
            print(
                f"| `{rule}` | {runs} | {held:.1%} | {error:+.1%} | {others[0]:.1%}"
                f" | {others[1]:.1%} |",
                flush=True,
            )
    for aggregate in ("median", "iqm", "mean") if DATA.is_dir() else ():
        shares = (f"{real_coverage(aggregate, runs, trials // 5):.1%}" for runs in (3, 5, 10))
        print(f"DreamerV2, {aggregate}, with 3, 5 and 10 runs: {', '.join(shares)}", flush=True)
