"""Folders, archives, limits and other people's readers."""

import errno
import gzip
import io
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sample_logs import names, points, put, said, saved

from rlgauge import RlgaugeError, inspect, read
from rlgauge.readers import batch, limits, load, registry
from rlgauge.readers.options import Settings

LOG = b"frames,score\n10,1\n20,2\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, target in links:
            item = tarfile.TarInfo(name)
            item.type, item.linkname = tarfile.SYMTYPE, target
            archive.addfile(item)
        for name, content in files.items():
            item = tarfile.TarInfo(name)
            item.size = len(content)
            archive.addfile(item, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files))])
def test_an_archive_is_a_folder(tmp_path, pack):
    files = {
        "sac/Ant-v4/seed1/log.csv.gz": gzip.compress(LOG),
        "sac/Ant-v4/seed2/log.csv": LOG,
        "sac/Ant-v4/seed2/model.zip": zipped({"data": '{"a": 1}', "policy.pth": "x"}),
        "__MACOSX/._log.csv": b"\0\5",
        "README.md": b"words",
    }
    curves = read(put(tmp_path / "runs.zip", pack(files)))
    assert names(curves) == [("sac", "Ant", "1"), ("sac", "Ant", "2")]
    assert [path for path, _ in curves.inputs] == [str(tmp_path / "runs.zip")]


def test_an_archive_writes_nowhere_and_follows_no_link(tmp_path, monkeypatch):
    scratch = tmp_path / "a" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    private = put(tmp_path / "private.csv", "frames,score\n5,5\n")
    files = {"../../up.csv": LOG, f"{tmp_path}/absolute.csv": LOG}
    paths = (
        put(tmp_path / "x.tar", tarred(files, [("link.csv", str(private))])),
        put(tmp_path / "y.zip", zipped(files)),
    )
    before = set(tmp_path.rglob("*"))
    for path in paths:
        assert points(read(path)) == [[(10, 1), (20, 2)]] * 2
    assert set(tmp_path.rglob("*")) == before


def test_limits_on_size_and_nesting(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_FREE_BYTES", 2**20)
    large = bytes(4 * 2**20)
    for content in (
        gzip.compress(large),
        zipped({"a.csv": large}),
        gzip.compress(tarred({"skipped.png": large})),
        saved(np.savez_compressed, frames=np.zeros(10**6)),
    ):
        with pytest.raises(RlgaugeError, match="unpacks to more than 1 MB"):
            read(put(tmp_path / "large", content))
    nested = LOG
    for _ in range(5):
        nested = gzip.compress(nested)
    with pytest.raises(RlgaugeError, match="nested more than 4 deep"):
        read(put(tmp_path / "nested", nested))


def test_a_damaged_tar_does_not_lose_members_quietly(tmp_path):
    whole = tarred({"seed1.csv": LOG, "seed2.csv": LOG})
    with pytest.raises(RlgaugeError, match="damaged at byte 1,024"):
        read(put(tmp_path / "a.tar", whole[:1030] + b"?" + whole[1031:]))


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_reading_never_runs_code(tmp_path):
    mark = tmp_path / "mark"
    objects = np.array([Touch(mark)], dtype=object)
    for content in (
        pickle.dumps({"iteration_0": Touch(mark)}),
        saved(np.save, objects),
        saved(np.savez, timesteps=[1], results=objects),
    ):
        with pytest.raises(RlgaugeError, match="reading never runs code"):
            read(put(tmp_path / "log_0", content))
    aliases = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 30}]\n" for i in range(12))
    config = f"seed: 3\nx: !!python/object/apply:os.mkdir ['{mark}']\na0: &a0 []\n{aliases}"
    put(tmp_path / "run" / "config.yaml", config)
    assert read(put(tmp_path / "run" / "log.csv", LOG)).curves[0].run == "3"
    assert not mark.exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("seed2.csv", "frames,score\n1,oops\n"),
        ("seed2.csv.gz", b"\x1f\x8b\x08 broken for good"),
        ("seed2/events.out.tfevents.1.h", b"\xff" * 40),
    ],
)
def test_one_unreadable_file_stops_the_result_unless_skipped(tmp_path, cli, name, content):
    put(tmp_path / "seed1.csv", LOG)
    put(tmp_path / name, content)
    error = cli("inspect", tmp_path).error
    assert name in error
    assert "--skip-unreadable" in error
    result = cli("inspect", tmp_path, "--skip-unreadable", "--json").json
    assert len(result["results"]) == 1
    assert said(result["warnings"], "seed2")


