"""`rlgauge.progress`."""

from functools import cached_property
from typing import Any

from rlgauge.analysis.progress.claims import claims
from rlgauge.analysis.progress.study import Domain, Progress, study_progress
from rlgauge.analysis.trend.cautions import cautions, unused_studies
from rlgauge.analysis.trend.options import METHODS
from rlgauge.api.record import Studies, open_record
from rlgauge.api.result import Result
from rlgauge.api.trend.rows import (
    BenchmarkRow,
    ForecastRow,
    TrendRow,
    benchmark_row,
    forecast_row,
    place,
    trend_rows,
)
from rlgauge.model.arguments import parse_sampling
from rlgauge.model.diagnostics import choice, warnings_of
from rlgauge.model.options import option
from rlgauge.stats.frontier import FITS
from rlgauge.storage.files import PathLike, check_suffix
from rlgauge.views.progress.answer import expectation, limits, with_additions
from rlgauge.views.progress.document import effect_tables, progress_page
from rlgauge.views.progress.page import Page, to_html
from rlgauge.views.progress.tables import glance_table
from rlgauge.views.terminal import progress_bar


class ProgressRow(TrendRow):
    """A row of `trend`, in one edition."""

    edition: str


class ProgressResult(Result[ProgressRow]):
    """A result whose HTML is the tabbed page."""

    answer: list[str]
    expect: list[str]
    limits: list[str]
    benchmarks: list[dict[str, Any]]
    higher_levels: list[BenchmarkRow]
    forecasts: list[ForecastRow]
    hindsight: list[dict[str, Any]]
    paper: list[dict[str, Any]]

    def __init__(self, page: Page, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._content = page

    @cached_property
    def _html(self) -> str:
        with progress_bar("Drawing") as report:
            return to_html(self._content, self.provenance, report)

    def _page(self) -> str:
        return self._html


def progress(
    *, out: PathLike | None = None, study: Studies = None, seed: int = 0, reps: int | str = 2000
) -> ProgressResult:
    """Repeat the study of Dorner (2021) from the published record, and carry it to today.

    Args:
        out: Write the report to this .html file.
        study: Study files whose results are added; the report shows what they change.
        seed: Seed of every random draw.
        reps: Replicates behind each interval and test.

    Returns:
        The rows of `trend` for both editions, each with its `edition`. In words: the `answer`,
        what to `expect`, and its `limits`. In figures: the pace of the `benchmarks` and at their
        `higher_levels`, `forecasts` for 12 months, the 2020 extrapolation in `hindsight`, and the
        `paper`'s other figures beside the record's.

    Example:
        >>> import rlgauge
        >>> rlgauge.progress(reps=100).benchmarks[0]["verdict"]
        'progress'
    """
    if out is not None:
        check_suffix(out, (".html", ".htm"), option("out"))
    seed, draws = parse_sampling(seed, reps)
    with progress_bar("Fitting") as report:
        record = open_record(study)
        found = study_progress(record, draws, seed, report)
    domains = found.domains.values()
    histories = [trend.history for domain in domains for trend in (*domain.now, *domain.higher)]
    main = [entry for entry in record.entries if entry.benchmark in found.domains]
    said = [*record.diagnostics, *unused_studies(main, histories)]
    page = progress_page(found, warnings_of(said))
    included = [f"These figures include your study files. {text}" for text in with_additions(found)]
    expect, doubts = expectation(found), list(map(str, limits(found)))
    result = ProgressResult(
        page,
        "progress",
        _rows(found),
        lambda: page.as_document(
            [glance_table(found), *effect_tables(found)], [page.verdict_key, *expect, *doubts]
        ),
        options={"study": study or None, "reps": draws},
        seed=seed,
        inputs=record.inputs,
        diagnostics=[*said, *(choice("study-included", text) for text in included)],
        extra={
            "answer": [*page.sentences, page.verdict_key],
            "expect": expect,
            "limits": doubts,
            "benchmarks": [_benchmark_row(domain) for domain in domains],
            "higher_levels": [
                benchmark_row([trend.history for trend in domain.higher], domain.higher_pace)
                for domain in domains
                if domain.higher_pace
            ],
            "forecasts": [
                forecast_row(item, found.outlooks[0])
                for domain in domains
                for item in found.forecasts(domain)
            ],
            "hindsight": _hindsight_rows(found),
            "paper": [
                dict(zip(("where", "what", "paper", "record"), claim, strict=True))
                for claim in claims(found)
            ],
        },
    )
    if out is not None:
        result.save(out)
    return result


def _rows(found: Progress) -> list[ProgressRow]:
    now, then = [], []
    for domain in found.domains.values():
        now += trend_rows([*domain.now, *domain.higher], METHODS, domain.before, beside_paper=False)
        then += trend_rows(domain.then, FITS, (), beside_paper=True)
    editions = (("current", now), (found.paper.edition, then))
    return [{"edition": name, **row} for name, rows in editions for row in rows]


def _benchmark_row(domain: Domain) -> dict[str, object]:
    return {
        **benchmark_row([trend.history for trend in domain.now], domain.pace),
        "paper_months": domain.paper_pace_months,
        "gain": domain.gain,
        "outcome": domain.outcome,
        "gain_without_other_protocols": domain.like_gain,
        "gain_at_paper_pace": domain.promised_gain,
        "advances": {share.kind: share.share for share in domain.shares},
        "cautions": list(map(str, cautions(domain.now, "ranks"))),
    }


def _hindsight_rows(found: Progress) -> list[dict[str, object]]:
    return [
        {
            **place(item.now.history),
            "date": item.date,
            "samples_2020": item.standing.value,
            "samples": item.best.value,
            "algorithm": item.best.name,
            "record_date": item.best.date,
            **dict(zip(("forecast", "forecast_low", "forecast_high"), item.forecast, strict=True)),
            "gain": item.gain,
            "gain_at_paper_pace": item.promised_gain,
            "change_p": item.now.pace.change_p,
            "unresolved": [point.name for point in item.unresolved],
        }
        for domain in found.studied
        for item in domain.hindsights
    ]
