"""All that a results section reports: speed-ups, final scores, and samples to a score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rlgauge.analysis.cautions import speed_up_cautions
from rlgauge.analysis.lineup import Lineup, no_shared_task
from rlgauge.analysis.measure import Measurement, Method, measure_series
from rlgauge.analysis.pairing import match_all, match_runs
from rlgauge.analysis.ranking import Rank, rank_series
from rlgauge.analysis.scores.report import ScoreReport, report_scores
from rlgauge.analysis.scores.summary import Resampling
from rlgauge.analysis.series import Series
from rlgauge.analysis.speedup import SpeedUp, is_long, speed_up_of
from rlgauge.model.curves import group_curves
from rlgauge.model.diagnostics import Diagnostic, serious, warning
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.stats.crossing import monotone_fit
from rlgauge.suites.benchmark import AGGREGATES

LEVEL_SHARE = 0.75
"""Unless the user names a score, it lies this far from the worst start to the best end."""


class Target(NamedTuple):
    """The score that the user named, raw or in percent of each task's scale."""

    score: float
    in_percent: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """What was found.

    Attributes:
        speed_ups: Ours against each baseline, on the tasks that the two share; the closest first,
            but those with few of our tasks last.
        ranks: In their place, where no algorithm is the user's.
        finals: None for curves that are aggregates already.
        apart: Ours against each baseline that stops early, at the budget that the two share.
        aggregates: Each algorithm's curve over the shared tasks, if those can be pooled.
        crossings: By task, and last for the aggregate.
    """

    lineup: Lineup
    method: Method
    target: Target | None
    speed_ups: Sequence[SpeedUp]
    ranks: Sequence[Rank]
    finals: ScoreReport | None
    apart: Sequence[ScoreReport]
    aggregates: list[Series]
    crossings: Mapping[str, Sequence[Measurement]]
    diagnostics: Sequence[Diagnostic]

    @property
    def compared(self) -> Sequence[SpeedUp]:
        """The speed-ups, or those behind the ranking."""
        return self.speed_ups or [rank.speed_up for rank in self.ranks if rank.speed_up]


def find(lineup: Lineup, method: Method, target: Target | None, same_log: bool) -> Findings:
    """Compare the algorithms in every way that their runs allow. `same_log` is as in `pairing`."""
    said: list[Diagnostic] = []
    if absent := [name for name in lineup.runs.algorithms if name not in lineup.tasks_of]:
        if len(lineup.tasks_of) == 1:
            every = {name: list(tasks) for name, tasks in group_curves(lineup.runs).items()}
            raise no_shared_task(every)
        text = f"left out, with none of the tasks of {lineup.ours}"
        said.append(warning("no-shared-task", text).about(*absent))
    finals = _finals(lineup, method)
    aggregates = lineup.aggregates(finals.followed) if finals and lineup.can_pool else []
    panels = {task: list(series.values()) for task, series in lineup.by_task.items()}
    panels |= {aggregates[0].task: aggregates} if aggregates else {}
    levels = {task: _level(lineup, series, target) for task, series in panels.items()}
    if target and panels and set(levels.values()) == {None}:
        remedy = f"Give a raw score, or their scales with {option('benchmark', 'FILE.toml')}."
        raise InputError(
            "these tasks have no scale to take a percentage of", remedy, option("score")
        )
    speed_ups = _speed_ups(lineup, method, same_log, said)
    ranks = [] if lineup.ours else _ranks(lineup, method, said)
    said += lineup.pooling_diagnostics()
    said += speed_up_cautions(speed_ups or [rank.speed_up for rank in ranks if rank.speed_up])
    for item in said:
        if item.code == "wrong-way":  # every claim would be the reverse of the truth
            raise InputError(f"{item.text}, so it is unclear which score is better", item.remedy)
    said += (item for panel in panels.values() for series in panel for item in series.diagnostics)
    return Findings(
        lineup=lineup,
        method=method,
        target=target,
        speed_ups=speed_ups,
        ranks=ranks,
        finals=finals,
        apart=[
            _apart(lineup, name, finals)
            for name in lineup.short
            if finals and {*lineup.shared} & {*lineup.tasks_of[name]}
        ],
        aggregates=aggregates,
        crossings={
            task: [measure_series(series, [level], method)[0] for series in panels[task]]
            for task, level in levels.items()
            if level is not None
        },
        diagnostics=[*said, *(finals.diagnostics if finals else ())],
    )


