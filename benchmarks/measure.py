"""`measure` and `compare`: speed beside rliable's curve, growth with the input, and start-up."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from harness import PEER_PYTHON, peak_megabytes, report, seconds

import rlgauge
from rlgauge.model.curves import Curve, Curves, merge_curves
from rlgauge.model.units import Unit
from rlgauge.suites.references import choose_reference

RUNS, CHECKPOINTS, REPS = 5, 200, 2000
# The call in rliable's README, for either aggregate.
PEER = """
import sys, time
import numpy as np
from rliable import library, metrics
scores = np.load(sys.argv[1])
aggregate = getattr(metrics, "aggregate_" + sys.argv[2])
curve = lambda s: np.array([aggregate(s[..., frame]) for frame in range(s.shape[-1])])
start = time.process_time()
library.get_interval_estimates({"agent": scores}, curve, reps=int(sys.argv[3]))
print(time.process_time() - start)
"""


def suite(checkpoints, runs=RUNS, algorithm="agent", seed=0):
    """The same simulated runs twice: as rliable's normalised array, and as raw curves."""
    generator = np.random.default_rng(seed)
    games = choose_reference(None).scores
    x = np.linspace(0, 2e8, checkpoints + 1)[1:]
    pace = generator.lognormal(17.5, 0.6, (1, len(games), 1)) * generator.lognormal(
        0, 0.2, (runs, len(games), 1)
    )
    normalised = 2 * (1 - np.exp(-x / pace)) + generator.normal(0, 0.1, (runs, len(games), x.size))
    curves = [
        Curve(
            algorithm=algorithm,
            task=game,
            run=str(run),
            x=x,
            score=random + normalised[run, index] * (human - random),
            unit=Unit.FRAMES,
        )
        for index, (game, (random, human)) in enumerate(games.items())
        for run in range(runs)
    ]
    return normalised, Curves(curves)


def scattered(seeds=5, tasks=1, points=100, algorithms=2):
    """Runs that are each logged at their own x, as episodes are."""
    generator = np.random.default_rng(0)

    def run(algorithm, task, seed):
        x = (np.arange(points) + generator.uniform(0.01, 1, points)) * 1e7 / points
        score = 1000 * x / (x + 2e6 * (1 + algorithm / 10)) + generator.normal(0, 30, points)
        names = {"algorithm": f"a{algorithm}", "task": f"t{task}", "run": str(seed)}
        return Curve(x=x, score=score, unit=Unit.FRAMES, **names)

    return Curves([run(*place) for place in np.ndindex(algorithms, tasks, seeds)])


def cpu_seconds(work, repeats=3):
    return seconds(work, repeats, time.process_time)


def megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def against_rliable():
    normalised, curves = suite(CHECKPOINTS)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "scores.npy", normalised)
        for aggregate in ("median", "iqm"):
            peer = subprocess.check_output([PEER_PYTHON, "-c", PEER, path, aggregate, str(REPS)])
            ours = partial(rlgauge.measure, curves, score=100, aggregate=aggregate, reps=REPS)
            name = f"57 x 5 x 200, 2,000 replicates, {aggregate}: times faster than rliable"
            report(name, float(peer) / cpu_seconds(ours), at_least=50)


def speed_up():
    both = merge_curves(suite(CHECKPOINTS, 10, name, seed)[1] for seed, name in enumerate("AB"))
    compared = cpu_seconds(partial(rlgauge.compare, both, against="B"))
    measured = cpu_seconds(partial(rlgauge.measure, both))
    report("speed-up of 57 x 10 x 200 over measure on the same", compared / measured, at_most=3)
    report("peak memory, MB", peak_megabytes(), at_most=500)


def growth():
    # A ranking of k makes k - 1 comparisons, so from 3 algorithms to 30 is 14.5 times the work.
    commands = {"measure": partial(rlgauge.measure, score=500), "compare": rlgauge.compare}
    for size, small in {"seeds": 50, "tasks": 3, "points": 1000, "algorithms": 10}.items():
        inputs = [scattered(**{size: count}) for count in (small, 10 * small)]
        for name, command in commands.items():
            for what, cost in (("time", cpu_seconds), ("memory", megabytes)):
                less, more = (cost(partial(command, curves)) for curves in inputs)
                report(f"{name}: {what} for ten times the {size}", more / less, at_most=12)
    few = partial(rlgauge.measure, scattered(algorithms=1, points=20), score=500)
    less, more = (megabytes(partial(few, reps=reps)) for reps in (10**5, 10**6))
    report("measure: memory for a million replicates, the most allowed, MB", more, at_most=100)
    report("measure: memory for ten times the replicates", more / less, at_most=12)


def start_up():
    def started(*arguments):
        return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True), 10)

    command = str(Path(sys.executable).with_name("rlgauge"))
    start = started(command, "--help") / started(sys.executable, "-c", "import pandas")
    report("rlgauge --help over import pandas", start, at_most=1)


if __name__ == "__main__":
    for part in (against_rliable, speed_up, growth, start_up):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
