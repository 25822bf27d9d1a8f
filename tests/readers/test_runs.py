"""What a run is, and what it is called."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_logs import NATIVE, csv, events, monitor, names, points, put, said, saved

from rlgauge import RlgaugeError, read

LOG = "frames,score\n10,1\n20,2\n"


def sessions(folder, *series):
    for index, values in enumerate(series):
        put(
            folder / f"events.out.tfevents.{index}.h",
            events({"eval/mean_reward": values}, 1e9 + index),
        )
    return folder


def test_a_resumed_run_is_one_run_without_its_abandoned_stretch(tmp_path):
    curves = read(
        sessions(tmp_path, [(10, 1), (20, 2), (30, 3), (40, 4)], [(30, 5), (40, 6), (50, 7)])
    )
    assert points(curves) == [[(10, 1), (20, 2), (30, 5), (40, 6), (50, 7)]]
    assert said(curves.warnings, "resumed run")


def test_a_run_that_goes_on_in_a_new_file_is_one_run(tmp_path):
    curves = read(sessions(tmp_path, [(10, 1), (20, 2)], [(30, 5)]))
    assert (points(curves), curves.warnings) == ([[(10, 1), (20, 2), (30, 5)]], ())


def test_a_fresh_start_is_a_new_run(tmp_path):
    series = [[(10, 1), (20, 5), (30, 9), (40, 9)], [(10, 2), (20, 4)], [(11, 0), (21, 3)]]
    assert points(read(sessions(tmp_path, *series))) == series


def test_a_reset_counter_with_a_trained_agent_is_asked_about(tmp_path):
    first, second = [(10, 0), (20, 4), (30, 8), (40, 9)], [(10, 9), (20, 10)]
    with pytest.raises(RlgaugeError, match=r"goes back from 40 to 10 while the return.*repeats"):
        read(sessions(tmp_path, first, second))
    assert points(read(tmp_path, repeats="continue")) == [[*first, (50, 9), (60, 10)]]
    assert points(read(tmp_path, repeats="runs")) == [first, second]


def test_workers_that_write_out_of_turn_lose_no_point(tmp_path):
    series = [(1000 * i + late, i) for i in range(1, 20) for late in (0, 30, 7)]
    assert points(read(sessions(tmp_path, series))) == [sorted(series)]


def test_two_runs_that_write_to_one_file_are_asked_about(tmp_path):
    series = [(10 * (i + lead), 50 * lead + i) for i in range(1, 9) for lead in (2, 0)]
    with pytest.raises(RlgaugeError, match="16 rows for 10 values"):
        read(sessions(tmp_path, series))


def test_two_runs_in_a_table_are_never_interleaved():
    x = [7, 19, 26, 41, 55, 68, 5, 17, 33, 39, 52, 71]
    table = {"frames": x, "score": [1] * 6 + [2] * 6}
    assert [set(curve.score) for curve in read(table)] == [{1}, {2}]
    with pytest.raises(RlgaugeError, match="seed 3, 'frames' goes back from 68 to 5"):
        read(table | {"seed": 3})


@given(st.permutations(range(12)), st.integers(1, 10**6))
def test_the_order_of_a_tables_rows_does_not_matter(order, spacing):
    curves = read({"frames": np.array(order) * spacing, "score": order})
    assert points(curves) == [[(i * spacing, i) for i in range(12)]]


def test_rows_that_share_an_x_are_asked_about():
    table = {"frames": [10, 10, 20, 20], "score": [1, 3, 5, 9]}
    with pytest.raises(RlgaugeError, match="4 rows for 2 values"):
        read(table)
    assert points(read(table, repeats="mean")) == [[(10, 2), (20, 7)]]
    assert points(read(table, repeats="runs")) == [[(10, 1), (20, 5)], [(10, 3), (20, 9)]]


def test_monitors_of_one_run_are_merged_by_time(tmp_path):
    put(tmp_path / "0.monitor.csv", monitor([(1, 10, 1.0), (4, 40, 9.0)], start=100))
    put(tmp_path / "1.monitor.csv", monitor([(2, 20, 1.5), (3, 30, 2.0)], start=100.5))
    assert points(read(tmp_path, episode_window=1)) == [[(10, 1), (30, 2), (60, 3), (100, 4)]]
    assert points(read(tmp_path, episode_window=3)) == [[(100 / 3, 2), (190 / 3, 3), (100, 3)]]
    put(tmp_path / "2.monitor.csv", monitor([(7, 70, 1.0)], start=5000))
    assert points(read(tmp_path, episode_window=1))[1:] == [[(70, 7)]]


def test_one_run_in_several_formats_and_subfolders(tmp_path):
    series = [(100, 1.1), (200, 2.2), (300, 3.3)]
    arrays = saved(np.savez, timesteps=[100, 200, 300], results=[[1, 1.2], [2.2, 2.2], [3.3, 3.3]])
    put(tmp_path / "evaluations.npz", arrays)
    put(tmp_path / "monitor.csv", monitor([(1, 10, 1.0)]))
    put(tmp_path / "eval" / "monitor.csv", monitor([(9, 10, 1.0)]))
    put(tmp_path / "progress.csv", csv("time/total_timesteps,eval/mean_reward", *series))
    put(tmp_path / "losses.csv", "step,loss\n1,2\n")
    sessions(tmp_path / "tb" / "PPO_1", series)
    curves = read(tmp_path)
    assert (points(curves), curves.tasks) == ([series], ["CartPole-v1"])
    assert read(tmp_path, y="r").curves[0].returns == "training"


def test_seeds_that_all_score_zero_are_not_copies(tmp_path):
    for seed in range(3):
        put(tmp_path / f"seed{seed}.csv", "frames,score\n10,0\n20,0\n30,0\n")
    assert len(read(tmp_path)) == 3


def test_a_file_named_twice_or_copied_counts_once(tmp_path):
    path = put(tmp_path / "a.csv", NATIVE)
    assert len(read([path, path, tmp_path])) == 2
    curves = read([path, put(tmp_path / "b.csv", NATIVE)])
    assert len(curves) == 2
    assert said(curves.warnings, "copies of others: 2")


def test_one_seed_in_two_files(tmp_path):
    first = put(
        tmp_path / "a.csv", csv("algorithm,seed,frames,score", ("x", 0, 10, 1), ("x", 0, 20, 2))
    )
    later = put(tmp_path / "b.csv", csv("algorithm,seed,frames,score", ("x", 0, 30, 3)))
    again = put(tmp_path / "c.csv", csv("algorithm,seed,frames,score", ("x", 0, 10, 7)))
    assert points(read([later, first])) == [[(10, 1), (20, 2), (30, 3)]]
    curves = read([first, again])
    assert [curve.run for curve in curves] == ["0", "0#2"]
    assert said(curves.warnings, "one seed is in several files")


@pytest.mark.parametrize(
    "layout",
    [
        {
            "sac/Hopper-v4/seed1/progress.csv": "sac Hopper 1",
            "td3/Ant-v4/seed_2/eval.csv": "td3 Ant 2",
        },
        {"Pong/mine/0/log.csv": "mine pong 0", "ms_pacman/mine/1/log.csv": "mine ms_pacman 1"},
        {"Hopper-v4__ppo_v2__3__1700000000/log.csv": "ppo_v2 Hopper 3"},
        {
            "TD3_Walker2d-v1_0.csv": "TD3 Walker2d 0",
            "TD3_HumanoidStandup-v1_0.csv": "TD3 HumanoidStandup 0",
        },
        {"PPO_1/log.csv": "PPO unnamed 1", "PPO_5/log.csv": "PPO unnamed 5"},
        {"mine_1.csv": "mine unnamed 1", "mine_2.csv": "mine unnamed 2"},
        {"batch_64.csv": "batch_64 unnamed #1", "batch_128.csv": "batch_128 unnamed #1"},
        {"ppo/lr0.1/s1.csv": "ppo/lr0.1 unnamed 1", "ppo/lr0.01/s1.csv": "ppo/lr0.01 unnamed 1"},
        {
            "x/walker-walk.csv": "x walker-walk #1",
            "x/walker-walk-backwards.csv": "x walker-walk-backwards #1",
        },
        {
            "x/cheetah-run.csv": "x cheetah-run #1",
            "x/pendulum-spin.csv": "x pendulum-spin #1",
            "x/reacher-three-easy.csv": "x reacher-three-easy #1",
            "x/walker-walk.csv": "x walker-walk #1",
        },
        {"a/MiniGrid-Empty-8x8-v0/run3.csv": "a MiniGrid-Empty-8x8-v0 3"},
        {
            "dqn_pong_2024-01-31_10-00-00/log.csv": "dqn pong #1",
            "dqn_pong_2024-02-01_11-30-00/log.csv": "dqn pong #2",
        },
        {"ppo_8/seed0.csv": "ppo_8 unnamed 0", "ppo_9/seed0.csv": "ppo_9 unnamed 0"},
        {"ppo_64.csv": "ppo_64 unnamed #1", "ppo_128.csv": "ppo_128 unnamed #1"},
        {"seed5/PPO_1/log.csv": "PPO unnamed 5", "seed6/PPO_1/log.csv": "PPO unnamed 6"},
        {"phoenix/Ant-v4/0.csv": "phoenix Ant 0", "sac/Ant-v4/0.csv": "sac Ant 0"},
        {"a/Ant/0.csv": "a Ant 0", "a/Hopper/0.csv": "a Hopper 0", "a/maze/0.csv": "a maze 0"},
        {"PPO_Ant-v2_0_2019-01-01_10-00-00k3j2_a9x/log.csv": "PPO Ant #1"},
        {"2024.01.30/102030_task=cheetah_run,seed=1/eval.csv": "runs cheetah-run 1"},
        {"qmix/8m/0.csv": "qmix 8m 0", "vdn/2s3z/0.csv": "vdn 2s3z 0"},
        {"sac/59a24348a91d786c9f/seed0.csv": "sac unnamed 0", "sac/x/1.csv": "sac/x unnamed 1"},
        {"seed0.csv": "runs unnamed 0", "seed1.csv": "runs unnamed 1"},
    ],
    ids=lambda layout: next(iter(layout)),
)
def test_names_from_the_layout(tmp_path, layout):
    for path in layout:
        put(tmp_path / "runs" / path, LOG)
    assert sorted(" ".join(name) for name in names(read(tmp_path / "runs"))) == sorted(
        layout.values()
    )


def test_a_pattern_says_it_outright(tmp_path):
    put(tmp_path / "hero" / "maze" / "seed7" / "deep" / "log.csv", LOG)
    put(tmp_path / "old" / "log.csv", LOG)
    curves = read(tmp_path, pattern="{algorithm}/{task}/seed{seed}")
    assert names(curves) == [("hero", "maze", "7")]
    assert said(curves.warnings, "does not fit")
    file = put(tmp_path / "flat" / "a_ms_pacman_3.csv", LOG)
    assert names(read(file, pattern="{algorithm}_{task}_{seed}.csv")) == [("a", "ms_pacman", "3")]
    with pytest.raises(RlgaugeError, match="Did you mean 'algorithm'"):
        read(tmp_path, pattern="{algoritm}")
    with pytest.raises(RlgaugeError, match="does not fit this path"):
        read(tmp_path, pattern="trial{seed}")


def test_names_from_configs_and_settings_that_differ(tmp_path):
    for folder, seed, rate in (("jolly-sun", 1, 0.1), ("brisk-moon", 2, 0.1), ("odd-sky", 1, 0.5)):
        config = {"algo": "sac", "env_id": "Hopper-v4", "seed": seed, "lr": rate, "log_dir": folder}
        put(tmp_path / folder / "config.json", json.dumps(config))
        put(tmp_path / folder / "log.csv", LOG)
    assert sorted(names(read(tmp_path))) == [
        ("sac (lr=0.1)", "Hopper", "1"),
        ("sac (lr=0.1)", "Hopper", "2"),
        ("sac (lr=0.5)", "Hopper", "1"),
    ]
    assert names(read(tmp_path / "odd-sky" / "log.csv")) == [("sac", "Hopper", "1")]


def test_configs_that_name_two_algorithms_are_never_pooled(tmp_path):
    for run, name in enumerate(("qmix", "qmix", "vdn")):
        put(tmp_path / "sweep" / str(run) / "config.json", json.dumps({"name": name}))
        put(tmp_path / "sweep" / str(run) / "log.csv", LOG)
    assert read(tmp_path / "sweep").algorithms == ["qmix", "vdn"]


@pytest.mark.parametrize(
    ("name", "config"),
    [
        (".hydra/config.yaml", "task_name: cheetah_run\nseed: 4\n"),
        ("config.yaml", "env:\n  value: cheetah-run\nseed:\n  value: 4\n"),
        (
            "args.yml",
            "!!python/object/apply:collections.OrderedDict\n"
            "- - - env\n    - cheetah-run\n  - - seed\n    - 4\n",
        ),
        ("config.gin", "create.game_name = 'cheetah_run'\nRunner.seed = 4  # fixed\n"),
    ],
)
def test_kinds_of_config(tmp_path, name, config):
    put(tmp_path / name, config)
    put(tmp_path / "log.csv", LOG)
    assert names(read(tmp_path, algorithm="a")) == [("a", "cheetah-run", "4")]


def test_flags_name_what_the_file_does_not_and_select_where_it_does(tmp_path):
    assert names(read(put(tmp_path / "x.csv", LOG), algorithm="a", task="ALE/Pong-v5")) == [
        ("a", "pong", "#1")
    ]
    table = {
        "algorithm": ["PPO", "PPO", "SAC"],
        "task": ["Ant-v2", "Ant-v4", "Hopper-v4"],
        "frames": 1,
        "score": [1, 2, 3],
    }
    assert points(read(table, task="Ant-v4")) == [[(1, 2)]]
    assert len(read(table, algorithm="ppo", task="ant")) == 2
    assert len(read(table, task=["Ant-v2", "Hopper"])) == 2
    with pytest.raises(RlgaugeError, match="Did you mean 'SAC'"):
        read(table, algorithm="SACC")
    with pytest.raises(RlgaugeError, match="unknown task 'Ant-v3'"):
        read(table, task="Ant-v3")


def test_a_misspelt_algorithm_does_not_pool_a_folder(tmp_path):
    for name in ("ppo_s1", "sac_s1"):
        put(tmp_path / "known" / f"{name}.csv", LOG)
    with pytest.raises(RlgaugeError, match="Did you mean 'sac'"):
        read(tmp_path / "known", algorithm="sacc")
    assert len(read(tmp_path / "known", algorithm="both", pattern="{seed}")) == 2
    for name in ("jolly-sun", "brisk-moon"):
        put(tmp_path / "random" / f"{name}.csv", LOG)
    curves = read(tmp_path / "random", algorithm="ours")
    assert names(curves) == [("ours", "unnamed", "brisk-moon"), ("ours", "unnamed", "jolly-sun")]
    assert said(curves.warnings, "were pooled")
