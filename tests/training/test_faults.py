import errno
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

from rlgauge.model.errors import InputError
from rlgauge.storage.meter import writer
from rlgauge.storage.meter.log import log_files, read_curves
from rlgauge.storage.meter.runs import load_runs

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture
def corridor(toys, meter):
    return lambda length=5, **options: meter(toys.Corridor(length), frames_per_step=1, **options)


def in_children(*functions):
    children = [multiprocessing.get_context("fork").Process(target=f) for f in functions]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    return [child.exitcode for child in children]


def states(folder):
    return [(run.status, run.frames) for run in load_runs(log_files(folder))[0]]


def test_a_killed_run_keeps_every_episode_and_resumes(toys, corridor, tmp_path):
    def killed():
        toys.play(corridor(), 15, action=1.0)
        os.kill(os.getpid(), signal.SIGKILL)

    assert in_children(killed) == [-signal.SIGKILL]
    curves = read_curves(tmp_path)
    assert curves.curves[0].x.tolist() == [5, 10, 15]
    assert "was killed" in curves.warnings[0]
    with pytest.warns(UserWarning, match="continues its count from 15"):
        env = corridor()
    toys.play(env, 10, action=2.0)
    env.close()
    curves = read_curves(tmp_path)
    assert curves.curves[0].x.tolist() == [5, 10, 15, 20, 25]
    assert curves.curves[0].score.tolist() == [5, 5, 5, 10, 10]
    assert (env.frames, curves.warnings) == (25, ())


def test_a_long_episode_is_counted_as_it_goes(toys, corridor, tmp_path, monkeypatch):
    monkeypatch.setattr("rlgauge.training.recorder.HEARTBEAT_SECONDS", 0)
    toys.play(corridor(99), 50, action=1.0)
    assert states(tmp_path) == [("running", 49)]


@pytest.mark.parametrize("closed", [True, False])
def test_starting_over_leaves_the_old_run_to_the_ledger(toys, corridor, tmp_path, closed):
    first = corridor(settings={"lr": 1})
    toys.play(first, 12, action=1.0)
    if closed:
        first.close()
    with corridor(resume=False, settings={"lr": 2}) as env:
        toys.play(env, 5, action=3.0)
    assert states(tmp_path) == [("finished", 12), ("finished", 5)]
    (curve,) = read_curves(tmp_path)
    assert (curve.x.tolist(), curve.score.tolist()) == ([5], [15])


def test_starting_over_keeps_an_evaluation_meter_made_first(toys, corridor, tmp_path):
    with corridor() as env:
        toys.play(env, 12, action=1.0)
    with corridor(evaluation=True) as judge, corridor(resume=False) as env:
        toys.play(env, 3, action=1.0)
        toys.play(judge, 5, action=2.0)
    (curve,) = read_curves(tmp_path)
    assert (curve.returns, curve.origin.first) == ("evaluation", (3, 10))


def test_processes_with_their_own_seeds(toys, corridor, tmp_path):
    jobs = [lambda n=n: toys.play(corridor(seed=n), 500, action=float(n)) for n in range(3)]
    assert in_children(*jobs) == [0, 0, 0]
    curves = read_curves(tmp_path)
    assert [(c.run, c.x[-1], set(c.score)) for c in curves] == [
        (str(n), 500, {5 * n}) for n in range(3)
    ]
    assert not curves.warnings


@pytest.mark.parametrize("resume", [True, False])
def test_workers_of_one_run_add_up(gym, toys, corridor, tmp_path, resume):
    with corridor() as env:
        toys.play(env, 100, action=1.0)
    parts = [lambda: corridor(resume=resume)] * 2
    with warnings.catch_warnings(record=True):
        vector = gym.vector.AsyncVectorEnv(parts, autoreset_mode="SameStep")
    vector.reset()
    for _ in range(20):
        vector.step(np.ones(2))
    vector.close()
    curves = read_curves(tmp_path)
    assert sum(frames for _, frames in states(tmp_path)) == 140
    assert curves.curves[0].x[-1] == (140 if resume else 40)
    assert "several processes at once" in " ".join(curves.notes)


