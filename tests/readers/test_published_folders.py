"""Results as papers' repositories keep them: nested, pickled, or named only by their folders."""

import argparse
import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from sample_logs import csv, events, names, points, put, said

from rlgauge import RlgaugeError, measure, read
from rlgauge.readers import limits
from rlgauge.suites.tasks import parse_task

STEPS = [1000 * i for i in range(1, 13)]
SCORES = [3.5, 1.0, 14.0, 15.0, 92.0, 65.0, 35.0, 89.0, 79.0, 32.0, 38.0, 46.0]
MORE = [y + 1 for y in SCORES]
CURVE, OTHER = (list(zip(STEPS, y, strict=True)) for y in (SCORES, MORE))


def test_steps_given_once_above_the_runs(tmp_path):
    value = {"steps": STEPS, "score": {"alien": [SCORES, MORE], "time_pilot": [MORE, SCORES]}}
    curves = read(put(tmp_path / "mine.json", json.dumps(value)))
    assert names(curves) == [
        ("mine", task, seed) for task in ("alien", "time_pilot") for seed in "01"
    ]
    assert points(curves) == [CURVE, OTHER, OTHER, CURVE]
    value = {"steps": STEPS, "ppo": {"means": SCORES, "std": MORE}, "sac": {"means": MORE}}
    curves = read(put(tmp_path / "all.json", json.dumps(value)))
    assert (curves.algorithms, points(curves)) == (["ppo", "sac"], [CURVE, OTHER])


def test_the_ends_of_a_band_are_no_runs(tmp_path):
    value = {"mine": {"dog-run": {"values": SCORES, "steps": STEPS, "ucbs": MORE, "lcbs": MORE}}}
    curves = read(put(tmp_path / "data.json", json.dumps(value)))
    assert (curves.algorithms, points(curves)) == (["mine"], [CURVE])


@pytest.mark.parametrize(("kind", "runs"), [("return", 0), ("eval_return", None)])
def test_a_curve_with_a_band_and_no_seed_is_a_mean(tmp_path, kind, runs):
    value = {"ppo": {"dog-run": {kind: SCORES, f"{kind}_std": MORE, "steps": STEPS}}}
    (curve,) = read(put(tmp_path / "data.json", json.dumps(value)))
    assert curve.summary_runs == runs


def test_a_pickle_with_pairs_for_keys(tmp_path):
    value = {
        (task, name): {"steps": np.array(STEPS), "means": np.array(y)}
        for task in ("lift", "can")
        for name, y in (("RLPD", SCORES), ("mine", MORE))
    }
    curves = read(put(tmp_path / "plot.pkl", pickle.dumps(value)))
    assert [name[:2] for name in names(curves)] == [(name, task) for task, name in value]
    assert points(curves) == [CURVE, OTHER] * 2


def test_a_pickled_list_of_records(tmp_path):
    put(tmp_path / "ppo.pkl", pickle.dumps([{"step": x, "return": y} for x, y in CURVE]))
    assert points(read(tmp_path)) == [CURVE]


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_objects_beside_a_pickles_curves_are_never_built(tmp_path):
    extras = {"config": argparse.Namespace(lr=1), "network": Touch(tmp_path / "mark")}
    value = {"log_steps": STEPS, "log_return": np.array(SCORES), **extras}
    curves = read(put(tmp_path / "ppo.pkl", pickle.dumps(value)))
    assert points(curves) == [CURVE]
    assert said(curves.notes, "argparse.Namespace")
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize(
    "value",
    [
        {"steps": STEPS, "train_return": SCORES, "eval_return": [Fraction(1, 2)] * 12},
        {"ppo": {"steps": STEPS, "return": SCORES}, "sac": Fraction(1, 2)},
    ],
)
def test_no_pickle_is_read_without_the_curves_that_are_objects(tmp_path, value):
    put(tmp_path / "results.pkl", pickle.dumps(value))
    with pytest.raises(RlgaugeError, match=r"results\.pkl is a pickle that asks for 'fractions"):
        read(tmp_path)


@pytest.mark.parametrize(("name", "delimiter"), [("sac.txt", " "), ("sac.csv", ",")])
def test_rows_of_steps_and_returns(tmp_path, name, delimiter):
    np.savetxt(tmp_path / name, (STEPS, SCORES), delimiter=delimiter)
    assert points(read(tmp_path)) == [CURVE]
    np.savetxt(tmp_path / name, (STEPS, SCORES, MORE), delimiter=delimiter)
    with pytest.raises(RlgaugeError, match="x='columns'"):
        read(tmp_path)
    assert points(read(tmp_path, x="columns")) == [CURVE, OTHER]


