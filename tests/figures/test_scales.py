"""Axes that are not plainly linear or log, and axes that stand at a neighbour."""

import numpy as np
import pytest
from matplotlib.figure import Figure

X = np.linspace(0, 1e6, 21)


def test_evenly_spaced_settings_are_read_at_their_ticks(drawn, digitize):
    def settings(axes):
        axes.clear()
        axes.plot(["50", "100", "200", "500", "2000"], [10, 40, 50, 80, 90])
        axes.set_xlabel("Batch size")

    (curve,) = digitize(drawn(settings)).curves
    assert curve.x == pytest.approx([50, 100, 200, 500, 2000], rel=1e-4)
    assert curve.score == pytest.approx([10, 40, 50, 80, 90], abs=0.05)


def test_a_log_axis_that_starts_with_zero(drawn, digitize):
    x = [0, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 1]

    def rates(axes):
        axes.clear()
        axes.plot(x, [5, 6, 9, 14, 12, 8, 2])
        axes.set_xscale("symlog", linthresh=1e-3)
        axes.set(xlabel="Learning rate", xlim=(-2e-4, 1.3))

    (curve,) = digitize(drawn(rates)).curves
    assert curve.x == pytest.approx(x, rel=2e-3)


@pytest.mark.parametrize(("suffix", "low"), [("pdf", -3000), ("pdf", -300), ("png", -3000)])
def test_a_log_axis_of_negative_returns(drawn, digitize, suffix, low):
    y = -np.geomspace(-low, 5, 21)

    def negative(axes):
        axes.lines[1].remove()
        axes.lines[0].set_ydata(y)
        axes.set_yscale("symlog", linthresh=1e-2)
        axes.set_ylim(1.2 * low, -4)

    (curve,) = digitize(drawn(negative, suffix, dpi=150)).curves
    assert np.interp(X[1:-1], curve.x, curve.score) == pytest.approx(y[1:-1], rel=0.04)


def two_plots(path, edit, right):
    figure = Figure(figsize=(8, 3.5))
    left = figure.add_axes((0.1, 0.15, 0.4, 0.75), title="Hopper", xlabel="Frames")
    left.plot(X, X / 250)
    edit(figure.add_axes(right))
    figure.savefig(path)
    return path


def test_the_labels_of_bars_next_door_are_no_second_axis(digitize, tmp_path):
    def bars(axes):
        axes.bar(["A", "B", "C"], [100, 400, 250])

    result = digitize(two_plots(tmp_path / "bars.pdf", bars, (0.56, 0.15, 0.4, 0.75)))
    assert result.results[0]["last"] == pytest.approx((1e6, 4000), rel=1e-3)


def test_a_shared_axis_is_fitted_to_the_panels_own_marks(digitize, tmp_path):
    def unlabelled(axes):
        axes.plot(X, 4000 * np.sqrt(X / 1e6))
        axes.set(title="Ant", xlabel="Frames")
        axes.tick_params(labelleft=False)

    result = digitize(two_plots(tmp_path / "two.pdf", unlabelled, (0.55, 0.15, 0.4, 0.762)))
    assert [row["last"][1] for row in result.results] == pytest.approx([4000, 4000], abs=2)
