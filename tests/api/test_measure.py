import numpy as np
import pytest
from made_up import curve, ramps, runs, together, write_table

import rlgauge
from rlgauge.analysis.averaging import make_series
from rlgauge.model.curves import Origin, Precision
from rlgauge.model.protocol import Protocol
from rlgauge.model.units import Unit

# Random and human scores: pong -20.7 and 14.6, boxing 0.1 and 12.1, freeway 0 and 29.6.
GAMES = [
    curve([-20.7, -20.7, 14.6], task="pong"),
    curve([0.1, 6.1, 24.1], task="boxing"),
    curve([0, 2.96, 5.92], task="freeway"),
]


def measured(*groups, **options):
    result = rlgauge.measure(together(*groups), **options)
    return result.results[0], " ".join(result.warnings + result.notes)


def test_runs_are_averaged_before_the_crossing_is_found():
    row, said = measured(runs([0, 10, 20, 60], [0, 30, 40, 80]), score=40)
    assert (row["status"], row["samples"], row["budget"], row["runs"]) == ("reached", 225, 300, 2)
    assert "fewer than the 5 seeds" in said


def test_interval_of_nearly_linear_runs_is_the_t_interval():
    row, said = measured(ramps([490, 495, 500, 505, 510]), score=100, reps=20_000)
    # The standard error is 3.536, and t with 4 degrees of freedom is 2.776: 9.8 to each side.
    # Pooling the variance from 250 to 1,000 makes that 11.3, and each end then goes half-way to
    # the evaluation beyond it, at 480 and at 520.
    assert (row["low"], row["high"]) == pytest.approx((484.3, 515.7), abs=0.3)
    assert said == ""


def test_a_seed_fixes_the_interval():
    lows = [measured(ramps([300, 350, 500, 420]), score=100, seed=s)[0]["low"] for s in (1, 1, 2)]
    assert lows[0] == lows[1] != lows[2]


def test_single_seed_has_no_interval():
    row, said = measured(ramps([300]), score=100)
    assert (row["samples"], row["low"], row["high"]) == (pytest.approx(300), None, None)
    assert "single seed" in said


def test_not_reached_is_an_answer():
    row, _ = measured(ramps([2000, 2100, 2200]), score=100)
    assert [row[k] for k in ("status", "samples", "low", "high", "budget", "never_share")] == [
        "not-reached", None, 1000, None, 1000, 1,
    ]  # fmt: skip


def test_replicates_that_never_cross_are_counted():
    row, _ = measured(ramps([500, 600, 5000]), score=100)
    # Two draws from three runs fail unless they hold the fastest, or the second twice: 3 in 9.
    assert row["never_share"] == pytest.approx(3 / 9, abs=0.03)
    assert row["high"] is None


def test_upper_bound():
    row, _ = measured([curve([0, 80, 90])], score=40)
    assert (row["status"], row["samples"], row["interpolated"]) == ("upper-bound", 100, 50)


def test_the_untrained_policy_does_not_count():
    row, said = measured([curve([990, 500, 700, 1100], task="Ant")], score=900)
    assert row["samples"] == 250 and "untrained" in said


def test_noisy_crossing_gives_both():
    row, said = measured([curve([0, 0, 8, 0, 4, 8, 10])], score=6, rule="first")
    assert (row["samples"], row["samples_monotone"]) == (175, 450)
    assert "noise may make the first crossing early" in said
    options = {"score": 6, "rule": "sustained", "window": "0.1k"}
    assert measured([curve([0, 0, 8, 0, 4, 8, 10])], **options)[0]["samples"] == 450
    assert measured([curve([0, 0, 9, 0, 3, 9, 12])], score=6, smooth=3)[0]["samples"] == 450


def test_a_weak_run_that_ends_early_is_named():
    row, said = measured(runs([0, 5, 10, 20], [0, 1]), score=15)
    # Held, the mean ends at 10.5. Dropped, the other run alone would cross at 250.
    assert (row["status"], row["runs"], row["runs_at_crossing"]) == ("not-reached", 2, 1)
    assert row["low"] <= 250 and "run 1 (at 100)" in said


def test_different_grids_are_interpolated():
    row, said = measured(
        [curve([0, 40], [0, 400]), curve([0, 30, 120], [0, 100, 400], run=1)], score=40
    )
    assert row["samples"] == pytest.approx(200) and "different x" in said


