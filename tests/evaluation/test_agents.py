"""Each kind of agent, and what is said when one does not fit."""

import sys

import numpy as np
import pytest

from rlgauge.api.make_env import make_env
from rlgauge.model.errors import InputError, RlgaugeError

WEIGHTS = np.random.default_rng(0).integers(-9, 10, size=(4 * 84 * 84, 4)).astype(np.float32)


@pytest.fixture
def write_onnx(need, tmp_path):
    """A linear model, in whole numbers so that NumPy gives exactly the same values."""
    onnx = need("onnx")
    need("onnxruntime")
    helper, double = onnx.helper, onnx.TensorProto.DOUBLE

    def write(shape=(4, 84, 84), actions=4, recurrent=False, kind=onnx.TensorProto.UINT8):
        weights = np.resize(WEIGHTS, (np.prod(shape), actions)).astype(np.float64)
        nodes = [
            helper.make_node("Cast", ["pixels"], ["floats"], to=double),
            helper.make_node("Flatten", ["floats"], ["flat"]),
            helper.make_node("MatMul", ["flat", "weights"], ["now" if recurrent else "values"]),
        ]
        inputs = [helper.make_tensor_value_info("pixels", kind, ["batch", *shape])]
        outputs = [helper.make_tensor_value_info("values", double, ["batch", actions])]
        if recurrent:
            nodes.append(helper.make_node("Sub", ["now", "state"], ["values"]))
            nodes.append(helper.make_node("Identity", ["now"], ["next"]))
            inputs.append(helper.make_tensor_value_info("state", double, ["batch", actions]))
            outputs.append(helper.make_tensor_value_info("next", double, ["batch", actions]))
        constants = [onnx.numpy_helper.from_array(weights, "weights")]
        graph = helper.make_graph(nodes, "linear", inputs, outputs, constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return write


def values(observations):
    return observations.reshape(1, -1).astype(np.float64) @ WEIGHTS


class Differences:
    last = 0

    def __call__(self, observations):
        last, self.last = self.last, values(observations)
        return (self.last - last).argmax(axis=1)


@pytest.mark.parametrize(
    ("model", "twin"),
    [
        ({}, lambda observations: values(observations).argmax(axis=1)),
        ({"shape": (84, 84, 4)}, lambda o: values(np.moveaxis(o, 1, -1)).argmax(axis=1)),
        ({"recurrent": True}, Differences),
    ],
)
def test_an_onnx_model_plays_as_its_numpy_twin(atari, write_onnx, model, twin):
    options = {"protocol": "atari-100k,cap_frames=160,press_fire=episode", "episodes": 2}
    assert atari(write_onnx(**model), **options).episodes.equals(atari(twin, **options).episodes)


def test_onnx_pixels_can_be_scaled_and_actions_sampled(atari, write_onnx, need):
    path = write_onnx(kind=need("onnx").TensorProto.FLOAT)
    weights = need("onnx").load(path)
    tiny = need("onnx").numpy_helper.from_array(WEIGHTS.astype(np.float64) / 50, "weights")
    weights.graph.initializer[0].CopyFrom(tiny)
    need("onnx").save(weights, path)
    fixed = {"protocol": "starts=none,cap_frames=40"}
    plain = atari(path, **fixed)
    assert any("0 to 255" in note for note in plain.notes)
    assert plain.results[0]["distinct"] == 1
    # Only once the pixels are scaled are the logits close enough for sampling to show.
    assert atari(path, **fixed, sample_actions=True).results[0]["distinct"] == 1
    assert atari(path, **fixed, sample_actions=True, scale_pixels=True).results[0]["distinct"] == 3


def test_models_that_do_not_fit(atari, write_onnx, tmp_path):
    with pytest.raises(InputError, match=r"episode 0: .*shape 3 x 64 x 64, but .* 4 x 84 x 84"):
        atari(write_onnx(shape=(3, 64, 64)))
    with pytest.raises(InputError, match="has 18 actions, but this game has 4"):
        atari(write_onnx(actions=18))
    (tmp_path / "broken.onnx").write_text("not a model")
    with pytest.raises(InputError, match=r"broken\.onnx: cannot be loaded"):
        atari(tmp_path / "broken.onnx")


class NoOptimiser:
    def __init__(self, *arguments, **options):
        pass

    def state_dict(self):
        return {}


def test_a_stable_baselines3_model_plays_as_in_its_own_loop(atari, need, tmp_path):
    sb3 = need("stable_baselines3")
    protocol = "dopamine,sticky_actions=0,epsilon=0,cap_frames=120"
    env = make_env("breakout", protocol, pipeline="sb3", frame_stack=2)
    # Building a real optimiser takes PyTorch seconds of imports, and nothing is trained here.
    options = {"features_extractor_kwargs": {"features_dim": 8}, "optimizer_class": NoOptimiser}
    model = sb3.PPO("CnnPolicy", env, n_steps=2, batch_size=2, seed=3, policy_kwargs=options)
    with need("torch").no_grad():
        # Centred on the first screen, so that any change of a pixel decides the action.
        first = model.policy.obs_to_tensor(env.reset()[0])[0]
        head = model.policy.action_net
        head.bias -= head(model.policy.extract_features(first))[0]
    model.save(tmp_path / "ppo.zip")
    observation, _ = env.reset()
    actions = []
    while not env.game_over:
        actions.append(model.predict(observation, deterministic=True)[0])
        observation = env.step(actions[-1])[0]
    replayed = iter(actions)
    expected = atari(lambda _: [next(replayed)], protocol=protocol, episodes=1).episodes
    assert len(set(map(int, actions))) > 1
    for agent in (model, tmp_path / "ppo.zip"):
        assert atari(agent, protocol=protocol, episodes=1, trust_model=True).episodes.equals(
            expected
        )
    with pytest.raises(InputError, match="has 4 actions, but this game has 3"):
        atari(model, games="freeway")


def test_what_a_callable_is_given(atari):
    seen = []

    def agent(observations, last_action, last_reward):
        seen.append((observations.shape, observations.dtype, *last_action, *last_reward))
        observations[:] = 0
        return np.array([2])

    atari(
        agent,
        games="skiing",
        protocol="agent57,epsilon=0,cap_frames=24,action_repeat=12",
        episodes=1,
    )
    assert seen == [((1, 4, 84, 84), np.uint8, 0, 0), ((1, 4, 84, 84), np.uint8, 2, -20)]
    for asked, shape in (
        ({"frame_stack": 1}, (1, 1, 84, 84)),
        ({"pipeline": "raw"}, (1, 210, 160, 3)),
    ):
        agent.__dict__ = asked
        atari(agent, protocol="cap_frames=4", episodes=1)
        assert seen[-1][0] == shape


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([4], "the action 4, which is out of range. .* 0 to 3"),
        ([-1], "the action -1, which is out of range"),
        ([1.5], "the action 1.5"),
        ([np.nan], "the action nan"),
        ([[0.1, 0.2, 0.3, 0.4]], r"shape \(1, 4\), not one action"),
        ([0, 1], r"shape \(2,\) for a batch of 1"),
        (None, "returned None"),
    ],
)
def test_bad_answers(atari, answer, message):
    with pytest.raises(InputError, match=f"breakout under .*, episode 0: .*{message}"):
        atari(lambda observations: answer)


