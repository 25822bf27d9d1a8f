"""A paper's baselines against the same algorithms as the record has them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rlgauge.analysis.averaging import make_series
from rlgauge.analysis.compare import Ratio
from rlgauge.analysis.review.contests import series_of
from rlgauge.analysis.review.figures import Figure
from rlgauge.analysis.series import Series
from rlgauge.analysis.speedup import speed_up_of
from rlgauge.catalog.entry import Entry, called
from rlgauge.catalog.record import Record
from rlgauge.figures import labels
from rlgauge.figures.digitized import DigitizedPanel
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.suites.benchmark import Benchmark
from rlgauge.suites.suites import get_benchmark
from rlgauge.suites.tasks import parse_task

Finding = Literal["weaker", "in line", "stronger", "mixed", "another setting", "unit unknown"]

# A baseline differs from the record if it needs this many times the samples, or this many fewer.
_FACTOR = 1.5
_LAST_SHARE = 0.1
# A caption with such words may not show the task that the record has.
_OTHER_SETTING = (
    r"horizon|episode length|truncat|modified|nois[ey]|sparse|delay|offline|distract|randomi[sz]"
    r"|perturb|partial(?:ly)? observ|transfer"
)


@dataclass(frozen=True, eq=False)
class BaselineCheck:
    """One baseline on one task.

    Attributes:
        budget: The frames that both curves reach; the scores are means over its last tenth.
        ratio: How many times fewer frames the paper's baseline needs than the record's.
        versions: Of the task, in the paper and in the record.
    """

    figure: Figure
    task: str
    name: str
    entry: Entry
    finding: Finding
    budget: float | None = None
    score: float | None = None
    record_score: float | None = None
    ratio: Ratio = Ratio()  # noqa: RUF009 (frozen)
    versions: tuple[str | None, str | None] = (None, None)


def _counts_frames(panel: DigitizedPanel, suite: Benchmark) -> bool:
    """Where an action lasts one frame, steps are frames. Elsewhere papers mean either."""
    if panel.unit == Unit.FRAMES:
        return True
    steps = panel.unit == Unit.AGENT_STEPS or (
        panel.unit == Unit.AS_LOGGED and labels.counts_samples(panel.labels[0])
    )
    return steps and suite.frames_per_step == 1 and not suite.repeats_actions


def _late_score(series: Series, budget: float) -> float:
    x = np.linspace((1 - _LAST_SHARE) * budget, budget, 50)
    return float(np.interp(x, series.x, series.score).mean())


def _finding(ratio: Ratio, score: float, record_score: float) -> Finding:
    least, most = ratio.value or ratio.bound_low, ratio.value or ratio.bound_high
    if most and most < 1 / _FACTOR and (ratio.high or most) < 1 and score < record_score:
        return "weaker"
    if least and least > _FACTOR and (ratio.low or least) > 1 and score > record_score:
        return "stronger"
    return "in line" if 1 / _FACTOR <= (ratio.known or 1) <= _FACTOR else "mixed"


def _compared(check: BaselineCheck, ours: Series, theirs: Series) -> BaselineCheck | None:
    budget = float(min(ours.x[-1], theirs.x[-1]))
    if budget < 2 * max(float(side.x[side.x > 0][0]) for side in (ours, theirs)):
        return None
    try:
        ratio = speed_up_of([(ours, theirs)]).ratio
    except InputError:
        return None
    score, record_score = _late_score(ours, budget), _late_score(theirs, budget)
    is_other = re.search(_OTHER_SETTING, check.figure.caption, re.IGNORECASE)
    finding = "another setting" if is_other else _finding(ratio, score, record_score)
    return replace(
        check, finding=finding, budget=budget, score=score, record_score=record_score, ratio=ratio
    )


def baseline_checks(
    figure: Figure, own: Collection[str], record: Record
) -> Iterator[BaselineCheck]:
    """Each other line whose name and task the record has a curve of."""
    known = {entry: entry.names for entry in record.entries}
    for panel in figure.scored:
        named = parse_task(panel.aggregate or panel.title or panel.labels[1])
        rescaled = re.search(r"normali|%|success", panel.labels[1], re.I) and not panel.aggregate
        if (
            rescaled
            or panel.unit in (Unit.TIME, Unit.EPISODES)
            or not (named.suite or panel.aggregate)
        ):
            continue
        for name, ours in series_of(panel, named.task).items():
            plain = re.sub(r"(?i) ?\((?:baseline|[^()]*\d{4})\)| ?\[\d+\]", "", name)
            for entry in called(plain, known) if name not in own else ():
                suite = get_benchmark(entry.benchmark)
                curve = next((c for c in entry.curves() if c.task == named.task), None)
                if curve is None or not (panel.aggregate or named.family == suite.family):
                    continue
                versions = named.env_version, curve.protocol.env_version
                check = BaselineCheck(
                    figure, figure.task_of(panel), name, entry, "unit unknown", versions=versions
                )
                if not _counts_frames(panel, suite):
                    yield check
                elif compared := _compared(
                    check, replace(ours, unit=Unit.FRAMES), make_series([curve])
                ):
                    yield compared
