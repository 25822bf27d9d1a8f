"""The whole study of Dorner (2021), repeated from the record and carried on."""

import datetime
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rlgauge.analysis.progress import scale
from rlgauge.analysis.progress.drivers import Effort, Share, efforts, shares_of_gain
from rlgauge.analysis.progress.hindsight import (
    FIT,
    Hindsight,
    Spell,
    gain_over,
    hindsight,
    stagnations,
)
from rlgauge.analysis.progress.scale import BestScores, FramesUsed, Gap, Run
from rlgauge.analysis.trend.fits import Trend, fit_trend, plain_fits
from rlgauge.analysis.trend.forecast import Forecast, Outlook, forecast, outlook
from rlgauge.analysis.trend.histories import (
    Target,
    build_history,
    higher_targets,
    last_date,
    main_benchmarks,
    standard_targets,
    without_studies,
)
from rlgauge.analysis.trend.options import MOST_FORECAST_MONTHS, WhatIf
from rlgauge.analysis.trend.pace import Pace, pace
from rlgauge.analysis.trend.paper import Paper, load_paper
from rlgauge.analysis.trend.sensitivity import Variant, apply_changes, variants
from rlgauge.catalog.entry import Entry
from rlgauge.catalog.record import Edition, Record
from rlgauge.model.history import Point
from rlgauge.stats.arrays import Floats
from rlgauge.suites.suites import BENCHMARKS, Benchmark

Outcome = Literal["faster", "consistent", "slower"]
_SLAC = ("SLAC v1", "SLAC v2")


@dataclass(frozen=True, kw_only=True)
class Newer:
    """A benchmark that singles out no tasks, and so has only a pace over all of them."""

    benchmark: Benchmark
    entries: Sequence[Entry]
    pace: Pace


@dataclass(frozen=True, kw_only=True)
class Domain:
    """Everything about one of the main benchmarks.

    Attributes:
        then: The trends of the paper's edition; none if the paper did not study the benchmark.
        now: The same trends in the current edition.
        higher: Those at the higher levels.
        before: `now` and `higher` without the user's study files, if there are any.
        variants: What was tried on each of `now`.
        then_variants: What was tried on each of `then`.
        pace: The trend by ranks over `now`.
        comparable_pace: The same under the reference protocol alone.
        authors_pace: The same without re-runs of older algorithms.
    """

    benchmark: Benchmark
    entries: Mapping[str, Entry]
    then: Sequence[Trend]
    now: Sequence[Trend]
    higher: Sequence[Trend]
    before: Sequence[Trend]
    variants: Sequence[Sequence[Variant]]
    then_variants: Sequence[Sequence[Variant]]
    pace: Pace
    higher_pace: Pace | None
    comparable_pace: Pace
    authors_pace: Pace
    before_pace: Pace | None
    hindsights: Sequence[Hindsight]
    spells: Sequence[Spell]
    shares: Sequence[Share]
    efforts: Sequence[Effort]

    @property
    def is_score(self) -> bool:
        """Whether its trend is in the score at a fixed budget."""
        return self.now[0].history.quantity == "score"

    def record_path(self) -> tuple[Floats, Floats]:
        """Months, and the doublings that its records have gained since, as a mean over pairs.

        Each day's gain is averaged over the pairs that had a record before it.
        """
        histories = [trend.history for trend in self.now if trend.lines]
        months = np.unique(np.concatenate([history.months for history in histories]))
        best = np.array(
            [[h.costs[h.months <= m].min(initial=np.inf) for m in months] for h in histories]
        )
        begun = np.isfinite(best).any(axis=0)
        gains = -np.nanmean(np.diff(np.where(np.isfinite(best), best, np.nan)[:, begun]), axis=0)
        return months[begun], np.append(np.cumsum(gains[::-1])[::-1], 0)

    @property
    def paper_pace_months(self) -> float | None:
        """The pace of the paper's own rows, from their mean slope."""
        printed = [load_paper().doubling[trend.history.key].months[FIT] for trend in self.then]
        return statistics.harmonic_mean(printed) if printed else None

    @property
    def gain(self) -> float | None:
        """How many times fewer samples records need than at the paper's end: a geometric mean."""
        return _geometric_mean([item.gain for item in self.hindsights])

    @property
    def like_gain(self) -> float | None:
        """`gain` without the later results that follow another protocol."""
        unlike = {name for name, point in self.later.items() if point.comparable == "no"}
        return _geometric_mean([item.gain_without(unlike) for item in self.hindsights])

    @property
    def promised_gain(self) -> float | None:
        """What the paper's doubling times gave for the same pairs and dates."""
        return _geometric_mean([item.promised_gain for item in self.hindsights])

    @property
    def outcome(self) -> Outcome | None:
        """Whether `gain` lies within what the 95% interval of the pace to 2020 gives."""
        interval = self.pace.periods and self.pace.periods[0].interval
        if not (interval and self.gain):
            return None
        months = statistics.fmean(item.months for item in self.hindsights)
        most, least = (gain_over(months, end) for end in interval)
        return "slower" if self.gain < least else "faster" if self.gain > most else "consistent"

    @property
    def later(self) -> dict[str, Point]:
        """The results after the paper's end that have a reading, by name."""
        return {point.name: point for item in self.hindsights for point in item.later}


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
        outlooks: What to expect in one year, and in two.
        early_months: Atari's continuous fits to the paper's earlier end date, by level.
        slac_change_months: The most that a trend moves if SLAC's pre-training is added (B.3).
        last_date: Of the latest result in any trend.
    """

    paper: Paper
    entries: Sequence[Entry]
    domains: Mapping[str, Domain]
    newer: Sequence[Newer]
    outlooks: Sequence[Outlook]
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

    def forecasts(self, domain: Domain) -> list[Forecast]:
        """What to expect of a benchmark's records in the coming year."""
        return [
            forecast(trend.history, self.outlooks[0]) for trend in (*domain.now, *domain.higher)
        ]


