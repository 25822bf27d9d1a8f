import ntpath
import os

import pytest

from rlgauge.model import public_paths
from rlgauge.model.public_paths import public_path, public_text, relative_path


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "ada lovelace"
    (home / "paper").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(home / "paper")
    return home


def test_paths_lose_the_users_folders(home, monkeypatch):
    assert public_path(home / "paper/runs/a.csv") == "runs/a.csv"
    assert public_path(home / "other/a.csv") == "a.csv"
    assert public_path("../../ada lovelace/a.csv") == "a.csv"
    assert public_path(home) == "~"
    assert public_path(r"D:\Users\ada\a.csv") == public_path(r"\\lab\share\a.csv") == "a.csv"
    for kept in ("../data/a.csv", "runs/", "-", "rainbow", "ALE/Pong-v5", "agents:Policy"):
        assert public_path(kept) == kept
    monkeypatch.chdir(home.parent)
    assert public_path(home / "paper/a.csv") == "a.csv"


@pytest.mark.parametrize(
    ("path", "public"),
    [
        ("r/events.out.tfevents.17.gpu3.lab.edu.258.9", "r/events.out.tfevents.17.host.258.9"),
        ("events.out.tfevents.17.ada-laptop", "events.out.tfevents.17.host"),
        ("runs/Dec29_10-13-59_gpu3.lab.edu/a", "runs/Dec29_10-13-59_host/a"),
        ("wandb://ada/project", "wandb://.../project"),
        ("mlflow+http://ada:secret@lab:5000/exp", "mlflow+http://.../exp"),
    ],
)
def test_names_lose_their_hosts(path, public):
    assert public_path(path) == public
    assert public_text(f"Read {path}, twice.") == f"Read {public}, twice."


def test_messages_lose_folders_and_keep_the_rest(home):
    text = f"{home}/paper/r/a.csv, line 3: as in {home}/x/y/b.csv and {home.parent}/z/c.csv."
    assert public_text(text) == "r/a.csv, line 3: as in b.csv and c.csv."
    kept = "(a - b) / (c - d), /eval/return, charts/return, 3/4, https://arxiv.org/abs/1 and/or ~5"
    assert public_text(kept) == kept


def test_a_reference_across_windows_drives(home, monkeypatch):
    assert relative_path(home / "a.pdf", home / "paper") == "../a.pdf"
    windows = type("os", (), {"path": ntpath, "sep": "\\", "PathLike": os.PathLike})
    monkeypatch.setattr(public_paths, "os", windows)
    assert relative_path(r"C:\a\b.pdf", r"C:\a\c") == "../b.pdf"
    assert relative_path(r"C:\a\b.pdf", r"D:\c") == "C:/a/b.pdf"
