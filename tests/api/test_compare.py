from dataclasses import replace

import numpy as np
import pytest
from made_up import curve, ramps, runs, together, write_table

import rlgauge
from rlgauge.model.curves import Origin, Precision
from rlgauge.model.protocol import Protocol
from rlgauge.model.units import Unit

FAST, SLOW = [190, 200, 210], [570, 600, 630]


def compared(ours, theirs, **options):
    against = theirs if isinstance(theirs, str) else together(theirs)
    result = rlgauge.compare(together(ours), against=against, **options)
    return result.results[0], " ".join(result.warnings + result.notes)


def test_ratio_and_sentence():
    same = {"task": "Hopper", "protocol": Protocol(env_version="v4")}
    row, _ = compared(ramps(FAST, **same), ramps(SLOW, algorithm="B", **same), score=100)
    assert (row["ratio"], row["comparable"]) == (pytest.approx(3), "yes")
    # Each log crossing has a standard error of 0.029; Welch's t has 4 degrees of freedom.
    assert (row["low"], row["high"]) == pytest.approx((2.6, 3.5), abs=0.1)
    assert row["sentence"].startswith(
        "A reaches a score of 100 on Hopper with 3 times fewer frames"
    )
    assert row["sentence"].endswith("under a comparable protocol.")


def test_swapping_sides_inverts_the_ratio():
    ours, theirs = ramps(FAST), ramps(SLOW, algorithm="B")
    there, back = compared(ours, theirs, score=100)[0], compared(theirs, ours, score=100)[0]
    assert back["low"] == pytest.approx(1 / there["high"])
    assert "3 times more frames" in back["sentence"]


def test_no_claim_where_the_interval_holds_one():
    row, _ = compared(ramps([300, 500, 400]), ramps([350, 450, 550], algorithm="B"), score=100)
    assert row["low"] < 1 < row["ratio"] and "not ruled out" in row["sentence"]
    assert row["p"] > 0.05 and row["seed_plan"]["add"] == 2
    assert row["seed_plan"]["sentence"].startswith("To decide, add 2 seeds to A and B (5 in all)")


def test_no_score_gives_the_speed_up_over_the_suite_and_then_by_task():
    ours = [run for task in "ab" for run in ramps(FAST, task=task)]
    theirs = [run for task in "ab" for run in ramps(SLOW, task=task, algorithm="B")]
    rows = rlgauge.compare(together(ours), against=together(theirs)).results
    assert [(row["task"], row["score"], row["tasks"]) for row in rows] == [
        (None, None, 2), ("a", None, 1), ("b", None, 1),
    ]  # fmt: skip
    assert [row["ratio"] for row in rows] == pytest.approx([3] * 3, rel=0.01)
    whole = rows[0]
    assert whole["low"] < 3 < whole["high"] and whole["p"] < 0.001 and whole["budget"] == 1000
    assert (whole["task_low"], whole["task_high"]) == pytest.approx((3, 3), rel=0.01)


def test_not_reached_is_a_bound():
    never = ramps([4900, 5000, 5100], algorithm="B")
    row, _ = compared(ramps(FAST), never, score=100)
    assert (row["ratio"], row["high"]) == (None, None)
    assert 4.2 < row["low"] < row["bound_low"] == pytest.approx(5, rel=0.01)
    assert "at least 5.01 times fewer" in row["sentence"]
    back, _ = compared(never, ramps(FAST), score=100)
    assert (back["ratio"], back["low"], back["high"]) == (None, None, pytest.approx(1 / row["low"]))
    short, _ = compared(ramps([5000], end=100), ramps([200], algorithm="B"), score=100)
    assert short["bound_high"] == pytest.approx(2) and "cannot be ranked" in short["sentence"]
    neither, _ = compared(ramps([4000]), never, score=100)
    assert neither["bound_low"] is None and "cannot be ranked" in neither["sentence"]


def test_protocol_verdicts_and_return_kinds():
    v4 = ramps(FAST, task="Ant", protocol=Protocol(env_version="v4"), returns="evaluation")
    v2 = ramps(SLOW, task="Ant", protocol=Protocol(env_version="v2"), returns="training")
    row, said = compared(v4, v2, score=100)
    assert (row["comparable"], row["differences"]) == ("no", ["env_version"])
    assert "training returns, which exploration lowers" in said
    assert row["sentence"].endswith("this sets evaluation returns against training returns.")
    row, _ = compared(v4, ramps(SLOW, task="Ant"), score=100)
    assert (row["comparable"], row["unstated"]) == ("unknown", ["env_version"])