def test_a_forked_meter_counts_only_its_own_frames(toys, corridor, tmp_path):
    with corridor() as env:
        toys.play(env, 10, action=1.0)
        assert in_children(lambda: toys.play(env, 7, action=1.0), lambda: None) == [0, 0]
    assert states(tmp_path) == [("finished", 17)]


@pytest.mark.parametrize(("ending", "status"), [("pass", "finished"), ("1 / 0", "failed")])
def test_a_script_that_never_closes(gym, tmp_path, ending, status):
    script = (
        "import sys, gymnasium, rlgauge\n"
        "env = rlgauge.Meter(gymnasium.make('CartPole-v1'), sys.argv[1], algorithm='a', seed=0)\n"
        "env.reset(); env.step(0); env.step(1)\n"
        "assert not {'torch', 'stable_baselines3', 'polars', 'optuna'} & set(sys.modules)\n"
    )
    subprocess.run([sys.executable, "-c", script + ending, tmp_path], capture_output=True)
    assert states(tmp_path) == [(status, 2)]


def test_an_exception_fails_the_run(toys, corridor, tmp_path):
    with pytest.raises(ZeroDivisionError), corridor() as env:
        toys.play(env, 3, action=1.0)
        raise ZeroDivisionError
    assert states(tmp_path) == [("failed", 3)]


@pytest.fixture
def disk(monkeypatch):
    """Takes `room` more bytes, then is full."""

    class Disk:
        room = 10**9

        def __getattr__(self, name):
            return getattr(os, name)

        def write(self, descriptor, data):
            if self.room <= 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = os.write(descriptor, data[: self.room])
            self.room -= written
            return written

    monkeypatch.setattr(writer, "os", Disk())
    monkeypatch.setattr(writer, "RETRY_SECONDS", 0)
    return writer.os


@pytest.mark.parametrize("filtering", ["error", "ignore"])
def test_a_full_disk_warns_and_catches_up(toys, corridor, disk, tmp_path, filtering):
    env = corridor()
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter(filtering)
        disk.room = 777
        toys.play(env, 100, action=1.0)
        assert ["No space left" in str(item.message) for item in shown] == [True]
        disk.room = 10**9
        env.close()
    curves = read_curves(tmp_path)
    assert (curves.curves[0].x.tolist(), curves.warnings) == (list(range(5, 101, 5)), ())


def test_the_backlog_is_bounded_and_the_count_stays_right(
    toys, corridor, disk, tmp_path, monkeypatch
):
    monkeypatch.setattr(writer, "BACKLOG_BYTES", 1000)
    with warnings.catch_warnings(record=True), corridor() as env:
        disk.room = 0
        toys.play(env, 1000, action=1.0)
        assert len(env._recorder._writer._backlog) < 1200
        disk.room = 10**9
        toys.play(env, 10, action=1.0)
        killed_now = read_curves(tmp_path)
    for curves in (killed_now, read_curves(tmp_path)):
        assert curves.curves[0].x[-1] == 1010
        assert sum("records were lost" in text for text in curves.warnings) == 1


def test_a_real_limit_on_file_size_does_not_stop_training(toys, corridor, tmp_path):
    def train():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        with warnings.catch_warnings(record=True) as shown, corridor() as env:
            toys.play(env, 500, action=1.0)
        assert env.frames == 500
        assert "never written" in str(shown[-1].message)

    assert in_children(train) == [0]
    assert 0 < read_curves(tmp_path).curves[0].x[-1] < 500


def test_a_fault_in_the_meter_does_not_stop_training(toys, corridor, tmp_path, monkeypatch):
    env = corridor()
    toys.play(env, 5, action=1.0)
    monkeypatch.setattr("rlgauge.storage.meter.stream.episode_line", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="the meter failed") as shown:
        toys.play(env, 20, action=1.0)
    assert (env.frames, len(shown)) == (25, 1)
    assert "the meter failed" in read_curves(tmp_path).warnings[0]


def test_a_neighbours_damaged_file_does_not_stop_training(toys, corridor, tmp_path):
    corridor().close()
    log_files(tmp_path)[0].write_bytes(b"\0" * 99)
    with pytest.warns(UserWarning, match="not the header") as shown:
        toys.play(env := corridor(seed=1), 5, action=1.0)
    assert (env.frames, len(shown)) == (5, 1)