def test_suite_normalises_each_game_first_and_lists_the_missing():
    row, said = measured(GAMES, score=55, benchmark="atari-57")
    # The medians are 0, 10 and 100 percent.
    assert (row["task"], row["samples"], row["tasks"]) == ("median", pytest.approx(150), 3)
    assert row["reference"] == "noop-30min" and "lacks alien" in said and "zaxxon" in said
    # The means are 0, 20 and 106.67.
    assert measured(GAMES, score=20, task="mean")[0]["samples"] == pytest.approx(100)


def test_games_stay_raw_unless_a_suite_is_meant():
    result = rlgauge.measure(together(GAMES), score=3)
    assert [(r["task"], r["reference"]) for r in result.results] == [(c.task, None) for c in GAMES]
    assert "benchmark='atari-100k'" in " ".join(result.notes)


def test_a_game_that_starts_alone_cannot_make_a_crossing():
    early = curve([121, 0.1, 0.1], [10, 100, 200], task="boxing")
    late = [curve([0, 0], [100, 200], task=task) for task in ("freeway", "enduro")]
    assert measured([early], late, score=50, aggregate="median")[0]["status"] == "not-reached"


def test_standard_levels():
    result = rlgauge.measure(together(ramps([9], task="Hopper"), ramps([9], task="cheetah-run")))
    assert [r["score"] for r in result.results] == [1000, 3000, 400, 600, 800]
    atari = rlgauge.measure(together(GAMES), benchmark="atari-57").results
    assert [r["level"] for r in atari] == ["DQN", "DDQN", "Dueling", "C51"]
    _, said = measured(GAMES, benchmark="atari-57", reference="world-records")
    assert "in percent by noop-30min, but these scores are normalised with world-records" in said


def test_baseline_is_the_peak_of_its_curve():
    row, _ = measured(GAMES, baseline="dqn")
    assert (row["score"], row["level"]) == (44.23, "DQN")
    assert row["samples"] == pytest.approx(100 + 100 * 34.23 / 90)


def test_an_aggregate_in_fractions_is_not_taken_for_percent():
    fractions = [curve([0, 0.2, 0.6], task="median")]
    with pytest.raises(rlgauge.RlgaugeError, match="may be a fraction"):
        measured(fractions, baseline="DQN")
    assert measured(fractions, score=0.4, reference="noop-30min")[0]["samples"] == pytest.approx(
        150
    )
    row, said = measured([curve([0, 20, 60], task="median")], score="40%", benchmark="atari-57")
    assert row["samples"] == 150 and "taken to be in percent" in said


def test_reading_error_widens_the_interval():
    read = {"summary_runs": 0, "precision": Precision(x=5, score=2)}
    row, _ = measured(ramps([505], **read), score=100)
    exact, _ = measured(ramps([505], summary_runs=0), score=100)
    assert (row["low"], row["high"]) == pytest.approx((exact["low"] - 15.1, exact["high"] + 15.1))
    near_zero, _ = measured(ramps([500], summary_runs=0, precision=Precision(x=30)), score=8)
    assert (near_zero["status"], near_zero["samples"]) == ("upper-bound", pytest.approx(70))


def test_a_crossing_in_a_hidden_stretch_could_be_anywhere_in_it():
    hidden = np.array([False, False, True, False, False])
    line = curve([0, 10, 20, 30, 40], precision=Precision(), summary_runs=10**8, bridged=hidden)
    row, said = measured([line], score=22)
    assert (row["low"], row["samples"], row["high"]) == pytest.approx((100, 220, 300), rel=1e-3)
    assert "could not be seen" in said


def test_a_plot_cut_off_below_the_score_cannot_tell():
    cut = curve([0, 50, 80], precision=Precision(score_ceiling=80), summary_runs=0)
    assert measured([cut], score=100)[0]["status"] == "cannot-tell"


def test_training_returns_and_unknown_units_are_flagged():
    row, said = measured(ramps([300], unit=Unit.AS_LOGGED, returns="training"), score=100)
    assert row["unit"] == "steps as logged"
    assert "training returns" in said and "`unit`" in said


