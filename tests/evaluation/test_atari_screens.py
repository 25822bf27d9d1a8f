"""Observations, frame by frame, against independent implementations."""

import numpy as np
import pytest
from PIL import Image

from rlgauge.api.make_env import make_env


@pytest.fixture
def gym(need):
    need("ale_py")
    return need("gymnasium")


def with_noops(count, rest=""):
    return f"nature-2015,noop_min={count},noop_max={count}{rest}"


@pytest.mark.parametrize(
    ("game", "name", "repeat", "steps"),
    [
        ("breakout", "Breakout", 4, 600),
        ("space_invaders", "SpaceInvaders", 3, 200),
        ("assault", "Assault", 4, 150),
    ],
)
def test_agrees_with_gymnasium(gym, game, name, repeat, steps):
    inner = gym.wrappers.AtariPreprocessing(gym.make(f"{name}NoFrameskip-v4"), frame_skip=repeat)
    theirs = gym.wrappers.FrameStackObservation(inner, 4)
    expected, info = theirs.reset(seed=1)
    rest = f",action_repeat={repeat},training_life_loss=ignored"
    ours = make_env(
        game, with_noops(info["episode_frame_number"], rest), rewards="raw", pipeline="gymnasium"
    )
    ours.reset(seed=5)
    for _ in range(20):  # an earlier episode must leave no trace
        ours.step(1)
    observation, _ = ours.reset()
    over, points = False, 0
    for action in np.random.default_rng(0).integers(ours.action_space.n, size=steps):
        np.testing.assert_array_equal(observation, expected)
        expected, their_reward, their_over, _, info = theirs.step(action)
        observation, reward, over, _, our_info = ours.step(action)
        assert (reward, over) == (their_reward, their_over)
        assert our_info["episode_frames"] == info["episode_frame_number"]
        points += reward
        if over:
            break
    assert over or points > 0


def test_agrees_with_stable_baselines3_through_lost_lives(gym, need):
    wrappers = need("stable_baselines3.common.atari_wrappers")
    theirs = wrappers.AtariWrapper(gym.make("BreakoutNoFrameskip-v4"), noop_max=0)
    ours = make_env(
        "breakout", "nature-2015,starts=none,press_fire=life", pipeline="sb3", frame_stack=1
    )
    expected, observation = theirs.reset(seed=0)[0], ours.reset(seed=0)[0]
    lives_lost = 0
    for action in np.random.default_rng(0).integers(4, size=1000):
        np.testing.assert_array_equal(observation[0], expected[..., 0])
        expected, their_reward, their_done, _, _ = theirs.step(action)
        observation, reward, done, _, _ = ours.step(action)
        assert (reward, done) == (their_reward, their_done)
        lives_lost += done
        if ours.game_over:
            break
        if done:
            expected, observation = theirs.reset()[0], ours.reset()[0]
    assert lives_lost == 5


def area_weights(source, target):
    """How much of each source pixel lies under each target pixel."""
    edges = np.arange(target + 1) * source / target
    pixels = np.arange(source)
    overlap = np.minimum(edges[1:, None], pixels + 1) - np.maximum(edges[:-1, None], pixels)
    return overlap.clip(0) * target / source


