import numpy as np
import pytest
from scipy import stats

from rlgauge.stats import improvement, profiles, significance
from rlgauge.stats.aggregates import AGGREGATES, aggregate_of, leave_one_out
from rlgauge.stats.snapshots import held_out_best, window_means
from rlgauge.stats.stratified import (
    Resampled,
    Sample,
    estimate_aggregates,
    estimate_statistic,
    resample,
)

A, B = np.array([3.0, 9, 4, 8, 6]), np.array([1.0, 2, 7])


def rng(seed=0):
    return np.random.default_rng(seed)


def mean_of(runs, reps=40_000, seed=0):
    return estimate_aggregates(Sample(runs), ["mean"], reps, rng(seed))["mean"]


def test_runs_stay_within_their_task_and_are_drawn_evenly():
    rows = np.concatenate(list(resample(Sample([A, B + 100]), 30_000, rng())))
    for columns, runs in ((rows[:, :5], A), (rows[:, 5:], B + 100)):
        values, counts = np.unique(columns, return_counts=True)
        assert list(values) == sorted(runs)
        assert counts / counts.sum() == pytest.approx(1 / runs.size, abs=0.005)


def test_on_one_task_the_interval_is_students():
    expected = stats.ttest_1samp(A, 0).confidence_interval()
    assert mean_of([A]).interval() == pytest.approx(tuple(expected), rel=0.01)


def test_on_one_task_the_test_is_welchs():
    gap = significance.difference(mean_of([A]), mean_of([B], seed=1))
    expected = stats.ttest_ind(A, B, equal_var=False)
    assert gap.freedom == pytest.approx(expected.df, rel=0.02)
    assert significance.p_value(gap) == pytest.approx(expected.pvalue, rel=0.03)


def test_printed_means_give_the_interval_that_their_runs_would():
    printed = Sample([A.mean(keepdims=True)], np.array([stats.sem(A)]), np.array([5]))
    estimate = estimate_aggregates(printed, ["mean"], 40_000, rng())["mean"]
    assert estimate.interval() == pytest.approx(mean_of([A]).interval(), rel=0.02)


def test_single_runs_give_no_interval():
    assert mean_of([A[:1], B[:1], B]).interval() is None


def test_with_three_runs_the_default_interval_covers_and_the_percentile_one_does_not():
    generator, names = rng(), list(AGGREGATES)
    pool = generator.lognormal(3.7, 1, (12, 1)) * generator.lognormal(0, 0.4, (12, 2000))
    truth = [aggregate_of(name, list(pool)) for name in names]
    held = {"t": [], "percentile": []}
    for _ in range(400):
        sample = Sample(list(np.take_along_axis(pool, generator.integers(2000, size=(12, 3)), 1)))
        estimates = estimate_aggregates(sample, names, 200, generator).values()
        for kind, hits in held.items():
            low, high = np.transpose([estimate.interval(kind) for estimate in estimates])
            hits.append((low <= truth) & (truth <= high))
    assert (np.mean(held["t"], axis=0) > 0.91).all()
    assert (np.mean(held["t"], axis=0)[1:] < 0.99).all()
    assert (np.mean(held["percentile"], axis=0) < 0.9).all()


def test_profile_counts_runs_strictly_above_and_weighs_tasks_equally():
    shares = profiles.profile(Sample([A, B]), np.array([0.0, 4, 7, 9]))
    assert shares == pytest.approx([1, (3 / 5 + 1 / 3) / 2, 1 / 5, 0])


def test_profile_band_is_binomial_on_one_task():
    thresholds = np.array([-1.0, 9, 19, 39])
    sample = Sample([np.arange(40.0)])
    low, high = profiles.profile_band(sample, thresholds, 40_000, rng(), "percentile")
    for band, tail in ((low, 0.025), (high, 0.975)):
        assert band == pytest.approx(stats.binom.ppf(tail, 40, [1, 0.75, 0.5, 0]) / 40, abs=0.026)
    low, high = profiles.profile_band(sample, thresholds, 40_000, rng())
    assert high[2] - 0.5 == pytest.approx(stats.t.ppf(0.975, 39) * np.sqrt(0.25 / 39), rel=0.02)


def test_probability_of_improvement_is_mann_whitneys_with_ties_as_half():
    tied = np.array([4.0, 4, 9])
    estimate = improvement.probability_of_improvement(
        Sample([A, A]), Sample([B, tied]), 5000, rng()
    )
    expected = np.mean([stats.mannwhitneyu(A, other).statistic / 15 for other in (B, tied)])
    assert estimate.value == pytest.approx(expected)
    assert estimate.replicates.mean() == pytest.approx(expected, abs=0.01)


def test_three_wins_out_of_three_are_not_a_certainty():
    estimate = improvement.probability_of_improvement(Sample([A + 10]), Sample([B]), 200, rng())
    exact = stats.binomtest(3, 3).proportion_ci()
    assert improvement.probability_interval(estimate, 3) == pytest.approx(tuple(exact))


