"""Stable-Baselines3 files run no code, and play with the statistics that they were trained on."""

import base64
import json
import os
import pickle
import shutil
import zipfile
from functools import partial

import numpy as np
import pytest

import rlgauge
from rlgauge.model.errors import InputError

evaluate = partial(rlgauge.evaluate, episodes=3, workers=1, protocol="cap_frames=25")


@pytest.fixture(scope="module")
def sb3(need):
    return need("stable_baselines3")


@pytest.fixture(scope="module")
def normalised(sb3, need, tmp_path_factory):
    """A PPO that has trained under VecNormalize, saved as the RL Zoo does."""
    vectors = need("stable_baselines3.common.vec_env")
    env = vectors.VecNormalize(
        vectors.DummyVecEnv([lambda: need("gymnasium").make("Pendulum-v1")]), clip_obs=1.5
    )
    model = sb3.PPO("MlpPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(32)
    folder = tmp_path_factory.mktemp("zoo")
    (folder / "Pendulum-v1").mkdir()
    model.save(folder / "Pendulum-v1.zip")
    env.save(folder / "Pendulum-v1" / "vecnormalize.pkl")
    return model, env, folder


@pytest.mark.parametrize(
    ("name", "env"), [("PPO", "CartPole-v1"), ("DQN", "CartPole-v1"), ("SAC", "Pendulum-v1")]
)
def test_ordinary_files_need_no_flag(sb3, need, tmp_path, name, env):
    options = {"net_arch": [8], "activation_fn": need("torch").nn.ELU}
    small = {} if name == "PPO" else {"buffer_size": 9}
    model = getattr(sb3, name)(
        "MlpPolicy", env, lambda left: left / 9, policy_kwargs=options, seed=0, **small
    )
    model.policy_kwargs["device"] = model.device  # as in older files
    model.save(path := tmp_path / "model.zip")
    expected = evaluate(lambda seen: model.predict(seen, deterministic=True)[0], env=env)
    assert evaluate(path, env=env).episodes.equals(expected.episodes)
    scores = evaluate(path, env=env, batch=3).episodes["score"].to_list()
    assert scores == pytest.approx(expected.episodes["score"].to_list(), rel=1e-4)
    if name == "PPO":
        sampled = partial(evaluate, path, env=env, sample_actions=True)
        assert sampled(batch=3).episodes.equals(sampled().episodes)
        assert not sampled().episodes.equals(expected.episodes)


class Calls:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


@pytest.mark.parametrize("part", ["policy_kwargs", "lr_schedule", "policy.pth", "statistics"])
def test_no_part_of_a_file_can_call_a_function(normalised, need, tmp_path, part):
    folder, ran = shutil.copytree(normalised[2], tmp_path / "zoo"), tmp_path / "ran"
    path, payload = folder / "Pendulum-v1.zip", pickle.dumps(Calls(ran), 2)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if part == "statistics":
        (folder / "Pendulum-v1" / "vecnormalize.pkl").write_bytes(payload)
    elif part == "policy.pth":
        members[part] = payload
    else:
        packed = {":serialized:": base64.b64encode(payload).decode()}
        members["data"] = json.dumps(json.loads(members["data"]) | {part: packed})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    if part == "lr_schedule":  # playing does not need it
        evaluate(path, env="Pendulum-v1")
    else:
        with pytest.raises(InputError, match="could run any code"):
            evaluate(path, env="Pendulum-v1")
    assert not ran.exists()
    if part == "policy_kwargs":
        evaluate(path, env="Pendulum-v1", trust_model=True)
        assert ran.exists()


def test_statistics_are_applied_or_the_model_is_refused(normalised, tmp_path):
    model, env, zoo = normalised
    play = partial(evaluate, env="Pendulum-v1")
    expected = play(lambda seen: model.predict(env.normalize_obs(seen), deterministic=True)[0])
    for agent in (model, zoo / "Pendulum-v1.zip"):
        assert play(agent).episodes.equals(expected.episodes)
    path = shutil.copy(zoo / "Pendulum-v1.zip", tmp_path / "rl_model_32_steps.zip")
    env.save(tmp_path / "rl_model_vecnormalize_16_steps.pkl")  # another checkpoint's
    with pytest.raises(InputError, match="trained under VecNormalize"):
        play(path)
    assert not play(path, vec_normalize="none").episodes.equals(expected.episodes)
    for name in ("vec_normalize.pkl", "rl_model_vecnormalize_32_steps.pkl"):
        env.save(tmp_path / name)
        assert play(path, out=tmp_path / "out").episodes.equals(expected.episodes)
    stored = pickle.loads((tmp_path / name).read_bytes())
    stored.obs_rms.mean = np.ones(3)
    stored.class_attributes = stored.returns = None
    stored.save(tmp_path / name)
    with pytest.raises(InputError, match="other settings"):
        play(path, out=tmp_path / "out")
