import numpy as np
import pytest
from interval_coverage import crossing_trials, summary
from made_up import curve

X = np.arange(51) * 2e4


@pytest.mark.parametrize(("seeds", "step"), [(3, 1), (10, 1), (10, 10)])
def test_intervals_hold_the_true_crossing_and_say_something(seeds, step):
    generator = np.random.default_rng(0)
    halves = 3e5 * generator.lognormal(0, 0.2, (200, 1))
    scores = 1000 / (1 + np.exp(-6 * (X / halves - 1))) + generator.normal(0, 50, (200, X.size))
    runs = [curve(score, X, run=run) for run, score in enumerate(scores)]

    def thinned(drawn):
        return [curve(run.score[::step], X[::step]) for run in drawn]

    error, held, width, _ = summary(crossing_trials([runs], seeds, 120, thinned, generator))
    assert held >= 0.92 and width < {3: 3, 10: 1.4}[seeds] * (2 if step > 1 else 1)
    assert step > 1 or error == pytest.approx(1, abs=0.03)
