"""How much seeds usually differ: what stands in where only a mean, a figure or one run is known.

The figures are for one run, over the public runs that `benchmarks/interval_coverage.py` reads.
"""

SPEED_SD = 0.35  # of the log of the samples needed to get half-way
LEVEL_SD = 0.15  # of the final score, as a share of the rise
AREA_SD = 0.10  # of the mean score on log samples, as a share of the rise
FREEDOM = 8.0  # tasks differ in their spread, so the tails are heavier than a normal's

_UNSTATED_RUNS = 3  # the fewest that papers commonly average
# A median rests on the few tasks near its middle, and gains little from the others.
_TASKS_POWER = 0.2


def effective_runs(seeds: int | None, tasks: int | None) -> float:
    """How many runs on one task would give a mean as steady as one with these seeds a task."""
    return (seeds or _UNSTATED_RUNS) * float((tasks or 1) ** _TASKS_POWER)
