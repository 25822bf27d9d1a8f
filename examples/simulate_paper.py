"""Write paper.pdf, a figure for the manual's examples to read. Its curves are simulated."""

import numpy as np
from matplotlib.figure import Figure

generator = np.random.default_rng(0)
millions = np.linspace(0, 200, 101)
figure = Figure(figsize=(5, 3.6), layout="constrained")
axes = figure.subplots()
for name, pace_millions, final_percent in (("Ours", 25, 220), ("Baseline", 50, 120)):
    progress = millions / (millions + pace_millions)
    axes.plot(millions, progress * generator.normal(final_percent, 2, len(millions)), label=name)
axes.set(
    title="Atari 57 (simulated)",
    xlabel="Millions of frames",
    ylabel="Median human-normalised score (%)",
)
axes.legend(loc="upper left")
figure.savefig("paper.pdf")
