"""Each field of a protocol does what it says, on the real emulator."""

import math
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from rlgauge.api.make_env import make_env
from rlgauge.evaluation.agents import AgentOptions, agent_source, load_agent
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.protocols.presets import get_protocol

FIRE, RIGHT, LEFT = 1, 3, 4


def test_every_field_has_a_test():
    here = Path(__file__).parent
    names = " ".join(
        name
        for file in ("atari_fields", "atari_screens", "starts", "snapshots")
        for name in re.findall(r"def test_(\w+)", (here / f"test_{file}.py").read_text())
    )
    assert [spec.name for spec in fields(Protocol) if spec.compare and spec.name not in names] == []


@pytest.fixture
def play(need, finish):
    """Play episodes, and give the games, with the action of each frame."""
    need("ale_py")
    from rlgauge.evaluation.atari.task_env import make_atari_env

    def run(changes, agent="noop", game="breakout", episodes=1, base="nature-2015,epsilon=0"):
        loaded = load_agent(agent_source(agent, AgentOptions()))
        items = dict(item.split("=") for item in f"{base},{changes}".split(",")[1:] if item)
        spec = ",".join([base.split(",")[0], *(f"{key}={value}" for key, value in items.items())])
        task_env = make_atari_env(game, get_protocol(spec), loaded.needs)
        return [finish(task_env.play_game(loaded, n, n), loaded)[0] for n in range(episodes)]

    return run


def always(index):
    return lambda observations: [index]


class Alternating:
    """RIGHT, LEFT, RIGHT and so on, in Breakout."""

    pipeline = "ram"
    step = 0

    def __call__(self, observations):
        self.step += 1
        return [3 - self.step % 2]


def lengths_of_runs(game):
    actions = np.array(game.executed[game.start_frames :])
    return np.diff(np.flatnonzero(np.diff(actions)))


def test_starts_noop_min_and_noop_max(play):
    assert play("starts=none,cap_frames=4")[0].start_frames == 0
    games = play("noop_min=3,noop_max=5,cap_frames=4", always(1), episodes=20)
    assert {game.start_frames for game in games} == {3, 4, 5}
    assert all(game.executed == bytes(game.start_frames) + bytes([FIRE] * 4) for game in games)


def test_noop_unit(play):
    assert play("noop_min=5,noop_max=5,noop_unit=steps,cap_frames=4")[0].start_frames == 20


def test_cap_frames_is_exact_and_cap_counts_start(play):
    for counts, frames in (("false", 111), ("true", 101)):
        [game] = play(f"noop_min=10,noop_max=10,cap_frames=101,cap_counts_start={counts}")
        assert (len(game.executed), game.ending) == (frames, "cap")
    assert play("cap_frames=0", always(1))[0].ending == "game-over"


def test_score_counts_start(play):
    fixed = "noop_min=30,noop_max=30,cap_frames=6,score_counts_start="
    [left_out], [counted] = (play(fixed + value, game="skiing") for value in ("false", "true"))
    assert (left_out.score, counted.score) == (-10, -60)


def test_idle_cap_frames_counts_from_the_last_reward(play):
    [stuck] = play("starts=none,idle_cap_frames=50")
    assert (len(stuck.executed), stuck.ending) == (50, "idle")
    # Skiing charges for every frame.
    assert play("idle_cap_frames=50,cap_frames=120", game="skiing")[0].ending == "cap"


def test_sticky_actions_are_drawn_for_every_frame(play):
    [game] = play("starts=none,sticky_actions=0.25,cap_frames=4000", Alternating)
    asked = np.tile([[RIGHT] * 4, [LEFT] * 4], (500, 1))
    late = (np.reshape(game.executed, (-1, 4)) != asked).mean(axis=0)
    assert late == pytest.approx([0.25, 0.25**2, 0.25**3, 0.25**4], rel=0.15, abs=0.015)
    assert set(lengths_of_runs(play("cap_frames=200", Alternating)[0])) == {4}


def test_action_set(play):
    assert set(play("cap_frames=400", "random", "freeway")[0].executed) == {0, 2, 5}
    full = play("action_set=full,action_repeat=1,cap_frames=400", "random", "freeway")
    assert set(full[0].executed) == set(range(18))
    assert play("cap_frames=4,action_set=full", always(2))[0].executed[-1] == 2
    assert play("cap_frames=4", always(2))[0].executed[-1] == RIGHT


def test_an_agent_made_for_the_minimal_set_keeps_it(play):
    agent = always(2)
    agent.action_set = "minimal"
    assert play("cap_frames=4,action_set=full", agent)[0].executed[-1] == RIGHT


def test_action_repeat_and_action_repeat_max(play):
    assert set(lengths_of_runs(play("action_repeat=5,cap_frames=100", Alternating)[0])) == {5}
    [game] = play("action_repeat=2,action_repeat_max=4,cap_frames=200", Alternating)
    assert set(lengths_of_runs(game)) == {2, 3, 4}


def test_action_repeat_by_game(play):
    for game, frames in (("space_invaders", 3), ("breakout", 4)):
        [played] = play("cap_frames=60", Alternating, game, base="dqn-2013,epsilon=0")
        assert set(lengths_of_runs(played)) == {frames}


