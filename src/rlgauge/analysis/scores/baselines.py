"""Whether a baseline scores as the same algorithm does in other papers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.analysis.scores.finals import Scores
from rlgauge.analysis.scores.findings import NOTABLE, Finding, moved, score_text
from rlgauge.catalog.entry import result_key
from rlgauge.catalog.published_scores import PublishedScores, published_scores
from rlgauge.model.scores import split_label
from rlgauge.model.text import format_number
from rlgauge.model.units import Axis, Unit
from rlgauge.stats.improvement import improvement_percent
from rlgauge.suites.suites import BENCHMARKS

# Re-runs that agree, such as C51 in its own paper and in Rainbow's, are this far apart on under
# an eighth of the games, and their medians are within an eighth of each other.
_FAR_PERCENT = -50
_FAR_SHARE = 0.15
_FAR_MEDIANS = 0.25
_LEAST_GAMES = 3


def as_published(column: PublishedScores, like: Scores) -> Scores:
    """A paper's column, on the scale of other scores."""
    return Scores(
        algorithm=column.label,
        given={game: np.array([score]) for game, score in column.scores.items()},
        protocol=column.protocol,
        scope=like.scope,
        budgets=dict.fromkeys(column.scores, column.frames) if column.frames else {},
        axis=Axis(Unit.FRAMES),
        table=like.table,
    )


def baseline_findings(scores: Scores, everyone: Sequence[Scores]) -> Iterator[Finding]:
    """Set the scores beside the closest other printing of the same algorithm."""
    if scores.table is None or not scores.has_goal:
        return
    name = split_label(scores.algorithm)[0]
    printed = {c: as_published(c, scores) for c in published_scores() if c.is_called(name)}
    copied = [column for column, other in printed.items() if _is_copy(scores, other)]
    if any(column.introduced for column in copied):
        return  # the original, not a baseline
    exact = [column for column in printed if column.algorithm in {c.algorithm for c in copied}]
    others = [printed[column] for column in exact or printed] + [
        replace(other, table=scores.table)
        for other in everyone
        if other.table and result_key(split_label(other.algorithm)[0]) == result_key(name)
    ]
    findings = [
        _finding(scores, other)
        for other in others
        if _is_rival(scores, other) and len(scores.among(other.runs)) >= _LEAST_GAMES
    ]
    if findings:
        yield min(findings, key=lambda finding: finding.weight)


def _is_copy(ours: Scores, theirs: Scores) -> bool:
    """The same numbers, apart from rounding and the odd slip."""
    same = [
        abs(runs.mean() - theirs.given[task].mean()) <= max(0.051, 1e-3 * abs(runs.mean()))
        for task, runs in ours.given.items()
        if task in theirs.given
    ]
    return bool(same) and sum(same) >= 0.9 * len(same)


def _is_rival(ours: Scores, theirs: Scores) -> bool:
    """Other numbers that ought to agree: the same kind of start, and a like budget."""
    usual = (s.budget_frames for s in BENCHMARKS.values() if ours.given.keys() == set(s.tasks))
    frames = ours.frames or next(usual, None)
    return (
        not _is_copy(ours, theirs)
        and (ours.protocol.starts == "human") == (theirs.protocol.starts == "human")
        and not (frames and theirs.frames and moved(frames, theirs.frames) > 0.5)
    )


def _finding(ours: Scores, theirs: Scores) -> Finding:
    games = ours.among(theirs.runs)
    left, right = (np.array([side.means[game] for game in games]) for side in (ours, theirs))
    shortfall = improvement_percent(np.minimum(left, right), np.maximum(left, right))
    far = [games[index] for index in np.argsort(shortfall) if shortfall[index] < _FAR_PERCENT]
    medians = float(np.median(left)), float(np.median(right))
    weight = NOTABLE * max(len(far) / len(games) / _FAR_SHARE, moved(*medians) / _FAR_MEDIANS)
    other = theirs.algorithm if "@" in theirs.algorithm else f"{theirs.algorithm}'s own paper"
    text = (
        f"{ours.algorithm} {'differs from' if weight >= NOTABLE else 'agrees with'} {other}:"
        f" median {score_text(medians[0])} against {score_text(medians[1])} on {len(games)} games"
    )
    if far and weight >= NOTABLE:
        raw = [format_number(side.given[far[0]].mean()) for side in (ours, theirs)]
        text += f", {len(far)} of them over twofold apart ({far[0]}: {raw[0]} against {raw[1]})"
    facts = {
        "tasks": len(games),
        "median": medians[0],
        "against_median": medians[1],
        "far_apart": far,
    }
    return Finding("baseline", ours.algorithm, text + ".", weight, facts, theirs.algorithm)
