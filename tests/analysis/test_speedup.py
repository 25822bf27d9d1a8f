import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interval_coverage import speed_up
from made_up import curve

from rlgauge.analysis.averaging import make_series
from rlgauge.analysis.ranking import rank_series
from rlgauge.model.errors import InputError
from rlgauge.stats import speedup
from rlgauge.views.speedup import ranking_sentence, seed_plan_sentence, speed_up_sentence

X = np.arange(0, 101) * 1e4


def learner(name, half, *, task="t", seeds=5, spread=0.1, top=1000, x=X, noise=0, seed=0, **more):
    """Runs that are half-way at about `half`."""
    generator = np.random.default_rng(seed)
    return [
        curve(
            top * x**3 / (x**3 + (half * pace) ** 3) + generator.normal(0, noise, x.size),
            x,
            algorithm=name,
            task=task,
            run=run,
            **more,
        )
        for run, pace in enumerate(np.exp(spread * np.linspace(-1, 1, seeds) * (seeds > 1)))
    ]


def test_window_means_against_a_fine_scan():
    log_x, rows = np.log([1, 2, 5, 9, 20]), np.array([[0, 0.3, 0.2, 0.9, 1]])
    window = np.array([[0, 0.3, 1], [math.log(20), 0.6, 2.5]])
    scanned = [np.interp(np.linspace(*ends, 10**5), log_x, rows[0]).mean() for ends in window.T]
    assert speedup.window_means(log_x, window, rows)[0] == pytest.approx(scanned, abs=1e-4)


@pytest.mark.parametrize("ratio", [0.5, 1.25, 3])
def test_a_stretch_is_found_at_the_same_budget(ratio):
    found = speed_up(learner("A", 1e5), learner("B", ratio * 1e5))
    assert found.ratio.value == pytest.approx(ratio, rel=0.01)
    assert found.ratio.low < ratio < found.ratio.high and found.decided and not found.leads_at


def test_the_interval_is_welchs_on_log_paces():
    # Each side's log pace has a standard error of 0.0354, and t with 8 degrees is 2.306.
    found = speed_up(learner("A", 1e5), learner("B", 2e5)).ratio
    assert math.log(found.high / found.low) / 2 == pytest.approx(2.306 * 0.05, rel=0.02)


def test_tasks_give_the_geometric_mean_and_an_interval_of_their_own():
    ours = [run for task in "abc" for run in learner("A", 7e4, task=task)]
    theirs = [
        run
        for task, r in zip("abc", (1, 2, 4), strict=True)
        for run in learner("B", 7e4 * r, task=task)
    ]
    found = speed_up(ours, theirs, score_range=(0, 1000))
    assert found.ratio.value == pytest.approx(2, rel=0.03) and found.task is None
    assert [part.ratio.value for part in found.per_task] == pytest.approx([1, 2, 4], rel=0.01)
    assert (found.task_low or 0) < 1 < found.ratio.low
    text = speed_up_sentence(found)
    assert "over 3 tasks" in text and "5 seeds each; a budget of 1M frames" in text
    assert "scores from 0 to 1,000" in text and "On other tasks the order may differ" in text


def test_a_side_that_never_learns_gives_a_bound():
    ours = learner("A", 2e4)
    found = speed_up(ours, learner("B", 1e5, top=0))
    assert (found.ratio.value, found.ratio.bound_low) == (None, pytest.approx(32))
    assert "at least 32 times fewer" in speed_up_sentence(found)
    neither = speed_up(learner("A", 1, top=0), learner("B", 1, top=0))
    assert neither.ratio.known is None and "cannot be ranked" in speed_up_sentence(neither)


def test_curves_far_apart_in_x_are_compared_too():
    found = speed_up(learner("A", 1e5), learner("B", 1e8, x=X * 1000))
    assert found.ratio.value == pytest.approx(1000, rel=0.01) and found.p < 0.001


def test_a_reversal_is_stated():
    found = speed_up(learner("A", 5e4, top=500), learner("B", 2e5))
    assert "A is ahead at low scores, and B at high ones" in speed_up_sentence(found)
    assert speed_up(learner("B", 2e5), learner("A", 5e4, top=500)).leads_at == "high"


