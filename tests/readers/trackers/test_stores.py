"""Stores on disk, as each tracker's own client wrote them."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rlgauge
from rlgauge.readers.trackers import databases
from rlgauge.readers.trackers.runs import _made_up, config_of

RIGHT = {"ppo": ("Hopper", 3, 5000), "sac": ("Hopper", 3, 2500)}
STORES = {"mlflow": "mlflow.db", "wandb": "wandb", "trackio": "trackio"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.mark.parametrize("tracker", STORES)
def test_a_store_gives_its_runs_and_stays_as_it_was(tracker, written, crossings):
    before = contents(written(tracker))
    assert crossings(written(tracker) / STORES[tracker]) == RIGHT
    assert contents(written(tracker)) == before


@pytest.mark.parametrize("tracker", STORES)
def test_a_store_reads_from_an_archive_and_shows_no_secret(tracker, written, tmp_path, cli):
    source = written(tracker) / STORES[tracker]
    archive = shutil.make_archive(tmp_path / "runs", "gztar", source.parent, source.name)
    found = cli("inspect", archive, "--json").json
    assert len(found["results"]) == 6
    assert "hunter2" not in json.dumps(found)


@pytest.mark.parametrize("name", ["mlflow.db", "mlruns"])
def test_mlflows_two_stores_agree_on_steps_and_on_seconds(written, crossings, name):
    """Evaluation k is logged 2k - 1 seconds after the start."""
    assert crossings(written("mlflow") / name) == RIGHT
    assert crossings(written("mlflow") / name, "--cost", "seconds")["ppo"] == ("Hopper", 3, 9)


@pytest.mark.parametrize("tracker", STORES)
def test_runs_are_selected_by_their_parameters(tracker, written, crossings):
    store = written(tracker) / STORES[tracker]
    found = crossings(store, "--where", "seed=1.0", "--where", "algo=PPO")
    assert found == {"ppo": ("Hopper", 1, 5100)}


def test_a_selection_that_nothing_meets_lists_what_there_is(written, cli):
    store = written("mlflow") / "mlflow.db"
    assert "experiment = rl/hopper" in cli("inspect", store, "--where", "experiment=ant").error
    assert "Did you mean 'seed'?" in cli("inspect", store, "--where", "sed=1").error


def test_no_client_is_imported(written):
    paths = [str(written(tracker) / name) for tracker, name in STORES.items()]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({[*STORES, 'google.protobuf']}))\n"
        f"import rlgauge; print([len(rlgauge.read(path)) for path in {paths}])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[6, 6, 6]\n", done.stderr


@pytest.fixture(scope="module")
def run_file(written):
    """Its config spans three blocks, and its 600 rows pass their own step."""
    (path,) = written("wandb").glob("long/wandb/offline-*/*.wandb")
    return path


def test_every_row_of_a_run_file(run_file):
    (run,) = rlgauge.read(run_file)
    assert (run.algorithm, run.task) == ("ppo", "Ant")
    rows = np.delete(np.arange(1, 601), 6)  # the seventh is NaN
    assert (run.x.tolist(), run.score.tolist()) == ((100 * rows).tolist(), rows.tolist())


def test_a_cut_run_file_keeps_its_whole_rows(run_file, tmp_path):
    (tmp_path / run_file.name).write_bytes(run_file.read_bytes()[:-20_001])
    curves = rlgauge.read(tmp_path / run_file.name)
    assert 300 < curves.curves[0].score[-1] == curves.curves[0].x[-1] / 100 < 600
    assert {"cut-short", "still-running"} <= {item.code for item in curves.diagnostics}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(at=st.integers(7, 100_000))
def test_a_changed_byte_never_changes_a_number(run_file, tmp_path, at):
    data = bytearray(run_file.read_bytes())
    data[at] ^= 0x10
    (tmp_path / run_file.name).write_bytes(data)
    with pytest.raises(rlgauge.RlgaugeError, match=r"byte [\d,]+: is damaged"):
        rlgauge.read(tmp_path / run_file.name)


@pytest.fixture
def database(written, tmp_path):
    return shutil.copy(written("mlflow") / "mlflow.db", tmp_path)


def test_a_locked_database(database, cli, monkeypatch):
    monkeypatch.setattr(databases, "LOCK_SECONDS", 0.05)
    with closing(sqlite3.connect(database)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "mlflow.db: stayed locked for 0.05 s. Try again" in cli("inspect", database).error


def test_a_write_under_way_is_not_seen(database, crossings):
    with closing(sqlite3.connect(database)) as writer:
        writer.execute("UPDATE metrics SET value = value + 1000")
        assert crossings(database) == RIGHT


def test_rows_that_are_still_in_the_log_ahead_are_read(written, tmp_path, crossings):
    path = shutil.copy(written("trackio") / "trackio/hopper.db", tmp_path)
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("UPDATE metrics SET step = 2 * step")
        writer.commit()
        assert crossings(path)["ppo"] == ("Hopper", 3, 10_000)


def test_a_cut_database_an_empty_one_and_a_strangers(database, tmp_path, cli):
    cut = tmp_path / "cut.db"
    cut.write_bytes((tmp_path / "mlflow.db").read_bytes()[:30_000])
    assert "cut.db: is damaged" in cli("inspect", cut).error
    with closing(sqlite3.connect(database)) as writer:
        writer.executescript("DELETE FROM runs")
    assert "mlflow.db: holds no run" in cli("inspect", database).error
    with closing(sqlite3.connect(tmp_path / "shop.db")) as writer:
        writer.executescript("CREATE TABLE orders (id)")
    assert "not MLflow's or Trackio's" in cli("inspect", tmp_path / "shop.db").error


def test_names_that_a_tracker_made_up_name_no_algorithm(database, crossings):
    with closing(sqlite3.connect(database)) as writer:
        ids = writer.execute("SELECT run_uuid FROM runs").fetchall()
        for number, (run,) in enumerate(ids):
            name = f"{'abcdefgh'[number]}x-otter-{100 + number}"
            writer.execute("UPDATE runs SET name = ? WHERE run_uuid = ?", (name, run))
        writer.commit()
    assert crossings(database) == RIGHT
    for chosen in (["mine-big-1", "mine-big-2"], ["mine-big-1", "base-big-1"], ["sac-ant-7"]):
        assert not _made_up(chosen)


def test_secrets_are_dropped_from_a_config():
    logged = {"hub_token": "a", "db": {"password": "b", "url": "pg://me:c@host"}, "max_tokens": 9}
    assert config_of(logged) == {"db.url": "pg://host", "max_tokens": "9"}