def test_a_numbered_folder_above_the_seeds_is_a_setting(tmp_path):
    for delay in (1, 5):
        for seed in range(3):
            rows = ((x, y + delay + seed / 10) for x, y in CURVE)
            put(tmp_path / f"{delay}/TD3_Hopper-v4_{seed}.csv", csv("step,return", *rows))
    assert names(read(tmp_path)) == [(f"{d}/TD3", "Hopper", s) for d in "15" for s in "012"]


def test_a_task_that_is_glued_to_a_name_is_taken_out(tmp_path):
    for task in ("Hopper", "Walker2d"):
        for name, rows in (("old", CURVE), ("new", OTHER)):
            own = ((f"{task}-v4", x, y + len(task)) for x, y in rows)
            put(tmp_path / f"{name}{task.lower()}.csv", csv("env,step,return", *own))
    assert read(tmp_path).algorithms == ["new", "old"]


def test_a_copy_that_only_numbers_its_points_is_no_run(tmp_path):
    put(tmp_path / "plots/cem_seed1.csv", csv("step,score", *CURVE))
    put(tmp_path / "tb/es_seed1/events.out.tfevents.1.h", events({"score": enumerate(SCORES, 1)}))
    assert points(read(tmp_path)) == [CURVE]


def test_a_last_row_that_is_written_twice_starts_no_run(tmp_path):
    rows = [*((x, y, 0.5) for x, y in CURVE), (*CURVE[-1], "")]
    assert points(read(put(tmp_path / "es.csv", csv("step,return,noise", *rows)))) == [CURVE]


@pytest.mark.parametrize(
    ("path", "task"),
    [
        ("Asterix-MinAtar/ppo", "Asterix-MinAtar"),
        ("MinAtar/Breakout-v1__ppo__1__1700000000", "MinAtar/Breakout-v1"),
        ("minatar/ppo_freeway", "MinAtar/freeway"),
        ("brax/ant/ppo", "Brax/ant"),
        ("ppo_Isaac-Ant-v0", "Isaac-Ant-v0"),
        ("Isaac-Humanoid-Direct-v0/ppo", "Isaac-Humanoid-Direct-v0"),
        ("ppo_halfcheetah-medium-replay-v2", "halfcheetah-medium-replay-v2"),
        ("hopper_medium_expert/ppo", "hopper_medium_expert"),
        ("antmaze-large-diverse-v2/ppo", "antmaze-large-diverse-v2"),
    ],
)
def test_a_task_that_borrows_a_known_name_is_not_that_task(tmp_path, path, task):
    put(tmp_path / "runs" / path / "log.csv", csv("step,return", *CURVE))
    (run,) = read(tmp_path / "runs")
    assert (run.task, parse_task(run.task).suite) == (task, None)
    assert "ppo" in run.algorithm


def test_a_pattern_overrules_the_simulator_in_a_path(tmp_path):
    put(tmp_path / "runs/brax/Ant-v4/log.csv", csv("step,return", *CURVE))
    assert read(tmp_path / "runs", pattern="{algorithm}/{task}").tasks == ["Ant"]


def test_curls_seeds_from_other_days_are_one_algorithm_in_frames(tmp_path):
    for seed, day, rows in ((1, "03-18", CURVE), (2, "03-21", OTHER)):
        run = tmp_path / f"cheetah-run-{day}-im84-b256-s{seed}-pixel"
        args = {"domain_name": "cheetah", "task_name": "run", "num_train_steps": 12_000}
        put(run / "args.json", json.dumps(args | {"action_repeat": 4, "seed": seed}))
        lines = (json.dumps({"episode_reward": y, "step": x}) + "\n" for x, y in rows)
        put(run / "eval.log", "".join(lines))
    curves = read(tmp_path)
    assert (len(curves.algorithms), curves.tasks) == (1, ["cheetah-run"])
    assert points(curves) == [[(4 * x, y) for x, y in rows] for rows in (CURVE, OTHER)]


def test_a_number_is_no_seed_where_the_columns_are(tmp_path):
    for shift, name in enumerate(("ppo", "ppo_3", "ppo_4")):
        rows = ((x, y + shift, y - shift - 1) for x, y in CURVE)
        put(tmp_path / f"Hopper-v4_{name}.csv", csv("steps,trial_0,trial_1", *rows))
    assert sorted(read(tmp_path).algorithms) == ["ppo", "ppo_3", "ppo_4"]