def test_rewards_that_are_not_numbers(toys, corridor, tmp_path):
    with corridor() as env:
        with pytest.warns(UserWarning, match="cannot follow the rewards"):
            toys.play(env, 5, action=[1, 2])
        toys.play(env, 5, action=float("nan"))
        toys.play(env, 5, action=1.0)
    curves = read_curves(tmp_path)
    assert curves.curves[0].origin.first == (15, 5)
    assert "2 episodes whose return is not finite" in curves.warnings[-1]


@pytest.mark.parametrize("seed", [0, 1])
def test_other_settings_are_refused(gym, meter, tmp_path, seed):
    settings = {"lr": 0.1, "net": (8, 8), "schedule": lambda left: left}
    meter(gym.make("CartPole-v1"), settings=settings | {"seed": 0}).close()
    before = log_files(tmp_path)
    for make, options, message in [
        ({}, {"settings": settings | {"lr": 0.2}}, r"setting lr \(0.1 against 0.2\)"),
        ({"max_episode_steps": 9}, {}, r"cap_frames \(500 against 9\)"),
        ({"sutton_barto_reward": True}, {}, "sutton_barto_reward"),
    ]:
        with pytest.raises(InputError, match=message):
            meter(gym.make("CartPole-v1", **make), seed=seed, **{"settings": settings} | options)
    assert log_files(tmp_path) == before
    same = settings | {"seed": seed, "net": [8, 8]}
    meter(gym.make("CartPole-v1", render_mode="rgb_array"), seed=seed, settings=same).close()
    meter(gym.make("CartPole-v1"), trial="other", settings={"lr": 0.2}).close()


def test_other_wrappers_outside_are_refused_before_the_first_step(gym, toys, corridor):
    with gym.wrappers.TimeLimit(corridor(), 3) as env:
        toys.play(env, 3, action=1.0)
    with pytest.raises(InputError, match=r"cap_frames \(3 against 4\)"):
        gym.wrappers.TimeLimit(corridor(seed=1), 4).reset()


def test_another_version_of_a_task_is_refused(toys, meter):
    meter(toys.Corridor(), task="Hopper-v4", frames_per_step=1).close()
    with pytest.raises(InputError, match="env_version"):
        meter(toys.Corridor(), task="Hopper-v5", frames_per_step=1, seed=1)


def test_on_windows_a_killed_run_is_not_taken_for_a_live_one(
    meter, toys, need, tmp_path, monkeypatch
):
    """Simulated: there is no fcntl, and msvcrt locks a byte for as long as the file is open."""
    fcntl = need("fcntl")

    def locking(descriptor, how, size):
        assert os.lseek(descriptor, 0, os.SEEK_CUR) > 10**9
        try:
            fcntl.flock(descriptor, how)
        except BlockingIOError:
            raise PermissionError from None

    modes = {"LK_LOCK": fcntl.LOCK_EX, "LK_NBLCK": fcntl.LOCK_EX | fcntl.LOCK_NB}
    windows = SimpleNamespace(locking=locking, LK_UNLCK=fcntl.LOCK_UN, **modes)
    monkeypatch.setitem(sys.modules, "msvcrt", windows)
    monkeypatch.setitem(sys.modules, "fcntl", None)

    def run(**options):
        env = meter(toys.Corridor(2), frames_per_step=1, **options)
        env.reset()
        env.step(1.0), env.step(1.0)
        return env

    def states():
        return [(run.status, run.frames) for run in load_runs(log_files(tmp_path))[0]]

    recorder = run()._recorder
    assert states() == [("running", 2)]
    recorder.forked()  # lets go of the file without a word, as a kill does
    recorder.close()
    run(resume=False).close()
    assert states() == [("killed", 2), ("finished", 2)]


def test_the_log_holds_no_folder_of_the_users(meter, toys, tmp_path):
    settings = {"data": tmp_path / "a.npz", "more": [r"C:\Users\ada\b", "1/2"]}
    with meter(toys.Corridor(2), frames_per_step=1, settings=settings) as env:
        env.reset()
    (run,), _ = load_runs(log_files(tmp_path))
    assert run.environments[0].settings == {"data": "a.npz", "more": ["b", "1/2"]}