def test_random_action_repeat(play):
    assert math.gcd(*lengths_of_runs(play("cap_frames=300", "random")[0])) == 6
    assert math.gcd(*lengths_of_runs(play("cap_frames=300", "random", base="rainbow")[0])) == 4


def test_epsilon_replaces_whole_steps_but_not_those_of_noop(play):
    [game] = play("epsilon=0.4,action_repeat=1,cap_frames=1500,pipeline=ram", always(2), "freeway")
    # A third of the random actions are the agent's own.
    replaced = np.mean(np.array(game.executed[game.start_frames :]) != 5)
    assert replaced == pytest.approx(0.4 * 2 / 3, abs=0.035)
    assert set(play("epsilon=0.9,cap_frames=100")[0].executed) == {0}


def test_life_loss(play):
    [whole], [one] = (play(f"life_loss={value}", always(1)) for value in ("ignored", "terminal"))
    assert (whole.ending, one.ending) == ("game-over", "life-lost")
    assert len(one.executed) < len(whole.executed) / 3


def test_press_fire(play):
    games = [play(f"press_fire={when},cap_frames=900")[0] for when in ("never", "episode", "life")]
    assert [game.executed.count(FIRE) for game in games] == [0, 4, 20]
    assert [game.ending for game in games] == ["cap", "cap", "game-over"]


@pytest.mark.parametrize("repair", [True, False])
def test_repair_rollover(need, repair):
    need("ale_py")
    env = make_env("asterix", f"saber,repair_rollover={repair}", pipeline="ram")
    env.reset(seed=0)
    for _ in range(60):
        env.step(1)
    for address, digits in ((0x5E, 0x99), (0x5F, 0x99), (0x60, 0x50)):
        env.ale.setRAM(address, digits)
    while env.step(0)[4]["score"] != 999_950:
        pass
    actions = iter(np.random.default_rng(0).integers(9, size=2000))
    while not (reward := env.step(next(actions))[1]):
        pass
    assert (reward, env.score) == ((50, 1_000_000) if repair else (-999_950, 0))


def test_episodes_and_evaluation_frames(atari):
    assert (
        atari("noop", protocol="cap_frames=8,episodes=5", episodes=None).results[0]["episodes"] == 5
    )
    budget = "dopamine,cap_frames=100,evaluation_frames=250"
    [row] = atari("noop", protocol=budget, episodes=None).results
    assert (row["episodes"], row["frames"]) == (3, 300)


def test_training_rewards_never_touch_the_score(need):
    need("ale_py")
    for protocol, paid in (("nature-2015", -1), ("dqfd", -math.log(1 + 20)), ("saber", -20)):
        env = make_env("skiing", f"{protocol},starts=none,action_repeat=12", pipeline="ram")
        env.reset(seed=0)
        _, reward, _, _, info = env.step(0)
        assert (reward, info["score"]) == (pytest.approx(paid), -20)


def test_training_life_loss_ends_the_episode_but_not_the_game(need):
    need("ale_py")
    for protocol, lives in (("nature-2015", [4, 3, 2, 1, 0]), ("dopamine", [0])):
        env, ends = make_env("breakout", protocol, pipeline="ram"), []
        env.reset(seed=0)
        while not env.game_over:
            _, _, terminated, _, info = env.step(1)
            if terminated:
                ends.append(info["lives"])
                if not env.game_over:
                    assert env.reset()[1]["episode_frames"] == info["episode_frames"] == env.frames
        assert ends == lives


def test_env_version_and_observation_are_refused_on_atari(atari):
    for field in ("env_version=v4", "observation=states"):
        with pytest.raises(InputError, match="has no effect on Atari"):
            atari("noop", protocol=f"dopamine,{field}")


@pytest.mark.parametrize("game", ["assault", "qbert"])
def test_an_episode_does_not_depend_on_earlier_ones(atari, players, game):
    """These two games defeat a plain reset and a restored state."""
    options = {"games": game, "protocol": "bellemare-2013,cap_frames=300,sticky_actions=0.25"}
    first, again = (atari(players + "Recurrent", **options).episodes for _ in range(2))
    assert first.equals(again)
    assert first["trajectory"].n_unique() == 3


def test_game_mode_and_difficulty_are_the_emulators(need):
    gym, _ = need("gymnasium"), need("ale_py")
    from rlgauge.api.make_env import make_env

    plain = {"frameskip": 4, "repeat_action_probability": 0, "obs_type": "ram"}
    theirs = gym.make("ALE/SpaceInvaders-v5", mode=3, difficulty=1, **plain)
    protocol = "starts=none,pipeline=ram,game_mode=3,difficulty=1"
    ours = make_env("space_invaders", protocol)
    for env in (theirs, ours, ours):
        env.reset(seed=0)
    for step in range(100):
        assert np.array_equal(ours.step(step % 6)[0], theirs.step(step % 6)[0])
    with pytest.raises(ValueError, match="unknown game_mode of pong '9'"):
        make_env("pong", "game_mode=9")
