"""The files that only one library writes, where they hold a trap."""

import json
import pickle

import pytest
from sample_logs import csv, monitor, names, points, put

import rlgauge
from rlgauge.model.units import Unit


def read(path, **options):
    return rlgauge.read(path, episode_window=1, **options)


def test_a_resumed_monitor_goes_on_where_it_stopped(tmp_path):
    """Both workers append to their files, and their clocks start again."""
    for worker in (0, 1):
        rows = [(2 * i + worker, 10, i % 4 + 1 + worker / 2) for i in range(8)]
        put(tmp_path / f"{worker}.monitor.csv", monitor(rows))
    assert points(read(tmp_path)) == [[(10 * (i + 1), i) for i in range(16)]]


@pytest.mark.parametrize(("name", "frames"), [("0.monitor.csv", 400), ("monitor.csv", 800)])
def test_a_numbered_monitor_lies_under_the_action_repeat(tmp_path, name, frames):
    put(tmp_path / name, monitor([(1, 200, 1), (2, 200, 2)], env="Pendulum-v1"))
    (run,) = read(tmp_path, action_repeat=2)
    assert (run.x[-1], run.unit) == (frames, Unit.FRAMES)


@pytest.mark.parametrize(("shortest", "frames"), [(500, 5045), (20, 4 * 245)])
def test_a_monitor_of_lives_lay_outside_the_frame_skip(tmp_path, shortest, frames):
    rows = [(i, shortest + i, i) for i in range(10)]
    put(tmp_path / "0.monitor.csv", monitor(rows, env="BreakoutNoFrameskip-v4"))
    curves = read(tmp_path, action_repeat=4)
    assert curves.curves[0].x[-1] == frames
    assert ("per-life" in {item.code for item in curves.diagnostics}) == (shortest == 20)


def test_dopamine_without_evaluation_gives_its_training_returns(tmp_path):
    row = {"train_episode_lengths": [400, 600], "eval_average_return": [0.0]}
    log = {f"iteration_{i}": row | {"train_average_return": [5.0 * i]} for i in range(3)}
    put(tmp_path / "logs/log_2", pickle.dumps(log))
    assert points(read(tmp_path)) == [[(1000, 0), (2000, 5), (3000, 10)]]


@pytest.mark.parametrize(("method", "first"), [("rainbow", 1e6), ("muzero", 0)])
def test_dreamers_copies_of_dopamine_start_after_one_iteration(tmp_path, method, first):
    run = {"task": "atari_pong", "method": method, "seed": 0, "ys": list(range(199))}
    run["xs"] = [1e6 * i for i in range(199)]
    assert points(read(put(tmp_path / "scores.json", json.dumps([run]))))[0][0] == (first, 0)


def test_crafters_score_files_have_a_point_for_each_episode(tmp_path):
    run = {"task": "crafter", "method": "ppo", "xs": [9, 20], "length": [9, 11], "reward": [1, 4]}
    assert points(read(put(tmp_path / "scores.json", json.dumps([run])))) == [[(9, 1), (20, 4)]]


def marl(environment, slope):
    steps = {
        f"step_{k}": {"step_count": 10 * k, "return": [slope * k], "agents_return": [99]}
        for k in (1, 2)
    }
    return {environment: {"3m": {"mappo": {"seed_0": steps}}}}


def test_a_task_of_two_environments_is_never_pooled(tmp_path):
    both = read(put(tmp_path / "one/all.json", json.dumps(marl("SMAC", 1) | marl("SMAX", 2))))
    assert names(both) == [("mappo", "SMAC 3m", "0"), ("mappo", "SMAX 3m", "0")]
    for environment, slope in (("SMAC", 1), ("SMAX", 2)):
        put(tmp_path / f"two/{environment}.json", json.dumps(marl(environment, slope)))
    apart = read(tmp_path / "two")
    assert len(apart.algorithms) == 2
    assert points(apart) == points(both) == [[(10, 1), (20, 2)], [(10, 2), (20, 4)]]


def test_xuances_ragged_tests_give_their_means(tmp_path):
    text = csv("step,return_episode_0,return_episode_1", (0, 1, 3), (500, 4, 5, 9))
    assert points(read(put(tmp_path / "test_scores.csv", text))) == [[(0, 2), (500, 6)]]


def test_pickled_lists_of_returns(tmp_path):
    put(tmp_path / "a/exp_rewards.pkl", pickle.dumps([-30.0, -20.0]))
    put(tmp_path / "a/exp_agrewards.pkl", pickle.dumps([-10.0] * 6))
    put(tmp_path / "a/reward_model.pkl", pickle.dumps(range(3)))
    assert points(read(tmp_path / "a", x_multiplier=1000, warmup=1000)) == [
        [(1000, -30), (2000, -20)]
    ]
    lists = put(tmp_path / "scores.pkl", pickle.dumps({"frames": [5, 9], "returns": [1, 2]}))
    assert points(read(lists)) == [[(5, 1), (9, 2)]]


def test_pickles_named_after_their_runs_are_read_and_others_are_not(tmp_path):
    for seed in (0, 1):
        put(tmp_path / f"sac_{seed}.pkl", pickle.dumps([1.0, 2.0 + seed]))
    put(tmp_path / "obs_mean.pkl", pickle.dumps([0.1, 0.2, 0.3]))
    put(tmp_path / "sac_losses.pkl", pickle.dumps([9.0, 8.0]))
    put(tmp_path / "state.pkl", pickle.dumps({"step": b"\0"}, protocol=1))
    put(tmp_path / "weights.pkl", pickle.dumps({"bias": [0.5], "gain": [0.1]}))
    assert names(read(tmp_path)) == [("sac", "unnamed", "0"), ("sac", "unnamed", "1")]


def test_a_file_of_one_metric_that_is_cut_or_damaged(tmp_path):
    path = tmp_path / "sac/scalars/eval/reward.csv"
    assert points(read(put(path, "10,1.5\r\n20,2.5\r\n30,3"))) == [[(10, 1.5), (20, 2.5)]]
    assert points(read(put(path, "10,nan\n20,nan\n30,3.5\n"))) == [[(30, 3.5)]]
    with pytest.raises(rlgauge.RlgaugeError, match=r"reward\.csv, line 3"):
        read(put(path, "10,1.5\n20,2.5\n30,x\n40,4.5\n"))
