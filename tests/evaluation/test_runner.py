"""Workers, resuming and failures."""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import rlgauge
from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.storage.evaluation_folder import read_curves


def lines(folder):
    return (folder / "episodes.jsonl").read_text().splitlines()


def test_results_are_identical_on_any_executor(atari, players):
    options = {
        "protocol": "dopamine,cap_frames=150,evaluation_frames=700,starts=noop",
        "episodes": None,
    }
    here = atari(players + "Recurrent", **options)
    assert here.results[0]["distinct"] == 5
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(3), ProcessPoolExecutor(1, spawn)):
        with executor:
            there = atari(players + "Recurrent", **options, executor=executor, workers=None)
        assert there.results == here.results
        assert there.episodes.equals(here.episodes)
    assert not atari(players + "Recurrent", **options, seed=1).episodes.equals(here.episodes)


def test_an_episode_does_not_depend_on_what_else_is_asked_for(atari):
    alone = atari("random", episodes=2).episodes
    among = atari("random", games="freeway,breakout").episodes
    assert among.filter(game="breakout").head(2).equals(alone)


def test_a_closure_travels_to_workers_and_global_generators_are_seeded_then_restored(atari):
    def agent(observations):
        print("must not reach the pipe")
        return np.random.randint(4, size=1)  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    here = atari(agent, protocol="starts=none,cap_frames=100")
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
    assert here.results[0]["distinct"] == 3
    assert atari(agent, protocol="starts=none,cap_frames=100", workers=2).episodes.equals(
        here.episodes
    )


def test_what_a_constructor_draws_does_not_depend_on_the_first_episode(atari, tmp_path):
    class Drawing:
        def __init__(self):
            self.weights = random.random()

        def reset(self):
            self.mood = random.random()

        def __call__(self, observations):
            return [int(40 * (self.weights + self.mood + random.random())) % 4]

    # Resumed, the agent is built for a replay of episode 1, and not for episode 0.
    atari(Drawing, episodes=2, out=tmp_path)
    (tmp_path / "episodes.jsonl").write_text(lines(tmp_path)[1] + "\n")
    assert atari(Drawing, out=tmp_path).episodes.equals(atari(Drawing).episodes)


def test_an_agent_that_cannot_travel_stays_unless_workers_were_asked_for(atari):
    lock = threading.Lock()

    def agent(observations):
        with lock:
            return [0]

    assert atari(agent, workers=None).results[0]["episodes"] == 3
    with pytest.raises(InputError, match="cannot be sent to workers"):
        atari(agent, workers=2)


def test_a_killed_command_resumes_and_leaves_no_worker(atari, players, tmp_path):
    out, marker = tmp_path / "out", tmp_path / "marker"
    arguments = "--protocol nature-2015,cap_frames=200 --games breakout --episodes 8 --workers 2"
    command = [sys.executable, "-m", "rlgauge", "evaluate", players + "Faulty", *arguments.split()]
    orders = {"FAULT": "wait", "MARKER": str(marker)}
    with subprocess.Popen(
        [*command, "--out", out], env=os.environ | orders, stderr=subprocess.PIPE
    ) as process:
        while not (marker.exists() and len(lines(out)) >= 2):
            assert process.poll() is None
            time.sleep(0.05)
        with pytest.raises(InputError, match="another evaluation is writing here"):
            atari(players + "Faulty", episodes=8, out=out)
        process.kill()
        # The workers share this pipe, so it closes only when they too have gone.
        process.communicate(timeout=30)
    kept = lines(out)
    with pytest.raises(InputError, match="no test has all its episodes"):
        read_curves(out)
    with (out / "episodes.jsonl").open("a") as file:
        file.write(kept[0][:40])

    resumed = atari(players + "Faulty", episodes=8, out=out)
    assert lines(out)[: len(kept)] == kept
    assert sorted(json.loads(line)["episode"] for line in lines(out)) == list(range(8))
    assert resumed.episodes.equals(atari(players + "Recurrent", episodes=8).episodes)


def test_two_workers_match_one_even_when_one_is_lost(atari, players, tmp_path, monkeypatch):
    expected = atari(players + "Recurrent", episodes=6)
    monkeypatch.setenv("FAULT", "crash-once")
    monkeypatch.setenv("MARKER", str(tmp_path / "crashed"))
    assert atari(players + "Faulty", episodes=6, workers=2).episodes.equals(expected.episodes)
    assert (tmp_path / "crashed").exists()