def test_protocol_flag_never_speaks_for_the_other_file(cli, tmp_path):
    ours = write_table(tmp_path / "a.csv", ramps(FAST, task="pong"))
    theirs = write_table(tmp_path / "b.csv", ramps(SLOW, task="pong", algorithm="B"))
    command = ("compare", ours, "--against", theirs, "--json", "--protocol", "dopamine")
    verdicts = [
        cli(*command, *more).json["results"][0]["comparable"]
        for more in ((), ("--against-protocol", "dopamine"), ("--against-protocol", "nature-2015"))
    ]
    assert verdicts == ["unknown", "yes", "no"]


def test_a_figure_against_runs_says_whose_interval_it_is():
    figure = ramps([200], summary_runs=0, precision=Precision(x=1))
    row, _ = compared(figure, ramps(SLOW, algorithm="B"), score=100)
    assert "the usual spread over seeds is assumed for A;" in row["sentence"]
    assert row["low"] < 2 and row["high"] > 4.5
    other = ramps([600], algorithm="B", summary_runs=0, precision=Precision(x=1))
    assert compared(figure, other, score=100)[0]["low"] < row["low"]


def test_a_warmup_is_added_to_our_side_only(tmp_path):
    ours = write_table(tmp_path / "a.csv", ramps([200]))
    theirs = write_table(tmp_path / "b.csv", ramps([600], algorithm="B"))
    (row,) = rlgauge.compare(ours, against=theirs, score=100, warmup=100).results
    assert (row["samples"], row["against_samples"]) == pytest.approx((300, 600))


def test_suites_are_compared_on_the_games_that_both_have():
    ours = [curve([0, 0, 29.6], task="freeway"), curve([0, 0, 860.5], task="enduro")]
    theirs = [
        curve([0, 0, 0, y], task=t, algorithm="B")
        for t, y in (("freeway", 29.6), ("enduro", 860.5))
    ]
    extra = curve([0, 9e9, 9e9], task="alien")
    row, said = compared([*ours, extra], theirs, score=50, aggregate="mean")
    assert row["ratio"] == pytest.approx(250 / 150) and "alien: left out" in said


def test_another_algorithm_in_the_same_file(cli, tmp_path):
    path = write_table(tmp_path / "a.csv", ramps(FAST), ramps(SLOW, algorithm="slow"))
    for more in ((), ("--algorithm", "A")):
        (row,) = cli("compare", path, "--against", "slow", "--score", 100, "--json", *more).json[
            "results"
        ]
        assert row["ratio"] == pytest.approx(3)
    assert "Did you mean 'slow'" in cli("compare", path, "--against", "slwo").error


def test_against_the_record():
    ours = curve([0, 0, 88.46], [0, 1e6, 5.6e6], task="median", reference="noop-30min")
    row, _ = compared([ours], "Rainbow", score=44.23)
    # Rainbow's figure reaches DQN's peak at 6.6M frames; this curve at 3.3M.
    assert row["ratio"] == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (ramps(FAST, unit=Unit.AS_LOGGED), ramps(SLOW), "one known unit"),
        (ramps(FAST, unit=Unit.AS_LOGGED), ramps(SLOW, unit=Unit.AS_LOGGED), "one known unit"),
        (ramps(FAST, task="pong", unit=Unit.AGENT_STEPS), "DQN", "action_repeat"),
        (ramps(FAST, task="Hopper"), ramps(SLOW, task="Ant"), "no task in common"),
        (ramps(FAST, task="Hopper"), "Rainbow", "but these runs are on Hopper"),
    ],
)
def test_bad_input(ours, theirs, message):
    with pytest.raises(rlgauge.RlgaugeError, match=message):
        compared(ours, theirs, score=100)


def test_one_aggregate_is_never_taken_for_another():
    drawn = ramps([200], task="Human-normalized IQM")
    with pytest.raises(rlgauge.RlgaugeError, match="task='iqm' benchmark='atari-57'"):
        compared(drawn, "C51", score=100)
    with pytest.raises(rlgauge.RlgaugeError, match="is the iqm, not the median"):
        compared(drawn, "C51", score=100, task="median", benchmark="atari-57")


def test_an_aggregate_of_no_stated_table_does_not_borrow_the_other_sides():
    row, said = compared(ramps([200], task="median"), "C51", score=100, benchmark="atari-57")
    assert row["reference"] == "unstated" and "not known to share a reference table" in said