@pytest.mark.parametrize(
    "content", ["", "frames,score\n", "frames,score\n1,nan\n", "step,loss\n1,2\n", "a,b\n1,2\n"]
)
def test_a_run_with_no_return_yet_is_named_and_does_not_block_the_rest(tmp_path, content):
    put(tmp_path / "seed1.csv", LOG)
    path = put(tmp_path / "seed2.csv", content)
    curves = read(tmp_path)
    assert (len(curves), said(curves.warnings, "seed2.csv: left out")) == (1, True)
    with pytest.raises(RlgaugeError, match=r"seed2\.csv"):
        read(path)


def test_what_is_not_a_log_is_passed_over(tmp_path):
    put(tmp_path / "log.csv", LOG)
    put(tmp_path / "stdout.log", "step 100, reward 3.5\n| total_timesteps | 2048 |\n")
    put(tmp_path / "vecnormalize.pkl", pickle.dumps(Touch(tmp_path / "mark")))
    put(tmp_path / "buffer" / "0.npz", saved(np.savez, reward=[1.0], action=[0]))
    put(tmp_path / "status.json", '{"done": true}')
    put(tmp_path / ".git" / "x.csv", "")
    (tmp_path / "latest").symlink_to(tmp_path)
    curves = read(tmp_path)
    assert len(curves) == 1
    assert said(curves.notes, "not logs: 4")


def test_globs_and_missing_paths(tmp_path):
    for name in ("seed10.csv", "seed2.csv", "deep/seed3.csv"):
        put(tmp_path / "runs" / name, LOG)
    assert sorted(curve.run for curve in read(f"{tmp_path}/runs/**/*.csv")) == ["10", "2", "3"]
    (tmp_path / "void").mkdir()
    for name, message in (
        ("run", "Did you mean .*runs"),
        ("*.npz", "no file matches"),
        ("void", "holds no log"),
    ):
        with pytest.raises(RlgaugeError, match=message):
            read(tmp_path / name)


def test_many_files_are_read_in_parallel_with_progress_and_one_warning(tmp_path, monkeypatch):
    for seed in range(12):
        put(tmp_path / f"seed{seed}.csv", f"frames,score\n10,{seed}\n20,nan\n")
    alone, steps = read(tmp_path), []
    monkeypatch.setattr(batch, "_PARALLEL_FILES", 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(registry, "_built_in", None)  # so only other processes can read
    curves = load.load_sources([tmp_path], Settings(), lambda *step: steps.append(step))
    assert (points(curves), curves.inputs) == (points(alone), alone.inputs)
    assert steps == [(done, 12) for done in range(1, 13)]
    (warning,) = curves.warnings
    assert warning.endswith(": 12")


def test_a_third_party_reader(tmp_path, monkeypatch, request):
    site = tmp_path / "site"
    put(site / "lab-1.dist-info" / "METADATA", "Name: lab\nVersion: 1\n")
    put(site / "lab-1.dist-info" / "entry_points.txt", "[rlgauge.readers]\nlab = lab_reader\n")
    put(
        site / "lab_reader.py",
        "from rlgauge import RlgaugeError\n"
        "def claims(path): return path.suffix == '.lab'\n"
        "def read(path):\n"
        "    if not path.read_text(): raise RlgaugeError('has no digits', 'Add some.')\n"
        "    return {'frames': [10, 20], 'score': [*map(int, path.read_text())]}\n",
    )
    monkeypatch.syspath_prepend(site)
    registry._installed.cache_clear()
    request.addfinalizer(registry._installed.cache_clear)
    curves = read(put(tmp_path / "runs.zip", zipped({"ppo/seed4.lab": "37"})))
    assert (points(curves), names(curves)) == ([[(10, 3), (20, 7)]], [("ppo", "unnamed", "4")])
    assert curves.curves[0].origin.format == "lab"
    with pytest.raises(RlgaugeError, match="the reader 'lab' failed: ValueError"):
        read(put(tmp_path / "bad.lab", "x"))
    with pytest.raises(RlgaugeError, match=r"bad\.lab: has no digits\. Add some\.$"):
        read(put(tmp_path / "bad.lab", ""))


def test_a_table_that_cannot_be_written_leaves_the_old_one(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    old = put(tmp_path / "out.parquet", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(RlgaugeError, match=r"out\.parquet: cannot be written: No space"):
        inspect(put(tmp_path / "log.csv", LOG), out=old)
    assert old.read_bytes() == b"old"
