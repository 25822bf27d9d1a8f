"""What an evaluation's episodes come to, and what a reviewer would say about them."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.model.diagnostics import Diagnostic, warning
from rlgauge.model.groups import grouped
from rlgauge.model.protocol import Protocol, common_protocol
from rlgauge.model.text import counted
from rlgauge.protocols.methods import methods_paragraph
from rlgauge.stats.intervals import t_quantile
from rlgauge.stats.stratified import satterthwaite
from rlgauge.storage.evaluation_folder import Episode, Test, mean_score
from rlgauge.suites.references import Reference, choose_reference
from rlgauge.suites.tasks import parse_task

_MANY_CAPPED = 0.1


@dataclass(frozen=True, kw_only=True)
class Played:
    """One test's episodes.

    Attributes:
        sd: Over episodes, with n - 1; None for one episode, as is `sem`.
        frames: All that were simulated, the starts included.
        best: The best episode's score.
        normalised: The mean, in percent of the way from random to human in `reference`.
        capped: The share of episodes cut short by the cap on frames or on inactivity.
        distinct: How many different trajectories there were.
        is_reported: Whether this is the score of its game and protocol: the only one, the best
            snapshot's second test, or else the last checkpoint's.
        change: The reported mean, less that under the first protocol, with its 95% interval.
    """

    test: Test
    episodes: Sequence[Episode]
    mean: float
    sd: float | None
    sem: float | None
    frames: int
    best: float
    normalised: float | None
    reference: str | None
    capped: float
    distinct: int
    is_reported: bool = False
    change: float | None = None
    change_interval: tuple[float, float] | None = None


def summarise_tests(
    samples: Sequence[tuple[Test, Sequence[Episode]]],
    reference: Reference | None,
    *,
    normalises: bool = True,
) -> list[Played]:
    """One summary for each test, by game, then protocol, then training frames."""
    series: dict[str, dict[str | None, list[Played]]] = {}
    for test, episodes in samples:
        summary = _summary(test, episodes, reference or choose_reference(None, test.protocol))
        # Reference scores are of a game's default variant.
        is_variant = test.protocol.game_mode is not None or bool(test.protocol.difficulty)
        if not normalises or (is_variant and reference is None):
            summary = replace(summary, normalised=None, reference=None)
        series.setdefault(test.task, {}).setdefault(test.protocol.name, []).append(summary)
    summaries = []
    for by_protocol in series.values():
        first = None
        for tests in by_protocol.values():
            *earlier, last = sorted(tests, key=lambda s: (s.test.afresh, s.test.training_frames))
            last = replace(last, is_reported=True)
            summaries += [*earlier, _against(last, first) if first else last]
            first = first or last
    return summaries


def _summary(test: Test, episodes: Sequence[Episode], reference: Reference) -> Played:
    scores = [episode.score for episode in episodes]
    mean = mean_score(episodes)
    sd = statistics.stdev(scores) if len(scores) > 1 else None
    task = parse_task(test.task).task
    known = task in reference.scores
    return Played(
        test=test,
        episodes=episodes,
        mean=mean,
        sd=sd,
        sem=None if sd is None else sd / math.sqrt(len(scores)),
        frames=sum(episode.frames for episode in episodes),
        best=max(scores),
        normalised=float(reference.normalise(task, np.array(mean))) if known else None,
        reference=reference.name if known else None,
        capped=statistics.fmean(episode.ending in ("cap", "idle") for episode in episodes),
        distinct=len({episode.trajectory for episode in episodes}),
    )


def _against(ours: Played, first: Played) -> Played:
    """Welch's interval for the difference of the two means."""
    change = ours.mean - first.mean
    if ours.sem is None or first.sem is None:
        return replace(ours, change=change)
    variances = np.array([ours.sem, first.sem]) ** 2
    freedoms = np.array([len(ours.episodes), len(first.episodes)]) - 1.0
    reach = t_quantile(satterthwaite(variances, freedoms)) * math.sqrt(variances.sum())
    return replace(ours, change=change, change_interval=(change - reach, change + reach))


@dataclass(frozen=True)
class SuiteScore:
    """One protocol's normalised scores, in percent, over its games."""

    protocol: str
    games: int
    median: float
    mean: float


def suite_scores(reported: Sequence[Played]) -> list[SuiteScore]:
    """One for each protocol under which several games have a reference score."""
    suites = []
    for name, group in grouped(reported, lambda s: s.test.protocol.name or "").items():
        scores = [s.normalised for s in group if s.normalised is not None]
        if len(scores) > 1:
            median, mean = statistics.median(scores), statistics.fmean(scores)
            suites.append(SuiteScore(name, len(scores), median, mean))
    return suites


def methods_of(summaries: Sequence[Played]) -> dict[str, str]:
    """For each protocol, what was really done: nothing of training, which was not seen."""
    played: dict[str, list[Test]] = {}
    for summary in summaries:
        played.setdefault(summary.test.protocol.name or "", []).append(summary.test)
    paragraphs = {}
    for name, tests in played.items():
        shared: Protocol = replace(
            common_protocol(test.protocol for test in tests),
            reported=None,
            training_rewards=None,
            training_life_loss=None,
        )
        repeats = {test.task: test.protocol.action_repeat or 1 for test in tests}
        if len(set(repeats.values())) > 1:
            usual = statistics.mode(repeats.values())
            exceptions = tuple((task, n) for task, n in repeats.items() if n != usual)
            shared = replace(shared, action_repeat=usual, action_repeat_by_game=exceptions)
        afresh = " We chose the best snapshot, and report its score on fresh episodes."
        paragraphs[name] = methods_paragraph(shared) + afresh * any(t.afresh for t in tests)
    return paragraphs


def diagnostics_of(summaries: Sequence[Played]) -> Iterator[Diagnostic]:
    """Repeated trajectories, frequent caps and wrapped counters."""
    reported = [summary for summary in summaries if summary.is_reported]
    several = len({summary.test.protocol.name for summary in summaries}) > 1

    def name(summary: Played) -> str:
        return summary.test.task + (f" under {summary.test.protocol.name}" if several else "")

    for s in reported:
        if s.distinct < len(s.episodes):
            text = "some episodes are copies of others, so the SD and SEM are of few trajectories."
            copies = f"{name(s)} ({s.distinct} distinct of {len(s.episodes)})"
            yield warning("episode-copies", text).about(copies)
        # Without an action set it is no game, and running to the time limit is the usual end.
        if s.capped >= _MANY_CAPPED and s.test.protocol.action_set:
            text = "episodes were cut short, so the score depends on the cap."
            yield warning("episodes-capped", text).about(f"{name(s)} ({s.capped:.0%})")
    for s in summaries:
        if wraps := sum(episode.rollovers for episode in s.episodes):
            remedy = "The points were lost; repair_rollover=true keeps them."
            if s.test.protocol.repair_rollover:
                remedy = "That was repaired, as it is not in most published scores."
            text = f"the score counter wrapped round {counted(wraps, 'time')}."
            yield warning("rollover", text, remedy).about(str(s.test))
