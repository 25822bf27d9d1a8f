import io
import os
import subprocess
import sys

import pytest

from rlgauge.model.errors import InputError
from rlgauge.storage.files import atomic_path, check_distinct, write_atomically

RUNS = "algorithm,seed,frames,score\na,0,0,1\na,0,10,2\n"
TABLE = "Algorithm,Score,Frames,Frames low,Frames high\na,1,5,4,6\na,2,8,7,9\n"


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    target = tmp_path / "out.csv"
    write_atomically(target, "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_an_impossible_place_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"out\.csv: cannot be written"):
        write_atomically(tmp_path / "file" / "out.csv", "text")
    with pytest.raises(InputError, match="not a regular file"):
        write_atomically(tmp_path, "text")


def test_an_input_is_known_under_any_name(tmp_path):
    source = tmp_path / "runs.txt"
    source.write_text("mine")
    os.link(source, tmp_path / "Runs2.txt")  # as two spellings are on a disk that ignores case
    with pytest.raises(InputError, match="one of the inputs"):
        write_atomically(tmp_path / "Runs2.txt", "summary", ["-", "a.zip/b.csv", source])
    code = "from rlgauge.storage.files import write_atomically as w; w('runs.txt', 'summary')"
    with source.open() as redirected:
        done = subprocess.run(
            [sys.executable, "-c", code], stdin=redirected, cwd=tmp_path, capture_output=True
        )
    assert b"one of the inputs" in done.stderr
    assert source.read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_stay(tmp_path, mode):
    (target := tmp_path / "a.csv").write_text("old")
    target.chmod(mode)
    write_atomically(target, TABLE)
    assert (target.stat().st_mode & 0o777, target.read_text()) == (mode, TABLE)


def plot(suffix):
    from matplotlib.figure import Figure

    Figure((1, 1)).savefig(buffer := io.BytesIO(), format=suffix)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("a.csv", RUNS, TABLE),
        ("a.csv", '#{"t_start": 1}\nr,l,t\n1,2,3\n4,5,6\n', TABLE),
        ("a.csv", '\ufeff"Step";"eval/return"\r\n1;2\r\n3;4\r\n', TABLE),
        ("a.csv", "algorithm,task,score\na,b,1\nc,b,2\n", TABLE),
        ("a.csv", "1,1000,0.5\n" * 3, TABLE),
        ("a.md", "# Notes\n", "| a |\n|---|\n"),
        ("a.tex", "\\documentclass{article}", "\\section{Results}"),
        ("a.tex", "\\section{Method}", "\\begin{tabular}{l}"),
        ("a.html", "<html><body>Me", "<html>" + " " * 200_000 + "How rlgauge made this"),
        ("a.json", '{"lr": 0.1}', '{\n  "schema": 1}'),
        ("a.toml", '[[result]]\nname = "a"', 'version = 1\nfigure = "a.pdf"'),
        ("a.toml", 'figure = "a.pdf"', '[[result]]\nname = "a"'),
        ("a.pdf", "%PDF-1.5\n", None),
        ("a.svg", "<svg></svg>", None),
        ("a.png", b"\x89PNG\r\n", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_is_replaced_only_by_its_like(tmp_path, name, theirs, ours):
    target, ours = tmp_path / name, ours or plot(name[2:])
    for content in (theirs, theirs):
        write_atomically(target, content)
    before = target.read_bytes()
    with pytest.raises(InputError, match="would be lost"):
        write_atomically(target, ours)
    assert (target.read_bytes(), list(tmp_path.iterdir())) == (before, [target])
    target.write_text("")
    for content in (ours, ours):
        write_atomically(target, content)


def test_two_outputs_need_two_files(tmp_path):
    check_distinct([tmp_path / "a.csv", None, tmp_path / "b.csv", None])
    with pytest.raises(InputError, match="two outputs"):
        check_distinct([tmp_path / "a.csv", tmp_path / "x" / ".." / "A.csv"])
