"""In a bitmap, a line under the legend is read through it, or withheld."""

import numpy as np
import pytest

X = np.linspace(0, 1e6, 201)
COURSES = {
    "end": (3900 * X / (X + 1e5), "upper right"),
    "start": (200 + X / 300, "lower left"),
    "dip": (3000 - 2700 * np.exp(-(((X - 8.7e5) / 4e4) ** 2)), "lower right"),
}


@pytest.fixture
def covered(drawn, digitize):
    def read(course, opacity):
        def edit(axes):
            y, place = COURSES[course]
            axes.lines[0].set_data(X, y)
            axes.lines[1].set_data(X, 1500 + X / 1000)
            axes.set_ylim(0, 3900)
            axes.legend(loc=place, framealpha=opacity)

        return digitize(drawn(edit, "png", dpi=130))

    return read


@pytest.mark.parametrize("course", COURSES)
def test_a_line_shows_through_the_usual_legend(covered, course):
    (fast,) = (curve for curve in covered(course, 0.8).curves if curve.algorithm == "fast")
    at = np.array([2e4, 8.7e5, 1e6])
    assert (fast.x[0], fast.x[-1]) == pytest.approx((0, 1e6), abs=2e4)
    truth = np.interp(at, X, COURSES[course][0])
    assert np.interp(at, fast.x, fast.score) == pytest.approx(truth, abs=60)


@pytest.mark.parametrize("course", COURSES)
def test_a_line_that_an_opaque_legend_hides_is_withheld(covered, course):
    result = covered(course, 1)
    assert result.curves.algorithms == ["slow"]
    assert "the legend" in " ".join(result.warnings)


def test_a_band_in_a_legend_without_a_ground_is_no_line(drawn, digitize):
    def banded(axes):
        y = 3000 + X / 1000
        axes.lines[0].set_data(X, y)
        axes.fill_between(X, y - 200 - 900 * np.exp(-(((X - 8.5e5) / 3e4) ** 2)), y, alpha=0.2)
        axes.legend(loc=(0.72, 0.66), frameon=False)

    (fast,) = (c for c in digitize(drawn(banded, "png", dpi=130)).curves if c.algorithm == "fast")
    assert fast.score == pytest.approx(3000 + fast.x / 1000, abs=30)
