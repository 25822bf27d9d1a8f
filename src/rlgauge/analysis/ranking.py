"""Algorithms in order of their speed-up, and which of them cannot be told from the best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rlgauge.analysis.compare import Ratio
from rlgauge.analysis.series import Series
from rlgauge.analysis.speedup import ALPHA, SpeedUp, speed_up_of

_MOST_ROUNDS = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Rank:
    """One algorithm's place.

    Attributes:
        ratio: Its speed-up over the best, so at most 1. The interval allows for the number of
            comparisons; it is over seeds or, between single runs, over tasks.
        tied_with_best: That interval holds 1, or there is none.
        speed_up: All that is known of it against the best; None for the best itself.
    """

    algorithm: str
    rank: int
    ratio: Ratio
    tied_with_best: bool
    speed_up: SpeedUp | None


def rank_series(by_algorithm: Mapping[str, Sequence[Series]], seed: int = 0) -> list[Rank]:
    """Best first. Each algorithm has a series for the same tasks, in the same order.

    The best is picked by looking at the data, so any pair could have been the one that is tested:
    the level is Bonferroni's over all pairs. Only those with a leader are worked out, so that time
    grows with the number of algorithms and not with its square.
    """
    alpha = ALPHA / math.comb(len(by_algorithm), 2)

    def against(name: str, leader: str) -> SpeedUp:
        pairs = list(zip(by_algorithm[name], by_algorithm[leader], strict=True))
        return speed_up_of(pairs, alpha=alpha, seed=seed, each_task=False)

    leader, *others = sorted(by_algorithm)
    for name in others:
        leader = name if _order(against(name, leader)) > (1, 0) else leader
    # Speed-ups of curves that differ in shape need not be transitive.
    for _ in range(_MOST_ROUNDS):
        best = leader
        found = [against(name, best) for name in sorted(by_algorithm) if name != best]
        found.sort(key=_order, reverse=True)
        if _order(found[0]) <= (1, 0):
            break
        leader = found[0].algorithm
    ranks = [Rank(algorithm=best, rank=1, ratio=Ratio(1, 1, 1), tied_with_best=True, speed_up=None)]
    for place, item in enumerate(found, 2):
        ratio = item.ratio
        if item.p is None:
            ratio = Ratio(
                ratio.value, item.task_low, item.task_high, ratio.bound_low, ratio.bound_high
            )
        is_behind = (ratio.high or math.inf) < 1
        ranks.append(
            Rank(
                algorithm=item.algorithm,
                rank=place,
                ratio=ratio,
                tied_with_best=not is_behind,
                speed_up=item,
            )
        )
    return ranks


def _order(item: SpeedUp) -> tuple[float, float]:
    """Equal bounds are told apart by the lead that is left."""
    return item.ratio.known or 1, item.lead
