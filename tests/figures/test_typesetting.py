"""Odd ways in which files store their text and their lines, on twins."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from rlgauge.model.errors import InputError

X = np.linspace(0, 1e6, 21)


def ends(result):
    return {row["series"]: float(f"{row['last'][1]:.2g}") for row in result.results}


def test_a_greek_letter_drawn_as_a_path_joins_its_name(drawn, digitize):
    def greek(axes):
        figure, legend = axes.figure, axes.legend(["SAC", "PPO"], loc="upper left", frameon=False)
        figure.draw_without_rendering()
        box = legend.texts[0].get_window_extent()
        points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
        place = np.array([box.x1, box.y0]) * 72 / figure.dpi + (3, 2)
        figure.add_artist(PathPatch(TextPath(place, "λ", 10), transform=points, fc="k", lw=0))

    assert ends(digitize(drawn(greek))) == {"SAC λ": 4000, "PPO": 1000}


def test_a_subcaption_inside_the_plot_is_its_title(drawn, digitize):
    def inside(axes):
        axes.set_title("")
        axes.text(4e5, 3700, "(a) Maze")

    assert digitize(drawn(inside)).panels[0]["panel"] == "Maze"


def test_two_negative_ticks_far_apart_may_be_a_log_axis(drawn, digitize):
    with pytest.raises(InputError, match="linear or log"):
        digitize(drawn(lambda axes: axes.set_yticks([0, 4000], ["-1000", "-10"])))


def test_a_legend_that_is_spread_over_the_panels(pair, digitize):
    def spread(*both):
        for index, axes in enumerate(both):
            lines = [*axes.lines, *(axes.plot(X, X / slope)[0] for slope in (2e3, 3e3, 5e3))]
            axes.legend(lines[2 * index :][:2], ["AA", "BB", "CC", "DD"][2 * index :][:2])

    names = sorted(row["series"] for row in digitize(pair(spread)).results)
    assert names == ["AA", "AA", "BB", "BB", "CC", "CC", "DD", "DD"]


def test_a_grey_method_that_never_learns_is_no_grid_line(drawn, digitize):
    def failing(axes):
        axes.plot(X, 0 * X + 10, color="grey", label="random")
        axes.legend(loc="upper left")

    assert ends(digitize(drawn(failing))) == {"fast": 4000, "slow": 1000, "random": 10}


def test_a_pale_line_far_from_its_deep_shade_is_a_line_of_its_own(drawn, digitize):
    def pale(axes):
        axes.get_legend().remove()
        axes.lines[0].set_color("#0000ff")
        axes.lines[1].set_color("#aaaaff")

    assert sorted(ends(digitize(drawn(pale))).values()) == [1000, 4000]


def test_pieces_of_a_line_with_different_clips_are_joined(drawn, digitize):
    def pieces(axes):
        axes.lines[0].set_data(X[:11], X[:11] / 250)
        (rest,) = axes.plot(X[10:], X[10:] / 250, color="C0")
        rest.set_clip_box(TransformedBbox(Bbox([(0, 0), (1.02, 1.02)]), axes.transAxes))

    assert ends(digitize(drawn(pieces))) == {"fast": 4000, "slow": 1000}


def test_a_short_caption_ends_its_figure(digitize, tmp_path):
    figure = Figure(figsize=(9, 9))
    for box in ((0.08, 0.65, 0.25, 0.25), (0.4, 0.2, 0.4, 0.2)):
        figure.add_axes(box, xlabel="Frames").plot(X, X / 250)
    figure.text(0.5, 0.55, "Figure 1: Results.", ha="center")
    figure.text(0.5, 0.1, "Figure 2: " + "More of the results. " * 5, ha="center")
    figure.savefig(tmp_path / "two.pdf")
    captions = [panel["caption"][:8] for panel in digitize(tmp_path / "two.pdf").panels]
    assert captions == ["Figure 1", "Figure 2"]


def test_a_minus_drawn_as_a_path_does_not_cut_a_name(drawn, digitize):
    def hyphenated(axes):
        figure = axes.figure
        axes.legend(["SAC    AE", "PPO"], loc="upper left", frameon=False)
        figure.draw_without_rendering()
        box = axes.get_legend().texts[0].get_window_extent()
        place = np.array([box.x0, box.y0]) * 72 / figure.dpi + (22, 2)
        points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
        figure.add_artist(PathPatch(TextPath(place, "−", 10), transform=points, fc="k", lw=0))

    assert ends(digitize(drawn(hyphenated))) == {"SAC-AE": 4000, "PPO": 1000}


def test_copies_of_a_line_and_the_outline_of_its_band_are_no_series(drawn, digitize):
    def repeated(axes):
        axes.plot(*(X, X / 1e5, "C2") * 2, label="idle")
        axes.fill_between(X, X / 300, X / 200, color="C0", alpha=0.2, lw=0)
        axes.plot(X, X / 300, "C0:", X, X / 200, "C0:")
        axes.legend(handles=axes.lines[:3], loc="upper left")

    assert ends(digitize(drawn(repeated))) == {"fast": 4000, "slow": 1000, "idle": 10}


def test_two_legends_side_by_side_serve_their_own_panels(pair, digitize):
    def below(*both):
        for axes, names in zip(both, (("SAC", "PPO"), ("DrQ", "RAD")), strict=True):
            axes.plot(X, X / 5000)
            names = [f"{name} from pixels" for name in names]
            axes.legend(names, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)

    names = [row["series"].split(" from pixels") for row in digitize(pair(below)).results]
    assert names == [[name, ""] for name in ("SAC", "PPO", "DrQ", "RAD")]


def test_a_corner_in_line_with_the_ticks_is_no_tick(drawn, digitize):
    def moved(axes):
        axes.set_yticks([0, 2000, 4000], ["0", "2", "4"])
        axes.text(-0.02, 1.03, "1e3", transform=axes.transAxes, ha="right")

    assert ends(digitize(drawn(moved))) == {"fast": 4000, "slow": 1000}


def test_a_patch_that_explains_a_band_promises_no_line(drawn, digitize):
    def banded(axes):
        axes.fill_between(X, X / 300, X / 200, color="C0", alpha=0.2, label="fast ± std")
        axes.legend(loc="upper left")

    assert not digitize(drawn(banded)).warnings


def test_a_dashed_line_cut_into_corners_and_stretches(drawn, digitize):
    def cut(axes):
        for start in np.arange(0, 1e6, 4e4):
            corner, stretch = start + np.array([(0, 4e3), (1e4, 3.4e4)])
            axes.plot(corner, corner / 500, "k", lw=1)
            axes.plot(stretch, stretch / 500, "k", lw=1, dashes=(2 + start / 1e7,) * 2)
        axes.legend([*axes.lines[:2], axes.lines[3]], ["fast", "slow", "oracle"], loc="upper left")

    assert ends(digitize(drawn(cut))) == {"fast": 4000, "slow": 1000, "oracle": 2000}


def test_a_clip_that_hugs_its_line_is_not_the_plot(drawn, digitize):
    def hugging(axes):
        axes.lines[0].set_clip_box(TransformedBbox(Bbox([(0, 0), (1e6, 4000)]), axes.transData))
        axes.lines[1].remove()
        axes.set_ylim(-100, 4700)

    assert digitize(drawn(hugging)).panels[0]["panel"] == "Hopper"


def test_both_zeros_at_the_corner(drawn, digitize):
    def crowded(axes):
        axes.set(xlim=(0, 1e6), ylim=(0, 4000), yticks=X[::5] / 250, yticklabels=range(5))
        axes.set_xticks(X[::5], [f"{x / 1e3:.2f}" for x in X[::5]])
        axes.tick_params(axis="x", length=0, pad=2)
        axes.tick_params(axis="y", length=0, pad=5)

    assert ends(digitize(drawn(crowded))) == {"fast": 4, "slow": 1}
