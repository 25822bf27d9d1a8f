import csv

import numpy as np
import pytest

from rlgauge.model.errors import UnknownNameError
from rlgauge.model.protocol import Protocol
from rlgauge.suites.references import choose_reference
from rlgauge.suites.suites import BENCHMARKS, get_benchmark
from rlgauge.suites.tasks import parse_task


@pytest.mark.parametrize(
    ("logged", "task", "version"),
    [
        ("ALE/MsPacman-v5", "ms_pacman", "v5"),
        ("Atari-MsPacman-v5", "ms_pacman", "v5"),
        ("MsPacmanNoFrameskip-v4", "ms_pacman", "v4"),
        ("Ms. Pac-Man", "ms_pacman", None),
        ("Q*bert", "qbert", None),
        ("Montezuma's Revenge", "montezuma_revenge", None),
        ("atari_james_bond", "jamesbond", None),
        ("cup-catch", "ball_in_cup-catch", None),
        ("dmc_cup_catch", "ball_in_cup-catch", None),
        ("dm_control/cartpole-balance_sparse-v0", "cartpole-balance_sparse", "v0"),
        ("Ant_v4", "Ant", "v4"),
        ("Gym-Walker2d-v4", "Walker2d", "v4"),
        ("HumanoidStandup-v4", "HumanoidStandup", "v4"),
        ("humanoid-stand", "humanoid-stand", None),
        ("walker-walk-backwards", "walker-walk-backwards", None),
        ("Pong-ram-v4", "Pong-ram-v4", "v4"),
        ("CartPole-v1", "CartPole-v1", "v1"),
    ],
)
def test_spellings(logged, task, version):
    name = parse_task(logged)
    assert (name.task, name.env_version) == (task, version)


def test_a_name_can_say_pixels():
    assert parse_task("Dmc-visual-cheetah-run").observation == "pixels"
    assert parse_task("Dmc-cheetah-run").observation is None


def test_suites():
    sizes = [len(suite.tasks) for suite in BENCHMARKS.values()]
    assert sizes == [57, 26, 5, 28, 28, 45, 50, 10, 16, 16]
    assert all(parse_task(t).family == s.family for s in BENCHMARKS.values() for t in s.tasks)
    with pytest.raises(UnknownNameError, match="Did you mean 'atari-57'"):
        get_benchmark("atari-75")


def test_control_suite_list_against_dm_control(need, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    assert {f"{d}-{t}" for d, t in need("dm_control.suite").BENCHMARKING} == set(
        BENCHMARKS["dmc-states"].tasks
    )


def test_the_protocol_chooses_the_human_score():
    protocols = (None, Protocol(starts="human"), Protocol(starts="noop", cap_frames=18_000))
    assert [choose_reference(None, p).scores["pong"][1] for p in protocols] == [14.6, 15.5, 9.3]
    assert choose_reference(None).normalise("pong", np.array([-20.7, 14.6])) == pytest.approx(
        [0, 100]
    )


def test_default_table_against_its_source(data):
    with (data / "atari/normalisation/noop_starts.csv").open() as file:
        source = {r["game"]: (float(r["random"]), float(r["human"])) for r in csv.DictReader(file)}
    assert choose_reference(None).scores == source
    assert set(source) == set(BENCHMARKS["atari-57"].tasks)
