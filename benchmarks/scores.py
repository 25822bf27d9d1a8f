"""Final scores: speed per replicate against rliable, and memory at 500,000 replicates."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import PEER_PYTHON, peak_megabytes, report, seconds

from rlgauge.stats import improvement, profiles
from rlgauge.stats.aggregates import AGGREGATES
from rlgauge.stats.stratified import Sample, estimate_aggregates
from rlgauge.suites.tasks import ATARI_26

REPS = 50_000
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


def main() -> None:
    generator = np.random.default_rng(0)
    levels = generator.lognormal(3.7, 1, size=26)
    scores = levels * generator.lognormal(0, 0.4, size=(2, 10, 26))
    ours, theirs = (Sample(list(side.T)) for side in scores)

    def aggregates() -> None:
        for estimate in estimate_aggregates(ours, list(AGGREGATES), REPS, generator).values():
            estimate.interval()

    def probability() -> None:
        chance = improvement.probability_of_improvement(ours, theirs, REPS, generator)
        improvement.probability_interval(chance, 260)

    def profile() -> None:
        profiles.profile_band(ours, THRESHOLDS, REPS, generator)

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / name for name in ("a.json", "b.json")]
        for path, side in zip(paths, scores, strict=True):
            path.write_text(json.dumps(dict(zip(ATARI_26, side.T.tolist(), strict=True))))
        command = [sys.executable, "-m", "rlgauge", "scores", *paths, "--normalised", "percent"]
        subprocess.run([*command, "--reps", "500k", "--json"], check=True, capture_output=True)
        megabytes = peak_megabytes(resource.RUSAGE_CHILDREN)
        np.save(array := Path(folder) / "scores.npy", scores)
        peer = json.loads(subprocess.check_output([PEER_PYTHON, "-c", PEER, array]))

    cases = (("four aggregates", aggregates, 50), ("probability of improvement", probability, 500))
    for (name, work, target), cost in zip((*cases, ("profile", profile, 50)), peer, strict=True):
        ratio = cost / (seconds(work, clock=time.process_time) / REPS)
        report(f"scores, 26 games x 10 runs, {name}: times rliable", ratio, at_least=target)
    report("scores, two algorithms, 500,000 replicates: peak MB", megabytes, at_most=500)


if __name__ == "__main__":
    main()
