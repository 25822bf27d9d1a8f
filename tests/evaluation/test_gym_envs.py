import importlib

import numpy as np
import pytest

from rlgauge.evaluation.agents import agent_source, load_agent
from rlgauge.evaluation.options import AgentOptions
from rlgauge.evaluation.task_env import Needs, derive_seed
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol


@pytest.fixture
def gym(need):
    return need("gymnasium")


@pytest.fixture
def control(gym, need):
    importlib.import_module("rlgauge.evaluation.gym.control").choose_renderer()
    return need("dm_control.suite")


@pytest.fixture
def play(gym, finish):
    from rlgauge.evaluation.gym.task_env import make_gym_env

    def call(agent, env, seed=0, viewer=None, **protocol):
        player = load_agent(agent_source(agent, AgentOptions()))
        task_env = make_gym_env(env, Protocol(**protocol), player.needs)
        call.task_env = task_env
        return finish(task_env.play(player, 0, seed, viewer), player)

    return call


def balance(observations):
    return (observations[:, 2] + observations[:, 3] > 0).astype(int)


def test_agrees_with_a_plain_loop(gym, play):
    env = gym.make("Pendulum-v1")
    observation, total, done = env.reset(seed=derive_seed(7, "start"))[0], 0.0, False
    while not done:
        observation, reward, _, done, _ = env.step(observation[1:2])
        total += reward
    outcome = play(lambda batch: batch[:, 1:2], "Pendulum-v1", seed=7)
    assert (outcome.score, outcome.frames, outcome.ending) == (total, 200, "cap")
    assert play.task_env.protocol.stated() == {
        **{"cap_frames": 200, "action_repeat": 1, "epsilon": 0, "episodes": 10},
        **{"env_version": "v1", "observation": "states"},
    }


def test_each_protocol_field_has_its_effect(play):
    assert play(balance, "CartPole-v1").score == 500
    assert play(balance, "CartPole-v1", cap_frames=600).score == 600
    repeated = play("noop", "Pendulum-v1", action_repeat=4, cap_frames=10)
    assert (repeated.frames, repeated.agent_steps) == (10, 3)
    assert repeated.score == pytest.approx(play("noop", "Pendulum-v1", cap_frames=10).score)
    drunk = play(balance, "CartPole-v1", epsilon=1.0)
    assert (drunk.ending, drunk.score < 100) == ("game-over", True)
    assert play("noop", "CartPole-v1", epsilon=1.0) == play("noop", "CartPole-v1")


@pytest.mark.parametrize("env", ["CartPole-v1", "Blackjack-v1", "FrozenLake-v1"])
def test_an_episode_depends_only_on_its_seed(play, env):
    first, other, again = (play("random", env, seed=seed) for seed in (1, 2, 1))
    assert first == again
    assert first.trajectory != other.trajectory


def test_control_from_states_agrees_with_the_suite(control, play):
    env = control.load("cartpole", "swingup", {"random": 0})
    env.task.random.seed(derive_seed(0, "start"))
    time_step, total = env.reset(), 0.0
    while not time_step.last():
        push = np.tanh(np.float32(time_step.observation["velocity"][1:]))
        for _ in range(8):
            time_step = env.step(push)
            total += time_step.reward
    outcome = play(lambda batch: np.tanh(batch[:, 4:]), "cartpole-swingup", action_repeat=8)
    assert (outcome.frames, outcome.agent_steps, outcome.ending) == (1000, 125, "cap")
    assert outcome.score == pytest.approx(total)
    assert play.task_env.protocol.observation == "states"


def test_control_from_pixels(control, play):
    seen, video = [], []

    def agent(batch):
        seen.append(batch[0])
        return np.ones((1, 1))

    settings = {"action_repeat": 20, "cap_frames": 60}
    name = "dm_control/cartpole-balance-v0"
    pixels = play(
        agent, name, 0, lambda *item: video.append(item), observation="pixels", **settings
    )
    assert [(item.shape, item.dtype) for item in seen] == [((9, 84, 84), np.uint8)] * 3
    assert (seen[0][:3] == seen[0][6:]).all()
    assert (seen[2][3:6] == seen[1][6:]).all()
    assert (seen[2][6:] != seen[2][3:6]).any()
    assert [(picture.shape, seconds) for picture, seconds in video] == [((240, 320, 3), 0.2)] * 3
    assert pixels.score == play(agent, name, **settings).score