def test_a_percentage_takes_the_games_together():
    sides = [
        [curve([0, 0, 29.6], x, task="freeway"), curve([1.7, 1.7, 30.5], x, task="breakout")]
        for x in ([0, 1, 3], [0, 2, 6])
    ]
    row, _ = compared(*sides, score="50%")
    assert (row["task"], row["samples"], row["against_samples"]) == ("median", 2, 4)
    assert "2 runs each over all tasks" in row["sentence"]
    assert compared(*sides, score=iter([20]))[0]["task"] == "freeway"


def test_many_rivals_get_one_warning_and_the_flag_that_chooses():
    rivals = together(*(ramps(SLOW, algorithm=name) for name in "BCDEFGH"))
    result = rlgauge.compare(together(ramps(FAST)), against=rivals, score=100)
    assert sum("protocols match" in warning for warning in result.warnings) == 1
    assert "choose with `against_algorithm`;" in repr(result)
    keys = ("runs", "against_runs", "interval", "against_interval")
    assert [result.results[0][key] for key in keys] == [3, 3, "runs", "runs"]


def test_evaluating_more_often_gives_no_advantage():
    generator, x = np.random.default_rng(0), np.arange(1001)
    dense = runs(*(x / 5 + generator.normal(0, 40, (3, x.size))), x=x)
    sparse = [
        curve(run.x[::50] / 5 + shift, run.x[::50], run=shift)
        for shift, run in enumerate(dense, -1)
    ]
    assert compared(dense, sparse, score=100, rule="first")[0]["ratio"] > 1.3
    for score in (100, None):
        row, _ = compared(dense, sparse, score=score)
        assert row["ratio"] == pytest.approx(1, abs=0.05) and row["low"] < 1 < row["high"]


@pytest.mark.parametrize("score", [100, None])
def test_a_lone_curve_is_not_taken_for_exact(score):
    row, said = compared(ramps([248, 250, 252]), ramps([300], algorithm="B"), score=score)
    assert row["low"] < 1 < row["ratio"] and "B: the spread over seeds is unknown" in said


@pytest.mark.parametrize("score", [100, None])
def test_identical_runs_give_no_interval(score):
    row, said = compared(ramps([250] * 5), ramps([300] * 5, algorithm="B"), score=score)
    assert (row["ratio"], row["low"], row["high"]) == (pytest.approx(1.2, rel=0.01), None, None)
    assert "the runs are identical" in said


def test_falling_curves_are_ranked_only_once_lower_is_better():
    x = np.arange(5) * 1000
    ours, theirs = (
        runs(*(100 + shift - x * slope for shift in (0, 0.1, 0.2)), x=x, algorithm=name)
        for name, slope in (("A", 0.024), ("B", 0.012))
    )
    row, said = compared(ours, theirs)
    assert "cannot be ranked" in row["sentence"] and "lower_is_better=True" in said
    row, _ = compared(ours, theirs, lower_is_better=True)
    assert row["low"] < 2 < row["high"] < 2.1


def test_unknown_counters_agree_only_if_their_fields_do():
    def logged(our_field, their_field):
        sides = (
            ramps(crossings, algorithm=name, unit=Unit.AS_LOGGED, origin=Origin(x_field=field))
            for name, crossings, field in (("A", FAST, our_field), ("B", SLOW, their_field))
        )
        return rlgauge.compare(together(*sides), against="B", score=100).results[0]

    assert logged("step", "step")["ratio"] == pytest.approx(3)
    with pytest.raises(rlgauge.RlgaugeError, match=r"'global_step' and B counts .* 'env_steps'"):
        logged("global_step", "env_steps")


@pytest.mark.parametrize(("score", "aggregate"), [(100, "median"), (100, "mean"), (None, None)])
def test_an_aggregate_is_judged_on_its_tasks_fields(score, aggregate):
    def side(name, version):
        protocol = Protocol(env_version=version)
        return [r for t in "ab" for r in ramps(FAST, algorithm=name, task=t, protocol=protocol)]

    verdicts = [
        compared(side("A", "v4"), side("B", version), score=score, aggregate=aggregate)[0]
        for version in ("v4", "v2")
    ]
    assert [row["comparable"] for row in verdicts] == ["yes", "no"]


