"""Trends, records and forecasts as sentences that stay true when they are quoted alone."""

import math
from collections.abc import Sequence

from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.forecast import Forecast, Outlook
from rlgauge.analysis.trend.options import Method
from rlgauge.analysis.trend.pace import CHANGE_DATE, Pace
from rlgauge.model.history import History, Point
from rlgauge.model.text import counted, format_count, format_p
from rlgauge.stats.frontier import Fit
from rlgauge.stats.significance import ALPHA
from rlgauge.views.trend.words import (
    benchmark_title,
    factor_text,
    history_title,
    month_name,
    months_text,
    span_text,
    value_text,
)


def capital(text: str) -> str:
    """Text as it opens a sentence."""
    return text[:1].upper() + text[1:]


def p_text(p: float | None) -> str:
    """`p = 0.03`, or `p < 0.0001`."""
    return f"p = {format_p(p)}" if p and p >= 1e-4 else "p < 0.0001"


def typical(history: History) -> tuple[str, str]:
    """What the trend by ranks is about, and its verb."""
    if history.quantity == "score":
        return "a typical paper's score", "doubled"
    return f"the {history.unit} that a typical paper needs", "halved"


def _period_text(history: History, pace: Pace) -> str:
    """One pace, with the papers behind it."""
    if pace.verdict == "too-few":
        return f"the test for progress cannot be made: {pace.reason}"
    subject, verb = typical(history)
    first, last = (month_name(pace.dates[index]) for index in (0, -1))
    papers = f"over {counted(len(pace.dates), 'paper')} from {first} to {last}"
    span, test = span_text(pace.interval), p_text(pace.chance_p)
    bracket = f"(95% interval, in months to {verb[:-1]}: {span}; {test})"
    if pace.verdict == "no-evidence":
        return f"{papers}, no progress can be shown in {subject} {bracket}"
    if not math.isfinite(pace.doubling_months) or pace.interval == (0, math.inf):
        sure = "probably " * (pace.verdict != "progress")
        return f"{papers}, {subject} {sure}improved, at a pace that is not known {bracket}"
    doubt = ", though chance cannot quite be ruled out" * (pace.verdict == "probable-progress")
    change = f"{verb} every {months_text(pace.doubling_months)} months"
    return f"{papers}, {subject} {change}{doubt} (95% interval {span}; {test})"


def pace_text(history: History, pace: Pace) -> str:
    """The trend by ranks. Where the pace changed, it gives the two periods instead."""
    if not (pace.periods and pace.has_changed):
        return f"{capital(_period_text(history, pace))}."
    before, after = (_period_text(history, period) for period in pace.periods)
    changed = f"The pace changed after {month_name(CHANGE_DATE)} ({p_text(pace.change_p)})"
    return f"{changed}. Before that, {before}. After it, {after}."


def _titled(title: str, history: History, text: str) -> str:
    title = ", ".join(filter(None, (title, "reference protocol only" * history.only_comparable)))
    return (
        f"{capital(title) if title.startswith('reference') else title}. {text}" if title else text
    )


def benchmark_sentence(histories: Sequence[History], pace: Pace) -> str:
    """The pace over several task and score pairs."""
    first = histories[0]
    pairs = counted(len(histories), "higher level" if first.higher else "task and score pair")
    title = ", ".join(filter(None, (benchmark_title(first.benchmark), pairs)))
    return _titled(title, first, pace_text(first, pace))


def result_text(history: History, point: Point) -> str:
    """`30.2k (POPLIN, June 2019, modified environment)`."""
    facts = f"{point.name}, {month_name(point.date)}" + ", modified environment" * point.modified
    return f"{value_text(history, point)} ({facts})"


def record_text(trend: Trend) -> str:
    """Where the record went, how long it has stood, and what it is in standard environments."""
    history, first, last = trend.history, trend.records[0], trend.records[-1]
    subject = "The record" if history.quantity == "score" else f"The record in {history.unit}"
    if history.since:
        subject = f"Among results from {history.since} on, {subject.lower()}"
    if first is last:
        said = f"{subject} is {result_text(history, last)}, from the first paper to get there."
    else:
        said = f"{subject} went from {result_text(history, first)} to {result_text(history, last)}."
    if later := [point for point in history.points if point.date > last.date]:
        said += (
            f" It has stood since {month_name(last.date)}, through"
            f" {counted(len(later), 'later paper')} up to {month_name(later[-1].date)}"
        )
        hidden = sum(point in trend.unresolved or point.status is None for point in later)
        said += f", of which {hidden} cannot be read closely enough to be sure." if hidden else "."
    if last.modified and (unmodified := trend.unmodified_record):
        said += f" Without modified environments it is {result_text(history, unmodified)}."
    return said


def fit_text(trend: Trend, fit: Fit) -> str:
    """One of the three lines through the records, with what it runs through."""
    history, line = trend.history, trend.lines[fit]
    if math.isinf(line.doubling_months):
        return f"The {fit} line is flat."
    through = {
        "all-sota": f"the best result so far at each of {counted(line.points, 'paper')}",
        "jumps": f"the {line.points} records alone",
        "continuous": f"the best result of each day up to {history.until}",
    }
    verb = "doubles" if history.quantity == "score" else "halves"
    luck = ", so chance could explain it" * (line.chance_p > ALPHA)
    return (
        f"The {fit} line, through {through[fit]}, {verb} every"
        f" {months_text(line.doubling_months)} months (95% interval {span_text(line.interval)};"
        f" chance {p_text(line.chance_p)}{luck})."
    )


def trend_sentence(trend: Trend, fit: Method) -> str:
    """One trend, ready to cite. With too few papers for ranks it gives the reason, and a line."""
    parts = [pace_text(trend.history, trend.pace)] if fit == "ranks" else []
    parts += [record_text(trend) if trend.records else "No result is known to reach the score."]
    if trend.lines and (fit != "ranks" or trend.pace.verdict == "too-few"):
        parts.append(fit_text(trend, "all-sota" if fit == "ranks" else fit))
    return _titled(history_title(trend.history), trend.history, " ".join(parts))


def back_test_text(ahead: Outlook) -> str:
    """How often the forecast's rule was right."""
    if ahead.held is None:
        return "The results are too few for a back-test."
    return (
        f"In a back-test on the published record, from earlier results alone, the limit held for"
        f" {ahead.held:.0%} of records ({counted(ahead.origins, 'overlapping start')})."
    )


def forecast_sentence(forecasts: Sequence[Forecast], ahead: Outlook) -> str:
    """What to expect; of one record, in its own figures."""
    made = [item for item in forecasts if item.low]
    if not (made and ahead.gain_limit):
        return f"There is no forecast: {forecasts[0].reason}."
    when = f"In the {counted(ahead.months, 'month')} after {month_name(ahead.origin)}"
    expected = f"each record to stand, or to fall at most {factor_text(ahead.gain_limit)}-fold"
    if len(forecasts) == 1 and (record := made[0].trend.record):
        history = made[0].trend.history
        expected = (
            f"the record of {result_text(history, record)} to stand, or to fall no lower than"
            f" {format_count(made[0].low or 0)} {history.unit}"
        )
    return (
        f"{when}, where the results end, expect {expected}. Nine in ten past records fell no"
        f" further in that time. {back_test_text(ahead)}"
    )
