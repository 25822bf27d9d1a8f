import numpy as np
import pytest
from scipy import stats

from rlgauge.stats import suite


@pytest.mark.parametrize("aggregate", ["median", "mean", "iqm"])
def test_replicates_against_a_plain_loop(aggregate):
    generator = np.random.default_rng(1)
    blocks = [generator.normal(size=(4, 6)) for _ in range(6)]
    if aggregate != "iqm":
        blocks[0][:, 4:] = blocks[1][0, 5] = np.nan
    draws = suite.draw_runs(blocks, 9, generator)
    found = np.concatenate(list(suite.suite_curves(blocks, draws, aggregate)))
    for rep, point in np.ndindex(found.shape):
        taken = [block[drawn[rep], point] for block, drawn in zip(blocks, draws, strict=True)]
        means = [np.nanmean(scores) for scores in taken if not np.isnan(scores).all()]
        pooled = stats.trim_mean(np.ravel(taken), 0.25)
        expected = {"median": np.median(means), "mean": np.mean(means), "iqm": pooled}
        assert found[rep, point] == pytest.approx(expected[aggregate])


def test_iqm_weighs_tasks_equally_however_many_runs_they_have():
    blocks = [np.array([[0, 0.0]] * 6), np.array([[10, 10], [10, np.nan]])]
    curve = suite.suite_curve(blocks, "iqm")
    assert curve == pytest.approx([5, 5])


def test_one_wild_task_sets_the_degrees_of_freedom_of_a_mean():
    generator = np.random.default_rng(0)
    calm = [stats.zscore(generator.normal(size=(4, 1))) for _ in range(10)]
    for blocks, expected in ((calm, 30 / 2), ([*calm, 1000 * calm[0]], 3)):
        found = suite.degrees_of_freedom(blocks, "mean", [0], seed=0)
        assert found == pytest.approx([expected], rel=0.1)


def test_replicates_come_in_chunks_however_many_are_asked_for():
    blocks = [np.zeros((500, 3))]
    assert len(next(suite.replicates(blocks, "mean", 0, 10**9))) == 4000