def test_several_baselines(cli, tmp_path):
    ours = write_table(tmp_path / "a.csv", ramps(FAST), ramps(SLOW, algorithm="slow"))
    files = [
        write_table(tmp_path / f"{n}.csv", ramps([n - 10, n + 10], algorithm="SAC"))
        for n in (400, 800)
    ]
    flags = [word for other in ("slow", *files) for word in ("--against", other)]
    rows = cli("compare", ours, *flags, "--json").json["results"]
    assert [row["against"] for row in rows] == ["slow", "SAC", "SAC (other)"]
    assert [row["ratio"] for row in rows] == pytest.approx([3, 2, 4], rel=0.01)


def test_a_list_of_files_is_one_source_in_python(tmp_path):
    seeds = [replace(run, algorithm="B") for run in ramps(SLOW)]
    files = [write_table(tmp_path / f"seed{run.run}.csv", [run]) for run in seeds]
    (row,) = rlgauge.compare(together(ramps(FAST)), against=files).results
    assert row["against_runs"] == 3


def test_no_baseline_gives_a_ranking_on_the_tasks_that_all_have(cli, tmp_path):
    paces = {"slow": SLOW, "best": FAST, "near": [195, 205, 225]}
    groups = [ramps(at, algorithm=name, task=task) for name, at in paces.items() for task in "ab"]
    path = write_table(tmp_path / "a.csv", *groups, ramps([10], algorithm="slow", task="own"))
    whole = cli("compare", path, "--json", "--report", tmp_path / "r.html").json
    assert [(r["algorithm"], r["rank"], r["tied_with_best"]) for r in whole["ranking"]] == [
        ("best", 1, True), ("near", 2, True), ("slow", 3, False),
    ]  # fmt: skip
    assert whole["ranking"][2]["ratio"] == pytest.approx(1 / 3, rel=0.01)
    assert [(r["against"], r["tasks"]) for r in whole["results"][:2]] == [("near", 2), ("slow", 2)]
    assert "near cannot be told from it" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "nothing to compare best with" in cli("compare", path, "--algorithm", "best").error


def test_a_result_with_no_curve_is_compared_at_its_levels_by_first_crossings():
    ours = [curve([0, 1e3, 2e4], [0, 1e4, 1e6], task="HalfCheetah")]
    rows = rlgauge.compare(together(ours), against="MR.Q").results
    assert {2000, 6000} <= {row["score"] for row in rows}
    assert {row["rule"] for row in rows} == {"first"}


def test_the_budget_cuts_a_published_result_too():
    ours = [curve([0, 1e3, 2e4], [0, 1e3, 1e4], task="HalfCheetah")]
    for name in ("MR.Q", "TD3"):
        row, _ = compared(ours, name, score=6000, budget="20k")
        assert (row["against_status"], row["against_budget"]) == ("not-reached", 20_000)


def test_tasks_that_stay_apart_may_differ_in_unit():
    def side(name, crossings):
        episodes = ramps(crossings, algorithm=name, task="b", unit=Unit.EPISODES)
        return [*ramps(crossings, algorithm=name, task="a"), *episodes]

    row, _ = compared(side("A", FAST), side("B", SLOW))
    assert row["ratio"] == pytest.approx(3, rel=0.01) and "fewer samples than B" in row["sentence"]
    assert "200 episodes" in repr(rlgauge.measure(together(side("A", FAST)), score=100))
    with pytest.raises(rlgauge.RlgaugeError, match="mixed units"):
        rlgauge.measure(together(side("A", FAST)), score=100, aggregate="mean")


def test_a_published_results_tasks_are_aggregated_over_those_that_both_have():
    tasks = ("cheetah-run", "walker-walk")
    ours = [curve([0, 400, 800], [0, 1e4, 2e4], task=task) for task in (*tasks, "dog-run")]
    row, said = compared(ours, "DrQ-v2", score=400, aggregate="mean")
    assert (row["tasks"], row["samples"]) == (2, 1e4) and "dog-run: left out" in said
    each = rlgauge.compare(together(ours[:2]), against="DrQ-v2", score=400).results
    sooner, later = sorted(item["against_samples"] for item in each)
    assert sooner < row["against_samples"] < later


def test_algorithms_in_different_units_are_measured_but_not_compared():
    both = together(ramps(FAST), ramps(SLOW, algorithm="B", unit=Unit.EPISODES))
    result = rlgauge.measure(both, score=100)
    assert [row["unit"] for row in result.results] == ["frames", "episodes"]
    assert "cannot be compared" in result.warnings[0] and len(result.plot().figure.axes) == 2
    with pytest.raises(rlgauge.RlgaugeError, match="one known unit"):
        rlgauge.compare(both)
