import shutil
from pathlib import Path

import pytest

from rlgauge.model.errors import InputError
from rlgauge.storage.writeup_folder import MANIFEST, Outcome, write_folder

FIRST = {"results.tex": b"one\n", "tables/a.csv": b"1\n", "tables/b.csv": b"2\n"}


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_second_run_replaces_and_removes_only_what_the_user_has_not_touched(tmp_path):
    write_folder(tmp_path, FIRST)
    (tmp_path / "results.tex").write_bytes(b"mine\n")
    (tmp_path / "notes.txt").write_bytes(b"also mine\n")
    (tmp_path / "tables/a.csv").write_bytes(b"1\r\n")  # as git checks it out on Windows
    assert write_folder(tmp_path, FIRST)[0] == Outcome("results.tex", edited=True)
    outcomes = write_folder(tmp_path, {"results.tex": b"two\n", "tables/a.csv": b"3\n"})
    assert outcomes[0] == Outcome("results.tex", True, "results.new.tex")
    assert held(tmp_path) == {
        "results.tex": b"mine\n",
        "results.new.tex": b"two\n",
        "tables/a.csv": b"3\n",
        "notes.txt": b"also mine\n",
    }
    (tmp_path / "results.new.tex").write_bytes(b"mine too\n")
    write_folder(tmp_path, {"results.tex": b"three\n", "notes.txt": b"ours\n"})
    kept = held(tmp_path)
    assert [kept[name] for name in ("results.tex", "results.new.tex", "notes.txt")] == [
        b"mine\n",
        b"mine too\n",
        b"also mine\n",
    ]
    assert kept["results.new.new.tex"] == b"three\n"


def test_a_folder_of_other_work_or_with_a_damaged_manifest_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_bytes(b"x")
    with pytest.raises(InputError, match=r"holds other work \(thesis.tex\)"):
        write_folder(tmp_path, FIRST)
    (tmp_path / MANIFEST).write_bytes(b"[")
    with pytest.raises(InputError, match="damaged"):
        write_folder(tmp_path, FIRST)
    assert held(tmp_path) == {"thesis.tex": b"x"}


def test_a_failure_leaves_nothing_half_written(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_folder(tmp_path / "new", {**FIRST, "x" * 300 + "/c.csv": b""})
    assert list(tmp_path.iterdir()) == []
    write_folder(tmp_path, FIRST)
    with pytest.raises(InputError, match="one of the inputs"):
        write_folder(tmp_path, dict.fromkeys(FIRST, b"9\n"), [tmp_path / "tables/b.csv"])
    assert held(tmp_path) == FIRST


def test_the_first_version_of_the_manifest_still_tells_edits_apart(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("writeup_v1"), tmp_path / "old")
    outcomes = write_folder(folder, {"results.tex": b"new\n", "references.bib": b"new\n"})
    assert [outcome.edited for outcome in outcomes] == [True, False]
