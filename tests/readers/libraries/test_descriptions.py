"""A twin of each library's output, with its decoys. The right return is always 1, 2, 3."""

import json
import math
import pickle
import re
from pathlib import Path

import pytest
from sample_logs import csv, events, put

import rlgauge
from rlgauge.model.units import Unit
from rlgauge.readers.libraries import LIBRARIES

X, RIGHT, DECOY = [1000, 2000, 3000], [1, 2, 3], [70, 80, 90]
STEPS, FRAMES, UPDATES = Unit.AGENT_STEPS, Unit.FRAMES, Unit.UPDATES
EVENTS = "events.out.tfevents.1700000000.host.1.0"


def board(right, *decoys, steps=X, **others):
    series = {**dict.fromkeys(decoys, DECOY), right: RIGHT, **others}
    return events({tag: list(zip(steps, values, strict=True)) for tag, values in series.items()})


def table(x, right, *decoys, separator=","):
    rows = (
        (step, *[wrong] * len(decoys), y) for step, y, wrong in zip(X, RIGHT, DECOY, strict=True)
    )
    return csv(",".join([x, *decoys, right]), *rows).replace(",", separator)


def lines(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def json_lines(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def trainer_state(count):
    rows = [
        {"step": x, "reward": y, "reward_std": 9, "rewards/format/mean": 70, "num_tokens": 80 * x}
        for x, y in zip(X, RIGHT, strict=True)
    ]
    return json.dumps({"global_step": X[count - 1], "log_history": rows[:count]})


ISAAC = "logs/{}/cartpole_direct/2026-01-05_10-00-00/"
D3RLPY = "d3rlpy_logs/CQL_maze2d-open-v0_3_20210617172248/"
BENCHMARL = "ippo_x__38_26_01_24-22_30_58/" * 2
TWINS = {
    "Stable-Baselines3": (
        {"progress.csv": table("time/total_timesteps", "eval/mean_reward", "rollout/ep_rew_mean")},
        STEPS,
    ),
    "OpenAI Baselines": ({"progress.csv": table("misc/total_timesteps", "eprewmean")}, STEPS),
    "CleanRL": (
        {f"runs/Maze-v0__ppo_rnd__7__1700000000/{EVENTS}": board("charts/episodic_return")},
        STEPS,
        ("ppo_rnd", "Maze-v0", "7"),
    ),
    "CURL": (
        {
            "eval.log": json_lines(step=X, episode_reward=RIGHT, best_episode_reward=DECOY),
            "args.json": json.dumps({"domain_name": "maze", "num_train_steps": 3000}),
        },
        STEPS,
    ),
    "RLlib": (
        {
            EVENTS: board(
                "ray/tune/evaluation/env_runners/episode_return_mean",
                "ray/tune/env_runners/episode_return_mean",
                "ray/tune/evaluation/env_runners/agent_episode_return_mean/default_agent",
                **{
                    "ray/tune/num_env_steps_sampled_lifetime": X,
                    "ray/tune/evaluation/env_runners/num_env_steps_sampled_lifetime": DECOY,
                },
            )
        },
        STEPS,
    ),
    "Tianshou": ({EVENTS: board("test/rew", "test/rew_std", "train/rew")}, STEPS),
    "Spinning Up": (
        {"progress.txt": table("TotalEnvInteracts", "AverageEpRet", "MaxEpRet", separator="\t")},
        STEPS,
    ),
    "Dopamine": (
        {
            EVENTS: board(
                "Train/AverageReturns",
                "Train/NumEpisodes",
                steps=[0, 1, 2],
                **{"Eval/AverageReturns": [0] * 3},
            ),
            "config.gin": "Runner.training_steps = 1000  # agent steps\n",
        },
        STEPS,
    ),
    "DrQ-v2": (
        {
            "eval.csv": csv(
                "frame,step,episode,episode_reward", *((x, x // 2, 1, x / 1000) for x in X)
            )
        },
        FRAMES,
    ),
    "DreamerV3": ({EVENTS: board("episode/score", "episode/length", "train/rew/mean")}, FRAMES),
    "Dreamer": (
        {
            "metrics.jsonl": json_lines(
                step=X,
                episodes=X,
                **{"test/return": RIGHT, "train/return": DECOY, "train/length": X},
            )
        },
        FRAMES,
    ),
    "DreamerV2": (
        {
            "metrics.jsonl": json_lines(
                step=X, eval_return=RIGHT, train_return=DECOY, dataset_size=X
            )
        },
        FRAMES,
    ),
    "TD-MPC2": (
        {"logs/my-walk/4/big/eval.csv": table("step", "episode_reward")},
        STEPS,
        ("big", "my-walk", "4"),
    ),
    "SheepRL": (
        {
            f"run/version_0/{EVENTS}": board("Rewards/rew_avg", steps=[250, 500, 750])
            + events({"Test/cumulative_reward": [(0, 99)]}),
            "run/version_0/config.yaml": "seed: 5\nalgo: {name: p2e}\n"
            "env: {id: Maze, action_repeat: 4}",
        },
        FRAMES,
        ("p2e", "Maze", "5"),
    ),
    "OmniSafe": (
        {
            f"CPO-{{SafetyMaze-v0}}/seed-005-2023-04-14-00-42-56/tb/{EVENTS}": board(
                "Metrics/EpRet", "Value/reward", steps=[1, 2, 3], TotalEnvSteps=X
            )
        },
        STEPS,
        ("CPO", "SafetyMaze-v0", "5"),
    ),
    "DI-engine": (
        {
            f"dqn/log/serial/{EVENTS}": board(
                "evaluator_step/reward_mean", "collector_step/reward_mean"
            )
            + board("evaluator_iter/reward_mean", steps=[10, 20, 30])
        },
        STEPS,
    ),
    "XuanCe": (
        {
            "seed_1/learning_curve.csv": table("step", "avg_return"),
            "seed_1/test_scores.csv": table("step", "return_episode_0", "return_episode_1"),
            "seed_1/config.json": '{"agent": "PPO", "env_id": "Maze-v0", "dl_toolbox": "torch"}',
        },
        STEPS,
        ("PPO", "Maze-v0", "1"),
    ),
    "rlkit": (
        {
            "progress.csv": table(
                "expl/num steps total",
                "eval/Average Returns",
                *("eval/num steps total", "eval/Returns Mean", "expl/Average Returns", "Epoch"),
            )
        },
        STEPS,
    ),
    "garage": (
        {
            "progress.csv": table(
                "TotalEnvSteps", "Evaluation/AverageReturn", "Evaluation/AverageDiscountedReturn"
            )
        },
        STEPS,
    ),
    "PFRL": (
        {"dqn/scores.txt": table("steps", "mean", "episodes", "median", "stdev", separator="\t")},
        STEPS,
    ),
    "d3rlpy": (
        {
            f"{D3RLPY}environment.csv": lines([1, 2, 3], X, RIGHT),
            f"{D3RLPY}critic_loss.csv": lines([1, 2, 3], X, DECOY),
            f"{D3RLPY}time_algorithm_update.csv": lines([1, 2, 3], X, DECOY),
        },
        UPDATES,
        ("CQL", "maze2d-open-v0", "3"),
    ),
    "Tonic": (
        {"log.csv": table("train/steps", "test/episode_score/mean", "train/episode_score/mean")},
        STEPS,
    ),
    "Berkeley CS 285": (
        {
            EVENTS: board(
                "Eval_AverageReturn", "Train_AverageReturn", steps=[0, 1, 2], Train_EnvstepsSoFar=X
            )
        },
        STEPS,
    ),
    "GOPS": (
        {
            EVENTS: board("Evaluation/3. TAR-Collected samples")
            + board("Evaluation/1. TAR-RL iter", steps=DECOY)
        },
        STEPS,
    ),
    "keras-rl": (
        {
            "dqn_log.json": json.dumps(
                {
                    "episode": [0, 1, 2],
                    "nb_episode_steps": [1000] * 3,
                    "nb_steps": X,
                    "episode_reward": RIGHT,
                    "mean_q": DECOY,
                }
            )
        },
        STEPS,
    ),
    "MushroomRL": (
        {
            "Maze-v0/SAC/R.pkl": pickle.dumps([[math.nan, *RIGHT]]),
            "Maze-v0/SAC/J.pkl": pickle.dumps([[0, *DECOY]]),
            "Maze-v0/SAC/config.yaml": "n_steps: 1000",
        },
        STEPS,
        ("SAC", "Maze-v0", "0"),
    ),
    "torch-ac": ({"log.csv": table("frames", "return_mean", "rreturn_mean", "update")}, FRAMES),
    "Crafter": (
        {"stats.jsonl": json_lines(length=[1000] * 3, reward=RIGHT, achievement_eat_cow=DECOY)},
        FRAMES,
    ),
    "TorchRL": (
        {
            "sac_seed1/scalars/total_r_evaluation.csv": lines(X, RIGHT),
            "sac_seed1/scalars/r_evaluation.csv": lines(X, DECOY),
            "sac_seed1/scalars/train/q_loss.csv": lines(X, DECOY),
        },
        Unit.AS_LOGGED,
        ("sac", "unnamed", "1"),
    ),
    "Lightning": (
        {"lightning_logs/version_0/metrics.csv": table("step", "total_reward", "epoch")},
        UPDATES,
    ),
    "rl_games": (
        {
            f"Ant/summaries/{EVENTS}": board("rewards/step", "shaped_rewards/step", "scores/mean")
            + board("rewards/iter", "rewards/time", steps=[1, 2, 3])
        },
        None,
    ),
    "rl_games on Atari": (
        {
            f"run/summaries/{EVENTS}": board("scores/mean", "rewards/step", "rewards/time"),
            "run/config.yaml": "env_config: {episodic_life: true}",
        },
        STEPS,
    ),
    "RSL-RL": (
        {
            ISAAC.format("rsl_rl") + EVENTS: board(
                "Train/mean_reward", "Train/mean_episode_length", "Episode/rew_up", steps=[0, 1, 2]
            ),
            ISAAC.format("rsl_rl") + "params/env.yaml": "scene: {num_envs: 50}",
            ISAAC.format("rsl_rl") + "params/agent.yaml": (
                "seed: 42\nnum_steps_per_env: 20\nalgorithm: {class_name: PPO}"
            ),
        },
        STEPS,
        ("PPO", "cartpole_direct", "42"),
    ),
    "skrl": (
        {
            ISAAC.format("skrl") + EVENTS: board(
                "Reward / Total reward (mean)",
                "Reward / Instantaneous reward (mean)",
                steps=[10, 20, 30],
            ),
            ISAAC.format("skrl") + "params/env.yaml": "scene: {num_envs: 100}",
        },
        STEPS,
    ),
    "Sample Factory": (
        {
            f"train_dir/mine/.summary/0/{EVENTS}": board(
                "policy_stats/avg_RecordEpisodeStatistics_reward",
                *("reward/reward", "len/len", "train/returns_running_mean"),
                steps=[250, 500, 750],
            ),
            "train_dir/mine/config.json": json.dumps(
                {"algo": "APPO", "env": "maze", "seed": 2}
                | {"env_frameskip": 4, "summaries_use_frameskip": False}
            ),
        },
        FRAMES,
    ),
    "Brax": (
        {
            EVENTS: board(
                "eval/episode_reward", "eval/episode_reward_ctrl", "eval/avg_episode_length"
            )
        },
        FRAMES,
    ),
    "PureJaxRL": (
        {
            "log.csv": csv(
                "env_step,returned_episode_returns", (500, 0), *zip(X, RIGHT, strict=True)
            )
        },
        STEPS,
    ),
    "ML-Agents": (
        {
            f"results/poca/Soccer/{EVENTS}": board(
                "Environment/Group Cumulative Reward",
                "Policy/Extrinsic Reward",
                **{"Environment/Cumulative Reward": [0] * 3},
            ),
            "results/poca/run_logs/timers.json": '{"name": "root", "gauges": {}, "total": 1.5}',
        },
        STEPS,
        ("poca", "Soccer", "#1"),
    ),
    "PyMARL": (
        {
            "sacred/1/info.json": json.dumps(
                {"test_return_mean": [{"py/object": "numpy.float64", "value": y} for y in RIGHT]}
                | {"test_return_mean_T": X, "return_mean": DECOY, "return_mean_T": X}
            ),
            "sacred/1/metrics.json": "{}",
            "sacred/1/config.json": '{"name": "sra", "seed": 9, "env": "sc2",'
            ' "env_args": {"map_name": "3m"}}',
        },
        STEPS,
        ("sra", "3m", "9"),
    ),
    "BenchMARL": (
        {
            f"{BENCHMARL}scalars/eval_reward_episode_reward_mean.csv": lines([0, 2, 4], RIGHT),
            f"{BENCHMARL}scalars/eval_agents_reward_episode_reward_mean.csv": lines(
                [0, 2, 4], DECOY
            ),
            f"{BENCHMARL}scalars/counters_total_frames.csv": lines(
                range(5), range(1000, 3001, 500)
            ),
        },
        STEPS,
    ),
    "Mava": (
        {
            EVENTS: board("evaluator/episode_return/mean", steps=[0, 1, 2])
            + board("actor/episode_return/max", "actor/episode_return/mean", **{"misc/timestep": X})
        },
        STEPS,
    ),
    "MAPPO and HARL": (
        {
            f"mappo/run1/logs/{tag}/{tag}/{EVENTS}": board(tag)
            if "eval" in tag
            else board("x", tag)
            for tag in ("eval_average_episode_rewards", "average_episode_rewards", "value_loss")
        },
        STEPS,
    ),
    "verl": (
        {EVENTS: board("critic/score/mean", "critic/rewards/mean", "critic/returns/mean")},
        UPDATES,
    ),
    "TRL": (
        {f"grpo/checkpoint-{X[n - 1]}/trainer_state.json": trainer_state(n) for n in (2, 3)},
        UPDATES,
        ("grpo", "unnamed", "#1"),
    ),
}


def read(folder, name, **options):
    for path, content in TWINS[name][0].items():
        put(folder / "results" / path, content)
    return rlgauge.read(folder / "results", **options)


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_gives_one_run_of_the_right_return(tmp_path, name):
    _, unit, *names = TWINS[name]
    (run,) = read(tmp_path, name, episode_window=1)
    assert (run.x.tolist(), run.score.tolist()) == (X, RIGHT)
    assert run.unit == (unit or run.unit)
    assert [(run.algorithm, run.task, run.run)][: len(names)] == names


def test_every_library_has_a_twin_and_a_row_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs/libraries.md").read_text()
    rows = set(re.findall(r"(?m)^\| ([^|,]+?) *[|,]", manual))
    assert not {library.name for library in LIBRARIES} - (TWINS.keys() & rows)


def test_tokens_are_summed_only_where_the_log_has_not(tmp_path):
    assert read(tmp_path / "a", "TRL", cost="tokens").curves[0].x.tolist() == [
        80_000,
        160_000,
        240_000,
    ]
    log = board("critic/score/mean", steps=[1, 2, 3], **{"perf/total_num_tokens": [400, 500, 300]})
    (run,) = rlgauge.read(put(tmp_path / EVENTS, log), cost="tokens")
    assert run.x.tolist() == [400, 900, 1200]


def test_iterations_stay_iterations_until_their_size_is_given(tmp_path):
    log = board("Train/mean_reward", "Train/mean_episode_length", steps=[0, 1, 2])
    curves = rlgauge.read(put(tmp_path / EVENTS, log))
    assert (curves.curves[0].x.tolist(), curves.curves[0].unit) == ([0, 1, 2], Unit.AS_LOGGED)
    assert "not-samples" in {item.code for item in curves.diagnostics}
    assert rlgauge.read(tmp_path, x_multiplier=1000).curves[0].x.tolist() == X


def test_the_speed_of_rsl_rl_states_the_size_of_an_iteration(tmp_path):
    def log(sizes):
        times = {"Perf/collection time": [0.31, 0.27, 0.4], "Perf/learning_time": [0.1] * 3}
        speeds = [
            int(n / (t + 0.1)) for n, t in zip(sizes, times["Perf/collection time"], strict=True)
        ]
        others = {**times, "Perf/total_fps": speeds}
        return board("Train/mean_reward", "Train/mean_episode_length", steps=[0, 1, 2], **others)

    curves = rlgauge.read(put(tmp_path / EVENTS, log([98_304] * 3)))
    assert curves.curves[0].x.tolist() == [98_304, 196_608, 294_912]
    assert "not-samples" not in {item.code for item in curves.diagnostics}
    (changed,) = rlgauge.read(put(tmp_path / EVENTS, log([98_304, 98_304, 1024])))
    assert (changed.x.tolist(), changed.unit) == ([0, 1, 2], Unit.AS_LOGGED)


def test_numbered_runs_of_ml_agents_are_seeds_only_if_their_trainers_agree(tmp_path):
    for run, trainer in enumerate(["ppo", "ppo", "sac"], 1):
        log = board("x", **{"Environment/Cumulative Reward": [run, 5, 6]})
        put(tmp_path / f"{run}/Seeker/{EVENTS}", log)
        config = f"behaviors: {{Seeker: {{trainer_type: {trainer}}}}}\nenv_settings: {{seed: -1}}"
        put(tmp_path / f"{run}/configuration.yaml", config)
    first, second, third = (run.algorithm for run in rlgauge.read(tmp_path))
    assert first == second != third


def test_an_offline_fork_of_rlkit_counts_epochs(tmp_path):
    header = "Epoch,exploration/num steps total,evaluation/Average Returns"
    (run,) = rlgauge.read(put(tmp_path / "progress.csv", csv(header, (0, 1000, 1), (1, 1000, 2))))
    assert (run.x.tolist(), run.unit) == ([0, 1], Unit.AS_LOGGED)
