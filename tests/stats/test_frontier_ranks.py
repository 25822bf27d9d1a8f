import numpy as np
import pytest
from scipy import stats

from rlgauge.stats import frontier_ranks
from rlgauge.stats.frontier_forecast import Field, back_test, gain_limit
from rlgauge.stats.frontier_ranks import change_p, rank_slope, ranks_at

INF = np.inf


def censored_field(rng, papers=13, pairs=3, doubling=12):
    months = np.sort(rng.integers(0, 57, papers)).astype(float)
    costs = rng.normal(25 - months / doubling, size=(pairs, papers))
    lows, highs, kind = costs.copy(), costs.copy(), rng.random(costs.shape)
    lows[kind < 0.15], highs[kind < 0.15] = -INF, costs[kind < 0.15] + 1
    lows[kind > 0.85], highs[kind > 0.85] = costs[kind > 0.85] - 1, INF
    lows[abs(kind - 0.5) < 0.1] = highs[abs(kind - 0.5) < 0.1] = np.nan
    return months, lows, highs


def z_by_loops(months, lows, highs, slope):
    ranks = np.zeros(len(months))
    for low, high in zip(lows - slope * months, highs - slope * months, strict=True):
        for i, j in np.ndindex(len(months), len(months)):
            ranks[i] += (int(low[i] > high[j]) - int(low[j] > high[i])) / np.sum(~np.isnan(low))
    r = np.corrcoef(ranks, months)[0, 1]
    return r * np.sqrt((len(months) - 2) / (1 - r**2))


def test_ranks_worked_on_paper():
    # 5 exactly; at most 4; over 4.5; no reading. Only the second is surely better than another.
    lows, highs = np.array([[5, -INF, 4.5, np.nan]]), np.array([[5, 4, INF, np.nan]])
    assert ranks_at(np.arange(4.0), lows, highs, 0) == pytest.approx([1 / 3, -2 / 3, 1 / 3, 0])


def test_results_on_a_line_give_that_line():
    months = np.array([0.0, 7, 20, 31, 50])
    costs = 25 - months[None] / 12
    found = rank_slope(months, costs, costs)
    assert (found.slope, found.low, found.high) == pytest.approx([-1 / 12] * 3)


def test_equal_results_show_no_progress():
    costs = np.full((1, 6), 20.0)
    found = rank_slope(np.arange(6.0), costs, costs)
    assert (found.slope, found.high, found.one_sided_p) == (0, 0, 1)


def test_with_exact_results_on_even_dates_the_test_is_spearmans():
    costs = np.random.default_rng(0).normal(-np.arange(11) / 8, size=(1, 11))
    expected = stats.spearmanr(np.arange(11), costs[0], alternative="less").pvalue
    assert rank_slope(np.arange(11.0), costs, costs).one_sided_p == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_the_estimate_and_its_ends_are_where_plain_loops_put_them(seed):
    field = censored_field(np.random.default_rng(seed))
    found, critical = rank_slope(*field), stats.t.ppf(0.975, 11)
    for slope, level in ((found.low, critical), (found.slope, 0), (found.high, -critical)):
        assert z_by_loops(*field, slope - 1e-7) >= level - 1e-9
        assert z_by_loops(*field, slope + 1e-7) <= level + 1e-9
    assert found.one_sided_p == pytest.approx(stats.t.cdf(z_by_loops(*field, 0), 11))


def test_the_interval_and_the_test_agree_also_with_ties():
    rng = np.random.default_rng(0)
    for _ in range(300):
        months, lows, highs = censored_field(rng, papers=8, pairs=1, doubling=20)
        found = rank_slope(months, lows.round(), highs.round())
        assert (found.one_sided_p < 0.025) == (found.high < 0)
        assert np.isnan(found.slope) or found.low <= found.slope <= found.high


def test_the_search_for_many_papers_finds_what_the_sweep_does(monkeypatch):
    field = censored_field(np.random.default_rng(0), papers=60)
    swept = rank_slope(*field)
    monkeypatch.setattr(frontier_ranks, "_MOST_COMPARISONS", 0)
    assert vars(rank_slope(*field)) == pytest.approx(vars(swept), rel=1e-3)


def test_the_change_test_is_that_of_a_regression_on_the_ranks():
    months, lows, highs = censored_field(np.random.default_rng(0), papers=26)
    columns = ranks_at(months, lows, highs, -0.08), np.maximum(months - 30, 0)
    left = [y - np.polyval(np.polyfit(months, y, 1), months) for y in columns]
    r = np.corrcoef(*left)[0, 1]
    expected = 2 * stats.t.sf(abs(r) * np.sqrt(23 / (1 - r**2)), 23)
    assert change_p(months, lows, highs, -0.08, 30) == pytest.approx(expected)


def test_the_limit_on_a_gain_worked_on_paper():
    # A paper every 3 months, and one record, of 2 doublings, in month 27.
    months = np.arange(0.0, 73, 3)
    field = Field(months, np.where(months < 27, 20.0, 18.0)[None])
    # To month 48, a year starts 9 times from the fifth paper, and 4 of those hold the record.
    assert gain_limit([field], 12, 48) == 2
    assert gain_limit([field], 3, 72) == 0  # 1 of 20
    assert gain_limit([field], 12, 23) is None
    # In month 24 nothing has fallen yet, so the limit is 0 and fails. Later it holds.
    assert back_test([field], 12, [24, 48, 66]) == [0, 1]
