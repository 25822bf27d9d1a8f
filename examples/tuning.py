"""Train PPO and DQN on CartPole, tune DQN's update ratio, and report the gain and the cost.

    pip install ".[train]" stable-baselines3
    python examples/tuning.py OUT [--tiny]

Run it again to resume. docs/tutorial.md walks through it.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import gymnasium
import torch
from stable_baselines3 import DQN, PPO

import rlgauge

TASK = "CartPole-v1"
USUAL = {"update_ratio": 0.5}


@dataclass(frozen=True)
class Plan:
    """The size of the experiment. Budgets are frames for each run."""

    score: float = 200
    seeds: int = 5
    budget: int = 30_000
    tuned_budget: int = 8_000
    ratios: tuple[float, ...] = (4, 2, 1, 0.5)
    trial_seeds: int = 3
    warm_up: int = 1_000
    every: int = 500
    episodes: int = 5


# Only shows that everything runs: any policy scores 8.
TINY = Plan(8, 2, 400, 200, (0.5, 0.25), 1, 50, 100, 1)


def train_ppo(plan, params, seed, meter):
    model = partial(PPO, n_steps=min(2048, plan.budget // 4), batch_size=min(64, plan.warm_up))
    learn(plan, model, seed, meter)


def train_dqn(plan, params, seed, meter):
    # RL Baselines3 Zoo's settings for CartPole-v1, with a smaller network.
    model = partial(
        DQN,
        learning_rate=2.3e-3,
        batch_size=64,
        learning_starts=plan.warm_up,
        target_update_interval=10,
        gradient_steps=128,
        train_freq=round(128 / params["update_ratio"]),
        exploration_fraction=8 * plan.warm_up / plan.budget,
        exploration_final_eps=0.04,
        policy_kwargs={"net_arch": [64, 64]},
    )
    learn(plan, model, seed, meter)


def learn(plan, make_model, seed, meter):
    with meter(gymnasium.make(TASK)) as env:
        evaluator = rlgauge.Evaluator(
            env, gymnasium.make(TASK), every=plan.every, episodes=plan.episodes
        )
        model = make_model("MlpPolicy", env, seed=seed, device="cpu")
        model.learn(plan.budget, callback=evaluator.callback())


def train_as_usual(plan, runs, algorithm, train, params):
    for seed in range(plan.seeds):
        done = runs.with_name("done") / f"{algorithm}-{seed}"
        if not done.exists():
            # No model is saved, so an interrupted run starts over, and goes on the ledger.
            options = {"algorithm": algorithm, "seed": seed, "settings": params, "resume": False}
            train(plan, params, seed, partial(rlgauge.Meter, folder=runs, **options))
            done.parent.mkdir(exist_ok=True)
            done.touch()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="folder for the logs and the reports")
    parser.add_argument("--tiny", action="store_true", help="a few seconds, to check the install")
    arguments = parser.parse_args()
    plan, out = TINY if arguments.tiny else Plan(), arguments.out
    runs, stamp = out / "runs", out / "plan.txt"
    if stamp.exists() and stamp.read_text() != repr(plan):
        parser.error(f"{out} holds runs of another size. Give an empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    stamp.write_text(repr(plan))
    torch.set_num_threads(1)
    started = time.monotonic()

    train_as_usual(plan, runs, "ppo", train_ppo, {})
    train_as_usual(plan, runs, "dqn", train_dqn, USUAL)
    tuning = rlgauge.tune(
        partial(train_dqn, plan),
        {"update_ratio": plan.ratios},
        runs,
        algorithm="dqn-tuned",
        task=TASK,
        score=plan.score,
        budget=plan.tuned_budget,
        trials=len(plan.ratios),
        runs=plan.trial_seeds,
        confirm=plan.seeds,
        against="dqn",
    )
    reports = {
        "measure": rlgauge.measure(runs, score=plan.score),
        "ledger": rlgauge.ledger(runs),
        "tuning": tuning,
    }
    for name, result in reports.items():
        print(result, end="\n\n")
        for suffix in ("html", "json"):
            result.save(out / f"{name}.{suffix}")
    reports["measure"].save(out / "curves.png")
    print(f"{time.monotonic() - started:.0f} s, of which {time.process_time():.0f} s on the CPU")


if __name__ == "__main__":
    main()
