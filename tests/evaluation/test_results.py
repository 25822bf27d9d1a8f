"""What is made of the episodes, and how real agents score."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy import stats

from rlgauge.analysis.evaluate import diagnostics_of, summarise_tests
from rlgauge.api.make_env import make_env
from rlgauge.protocols.presets import get_protocol
from rlgauge.storage import evaluation_folder as folder

A3C = Path(__file__).parents[2] / "benchmarks" / "atari" / "a3c.py"


def sample(protocol, scores):
    episodes = [
        folder.Episode(
            task="pong",
            protocol=protocol,
            training_frames=None,
            afresh=False,
            episode=number,
            score=score,
            frames=100,
            start_frames=1,
            agent_steps=25,
            ending="cap" if score > 8 else "game-over",
            trajectory=str(score),
        )
        for number, score in enumerate(scores)
    ]
    return folder.Test(task="pong", protocol=get_protocol(protocol), agent="a"), episodes


def test_a_summary_worked_on_paper():
    [summary] = summarise_tests([sample("nature-2015", [2, 2, 2, 10])], None)
    assert (summary.mean, summary.sd, summary.sem, summary.best) == (4, 4, 2, 10)
    assert (summary.frames, summary.capped, summary.distinct) == (400, 0.25, 2)
    # Nature's Pong runs from -20.7 to 9.3; the 30-minute table's to 14.6.
    assert summary.normalised == pytest.approx(100 * 24.7 / 30)
    assert summarise_tests([sample("rainbow", [4])], None)[0].normalised == pytest.approx(
        100 * 24.7 / 35.3
    )
    copies, capped = map(str, diagnostics_of([summary]))
    assert "pong (2 distinct of 4)" in copies and "pong (25%)" in capped


def test_the_change_between_protocols_against_scipy():
    first, second = [1, 5, 2, 8, 3], [7, 9, 20]
    _, changed = summarise_tests([sample("rainbow", first), sample("saber", second)], None)
    expected = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert (changed.change, changed.change_interval) == (
        pytest.approx(8.2),
        pytest.approx(expected),
    )


def test_a_deterministic_agent_has_no_more_trajectories_than_starts(atari, players):
    protocol = "nature-2015,epsilon=0,noop_max=3,cap_frames=20"
    [row] = atari(players + "reactive", protocol=protocol, episodes=15).results
    assert row["distinct"] == 3


def test_the_command_under_two_protocols(cli, need, players, tmp_path):
    need("ale_py")
    protocols = ("--protocol", "nec,cap_frames=40", "--protocol", "machado-2018,cap_frames=40")
    options = ("--games", "ALE/Breakout-v5", "--episodes", 2, "--workers", 1, "--json")
    whole = cli(
        "evaluate", players + "noisy", *protocols, *options, "--report", tmp_path / "r.html"
    ).json
    assert [row["game"] for row in whole["results"]] == ["breakout"] * 2
    for row in whole["results"]:
        own = [e for e in whole["episodes"] if e["protocol"] == row["protocol"]]
        assert (row["episodes"], row["frames"]) == (2, sum(episode["frames"] for episode in own))
    assert whole["results"][0]["frames"] > 80
    assert any("rlgauge chose starts=noop" in note for note in whole["notes"])
    assert any("different action sets" in warning for warning in whole["warnings"])
    assert "sticky with probability 0.25" in whole["methods"]["machado-2018,cap_frames=40"]
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_videos_show_the_episode_at_its_real_speed(atari, need, tmp_path):
    protocol = "dopamine,cap_frames=120,sticky_actions=0,epsilon=0"
    env = make_env("breakout", protocol, pipeline="raw")
    env.reset()
    screens = [env.step(1)[0] for _ in range(30)]
    for name in ("a.gif", "a.mp4"):
        atari(lambda observations: [1], protocol=protocol, episodes=1, video=tmp_path / name)
    with Image.open(tmp_path / "a.gif") as gif:
        shown = [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]
    np.testing.assert_array_equal([picture for picture, _ in shown], screens)
    assert sum(milliseconds for _, milliseconds in shown) == 2000
    cv2 = need("cv2")
    movie = cv2.VideoCapture(str(tmp_path / "a.mp4"))
    assert (movie.get(cv2.CAP_PROP_FRAME_COUNT), movie.get(cv2.CAP_PROP_FPS)) == (30, 15)
    assert np.abs(movie.read()[1][::2, ::2, ::-1].astype(int) - screens[0]).mean() < 5


def test_random_play_agrees_with_the_published_score(atari):
    """The published mean is as noisy as ours. docs/atari-results.md has all 57 games."""
    [row] = atari("random", protocol="nature-2015", games="qbert", episodes=10).results
    assert abs(row["mean"] - 163.9) < 3 * math.sqrt(2) * row["sem"]


def test_the_trained_pong_agent_wins(atari, data):
    assert runpy.run_path(str(A3C))["DATA"].resolve() == data.resolve()
    [row] = atari(f"{A3C}:A3c", protocol="nature-2015,epsilon=0", games="pong", episodes=1).results
    assert row["mean"] == pytest.approx(18, abs=5)  # two SDs of an episode
