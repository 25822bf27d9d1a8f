"""Read every figure in the data folder, and print the table of docs/figures.md.

Name parts of paths to read only those figures and list each disagreement.
"""

import csv
import re
import sys
from pathlib import Path

import numpy as np
from harness import DATA

import rlgauge
from rlgauge.figures.bitmap.tracing import PALE_SHADE
from rlgauge.figures.naming import UNNAMED
from rlgauge.figures.read import figure_and_recipe, read_page
from rlgauge.stats.crossing import first_crossing
from rlgauge.suites.tasks import parse_task

FIGURES = DATA / "figures"
RECIPES = Path(rlgauge.__file__).parent / "catalog" / "recipes"

# The curves in each panel, model-counted from the pictures. Level lines and single runs drawn
# faintly are not counted.
CURVES = {
    "cleanrl_insets/figure.svg": [2, 2],
    "dqn_zoo_summary/figure.svg": [7],
    "spinningup_halfcheetah/figure.svg": [5],
    "pgfplots_drqv2_tasks/figure.pdf": [3],
    "ppo_fig3/figure.pdf": [6] * 7,
    "td3_fig5/figure.pdf": [7, 7, 7, 7, 6, 7, 7],
    "papers/atari/data_efficient_rainbow_fig3.pdf": [2],
    "papers/atari/iqn_fig4.pdf": [5, 5],
    "papers/atari/prioritized_replay_fig4.pdf": [4, 4],
    "papers/atari/qr_dqn_fig4.pdf": [6],
    "papers/atari/r2d2_fig9.pdf": [5],
    "papers/atari/rainbow_fig1.pdf": [8],
    "papers/dmc/slac_v1.pdf": [4] * 4,
    "papers/dmc/slac_v2.pdf": [5] * 4,
    "papers/dmc/slac_v4.pdf": [6] * 4,
    "papers/gym/mbpo_fig2.pdf": [6, 6, 5, 6, 6, 5],
    "papers/gym/slac_gym_2019-06.pdf": [3] * 4,
    "papers/gym/slac_gym_2019-08.pdf": [3] * 4,
    "papers/gym/tqc_curves.pdf": [4] * 5,
    "drq_planet_bench/figure.png": [6, 5, 6, 6, 5, 6],
    "rainbow_fig1/figure.png": [8],
    "rllib_pong_screenshot/figure.png": [3, 3],
    "sac_ae/figure.png": [4, 5, 5, 5, 4, 5],
    "sac_fig1/figure.png": [5] * 6,
    "tianshou_halfcheetah/figure.png": [3],
    "wandb_groups/figure.png": [6] * 3,
    "papers/atari/bbf_fig12.png": [5],
    "papers/atari/bbf_steps_to_human.png": [],
    "papers/atari/laser_fig1.png": [5],
    "papers/atari/noisynet_fig2_dqn.png": [2],
    "papers/atari/noisynet_fig2_dueling.png": [2],
    "papers/atari/pqn_median.png": [1],
    "papers/dmc/curl_fig8.png": [2] * 16,
    "papers/dmc/efficientzero_v2.png": [4] * 20,
    "papers/dmc/planet_early.png": [3] * 6,
    "papers/dmc/rad.png": [3] * 15,
    "papers/gym/capg_humanoid.png": [2],
    "papers/gym/crossq_fig5.png": [6] * 6,
    "papers/gym/poplin_curves.png": [8] * 4,
    "papers/gym/qprop_fig2.png": [4, 6],
    "papers/gym/qprop_fig3.png": [6, 3],
    "papers/gym/redq_fig1.png": [3] * 4,
    "papers/gym/steve_fig3.png": [3] * 4,
}
# Where the data or the earlier readings call something by another name than the figure does.
SERIES_NAMES = {
    "CNN_Adapted": "CNN Multi Frame",
    "CNN_Single_Frame_Adapted": "CNN Single Frame",
    "ResNet_Adapted": "ResNet18 Multi Frame",
    "ResNet_Single_Frame_Adapted": "ResNet18 Single Frame",
    "Swin_Single_Frame_Adapted_LoRA": "Swin Single Frame LoRA",
    "Swin_Single_Frame_Adapted_lrl--": "Swin Single Frame",
    "32": "32 workers",
}
PANEL_NUMBERS = {
    ("qprop_fig2", "HalfCheetah"): 2,
    ("qprop_fig3", "HalfCheetah"): 1,
    ("qprop_fig3", "Humanoid"): 2,
    ("poplin_curves", "HalfCheetah"): 1,
    ("rllib_pong_screenshot", "episode_reward_mean"): 1,
    ("iqn_fig4", None): 2,
}
# What takes a figure's x and y to the units of the earlier readings.
FACTORS = {
    "qprop_fig2": (1000, 1),
    "qprop_fig3": (1000, 1),
    "planet_early": (1000, 1),
    "data_efficient_rainbow_fig3": (4, 100),
}


def short_name(path):
    return path.parent.name if path.stem == "figure" else path.stem


def plain(name):
    return re.sub(r"\(.*?\)|HalfCheetah-v3_|[\W_]", "", name).lower()