def _finals(lineup: Lineup, method: Method) -> ScoreReport | None:
    if lineup.shared[0] in AGGREGATES:
        return None
    scope = lineup.scope
    # On a bounded scale no task is an outlier, and the IQM of a good agent sits at the top.
    is_bounded = scope.shared_scale(lineup.shared) and not lineup.table
    return report_scores(
        lineup.common_runs,
        scope,
        against=[name for name in lineup.pooled if name != lineup.ours] if lineup.ours else (),
        aggregate=scope.aggregate or ("mean" if is_bounded else None),
        how=Resampling(method.seed, method.reps),
        audit=False,
    )


def _apart(lineup: Lineup, name: str, finals: ScoreReport) -> ScoreReport:
    """On the scale of the common table, and by its aggregate."""
    runs = lineup.runs_of([lineup.ours or "", name], lineup.shared)
    scope = replace(lineup.scope, reference=lineup.table or lineup.scope.reference)
    return report_scores(
        runs, scope, against=[name], aggregate=finals.followed, how=finals.how, audit=False
    )


def _speed_ups(
    lineup: Lineup, method: Method, same_log: bool, said: list[Diagnostic]
) -> list[SpeedUp]:
    others = [name for name in lineup.curved if name != lineup.ours]
    if lineup.ours not in lineup.curved or not others:
        return []
    ours, theirs = (lineup.runs_of(names, lineup.tasks) for names in ([lineup.ours], others))
    found = []
    for match in match_runs(ours, theirs, lineup.scope, same_log=same_log, by_task=True):
        said += (item for item in match.diagnostics if item.code != "tasks-not-shared")
        pairs = [(a, b.series) for a, b in match.pairs if b.series]
        if any(is_long(a) and is_long(b) for a, b in pairs):
            found.append(speed_up_of(pairs, seed=method.seed))
        elif pairs:
            text = "no speed-up, with too few evaluations"
            said.append(serious("too-short", text).about(pairs[0][1].algorithm))
    found.sort(key=lambda item: (item.ratio.known or math.inf, item.lead))
    return sorted(found, key=lambda item: item.against in lineup.sparse)


def _ranks(lineup: Lineup, method: Method, said: list[Diagnostic]) -> list[Rank]:
    names = [name for name in lineup.pooled if name in lineup.curved]
    if len(names) < 2:
        return []
    selected, remarks = match_all(lineup.runs_of(names, lineup.tasks), lineup.scope)
    said += (item for item in remarks if item.code != "tasks-not-shared")
    if all(any(map(is_long, own)) for own in selected.values()):
        return rank_series(selected, method.seed)
    said.append(serious("too-short", "There is no ranking, with too few evaluations"))
    return []


def _level(lineup: Lineup, panel: Sequence[Series], target: Target | None) -> float | None:
    """The score to reach on one task or on the aggregate; None if there is no such score."""
    first, sign = panel[0], panel[0].sign
    if target is None:
        fits = [monotone_fit(sign * series.score)[0] for series in panel]
        start, end = min(fit[0] for fit in fits), max(fit[-1] for fit in fits)
        if end <= start:
            return None
        decimals = 1 - math.floor(math.log10(end - start) - 0.01)
        return sign * round(float(start + LEVEL_SHARE * (end - start)), decimals)
    is_pooled = len(first.blocks) > 1
    if first.reference:
        return target.score if target.in_percent or not is_pooled else None
    if not target.in_percent:
        return target.score
    table, task = lineup.scope.own_table(first.protocol), first.curves[0].task
    if not table or task not in table.scores:
        return None
    low, high = table.scores[task]
    return low + target.score / 100 * abs(high - low)


def fewest(measurements: Sequence[Measurement]) -> set[str]:
    """Who needs the fewest samples, and whose interval overlaps theirs. Nobody, if alone."""
    reached = [item for item in measurements if item.crossing.samples]
    if len(measurements) < 2 or not reached:
        return set()
    best = min((item.crossing for item in reached), key=lambda crossing: crossing.samples or 0)
    has_interval = best.low is not None or best.high is not None
    most = (best.high or np.inf) if has_interval else best.samples or 0
    return {
        item.series.algorithm
        for item in reached
        if (item.crossing.samples or 0 if item.crossing.low is None else item.crossing.low) <= most
    }
