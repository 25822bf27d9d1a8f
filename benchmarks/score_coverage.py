"""How often the intervals of `scores` hold the truth, and how often its test errs.

Experiments of 3, 5 and 10 runs a game are drawn from the 100 real runs of SPR and of DrQ on each
of 26 games, which serve as the truth. Without the data folder, two log-normal suites stand in.
"""

import json

import numpy as np
from harness import DATA

from rlgauge.stats import improvement, significance
from rlgauge.stats.aggregates import AGGREGATES, aggregate_of
from rlgauge.stats.stratified import Sample, estimate_aggregates
from rlgauge.suites.references import choose_reference
from rlgauge.suites.tasks import parse_task

EXPERIMENTS = 1000
REPS = 500
INTERVALS = ("t", "percentile")
NAMES = list(AGGREGATES)


def populations(generator: np.random.Generator) -> list[np.ndarray]:
    """Two algorithms, each as games by runs."""
    folder = DATA / "atari" / "atari100k" / "iris"
    if not folder.is_dir():
        print("no data folder: simulated scores")
        return list(
            generator.lognormal(3.7, 1, (26, 1)) * generator.lognormal(0, 0.4, (2, 26, 100))
        )
    table = choose_reference(None)
    files = [json.loads((folder / name).read_text()) for name in ("SPR.json", "DrQ(eps).json")]
    return [
        np.array([table.normalise(parse_task(g).task, np.array(file[g])) for g in sorted(file)])
        for file in files
    ]


def main() -> None:
    generator = np.random.default_rng(0)
    pools = populations(generator)
    truths = [{name: aggregate_of(name, list(pool)) for name in NAMES} for pool in pools]
    chance = improvement.probability_of_improvement(*(Sample(list(p)) for p in pools), 1, generator)
    print(f"{'percent of experiments':<28}{''.join(f'{n:>16}' for n in (*NAMES, 'improvement'))}")
    for runs in (3, 5, 10):
        held = {kind: [] for kind in INTERVALS}
        rejected = []
        for experiment in range(EXPERIMENTS):
            own = experiment % 2
            first, second, twin = (
                Sample([generator.choice(game, runs) for game in pool])
                for pool in (*pools, pools[own])
            )
            ours, again = (
                estimate_aggregates(sample, NAMES, REPS, generator)
                for sample in ((first, second)[own], twin)
            )
            better = improvement.probability_of_improvement(first, second, REPS, generator)
            for kind in INTERVALS:
                cases = [(ours[name].interval(kind), truths[own][name]) for name in NAMES]
                cases += [(improvement.probability_interval(better, 26 * runs, kind), chance.value)]
                held[kind].append([low <= truth <= high for (low, high), truth in cases])
            gaps = (significance.difference(ours[name], again[name]) for name in NAMES)
            rejected.append([significance.p_value(gap) < significance.ALPHA for gap in gaps])
        rows = {f"{kind} covers": hits for kind, hits in held.items()} | {"false alarms": rejected}
        for label, hits in rows.items():
            shares = "".join(f"{100 * share:>16.1f}" for share in np.mean(hits, axis=0))
            print(f"{f'{runs} runs, {label}':<28}{shares}", flush=True)


if __name__ == "__main__":
    main()
