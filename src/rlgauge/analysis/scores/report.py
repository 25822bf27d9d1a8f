"""The whole answer: aggregates, comparisons and the audit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

from rlgauge.analysis.scores import baselines, reporting, sensitivity
from rlgauge.analysis.scores.comparison import Comparison, compare_pairs
from rlgauge.analysis.scores.findings import CHECKS, Finding, better_sign
from rlgauge.analysis.scores.normalised import AS_GIVEN, Normalised
from rlgauge.analysis.scores.rules import Rule
from rlgauge.analysis.scores.summary import Resampling, Standing, profile_thresholds, summarise
from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remarks
from rlgauge.model.text import listing

_MOST_FOR_ALL_PAIRS = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreReport:
    """Final scores, compared and audited.

    Attributes:
        summaries: The algorithms in the order given, then those they are set against.
        against: The names of the latter.
        leading: The aggregate that ranks, is tested, and is followed along the learning curve.
        findings: By check, the weightiest first.
    """

    summaries: Sequence[Standing]
    against: Collection[str]
    leading: str
    how: Resampling
    comparisons: Sequence[Comparison]
    variants: Sequence[sensitivity.Variant]
    findings: Sequence[Finding]

    @property
    def ranking(self) -> list[Standing]:
        """The best first."""
        return _ranked(self.summaries, self.leading)


def _ranked(summaries: Sequence[Standing], leading: str) -> list[Standing]:
    sign = better_sign(leading)
    return sorted(summaries, key=lambda summary: -sign * summary.aggregates[leading].value)


def report_scores(
    everyone: Sequence[Normalised],
    against: Collection[str],
    aggregate: str | None,
    rule: Rule,
    how: Resampling,
    remarks: Remarks,
) -> ScoreReport:
    """Aggregate, compare and audit. `against` names the baselines among `everyone`."""
    leading = _leading(everyone, aggregate)
    _remark_on_scales(everyone, remarks)
    thresholds = profile_thresholds(everyone)
    summaries = [summarise(scores, leading, thresholds, how, remarks) for scores in everyone]
    comparisons = compare_pairs(_pairs(summaries, against, leading, remarks), leading, how, remarks)
    findings: list[Finding] = []
    for scores in everyone:
        findings += sensitivity.own_findings(scores, leading)
        findings += baselines.baseline_findings(scores, everyone)
        findings += reporting.snapshot_findings(scores, rule, leading)
        findings += reporting.spread_findings(scores, leading, how)
        findings += reporting.protocol_findings(scores)
    for pair in comparisons:
        findings += sensitivity.pair_findings(pair, leading)
        findings += reporting.comparability_findings(pair)
    return ScoreReport(
        summaries=summaries,
        against=against,
        leading=leading,
        how=how,
        comparisons=comparisons,
        variants=sensitivity.variants(everyone, leading),
        findings=sorted(findings, key=lambda found: (CHECKS.index(found.check), -found.weight)),
    )


def _leading(everyone: Sequence[Normalised], asked: str | None) -> str:
    """The IQM where there are runs to pool, else the median, as papers without them report."""
    if asked == "optimality-gap" and any(scores.reference is None for scores in everyone):
        raise InputError("raw scores have no optimality gap", "Give --reference.", "--aggregate")
    if asked:
        return asked
    if all(len(scores.runs) == 1 for scores in everyone):
        return "mean"
    samples = [scores.sample() for scores in everyone]
    return "iqm" if all(s.can_resample and s.errors is None for s in samples) else "median"


def _pairs(
    summaries: Sequence[Standing], against: Collection[str], leading: str, remarks: Remarks
) -> list[tuple[Standing, Standing]]:
    if against:
        theirs = [summary for summary in summaries if summary.scores.algorithm in against]
        return [(ours, other) for ours in summaries if ours not in theirs for other in theirs]
    if len(summaries) > _MOST_FOR_ALL_PAIRS:
        text = "Too many algorithms to test every pair: name a baseline with --against, or select"
        remarks.note(None, f"{text} some with --algorithm.")
        return []
    return list(combinations(_ranked(summaries, leading), 2))


def _remark_on_scales(everyone: Sequence[Normalised], remarks: Remarks) -> None:
    references = dict.fromkeys(scores.reference or "raw scores" for scores in everyone)
    if len(references) > 1:
        text = f"The algorithms are on different scales ({listing(references)})"
        if AS_GIVEN in references:
            remarks.warn(None, f"{text}; name the table behind the given ones with --reference.")
        else:
            remarks.warn(None, f"{text}; each comparison uses the table of its first algorithm.")
    tasks = dict.fromkeys(task for scores in everyone for task in scores.runs)
    short = [scores for scores in everyone if len(scores.runs) < len(tasks)]
    if len({tuple(scores.runs) for scores in short}) > 3:
        text = "lack some tasks, so their aggregates are not like for like; comparisons use shared"
        for scores in short:
            remarks.warn(scores.algorithm, f"{text} tasks. See --view tasks, or give a --subset.")
    else:
        for scores in short:
            lacking = listing((task for task in tasks if task not in scores.runs), most=8)
            text = f"no score for {lacking}. Comparisons use shared tasks; so does --subset shared."
            remarks.warn(scores.algorithm, text)
    of_means = [s for s in everyone if max(map(len, s.runs.values())) == 1 and len(s.runs) > 1]
    if any(scores.sample().can_resample for scores in everyone if scores not in of_means):
        text = "one number a task, so its IQM, gap and profile are not like for like with those"
        for scores in of_means:
            remarks.warn(scores.algorithm, f"{text} over runs; compare medians and means.")
    for scores in everyone:
        if scores.reference is None and len(scores.runs) > 1 and scores.family != "dmc":
            text = "these are raw scores, so tasks with large rewards weigh most; give --reference."
            remarks.warn(scores.algorithm, text)
