"""One algorithm against another, on the tasks that both have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.scores.findings import AGGREGATE_WORDS, better_sign
from rlgauge.analysis.scores.normalised import AS_GIVEN, Normalised
from rlgauge.analysis.scores.summary import Resampling, Standing, Value
from rlgauge.model.protocol import Verdict, judge
from rlgauge.model.remarks import Remarks
from rlgauge.stats import improvement, significance
from rlgauge.stats.stratified import Resampled, Sample, estimate_aggregates
from rlgauge.suites.suites import DECIDING_FIELDS


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """Ours against theirs.

    Attributes:
        difference: In the leading aggregate, ours minus theirs.
        probability: That a run of ours beats a run of theirs on a random task.
        test: `runs` asks whether new seeds would agree. Without runs on both sides, `tasks` asks
            whether ours wins more tasks than a coin would.
        p_holm: The p-value after Holm's correction for all the comparisons made.
        runs_needed: Runs per task, on each side, to find this difference 80% of the time.
        improvement: For each task, the Dueling paper's measure, in percent.
    """

    ours: Normalised
    theirs: Normalised
    tasks: Sequence[str]
    difference: Value
    probability: Value
    wins: int
    losses: int
    test: str
    p_value: float | None
    p_holm: float | None = None
    runs: int
    runs_needed: int | None
    improvement: Mapping[str, float]
    verdict: Verdict

    @property
    def significant(self) -> bool:
        """Whether the corrected test passes at 5%."""
        return self.p_holm is not None and self.p_holm < significance.ALPHA

    @property
    def more_runs(self) -> int | None:
        """Runs to add on each task; none once the difference is significant."""
        if self.test != "runs" or self.significant:
            return 0 if self.test == "runs" else None
        return None if self.runs_needed is None else max(self.runs_needed - self.runs, 1)

    def gain_percent(self, aggregate: str, tasks: Sequence[str] | None = None) -> float | None:
        """How far our aggregate is above theirs; None unless theirs is positive."""
        ours, theirs = (
            s.aggregate(aggregate, tasks or self.tasks) for s in (self.ours, self.theirs)
        )
        return 100 * (ours / theirs - 1) if theirs > 0 else None


def on_one_scale(ours: Normalised, theirs: Normalised) -> Normalised | None:
    """Theirs on our scale, if it can be put there."""
    if ours.reference == theirs.reference:
        return theirs
    if ours.table and theirs.table:
        return Normalised(theirs.source, ours.table)
    references = (ours.reference, theirs.reference)
    return theirs if AS_GIVEN in references and None not in references else None


def compare_pairs(
    pairs: Sequence[tuple[Standing, Standing]], leading: str, how: Resampling, remarks: Remarks
) -> list[Comparison]:
    """Compare each pair, and correct the tests for their number."""
    found = []
    for ours, theirs in pairs:
        rescaled = on_one_scale(ours.scores, theirs.scores)
        if rescaled and ours.scores.among(rescaled.runs):
            found.append(_compare(ours, theirs, rescaled, leading, how, len(pairs)))
        else:
            why = "share no task" if rescaled else "are on different scales"
            text = f"not compared with {theirs.scores.algorithm}, as they {why}."
            remarks.warn(ours.scores.algorithm, text)
    for pair in found:
        _warn_of_contradiction(pair, leading, remarks)
    p_values = np.array([1.0 if c.p_value is None else c.p_value for c in found])
    return [
        c if c.p_value is None else replace(c, p_holm=float(p))
        for c, p in zip(found, significance.holm(p_values), strict=True)
    ]


def _warn_of_contradiction(pair: Comparison, leading: str, remarks: Remarks) -> None:
    """A small p beside a lead would otherwise be read as support for that lead."""
    lead = better_sign(leading) * pair.difference.value
    is_small = pair.p_value is not None and pair.p_value < significance.ALPHA
    if pair.test == "tasks" and is_small and lead * (pair.wins - pair.losses) < 0:
        ahead, behind = (pair.ours, pair.theirs) if lead > 0 else (pair.theirs, pair.ours)
        remarks.warn(
            ahead.algorithm,
            f"it leads {behind.algorithm} in {AGGREGATE_WORDS[leading]} but loses"
            f" {max(pair.wins, pair.losses)} of {len(pair.tasks)} tasks; p speaks for the losses.",
        )


def _for_ranking(scores: Normalised, tasks: Sequence[str], other: Normalised) -> Sample:
    """Fractions, as rliable ranks them: times 100, scores a rounding error apart may tie."""
    sample, table = scores.sample(tasks), scores.table
    if table is None or other.table is None:
        return sample
    return replace(sample, runs=[table.fraction(task, scores.source.runs[task]) for task in tasks])


def _compare(
    first: Standing, second: Standing, theirs: Normalised, leading: str, how: Resampling, tests: int
) -> Comparison:
    ours = first.scores
    tasks = ours.among(theirs.runs)
    samples = ours.sample(tasks), theirs.sample(tasks)

    def estimate(scores: Normalised, summary: Standing) -> Resampled:
        if scores is summary.scores and len(tasks) == len(scores.runs):
            return summary.estimate
        generator = how.generator(scores.algorithm)
        return estimate_aggregates(scores.sample(tasks), [leading], how.reps, generator)[leading]

    difference = significance.difference(estimate(ours, first), estimate(theirs, second))
    chance = improvement.probability_of_improvement(
        _for_ranking(ours, tasks, theirs),
        _for_ranking(theirs, tasks, ours),
        how.reps,
        how.generator(ours.algorithm, theirs.algorithm) if how.interval != "t" else None,
    )
    paired = np.minimum(samples[0].sizes, samples[1].sizes)
    means = [np.array([side.means[task] for task in tasks]) for side in (ours, theirs)]
    wins, losses = int((means[0] > means[1]).sum()), int((means[0] < means[1]).sum())
    has_runs = difference.replicates is not None
    runs = max(2, round(float(np.median(paired)))) if has_runs else 1
    gains = improvement.improvement_percent(*means) if ours.reference else ()
    return Comparison(
        ours=ours,
        theirs=theirs,
        tasks=tasks,
        difference=Value.within(difference.value, difference.interval(how.interval)),
        probability=Value.within(
            chance.value, improvement.probability_interval(chance, int(paired.sum()), how.interval)
        ),
        wins=wins,
        losses=losses,
        test="runs" if has_runs else "tasks",
        p_value=significance.p_value(difference)
        if has_runs
        else significance.sign_test(wins, losses),
        runs=runs,
        # The strictest level that Holm's correction can ask for.
        runs_needed=significance.runs_needed(difference, runs, significance.ALPHA / tests),
        improvement={task: float(gain) for task, gain in zip(tasks, gains, strict=False)},
        verdict=judge(
            ours.source.protocol,
            theirs.source.protocol,
            DECIDING_FIELDS[ours.family] if ours.family else (),
        ),
    )
