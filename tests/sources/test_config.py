import shutil
import tomllib
from pathlib import Path

import pytest
from made_up import ramps, write_table

import rlgauge
from rlgauge.sources.config import config_text, read_config

STORED = Path(__file__).parents[1] / "storage/config_v1/config.toml"


@pytest.fixture
def config(tmp_path):
    """A config in another folder than the working one, with the runs beside it."""
    write_table(tmp_path / "runs.csv", ramps([200], algorithm="a"), ramps([800], algorithm="b"))
    return Path(shutil.copy(STORED, tmp_path))


def answers(rows):
    return [
        (row["algorithm"], row["score"], row["samples"] and round(row["samples"])) for row in rows
    ]


def test_version_1_opens_whole(config, cli):
    found = cli("measure", "--config", config, "--json").json
    assert answers(found["results"]) == [
        ("b", 50, 400),
        ("b", 100, None),
        ("Ours", 50, 100),
        ("Ours", 100, 200),
    ]
    assert {item["path"] for item in found["provenance"]["inputs"]} == {"runs.csv", "config.toml"}


def test_a_typed_flag_wins_even_at_its_default(config, cli):
    config.write_text("seed = 7\n" + config.read_text())
    found = cli("measure", "--config", config, "--score", 100, "--budget", "none", "--json").json
    assert answers(found["results"]) == [("b", 100, 800), ("Ours", 100, 200)]
    seeds = [cli("measure", "--config", config, *more, "--json") for more in ([], ["--seed", 0])]
    assert [done.json["provenance"]["seed"] for done in seeds] == [7, 0]


def test_a_label_selects_as_its_name_does(config):
    for name in ("a", "Ours"):
        assert rlgauge.read(config=config, algorithm=name).algorithms == ["Ours"]
        (row,) = rlgauge.compare(config=config, against=name, score=50).results
        assert (row["algorithm"], row["against"], round(row["ratio"], 3)) == ("b", "Ours", 0.25)


def test_it_is_never_picked_up_unasked(config, monkeypatch):
    monkeypatch.chdir(config.parent)
    assert rlgauge.read("runs.csv").algorithms == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget", "budgte", "line 3: unknown key 'budgte'. Did you mean 'budget'"),
        ("rule", "rules", "line 14: unknown option of measure 'rules'. Did you mean 'rule'"),
        ('a = "Ours"', 'aa = "Ours"', "line 7: unknown algorithm 'aa'. Did you mean 'a'"),
        ('["b"', '["c"', "line 4: unknown algorithm 'c'"),
        ('a = "Ours"', 'a = "Ours"\nb = "Ours"', "line 7: two algorithms would both be called"),
        ("#D55E00", "#D55E0", "line 10: '#D55E0' is not a colour"),
        ("version = 1", "version = 2", "line 1: has format version 2"),
        ("version = 1", 'lower-is-better = "no"', "line 1: lower-is-better cannot be 'no'"),
        ('"500"', '"half"', "line 3: 'half' is not a finite number"),
        ('"500"', "{ a = 1 }", "line 3: budget cannot be"),
    ],
)
def test_a_mistake_is_named_with_its_line(config, cli, old, new, message):
    config.write_text(config.read_text().replace(old, new, 1))
    assert message in cli("measure", "--config", config).error


def test_a_written_config_reads_back_from_anywhere(config, tmp_path):
    looks = read_config(config, "measure", lambda _: ["budget", "score", "rule"])
    (folder := tmp_path / "paper").mkdir()
    options = {"budget": 500, "task": None}
    text = config_text(folder, looks.paths, options, looks, {"measure": {"score": [50]}})
    assert tomllib.loads(text)["paths"] == ["../runs.csv"]
    (folder / "again.toml").write_text(text)
    rows = rlgauge.measure(config=folder / "again.toml").results
    assert answers(rows) == [("b", 50, 400), ("Ours", 50, 100)]
