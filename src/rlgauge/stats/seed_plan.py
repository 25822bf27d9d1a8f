"""Adding seeds until a comparison is decided, without fooling oneself by looking often."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

LOOKS = {3: 0.005, 5: 0.01, 7: 0.01, 10: 0.025}
"""Look at these many seeds, and stop if p is below these. They add up to 5%."""

_Z_FOR_POWER = 1.96 + 0.84  # a two-sided 5% test that finds the difference 4 times in 5
_MOST_SEEDS = 1000

Ends = tuple[float | None, float | None]


@dataclass(frozen=True, kw_only=True)
class SeedPlan:
    """What to run next. Seeds are counted for each task and side.

    Attributes:
        seeds: How many there are.
        add: How many more to run before the next look; 0 after the last.
        looks: The looks that remain, as (seeds, the p below which to stop).
        stop_below: The p that would have stopped the last look; None before the first.
        interval: The interval at that look's level, for a result that was reached in steps.
        seeds_for_power: What a fresh experiment needs to find a difference as large as the one
            seen, 4 times in 5; None if that is unknown, or past 1,000.
    """

    seeds: int
    add: int
    looks: tuple[tuple[int, float], ...]
    stop_below: float | None
    interval: Ends
    seeds_for_power: int | None


def plan_seeds(
    counts: Sequence[int], p: float, z: float | None, interval_at: Callable[[float], Ends]
) -> SeedPlan | None:
    """The plan, or None if `p` is low enough to stop or there are no runs to add to.

    Args:
        counts: The seeds on each task, for the sides whose runs are at hand.
        z: The difference in standard errors, if more seeds would shrink all of that error.
        interval_at: The interval, given its `alpha`.
    """
    seeds = min(counts, default=0)
    level = LOOKS.get(max((look for look in LOOKS if look <= seeds), default=0))
    if not seeds or p < (level or min(LOOKS.values())):
        return None
    looks = tuple((look, below) for look, below in LOOKS.items() if look > seeds)
    needed = seeds * (_Z_FOR_POWER / z) ** 2 if z and z > 1e-6 else math.inf
    return SeedPlan(
        seeds=seeds,
        add=looks[0][0] - seeds if looks else 0,
        looks=looks,
        stop_below=level,
        interval=interval_at(level) if level else (None, None),
        seeds_for_power=max(math.ceil(needed), seeds + 1) if needed <= _MOST_SEEDS else None,
    )
