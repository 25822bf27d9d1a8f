import numpy as np
import pytest
from matplotlib.figure import Figure


@pytest.fixture(scope="session")
def digitize(need):
    for module in ("pypdfium2", "svgelements", "cv2", "rapidocr", "onnxruntime"):
        need(module)
    from rlgauge.api.digitize import digitize

    return digitize


@pytest.fixture
def drawn(tmp_path, digitize):
    """`drawn(edit, "pdf")` saves a plot on which `fast` is x / 250 and `slow` is x / 1000."""

    def draw(edit=None, suffix="pdf", **save):
        figure = Figure(figsize=(5, 3.6), layout="constrained")
        axes = figure.subplots()
        x = np.linspace(0, 1e6, 21)
        axes.plot(x, x / 250, label="fast")
        axes.plot(x, x / 1000, label="slow")
        axes.set(title="Hopper", xlabel="Frames", ylabel="Return")
        axes.legend(loc="upper left")
        if edit:
            edit(axes)
        path = tmp_path / f"plot.{suffix}"
        figure.savefig(path, **save)
        return path

    return draw


@pytest.fixture
def pair(tmp_path, digitize):
    """`pair(edit, "pdf")` saves Hopper, whose line ends at 4000, and Ant, whose ends at 700."""

    def draw(edit=None, suffix="pdf", grid=(1, 2)):
        figure = Figure(figsize=(4.8 * grid[1], 3.5 * grid[0]), layout="constrained")
        both = figure.subplots(*grid)
        x = np.linspace(0, 1e6, 21)
        for axes, title, top in zip(both, ("Hopper", "Ant"), (4000, 700), strict=True):
            axes.plot(x, top * np.sqrt(x / 1e6), label="ours")
            axes.set(title=title, xlabel="Frames", ylabel="Return")
            axes.legend(loc="lower right")
        if edit:
            edit(*both)
        path = tmp_path / f"pair.{suffix}"
        figure.savefig(path)
        return path

    return draw
