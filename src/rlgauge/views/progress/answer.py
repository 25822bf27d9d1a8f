"""What the study found, in words. Every number and every verdict comes from the record."""

import math
import re
from collections.abc import Iterable, Iterator

from rlgauge.analysis.progress.hindsight import STAGNATION_MONTHS
from rlgauge.analysis.progress.scale import FULL
from rlgauge.analysis.progress.study import Domain, Progress
from rlgauge.analysis.trend.pace import CHANGE_DATE, Pace, Verdict
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, format_number
from rlgauge.suites.suites import Benchmark
from rlgauge.views.progress.page import Note
from rlgauge.views.trend.sentences import capital, pace_text, typical
from rlgauge.views.trend.tables import verdict_text
from rlgauge.views.trend.words import factor_text, month_name, months_text

_OF_NEWER: dict[Verdict, str] = {
    "progress": "There is progress on {}.",
    "probable-progress": "Progress is probable on {}.",
    "no-evidence": "No progress can be shown yet on {}.",
    "too-few": "The papers are too few on {}.",
}


def joined(items: Iterable[object]) -> str:
    """`a, b and c`."""
    *others, last = [str(item) for item in items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def short_name(benchmark: Benchmark) -> str:
    """A title as it can stand in a list: without a count of tasks, and without a comma."""
    return re.sub(r", (.*)", r" (\1)", re.sub(r", \d+ \w+$", "", benchmark.title))


def _names(domains: Iterable[Domain]) -> str:
    return joined(short_name(domain.benchmark) for domain in domains)


def _whole(months: float) -> str:
    return f"{months:.0f}" if 3 <= months < 100 else months_text(months)


def _verdict(domain: Domain) -> str:
    """The finding with at most three numbers."""
    pace, (subject, verb) = domain.pace, typical(domain.now[0].history)

    def rate(period: Pace) -> str:
        if period.shows_progress and math.isfinite(period.doubling_months):
            return f"{subject} {verb} about every {_whole(period.doubling_months)} months"
        return "there was progress" if period.shows_progress else "no progress can be shown"

    if pace.periods and pace.has_changed:
        before, after = pace.periods
        change = verdict_text(pace).split()[0]
        return (
            f"Progress has {change}. Until {month_name(CHANGE_DATE)}, {rate(before)}."
            f" Since then, {rate(after)}."
        )
    if pace.verdict == "progress" and pace.interval:
        fast, slow = map(_whole, pace.interval)
        span = f"{fast} to {slow}" if pace.interval[0] else f"at most {slow}"
        return f"Clear progress. Over all years, {rate(pace)} ({span})."
    if pace.verdict == "probable-progress":
        return f"Probable progress. {capital(rate(pace))}, but chance cannot be ruled out."
    papers = counted(len(pace.dates), "paper")
    if pace.verdict == "too-few":
        return f"Too early to say: the record has only {papers}."
    return f"No progress can be shown in its {papers}, and slow progress cannot be ruled out."


def verdicts(study: Progress) -> list[Note]:
    """The answer for each main benchmark, and for the newer ones together."""
    said = [Note(short_name(d.benchmark), _verdict(d)) for d in study.domains.values()]
    groups = grouped(study.newer, lambda item: item.pace.verdict)
    newer = [
        words.format(joined(short_name(item.benchmark) for item in groups[verdict]))
        for verdict, words in _OF_NEWER.items()
        if verdict in groups
    ]
    return said + [Note("Newer benchmarks", " ".join(newer))] * bool(newer)


def verdict_key(study: Progress) -> str:
    """How to read the verdicts, with what a reader must not conclude from them."""
    later = [d.pace.periods[1] if d.pace.periods else d.pace for d in study.domains.values()]
    key = "These figures follow the typical paper, not the best one. Brackets hold 95% intervals."
    if any(period.shows_progress for period in later):
        return key
    since = month_name(CHANGE_DATE)
    return f"{key} On no older benchmark do the papers since {since} show progress by themselves."


def expectation(study: Progress) -> list[str]:
    """What to expect of the records, with the back-test."""
    year, two_years = study.outlooks
    if not (year.gain_limit and two_years.gain_limit and year.held and two_years.held):
        return ["The record is too short for a forecast."]
    return [
        f"Expect most records to stand, or to fall a little. From {month_name(study.last_date)},"
        f" the frames that a record needs should fall at most {factor_text(year.gain_limit)}-fold"
        f" in one year, and {factor_text(two_years.gain_limit)}-fold in two. Nine in ten past"
        " records fell no further.",
        f"Tested on past years, from earlier results alone, these limits held for {year.held:.0%}"
        f" and {two_years.held:.0%} of records. Nothing is forecast beyond two years.",
    ]


def _since_2020(domains: list[Domain]) -> Iterator[Note]:
    later = {d.benchmark: d.pace.periods[1] for d in domains if d.pace.periods}
    unseen = [d for d in domains if d.benchmark in later and not later[d.benchmark].shows_progress]
    if unsure := [domain for domain in unseen if not domain.pace.has_changed]:
        yield Note(
            "Whether progress goes on",
            f"On {_names(unsure)}, the papers since {month_name(CHANGE_DATE)} do not show progress"
            " by themselves, and do not show a change of pace either. They are too few to tell.",
        )


def _protocols(domains: list[Domain]) -> Iterator[Note]:
    later = [point for domain in domains for point in domain.later.values()]
    unlike = sum(point.comparable == "no" for point in later)
    if mixed := [d for d in domains if d.gain and d.like_gain and d.like_gain < d.gain]:
        gains = joined(
            f"{factor_text(d.like_gain or 1)}-fold on {short_name(d.benchmark)} (with them,"
            f" {factor_text(d.gain or 1)}-fold)"
            for d in mixed
        )
        yield Note(
            "Like against like",
            f"{unlike} of the {len(later)} later results follow another protocol than the early"
            f" ones. Without them, the records since {CHANGE_DATE.year} have fallen {gains}.",
        )


def _low_levels(domains: list[Domain]) -> Iterator[Note]:
    trends = [trend for domain in domains if not domain.is_score for trend in domain.now]
    hidden = sum(
        any(point.date >= trend.record.date for point in trend.unresolved)
        for trend in trends
        if trend.record
    )
    said = (
        f"Many agents now pass the study's scores before their first evaluation. On {hidden} of"
        f" {len(trends)} task and score pairs, such a bound may hide a lower record."
    )
    paces = [(domain, domain.higher_pace) for domain in domains if domain.higher_pace]
    if shown := [domain for domain, pace in paces if pace.verdict == "progress"]:
        said += f" Higher scores, reported apart, show progress on {_names(shown)}."
    if unshown := [domain for domain, pace in paces if not pace.shows_progress]:
        said += f" Over all years, they show none on {_names(unshown)}." if shown else ""
    yield from [Note("Progress at low scores", said)] * bool(hidden)


def limits(study: Progress) -> list[Note]:
    """What the evidence cannot show."""
    domains = list(study.domains.values())
    said = [*_since_2020(domains), *_protocols(domains), *_low_levels(domains)]
    if study.newer:
        most = counted(max(len(item.pace.dates) for item in study.newer), "paper")
        text = f"They have at most {most} each, so one more can change a verdict."
        said.append(Note("The pace on newer benchmarks", text))
    survey = (
        "The record holds papers whose curves are public, and re-runs of older algorithms. It is no"
        " systematic survey, and it counts frames, not computing time."
    )
    return [*said, Note("The whole field", survey)]


def with_additions(study: Progress) -> list[str]:
    """What the user's study files do to each benchmark's pace."""
    moves = [
        f"on {short_name(domain.benchmark)} from {months_text(before.doubling_months)} to"
        f" {months_text(domain.pace.doubling_months)}"
        for domain in study.domains.values()
        if (before := domain.before_pace)
    ]
    said = "Your results move the doubling time over all years, in months,"
    return [f"{said} {joined(moves)}."] if moves else []


def domain_summary(domain: Domain) -> list[str]:
    """One benchmark's finding in full."""
    said = [pace_text(domain.now[0].history, domain.pace)]
    if domain.gain and domain.promised_gain and domain.like_gain:
        said.append(
            f"Since {month_name(CHANGE_DATE)}, its records have fallen"
            f" {factor_text(domain.gain)}-fold on average, where the doubling times of the 2021"
            f" study give {factor_text(domain.promised_gain)}-fold."
            + f" Without results under another protocol it is {factor_text(domain.like_gain)}-fold."
            * (domain.like_gain < domain.gain)
        )
    return said


def stagnation_text(domain: Domain) -> str:
    """The longest spell without a real record, and how many still last."""
    spell = max(domain.spells, key=lambda spell: spell.months)
    lasting = sum(spell.ended_by is None for spell in domain.spells)
    start = spell.start.name + ", in a modified environment," * spell.start.modified
    return (
        f"The longest stagnation is {spell.months:.0f} months ({spell.history.label}, after"
        f" {start} in {month_name(spell.start.date)}). At their last result,"
        f" {lasting} of {counted(len(domain.now), 'trend')} had stood nearly still for"
        f" {STAGNATION_MONTHS} months or more."
    )


def unseen_scores(study: Progress) -> list[str]:
    """The records in score that no curve stands behind, since they could overturn the answer."""
    read = {p.name for t in study.domains[FULL].now for p in t.history.points if p.status}
    unseen = [
        f"{record.name} at {format_number(record.value or 0)}%"
        + " (unverified)" * (not record.value_verified)
        for record in study.now_scale.scores.standard.records
        if record.date > study.paper.until and record.name not in read
    ]
    said = (
        "The best median score within 200M frames kept rising, but the record has no curve for"
        f" {joined(unseen)}. Any of them may reach these levels sooner than the results that stand."
    )
    return [said] * bool(unseen)
