"""Episodes that share each call of the agent play as they do alone."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest

import rlgauge
from rlgauge.model.errors import InputError, RlgaugeError

UNEVEN = {"protocol": "dopamine,epsilon=0.1,life_loss=terminal,cap_frames=200", "episodes": 5}


@pytest.fixture
def pole(need):
    need("gymnasium")
    return lambda agent, **options: rlgauge.evaluate(
        agent, **{"env": "CartPole-v1", "episodes": 9, "workers": 1} | options
    )


def stored(folder):
    file = folder / "episodes.jsonl"
    lines = file.read_text().splitlines() if file.exists() else []
    return sorted(json.loads(line)["episode"] for line in lines)


@pytest.mark.parametrize("name", ["reactive", "Stateful"])
def test_games_are_identical_in_a_batch(atari, players, name):
    alone, together = (atari(players + name, **UNEVEN, batch=batch) for batch in (1, 3))
    assert alone.episodes["frames"].n_unique() > 1
    assert together.episodes.equals(alone.episodes)
    assert not any(item.code == "unbatched" for item in together.diagnostics)


def test_a_batch_is_filled_up_as_its_episodes_end(pole):
    sizes = []

    def agent(observations, last_action, last_reward):
        sizes.append(len(observations))
        return (observations[:, 3] + last_reward * last_action / 2 > 0.7).astype(int)

    alone = pole(agent)
    sizes.clear()
    together = pole(agent, batch=4)
    assert together.episodes.equals(alone.episodes)
    shared = sizes[alone.episodes["agent_steps"][0] :]  # after the witness
    assert (shared[0], sum(shared)) == (4, alone.episodes["agent_steps"].sum())
    assert shared == sorted(shared, reverse=True)
    budget = {"episodes": None, "protocol": "evaluation_frames=300"}
    assert pole(agent, **budget, batch=4).episodes.equals(pole(agent, **budget).episodes)


def test_state_may_hold_tensors_generators_and_dictionaries(pole, need):
    torch = need("torch")

    class Agent(torch.nn.Module):
        def initial_state(self, seed):
            return {"sum": torch.zeros(4)}, np.random.default_rng(seed)

        def forward(self, observations, state):
            total = state[0]["sum"] + torch.as_tensor(observations)
            noise = torch.tensor([generator.normal() for generator in state[1]])
            return (total[:, 2] + noise / 9 > 0).long(), ({"sum": total}, state[1])

    assert pole(Agent, batch=4).episodes.equals(pole(Agent()).episodes)


def test_an_agent_with_its_own_memory_is_never_shared(atari, players):
    together = atari(players + "Recurrent", batch=3)
    assert together.episodes.equals(atari(players + "Recurrent").episodes)
    assert "played one at a time" in " ".join(together.warnings)


def test_blame_in_a_batch(pole):
    with pytest.raises(InputError, match=r"episode 2: .*out of range"):
        pole(lambda seen: np.arange(len(seen)), batch=3)
    with pytest.raises(InputError, match=r"episodes 0, 1, 2: .*\(1,\) for a batch of 3"):
        pole(lambda seen: [0], batch=3)


def test_resuming_knows_an_agent_whose_rounding_depends_on_the_batch(pole, tmp_path):
    weight = [1.0]

    def agent(observations):
        return np.tanh(weight[0] * observations[:, 2:]) + 1e-6 * len(observations)

    options = {"env": "Pendulum-v1", "protocol": "cap_frames=5", "out": tmp_path}
    pole(agent, **options, episodes=4, batch=4)
    assert not pole(agent, **options, episodes=6).warnings
    weight[0] = 2.0
    with pytest.raises(InputError, match="now plays episode 0"):
        pole(agent, **options, batch=4)


def test_a_killed_command_keeps_each_episode_that_finished(pole, players, tmp_path):
    arguments = "--env CartPole-v1 --episodes 6 --batch 6 --workers 2 --out out"
    command = [sys.executable, "-m", "rlgauge", "evaluate", players + "Stalling"]
    with subprocess.Popen(
        [*command, *arguments.split()],
        cwd=tmp_path,
        env=os.environ | {"FAULT": "wait"},
        stderr=subprocess.PIPE,
    ) as process:
        deadline = time.monotonic() + 50
        while len(stored(tmp_path / "out")) < 4 and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
        process.communicate(timeout=30)
    assert len(stored(tmp_path / "out")) in (4, 5)
    resumed = pole(players + "Stalling", episodes=6, batch=6, out=tmp_path / "out")
    assert stored(tmp_path / "out") == list(range(6))
    assert resumed.episodes.equals(pole(players + "Stalling", episodes=6).episodes)


def test_a_worker_that_dies_in_a_batch_costs_only_unfinished_episodes(
    pole, players, tmp_path, monkeypatch
):
    expected = pole(players + "Stalling", episodes=6).episodes
    monkeypatch.setenv("FAULT", "crash-once")
    monkeypatch.setenv("MARKER", str(tmp_path / "crashed"))
    assert pole(players + "Stalling", episodes=6, batch=6, workers=2).episodes.equals(expected)
    assert (tmp_path / "crashed").exists()


def test_limits_are_checked_before_any_play(pole):
    for options, message in (({"batch": 257}, "256 at most"), ({"episodes": "1B"}, "at most")):
        with pytest.raises(RlgaugeError, match=message):
            pole(lambda _: 1 / 0, **options)
