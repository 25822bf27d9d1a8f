import numpy as np
import pytest

from rlgauge.model.errors import InputError
from rlgauge.storage.meter.log import read_curves

MODES = ["NextStep", "SameStep", "Disabled"]


def drive(env, steps, mode):
    _, info = env.reset(seed=0)
    env.action_space.seed(0)
    infos = [info]
    for _ in range(steps):
        _, _, terminated, truncated, info = env.step(env.action_space.sample())
        infos.append(info)
        if mode == "Disabled" and (terminated | truncated).any():
            infos.append(env.reset(options={"reset_mask": terminated | truncated})[1])
    return infos


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_agrees_with_counters_in_the_parts(gym, toys, meter, logged, tmp_path, kind, mode):
    def part():
        return toys.Repeat(toys.Counter(gym.make("CartPole-v1", max_episode_steps=20)), 3)

    vector = getattr(gym.vector, kind)([part] * 2, autoreset_mode=mode)
    with meter(gym.wrappers.vector.TransformReward(vector, lambda reward: reward / 9)) as env:
        infos = drive(env, 40, mode)
        assert env.frames == sum(vector.get_attr("count"))
        returns = [score for part in vector.get_attr("returns") for score in part]
    assert sorted(score for _, score, _ in logged()) == sorted(returns)
    assert 20 in returns
    assert "rlgauge" not in repr(infos)
    assert not read_curves(tmp_path).warnings


@pytest.mark.parametrize("kind", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_episodes_are_placed_after_the_whole_step(gym, toys, meter, logged, kind):
    vector = getattr(gym.vector, kind)([lambda n=n: toys.Corridor(n) for n in (2, 3)])
    with meter(vector, frames_per_step=1) as env:
        env.reset()
        for _ in range(5):
            env.step(np.array([1.0, 10.0]))
    # Steps 3 and 4 each reset one part, and so count one frame only.
    assert logged() == [(4, 2, 2), (5, 30, 3), (8, 2, 2)]


def test_a_native_vector_agrees_with_gymnasiums_statistics(gym, meter, logged):
    vector = gym.make_vec("CartPole-v1", 3, "vector_entry_point")
    statistics = gym.wrappers.vector.RecordEpisodeStatistics(vector, buffer_length=999)
    with meter(statistics) as env:
        drive(env, 200, "NextStep")
    assert [score for _, score, _ in logged()] == list(statistics.return_queue)
    unfinished = statistics.episode_lengths[~statistics.prev_dones].sum()
    assert env.frames == sum(statistics.length_queue) + unfinished < 600


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_ales_own_vector_agrees_with_its_frame_numbers(gym, need, meter, logged, mode):
    need("ale_py")
    raw = {"reward_clipping": False, "num_threads": 1, "autoreset_mode": mode}
    with meter(gym.make_vec("ALE/Breakout-v5", 2, **raw)) as env:
        last = drive(env, 330, mode)[-1]
    assert env.frames == last["frame_number"].sum()
    assert len(logged()) >= 2


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_whole_games_are_logged_when_the_ale_signals_each_life(gym, need, meter, tmp_path, mode):
    need("ale_py")
    for lives in (False, True):
        raw = {"reward_clipping": False, "num_threads": 1, "autoreset_mode": mode}
        vector = gym.make_vec("ALE/Breakout-v5", 2, life_loss_info=lives, **raw)
        with meter(vector, algorithm=str(lives)) as env:
            drive(env, 420, mode)
    games, by_lives = sorted(read_curves(tmp_path), key=lambda curve: curve.algorithm)
    assert games.score.sum() > 0 and games.episode_frames.min() > 400
    for name in ("x", "score", "episode_frames"):
        assert np.array_equal(getattr(games, name), getattr(by_lives, name))
    assert by_lives.protocol.training_life_loss == "terminal"


def test_a_life_is_never_logged_as_a_game(gym, need, meter, logged):
    need("ale_py")
    options = {"reward_clipping": False, "episodic_life": True, "max_num_frames_per_episode": 120}
    with pytest.warns(UserWarning, match="no game is played whole"):
        drive(meter(gym.make_vec("ALE/Breakout-v5", 1, **options)), 70, "NextStep")
    assert logged() == []
    drive(meter(gym.make_vec("ALE/Pong-v5", 1, **options)), 70, "NextStep")  # it has no lives
    assert len(logged()) == 2


def test_clipped_returns_are_not_logged_as_raw(gym, need, meter, logged):
    need("ale_py")
    with pytest.warns(UserWarning, match="hides raw returns"):
        env = meter(gym.make_vec("ALE/Breakout-v5", 1, max_num_frames_per_episode=80))
    last = drive(env, 40, "NextStep")[-1]
    assert (env.frames, logged()) == (last["frame_number"].sum(), [])


@pytest.mark.parametrize("kind", ["DummyVecEnv", "SubprocVecEnv"])
def test_stable_baselines_vectors(gym, need, toys, meter, logged, kind):
    library = need("stable_baselines3.common.vec_env")

    class WarmUp(gym.Wrapper):
        def reset(self, **options):
            self.env.reset(**options)
            return self.env.step(0)[0], {}

    parts = [lambda: WarmUp(toys.Counter(gym.make("CartPole-v1")))] * 2
    vector = getattr(library, kind)(parts, *(["fork"] if kind == "SubprocVecEnv" else []))
    with meter(library.VecNormalize(vector)) as env:
        assert isinstance(env, library.VecEnv)
        env.reset()
        infos = [env.step(np.array([0, 1]))[3] for _ in range(40)]
        assert env.frames == sum(vector.get_attr("count")) > 80
        returns = [score for part in vector.get_attr("returns") for score in part]
    assert sorted(score for _, score, _ in logged()) == sorted(returns)
    assert "rlgauge" not in repr(infos)


@pytest.mark.parametrize("kind", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_counting_twice_is_refused(gym, meter, kind):
    vector = getattr(gym.vector, kind)([lambda: meter(gym.make("CartPole-v1"))])
    with pytest.raises(InputError, match="already has a meter"):
        meter(vector)
    vector.close()
    with meter(gym.make_vec("CartPole-v1", 2), algorithm="b") as env:  # noqa: SIM117
        with pytest.raises(InputError, match="already has a meter"):
            meter(env, algorithm="b")


def test_an_unstated_autoreset_mode_is_not_guessed(gym, meter):
    with pytest.raises(InputError, match="does not say when it resets"):
        meter(type("Mute", (gym.vector.VectorEnv,), {"metadata": {}, "num_envs": 2})())
