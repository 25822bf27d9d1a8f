"""Final scores: speed against rliable, memory at the most replicates, and growth."""

import json
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from harness import PEER_PYTHON, peak_megabytes, report, seconds

import rlgauge
from rlgauge.stats import improvement, profiles
from rlgauge.stats.aggregates import AGGREGATES
from rlgauge.stats.stratified import Sample, estimate_aggregates
from rlgauge.suites.atari import SUBSETS

REPS = profiles.MOST_REPS
THRESHOLDS = np.linspace(0, 800, 81)

# The calls of rliable's own README. It prints CPU seconds per replicate.
PEER = """
import json, sys, time
import numpy as np
from rliable import library, metrics

ours, theirs = np.load(sys.argv[1]) / 100

def four(x):
    return np.array([metrics.aggregate_median(x), metrics.aggregate_iqm(x),
                     metrics.aggregate_mean(x), metrics.aggregate_optimality_gap(x)])

def per_replicate(call, reps):
    timings = []
    for _ in range(3):
        start = time.process_time()
        call(reps)
        timings.append(time.process_time() - start)
    return min(timings) / reps

print(json.dumps([
    per_replicate(lambda r: library.get_interval_estimates({"a": ours}, four, reps=r), 2000),
    per_replicate(lambda r: library.get_interval_estimates(
        {"a,b": (ours, theirs)}, metrics.probability_of_improvement, reps=r), 100),
    per_replicate(lambda r: library.create_performance_profile(
        {"a": ours}, np.linspace(0, 8, 81), reps=r), 1000),
]))
"""


def command_seconds(*arguments: object) -> float:
    """CPU seconds of the whole command, start-up included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "rlgauge", "scores", *map(str, arguments), "--json"]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def against_rliable(folder: Path) -> None:
    generator = np.random.default_rng(0)
    levels = generator.lognormal(3.7, 1, size=26)
    scores = levels * generator.lognormal(0, 0.4, size=(2, 10, 26))
    ours, theirs = (Sample(list(side.T)) for side in scores)

    # Percentile intervals, as rliable draws them; the default needs no replicates for the last two.
    def aggregates() -> None:
        for estimate in estimate_aggregates(ours, list(AGGREGATES), REPS, generator).values():
            estimate.interval("percentile")

    def probability() -> None:
        improvement.probability_of_improvement(ours, theirs, REPS, generator).interval("percentile")

    def profile() -> None:
        profiles.profile_band(ours, THRESHOLDS, REPS, generator, "percentile")

    paths = [folder / name for name in ("a.json", "b.json")]
    for path, side in zip(paths, scores, strict=True):
        path.write_text(json.dumps(dict(zip(SUBSETS["26"], side.T.tolist(), strict=True))))
    given = (*paths, "--normalised", "percent", "--reps")
    whole = min(command_seconds(*given, "500k") for _ in range(3))
    command_seconds(*given, "1M", "--interval", "percentile")
    megabytes = peak_megabytes(resource.RUSAGE_CHILDREN)
    np.save(array := folder / "scores.npy", scores)
    peer = json.loads(subprocess.check_output([PEER_PYTHON, "-c", PEER, array]))

    cases = (("four aggregates", aggregates, 50), ("probability of improvement", probability, 500))
    for (name, work, target), cost in zip((*cases, ("profile", profile, 50)), peer, strict=True):
        ratio = cost / (seconds(work, clock=time.process_time) / REPS)
        report(f"scores, 26 games x 10 runs, {name}: times rliable", ratio, at_least=target)
    # rliable is charged for the four aggregates alone, and the command for all that it does.
    ratio = 2 * 500_000 * peer[0] / whole
    report("scores, whole command, 500,000 replicates: times rliable", ratio, at_least=60)
    report("scores, two algorithms, 1,000,000 replicates: peak MB", megabytes, at_most=500)


def cost(folder: Path, algorithms: int = 2, tasks: int = 26, seeds: int = 10) -> np.ndarray:
    """CPU seconds and peak bytes from a table to the printed answer, without start-up."""
    generator = np.random.default_rng(0)
    rows = (
        f"a{algorithm},t{task},{seed},{generator.lognormal(3 + task % 3, 0.4)}\n"
        for algorithm in range(algorithms)
        for task in range(tasks)
        for seed in range(seeds)
    )
    (path := folder / "table.csv").write_text("algorithm,task,seed,score\n" + "".join(rows))

    def work() -> None:
        repr(rlgauge.scores(path))

    spent = seconds(work, clock=time.process_time)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([spent, peak])


def growth(folder: Path) -> None:
    for name, few in (("seeds", 100), ("tasks", 26), ("algorithms", 2), ("algorithms", 20)):
        spent, peak = cost(folder, **{name: 10 * few}) / cost(folder, **{name: few})
        report(f"scores, {10 * few:,} {name} over {few}: time", spent, at_most=12)
        report(f"scores, {10 * few:,} {name} over {few}: memory", peak, at_most=12)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        against_rliable(Path(scratch))
        growth(Path(scratch))
