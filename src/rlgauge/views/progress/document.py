"""What `progress` shows, and in which order."""

from collections.abc import Sequence

from rlgauge.analysis.progress.drivers import rank_correlation
from rlgauge.analysis.progress.hindsight import FIT
from rlgauge.analysis.progress.scale import FULL, BestScores, FramesUsed
from rlgauge.analysis.progress.study import Domain, Progress
from rlgauge.analysis.trend.cautions import cautions
from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.options import METHODS
from rlgauge.model.text import counted, format_count, format_number
from rlgauge.model.version import VERSION
from rlgauge.stats.frontier import FITS
from rlgauge.views.document import Cell, Plot, Table
from rlgauge.views.progress import answer, plots, tables
from rlgauge.views.progress.page import (
    Block,
    Cautions,
    Download,
    Page,
    Searched,
    Section,
    Tab,
    retitled,
)
from rlgauge.views.progress.paper import paper_tab
from rlgauge.views.trend import tables as trend_tables
from rlgauge.views.trend.document import changed_pairs, effect_table
from rlgauge.views.trend.plots import key_text, trend_panels
from rlgauge.views.trend.sentences import pace_text
from rlgauge.views.trend.words import month_name, months_text

_METHOD = (
    "A result's cost is the number of frames at which its learning curve first reaches a fixed"
    " score. A paper counts once on each task and score, at its best result.",
    "The verdicts come from the trend by ranks. It asks at which rate of halving the papers' ranks"
    " no longer depend on their dates. A result known only as a bound, or one that never reached"
    " the score, still takes part: it is ranked wherever its bound settles the order. A paper's"
    " ranks are summed over a benchmark's tasks, so ten tasks do not count as ten papers.",
    "Progress is clear where the 95% interval excludes no progress, and probable where only the"
    " one-sided test passes at 5%. A change of pace is tested at one date, fixed in advance: the"
    " last day of the 2021 study. That test often misses a real halt.",
    "The study's three lines run through the records: all-sota has a point for each paper at the"
    " record of its date, jumps has only the records, and continuous has every day. They describe"
    " the past. Records fall by chance too, so these lines are no proof of progress.",
    "The forecast is the standing record, with a limit: the gain that nine in ten past records did"
    " not exceed in the same number of months. Its back-test starts at each year's end and uses"
    " earlier results alone. The starts overlap, and the rule was chosen after lines had failed.",
    "A task's higher level is the highest round score that a third of its papers, and at least"
    " five, reach. The rule looks at no date and no number of frames.",
    "A re-run counts from when it was run. Figures are model-read, and kinds of advance are"
    " model-labelled.",
)


def effect_tables(study: Progress) -> list[Table]:
    """What the user's study files did, if they touched any trend."""
    domains = study.domains.values()
    pairs = [pair for d in domains for pair in changed_pairs([*d.now, *d.higher], d.before)]
    return [effect_table(pairs, ["ranks"])] if pairs else []


def _additions(study: Progress, warnings: list[str]) -> list[Section]:
    own = [entry.name for entry in study.entries if entry.study]
    if not own:
        return []
    blocks: list[Block] = [
        f"This whole page includes {counted(len(own), 'result')} from your study files"
        f" ({', '.join(own)}), drawn in orange.",
        *answer.with_additions(study),
        *effect_tables(study),
        Cautions(warnings),
    ]
    return [Section("What your results did", blocks)]


def _overview(study: Progress) -> Tab:
    sections = [
        Section("What to expect", answer.expectation(study)),
        Section("What the evidence cannot show", answer.limits(study)),
        Section("The figures", [tables.glance_table(study), tables.checks_table(study)]),
    ]
    return Tab("overview", "Overview", sections)


def _frames_text(then: FramesUsed, now: FramesUsed) -> str:
    first, largest = then.runs[0], then.largest
    since = f"{now.largest.entry.name} has since used {format_count(now.largest.frames)}."
    return (
        f"From {first.entry.name} to {largest.entry.name}, the frames used for one game grew from"
        f" {format_count(first.frames)} to {format_count(largest.frames)}, or from"
        f" {first.game_days:.1f} days of play (the paper says hours) to {largest.game_years:.1f}"
        f" years. That is a doubling every {months_text(then.doubling_months)} months, or"
        f" {months_text(then.fitted_months)} by least squares through each largest run so far. "
    ) + ("No later run in the record is larger." if now.largest == largest else since)


def _scores_text(then: BestScores, now: BestScores) -> str:
    standard, unrestricted = (
        f"{format_number(best.value or 0)}% ({best.name}, {month_name(best.date)})"
        for best in (now.standard.records[-1], now.unrestricted.records[-1])
    )
    return (
        f"To {month_name(then.standard.history.until)}, the best median score doubled every"
        f" {months_text(then.standard.months('jumps'))} months within 200M frames, and every"
        f" {months_text(then.unrestricted.months('jumps'))} with any number. By these slopes"
        f" {then.share_by_slopes:.0%} of progress was owed to more samples; by the two last records"
        f" it was {then.share_by_records:.0%}. The records are now {standard} and {unrestricted},"
        f" which leaves {now.share_by_records:.0%}."
    )


def _scale(study: Progress) -> list[Section]:
    then, now = study.then_scale, study.now_scale
    frames = _frames_text(then.frames, now.frames)
    scores = _scores_text(then.scores, now.scores)
    figure: list[Block] = [plots.scale_plot(then, now), tables.speed_table(study)]
    return [
        Section(
            "More frames, and higher scores",
            [frames, scores, *figure, tables.headlines_table(study)],
        ),
        Section(
            "Frames against score", [plots.pareto_plot(study.fronts), tables.pareto_table(study)]
        ),
        Section("Headlines and curves", [tables.gaps_table(study)]),
    ]


