"""A doubt about numbers or a name withholds the line, and nothing drawn goes unreported."""

import numpy as np
import pytest
from matplotlib.lines import Line2D

X = np.linspace(0, 1e6, 21)


def kept(result):
    return sorted(row["series"] for row in result.results)


def withheld(result):
    return {row["series"]: row["remedy"] for row in result.withheld}


def test_a_line_that_fits_two_entries_is_withheld_until_it_is_named(drawn, digitize):
    figure = drawn(lambda axes: axes.legend([axes.lines[0], *axes.lines], ["A", "B", "slow"]))
    result = digitize(figure)
    assert kept(result) == ["slow"]
    assert 'rename = { "A or B" = "NAME" }' in withheld(result)["A or B"]
    assert kept(digitize(figure, rename="A or B=A")) == ["A", "slow"]


def test_lines_on_a_doubtful_axis_are_withheld_until_it_is_given(pair, digitize):
    def thousands(_, ant):
        ant.set_xticks([0, 5e5, 1e6], ["0", "1000", "2000"])
        ant.set_xlabel("Frames (per 1000)")

    figure = pair(thousands)
    result = digitize(figure)
    assert [row["panel"] for row in result.results] == ["Hopper"]
    assert "x_multiplier = 1" in withheld(result)["ours"]
    (mended,) = digitize(figure, panel="Ant", x_multiplier=1000).results
    assert mended["last"][0] == pytest.approx(2e6, rel=1e-3)


def test_a_curve_goes_on_along_a_level_line_of_its_colour(drawn, digitize):
    def merging(axes):
        axes.lines[0].set_ydata(np.minimum(X / 125, 4000))
        axes.lines[1].set_ydata(np.minimum(X / 130, 3900 - (X - 5e5) / 500))
        axes.axhline(4000, color="C0", ls="--")
        axes.legend(loc="lower right")

    ends = {row["series"]: row["last"] for row in digitize(drawn(merging, "png")).results}
    assert ends["fast"] == pytest.approx((1e6, 4000), rel=0.02)


def test_a_hidden_end_is_not_taken_to_scores_that_it_was_not_seen_at(drawn, digitize):
    def merging(axes):
        axes.lines[0].set_ydata(np.maximum(X / 250, 1000 + X / 500))
        axes.lines[1].set_ydata(X / 250)

    result = digitize(drawn(merging, "png"))
    assert (kept(result), list(withheld(result))) == (["slow"], ["fast"])


def test_a_line_that_one_panel_lacks_is_reported(pair, digitize):
    def shared(hopper, ant):
        hopper.plot(X, X / 500, "k--", label="oracle")
        for axes in (hopper, ant):
            axes.get_legend().remove()
        hopper.figure.legend(handles=hopper.lines, loc="outside lower center", ncols=2)

    (warning,) = digitize(pair(shared)).warnings
    assert warning.startswith("Ant: the legend lists oracle, but no such line")


@pytest.mark.parametrize("suffix", ["pdf", "png"])
def test_a_legends_column_whose_samples_are_not_made_out_is_reported(drawn, digitize, suffix):
    def columns(axes):
        odd = Line2D([], [], color="0.6", ls="", marker="|", markersize=9, markeredgewidth=2)
        names = ["fast", "slow", "MuZero", "Dreamer"]
        axes.legend([*axes.lines, odd, odd], names, loc="upper left", ncols=2)

    assert "lists MuZero, Dreamer, but" in " ".join(digitize(drawn(columns, suffix)).warnings)


def test_a_legends_column_far_from_the_others_is_reported(drawn, digitize):
    def far(axes):
        axes.get_legend().remove()
        handles = [*axes.lines, Line2D([], [], color="C2"), Line2D([], [], color="C3")]
        place = {"loc": "outside lower center", "mode": "expand", "ncols": 2}
        axes.figure.legend(handles, ["fast", "slow", "MuZero", "Dreamer"], **place)

    assert "lists MuZero, Dreamer, but" in " ".join(digitize(drawn(far)).warnings)


def test_a_coloured_path_that_is_no_curve_is_reported(drawn, digitize):
    figure = drawn(lambda axes: axes.plot([*X, 8e5], [*X / 500, 2400], color="C2"))
    assert "a coloured line in it was not read" in " ".join(digitize(figure).warnings)
