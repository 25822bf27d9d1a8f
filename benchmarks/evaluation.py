"""Atari evaluation against bare emulation, Stable-Baselines3 and ALE, and its memory.

Ratios are of frames per CPU-second, each the median over four games. `evaluate` is timed whole,
with its folder and its summary; loading the ROM is left out for all.
"""

import gc
import statistics
import tempfile
import time
import tracemalloc

import numpy as np
from harness import peak_megabytes, report

import rlgauge
from rlgauge.evaluation.atari.game import Console

GAMES = {"breakout": "Breakout", "pong": "Pong", "seaquest": "Seaquest", "enduro": "Enduro"}
PIPELINES = ("dopamine", "lua", "sb3", "spr", "saber", "dqn-zoo")
FRAMES = 9000
ROUNDS = 3
BATCH, BATCHED_FRAMES = 32, 2000
CAPPED = f"rainbow,cap_frames={FRAMES}"


class Blind:
    """Takes observations and costs almost nothing, so that the harness is what is timed."""

    def reset(self, n_actions, seed):
        self.actions = iter(np.random.default_rng(seed).integers(n_actions, size=(FRAMES, 1)))

    def __call__(self, observations):
        return next(self.actions)

    def predict(self, observations, state=None, **_):
        return next(self.actions), state


def rate(work, clock=time.process_time):
    start = clock()
    frames = work()
    return frames / (clock() - start)


def bare(console):
    ale = console.ale
    ale.reset_game()
    actions = np.random.default_rng(0).choice(console.minimal_actions, FRAMES // 4).tolist()
    for action in actions:
        for _ in range(4):
            ale.act(action)
        if ale.game_over():
            ale.reset_game()
    return FRAMES


def ours(agent, game, protocol=f"{CAPPED},evaluation_frames={FRAMES}", workers=1, **options):
    with tempfile.TemporaryDirectory() as out:
        result = rlgauge.evaluate(
            agent, protocol=protocol, games=game, workers=workers, out=out, **options
        )
    return sum(row["frames"] for row in result.results)


def stable_baselines3(env):
    from stable_baselines3.common.evaluation import evaluate_policy

    agent, ale = Blind(), env.venv.envs[0].unwrapped.ale
    agent.reset(env.action_space.n, 0)
    first = ale.getFrameNumber()
    while ale.getFrameNumber() - first < FRAMES:
        evaluate_policy(agent, env, n_eval_episodes=1)
    return ale.getFrameNumber() - first


def speed_of(game):
    """Each contender is timed straight after its peer, since the machine's speed drifts."""
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    console = Console(game)
    capped = {"max_num_frames_per_episode": FRAMES}
    env = VecFrameStack(make_atari_env(f"{GAMES[game]}NoFrameskip-v4", env_kwargs=capped), 4)
    ours("noop", game, "cap_frames=4", episodes=1)
    ratios = {}
    for _ in range(ROUNDS):
        rates = {"none": rate(lambda: ours("random", game))}
        peer = rate(lambda: bare(console))
        rates |= {p: rate(lambda p=p: ours(Blind, game, pipeline=p)) for p in PIPELINES}
        peer = (peer + rate(lambda: bare(console))) / 2
        found = {name: value / peer for name, value in rates.items()}
        found["evaluate_policy"] = rates["sb3"] / rate(lambda: stable_baselines3(env))
        for name, ratio in found.items():
            ratios.setdefault(name, []).append(ratio)
    return {name: statistics.median(values) for name, values in ratios.items()}


def convolutional_policy(n_actions):
    """The Nature network, untrained."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(0)
    sizes = ((4, 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1))
    layers = [layer for size in sizes for layer in (nn.Conv2d(*size), nn.ReLU())]
    head = nn.Flatten(), nn.Linear(3136, 512), nn.ReLU(), nn.Linear(512, n_actions)
    network = nn.Sequential(*layers, *head)

    @torch.inference_mode()
    def policy(observations):
        return network(torch.from_numpy(observations) / 255).argmax(1).numpy()

    return policy


def ale_vector(env, policy):
    observations, info = env.reset()
    first = info["frame_number"].sum() - info["episode_frame_number"].sum()
    for _ in range(BATCHED_FRAMES // 4):
        observations, *_, info = env.step(policy(observations))
    return info["frame_number"].sum() - first


def batches_against_ale(game):
    """With a real network. Each side plays the same number of games to the same length."""
    from ale_py.vector_env import AtariVectorEnv

    env = AtariVectorEnv(game, BATCH, num_threads=1)
    policy = convolutional_policy(env.single_action_space.n)
    protocol = f"dopamine,epsilon=0.05,cap_frames={BATCHED_FRAMES}"
    ours(policy, game, "dopamine,cap_frames=8", episodes=BATCH, batch=BATCH)
    together = rate(lambda: ours(policy, game, protocol, episodes=BATCH, batch=BATCH))
    peer = rate(lambda: ale_vector(env, policy))
    return together / peer, rate(lambda: ours(policy, game, protocol, episodes=4)) / peer


def two_workers_against_one():
    """By the wall clock, starting the workers included, so it needs two idle cores."""
    protocol = f"{CAPPED},episodes=16"
    one, two = (
        rate(lambda n=n: ours("random", list(GAMES), protocol, workers=n), time.perf_counter)
        for n in (1, 2)
    )
    return two / one


def kilobytes_per_episode():
    """What is still held at the end: the result lists every episode, and nothing else may grow."""
    held = []
    for episodes in (20, 20, 420):
        tracemalloc.start()
        result = rlgauge.evaluate(
            Blind, protocol="rainbow,cap_frames=8", games="pong", episodes=episodes, workers=1
        )
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] / 1e3)
        tracemalloc.stop()
        del result
    return (held[2] - held[1]) / 400


if __name__ == "__main__":
    report("evaluate: memory for each further episode's record, kB", kilobytes_per_episode())
    report("evaluate: peak memory after 460 episodes, MB", peak_megabytes())
    speeds = [speed_of(game) for game in GAMES]
    median = {name: statistics.median(game[name] for game in speeds) for name in speeds[0]}
    report("evaluate without observations / bare emulation", median["none"], at_least=0.9)
    for pipeline in PIPELINES:
        report(
            f"evaluate with {pipeline} observations / bare emulation",
            median[pipeline],
            at_least=0.85,
        )
    report(
        "evaluate / Stable-Baselines3's evaluate_policy", median["evaluate_policy"], at_least=1.6
    )
    together, alone = batches_against_ale("seaquest")
    report("evaluate a network one at a time / ALE's vector environment", alone)
    report(f"evaluate it in batches of {BATCH} / ALE's vector environment", together, at_least=1)
    report("evaluate on two workers / on one", two_workers_against_one(), at_least=1.8)