def test_the_camera_fits_the_model(gym):
    from rlgauge.evaluation.gym.control import camera_for

    for shape in [(3, 64, 64), (64, 48, 3), (12, 100, 100)]:
        assert camera_for(Needs(input_shape=shape)).shape == shape
    assert camera_for(Needs(frame_stack=1)).shape == (3, 84, 84)


@pytest.mark.parametrize(
    ("env", "protocol", "message"),
    [
        ("CartPool-v1", {}, "Did you mean 'CartPole-v1'"),
        ("walker-wolk", {}, "Did you mean 'walker-walk'"),
        ("Hopper", {}, "no version"),
        ("ALE/Pong-v5", {}, "`games`"),
        ("nowhere:Thing-v0", {}, "no module"),
        ("CartPole-v1", {"starts": "noop"}, "only Atari"),
        ("CartPole-v1", {"observation": "pixels"}, "this environment has states"),
        ("CartPole-v1", {"env_version": "v0"}, "this environment has v1"),
    ],
)
def test_bad_environments(play, env, protocol, message):
    with pytest.raises(InputError, match=message):
        play("random", env, **protocol)


@pytest.mark.parametrize(
    ("env", "answer", "message"),
    [
        ("CartPole-v1", 2, "out of range"),
        ("CartPole-v1", 0.5, "out of range"),
        ("Pendulum-v1", [2.1], "out of range"),
        ("Pendulum-v1", [np.nan], "out of range"),
        ("Pendulum-v1", [0, 0], "shape"),
    ],
)
def test_bad_actions(play, env, answer, message):
    with pytest.raises(InputError, match=message):
        play(lambda batch: np.array([answer]), env)


SAC = """
import numpy as np

weights = dict(np.load({path!r}))


def act(batch):
    def layer(name, x):
        return x @ weights[f"actor.{{name}}.weight"].T + weights[f"actor.{{name}}.bias"]

    hidden = np.maximum(layer("latent_pi.0", batch.astype(np.float32)), 0)
    return np.tanh(layer("mu", np.maximum(layer("latent_pi.2", hidden), 0)))
"""


@pytest.fixture
def sac(gym, need, data, tmp_path):
    need("mujoco")

    def write(name):
        agent = tmp_path / "sac.py"
        agent.write_text(SAC.format(path=str(data / "agents" / f"sac_{name}.npz")))
        return f"{agent}:act"

    return write


def test_sac_on_halfcheetah(sac, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ("--env", "HalfCheetah-v4", "--workers", 1, "--episodes", 3, "--json")
    (row,) = cli("evaluate", sac("halfcheetah"), *flags).json["results"]
    assert (row["episodes"], row["frames"]) == (3, 3000)
    assert row["mean"] == pytest.approx(9434, rel=0.05)
    assert not (tmp_path / "MUJOCO_LOG.TXT").exists()


def test_sac_on_walker2d_from_the_references_own_starts(sac, play, monkeypatch):
    # This policy falls in one episode of six. Which ones turns on the processor's last bits, and
    # one fall moves a mean of ten by over 5%. The reference's ten had none.
    monkeypatch.setattr("rlgauge.evaluation.gym.task_env.derive_seed", lambda seed, _: seed)
    agent = sac("walker2d")
    scores = [play(agent, "Walker2d-v4", seed=seed).score for seed in range(10)]
    assert np.median(scores) == pytest.approx(3865, rel=0.05)


def test_workers_and_resuming_give_the_same_result(gym, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_poles.py").write_text(
        "import gymnasium\n"
        "from gymnasium.envs.classic_control import CartPoleEnv\n"
        "class Pole(CartPoleEnv): pass\n"
        "gymnasium.register('MyPole-v0', Pole, max_episode_steps=30)\n"
    )

    def rows(*flags):
        command = ("evaluate", "random", "--env", "my_poles:MyPole-v0,Pendulum-v1", "--json")
        return cli(*command, *flags).json["results"]

    alone = rows("--episodes", 4, "--workers", 1)
    assert [row["episodes"] for row in alone] == [4, 4]
    assert rows("--episodes", 4, "--workers", 2, "--out", "kept") == alone
    monkeypatch.setattr("rlgauge.evaluation.gym.task_env.GymTaskEnv.play", None)
    assert rows("--episodes", 4, "--workers", 1, "--out", "kept") == alone
