"""Phrases that several paragraphs share."""

import math
from collections.abc import Iterable, Sequence

from rlgauge.analysis.lineup import Lineup
from rlgauge.analysis.series import Series
from rlgauge.analysis.speedup import SpeedUp
from rlgauge.analysis.writeup import Findings
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, format_count
from rlgauge.model.units import Unit
from rlgauge.readers.names import UNNAMED
from rlgauge.suites.benchmark import AGGREGATES
from rlgauge.views.lineup import range_of, task_noun, unit_noun

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def joined(items: Iterable[str], most: int = 8) -> str:
    """`a`, `a and b`, `a, b and c`; and past `most`, `a, b and 7 others`."""
    names = list(items)
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def tasks_text(lineup: Lineup, tasks: Sequence[str]) -> str:
    """`50 tasks`, or the only one's name."""
    if len(tasks) > 1:
        return counted(len(tasks), task_noun(lineup.scope))
    if tasks[0] in AGGREGATES:
        return f"the {tasks[0]} score"
    return "one task" if tasks[0] == UNNAMED else tasks[0]


def cost_noun(found: Findings) -> str:
    """What the speed-ups save: `frames`, or `samples` where the tasks differ in that."""
    units = {ours.unit for item in found.compared for ours, _ in item.pairs}
    return unit_noun(units.pop()) if len(units) == 1 else "samples"


def efficiency_words(found: Findings) -> tuple[str, str]:
    """`sample-efficient` and `sample efficiency`, unless the cost is time or computation."""
    if cost_noun(found) in map(unit_noun, (Unit.SECONDS, Unit.TIME, Unit.UPDATES)):
        return f"efficient in {cost_noun(found)}", f"efficiency in {cost_noun(found)}"
    return "sample-efficient", "sample efficiency"


def series_of(items: Sequence[SpeedUp]) -> list[Series]:
    """Each algorithm's series on each task, once."""
    sides = (series for item in items for pair in item.pairs for series in pair)
    return list({(series.algorithm, series.task): series for series in sides}.values())


def budget_text(everyone: Sequence[Series]) -> str:
    """`1M frames`, or `500k to 1M frames`."""
    alike = grouped(everyone, lambda series: unit_noun(series.unit)).items()
    return " or ".join(
        f"{range_of((s.x[-1] for s in own), format_count)} {noun}" for noun, own in alike
    )


def ratio_text(ratio: float) -> str:
    """`4.00`, `12.6`, `0.25`, `0.031`."""
    if math.isinf(ratio):
        return "∞"
    return f"{ratio:.{1 if ratio >= 9.995 else 2 if ratio >= 0.0995 else 3}f}"


def in_words(count: int, noun: str) -> str:
    """`one run`, `two runs`, `12 runs`."""
    number, _, rest = counted(count, noun).partition(" ")
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else number} {rest}"


def has(names: Sequence[str]) -> str:
    """`a has`, `a and b have`."""
    return f"{joined(names)} {'has' if len(names) == 1 else 'have'}"
