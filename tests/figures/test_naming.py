"""A line gets its own name, or one that shows the doubt; a lost line gets a warning."""

import numpy as np
import pytest
from matplotlib.lines import Line2D

X = np.linspace(0, 1e6, 21)


def names(result):
    return sorted(row["series"] for row in result.results)


def test_a_legend_between_two_panels_does_not_rename_the_lower(pair, digitize):
    def below(hopper, ant):
        for axes, name in ((hopper, "SAC"), (ant, "PPO")):
            axes.legend([name], loc="upper center", bbox_to_anchor=(0.5, -0.25))

    result = digitize(pair(below, grid=(2, 1)))
    assert [row["series"] for row in result.results] == ["SAC", "PPO"]


@pytest.mark.parametrize("suffix", ["pdf", "png"])
def test_samples_after_their_names_do_not_shift_the_names(drawn, digitize, suffix):
    path = drawn(lambda axes: axes.legend(markerfirst=False, ncols=2, loc="upper left"), suffix)
    ends = {row["series"]: round(row["last"][1], -2) for row in digitize(path).results}
    assert ends == {"fast": 4000, "slow": 1000}


def test_a_bands_edge_does_not_take_the_plain_name(drawn, digitize):
    def edged(axes):
        axes.plot(X, X / 200, color="C0", zorder=1)

    result = digitize(drawn(edged))
    assert names(result) == ["slow"]
    assert [row["series"] for row in result.withheld] == ["fast (1)", "fast (2)"]


def test_black_text_does_not_name_a_dull_line(drawn, digitize):
    def annotated(axes):
        axes.get_legend().remove()
        axes.lines[0].set_color("#49874c")
        axes.text(1e5, 3000, "warm-up", color="#525252")

    assert names(digitize(drawn(annotated))) == ["green", "orange"]


def test_a_grey_line_of_three_points_is_read_if_the_legend_lists_it(drawn, digitize):
    def baseline(axes):
        axes.plot([0, 5e5, 1e6], [0, 900, 2000], color="grey", label="random")
        axes.legend(loc="upper left")

    assert names(digitize(drawn(baseline))) == ["fast", "random", "slow"]


@pytest.mark.parametrize("suffix", ["pdf", "png"])
def test_an_entry_without_a_line_is_reported_though_it_begins_another(drawn, digitize, suffix):
    def absent(axes):
        handles = [*axes.lines, Line2D([], [], color="C3")]
        axes.legend(handles, ["SAC-AE", "PPO", "SAC"], loc="upper left")

    assert "lists SAC, but no such line" in " ".join(digitize(drawn(absent, suffix)).warnings)


def test_an_entry_whose_sample_is_not_made_out_is_reported_but_not_the_title(drawn, digitize):
    def sparse(axes):
        faint = Line2D([], [], color="0.6", ls="", marker="|", markersize=9, markeredgewidth=2)
        axes.legend([*axes.lines, faint], ["fast", "slow", "MuZero"], loc="upper left")

    def titled(axes):
        handles = [Line2D([], [], ls=""), *axes.lines]
        axes.legend(handles, ["Agent", "fast", "slow"], loc="upper left")

    assert "lists MuZero, but no" in " ".join(digitize(drawn(sparse, "png")).warnings)
    assert not digitize(drawn(titled, "png")).warnings


def test_a_line_that_ends_under_the_legend_is_withheld(drawn, digitize):
    def covered(axes):
        axes.legend(loc="center right", bbox_to_anchor=(1, 0.23), framealpha=1)

    said = " ".join(digitize(drawn(covered, "png")).warnings)
    assert "slow is withheld: it stops at the legend" in said


def test_a_curve_that_runs_into_a_sample_does_not_give_it_its_colour(drawn, digitize):
    def touching(axes):
        legend = axes.legend(loc="center right", frameon=False)
        axes.figure.draw_without_rendering()
        sample = legend.get_lines()[0].get_window_extent().transformed(axes.transData.inverted())
        axes.plot([sample.x0 - 9e4, sample.x0], [sample.y0] * 2, color="navy", lw=2)

    result = digitize(drawn(touching, "png"))
    fast = next(curve for curve in result.curves if curve.algorithm == "fast")
    assert np.interp(9e5, fast.x, fast.score) == pytest.approx(3600, abs=30)


def test_a_black_frame_that_the_legend_does_not_list_is_no_curve(drawn, digitize):
    def framed(axes):
        axes.plot([4e5, 9.3e5, 1e6], [100, 100, 500], color="k")

    assert names(digitize(drawn(framed, "png"))) == ["fast", "slow"]


def test_two_entries_that_claim_one_line_are_withheld(drawn, digitize):
    def alike(axes):
        handles = [Line2D([], [], color=colour) for colour in ("#1f77c0", "#1f77a8", "C1")]
        axes.legend(handles, ["fast", "other", "slow"], loc="upper left")

    result = digitize(drawn(alike, "png"))
    assert (names(result), [row["series"] for row in result.withheld]) == (
        ["slow"],
        ["fast", "other"],
    )


def test_grid_lines_do_not_pass_for_a_level_line(data, digitize):
    result = digitize(data / "figures/sac_ae/figure.png", panel="cheetah_run")
    assert [(own["series"], round(own["y"], -1)) for own in result.panels[0]["levels"]] == [
        ("D4PG:pixel (10^8 steps)", 520)
    ]


def test_a_grey_line_that_runs_along_the_legend_is_doubted(drawn, digitize):
    def along(axes):
        axes.lines[1].set(color="0.6", data=([0, 3e5, 4.5e5, 1e6], [0, 900, 450, 450]))
        axes.legend(loc="lower right", ncols=2, frameon=False)

    assert "may follow its frame" in " ".join(digitize(drawn(along, "png")).warnings)


def test_ink_that_reads_as_a_few_strokes_names_no_line(drawn, digitize):
    def stroked(axes):
        axes.get_legend().remove()
        axes.text(3e5, 3000, "111", color="C0", size=14)

    assert names(digitize(drawn(stroked, "png"))) == ["blue", "orange"]
