"""`scores` on any suite, like against like, and in words."""

import csv
import pickle
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy import stats

import rlgauge
from rlgauge.model.errors import InputError

NOISE = np.array([-1.0, 0, 1])


def scores(source, **options):
    return rlgauge.scores(source, **{"reps": 300, **options})


def values(result, aggregate="mean"):
    return {r["algorithm"]: r["value"] for r in result.results if r["aggregate"] == aggregate}


def codes(result):
    return {item.code for item in result.diagnostics}


def ramps(*sides, y="score"):
    """Three runs for each (algorithm, task, {frames: score})."""
    return pl.DataFrame(
        {"algorithm": name, "task": task, "seed": seed, "frames": x, y: score + noise}
        for name, task, points in sides
        for seed, noise in enumerate(NOISE)
        for x, score in points.items()
    )


def control(*levels, spread=10):
    """Algorithms a, b, ... with five runs on each of three tasks of the Control Suite."""
    generator, tasks = np.random.default_rng(0), ("walker-walk", "cheetah-run", "dog-run")
    return {
        name: {task: generator.normal(level, spread, 5) for task in tasks}
        for name, level in zip("abcdef", levels, strict=False)
    }


def test_a_folder_of_seeds_is_named_as_logs_are(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, level in (("sac", 500), ("td3", 300)):
            for seed in range(3):
                path = tmp_path / "runs" / name / f"seed{seed}" / "results.csv"
                path.parent.mkdir(parents=True)
                path.write_text(f"task,score\nwalker-walk,{level + seed}\ndog-run,{seed}\n")
                archive.write(path, path.relative_to(tmp_path))
    pattern = {"pattern": "{algorithm}/seed{seed}"}
    for source, options in (("runs", {}), ("all.zip", {}), ("runs", pattern)):
        result = scores(tmp_path / source, **options)
        assert values(result) == pytest.approx({"sac": 251, "td3": 151})
        assert {row["runs"] for row in result.results} == {6}


def test_a_summary_or_settings_beside_logs_are_not_runs(tmp_path):
    ramps(("a", "walker-walk", {100: 5, 200: 9})).write_csv(tmp_path / "runs.csv")
    (tmp_path / "settings.json").write_text('{"lr": 0.001, "batch": 256}')
    (tmp_path / "summary.csv").write_text("task,a\nwalker-walk,oops\ndog-run,3\n")
    assert values(scores(tmp_path)) == {"a": 9}


@pytest.mark.parametrize("view", ["aggregates", "tasks", "probability", "profile", "audit"])
def test_our_own_table_is_not_read_back_as_scores(tmp_path, view):
    runs = ramps(*((name, task, {1: 9}) for name in "ab" for task in ("dog-run", "dog-walk")))
    runs.drop("frames").write_csv(tmp_path / "final.csv")
    first = scores(tmp_path, view=view)
    first.save(tmp_path / "saved.csv")
    assert scores(tmp_path).results == first.results


def test_a_named_suite_a_glob_and_a_group_select():
    table = {"Ant-v4": 7000, "walker-walk": 900, "dog-run": 100, "dog-walk": 300}
    for source in (table, ramps(*(("a", task, {1: 5, 2: top}) for task, top in table.items()))):
        for options, mean in [
            ({"benchmark": "dmc-states"}, 1300 / 3),
            ({"task": "dog-*"}, 200),
            ({"task": "hard", "benchmark": "dmc-states"}, 200),
            ({"benchmark": "dmc-states", "exclude": "dog-*"}, 900),
        ]:
            assert list(values(scores(source, **options)).values()) == [pytest.approx(mean)]


@pytest.mark.parametrize("names", [("Hopper-v2", "Hopper-v4"), ("Pong-v0", "Pong-v4")])
def test_two_versions_of_a_task_are_never_pooled(names):
    curves = ramps(*(("a", name, {1: 0, 2: 9}) for name in names))
    for source in (curves, dict.fromkeys(names, 9)):
        assert [row["task"][-2:] for row in scores(source).tasks] == [name[-2:] for name in names]


def test_repeated_seeds_without_a_task_column(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "algorithm,seed,score\na,1,18\na,2,16\na,1,900\na,2,800\n"
    )
    with pytest.raises(InputError, match="line 4: there is no task column"):
        scores(path)


def test_columns_make_the_algorithms_of_a_sweep():
    rows = [
        {"task": "dog-run", "lr": lr, "seed": seed, "score": 100 * lr + seed}
        for lr in (1, 2)
        for seed in range(3)
    ]
    assert sorted(values(scores(rows, by="lr")).values()) == [101, 201]


def test_names_that_only_look_like_summaries_are_scored():
    table = pl.DataFrame(
        {"task": ["gap-jump", "maze", "Mean"], "A": [1, 2, 9], "A + norm": [3, 4, 9]}
    )
    found = {(row["algorithm"], row["task"]) for row in scores(table).tasks}
    assert found == {(name, task) for name in ("A", "A + norm") for task in ("gap-jump", "maze")}


def test_only_shared_tasks_count():
    both = {"A": {"walker-walk": 900, "cheetah-run": 700, "dog-run": 20}}
    both["B"] = {"walker-walk": 800, "cheetah-run": 600}
    assert values(scores(both)) == {"A": 800, "B": 700}
    assert "B lacks dog-run" in " ".join(scores(both).notes)
    every = scores(both, subset="all")
    assert (values(every), every.comparisons[0]["tasks"]) == ({"A": 540, "B": 700}, 2)
    with pytest.raises(InputError, match=r"no task has a score of every algorithm.*subset='all'"):
        scores({"A": {"dog-run": 1}, "B": {"dog-walk": 2}})


def test_each_task_is_scored_at_the_budget_that_all_reached():
    runs = ramps(
        ("fast", "dog-run", {50: 60, 100: 100}),
        ("slow", "dog-run", {50: 20, 100: 50, 500: 200}),
        ("fast", "dog-walk", {100: 20, 200: 40, 350: 90}),
        ("slow", "dog-walk", {100: 10, 200: 30, 400: 95}),  # which has no score at 350
    )
    result = scores(runs)
    assert values(result) == {"fast": 70, "slow": 40}
    assert "at 100 to 200 frames" in result.comparisons[0]["claim"]
    assert values(scores(runs, budget=100)) == {"fast": 60, "slow": 30}
    apart = scores(runs, budget="none")
    assert values(apart) == {"fast": 95, "slow": 147.5}
    assert "differ in budget, so they cannot be ranked" in apart.comparisons[0]["claim"]


def test_logs_that_end_a_little_apart_have_one_budget():
    runs = ramps(("a", "dog-run", {500: 1, 1000: 9}), ("b", "dog-run", {499: 1, 995: 8}))
    assert values(scores(runs)) == {"a": 9, "b": 8}


def test_gym_is_normalised_and_a_task_that_fails_shows():
    ok = {"Hopper": 3226, "Walker2d": 3946, "Ant": 3942, "HalfCheetah": 10574}
    sides = {"ok": ok, "broken": ok | {"Hopper": 18.791}}
    result = scores(
        {name: {t: top + NOISE for t, top in own.items()} for name, own in sides.items()}
    )
    assert values(result) == pytest.approx({"ok": 100, "broken": 75})
    assert result.comparisons[0]["difference"] == pytest.approx(25)


def test_the_claim_says_what_an_iqm_does_not_see():
    ok = {
        task: level + NOISE
        for task, level in zip(
            ("dog-run", "dog-walk", "walker-walk", "cheetah-run"), (300, 500, 600, 900), strict=True
        )
    }
    (pair,) = scores({"ok": ok, "broken": ok | {"dog-run": 1 + NOISE}}).comparisons
    assert re.search("cannot be told from.*But in the mean.* ok does better", pair["claim"])


def test_the_unit_of_one_task_never_decides():
    def sides(unit):
        return {
            "a": {"big": unit * (50 + NOISE), "small": 9 + NOISE, "other": 9 + NOISE},
            "b": {"big": unit * (60 + NOISE), "small": 2 + NOISE, "other": 2 + NOISE},
        }

    small, large = scores(sides(1)), scores(sides(1000))
    assert values(small) == pytest.approx(values(large))
    assert values(large)["a"] > values(large)["b"]
    assert values(scores(sides(1000), reference="none"))["b"] > 20_000
    alone = scores(sides(1)["a"])
    assert [(r["task"], r["value"]) for r in alone.results] == [
        ("big", 50),
        ("other", 9),
        ("small", 9),
    ]
    assert "50.0 ± 2.5" in repr(alone)


def test_a_suite_of_ones_own_and_a_config(tmp_path):
    suite = 'name = "own"\n[tasks.Hopper]\nlow = 0\nhigh = 10\n[tasks.maze]\nlow = -100\nhigh = 0\n'
    (tmp_path / "own.toml").write_text(suite)
    (tmp_path / "t.csv").write_text("task,a,b\nHopper,5,1\nmaze,-10,-50\nother,1,2\n")
    config = 'paths = ["t.csv"]\nbenchmark = "own.toml"\nagainst = "b"\n[labels]\na = "Ours"\n'
    (tmp_path / "c.toml").write_text(config)
    result = rlgauge.scores(config=tmp_path / "c.toml")
    assert values(result) == pytest.approx({"Ours": 70, "b": 30})
    assert result.comparisons[0]["against"] == "b"


def test_intervals_of_success_rates_stay_within_0_and_1():
    rows = [
        {"algorithm": name, "task": task, "seed": seed, "frames": x, "success": rate}
        for name, rates in (("a", (1, 1, 0.7)), ("b", (0, 0, 0.3)))
        for task in ("push", "reach")
        for seed, rate in enumerate(rates)
        for x in (1, 2)
    ]
    for source in (pl.DataFrame(rows), pl.DataFrame(rows).filter(frames=2).drop("frames")):
        result = scores(source)
        assert values(result) == pytest.approx({"a": 0.9, "b": 0.1})
        ends = [
            np.ravel([r["low"], r["high"]]) for r in result.results + result.tasks + result.curves
        ]
        assert (min(map(min, ends)), max(map(max, ends))) == (0, 1)


def test_lower_is_better():
    runs = ramps(("a", "cost", {1: 9, 2: 2, 3: 5}), ("b", "cost", {1: 40, 2: 30, 3: 20}))
    result = scores(runs, lower_is_better=True)
    (pair,) = result.comparisons
    assert (pair["algorithm"], pair["wins"], pair["probability_of_improvement"]) == ("a", 1, 1)
    assert pair["claim"].startswith("a does better than b")
    assert [row["best"] for row in result.tasks] == [True, False]
    assert values(scores(runs, lower_is_better=True, rule="best")) == {"a": 2, "b": 20}


def test_a_budget_in_seconds():
    runs = ramps(("a", "dog-run", {1: 10, 2: 20, 3: 30}), ("b", "dog-run", {1: 15, 2: 25, 3: 35}))
    timed = runs.with_columns(
        seconds=pl.col("frames") * pl.when(algorithm="a").then(10).otherwise(30)
    )
    assert values(scores(timed, cost="seconds")) == {"a": 30, "b": 15}


def test_a_stated_difference_of_protocol_takes_the_claim_back():
    def side(name):
        return {name: {"Pong": 5 + NOISE, "Boxing": 50 + NOISE}}

    protocols = {"protocol": "rainbow", "against_protocol": "rainbow,life_loss=terminal"}
    result = scores(side("a"), against=side("b"), **protocols)
    (pair,) = result.comparisons
    assert (pair["comparable"], pair["differences"]) == ("no", ["life_loss"])
    assert "cannot be ranked" in pair["claim"]
    assert "not-comparable" in codes(result)


def test_the_claim_carries_its_conditions():
    result = scores(control(500, 600), against="b", benchmark="dmc-states")
    assert re.fullmatch(
        r"a does worse than b on 3 tasks \(Control Suite, states\) with 5 seeds each,"
        r" at an unstated budget:"
        r" IQM return \S+ against \S+ \(difference -\S+, 95% interval -\S+ to -\S+, p < 0.0001\)\.",
        result.comparisons[0]["claim"],
    )
    assert result.comparisons[0]["claim"] in repr(result)


@pytest.mark.parametrize("interval", ["t", "percentile"])
def test_intervals_agree_with_the_tests_beside_them(interval):
    pairs = scores(control(500, 504, 508, 512, 516, 520), interval=interval).comparisons
    for pair in pairs:
        assert (pair["low"] > 0) == (pair["p_value"] < 0.05)
        assert (pair["low_holm"] > 0) == (pair["p_holm"] < 0.05)
    assert any(pair["p_value"] < 0.05 < pair["p_holm"] for pair in pairs)


def test_one_tasks_mean_is_not_called_a_median():
    result = scores({"a": {"dog-run": [0, 0, 9]}, "b": {"dog-run": [1, 1, 1]}}, aggregate="median")
    assert [row["aggregate"] for row in result.results] == ["mean", "iqm"] * 2
    assert result.comparisons[0]["aggregate"] == "mean"


def test_the_table_as_papers_print_it(tmp_path):
    runs = ramps(
        *((name, "dog-run", {1000: top}) for name, top in (("a", 900), ("b", 899), ("c", 50))),
        *((name, "dog-walk", {1000: top}) for name, top in (("a", 5), ("b", 500), ("c", 70))),
    )
    result = scores(runs, view="tasks")
    for suffix in ("md", "csv"):
        result.save(tmp_path / f"t.{suffix}")
    page = (tmp_path / "t.md").read_text(encoding="utf-8")
    assert "| dog-run | **900** ± 2 | **899** ± 2 | 50 ± 2 |" in page
    assert "| dog-walk | 5 ± 2 | **500** ± 2 | 70 ± 2 |" in page
    assert "3 seeds a task, at 1k frames. ± is a 95% interval over seeds." in page
    with (tmp_path / "t.csv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    expected = stats.ttest_1samp(900 + NOISE, 0).confidence_interval()
    assert (float(row["a low"]), float(row["a high"])) == pytest.approx(tuple(expected))


def test_a_statistic_of_ones_own():
    def worst_task(table):
        assert table.shape == (5, 3)
        return table.mean(axis=0).min()

    sides = control(500, 600)
    result = scores(sides, statistic=worst_task)
    worst = {name: min(map(np.mean, own.values())) for name, own in sides.items()}
    assert values(result, "worst_task") == pytest.approx(worst)
    (pair,) = result.comparisons
    assert (pair["aggregate"], pair["difference"]) == (
        "worst_task",
        pytest.approx(worst["b"] - worst["a"]),
    )
    assert pair["low"] < pair["difference"] < pair["high"]
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    rows = {
        r["aggregate"]: r
        for r in scores(sides["a"], statistic=np.mean, interval="percentile").results
    }
    assert rows["statistic"] == pytest.approx(rows["mean"] | {"aggregate": "statistic"})


def test_a_statistic_of_uneven_runs_is_told_of_the_gaps():
    uneven = {"dog-run": [1, 2, 3], "dog-walk": [5, 7]}
    with pytest.raises(InputError, match=r"returned nan.*end in NaN"):
        scores(uneven, statistic=np.mean)
    result = scores(uneven, statistic=lambda table: np.nanmean(table, axis=0))
    assert [row["value"] for row in result.results[-2:]] == [2, 6]


def test_budgets_in_names_are_neither_ignored_nor_replaced_by_the_benchmarks():
    table = {name: {"Pong": 5, "Boxing": 50} for name in ("PPO_100k", "PPO_1M")}
    result = scores(table, benchmark="atari-100k")
    assert "budgets-in-names" in codes(result)
    assert {row["budget"] for row in result.results} == {None}


TASKS = ("Pong", "Boxing", "Alien"), ("Hopper-v4", "Ant-v4"), ("dog-run", "walker-walk"), ("p", "q")


@pytest.mark.parametrize("seed", range(16))
def test_any_small_input_gives_ordered_intervals_and_every_table(seed):
    generator = np.random.default_rng(seed)
    sides = {
        name: {
            task: np.round(generator.uniform(3, 20, generator.integers(1, 4)) / 9) * 7.25 + 3
            for task in TASKS[seed % 4][: generator.integers(1, 4)]
        }
        for name in "abc"[: generator.integers(1, 4)]
    }
    options = {
        "subset": generator.choice(["all", "shared"]),
        "interval": generator.choice(["t", "percentile"]),
        "lower_is_better": seed % 3 == 0,
        "statistic": np.nanmax if seed % 5 == 0 else None,
    }
    result = scores(sides, reps=100, normalised="no", **options)
    for row in result.results:
        assert row["low"] is None or row["low"] - 1e-9 <= row["high"] + 1e-9
    assert len(result.comparisons) == len(sides) * (len(sides) - 1) / 2
    assert not re.search(r"\b(nan|None|inf)\b", repr(result))
