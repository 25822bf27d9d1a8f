"""How far a record may fall in the coming months, judged by how far records fell before.

Lines through the records forecast worse than the standing record does, so nothing here fits one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlgauge.stats.arrays import Floats

SHARE = 0.9
FIRST_PAPER = 5
FEWEST_PAPERS = 7
_STEP_MONTHS = 3


@dataclass(frozen=True)
class Field:
    """One benchmark's papers.

    Attributes:
        months: Their dates, in order.
        costs: log2 of the samples needed, shaped (pairs, papers); infinite where there is none.
    """

    months: Floats
    costs: Floats

    def gains(self, start: float, months: float) -> Floats:
        """The doublings that each record gained after `start`, on pairs reached twice by then."""
        known = self.costs[:, self.months <= start]
        is_ready = np.isfinite(known).sum(axis=1) >= 2
        later = self.costs[is_ready][:, self.months <= start + months]
        gained: Floats = known[is_ready].min(axis=1) - later.min(axis=1)
        return gained


def gain_limit(fields: Sequence[Field], months: float, now: float) -> float | None:
    """The gain, in doublings, that 90% of past spells of so many months did not exceed.

    Spells start every three months from a benchmark's fifth paper, and end by its last paper
    before `now`. Each weighs the same, however many pairs it has. None if there is no spell.
    """
    spells = []
    for field in fields:
        known = field.months[field.months <= now]
        if len(known) >= FIRST_PAPER:
            starts = np.arange(known[FIRST_PAPER - 1], known[-1] - months + 1e-9, _STEP_MONTHS)
            spells += [gains for start in starts if (gains := field.gains(start, months)).size]
    if not spells:
        return None
    weights = np.concatenate([np.full(gains.size, 1 / gains.size) for gains in spells])
    return float(np.quantile(np.concatenate(spells), SHARE, weights=weights, method="inverted_cdf"))


def back_test(fields: Sequence[Field], months: float, origins: Sequence[float]) -> list[float]:
    """For each origin and benchmark, the share of records that kept within the limit of that day.

    A benchmark needs seven papers by the origin, and one after the months that followed.
    """
    held = []
    for origin in origins:
        limit = gain_limit(fields, months, origin)
        for field in fields:
            is_ready = np.count_nonzero(field.months <= origin) >= FEWEST_PAPERS
            if limit is not None and is_ready and origin + months <= field.months[-1]:
                gains = field.gains(origin, months)
                held += [float(np.mean(gains <= limit))] if gains.size else []
    return held