@pytest.mark.parametrize(
    ("curves", "options", "message"),
    [
        ([curve([0, 1]), curve([0, 1], run=1, unit=Unit.EPISODES)], {"score": 1}, "mixed units"),
        (
            [curve([0, 1], task="Ant", run=v, protocol=Protocol(action_repeat=v)) for v in (2, 4)],
            {},
            "differ in action_repeat",
        ),
        ([curve([5])], {"score": 1}, "no score after x = 0"),
        ([curve([0, 1])], {}, "no standard level"),
        ([curve([0, 1])], {"score": "60%"}, "not normalised"),
        ([curve([0, 1])], {"score": "400,600"}, "one score or several"),
        ([curve([0, 1])], {"score": 1, "rule": "monotonic"}, "Did you mean 'monotone'"),
        ([curve([0, 1])], {"score": 1, "window": 5}, "rule='sustained'"),
        ([curve([0, 1])], {"score": 1, "benchmark": "atari-5"}, "Did you mean 'atari-57'"),
        ([curve([0, 1])], {"score": 1e308}, "too large"),
        ([curve([0, 1], task="walker-walk")], {"score": ["50%", 600]}, "some are raw"),
        (GAMES, {"baseline": "Rainbwo"}, "Did you mean 'Rainbow'"),
    ],
)
def test_bad_input(curves, options, message):
    with pytest.raises(rlgauge.RlgaugeError, match=message):
        measured(curves, **options)


def test_command_prints_one_strict_object(cli, tmp_path):
    path = write_table(tmp_path / "runs.csv", ramps([400, 400]))
    whole = cli("measure", path, "--score", "100", "--score", "1k", "--score", "-5", "--json").json
    assert [r["samples"] for r in whole["results"]] == [pytest.approx(400), None, 10]
    assert whole["schema"] == 1 and len(whole["provenance"]["inputs"][0]["sha256"]) == 64


def test_drq_on_its_authors_runs(cli, data):
    path = data / "control/drq-2020/data/dmc_planet_bench.csv.gz"
    common = ("measure", path, "--task", "walker-walk", "--score", 400, "--y", "episode_reward")
    whole = cli(*common, "--x", "episode", "--unit", "episodes", "--episode-length", 1000, "--json")
    (row,) = whole.json["results"]
    assert (row["samples"], row["unit"]) == (pytest.approx(46_000, rel=0.01), "frames")
    assert "negative" in cli(*common, "--x", "step").error


def test_dreamer_suite_against_plain_numpy(data):
    import csv
    import gzip
    import json

    path = data / "atari/dreamerv3/2024/atari57-ppo_fixhp.json.gz"
    with (data / "atari/normalisation/noop_starts.csv").open() as file:
        table = {r["game"]: (float(r["random"]), float(r["human"])) for r in csv.DictReader(file)}
    games = {}
    for run in json.loads(gzip.decompress(path.read_bytes())):
        game = run["task"].removeprefix("atari_").replace("james_bond", "jamesbond")
        random, human = table[game]
        games.setdefault(game, []).append(100 * (np.array(run["ys"]) - random) / (human - random))
    median = np.median([np.mean(scores, axis=0) for scores in games.values()], axis=0)
    after = np.argmax(median >= 100)
    expected = np.interp(100, median[after - 1 : after + 1], run["xs"][after - 1 : after + 1])
    (row,) = rlgauge.measure(path, score=100, benchmark="atari-57", reps=200).results
    assert row["low"] < row["samples"] == pytest.approx(expected) and expected < row["high"]


@pytest.mark.parametrize(
    ("protocol", "table", "level"),
    [("saber", "world-records", (21, "world record")), ("dopamine", "noop-30min", (14.6, "human"))],
)
def test_the_protocol_chooses_the_same_table_as_in_scores(protocol, table, level):
    pong = together([curve([-21, 0, 21], task="pong")])
    (row,) = rlgauge.measure(pong, protocol=protocol).results
    assert (row["score"], row["level"]) == level
    suite = rlgauge.measure(pong, protocol=protocol, aggregate="median", score=50)
    for result in (suite, rlgauge.scores(pong, protocol=protocol)):
        assert result.results[0]["reference"] == table


def test_a_lucky_evaluation_is_no_crossing_but_a_collapse_keeps_one():
    assert measured([curve([0, 0, 8, 0, 4, 8, 10])], score=6)[0]["samples"] == 450
    row, said = measured([curve([0, 2, 4, 6, 6, 6, 6, 1, 1, 1, 1])], score=5)
    assert (row["rule"], row["samples"]) == ("steady", 250) and "monotone" not in said