def test_an_agent_that_kills_every_worker_is_reported(atari, players, monkeypatch):
    monkeypatch.setenv("FAULT", "crash-always")
    with pytest.raises(RlgaugeError, match=r"breakout .*episode 0: .*3 workers in a row died"):
        atari(players + "Faulty", episodes=1, workers=2)


@pytest.mark.parametrize(
    ("fault", "threads", "message"),
    [
        ("raise", False, r"raised ZeroDivisionError: no luck \(at .*players.py, line \d+\)"),
        ("sleep", False, "hung"),
        ("spin", True, "hung"),
    ],
)
def test_a_failing_agent_is_reported_and_its_work_kept(
    atari, players, monkeypatch, fault, threads, message
):
    monkeypatch.setenv("FAULT", fault)
    with (
        ThreadPoolExecutor(1) as executor,
        pytest.raises(
            RlgaugeError, match=f"breakout .*episode 2: the agent {message}.*Kept 2 finished"
        ),
    ):
        atari(players + "Faulty", timeout=0.5, executor=executor if threads else None)
    monkeypatch.delenv("FAULT")
    # No --out was given, and still the same call resumes.
    resumed = atari(players + "Faulty")
    assert "Resumed, with 2 episodes already finished." in resumed.notes
    assert resumed.episodes.equals(atari(players + "Recurrent").episodes)
    assert not any("Resumed" in note for note in atari(players + "Faulty").notes)


def test_unfinished_work_of_another_agent_is_never_mixed_in(atari, players, monkeypatch):
    monkeypatch.setenv("FAULT", "raise")
    with pytest.raises(RlgaugeError):
        atari(players + "Faulty")
    monkeypatch.delenv("FAULT")
    monkeypatch.setenv("RETRAINED", "1")
    after_failure, clean = atari(players + "Faulty"), atari(players + "Faulty")
    assert after_failure.episodes.equals(clean.episodes)


def test_a_folder_can_grow_but_not_change(atari, players, tmp_path, monkeypatch):
    agent = players + "Faulty"
    atari(agent, out=tmp_path, episodes=2)
    grown = atari(agent, out=tmp_path, games="breakout,freeway")
    assert len(lines(tmp_path)) == 6
    assert grown.results == atari(agent, games="breakout,freeway").results
    before = [file.read_bytes() for file in sorted(tmp_path.glob("e*"))]
    same = {"agent": agent, "out": tmp_path, "games": "breakout,freeway"}
    for change, message in (
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"episodes": 2}, "episodes was 3 and is now 2"),
        ({"games": "breakout"}, "it has freeway"),
        ({"protocol": "dopamine"}, "under nature-2015,cap_frames=200, which is not asked for"),
        ({"pipeline": "spr"}, "pipeline was lua and is now spr"),
        ({"agent": "noop"}, "agent was .* and is now noop"),
    ):
        with pytest.raises(InputError, match=f"other settings: .*{message}"):
            atari(**same | change)
    monkeypatch.setenv("RETRAINED", "1")
    with pytest.raises(InputError, match=r"now plays episode \d of breakout .* otherwise"):
        atari(**same)
    assert [file.read_bytes() for file in sorted(tmp_path.glob("e*"))] == before


def test_a_hang_in_native_code_is_stopped_without_signals(need, players, tmp_path, monkeypatch):
    """As on Windows, which has no `setitimer`."""
    need("gymnasium")
    (tmp_path / "windows.py").write_text(
        "import runpy, signal\n"
        "from rlgauge.evaluation import watchdog\n"
        "if watchdog.Watchdog.last_words is not None:\n"
        "    del signal.setitimer\n"
        "    watchdog._NATIVE_GRACE_SECONDS = 0.1\n"
        f"act = runpy.run_path({players[:-1]!r})['stuck_in_native_code']\n"
    )
    with pytest.raises(RlgaugeError, match="episode 0: the agent hung in native code"):
        rlgauge.evaluate(
            f"{tmp_path}/windows.py:act", env="CartPole-v1", episodes=1, workers=2, timeout=0.2
        )


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_a_video_that_cannot_be_written_whole_leaves_the_old_file(atari, need, tmp_path, name):
    resource = need("resource")
    atari("random", video=tmp_path / name, episodes=1)
    old, limits = (tmp_path / name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    from rlgauge.evaluation.video import open_video

    noise = np.random.default_rng(0).integers(256, size=(9, 64, 64, 3), dtype=np.uint8)
    resource.setrlimit(resource.RLIMIT_FSIZE, (9000, limits[1]))
    try:
        with (
            pytest.raises(InputError, match="cannot be written"),
            open_video(tmp_path / name) as add,
        ):
            for picture in noise:
                add(picture, 0.1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / name).read_bytes() == old
