"""Markers, error bars, insets and noise neither bend a line nor pass for one."""

import numpy as np
import pytest

X = np.linspace(0, 1e6, 21)
SLOPES = {"fast": 1 / 250, "slow": 1 / 1000}


def errors(result):
    """The largest error of each line that was kept."""
    return {c.algorithm: np.abs(c.score - SLOPES[c.algorithm] * c.x).max() for c in result.curves}


def restyled(**style):
    def edit(axes):
        for line in axes.lines:
            line.set(**style)
        axes.legend(loc="upper left")

    return edit


def are_right(result, give):
    return errors(result) == pytest.approx({"fast": 0, "slow": 0}, abs=give)


@pytest.mark.parametrize(
    ("suffix", "style"),
    [
        ("pdf", {"marker": "x"}),
        ("png", {"marker": "o", "mfc": "none"}),
        ("png", {"marker": "s", "mfc": "white"}),
        ("png", {"marker": "^"}),
    ],
)
def test_a_line_runs_through_its_markers(drawn, digitize, suffix, style):
    result = digitize(drawn(restyled(markersize=9, **style), suffix, dpi=130))
    assert are_right(result, 50), errors(result)
    assert not result.warnings


def test_uneven_error_bars_with_caps_are_no_peaks(drawn, digitize):
    def bars(axes):
        x = X[[0, 2, 3, 7, 9, 14, 17, 20]]
        axes.errorbar(x, x / 250, [[500] * 8, [250] * 8], ls="", color="C0", capsize=4)

    result = digitize(drawn(bars, "png", dpi=130))
    assert are_right(result, 50), errors(result)


def test_markers_under_a_legend_are_not_its_samples(drawn, digitize):
    def covered(axes):
        axes.lines[0].set(marker="o")
        axes.lines[1].set(marker="s", color="C0")
        legend = axes.legend(loc="upper left")
        axes.figure.draw_without_rendering()
        for handle, marker in zip(legend.legend_handles, "so", strict=True):
            place = axes.transData.inverted().transform(handle.get_window_extent().get_points())
            axes.plot(*place.mean(axis=0), marker, color="C0", scalex=False, scaley=False)

    assert are_right(digitize(drawn(covered)), 2)


def test_an_inset_without_numbers_is_left_out(drawn, digitize):
    def inset(axes):
        axes.inset_axes((0.68, 0.32, 0.28, 0.25), xticks=[], yticks=[]).plot(X, np.sqrt(X))

    result = digitize(drawn(inset))
    assert are_right(result, 2)
    assert "an inset was left out" in " ".join(result.notes)


@pytest.mark.parametrize("kind", ["noise", "points"])
def test_ink_that_fills_an_area_gives_no_line(drawn, digitize, kind):
    def filled(axes):
        random = np.random.default_rng(0)
        if kind == "noise":
            x = np.linspace(0, 1e6, 20_000)
            axes.lines[0].set_data(x, 2000 + x / 1000 + random.uniform(-500, 500, len(x)))
        else:
            axes.lines[0].remove()
            x = random.uniform(0, 1e6, 250)
            axes.scatter(x, 2000 + x / 1000 + random.normal(0, 250, len(x)), label="fast")
            axes.legend(loc="upper left")

    result = digitize(drawn(filled, "png"))
    assert list(errors(result)) == ["slow"]
    assert "fast" in " ".join(result.warnings)


def test_loose_dashes_are_followed_to_the_end(drawn, digitize):
    def loose(axes):
        axes.lines[0].set(ls=(0, (4, 6)))
        axes.legend(loc="upper left")

    (fast,) = (c for c in digitize(drawn(loose, "png", dpi=130)).curves if c.algorithm == "fast")
    assert (fast.x[0], fast.x[-1]) == pytest.approx((0, 1e6), abs=4e4)


def test_the_peaks_of_a_wave_are_no_dashed_level_line(drawn, digitize):
    x = np.linspace(0, 1e6, 400)
    y = 2300 + 450 * np.sin(x / 1.1e4)
    result = digitize(drawn(lambda axes: axes.lines[0].set_data(x, y), "png", dpi=130))
    (fast,) = (curve for curve in result.curves if curve.algorithm == "fast")
    assert np.median(np.abs(np.interp(x, fast.x, fast.score) - y)) < 40


def test_a_dip_that_was_bridged_is_reported(drawn, digitize):
    def dipped(axes):
        axes.lines[0].set_data(
            [0, 7.9e5, 7.9e5, 8e5, 8.1e5, 8.1e5, 1e6], [0, 3160, 2900, 1400, 2900, 3240, 4000]
        )
        axes.plot([7.8e5, 8.2e5], [2950, 2950], color="C1", lw=30, solid_capstyle="butt")

    assert "fast was bridged across a narrow" in " ".join(digitize(drawn(dipped, "png")).warnings)