@pytest.fixture(scope="module")
def frames(need):
    """The last two frames of 30 steps of Seaquest, in colour and in grey."""
    ale_py = need("ale_py")
    ale = ale_py.ALEInterface()
    ale.setFloat("repeat_action_probability", 0)
    ale.loadROM(ale_py.roms.get_rom_path("seaquest"))
    ale.reset_game()
    seen = []
    for frame in range(4 * 60):
        ale.act(frame // 4 % 18)
        seen.append((ale.getScreenRGB(), ale.getScreenGrayscale(), ale.getRAM()))
    return [tuple(zip(*seen[end - 2 : end], strict=True)) for end in range(4, 241, 4)]


def test_each_pipeline_follows_its_recipe(frames, need):
    cv2 = need("cv2")
    luminance = (0.299, 0.587, 1 - (0.299 + 0.587))

    def resize(image, how):
        return cv2.resize(image, (84, 84), interpolation=how)

    def zoo(rgb):
        grey = np.tensordot(np.maximum(*rgb), luminance, (-1, 0)).astype(np.uint8)
        return Image.fromarray(grey).resize((84, 84), Image.Resampling.BILINEAR)

    def lua(rgb):
        return area_weights(210, 84) @ (np.maximum(*rgb) @ luminance) @ area_weights(160, 84).T

    recipes = {
        "lua": lambda rgb, grey, ram: lua(rgb),
        "dqn-zoo": lambda rgb, grey, ram: zoo(rgb),
        "dopamine": lambda rgb, grey, ram: resize(np.maximum(*grey), cv2.INTER_AREA),
        "sb3": lambda rgb, grey, ram: resize(
            cv2.cvtColor(np.maximum(*rgb), cv2.COLOR_RGB2GRAY), cv2.INTER_AREA
        ),
        "spr": lambda rgb, grey, ram: resize(np.maximum(*grey), cv2.INTER_LINEAR),
        "saber": lambda rgb, grey, ram: np.maximum(*(resize(g, cv2.INTER_LINEAR) for g in grey)),
        "raw": lambda rgb, grey, ram: rgb[1],
        "ram": lambda rgb, grey, ram: ram[1],
    }
    results = set()
    for pipeline, recipe in recipes.items():
        env = make_env("seaquest", f"nature-2015,starts=none,pipeline={pipeline}", frame_stack=2)
        first, _ = env.reset()
        assert [frame.any() for frame in first] == [pipeline == "dqn-zoo", pipeline != "dqn-zoo"]
        seen = np.array([env.step(step % 18)[0][-1] for step in range(len(frames))])
        expected = np.array([recipe(*frame) for frame in frames])
        if pipeline == "lua":  # truncated, from single precision
            assert (expected - seen > -0.01).all() and (expected - seen < 1.01).all()
        else:
            np.testing.assert_array_equal(seen, expected, err_msg=pipeline)
        results.add(seen.tobytes())
    assert len(results) == len(recipes)


def test_dqn_zoos_stack_is_padded_at_its_end_and_outlives_a_life(gym):
    env = make_env("breakout", "rainbow")
    seen = [env.reset(seed=0)[0]] + [env.step(1)[0] for _ in range(4)]
    assert [[frame.any() for frame in stack].count(True) for stack in seen] == [1, 2, 3, 4, 4]
    assert all(np.array_equal(stack[0], seen[0][0]) for stack in seen[:4])
    assert np.array_equal(seen[4][:3], seen[3][1:])
    over = False
    while not over:
        last, _, over, _, _ = env.step(3)
    assert np.array_equal(env.reset()[0], last)


def test_frame_pooling(frames):
    seen = {}
    for pooling in ("none", "max", "average"):
        protocol = f"nature-2015,starts=none,frame_pooling={pooling}"
        env = make_env("seaquest", protocol, pipeline="spr", frame_stack=1)
        env.reset()
        seen[pooling] = np.array([env.step(step % 18)[0] for step in range(len(frames))])
    assert (seen["max"] >= seen["none"]).all() and (seen["max"] > seen["none"]).any()
    assert (seen["average"] < seen["none"]).any() and (seen["average"] > seen["none"]).any()


def test_the_environment_passes_gymnasiums_checker_and_takes_tall_screens(gym, need):
    env = make_env("air_raid", "dopamine", render_mode="rgb_array")
    need("gymnasium.utils.env_checker").check_env(env, skip_render_check=True)
    assert env.observation_space.shape == (4, 84, 84)
    assert env.render().shape[1:] == (160, 3)
    env.reset()
    with pytest.raises(ValueError, match="from 0 to 5"):
        env.step(-1)