def find(reading, task, name):
    """The panel and series that the data calls so."""
    panels = [panel for panel in reading.panels if panel.series]
    number = PANEL_NUMBERS.get((short_name(reading.path), task))
    for panel in panels:
        same = task and parse_task(panel.name).task == parse_task(task).task
        if panel.number == number or same or (len(reading.panels) == 1 or not (task or number)):
            for series in panel.series:
                if plain(series.name) == plain(SERIES_NAMES.get(name, name)):
                    return panel, series
    return None, None


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def median_error(reading):
    """Against the data behind the figure, in percent of the y range, over all its points."""
    truth = reading.path.with_name("truth.csv")
    if not truth.exists():
        return None
    curves = {}
    for row in rows_of(truth):
        if y := row.get("y_drawn", row["y"]):
            curves.setdefault((row["panel"], row["series"]), []).append((float(row["x"]), float(y)))
    errors = []
    for (task, name), points in curves.items():
        panel, series = find(reading, task, name)
        x, y = np.array(points).T
        if series is None:
            errors += [np.inf] * len(x)
            continue
        span = np.ptp(panel.scales[1].values(panel.frame.span(1)))
        drawn = (x >= series.x[0]) & (x <= series.x[-1])
        errors += list(np.abs(np.interp(x, series.x, series.y) - y)[drawn] / span)
    return 100 * float(np.median(errors))


def earlier_crossings(path):
    for table in FIGURES.glob("papers/*/readings.csv"):
        for row in rows_of(table):
            named = table.parent / row["figure"]
            own = named.resolve() == path.resolve() or row["figure"] == short_name(path)
            count = "frames" if "frames" in row else "steps"
            if own and row["status"] == "reached" and row[count]:
                low, high = (row[f"{count}_{end}"] for end in ("low", "high"))
                yield row, float(low or 0), float(high or "inf"), float(row[count])


def agreement(reading, verbose):
    """How many earlier crossings are met within both reading errors, and how many there are."""
    x_factor, y_factor = FACTORS.get(short_name(reading.path), (1, 1))
    met = total = 0
    for row, low, high, earlier in earlier_crossings(reading.path):
        total += 1
        series, ours = find(reading, row.get("task"), row["series"])[1], "no such curve"
        if series:
            error, level = series.precision, float(row["level"]) / y_factor
            early, at, late = (
                first_crossing(series.x, series.y[None], level + shift * error.score)[0]
                for shift in (-1, 0, 1)
            )
            early = 0 if early <= series.x[0] else early * (1 - error.x_fraction) - error.x
            late = late * (1 + error.x_fraction) + error.x
            if early * x_factor <= high and late * x_factor >= low:
                met += 1
                continue
            ours = f"{at * x_factor:.4g}"
        if verbose:
            print(f"  {row.get('task')} {row['series']} {row['level']}: {ours}, was {earlier:.4g}")
    return met, total


def judge(path, expected, recipe, verbose):
    """Whether the reading is good, and its cells."""
    reading = read_page(*figure_and_recipe(path, recipe))
    found = [len(panel.series) for panel in reading.panels if panel.series]
    error = median_error(reading)
    met, total = agreement(reading, verbose)
    doubted = any(said.code in (UNNAMED, PALE_SHADE.code) for said in reading.diagnostics)
    good = (
        len(found) == len(expected)
        and np.abs(np.subtract(found, expected)).sum() <= 0.1 * sum(expected)
        and not doubted
        and (error is None or error < (1.5 if path.suffix == ".png" else 0.2))
        and met >= 0.8 * total
    )
    if verbose:
        print(f"  curves {found}, expected {expected}; doubted: {doubted}")
    cells = [
        f"{len(found)} of {len(expected)}",
        f"{sum(found)} of {sum(expected)}",
        "" if error is None else "under 0.001%" if error < 0.001 else f"{error:.2g}%",
        f"{met} of {total}" if total else "",
    ]
    return ("refused" if not found else "no help" if good else "in part"), cells


def main(parts):
    print("| Figure | Read | Panels | Curves | Median error | Crossings met |")
    print("|---|---|---|---|---|---|")
    outcomes = {"vector": [], "bitmap": []}
    for name, expected in CURVES.items():
        if parts and not any(part in name for part in parts):
            continue
        path = FIGURES / name
        outcome, cells = judge(path, expected, None, bool(parts))
        recipe = RECIPES / f"{short_name(path)}.toml"
        if outcome != "no help" and recipe.exists():
            helped, better = judge(path, expected, recipe, bool(parts))
            if helped == "no help":
                outcome, cells = "with a recipe", better
        outcomes["bitmap" if path.suffix == ".png" else "vector"].append(outcome)
        print(f"| {short_name(path)}{path.suffix} | {outcome} | {' | '.join(cells)} |", flush=True)
    for kind, found in filter(lambda item: item[1], outcomes.items()):
        counts = ", ".join(f"{found.count(o)} {o}" for o in dict.fromkeys(sorted(found)))
        print(f"\nOf {len(found)} {kind} figures: {counts}.")


if __name__ == "__main__":
    main(sys.argv[1:])
