"""`measure` on a whole Atari suite, against rliable's sample-efficiency curve; start-up time."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import PEER_PYTHON, peak_megabytes, report, seconds

import rlgauge
from rlgauge.model.curves import Curve, Curves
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
start = time.perf_counter()
library.get_interval_estimates({"agent": scores}, curve, reps=int(sys.argv[3]))
print(time.perf_counter() - start)
"""


def suite(checkpoints):
    """The same simulated runs twice: as rliable's normalised array, and as raw curves."""
    generator = np.random.default_rng(0)
    games = choose_reference(None).scores
    x = np.linspace(0, 2e8, checkpoints + 1)[1:]
    pace = generator.lognormal(17.5, 0.6, (1, len(games), 1)) * generator.lognormal(
        0, 0.2, (RUNS, len(games), 1)
    )
    normalised = 2 * (1 - np.exp(-x / pace)) + generator.normal(0, 0.1, (RUNS, len(games), x.size))
    curves = [
        Curve(
            algorithm="agent",
            task=game,
            run=str(run),
            x=x,
            score=random + normalised[run, index] * (human - random),
            unit=Unit.FRAMES,
        )
        for index, (game, (random, human)) in enumerate(games.items())
        for run in range(RUNS)
    ]
    return normalised, Curves(curves)


def ours(curves, aggregate):
    return seconds(lambda: rlgauge.measure(curves, score=100, aggregate=aggregate, reps=REPS))


def started(*arguments):
    return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True), repeats=10)


if __name__ == "__main__":
    normalised, curves = suite(CHECKPOINTS)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "scores.npy", normalised)
        for aggregate in ("median", "iqm"):
            peer = subprocess.check_output([PEER_PYTHON, "-c", PEER, path, aggregate, str(REPS)])
            name = f"57 x 5 x 200, 2,000 replicates, {aggregate}: times faster than rliable"
            report(name, float(peer) / ours(curves, aggregate), at_least=50)
    report("peak memory, MB", peak_megabytes(), at_most=500)
    tenfold = ours(suite(10 * CHECKPOINTS)[1], "median") / ours(curves, "median")
    report("time for ten times the data", tenfold, at_most=12)
    command = str(Path(sys.executable).with_name("rlgauge"))
    start = started(command, "--help") / started(sys.executable, "-c", "import pandas")
    report("rlgauge --help over import pandas", start, at_most=1)
