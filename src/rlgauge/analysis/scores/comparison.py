"""One algorithm against another, on the tasks that both have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlgauge.analysis.scores.budgets import budgets_differ
from rlgauge.analysis.scores.finals import Scores
from rlgauge.analysis.scores.stated import AS_GIVEN
from rlgauge.analysis.scores.summary import GAP, Resampling, Standing, Value, aggregate_names
from rlgauge.model.diagnostics import Diagnostic, serious
from rlgauge.model.protocol import Verdict
from rlgauge.protocols.verdict import judge
from rlgauge.stats import improvement, significance
from rlgauge.stats.aggregates import AGGREGATES
from rlgauge.stats.significance import ALPHA
from rlgauge.stats.stratified import Resampled, Sample


def better_sign(aggregate: str, scores: Scores) -> int:
    """+1 where more is better."""
    return -1 if aggregate == GAP else scores.sign


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """Ours against theirs.

    Attributes:
        values: The leading aggregate of each side on these tasks.
        difference: Ours minus theirs, with the interval that agrees with `p_value`.
        corrected: The same with the wider interval that agrees with `p_holm`.
        in_mean: The corrected difference in the mean, which sees every task.
        probability: That a run of ours beats a run of theirs on a random task.
        test: `runs` asks whether new seeds would agree. Without runs on both sides, `tasks` asks
            whether ours wins more tasks than a coin would.
        p_holm: The p-value after Holm's correction for all the comparisons made.
        runs_needed: Runs per task, on each side, to find this difference 80% of the time.
        improvement: For each task, the Dueling paper's measure, in percent.
    """

    ours: Scores
    theirs: Scores
    tasks: Sequence[str]
    values: tuple[float, float]
    difference: Value
    corrected: Value
    in_mean: Value
    probability: Value
    wins: int
    losses: int
    test: str
    p_value: float | None
    p_holm: float | None
    runs: int
    runs_needed: int | None
    improvement: Mapping[str, float]
    verdict: Verdict

    @property
    def significant(self) -> bool:
        """Whether the corrected test passes at 5%."""
        return self.p_holm is not None and self.p_holm < ALPHA

    @property
    def more_runs(self) -> int | None:
        """Runs to add on each task; none once the difference is significant."""
        if self.test != "runs" or self.significant:
            return 0 if self.test == "runs" else None
        return None if self.runs_needed is None else max(self.runs_needed - self.runs, 1)

    @cached_property
    def budgets_differ(self) -> bool:
        """Whether both budgets are known, and are not the same."""
        return budgets_differ(self.ours, self.theirs)

    @property
    def unlike(self) -> list[str]:
        """What differs between the sides, so that they cannot be ranked."""
        budget = "budget" if self.ours.axis == self.theirs.axis else "what their budgets count"
        return [*map(str, self.verdict.differences), *[budget] * self.budgets_differ]

    def gain_percent(self, aggregate: str) -> float | None:
        """How far our aggregate is above theirs; None unless theirs is positive."""
        ours, theirs = (side.aggregate(aggregate, self.tasks) for side in (self.ours, self.theirs))
        return 100 * (ours / theirs - 1) if theirs > 0 else None


def compare_pairs(
    pairs: Sequence[tuple[Standing, Standing]],
    leading: str,
    how: Resampling,
    said: list[Diagnostic],
) -> list[Comparison]:
    """Compare each pair, and correct the tests for their number."""
    found = []
    for ours, theirs in pairs:
        rescaled = _on_one_scale(ours.scores, theirs.scores)
        if rescaled and ours.scores.among(rescaled.runs):
            found.append(_compare(ours, theirs, rescaled, leading, how, len(pairs)))
        else:
            why = "share no task" if rescaled else "are on different scales"
            text = f"not compared with {theirs.scores.algorithm}, as they {why}"
            said.append(serious("not-compared", text).about(ours.scores.algorithm))
    p_values = np.array([1.0 if pair.p_value is None else pair.p_value for pair, _ in found])
    return [
        replace(
            pair,
            p_holm=None if pair.p_value is None else min(pair.p_value * factor, 1.0),
            corrected=_gap(gap, leading, pair.ours, how.interval, ALPHA / factor),
        )
        for (pair, gap), factor in zip(
            found, significance.holm_factors(p_values).tolist(), strict=True
        )
    ]


def _on_one_scale(ours: Scores, theirs: Scores) -> Scores | None:
    """Theirs on our scale, if it can be put there."""
    references = (ours.reference, theirs.reference)
    if ours.reference == theirs.reference or (AS_GIVEN in references and None not in references):
        return theirs
    return replace(theirs, table=ours.table) if ours.table and theirs.table else None


def _gap(gap: Resampled, name: str, scores: Scores, kind: str, alpha: float = ALPHA) -> Value:
    drawn = gap.replicates
    if drawn is not None and alpha * drawn.size < 2 and drawn.min() * drawn.max() > 0:
        kind = "t"  # as the test is, this far beyond the replicates
    most = scores.limits[1] - scores.limits[0] if name in AGGREGATES else np.inf
    return Value.within(gap.value, gap.interval(kind, alpha), (-most, most))


def _for_ranking(scores: Scores, tasks: Sequence[str], other: Scores) -> Sample:
    """Fractions, as rliable ranks them: times 100, scores a rounding error apart may tie."""
    table = scores.table if other.table else None
    runs = [table.fraction(t, scores.given[t]) if table else scores.runs[t] for t in tasks]
    return replace(scores.sample(tasks), runs=[scores.sign * task for task in runs])


def _compare(
    first: Standing, second: Standing, theirs: Scores, leading: str, how: Resampling, tests: int
) -> tuple[Comparison, Resampled]:
    ours = first.scores
    tasks = ours.among(theirs.runs)
    samples = _for_ranking(ours, tasks, theirs), _for_ranking(theirs, tasks, ours)
    left, right = (
        standing.estimates
        if scores is standing.scores and len(tasks) == len(scores.runs)
        else how.estimates(scores.algorithm, scores.sample(tasks), aggregate_names(scores))
        for scores, standing in ((ours, first), (theirs, second))
    )
    gap, in_mean = (significance.difference(left[name], right[name]) for name in (leading, "mean"))
    generator = how.generator(ours.algorithm, theirs.algorithm) if how.interval != "t" else None
    chance = improvement.probability_of_improvement(*samples, how.reps, generator)
    paired = np.minimum(samples[0].sizes, samples[1].sizes)
    means = [np.array([side.means[task] for task in tasks]) for side in (ours, theirs)]
    leads = ours.sign * (means[0] - means[1])
    wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
    runs = max(2, round(float(np.median(paired)))) if gap.has_error else 1
    gains = improvement.improvement_percent(*means).tolist() if ours.has_goal else ()
    difference = _gap(gap, leading, ours, how.interval)
    return Comparison(
        ours=ours,
        theirs=theirs,
        tasks=tasks,
        values=(left[leading].value, right[leading].value),
        difference=difference,
        corrected=difference,
        # The strictest level that Holm's correction can ask for.
        in_mean=_gap(in_mean, "mean", ours, how.interval, ALPHA / tests),
        runs_needed=significance.runs_needed(gap, runs, ALPHA / tests),
        probability=Value.within(
            chance.value, improvement.probability_interval(chance, int(paired.sum()), how.interval)
        ),
        wins=wins,
        losses=losses,
        test="runs" if gap.has_error else "tasks",
        p_value=significance.p_value(gap, how.interval)
        if gap.has_error
        else significance.sign_test(wins, losses),
        p_holm=None,
        runs=runs,
        improvement=dict(zip(tasks, gains, strict=False)),
        verdict=judge(ours.protocol, theirs.protocol, ours.scope.deciding_fields(tasks)),
    ), gap