def test_improvement_divides_by_the_larger_of_human_and_baseline():
    gains = improvement.improvement_percent(np.array([2.0, 600, 50]), np.array([1.0, 400, 200]))
    assert gains == pytest.approx([1, 50, -75])


def test_holm():
    adjusted = significance.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert adjusted == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize(("wins", "losses"), [(30, 18), (0, 6), (4, 4), (700, 600)])
def test_sign_test_is_scipys(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert significance.sign_test(wins, losses) == pytest.approx(expected)


@pytest.mark.parametrize(("effect", "runs"), [(0.5, 64), (0.8, 26), (1.0, 17)])
def test_runs_needed_match_cohens_table(effect, runs):
    unit = (A - A.mean()) / A.std(ddof=1)
    gap = significance.difference(mean_of([unit + effect]), mean_of([unit], seed=1))
    assert significance.runs_needed(gap, 5) == pytest.approx(runs, abs=1)


def test_no_number_of_runs_finds_no_difference():
    assert significance.runs_needed(significance.difference(mean_of([A]), mean_of([A])), 5) is None


def test_only_whole_windows_count():
    x, score = np.array([10.0, 20, 30, 40]), np.array([90.0, 0, 30, 60])
    ends, means = window_means(x, score, 20)
    assert (list(ends), list(means)) == ([20, 30, 40], [45, 15, 45])
    assert list(window_means(x, score, 500)[1]) == [45]


def test_each_run_is_scored_where_the_others_peak():
    x = np.array([1.0, 2, 3])
    runs = [np.array(run, float) for run in ([9, 1, 2], [0, 8, 3], [0, 1, 7])]
    assert list(held_out_best([x] * 3, runs)) == [2, 0, 0]


def test_on_flat_noise_the_held_out_score_is_unbiased_and_the_best_is_not():
    noise = rng().normal(size=(200, 5, 50))
    held_out = [held_out_best([np.arange(50.0)] * 5, list(runs)) for runs in noise]
    assert abs(np.mean(held_out)) < 0.1 < 2 < noise.max(axis=2).mean()


@pytest.mark.parametrize("name", AGGREGATES)
def test_leaving_each_task_out_at_once_is_leaving_each_out_in_turn(name):
    generator = rng()
    for trial in range(200):
        tasks = generator.integers(2, 8)
        sizes = np.broadcast_to(generator.integers(1, 6, tasks if trial % 2 else 1), tasks)
        runs = [20 * np.round(generator.normal(4.5, 1.5, size)) for size in sizes]  # with ties
        runs[0] *= 10 ** (trial % 7)
        in_turn = [aggregate_of(name, runs[:i] + runs[i + 1 :]) for i in range(tasks)]
        assert leave_one_out(name, runs) == pytest.approx(in_turn, abs=1e-5)


def test_the_exact_error_of_a_probability_is_that_of_its_replicates():
    generator = rng()
    ours, theirs = (Sample(list(np.round(generator.normal(m, 2, (3, 4))))) for m in (0, 1))
    estimate = improvement.probability_of_improvement(ours, theirs, 50_000, generator)
    assert estimate.error == pytest.approx(estimate.replicates.std() * np.sqrt(4 / 3), rel=0.01)


def test_a_users_mean_gets_the_interval_of_the_mean():
    def mean(table):
        return np.nanmean(table, axis=0).mean(keepdims=True)

    (own,) = estimate_statistic(Sample([A, B]), mean, 4000, rng())
    built_in = mean_of([A, B], reps=4000)
    assert own.value == pytest.approx((6 + 10 / 3) / 2)
    assert own.interval() == pytest.approx(built_in.interval(), rel=0.03)


@pytest.mark.parametrize("kind", ["t", "percentile"])
def test_an_interval_ends_at_zero_at_the_level_of_its_p_value(kind):
    gap = significance.difference(mean_of([A], 500), mean_of([B + 0.01], 500, seed=1))
    assert gap.interval(kind, significance.p_value(gap, kind))[0] == pytest.approx(0, abs=1e-6)


def test_ties_with_the_best():
    scores = [Resampled(value, None, 1.0, 4.0) for value in (10, 9, 2)]
    assert significance.tied_with_best(scores) == [True, True, False]
    assert significance.tied_with_best(scores, -1) == [False, False, True]
    assert significance.tied_with_best([Resampled(v) for v in (1, 2, 2)]) == [False, True, True]


@pytest.mark.parametrize("runs", [333, 334, 1001])
def test_the_iqm_of_many_runs_is_scipys_trimmed_mean(runs):
    scores = rng().lognormal(size=(3, runs))
    assert aggregate_of("iqm", list(scores)) == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))
