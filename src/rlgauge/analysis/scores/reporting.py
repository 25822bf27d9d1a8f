"""How the scores were taken: chosen snapshots, missing spreads and unstated protocols."""

from collections.abc import Iterator

from rlgauge.analysis.scores.budgets import span_of
from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.finals import Scores
from rlgauge.analysis.scores.findings import AGGREGATE_WORDS, NOTABLE, Finding, moved, score_text
from rlgauge.analysis.scores.rules import Rule
from rlgauge.analysis.scores.summary import Resampling
from rlgauge.model.curves import group_curves
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.stats.aggregates import aggregate_of
from rlgauge.stats.snapshots import held_out_best
from rlgauge.stats.stratified import estimate_aggregates

_REPORTED = {
    "best-snapshot": "its protocol reports the best snapshot of training, not the final agent",
    "training": "its protocol reports training episodes, which also chose the agent",
}


def snapshot_findings(scores: Scores, rule: Rule, leading: str) -> Iterator[Finding]:
    """How much picking the best point inflates a score, whether or not the rule does so."""
    name, word = scores.algorithm, AGGREGATE_WORDS[leading]
    curves = [curve for curve in scores.curves if curve.task in scores.runs]
    if not any(curve.x.size > 1 for curve in curves):
        if said := _REPORTED.get(scores.protocol.reported or ""):
            yield Finding("snapshot", name, f"{name}: {said}.", NOTABLE)
        return
    picking = rule if rule.picks_best else Rule("best")
    best, held_out = [], []
    for task, runs in group_curves(curves)[curves[0].algorithm].items():
        xs, points = map(list, zip(*map(picking.candidates, runs), strict=True))
        points = [scores.sign * scores.scaled(task, run) for run in points]
        if len(runs) > 1:
            best.append([scores.sign * run.max() for run in points])
            held_out.append(scores.sign * held_out_best(xs, points))
    if not best:
        if rule.picks_best:
            text = f"{name}: with one run a task, the luck in its {rule.description} is unknown."
            yield Finding("snapshot", name, text, NOTABLE)
        return
    picked, fair = aggregate_of(leading, best), aggregate_of(leading, held_out)  # type: ignore[arg-type]
    where = "" if len(best) == len(scores.runs) else f" on the {len(best)} tasks with several runs"
    text = (
        f"{name}: each run's {picking.description} {'gives' if rule.picks_best else 'would give'}"
        f" {word} {score_text(picked)}{where}; chosen on the other runs, {score_text(fair)}."
        f" Picking inflates it by up to {score_text(abs(picked - fair))}."
    )
    facts = {"aggregate": leading, "best": picked, "held_out": fair, "inflation": picked - fair}
    yield Finding("snapshot", name, text, moved(picked, fair) if rule.picks_best else 0.0, facts)


def spread_findings(scores: Scores, leading: str, how: Resampling) -> Iterator[Finding]:
    """Say so where nothing shows how a result varies with the seed."""
    name = scores.algorithm
    if scores.whole.can_resample:
        return
    episodes = scores.sample(list(scores.runs), "episodes")
    estimate = estimate_aggregates(episodes, [leading], how.reps, how.generator(name))[leading]
    if interval := estimate.interval(how.interval):
        text = (
            f"{name}: evaluation episodes alone put the {AGGREGATE_WORDS[leading]} between"
            f" {score_text(interval[0])} and {score_text(interval[1])}; seeds add to that."
        )
        facts = {"aggregate": leading, "low": interval[0], "high": interval[1]}
        yield Finding("spread", name, text, 3 * NOTABLE, facts)
    elif scores.spreads and not scores.citation:
        over = f"{option('episodes', 30)} or {option('runs', 5)}"
        text = f"{name}: for an interval, say what its deviations are over, as in {over}."
        yield Finding("spread", name, text, 2 * NOTABLE)
    else:
        text = f"{name}: one number a task, so no interval."
        yield Finding("spread", name, text, NOTABLE)


def protocol_findings(scores: Scores) -> Iterator[Finding]:
    """The deciding fields that nobody stated."""
    stated = scores.protocol.stated()
    deciding = scores.scope.deciding_fields(t for t in scores.runs if scores.scope.suite_of(t))
    if unstated := [name for name in deciding if name not in stated]:
        remedy = "" if scores.citation else f" Give {option('protocol')}."
        text = f"{scores.algorithm}: {listing(unstated)} not stated.{remedy}"
        yield Finding("protocol", scores.algorithm, text, NOTABLE, {"unstated": unstated})


def comparability_findings(pair: Comparison) -> Iterator[Finding]:
    """Differences of protocol or budget between two sides."""
    differences = {difference.field: str(difference) for difference in pair.verdict.differences}
    if pair.budgets_differ:
        ours, theirs = (span_of(list(side.budgets.values())) for side in (pair.ours, pair.theirs))
        differences["training_frames"] = f"training {pair.ours.axis.noun} ({ours} against {theirs})"
    if differences:
        names = f"{pair.ours.algorithm} and {pair.theirs.algorithm}"
        text = f"{names} differ in {listing(differences.values())}."
        facts = {"differences": list(differences)}
        yield Finding("protocol", pair.ours.algorithm, text, 1.0, facts, pair.theirs.algorithm)
