"""How right `measure` and `compare` are with no options, with real runs as the population.

    python benchmarks/interval_coverage.py [PART...] [--trials N]

A trial draws a task and some of its runs. The truth is what all of the task's runs give.
"""

import argparse
import math
from dataclasses import replace

import numpy as np
from harness import DATA
from real_runs import SOURCES, levels, mean_only, population, stretched, thinned, two_sides

from rlgauge.analysis.averaging import make_series
from rlgauge.analysis.compare import compare_series, rival_from
from rlgauge.analysis.measure import Method, measure_series
from rlgauge.analysis.ranking import rank_series
from rlgauge.analysis.speedup import speed_up_of
from rlgauge.model.crossing import Status
from rlgauge.model.groups import grouped
from rlgauge.stats.crossing import monotone_fit
from rlgauge.stats.seed_plan import LOOKS
from rlgauge.suites.references import choose_reference

SEEDS = (3, 5, 10)
METHOD = Method(reps=400)  # fewer than the default, for speed; it only adds noise
OTHER_SIDES = {
    "Itself": (lambda runs: runs, 1),
    "Itself, evaluated a tenth as often": (lambda runs: thinned(runs, 10), 1),
    "Itself, known by its mean": (mean_only, 1),
    "Stretched by 2": (lambda runs: stretched(runs, 2), 2),
}


def speed_up(ours, theirs, **scale):
    """As `compare` gives it for these tasks, if it knows no more of them than `scale`."""
    sides = (grouped(side, lambda run: run.task).values() for side in (ours, theirs))
    series = ([make_series(runs, **scale) for runs in side] for side in sides)
    return speed_up_of(list(zip(*series, strict=True)))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" + "|---:" * (len(cells) - 1) + "|")


def summary(found):
    """From rows of (estimate, low, high) over the truth: the median estimate, the share of
    intervals that hold the truth, their median width as high / low, and the share that are open."""
    value, low, high = np.array(found, dtype=float).T
    low, high = np.nan_to_num(low), np.where(np.isnan(high), np.inf, high)
    with np.errstate(divide="ignore"):
        width = high / low
    held = np.mean((low <= 1 + 1e-9) & (high >= 1 - 1e-9))
    return np.nanmedian(value), held, np.median(width), np.isinf(width).mean()


def width_text(width):
    return "open" if math.isinf(width) else f"{width:.2f}"


def over(truth, *values):
    return [None if value is None else value / truth for value in values]


def crossing_trials(tasks, seeds, trials, change, generator):
    found, truths = [], {}
    for _ in range(trials):
        runs = tasks[index := generator.integers(len(tasks))]
        if index not in truths:
            truths[index] = measure_series(make_series(runs), levels(runs), METHOD)
        drawn = change([runs[i] for i in generator.integers(len(runs), size=seeds)])
        measured = measure_series(make_series(drawn), levels(runs), METHOD)
        found += [
            over(true.crossing.samples, c.samples or math.inf, c.low, c.high)
            for true, c in zip(truths[index], (m.crossing for m in measured), strict=True)
            if true.crossing.status is Status.REACHED
        ]
    return found


