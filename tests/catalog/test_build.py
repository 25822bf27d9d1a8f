import gzip
import json
import tarfile

import numpy as np
import pytest

from rlgauge.api import catalog
from rlgauge.catalog.readings import DATA
from rlgauge.catalog.record import load_record
from rlgauge.catalog.upstream import checksums
from rlgauge.figures.read import is_figure
from rlgauge.suites.references import choose_reference
from rlgauge.suites.tasks import parse_task


# The test data lack one file; `catalog fetch simbav2-tdmpc2` gets it.
@pytest.mark.parametrize("source", [name for name in checksums() if name != "simbav2-tdmpc2"])
def test_the_bundled_summaries_are_what_the_raw_files_give(data, need, source):
    if any(is_figure(path) for path in checksums()[source]):
        need("pypdfium2")
        need("rapidocr")
    rows = catalog.build(data, [source]).results
    assert rows
    assert [(row["name"], row["difference"]) for row in rows if not row["matches"]] == []


def test_out_holds_the_whole_record(cli, data, tmp_path):
    assert cli("catalog", "build", "td3-2018-06", "--from", data, "--out", tmp_path).status == 0
    for bundled in (DATA / "summaries").iterdir():
        written = json.loads((tmp_path / bundled.name).read_text())["summaries"]
        assert written.keys() == json.loads(bundled.read_text())["summaries"].keys()


def test_a_folder_without_the_files(cli, tmp_path):
    assert "rlgauge catalog fetch" in cli("catalog", "build", "--from", tmp_path).error
    assert "no such file" in cli("catalog", "build", "--from", tmp_path / "none").error
    (tmp_path / "control" / "drq-2020").mkdir(parents=True)
    assert "lacks 1 file" in cli("catalog", "build", "--from", tmp_path).error


def test_a_result_is_rebuilt_without_the_figures_that_cannot_be_fetched(cli, data, tmp_path):
    assert (
        f"fetch --out {tmp_path} drq-2020"
        in cli("catalog", "build", "DrQ", "--from", tmp_path).error
    )
    assert "fetch" not in cli("catalog", "build", "slac-dmc-v4", "--from", tmp_path).error
    (tmp_path / "control").mkdir()
    (tmp_path / "control/drq-2020").symlink_to(data.resolve() / "control/drq-2020")
    built = cli("catalog", "build", "dmc-pixels/drq", "--from", tmp_path, "--json").json
    assert {row["source"] for row in built["results"]} == {"drq-2020"}
    assert "slac-dmc-v4" in built["warnings"][0]


def first_crossing(x, y, score):
    at = next(i for i in range(1, len(x)) if y[i] >= score)
    return np.interp(score, y[at - 1 : at + 1], x[at - 1 : at + 1])


def crossing(name, benchmark, task, score):
    return load_record().find(name, benchmark)[0].crossing(task, score).samples


def test_dopamine_against_plain_numpy(data):
    table, games = choose_reference(None), []
    with tarfile.open(data / "atari/dopamine/legacy.tar.gz") as archive:
        for member in archive:
            game = parse_task(member.name.removesuffix(".json")).task
            if game in table.scores:
                rows = json.load(archive.extractfile(member))
                runs = np.reshape([r["Value"] for r in rows if r["Agent"] == "IQN"], (5, 199))
                games.append(table.normalise(game, runs.mean(axis=0)))
    expected = first_crossing(np.arange(1, 200) * 1e6, np.median(games, axis=0), 104.45)
    found = crossing("IQN (Dopamine)", "atari-57", "median", 104.45)
    assert found == pytest.approx(expected, rel=1e-3)


def test_tianshous_warm_up_is_added(data):
    with tarfile.open(data / "control/tianshou/benchmark.tar.gz") as archive:
        rows = json.load(archive.extractfile("examples/mujoco/benchmark/Hopper-v3/result.json"))
    x, y = np.array([(r["env_step"], r["rew"]) for r in rows if r["Agent"] == "TD3"], float).T
    found = crossing("TD3 (Tianshou)", "gym-mujoco", "Hopper", 1000)
    assert found == pytest.approx(25_000 + first_crossing(x, y, 1000), rel=1e-3)


@pytest.mark.parametrize(
    ("benchmark", "name"), [("dmc-states", "Dmc"), ("dmc-pixels", "Dmc-visual")]
)
def test_mrq_counts_agent_steps_and_keeps_pixels_apart(data, benchmark, name):
    text = gzip.decompress((data / "control/mrq/results/dmc_results.txt.gz").read_bytes()).decode()
    rows = np.loadtxt(text.split(f"Env: {name}-walker-walk\n")[1].splitlines()[1:102])
    expected = first_crossing(2 * rows[:, 0], rows[:, 1:].mean(axis=1), 600)
    assert crossing("MR.Q", benchmark, "walker-walk", 600) == pytest.approx(expected, rel=1e-3)