def test_a_callable_made_for_another_shape_is_told_the_shape(atari):
    with pytest.raises(RlgaugeError, match=r"ValueError.*shape \(1, 4, 84, 84\)"):
        atari(lambda observations: observations.reshape(1, 80, 80))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "random --protocol nature-2015 --games pongg",
            "unknown game 'pongg'. Did you mean 'pong'",
        ),
        ("random --protocol nature-2105 --games pong", "Did you mean 'nature-2015'"),
        ("random --games pong", "Give --protocol"),
        ("radnom --protocol dopamine --games pong", "Did you mean 'random'"),
        ("nowhere:act --protocol dopamine --games pong", "there is no module 'nowhere'"),
        ("json:dump_s --protocol dopamine --games pong", "Did you mean 'dumps'"),
        ("gone.onnx --protocol dopamine --games pong", "gone.onnx: cannot be read"),
        ("weights.pt --protocol dopamine --games pong", "is not a kind of file that can play"),
        ("random --protocol gorila-human-starts --games pong", "rlgauge starts record pong"),
        ("random --protocol dopamine --games pong --episodes 0", "from 1 up"),
        ("random --protocol dopamine --games pong --video a.avi", ".gif or .mp4"),
        ("random --protocol dopamine --protocol dopamine --games pong", "the same name"),
    ],
)
def test_bad_commands(cli, need, arguments, message):
    need("ale_py")
    assert message in cli("evaluate", *arguments.split()).error


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    assert "[atari]" in cli("evaluate", "random", "--protocol", "dopamine", "--games", "pong").error
    assert "[atari]" in cli("starts", "record", "pong", "--out", "never").error


def test_a_recurrent_onnx_model_plays_alike_in_a_batch(atari, write_onnx):
    path, protocol = write_onnx(recurrent=True), "dopamine,life_loss=terminal,cap_frames=160"
    together = atari(path, protocol=protocol, batch=2, sample_actions=True)
    assert together.episodes.equals(atari(path, protocol=protocol, sample_actions=True).episodes)
    assert not any(item.code == "unbatched" for item in together.diagnostics)


def test_resuming_checks_a_models_external_weights(atari, write_onnx, need, tmp_path):
    onnx, path = need("onnx"), write_onnx()
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="model.onnx.data")
    result = atari(path, episodes=1, out=tmp_path / "out")
    assert str(tmp_path) not in result.to_json() + (tmp_path / "out/evaluation.json").read_text()
    (tmp_path / "model.onnx.data").write_bytes((-WEIGHTS).astype(np.float64).tobytes())
    with pytest.raises(InputError, match=r"the contents of model\.onnx are not"):
        atari(path, out=tmp_path / "out")


def test_an_agent_that_names_no_action_set_is_warned_of_all_18(atari):
    def agent(observations):
        return [0]

    options = {"protocol": "action_set=full,cap_frames=4", "episodes": 1}
    assert "all 18 actions" in " ".join(atari(agent, **options).warnings)
    agent.action_set = "minimal"
    assert "all 18 actions" not in " ".join(atari(agent, **options).warnings)
