import math
from xml.etree import ElementTree

import numpy as np
import pytest
from made_up import curve, ramps, runs, together, write_table
from matplotlib import pyplot

import rlgauge
from rlgauge.model.units import Unit


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def edges(ax, x):
    vertices = ax.collections[0].get_paths()[0].vertices
    heights = vertices[vertices[:, 0] == x, 1]
    return heights.min(), heights.max()


@pytest.mark.parametrize(
    ("band", "expected"),
    [
        ("range", (10, 60)),
        ("error", (30 - math.sqrt(700 / 3), 30 + math.sqrt(700 / 3))),
        # Student's 4.303 on two degrees of freedom; a Control Suite task cannot score below 0.
        ("interval", (0, 30 + 4.303 * math.sqrt(700 / 3))),
    ],
)
def test_each_band_is_what_it_says(band, expected):
    three = together(runs([0, 5, 10], [0, 5, 20], [0, 5, 60], task="walker-walk"))
    assert edges(rlgauge.plot(three, band=band).plot(), 200) == pytest.approx(expected, rel=0.03)


def test_the_bands_of_an_aggregate():
    two = together(
        *(runs([0, 5, 10], [0, 5, 20], [0, 5, 60], task=t) for t in ("dog-run", "dog-walk"))
    )
    error = math.sqrt(700 / 3 / 2)
    for band, expected in (("range", (10, 60)), ("error", (30 - error, 30 + error))):
        ax = rlgauge.plot(two, aggregate="mean", band=band).plot()
        assert edges(ax, 200) == pytest.approx(expected, rel=0.03)


def test_the_aggregate_is_over_the_shared_tasks_and_keeps_each_algorithms_look():
    ends = {
        "a": {"walker-walk": 900, "dog-run": 300, "hopper-hop": 0},
        "b": {"walker-walk": 100, "dog-run": 200},
    }
    everyone = together(
        curve([0, end / 2, end], algorithm=name, task=task)
        for name, tasks in ends.items()
        for task, end in tasks.items()
    )
    pooled = rlgauge.plot(everyone, aggregate="mean")
    assert [(row["score"], row["tasks"]) for row in pooled.results] == [(600, 2), (150, 2)]
    assert any("hopper-hop" in warning for warning in pooled.warnings)
    alone = rlgauge.plot(everyone, algorithm="b", task="dog-run").plot().lines[0]
    beside = pooled.plot().lines[1]
    assert (alone.get_color(), alone.get_linestyle()) == (beside.get_color(), "--")


def test_a_dense_curve_is_averaged_and_the_caption_says_so():
    x = np.arange(1, 2001.0)
    result = rlgauge.plot(together([curve(x + 50 * (-1) ** x, x=x)]))
    line = result.plot().lines[0]
    assert line.get_xdata().size == 100 and "averaged within 100" in result.caption
    assert line.get_ydata() == pytest.approx(line.get_xdata(), abs=3)


def test_tasks_may_count_different_things():
    mixed = together(ramps([200], task="a"), ramps([200], task="b", unit=Unit.EPISODES))
    figure = rlgauge.plot(mixed).plot().figure
    assert [ax.get_xlabel() for ax in figure.axes] == ["Frames", "Episodes"]


def test_the_command_writes_names_as_typed_and_refuses_what_it_cannot_draw(cli, tmp_path):
    names = ["Ω-Net", "a_b%c&$", "=1+1"]
    path = write_table(tmp_path / "r.csv", *(ramps([200, 300], algorithm=name) for name in names))
    assert len(cli("plot", path, "--out", tmp_path / "a.svg", "--json").json["results"]) == 3
    assert set(names) <= set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert ".pdf or .svg" in cli("plot", path, "--out", tmp_path / "a.jpg").error
    assert "neurips" in cli("plot", path, "--out", tmp_path / "b.pdf", "--venue", "nips").error
    apart = write_table(
        tmp_path / "s.csv",
        ramps([200], task="dog-run"),
        ramps([200], algorithm="B", task="dog-walk"),
    )
    error = cli("plot", apart, "--aggregate", "mean", "--out", tmp_path / "b.pdf").error
    assert "no task in common" in error and not (tmp_path / "b.pdf").exists()