def test_few_evaluations_on_one_side_do_not_favour_either():
    dense = learner("A", 1.5e5, spread=0.01)
    sparse = [replace(run, algorithm="B", x=run.x[::10], score=run.score[::10]) for run in dense]
    assert speed_up(dense, sparse).ratio.value == pytest.approx(1, abs=0.005)


def test_a_mean_gets_the_usual_spread_and_single_runs_no_interval():
    ours = learner("A", 1e5, spread=0.01)
    few, many = (speed_up(ours, learner("B", 1.2e5, seeds=1, summary_runs=n)) for n in (3, 300))
    assert few.ratio.low < 1 < many.ratio.low and "assumed for B" in speed_up_sentence(few)
    alone = speed_up(ours[:1], learner("B", 2e5, seeds=1))
    assert (alone.ratio.low, alone.p) == (None, None) and "no interval" in speed_up_sentence(alone)


def test_the_interval_spans_holding_and_dropping_a_crashed_run():
    ours, theirs = learner("A", 1e5), learner("B", 2e5)
    ours[2] = replace(ours[2], x=X[:3], score=ours[2].score[:3])
    found = speed_up(ours, theirs)
    assert found.ending_matters and found.ratio.value < 1.5 and found.ratio.high > 2.2


def test_lower_is_better_mirrors_the_scores():
    ours, theirs = learner("A", 1e5), learner("B", 2e5)
    costs = [[replace(run, score=1000 - run.score) for run in side] for side in (ours, theirs)]
    mirrored, plain = speed_up(*costs, lower_is_better=True), speed_up(ours, theirs)
    assert vars(mirrored.ratio) == pytest.approx(vars(plain.ratio))
    assert speed_up(*costs).ratio.known is None


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.floats(0.6, 1.6), st.sampled_from([1, 10]))
def test_swapping_inverts_and_the_test_agrees_with_the_interval(seed, ratio, step):
    ours = learner("A", 2e5, noise=100, seed=seed, seeds=3)
    theirs = learner("B", 2e5 * ratio, noise=100, seed=seed + 1, x=X[::step])
    there, back = speed_up(ours, theirs), speed_up(theirs, ours)
    assert back.ratio.value * there.ratio.value == pytest.approx(1)
    assert back.p == pytest.approx(there.p) and there.decided == (there.p < 0.05)


@pytest.mark.parametrize(
    ("seeds", "words"),
    [
        (3, "add 2 seeds to A and B (5 in all), and stop if p is below 0.01. If not, go on to 7"),
        (8, "add 2 seeds to A and B (10 in all), and stop if p is below 0.025."),
        (10, "With 10 seeds, stop adding them"),
    ],
)
def test_an_undecided_comparison_says_what_to_run(seeds, words):
    ours, theirs = (learner(n, h, seeds=seeds, spread=0.4) for n, h in (("A", 1e5), ("B", 1.2e5)))
    found = speed_up(ours, theirs)
    assert "cannot be told apart" in speed_up_sentence(found)
    assert words in seed_plan_sentence(found) and found.seed_plan.seeds_for_power > 20
    assert speed_up(learner("A", 1e5), learner("B", 3e5)).seed_plan is None


def test_ranking_allows_for_the_number_of_comparisons():
    halves = {"slow": 4e5, "near": 1.15e5, "best": 1e5, "mid": 2e5, "last": 5e5}
    ranks = rank_series({name: [make_series(learner(name, half))] for name, half in halves.items()})
    assert [rank.algorithm for rank in ranks] == ["best", "near", "mid", "slow", "last"]
    assert [rank.ratio.value for rank in ranks] == pytest.approx(
        [1, 1 / 1.15, 0.5, 0.25, 0.2], rel=0.02
    )
    assert [rank.tied_with_best for rank in ranks] == [True, True, False, False, False]
    assert speed_up(learner("best", 1e5), learner("near", 1.15e5)).decided
    assert "near cannot be told from it, allowing for 10 comparisons" in ranking_sentence(ranks)


def test_bad_input():
    with pytest.raises(InputError, match="too short"):
        speed_up(learner("A", 1e5), learner("B", 1e5, x=X[-1:]))


def test_noisy_runs_are_level_with_their_own_mean_where_scores_are_capped():
    ours = learner("A", 1e5, noise=300)
    mean = curve(np.mean([run.score for run in ours], axis=0), X, algorithm="B", task="t")
    assert speed_up(ours, [mean], score_range=(0, 900)).ratio.value == pytest.approx(1)
