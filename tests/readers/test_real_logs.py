"""Real logs and published curves, against values read independently."""

import csv
import re

import numpy as np
import pytest
from sample_logs import said

from rlgauge import RlgaugeError, read
from rlgauge.model.units import Unit


def test_every_row_of_the_expected_values(data):
    with (data / "logs" / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) >= 84
    for row in rows:
        path = data / "logs" / row["path"]
        if row["n_points"] == "0":
            with pytest.raises(RlgaugeError, match=r"no return|no usable score"):
                read(path)
            continue
        options = {"episode_window": 1}
        if re.match("dopamine|tensorboard|rllib|spinningup|.*(tfevents|progress)", row["path"]):
            options["y"] = row["y_field"] if row["series"] else None
        curves = list(read(path, **options))
        if len(curves) > 1:
            curves = [curve for curve in curves if curve.origin.y_field == row["y_field"]]
        (curve,) = curves
        first, last = ([float(row[f"{end}_{axis}"]) for axis in "xy"] for end in ("first", "last"))
        assert curve.origin.points == len(curve.x) == int(row["n_points"]), row
        assert curve.origin.first == pytest.approx(first, rel=1e-8), row
        assert curve.origin.last == pytest.approx(last, rel=1e-8), row
        assert curve.score.max() == pytest.approx(float(row["max_y"]), rel=1e-8), row
        if curve.origin.unit != Unit.EPISODES:
            logged = curve.x * max(first[0], last[0]) / curve.x[-1] if curve.x[-1] else curve.x
            assert logged[curve.score.argmax()] == pytest.approx(float(row["x_at_max"])), row


@pytest.mark.parametrize(
    ("folder", "runs", "task", "returns", "unit", "budget"),
    [
        ("sb3/ppo_pong_8workers", 1, "pong", "evaluation", "frames", 40_000_000),
        ("sb3/ppo_pong_8workers/*.monitor.csv", 1, "pong", "training", "frames", 40_110_987),
        ("sb3/ppo_bipedalwalker", 1, "BipedalWalker-v3", "evaluation", "agent-steps", 280_000),
        ("tensorboard/sb3_reused_folder", 3, "unnamed", "evaluation", "agent-steps", 2_000_000),
        ("tensorboard/tianshou_c51_pong", 1, "pong", "evaluation", "agent-steps", 2_500_000),
        ("tensorboard/tf2_sac_pendulum", 1, "pendulum", "training", "agent-steps", 150 * 200),
        ("tensorboard_export/csv_with_events", 1, "unnamed", "evaluation", "agent-steps", 975_000),
        ("rllib/impala_pong_32workers", 1, "pong", "training", "agent-steps", 6_038_500),
        ("drqv2/cartpole_balance", 1, "cartpole-balance", "evaluation", "frames", 1_090_000),
        ("dreamer/atari100k_boxing_s0", 1, "boxing", "training", "frames", 439_492),
        ("dopamine", 1, "unnamed", "evaluation", "agent-steps", 750_894),
        ("marl_eval", 3, "Climbing-stateless-v0", "evaluation", "agent-steps", 3_010_560),
        ("mlflow", 1, "unnamed", "unknown", "steps as logged", 900),
    ],
)
def test_a_folder_needs_no_flags(data, folder, runs, task, returns, unit, budget):
    curves = read(data / "logs" / folder)
    found = [(c.task, c.returns, c.unit, c.x[-1]) for c in curves]
    assert found == [(task, returns, unit, budget)] * runs


@pytest.mark.parametrize("path", ["", "/*.monitor.csv", "/evaluations.npz"])
@pytest.mark.parametrize("unit", [None, "agent-steps", "frames"])
def test_pong_is_forty_million_frames_however_it_is_asked(data, path, unit):
    (curve,) = read(f"{data}/logs/sb3/ppo_pong_8workers{path}", unit=unit, action_repeat=4)
    assert (curve.unit, curve.x[-1]) == ("frames", pytest.approx(40e6, rel=0.01))


