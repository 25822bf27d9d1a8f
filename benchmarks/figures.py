"""Time and memory of `rlgauge digitize` and `rlgauge review`, as whole commands."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DATA, peak_megabytes, report, seconds

CASES = (
    ("a vector page with real text, 7 panels", "td3_fig5/figure.pdf", 2),
    ("a vector page with text as outlines, 4 panels", "papers/dmc/slac_v4.pdf", 15),
    ("a bitmap of 6.4 megapixels, 6 panels", "drq_planet_bench/figure.png", 15),
    ("a bitmap of 3.4 megapixels, 20 panels", "papers/dmc/efficientzero_v2.png", 15),
)


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def paper(path, figures):
    """Twenty pages of text, of which some have a vector figure of six panels with bands."""
    import matplotlib
    import numpy as np
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    rng, x = np.random.default_rng(0), np.linspace(0, 1e6, 500)
    line = "We train each of the agents for one million steps and report the mean of 5 seeds."
    with matplotlib.rc_context({"font.size": 7, "pdf.fonttype": 42}), PdfPages(path) as pdf:
        for number in range(20):
            page = Figure(figsize=(8.5, 11))
            if number < figures:
                grid = page.subplots(2, 3, gridspec_kw={"bottom": 0.6, "hspace": 0.5})
                for task, axes in enumerate(grid.flat):
                    for index, name in enumerate(("Ours", "SAC", "TD3", "PPO")):
                        y = 5000 * x / (x + 1e5 * 2**index) + rng.normal(0, 60, len(x))
                        axes.plot(x, y, label=name, lw=1)
                        axes.fill_between(x, 0.9 * y, 1.1 * y, alpha=0.2, lw=0)
                    axes.set(title=f"Task {task}", xlabel="Steps")
                grid[0, 0].set_ylabel("Return")
                grid[0, 0].legend()
                page.text(0.12, 0.53, f"Figure {number + 1}: Standard deviation of 5 seeds.")
            page.text(0.12, 0.48, "\n".join([line] * 28), size=10, va="top")
            pdf.savefig(page)
    return path


def timed(*arguments):
    command = [sys.executable, "-m", "rlgauge", *arguments]
    return seconds(
        lambda: subprocess.run(command, check=True, capture_output=True), 2, children_cpu
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, figure, target in CASES:
            cpu = timed("digitize", DATA / "figures" / figure, "--out", Path(folder) / "curves.csv")
            report(f"digitize {name} (CPU s)", cpu, at_most=target)
        for figures, target in ((6, 20), (0, 3)):
            pdf = paper(Path(folder) / "paper.pdf", figures)
            cpu = timed("review", pdf, "--claim", "3", "--out", pdf.with_suffix(".html"))
            report(f"review 20 pages, {6 * figures} vector panels (CPU s)", cpu, at_most=target)
    report("figures, peak memory (MB)", peak_megabytes(resource.RUSAGE_CHILDREN), at_most=1000)


if __name__ == "__main__":
    main()