def test_a_run_with_only_its_untrained_score_blocks_no_short_ones(tmp_path):
    for seed, rows in enumerate(([(0, 1), *CURVE], [(0, 2)])):
        put(tmp_path / f"ppo_seed{seed}.csv", csv("frames,eval_return", *rows))
    result = measure(tmp_path, score=14, rule="first")
    assert result.results[0]["samples"] == 3000
    assert said(result.warnings, "1 run of 2 left out")


def test_a_row_of_whole_numbers_and_one_with_decimal_commas(tmp_path):
    path = put(tmp_path / "dqn.csv", ",".join(map(str, range(30, 18, -1))))
    assert points(read(path, x_multiplier=10, warmup=10))[0][:2] == [(10, 30), (20, 29)]
    with pytest.raises(RlgaugeError):
        read(put(path, " ".join(f"{n},5" for n in range(12))))


def test_runs_of_unequal_length_beside_others(tmp_path):
    ppo = {"steps": [STEPS, STEPS[:7]], "returns": [SCORES, MORE[:7]]}
    value = {"ppo": ppo, "sac": {"steps": STEPS, "returns": MORE}}
    curves = read(put(tmp_path / "all.json", json.dumps(value)))
    assert [name[::2] for name in names(curves)] == [("ppo", "0"), ("ppo", "1"), ("sac", "#1")]
    assert points(curves) == [CURVE, OTHER[:7], OTHER]


def test_evaluations_of_unequal_size_are_averaged(tmp_path):
    value = {"ppo": {"steps": [10, 20, 30], "returns": [[1, 3], [4], [5, 6, 7]]}}
    assert points(read(put(tmp_path / "a.json", json.dumps(value)))) == [
        [(10, 2), (20, 4), (30, 6)]
    ]


def test_a_pickle_whose_name_says_what_its_lists_are(tmp_path):
    value = {"CQL": {"hopper-medium-v2": [SCORES, MORE]}}
    path = put(tmp_path / "offline_scores.pkl", pickle.dumps(value))
    with pytest.raises(RlgaugeError, match="x_multiplier"):
        read(tmp_path)
    assert points(read(path, x_multiplier=1000, warmup=1000)) == [CURVE, OTHER]


def test_a_matrix_in_text_by_its_axis_or_by_two_columns(tmp_path):
    np.savetxt(tmp_path / "sac.txt", np.array([STEPS, *[SCORES] * 11, MORE]).T)
    assert points(read(tmp_path, x="rows"))[-1] == OTHER
    assert points(read(tmp_path, x="column 1", y="column 13")) == [OTHER]


def test_a_seed_that_a_path_gives_twice_is_no_setting(tmp_path):
    for seed, rows in enumerate((CURVE, OTHER)):
        run = tmp_path / f"CartPole-v1/dqn/{seed}/261231-06450{seed}/exp_seed={seed}"
        put(run / "log.csv", csv("step,return", *rows))
    assert names(read(tmp_path)) == [("dqn", "CartPole-v1", seed) for seed in "01"]


@pytest.mark.parametrize(
    ("folders", "algorithms"),
    [
        ("4inctcpa 7gyqgf10 qu93n4cb", 1),
        ("dqn3step ppo2head sac5crit", 3),
        ("lr1e3bs8 lr3e4bs8 lr1e4bs8", 3),
    ],
)
def test_folders_named_by_a_trackers_ids_are_seeds(tmp_path, folders, algorithms):
    for shift, folder in enumerate(folders.split()):
        log = events({"rollout/ep_rew_mean": [(x, y + shift) for x, y in CURVE]})
        put(tmp_path / folder / "PPO_1/events.out.tfevents.1.h", log)
    curves = read(tmp_path)
    assert (len(curves), len(curves.algorithms)) == (3, algorithms)


def test_a_pickle_that_was_appended_to_is_read_whole(tmp_path):
    dumps = b"".join(pickle.dumps({"step": x, "avg_return": y}) for x, y in CURVE)
    assert points(read(put(tmp_path / "eval_stats.pkl", dumps))) == [CURVE]
    with pytest.raises(RlgaugeError):
        read(put(tmp_path / "returns.pkl", pickle.dumps(SCORES) + pickle.dumps(MORE)))


def test_a_matrix_past_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    np.savetxt(tmp_path / "sac.csv", (STEPS, SCORES, MORE), delimiter=",")
    monkeypatch.setattr(limits, "CELLS", 35)
    monkeypatch.setattr(np, "loadtxt", lambda *_: pytest.fail("it was parsed"))
    with pytest.raises(RlgaugeError, match="more than 35 cells"):
        read(tmp_path, x="columns")
