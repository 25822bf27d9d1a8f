"""What x counts, and per-episode returns."""

import numpy as np
import pytest
from made_up import curve, together
from sample_logs import monitor, points, put, said

from rlgauge import Protocol, RlgaugeError, read
from rlgauge.model.curves import Precision
from rlgauge.model.units import Unit


def one(x_name, **options):
    curves = read({x_name: [100, 200], "score": [1, 2]}, **options)
    return curves.curves[0].x[-1], curves.curves[0].unit


@pytest.mark.parametrize(
    ("x", "options", "expected"),
    [
        ("step", {}, (200, "steps as logged")),
        ("step", {"task": "Hopper-v4"}, (200, "steps as logged")),
        ("env_step", {"task": "walker-walk"}, (200, "steps as logged")),
        ("env_step", {"task": "Hopper-v4"}, (200, "frames")),
        ("step", {"unit": "frames", "action_repeat": 4}, (200, "frames")),
        ("step", {"unit": "agent-steps"}, (200, "agent-steps")),
        ("step", {"unit": "agent-steps", "action_repeat": 4}, (800, "frames")),
        ("step", {"unit": "agent-steps", "action_repeat": 2, "warmup": "1k"}, (2400, "frames")),
        ("step", {"x_multiplier": "5k", "unit": "frames"}, (1e6, "frames")),
        ("agent_steps", {"protocol": Protocol(action_repeat=4)}, (800, "frames")),
        (
            "agent_steps",
            {
                "task": "SpaceInvaders",
                "protocol": "action_repeat=4,action_repeat_by_game=space_invaders:3",
            },
            (600, "frames"),
        ),
        ("frames", {"action_repeat": 4}, (200, "frames")),
        ("frames", {"unit": "agent-steps", "action_repeat": 4}, (200, "frames")),
        ("episode", {}, (200, "episodes")),
        ("episode", {"episode_length": 50}, (10_000, "frames")),
        ("episode", {"task": "cheetah-run", "action_repeat": 4}, (200_000, "frames")),
    ],
)
def test_x_is_converted_once_and_never_guessed(x, options, expected):
    assert one(x, **options) == expected


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ("step", {"action_repeat": 4}, "Add unit='agent-steps'"),
        ("episode", {"unit": "frames"}, "counts episodes, not frames"),
        ("step", {"action_repeat": 2, "protocol": "action_repeat=4"}, "Make them agree"),
        ("step", {"unit": "frame"}, "Did you mean 'frames'"),
        ("step", {"benchmark": "atary-57"}, "Did you mean 'atari-57'"),
        ("step", {"action_repeat": 0}, "whole number from 1"),
        ("step", {"x_multiplier": 0}, "would erase x"),
    ],
)
def test_what_cannot_be_converted_is_refused(x, options, message):
    with pytest.raises(RlgaugeError, match=message):
        one(x, **options)


def test_reading_curves_again_does_not_convert_them_again():
    options = {"unit": "agent-steps", "action_repeat": 4}
    once = read({"step": [100], "score": [1]}, **options)
    assert points(read(once, **options)) == points(once) == [[(400, 1)]]
    assert points(read(read({"step": [100], "score": [1]}), **options)) == [[(400, 1)]]


def test_the_benchmark_and_protocol_are_recorded():
    table = {"frames": [1], "score": [1], "task": "dmc_walker_walk"}
    (curve,) = read(table, benchmark="dmc-pixels", protocol="episodes=10")
    assert (curve.benchmark, curve.protocol) == (
        "dmc-pixels",
        Protocol(observation="pixels", episodes=10),
    )


def test_episodes_are_averaged_over_a_stated_window(tmp_path):
    rows = [(100 if episode == 0 else episode, 10, episode) for episode in range(12)]
    curves = read(put(tmp_path / "monitor.csv", monitor(rows)))
    assert points(curves) == [[(55, 14.5), (65, 5.5), (75, 6.5), (120, 6.5)]]
    assert said(curves.notes, "of 10 episodes")
    assert (curves.curves[0].origin.points, curves.curves[0].origin.first) == (12, (10, 100))


def test_a_tables_episodes_are_summed_by_their_lengths():
    table = {"episode": [1, 2, 3], "return": [1, 3, 8], "length": [10, 20, 40]}
    assert points(read(table, episode_window=2, action_repeat=2)) == [
        [(40, 2), (100, 5.5), (140, 5.5)]
    ]


@pytest.mark.parametrize(("name", "budget"), [("steps", 280), ("frames", 70)])
def test_a_column_of_each_episodes_steps_is_not_x(name, budget):
    table = {"episode": [1, 2, 3], name: [40, 10, 20], "reward": [1, 2, 3]}
    (curve,) = read(table, episode_window=1, action_repeat=4)
    assert (curve.score.tolist(), curve.x[-1], curve.unit) == ([1, 2, 3], budget, "frames")


@pytest.mark.parametrize(
    ("config", "budget"),
    [
        ("env: PongNoFrameskip-v4\nframe_skip: 4", 400),
        ("env: cheetah-run\naction_repeat: 2", 200),
        ("env: Hopper-v4\nframe_skip: 4", 100),
    ],
)
def test_the_action_repeat_in_a_config(tmp_path, config, budget):
    put(tmp_path / "config.yaml", config)
    (curve,) = read(put(tmp_path / "log.csv", "agent_steps,score\n100,1\n"))
    assert (curve.x[-1], curve.unit) == (budget, "frames")


def test_x_that_may_be_in_millions():
    assert said(read({"frames": [0.5, 1.5], "score": [1, 2]}).warnings, "x_multiplier='1M'")


def test_irregular_x_suggests_a_window():
    x = np.random.default_rng(0).integers(10, 500, 50).cumsum()
    assert said(read({"frames": x, "score": x}).warnings, "episode_window")
    assert len(read({"frames": x, "score": x}, episode_window=5).curves[0].x) == 47


@pytest.mark.parametrize(
    ("name", "env", "unit"),
    [
        ("0.monitor.csv", "PongNoFrameskip-v4", "frames"),
        ("monitor.csv", "PongNoFrameskip-v4", "steps as logged"),
        ("0.monitor.csv", "ALE/Pong-v5", "steps as logged"),
        ("monitor.csv", "CartPole-v1", "agent-steps"),
    ],
)
def test_a_monitors_unit_depends_on_what_it_wraps(tmp_path, name, env, unit):
    assert read(put(tmp_path / name, monitor([(1, 10, 1)], env=env))).curves[0].unit == unit


def test_conversion_scales_the_reading_error_too():
    drawn = curve([1, 2], unit=Unit.AGENT_STEPS, precision=Precision(x=3))
    (converted,) = read(together([drawn]), action_repeat=4)
    assert (converted.x.tolist(), converted.unit, converted.precision.x) == ([0, 400], "frames", 12)


@pytest.mark.parametrize("task", ["pong", "walker-walk"])
def test_agent_steps_cannot_be_declared_frames_where_actions_repeat(task):
    with pytest.raises(RlgaugeError, match="counts agent steps, not frames"):
        one("agent_steps", task=task, unit="frames")
    assert one("agent_steps", task=task, action_repeat=1) == (200, "frames")
    assert one("agent_steps", task="CartPole-v1", unit="frames") == (200, "frames")


def test_a_protocol_may_be_given_as_its_fields():
    assert one("agent_steps", protocol={"action_repeat": 4}) == (800, "frames")
    with pytest.raises(RlgaugeError, match="Did you mean 'action_repeat'"):
        one("agent_steps", protocol={"action_repeats": 4})
