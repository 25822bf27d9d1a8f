import pytest

from rlgauge.api.make_env import make_env
from rlgauge.api.protocols import describe_protocol
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.protocols.detect import detect, detect_protocol


@pytest.fixture
def gym(need):
    need("ale_py")
    return need("gymnasium")


def has(protocol, **expected):
    assert {name: getattr(protocol, name) for name in expected} == expected


def test_gymnasiums_atari_wrappers(gym):
    bare = gym.make("ALE/Pong-v5", frameskip=1, full_action_space=True)
    has(
        detect_protocol(bare),
        starts="none",
        sticky_actions=0.25,
        action_set="full",
        action_repeat=1,
    )
    env = gym.wrappers.AtariPreprocessing(
        bare, noop_max=7, frame_skip=5, terminal_on_life_loss=True
    )
    has(detect_protocol(env), cap_frames=108_000, cap_counts_start=True)
    env = gym.wrappers.ClipReward(gym.wrappers.TimeLimit(env, 3600), -1, 1)
    has(
        detect_protocol(env),
        starts="noop",
        noop_max=7,
        noop_unit="frames",
        action_repeat=5,
        cap_frames=18_000,
        cap_counts_start=False,
        life_loss="terminal",
        pipeline="gymnasium",
        training_rewards="clipped",
        epsilon=None,
    )
    assert "not comparable" in repr(describe_protocol(env, against="nature-2015"))


def test_stable_baselines3s_wrappers(gym, need):
    make = need("stable_baselines3.common.env_util").make_atari_env
    stacked = need("stable_baselines3.common.vec_env").VecFrameStack(make("PongNoFrameskip-v4"), 4)
    found = detect(stacked)
    assert (found.task, found.diagnostics) == ("pong", ())
    has(
        found.protocol,
        starts="noop",
        noop_min=1,
        noop_max=30,
        sticky_actions=0,
        action_repeat=4,
        life_loss="ignored",
        training_life_loss="terminal",
        training_rewards="clipped",
        press_fire="life",
        frame_pooling="max",
        pipeline="sb3",
    )
    twice = detect(make("ALE/Pong-v5", wrapper_kwargs={"action_repeat_probability": 0.25}))
    has(twice.protocol, action_repeat=16, noop_unit="steps", sticky_actions=None)
    assert any("skipped twice" in item.text for item in twice.diagnostics)


def test_random_frame_skip_the_native_vector_and_our_own(gym):
    has(detect_protocol(gym.make("Pong-v4")), action_repeat=2, action_repeat_max=4)
    native = detect_protocol(gym.make_vec("ALE/Pong-v5", 1, use_fire_reset=False))
    has(native, noop_min=0, noop_max=29, press_fire="never", training_rewards="clipped")
    ours = gym.wrappers.RecordEpisodeStatistics(make_env("space_invaders", "dqn-2013"))
    has(detect_protocol(ours), action_repeat=3, frame_pooling="none", epsilon=None)


def test_what_an_unknown_wrapper_could_change_is_unstated(gym):
    class Mystery(gym.Wrapper):
        def step(self, action):
            return self.env.step(action)

    found = detect(Mystery(gym.make("CartPole-v1")))
    assert found.protocol == Protocol(cap_frames=500, env_version="v1", observation="states")
    assert "Mystery" in found.diagnostics[0].text


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vectors_of_environments(need, mode):
    gym = need("gymnasium")
    wrappers = [lambda env: gym.wrappers.MaxAndSkipObservation(env, 3)]
    vector = gym.make_vec("CartPole-v1", 1, mode, wrappers=wrappers)
    try:
        has(detect_protocol(vector), action_repeat=3, cap_frames=500, env_version="v1")
    finally:
        vector.close()


def test_the_command_and_things_that_are_no_environment(cli, gym):
    assert cli("protocols", "detect", "CartPole-v1", "--json").json["protocol"]["cap_frames"] == 500
    assert "cannot be made" in cli("protocols", "detect", "CartPol-v1").error
    with pytest.raises(InputError, match="a dict is not a Gymnasium environment"):
        detect_protocol({})


def test_another_mode_or_difficulty_is_another_game(gym):
    def compared(game, **variant):
        env, plain = (gym.make(f"ALE/{game}-v5", **given) for given in (variant, {}))
        return describe_protocol(env, against=plain).differences

    assert compared("SpaceInvaders", mode=3, difficulty=1) == ["game_mode", "difficulty"]
    assert compared("BattleZone", mode=1, difficulty=0) == []  # its first mode is 1
