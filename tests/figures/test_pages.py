"""Kinds of page that were once misread, on twins; and bands, and what is withheld."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import rlgauge

X = np.linspace(0, 1e6, 21)


def ends(result):
    return {row["series"]: float(f"{row['last'][1]:.2g}") for row in result.results}


def captioned(caption, edit=lambda axes: None):
    def draw(axes):
        axes.figure.get_layout_engine().set(rect=(0, 0.15, 1, 0.85))
        axes.figure.text(0.02, 0.03, caption, size=8)
        edit(axes)

    return draw


def banded(axes):
    axes.fill_between(X, X / 250 - 300, X / 250 + 500, color="C0", alpha=0.25, lw=0)


@pytest.mark.parametrize(("suffix", "give"), [("pdf", 2), ("png", 35)])
def test_a_band_is_read_as_drawn(drawn, digitize, suffix, give):
    fast, slow = digitize(drawn(banded, suffix)).curves
    middle = [np.interp(5e5, fast.x, edge) for edge in fast.band]
    assert middle == pytest.approx([1700, 2500], abs=give)
    assert (slow.band, fast.band_is_interval) == (None, False)


def test_the_caption_turns_a_band_into_an_interval_that_the_table_keeps(drawn, digitize, tmp_path):
    figure = drawn(captioned("Figure 1: Standard deviation over 5 seeds.", banded))
    direct = digitize(figure, out=tmp_path / "t.csv").curves.curves[0]
    for curve in (direct, rlgauge.read(tmp_path / "t.csv", algorithm="fast").curves[0]):
        assert (curve.summary_runs, curve.band_is_interval) == (5, True)
        assert curve.band[1][10] - curve.score[10] == pytest.approx(500 * 2.776 / 5**0.5, rel=0.01)


def test_a_wider_band_gives_a_wider_interval(drawn, digitize):
    def width(band):
        curves = digitize(drawn(banded), band=band, seeds=5, exclude="slow").curves
        (row,) = rlgauge.measure(curves, score=2000).results
        return row["high"] - row["low"]

    assert width("1 sd") > 1.5 * width("2 sd")


def test_a_multiplier_in_the_caption(drawn, digitize):
    def small(axes):
        for line in axes.lines:
            line.set_xdata(X / 1e5)
        axes.set(xlim=(0, 10), xlabel="")

    result = digitize(drawn(captioned("Figure 1: The x-axis shows millions of frames.", small)))
    assert (result.results[0]["last"][0], result.results[0]["unit"]) == (
        pytest.approx(1e7),
        "frames",
    )


def test_a_corner_that_runs_into_the_top_tick(drawn, digitize):
    def crowded(axes):
        axes.set_ylim(0, 4000)
        axes.ticklabel_format(axis="y", scilimits=(0, 0))
        axes.tick_params(pad=1, length=1)

    assert ends(digitize(drawn(crowded))) == {"fast": 4000, "slow": 1000}


def test_a_legend_names_nothing_in_the_next_figure(digitize, tmp_path):
    figure = Figure(figsize=(6, 9))
    for number, bottom in ((1, 0.62), (2, 0.15)):
        axes = figure.add_axes((0.15, bottom, 0.7, 0.3), xlabel="Frames", title="Hopper")
        axes.plot(X, X / 250, X, X / 1000)
        figure.text(0.15, bottom - 0.1, f"Figure {number}: Results.")
    figure.axes[0].legend(["SAC", "PPO"])
    figure.savefig(tmp_path / "two.pdf")
    assert [(row["panel"], row["series"]) for row in digitize(tmp_path / "two.pdf").results] == [
        ("Hopper", "SAC"),
        ("Hopper", "PPO"),
        ("Hopper (Figure 2)", "blue"),
        ("Hopper (Figure 2)", "orange"),
    ]


def test_black_labels_beside_the_lines(drawn, digitize):
    def labelled(axes):
        axes.get_legend().remove()
        axes.text(6.3e5, 3150, "Rainbow")
        axes.text(8e5, 550, "DQN")

    assert ends(digitize(drawn(labelled))) == {"Rainbow": 4000, "DQN": 1000}


def test_a_name_on_two_lines(drawn, digitize):
    figure = drawn(lambda axes: axes.legend(["SAC", "SAC\nwithout replay"], loc="upper left"))
    assert ends(digitize(figure)) == {"SAC": 4000, "SAC without replay": 1000}


def test_one_legend_for_colours_and_dashes(drawn, digitize):
    def crossed(axes):
        axes.plot(X, X / 500, "C0--", X, X / 2000, "C1--")
        dashes = [Line2D([], [], color="k", ls=style) for style in ("-", "--")]
        axes.legend([*axes.lines[:2], *dashes], ["SAC", "PPO", "train", "test"], loc="upper left")

    assert ends(digitize(drawn(crossed))) == {
        "SAC, train": 4000,
        "PPO, train": 1000,
        "SAC, test": 2000,
        "PPO, test": 500,
    }


def test_outer_labels_that_are_pushed_inward(drawn, digitize):
    def flush(axes):
        axes.set(xlim=(0, 1e6), xticks=X[::4], xticklabels=[f"{x:,.0f}" for x in X[::4]])
        axes.get_xticklabels()[-1].set_ha("right")

    assert digitize(drawn(flush)).results[0]["last"][0] == pytest.approx(1e6, rel=1e-3)


def test_runs_in_shades_of_their_entry_are_runs_of_it(drawn, digitize):
    def shaded(axes):
        for colour, slope in (
            ("#6baed6", 240),
            ("#deebf7", 230),
            ("#fdae6b", 900),
            ("#fee6ce", 800),
        ):
            axes.plot(X, X / slope, color=colour)

    figure = drawn(captioned("Figure 1: Each line is a separate run.", shaded))
    runs = sorted((curve.algorithm, round(curve.score[-1])) for curve in digitize(figure).curves)
    assert runs == [("fast", n) for n in (4000, 4167, 4348)] + [
        ("slow", n) for n in (1000, 1111, 1250)
    ]


def test_labels_that_touch_the_axis_keep_their_last_digit(drawn, digitize):
    def touching(axes):
        axes.tick_params(axis="y", pad=0, length=0)
        axes.grid(axis="y", color="0.9")

    assert ends(digitize(drawn(touching, "png"))) == {"fast": 4000, "slow": 1000}


def test_a_solid_line_does_not_leap_to_its_dotted_twin(drawn, digitize):
    def twinned(axes):
        axes.plot(X, X / 400, ":", color="C0", lw=1)

    assert ends(digitize(drawn(twinned, "png"))) == {"fast": 4000, "slow": 1000}


def test_twins_are_withheld_until_one_value_says_which_is_meant(drawn, digitize):
    figure = drawn(lambda axes: axes.plot(X, 800 + X / 500, color="C0"), "png")
    result = digitize(figure)
    assert (ends(result), [row["series"] for row in result.withheld]) == ({"slow": 1000}, ["fast"])
    assert 'through = { "fast" = [[' in result.withheld[0]["remedy"]
    assert [row["algorithm"] for row in rlgauge.measure(figure, score=500).results] == ["slow"]
    assert ends(digitize(figure, through="fast=100k:400,900k:3600"))["fast"] == 4000
    assert "fast" in ends(digitize(figure, accept="fast"))


def test_without_a_legend_the_remedy_names_the_colour_too(drawn, digitize):
    def bare(axes):
        axes.get_legend().remove()
        axes.plot(X, 800 + X / 500, color="C0")

    figure = drawn(bare, "png")
    assert 'series = { "NAME" = "#' in digitize(figure).withheld[0]["remedy"]
    assert ends(digitize(figure, series="A=#1f77b4", through="A=100k:400,900k:3600"))["A"] == 4000


def test_a_path_that_does_not_show_is_withheld(drawn, digitize):
    def covered(axes):
        axes.fill([-1e4, 1.02e6, 1.02e6], [-300, 1500, -300], color="white", zorder=3)
        axes.lines[1].set_ydata(X / 1000 - 400)

    assert [row["series"] for row in digitize(drawn(covered)).withheld] == ["slow"]


@pytest.mark.parametrize("index", range(10))
def test_every_spot_on_the_published_pages(data, digitize, index):
    listed = json.loads((data / "pages/expected.json").read_text(encoding="utf-8"))
    page = listed[index]
    chosen = [spot["panel_no"] for spot in page["spots"]]
    result = digitize(data / "pages" / page["file"], page=page["page"], panel=chosen)
    points, names = result.to_frame(), {own["number"]: own["panel"] for own in result.panels}
    for spot in page["spots"]:
        read = [
            np.interp(spot["x"], line["x"], line["y"])
            for (panel, series), line in points.group_by("panel", "series")
            if panel == names[spot["panel_no"]] and spot["series"] in ("*", series)
            if line["x"].min() - 0.02 * line["x"].max() <= spot["x"] <= 1.001 * line["x"].max()
        ]
        assert any(abs(y - spot["y"]) <= spot["tol"] for y in read), spot


def test_samples_in_a_caption_name_the_lines(drawn, digitize):
    def sampled(axes):
        axes.get_legend().remove()
        figure, left = axes.figure, 0.02
        for words, colour in (("Figure 1: Returns of PPO (", "C1"), (") and Soft Q (", "C0")):
            right = figure.text(left, 0.03, words, size=8).get_window_extent().x1 / 500
            figure.add_artist(Line2D([right + 0.005, right + 0.04], [0.04] * 2, color=colour))
            left = right + 0.045
        figure.text(left, 0.03, ").", size=8)
        figure.get_layout_engine().set(rect=(0, 0.15, 1, 0.85))

    assert ends(digitize(drawn(sampled))) == {"Soft Q": 4000, "PPO": 1000}