def test_one_run_that_goes_on_longer_cannot_make_a_crossing():
    survivor = curve([0, 600, 600, 600], [0, 100, 200, 201], run=2)
    row, _ = measured(runs([0, 100, 100], [0, 100, 100]), [survivor], score=500)
    assert (row["status"], row["budget"]) == ("not-reached", 200)


def test_a_task_that_ends_keeps_its_last_score():
    tasks = [curve([0, 900], task="walker-walk"), curve([0, 100, 300, 500], task="cheetah-run")]
    row, said = measured(tasks, score=600, aggregate="mean")
    assert (row["samples"], row["runs_held"]) == (200, 1) and "walker-walk: these tasks end" in said


def test_the_interval_spans_holding_and_dropping_a_crashed_run():
    crashed = curve([0, 2], [0, 10], run="crashed")
    row, said = measured(ramps([396, 398, 402, 404]), [crashed], score=100)
    assert row["samples"] == pytest.approx(497.5, abs=0.5) and row["low"] < 400
    assert "run crashed (at 10)" in said


def test_the_interval_spans_the_gap_between_evaluations():
    steps = runs(*([shift, 100 + shift, 900 + shift, 900] for shift in (-20, -10, 0, 10, 20)))
    row, said = measured(steps, score=500)
    assert (row["low"], row["samples"], row["high"]) == pytest.approx((100, 150, 200)) and not said


def test_no_end_lies_where_the_curves_rule_it_out():
    wide = runs([0, 25, 90, 60, 80, 90], [0, 0, 17, 43, 80, 85], [0, 55, 40, 60, 90, 70])
    row, _ = measured(wide, score=80)
    assert row["low"] >= 100 and row["high"] is None
    # All three are there from 100 on, however much they differ above it.
    above = runs(*([0, 0, *[top] * 9] for top in (81, 100, 200)))
    assert measured(above, score=80)[0]["high"] <= 300


def test_success_rates_that_agree_are_no_copies():
    row, said = measured(runs(*[[0, 0, 1, 1]] * 5), score=0.5)
    assert (row["low"], row["high"], said) == (100, 200, "")


def test_a_mean_is_given_the_usual_spread_over_seeds():
    few, many = (measured(ramps([305], summary_runs=n), score=100)[0] for n in (3, 30))
    assert few["low"] < many["low"] < 305 < many["high"] < few["high"]
    assert few["interval"] == "usual spread"


def test_lower_is_better_mirrors_the_scores():
    plain, _ = measured(rising := ramps([300, 350, 400]), score=100)
    costs = [curve(-run.score, run.x, run=run.run) for run in rising]
    mirrored, said = measured(costs, score=-100, lower_is_better=True)
    assert [mirrored[key] for key in ("samples", "low", "high")] == pytest.approx(
        [plain[key] for key in ("samples", "low", "high")]
    )
    assert "curves" not in said and "the curves fall" in measured(costs, score=-100)[1]


def test_the_band_of_a_success_rate_stays_within_0_and_1():
    rates = runs([0, 0, 1, 1], [0, 0.9, 0.2, 1], [0, 0, 1, 0.7], origin=Origin(y_field="success"))
    ax = rlgauge.measure(together(rates), score=0.5).plot()
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0, 1)


def test_the_budget_cuts_every_run():
    row, _ = measured(ramps([490, 510]), score=100, budget=400)
    assert (row["status"], row["budget"]) == ("not-reached", 400)


def test_runs_logged_at_their_own_x_share_a_grid_of_bounded_size():
    many = [curve(np.arange(100), 1000 * np.arange(100) + run + 1, run=run) for run in range(500)]
    assert make_series(many).x.size <= 1000
    assert measured(many, score=50, reps=100)[0]["samples"] == pytest.approx(50_250.5)


def test_a_position_in_an_array_is_no_number_of_samples(tmp_path):
    np.save(path := tmp_path / "returns.npy", np.arange(0, 100, 10.0))
    with pytest.raises(rlgauge.RlgaugeError, match="only the position"):
        rlgauge.measure(path, score=45)
    (row,) = rlgauge.measure(path, score=45, x_multiplier=1000, warmup=1000).results
    assert row["samples"] == 5500
    assert rlgauge.measure(path, score=45, unit="episodes").results[0]["unit"] == "episodes"
