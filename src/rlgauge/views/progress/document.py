"""What `progress` shows, and in which order."""

from rlgauge.analysis.progress.atari_scale import FULL, BestScores, FramesUsed
from rlgauge.analysis.progress.drivers import rank_correlation
from rlgauge.analysis.progress.outlook import FIT
from rlgauge.analysis.progress.study import Domain, Progress
from rlgauge.model.text import counted, format_count, format_number
from rlgauge.model.version import VERSION
from rlgauge.stats.frontier import FITS
from rlgauge.views.document import Cell, Plot, Table
from rlgauge.views.progress import plots, tables
from rlgauge.views.progress.answer import (
    domain_summary,
    opening,
    stagnation_text,
    unseen_on_atari,
    with_additions,
)
from rlgauge.views.progress.page import Block, Cautions, Download, Note, Page, Section, Tab
from rlgauge.views.progress.paper import paper_tab
from rlgauge.views.trend.document import (
    changed_pairs,
    effect_table,
    results_table,
    retitled,
    sensitivity_table,
    trend_table,
    variants_table,
)
from rlgauge.views.trend.plots import KEY, trend_panels
from rlgauge.views.trend.words import month_name, months_text

_METHOD = (
    "A result's sample efficiency is one over the frames at which its learning curve first"
    " reaches a fixed score. The state of the art on a date is the lowest such number published by"
    " then. A line is fitted to its log2 against months, and the doubling time is minus one over"
    " the slope.",
    "There are three fits. All-sota has one point for each publication, at the state of the art of"
    " its date. Jumps has only the records. Continuous fits the whole step function, up to an end"
    " date. Summaries on this page use all-sota, as the paper does, and average slopes over tasks.",
    "Records fall by chance alone, so a doubling time is no proof of progress, and neither is its"
    " interval, which comes from resampling publications and rebuilding the state of the art. The"
    " chance p is the test: the share of random orders of the same results that fall as steeply."
    " With few results it often misses real progress, so a large p does not show stagnation.",
    "Even under a steady trend, records fall fastest at first. So the test for a change of slope"
    " keeps one line through the results, shuffles their distances from it over the dates, and"
    " rebuilds the state of the art. Its date is fixed in advance: the paper's last day. An early"
    " pace that was partly luck can fail as a forecast without failing this test, and with few"
    " results the test often misses even a halt.",
    "Later curves are called consistent with the old pace if their gain lies within what its 95%"
    " interval gives over the same months.",
    "The record holds results whose curves are public. It is no systematic survey after the paper's"
    " last day, and later papers seldom tune for these levels. A re-run counts from when it was"
    " run. Figures are model-read, and kinds of advance are model-labelled.",
)


def effect_tables(study: Progress) -> list[Table]:
    """What the user's study files did, if they touched any trend."""
    domains = study.domains.values()
    pairs = [pair for domain in domains for pair in changed_pairs(domain.now, domain.before)]
    return [effect_table(pairs, [FIT])] if pairs else []


def _additions(study: Progress, warnings: list[str]) -> list[Section]:
    own = [entry.name for entry in study.entries if entry.study]
    if not own:
        return []
    blocks: list[Block] = [
        f"This whole page includes {counted(len(own), 'result')} from your study files"
        f" ({', '.join(own)}), drawn in orange.",
        *with_additions(study),
        *effect_tables(study),
        *([Cautions(warnings)] if warnings else []),
    ]
    return [Section("What your results did", blocks)]


def _overview(study: Progress) -> Tab:
    summaries = [Note(d.benchmark.title, domain_summary(study, d)) for d in study.domains.values()]
    hindsight = tables.hindsight_table(
        study.studied, "The 2020 extrapolation against what happened"
    )
    sections = [
        Section("The pace, before and since", [tables.glance_table(study), *summaries]),
        Section("What this measure cannot see", unseen_on_atari(study)),
        Section("Pair by pair", [hindsight]),
    ]
    return Tab("overview", "Overview", [section for section in sections if section.blocks])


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


def _atari_scale(study: Progress) -> list[Section]:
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


def _benchmark_tab(study: Progress, domain: Domain) -> Tab:
    title, fitted = domain.benchmark.title, [trend for trend in domain.now if trend.lines]
    trends: list[Block] = [domain_summary(study, domain)]
    limits: list[Block] = [Cautions(domain.cautions)] if domain.cautions else []
    if fitted:
        caption = f"Equal slopes mean equal doubling times. Black: the {FIT} fit. {KEY}"
        caption += " Dotted: the last result on Gym v1." * (domain.benchmark.family == "gym")
        panels = trend_panels(fitted, FIT, full_titles=False)
        trends += [
            Plot(f"All years: {title}", panels, caption, 3, plots.PANEL_INCHES),
            retitled(
                trend_table(domain.now, FITS), f"Doubling times: {title}", detail=len(fitted) > 1
            ),
            retitled(results_table(domain.now), f"Results: {title}", detail=len(fitted) > 1),
        ]
        tried = domain.now, domain.variants
        limits += [
            retitled(sensitivity_table(*tried, FIT), f"Sensitivity: {title}"),
            Download(retitled(variants_table(*tried, FITS), f"Every change tried: {title}")),
        ]
    ahead: list[Block] = []
    if domain.spells:
        ahead += [stagnation_text(domain), tables.stagnation_table(domain)]
    if fitted and fitted[0].history.quantity == "samples":
        ahead.append(tables.absurdity_table(domain))
    sections = [
        Section(title, trends),
        Section("How far to trust it", limits),
        Section("Stagnation and extrapolation", ahead),
        Section("Where the gains came from", _drivers(domain)),
        *(_atari_scale(study) if domain.benchmark.name == FULL else ()),
        Section("Sources", [tables.sources_table(title, list(domain.entries.values()))]),
    ]
    return Tab(domain.benchmark.name, title, [section for section in sections if section.blocks])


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
        " dates or results."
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
        sentences=opening(study),
        picture=plots.picture(study),
        additions=_additions(study, study_warnings),
        tabs=[
            _overview(study),
            *(_benchmark_tab(study, domain) for domain in study.domains.values()),
            paper_tab(study),
            _method(study),
        ],
    )
