"""The whole study of Dorner (2021), repeated from the record and carried on."""

import datetime
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rlgauge.analysis.progress import atari_scale, outlook
from rlgauge.analysis.progress.atari_scale import BestScores, FramesUsed, Gap, Run
from rlgauge.analysis.progress.drivers import Effort, Share, efforts, shares_of_gain
from rlgauge.analysis.progress.outlook import FIT, Change, Hindsight, Pace, Spell
from rlgauge.analysis.trend.cautions import cautions, verdicts
from rlgauge.analysis.trend.fits import Trend, fit_trend, plain_fits
from rlgauge.analysis.trend.histories import build_history, standard_targets, without_studies
from rlgauge.analysis.trend.options import WhatIf
from rlgauge.analysis.trend.paper import Paper, load_paper
from rlgauge.analysis.trend.sensitivity import Variant, apply_changes, variants
from rlgauge.catalog.entry import Entry
from rlgauge.catalog.record import Edition, Record
from rlgauge.model.history import Point
from rlgauge.model.protocol import Comparable
from rlgauge.suites.suites import BENCHMARKS, Benchmark

Outcome = Literal["faster", "consistent", "slower"]
_SLAC = ("SLAC v1", "SLAC v2")


@dataclass(frozen=True, kw_only=True)
class Domain:
    """Everything about one benchmark.

    Attributes:
        then: The trends of the paper's edition; none if the paper did not study the benchmark.
        now: The same trends in the current edition.
        before: `now` without the user's study files, if there are any.
        variants: What was tried on each of `now`.
        then_variants: What was tried on each of `then`.
        change: The test for a change of pace at the paper's end date.
    """

    benchmark: Benchmark
    entries: Mapping[str, Entry]
    then: Sequence[Trend]
    now: Sequence[Trend]
    before: Sequence[Trend]
    variants: Sequence[Sequence[Variant]]
    then_variants: Sequence[Sequence[Variant]]
    then_pace: Pace | None
    now_pace: Pace | None
    before_pace: Pace | None
    change: Change | None
    hindsights: Sequence[Hindsight]
    spells: Sequence[Spell]
    shares: Sequence[Share]
    efforts: Sequence[Effort]
    cautions: Sequence[str]

    @property
    def paper_pace_months(self) -> float | None:
        """The pace of the paper's own rows, taken as `then_pace` is."""
        printed = [load_paper().doubling[trend.history.key].months[FIT] for trend in self.then]
        return statistics.harmonic_mean(printed) if printed else None

    @property
    def gain(self) -> float | None:
        """How many times fewer samples records need than at the paper's end: a geometric mean."""
        return _geometric_mean([item.gain for item in self.hindsights])

    @property
    def like_gain(self) -> float | None:
        """`gain` without the later results that follow another protocol."""
        unlike = self.later_unlike
        return _geometric_mean([item.gain_without(unlike) for item in self.hindsights])

    @property
    def promised_gain(self) -> float | None:
        """What the paper's doubling times gave for the same pairs and dates."""
        return _geometric_mean([item.promised_gain for item in self.hindsights])

    @property
    def expected_gains(self) -> tuple[float, float] | None:
        """The gains at the slow and the fast end of the 95% interval of `then_pace`."""
        if not (self.then_pace and self.hindsights):
            return None
        months = statistics.fmean(item.months for item in self.hindsights)
        fast, slow = self.then_pace.interval
        return outlook.gain_over(months, slow), outlook.gain_over(months, fast)

    def outcome(self, gain: float | None) -> Outcome | None:
        """What a gain says of the old pace; None if no later result has been read."""
        if gain is None or self.expected_gains is None:
            return None
        least, most = self.expected_gains
        return "slower" if gain < least else "faster" if gain > most else "consistent"

    @property
    def later(self) -> dict[str, Point]:
        """The results after the paper's end that have a reading, by name."""
        return {point.name: point for item in self.hindsights for point in item.later}

    @property
    def later_unlike(self) -> set[str]:
        """Those of `later` whose protocol differs from that of the first record."""
        return self._later_judged("no")

    @property
    def later_unstated(self) -> set[str]:
        """Those of `later` whose protocol may differ, as it or the first record's is unstated."""
        return self._later_judged("unknown") - self.later_unlike

    def _later_judged(self, comparable: Comparable) -> set[str]:
        judged = [item for trend in self.now for item in verdicts(trend)]
        return {point.name for point, v in judged if v.comparable == comparable} & set(self.later)