def _drivers(domain: Domain) -> list[Block]:
    blocks: list[Block] = [tables.shares_table(domain)] if domain.shares else []
    if not domain.efforts:
        return blocks
    known, correlation = counted(len(domain.efforts), "result"), rank_correlation(domain.efforts)
    unverified = sum("updates_per_step" in item.entry.unverified for item in domain.efforts)
    if correlation is None:
        said = f"Updates per step are known for {known}: too few or too alike to say more."
        return [*blocks, said, tables.efforts_table(domain)]
    said = (
        f"Over the {known} whose updates per step are known, their rank correlation with sample"
        f" efficiency is {correlation:.2f}. They differ in much else, batch size too, so this"
        f" shows no cause; {unverified} of the ratios are unverified."
    )
    plot = plots.effort_plot(domain.benchmark.title, domain.efforts)
    return [*blocks, said, plot, tables.efforts_table(domain)]


def _trend_blocks(trends: Sequence[Trend], title: str) -> list[Block]:
    drawn = [trend for trend in trends if trend.lines]
    caption = f"Equal slopes mean equal doubling times. {key_text('ranks')}"
    panels = trend_panels(drawn, "ranks", full_titles=False) if drawn else []
    return [
        trend_tables.pace_table(trends, f"Pace and records: {title}"),
        *[Plot(f"All years: {title}", panels, caption, 3, plots.PANEL_INCHES)] * bool(drawn),
        Searched(retitled(trend_tables.results_table(trends), f"Results: {title}")),
        retitled(trend_tables.trend_table(trends, METHODS), f"Every fit: {title}"),
    ]


def _benchmark_tab(study: Progress, domain: Domain) -> Tab:
    title, tried = domain.benchmark.title, (domain.now, domain.variants)
    higher: list[Block] = []
    if domain.higher_pace:
        higher = [pace_text(domain.higher[0].history, domain.higher_pace)]
        higher += _trend_blocks(domain.higher, f"{title}, higher levels")
    limits: list[Block] = [
        *(answer.unseen_scores(study) if domain.benchmark.name == FULL else ()),
        Cautions([item.text for item in cautions(domain.now, "ranks")]),
        retitled(trend_tables.sensitivity_table(*tried, FIT), f"Sensitivity: {title}"),
        Download(
            retitled(trend_tables.variants_table(*tried, FITS), f"Every change tried: {title}")
        ),
    ]
    ahead: list[Block] = []
    if not domain.is_score:
        table = trend_tables.forecast_table(study.forecasts(domain), study.outlooks[0])
        ahead.append(retitled(table, f"{table.title}: {title}", detail=False))
    if domain.spells:
        ahead += [answer.stagnation_text(domain), tables.stagnation_table(domain)]
    sections = [
        Section(title, [*answer.domain_summary(domain), *_trend_blocks(domain.now, title)]),
        Section("At higher levels", higher),
        Section("What to expect", ahead),
        Section("How far to trust it", limits),
        Section("Where the gains came from", _drivers(domain)),
        *(_scale(study) if domain.benchmark.name == FULL else ()),
        Section("Sources", [Searched(tables.sources_table(title, list(domain.entries.values())))]),
    ]
    name = answer.short_name(domain.benchmark)
    return Tab(domain.benchmark.name, name, [section for section in sections if section.blocks])


def _newer_tab(study: Progress) -> Tab:
    said = (
        "These benchmarks are young, and each paper reports other tasks. Run “rlgauge trend"
        " --benchmark NAME” for the record on each task."
    )
    sources = [Searched(tables.sources_table(n.benchmark.title, n.entries)) for n in study.newer]
    sections = [
        Section("Newer benchmarks", [said, tables.newer_table(study)]),
        Section("Sources", sources),
    ]
    return Tab("newer", "Newer", sections)


def _method(study: Progress) -> Tab:
    cite = Table(
        "What to cite",
        ["For", "Source"],
        [
            ["The method and the study to 2020", Cell(study.paper.citation, url=study.paper.url)],
            ["These figures", f"rlgauge {VERSION}, with results up to {study.last_date}"],
            ["One result", "Its own paper, under Sources in each benchmark's tab"],
        ],
    )
    again = (
        "Run “rlgauge progress” to make this page again, and add “--study FILE” to see what a"
        " result of your own does to it. “rlgauge trend” gives any one trend, with other levels,"
        " dates or results, and “rlgauge catalog export” writes the whole record as one table."
    )
    return Tab(
        "method", "Method", [Section("Method", _METHOD), Section("Using this page", [again, cite])]
    )


def progress_page(study: Progress, study_warnings: list[str]) -> Page:
    """The report."""
    byline = (
        f"Computed by rlgauge {VERSION} from a record of {counted(len(study.entries), 'result')},"
        f" the latest from {month_name(study.last_date)}. It repeats and extends"
        f" {study.paper.citation}."
    )
    return Page(
        title="How fast is deep RL becoming more sample-efficient?",
        byline=byline,
        verdicts=answer.verdicts(study),
        verdict_key=answer.verdict_key(study),
        picture=plots.picture(study),
        additions=_additions(study, study_warnings),
        tabs=[
            _overview(study),
            *(_benchmark_tab(study, domain) for domain in study.domains.values()),
            *[_newer_tab(study)] * bool(study.newer),
            paper_tab(study),
            _method(study),
        ],
    )