def crossings(trials):
    """One task. Twenty and ten evaluations are one in 50k and 100k frames, in a run of 1M."""
    header("Crossing", "Seeds", "Median error", "Holds", "Worst set", "Width", "Open")
    for label, change in {
        "As evaluated": lambda runs: runs,
        "20 evaluations": lambda runs: thinned(runs, max(runs[0].x.size // 20, 1)),
        "10 evaluations": lambda runs: thinned(runs, max(runs[0].x.size // 10, 1)),
        "Known by its mean": mean_only,
    }.items():
        for seeds in SEEDS:
            generator = np.random.default_rng(seeds)
            sets = [
                crossing_trials([*population(name).values()], seeds, 3 * trials, change, generator)
                for name in SOURCES
            ]
            value, held, width, unbounded = summary([item for found in sets for item in found])
            worst = min(summary(found)[1] for found in sets)
            cells = f"{value - 1:+.1%}", f"{held:.1%}", f"{worst:.1%}", width_text(width)
            row(label, seeds, *cells, f"{unbounded:.0%}")


def aggregates(trials):
    """DreamerV2 over Atari."""
    games, table = list(population("DreamerV2").values()), choose_reference(None)
    games = [thinned([replace(r, x=r.x[:160], score=r.score[:160]) for r in g], 4) for g in games]
    header("Aggregate", "Seeds", "Median error", "Holds", "Width")
    for label in ("median", "iqm", "mean", "median, known by its mean"):
        aggregate, *hidden = label.split(", ")
        scores = [300, 500, 700] if aggregate == "mean" else [50, 100, 150]

        def measured(runs, aggregate=aggregate, scores=scores, hidden=()):
            series = make_series(runs, aggregate=aggregate, reference=table)
            if hidden:
                series = make_series([replace(series.as_curve(reps=2), band=None)])
            return [m.crossing for m in measure_series(series, scores, METHOD)]

        truths = measured([run for game in games for run in game])
        for seeds in SEEDS:
            generator, found = np.random.default_rng(seeds), []
            for _ in range(trials):
                runs = [g[i] for g in games for i in generator.integers(len(g), size=seeds)]
                for true, c in zip(truths, measured(runs, hidden=hidden), strict=True):
                    found.append(over(true.samples, c.samples or math.inf, c.low, c.high))
            value, held, width, _ = summary(found)
            row(label, seeds, f"{value - 1:+.1%}", f"{held:.1%}", width_text(width))


def _tasks(name, count, generator):
    """Tasks with enough evaluations to be thinned to a tenth."""
    tasks = [runs for runs in population(name).values() if runs[0].x.size > 20]
    return [tasks[i] for i in generator.permutation(len(tasks))[:count]]


def _ratio_table(title, trials, ratio_of):
    header(title, "Seeds", "Median ratio", "Misses", "Width", "Open")
    for label, (change, truth) in OTHER_SIDES.items():
        for seeds in SEEDS:
            generator = np.random.default_rng(seeds)
            ratios = [ratio_of(n, seeds, change, generator) for n in SOURCES for _ in range(trials)]
            value, held, width, unbounded = summary(
                [over(truth, r.value, r.low, r.high) for r in ratios]
            )
            cells = f"{truth * value:.3f}", f"{1 - held:.1%}", width_text(width), f"{unbounded:.0%}"
            row(label, seeds, *cells)


def _speed_up_over(count):
    def ratio(name, seeds, change, generator):
        sides = [two_sides(runs, seeds, generator) for runs in _tasks(name, count, generator)]
        ours = [run for side, _ in sides for run in side]
        return speed_up(ours, [run for _, side in sides for run in change(side)]).ratio

    return ratio


def speed_ups(trials):
    _ratio_table("Speed-up, one task", trials, _speed_up_over(1))


def suite_speed_ups(trials):
    _ratio_table("Speed-up, 5 to 10 tasks", trials // 2, _speed_up_over(10))


def at_a_score(trials):
    """At half of the rise."""

    def ratio(name, seeds, change, generator):
        (runs,) = _tasks(name, 1, generator)
        ours, theirs = two_sides(runs, seeds, generator)
        rival = rival_from(make_series(change(theirs)))
        return compare_series(make_series(ours), rival, levels(runs)[:1], METHOD)[0].ratio

    _ratio_table("Ratio at a score", trials, ratio)


def many_looks(trials):
    """False alarms where there is no difference: five equal algorithms, and adding seeds."""
    generator, ranked, stopped = np.random.default_rng(0), [], []
    for name in [*SOURCES] * (trials // 2):
        (runs,) = _tasks(name, 1, generator)
        sides = {
            side: [replace(runs[i], algorithm=side) for i in generator.integers(len(runs), size=10)]
            for side in "ABCDE"
        }
        ranks = rank_series({side: [make_series(drawn[:5])] for side, drawn in sides.items()})
        ranked.append(not all(rank.tied_with_best for rank in ranks))
        looks = ((speed_up(sides["A"][:n], sides["B"][:n]).p, below) for n, below in LOOKS.items())
        stopped.append(any(p is not None and p < below for p, below in looks))
    print(f"\nOne of five equal algorithms is set apart from the best: {np.mean(ranked):.1%}")
    print(f"The plan for adding seeds finds a difference where none is: {np.mean(stopped):.1%}")


def seed_spread(_):
    """The figures of `stats/typical.py`: root mean squares over each set's tasks."""
    header("One run's deviation", "Speed", "Level", "Area")
    for name in SOURCES:
        found = []
        for runs in population(name).values():
            x, scores = runs[0].x[1:], np.array([run.score for run in runs])
            fits = np.array([monotone_fit(score)[0] for score in scores])
            start, rise = fits[:, 0].mean(), np.ptp(fits.mean(axis=0))
            half_way = x[(fits[:, 1:] >= (start + fits[:, -1:]) / 2).argmax(axis=1)]
            area = np.trapezoid(scores[:, 1:], np.log(x)) / np.log(x[-1] / x[0])
            found.append(np.var([np.log(half_way), fits[:, -1] / rise, area / rise], 1, ddof=1))
        row(name, *(f"{value:.2f}" for value in np.sqrt(np.mean(found, axis=0))))


PARTS = (crossings, aggregates, speed_ups, suite_speed_ups, at_a_score, many_looks, seed_spread)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in PARTS))
    parser.add_argument("--trials", type=int, default=60, help="for each set of runs and row")
    asked = parser.parse_args()
    if not DATA.is_dir():
        parser.exit(message=f"Skipped: the public runs are not in {DATA}. Set RLGAUGE_DATA.\n")
    for part in PARTS:
        if part.__name__ in asked.parts or not asked.parts:
            part(asked.trials)