def test_drqv2_frames_are_twice_its_steps(data):
    path = data / "logs/drqv2/cheetah_run/eval.csv"
    for options in ({}, {"x": "step"}, {"action_repeat": 2}, {"x": "frame", "unit": "agent-steps"}):
        assert read(path, **options).curves[0].x[-1] == 3_090_000


def test_spinning_up_is_three_algorithms_of_three_seeds(data):
    curves = read(data / "logs/spinningup")
    assert (curves.algorithms, curves.tasks, len(curves)) == (
        ["ppo", "sac", "td3"],
        ["HalfCheetah"],
        9,
    )
    assert [c.run for c in read(data / "logs/spinningup", algorithm="SAC")] == [
        "3931",
        "15583",
        "18534",
    ]


def test_wandb_groups_are_summaries_with_bands(data):
    curve = read(data / "logs/wandb").curves[0]
    assert (curve.algorithm, curve.summary_runs, curve.origin.x_field) == (
        "ResNet_Adapted",
        0,
        "global_step",
    )
    assert (curve.band[0][0], curve.band[1][0]) == (26.414257, 60.015377)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"x": "episode", "unit": "episodes"},
        {"x": "episode", "x_multiplier": 1000, "unit": "frames"},
        {"x": "true_step", "x_multiplier": "1M", "unit": "frames"},
        {"x": "step", "x_multiplier": -1, "unit": "agent-steps", "action_repeat": 2},
    ],
)
def test_drq_reaches_walker_400_at_46k_frames(data, options):
    curves = read(data / "control/drq-2020", task="walker-walk", **options)
    grid = np.arange(0, 100_000, 100)
    mean = np.mean([np.interp(grid, curve.x, curve.score) for curve in curves], axis=0)
    assert {curve.unit for curve in curves} == {"frames"}
    assert grid[np.argmax(mean >= 400)] == pytest.approx(46_000, rel=0.02)


def test_drqs_negated_step_is_refused(data, cli):
    error = cli("inspect", data / "control/drq-2020", "--x", "step").error
    assert "'step' is negative" in error
    assert "--x-multiplier=-1" in error


def test_td3_arrays_give_the_papers_table(data):
    curves = read(
        data / "control/td3-2018-06", task="HalfCheetah-v1", x_multiplier=5000, unit="frames"
    )
    assert (curves.algorithms, len(curves), curves.curves[0].x[-1]) == (["TD3"], 10, 1e6)
    assert np.mean([c.score for c in curves], axis=0).max() == pytest.approx(9636.95, abs=0.01)


def test_slac_settings_are_not_averaged(data):
    path = data / "control/slac-v4/data/slac/dm_control_walker_walk_slac.csv.gz"
    assert len(read(path).algorithms) == 5
    assert len(read(path, where="decoder_var=0.4")) == 10


def test_mrq_counts_agent_steps_and_holds_both_observations(data):
    path = data / "control/mrq/results/dmc_results.txt.gz"
    curves = read(path, task="walker-walk", benchmark="dmc-states")
    assert [(c.x[-1], c.protocol.observation) for c in curves] == [(1e6, "states")] * 10


def test_published_atari_curves(data):
    btr = read(data / "atari/btr", task="alien").curves[0]
    assert (btr.unit, btr.x[1], btr.score[1]) == ("frames", 2e6, 462.5)
    dreamer = read(data / "atari/dreamerv3/2023/atari100k_dreamerv3.json.gz")
    assert (len(dreamer), dreamer.curves[0].unit) == (130, "frames")
    assert said(dreamer.warnings, ": 478")
    zoo = read(data / "atari/dqn-zoo", algorithm="DQN").curves[0]
    assert (zoo.task, zoo.reference, round(zoo.score.max())) == ("median", "noop-30min", 47)