def study_progress(
    record: Record,
    reps: int,
    seed: int,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Progress:
    """Compute it all. `report(done, total)` is called after each benchmark."""
    paper = load_paper()
    then, now = record.edition(paper.edition), record.edition()
    domains = {}
    for benchmark in (main := main_benchmarks(now)):
        domains[benchmark.name] = _domain(record, benchmark, reps, seed)
        report(len(domains), len(main))
    others = [BENCHMARKS[name] for name in BENCHMARKS if name in now.trends and name not in domains]
    past = [trend.history for domain in domains.values() for trend in domain.now]
    early = [
        build_history(then, target, paper.early_end)
        for target in standard_targets(BENCHMARKS[scale.FULL])
    ]
    slac_names = {point.name for history in past for point in history.results} & {*_SLAC}
    pretrained = WhatIf(add_samples=dict.fromkeys(slac_names, paper.claims["slac_extra_frames"]))
    old = [trend for domain in domains.values() for trend in domain.then]
    changed = apply_changes([trend.history for trend in old], pretrained, (), open_ended=False)
    slac = [plain_fits(h)[FIT] - trend.months(FIT) for h, trend in zip(changed, old, strict=True)]
    return Progress(
        paper=paper,
        entries=record.entries,
        domains=domains,
        newer=[_newer(record, benchmark) for benchmark in others],
        outlooks=[outlook(past, months, last_date(now)) for months in (12, MOST_FORECAST_MONTHS)],
        then_scale=_scale(then, reps, seed),
        now_scale=_scale(now, reps, seed),
        fronts=scale.pareto_fronts(now),
        gaps=scale.headline_gaps(now),
        early_months={history.key[2]: plain_fits(history)["continuous"] for history in early},
        slac_change_months=max(map(abs, filter(math.isfinite, slac))),
        last_date=last_date(now),
    )


def _scale(edition: Edition, reps: int, seed: int) -> Scale:
    return Scale(
        runs=scale.headline_runs(edition),
        frames=scale.frames_used(edition),
        scores=scale.best_scores(edition, reps, seed),
    )


def _newer(record: Record, benchmark: Benchmark) -> Newer:
    histories = [build_history(record.edition(), target) for target in standard_targets(benchmark)]
    entries = [entry for entry in record.entries if entry.benchmark == benchmark.name]
    return Newer(benchmark=benchmark, entries=entries, pace=pace(histories))


def _domain(record: Record, benchmark: Benchmark, reps: int, seed: int) -> Domain:
    paper, standard = load_paper(), standard_targets(benchmark)

    def fitted(edition: Edition, targets: Sequence[Target]) -> list[Trend]:
        return [fit_trend(build_history(edition, target), reps, seed) for target in targets]

    def pace_of(trends: Sequence[Trend], is_kept: Callable[[Point], bool] = bool) -> Pace:
        return pace([trend.history.keeping(is_kept) for trend in trends])

    entries = {entry.name: entry for entry in record.entries if entry.benchmark == benchmark.name}
    then = (
        fitted(record.edition(paper.edition), standard) if benchmark.name in paper.figures else []
    )
    now, higher = (fitted(record.edition(), own) for own in (standard, higher_targets(benchmark)))
    before = []
    if any(entry.study for entry in entries.values()):
        before = fitted(without_studies(record.edition()), standard + higher_targets(benchmark))
    hindsights = [
        hindsight(old, new, paper.doubling[old.history.key].months[FIT])
        for old, new in zip(then, now, strict=False)
    ]
    return Domain(
        benchmark=benchmark,
        entries=entries,
        then=then,
        now=now,
        higher=higher,
        before=before,
        variants=[variants(trend, entries.values()) for trend in now],
        then_variants=[variants(trend, entries.values()) for trend in then],
        pace=pace_of(now),
        higher_pace=pace_of(higher) if higher else None,
        comparable_pace=pace_of(now, lambda point: point.comparable == "yes"),
        authors_pace=pace_of(now, lambda point: not point.rerun),
        before_pace=pace_of(before[: len(now)]) if before else None,
        hindsights=[item for item in hindsights if item],
        spells=[spell for trend in now for spell in stagnations(trend)],
        shares=shares_of_gain(now, entries),
        efforts=efforts(now, entries),
    )
