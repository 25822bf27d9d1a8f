"""Draw plots from known curves in random styles, read them back, and print the outcomes.

Usage: figures_unseen.py [FIRST_SEED [PLOTS]]. With a seed, each fault is listed too.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rlgauge

# The digitiser is developed on seeds below 1000. The manual's table starts here.
FIRST_SEED = 1000
PLOTS = 30
STYLES = ("default", "default", "seaborn-v0_8", "seaborn-v0_8-whitegrid", "ggplot", "bmh")
NAMES = ("SAC", "PPO", "TD3", "DDPG", "Ours", "DrQ-v2", "Dreamer", "TRPO", "MBPO", "Rainbow")
TASKS = ("Hopper", "Walker2d", "Ant", "Humanoid", "Swimmer", "Reacher")
OUTCOMES = ("right", "withheld", "wrong, warned", "wrong in silence")


def learning_curve(rng, share, top):
    rise = 1 / (1 + np.exp(-(share - rng.uniform(0.05, 0.6)) / rng.uniform(0.04, 0.2)))
    noise = np.convolve(rng.normal(size=len(share) + 4), np.ones(5) / 5, "valid")
    return top * (rng.uniform(0.25, 1) * rise + rng.uniform(0, 0.04) * noise * (0.3 + rise))


def draw(seed):
    """A figure, and its curves by task and name."""
    rng = np.random.default_rng(seed)
    rows, columns = [(1, 1), (1, 1), (1, 2), (1, 3), (2, 2), (2, 3)][rng.integers(6)]
    names = rng.choice(NAMES, rng.integers(2, 6), replace=False).tolist()
    bands, dashes, markers, log = rng.random(4) < (0.65, 0.25, 0.15, 0.12)
    budget = rng.choice([1e5, 5e5, 1e6, 3e6, 5e7])
    unit, label = [(1, "Steps"), (1, "Frames"), (1e6, "Steps (millions)"), (1e3, "Steps (1e3)")][
        0 if log else rng.integers(4)
    ]
    share, width = np.linspace(0, 1, 21 if markers else rng.choice([50, 200])), rng.uniform(1, 2.5)
    x = budget * (10 ** (3 * share - 3) if log else share)
    place, truth = rng.choice(["each", "first", "below"]), {}
    with plt.style.context(rng.choice(STYLES)):
        plt.rcParams["font.family"] = rng.choice(["DejaVu Sans", "DejaVu Serif", "STIXGeneral"])
        size = (3.8 * columns + 1, 3 * rows + 0.6)
        figure, grid = plt.subplots(rows, columns, figsize=size, layout="constrained")
        for task, axes in zip(TASKS, np.ravel(grid), strict=False):
            top = rng.choice([1, 100, 1000, 6000])
            floor = rng.choice([0, 0, -0.3, -1.2]) * top
            for index, name in enumerate(names):
                y = floor + learning_curve(rng, share, top)
                style = {"ls": ("-", "--", "-.", ":")[index % 4] if dashes else "-", "lw": width}
                style["marker"] = "os^vD"[index] if markers else ""
                (line,) = axes.plot(x / unit, y, label=name, markersize=4, **style)
                if bands:
                    half = top * rng.uniform(0.02, 0.1) * (0.3 + share)
                    colour = line.get_color()
                    axes.fill_between(x / unit, y - half, y + half, color=colour, alpha=0.2, lw=0)
                truth[task, name] = (x, y, np.ptp(y) + top / 2)
            axes.set(title=task, xlabel=label, ylabel="Return", xscale="log" if log else "linear")
            if place == "each" or (place == "first" and task == TASKS[0]):
                axes.legend()
        if place == "below":
            figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
        figure.draw_without_rendering()
    return figure, truth


def faults(curve, truth):
    """Right means its own name, 80% of its length, and four in five points within 2%."""
    if (curve.task, curve.algorithm) not in truth:
        return "no such line"
    x, y, span = truth[curve.task, curve.algorithm]
    read = (x >= curve.x[0] * 0.98) & (x <= curve.x[-1] * 1.02)
    if read.mean() < 0.8 or curve.x[-1] > 1.1 * x[-1]:
        return f"covers {read.mean():.0%}"
    close = np.abs(np.interp(x, curve.x, curve.score) - y)[read] < 0.02 * span
    return f"{close.mean():.0%} close" if close.mean() < 0.8 else None


def outcome(path, truth):
    try:
        result = rlgauge.digitize(path)
    except rlgauge.RlgaugeError as error:
        return "withheld", [str(error)]
    wrong = [f"{c.task} {c.algorithm}: {f}" for c in result.curves if (f := faults(c, truth))]
    missing = set(truth) - {(curve.task, curve.algorithm) for curve in result.curves}
    said = [*wrong, *(f"{task} {name}: missing" for task, name in missing), *result.warnings]
    if not (wrong or missing):
        return "right", []
    if not result.warnings:
        return "wrong in silence", said
    return "wrong, warned" if wrong else "withheld", said


def main(first=FIRST_SEED, plots=PLOTS):
    counts = {"PDF and SVG": Counter(), "PNG and JPEG": Counter()}
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + plots):
            figure, truth = draw(seed)
            suffixes = ("svg" if seed % 4 == 0 else "pdf", "jpg" if seed % 3 == 0 else "png")
            for count, suffix in zip(counts.values(), suffixes, strict=True):
                path = Path(folder) / f"{seed}.{suffix}"
                figure.savefig(path, dpi=100 + 50 * (seed % 2))
                kind, said = outcome(path, truth)
                count[kind] += 1
                if said and first != FIRST_SEED:
                    print(path.name, kind, *said, sep="\n  ", flush=True)
            plt.close(figure)
    print(f"| Files | {' | '.join(name.capitalize() for name in OUTCOMES)} |\n{'|---' * 5}|")
    for kind, count in counts.items():
        print(f"| {plots} {kind} | {' | '.join(str(count[name]) for name in OUTCOMES)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
