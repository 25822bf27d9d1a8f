"""Logs that people's own scripts write, with no library behind them."""

import json
import pickle

import numpy as np
import pytest
from sample_logs import csv, events, names, points, put, said, saved

from rlgauge import RlgaugeError, read

STEPS = [1000 * i for i in range(1, 7)]
SCORES = [3.0, 1.0, 14.0, 15.0, 92.0, 65.0]
CURVE = list(zip(STEPS, SCORES, strict=True))
EPISODES = np.random.default_rng(0).integers(10, 40, 30).tolist()


def each_episode(source, **options):
    (run,) = points(read(source, episode_window=1, **options))
    return run


def test_files_named_after_one_run_are_its_views(tmp_path):
    for seed in (1, 2):
        own = [(x, y + seed) for x, y in CURVE]
        put(tmp_path / f"ppo_seed{seed}_eval_log.csv", csv("step,eval_return", *own))
        put(tmp_path / f"ppo_seed{seed}_train_log.csv", csv("step,return", *own[:4]))
        put(tmp_path / f"tb/ppo_seed{seed}_1/events.out.tfevents.1.h", events({"return": own[:5]}))
    curves = read(tmp_path)
    assert names(curves) == [("ppo", "unnamed", "1"), ("ppo", "unnamed", "2")]
    assert [run.score.tolist() for run in curves] == [[y + s for y in SCORES] for s in (1, 2)]


def test_files_that_state_one_seed_for_different_runs_are_variants(tmp_path):
    for folder, shift in (("base", 0), ("wide", 5)):
        rows = (("dqn", 0, x, y + shift) for x, y in CURVE)
        put(tmp_path / folder / "log.csv", csv("algorithm,seed,step,return", *rows))
    assert read(tmp_path).algorithms == ["dqn (base)", "dqn (wide)"]
    assert read(tmp_path, pattern="{seed}").algorithms == ["dqn"]


@pytest.mark.parametrize(
    ("folders", "seeds"),
    [(("mine_7", "mine_42"), ["7", "42"]), (("seed3/mine_seed3", "seed4/mine_seed4"), ["3", "4"])],
)
def test_seeds_in_folder_names(tmp_path, folders, seeds):
    for shift, folder in enumerate(folders):
        put(tmp_path / folder / "log.csv", csv("step,return", *((x, y + shift) for x, y in CURVE)))
    assert names(read(tmp_path)) == [("mine", "unnamed", seed) for seed in seeds]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("run.npz", lambda lists: saved(np.savez, **lists)),
        ("run.json", json.dumps),
        ("run.pkl", pickle.dumps),
    ],
)
def test_lists_of_different_lengths_give_the_return_that_has_an_x(tmp_path, name, write):
    pairs = [[y - 1, y + 1] for y in SCORES]
    lists = {"rewards": EPISODES, "losses": [0.5] * 99, "eval_steps": STEPS, "eval_returns": pairs}
    assert points(read(put(tmp_path / name, write(lists)))) == [CURVE]


@pytest.mark.parametrize("array", [np.array(CURVE), np.array(CURVE).T])
def test_an_array_of_steps_and_returns(tmp_path, array):
    assert points(read(put(tmp_path / "sac.npy", saved(np.save, array)))) == [CURVE]


def test_an_array_with_no_x_is_left_out_beside_logs_that_count(tmp_path):
    put(tmp_path / "sac.csv", csv("step,return", *CURVE))
    put(tmp_path / "td3.npy", saved(np.save, SCORES[::-1]))
    curves = read(tmp_path)
    assert points(curves) == [CURVE]
    assert said(curves.warnings, "nothing counts its samples")


def test_single_steps_are_no_returns(tmp_path):
    buffer = saved(np.savez, actions=EPISODES, rewards=EPISODES, steps=range(30))
    with pytest.raises(RlgaugeError, match="those of single steps"):
        read(put(tmp_path / "buffer.npz", buffer))
    rows = ((step, 1, reward) for step, reward in enumerate(EPISODES))
    with pytest.raises(RlgaugeError, match="a row for each step"):
        read(put(tmp_path / "rollout.csv", csv("step,action,reward", *rows)))


def test_nested_runs_keep_their_own_names_and_a_final_test_is_passed_over(tmp_path):
    def run(seed):
        training = [{"step": x, "return": y + seed} for x, y in CURVE]
        return {"env": "Hopper-v4", "seed": seed, "train": training, "test": {"returns": [9, 8, 9]}}

    curves = read(put(tmp_path / "sac.json", json.dumps([run(0), run(1)])))
    assert names(curves) == [("sac", "Hopper", "0"), ("sac", "Hopper", "1")]
    assert points(curves)[0] == CURVE


@pytest.mark.parametrize(("column", "kinds"), [("is_eval", (1, 0)), ("event", ("eval", "episode"))])
def test_marked_rows_give_the_evaluations_unless_they_are_a_final_test(tmp_path, column, kinds):
    tests, training = ([(kind, x + i, y + i) for x, y in CURVE] for i, kind in enumerate(kinds))
    header = f"{column},step,return"
    assert points(read(put(tmp_path / "a.csv", csv(header, *tests, *training)))) == [CURVE]
    (run,) = read(put(tmp_path / "b.csv", csv(header, *training, tests[-1])))
    assert (run.returns, len(run.x)) == ("training", 6)


def test_numbered_episodes_at_one_x_are_one_evaluation(tmp_path):
    rows = ((x, number, y + number - 1) for x, y in CURVE for number in range(3))
    assert points(read(put(tmp_path / "a.csv", csv("step,eval_episode,return", *rows)))) == [CURVE]


def test_steps_that_do_not_rise_are_lengths_even_if_episodes_have_no_number(tmp_path):
    path = put(tmp_path / "a.csv", csv("steps,reward", *((n, 2 * n) for n in EPISODES)))
    assert [x for x, _ in each_episode(path)] == np.cumsum(EPISODES).tolist()


def test_a_running_total_is_no_return(tmp_path):
    rows = zip(range(1, 31), np.cumsum(EPISODES), EPISODES, strict=True)
    path = put(tmp_path / "a.csv", csv("episode,total_reward,reward", *rows))
    assert [y for _, y in each_episode(path)] == EPISODES