def _geometric_mean(values: Sequence[float]) -> float | None:
    return statistics.geometric_mean(values) if values else None


@dataclass(frozen=True, kw_only=True)
class Scale:
    """Atari's frames and scores in one edition."""

    runs: Sequence[Run]
    frames: FramesUsed
    scores: BestScores


@dataclass(frozen=True, kw_only=True)
class Progress:
    """The study.

    Attributes:
        early_months: Atari's continuous fits to the paper's earlier end date, by level.
        slac_change_months: The most that a trend moves if SLAC's pre-training is added (B.3).
        last_date: Of the latest result in any trend.
    """

    paper: Paper
    entries: Sequence[Entry]
    domains: Mapping[str, Domain]
    then_scale: Scale
    now_scale: Scale
    fronts: Mapping[int, Sequence[Run]]
    gaps: Sequence[Gap]
    early_months: Mapping[str, float]
    slac_change_months: float
    last_date: datetime.date

    @property
    def studied(self) -> list[Domain]:
        """The benchmarks that the paper has trends for."""
        return [domain for domain in self.domains.values() if domain.then]


def study_progress(
    record: Record, reps: int, seed: int, report: Callable[[], None] = lambda: None
) -> Progress:
    """Compute it all. `report` is called once for each benchmark."""
    paper = load_paper()
    then, now = record.edition(paper.edition), record.edition()
    domains = {}
    for name, benchmark in BENCHMARKS.items():
        domains[name] = _domain(record, benchmark, reps, seed)
        report()
    early = [
        build_history(then, target, paper.early_atari_end)
        for target in standard_targets(BENCHMARKS[atari_scale.FULL])
    ]
    pretrained = WhatIf(add_samples=dict.fromkeys(_SLAC, paper.claims["slac_extra_frames"]))
    old = [trend for domain in domains.values() for trend in domain.then]
    changed = apply_changes([trend.history for trend in old], pretrained, (), open_ended=False)
    slac = [plain_fits(h)[FIT] - trend.months(FIT) for h, trend in zip(changed, old, strict=True)]
    return Progress(
        paper=paper,
        entries=record.entries,
        domains=domains,
        then_scale=_scale(then, reps, seed),
        now_scale=_scale(now, reps, seed),
        fronts=atari_scale.pareto_fronts(now),
        gaps=atari_scale.headline_gaps(now),
        early_months={history.key[2]: plain_fits(history)["continuous"] for history in early},
        slac_change_months=max(map(abs, filter(math.isfinite, slac))),
        last_date=max(trend.history.until for domain in domains.values() for trend in domain.now),
    )


def _scale(edition: Edition, reps: int, seed: int) -> Scale:
    return Scale(
        runs=atari_scale.headline_runs(edition),
        frames=atari_scale.frames_used(edition),
        scores=atari_scale.best_scores(edition, reps, seed),
    )


def _domain(record: Record, benchmark: Benchmark, reps: int, seed: int) -> Domain:
    paper = load_paper()

    def fitted(edition: Edition) -> list[Trend]:
        targets = standard_targets(benchmark)
        return [fit_trend(build_history(edition, target), reps, seed) for target in targets]

    entries = {entry.name: entry for entry in record.entries if entry.benchmark == benchmark.name}
    is_studied = any(name == benchmark.name for name, _, _ in paper.doubling)
    then = fitted(record.edition(paper.edition)) if is_studied else []
    now = fitted(record.edition())
    has_additions = any(entry.study for entry in entries.values())
    before = fitted(without_studies(record.edition())) if has_additions else []
    hindsights = [
        outlook.hindsight(old, new, paper.doubling[old.history.key].months[FIT], reps, seed)
        for old, new in zip(then, now, strict=False)
    ]
    return Domain(
        benchmark=benchmark,
        entries=entries,
        then=then,
        now=now,
        before=before,
        variants=[variants(trend, entries.values()) for trend in now],
        then_variants=[variants(trend, entries.values()) for trend in then],
        then_pace=outlook.pace([trend.history for trend in then], reps, seed),
        now_pace=outlook.pace([trend.history for trend in now], reps, seed),
        before_pace=outlook.pace([trend.history for trend in before], reps, seed),
        change=outlook.change([trend.history for trend in now], paper.until, reps, seed),
        hindsights=[item for item in hindsights if item],
        spells=[spell for trend in now for spell in outlook.stagnations(trend)],
        shares=shares_of_gain(now, entries),
        efforts=efforts(now, entries),
        cautions=list(map(str, cautions(now, FIT))),
    )
