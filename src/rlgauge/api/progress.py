"""`rlgauge.progress`."""

from functools import cached_property
from itertools import count
from typing import Any

from rlgauge.analysis.progress.claims import claims
from rlgauge.analysis.progress.study import Domain, Progress, study_progress
from rlgauge.analysis.trend.cautions import unused_studies
from rlgauge.api.record import Studies, open_record
from rlgauge.api.result import Result
from rlgauge.api.trend import place_keys, trend_rows
from rlgauge.model.arguments import parse_sampling
from rlgauge.model.diagnostics import choice, warnings_of
from rlgauge.model.options import option
from rlgauge.stats.frontier import FITS
from rlgauge.storage.files import PathLike, check_suffix
from rlgauge.suites.suites import BENCHMARKS
from rlgauge.views.progress.answer import with_additions
from rlgauge.views.progress.document import effect_tables, progress_page
from rlgauge.views.progress.page import Page, to_html
from rlgauge.views.progress.tables import glance_table
from rlgauge.views.terminal import progress_bar


class _Report(Result[dict[str, Any]]):
    """A result whose HTML is the tabbed page."""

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
) -> Result[dict[str, Any]]:
    """Repeat the study of Dorner (2021) from the published record, and carry it to today.

    Args:
        out: Write the report to this .html file.
        study: Study files whose results are added; the report shows what they change.
        seed: Seed of every random draw.
        reps: Replicates behind each interval and test.

    Returns:
        The rows of `trend` for both editions, each with its `edition`. The JSON also has the
        `answer` in words, the pace of all `benchmarks`, the 2020 extrapolation in `hindsight`,
        and the `paper`'s other figures beside the record's.
    """
    if out is not None:
        check_suffix(out, (".html", ".htm"), option("out"))
    seed, draws = parse_sampling(seed, reps)
    with progress_bar("Fitting") as report:
        report(0, len(BENCHMARKS))
        record, done = open_record(study), count(1)
        found = study_progress(record, draws, seed, lambda: report(next(done), len(BENCHMARKS)))
    domains = found.domains.values()
    histories = [trend.history for domain in domains for trend in domain.now]
    said = [*record.diagnostics, *unused_studies(record.entries, histories)]
    page = progress_page(found, warnings_of(said))
    included = [f"These figures include your study files. {text}" for text in with_additions(found)]
    result = _Report(
        page,
        "progress",
        _rows(found),
        lambda: page.as_document([glance_table(found), *effect_tables(found)]),
        options={"study": study or None, "reps": draws},
        seed=seed,
        inputs=record.inputs,
        diagnostics=[*said, *(choice("study-included", text) for text in included)],
        extra={
            "answer": page.sentences,
            "benchmarks": [_benchmark_row(domain) for domain in domains],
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


def _rows(found: Progress) -> list[dict[str, object]]:
    now, then = [], []
    for domain in found.domains.values():
        now += trend_rows(domain.now, FITS, domain.before, beside_paper=False)
        then += trend_rows(domain.then, FITS, (), beside_paper=True)
    editions = (("current", now), (found.paper.edition, then))
    return [{"edition": name, **row} for name, rows in editions for row in rows]


def _benchmark_row(domain: Domain) -> dict[str, object]:
    then, now, change = domain.then_pace, domain.now_pace, domain.change
    return {
        "benchmark": domain.benchmark.name,
        "doubling_months": now and now.doubling_months,
        "low": now and now.interval[0],
        "high": now and now.interval[1],
        "chance_p": now and now.chance_p,
        "paper_months": domain.paper_pace_months,
        "months_to_2020": then and then.doubling_months,
        "months_since_2020": change and change.after_months,
        "change_p": change and change.p_value,
        "gain": domain.gain,
        "outcome": domain.outcome(domain.gain),
        "gain_without_other_protocols": domain.like_gain,
        "gain_at_paper_pace": domain.promised_gain,
        "advances": {share.kind: share.share for share in domain.shares},
        "cautions": domain.cautions,
    }


def _hindsight_rows(found: Progress) -> list[dict[str, object]]:
    return [
        {
            **place_keys(item.now.history),
            "date": item.date,
            "samples_2020": item.standing.value,
            "samples": item.best.value,
            "algorithm": item.best.name,
            **dict(zip(("forecast", "forecast_low", "forecast_high"), item.forecast, strict=True)),
            "gain": item.gain,
            "gain_at_paper_pace": item.promised_gain,
            "change_p": item.change and item.change.p_value,
            "unresolved": [point.name for point in item.unresolved],
        }
        for domain in found.studied
        for item in domain.hindsights
    ]
