"""What the study found, in words. Every number and every verdict comes from the record."""

import math
from collections.abc import Iterable

from rlgauge.analysis.progress.atari_scale import FULL, SMALL
from rlgauge.analysis.progress.outlook import FIT, STAGNATION_MONTHS, Change, Pace
from rlgauge.analysis.progress.study import Domain, Progress
from rlgauge.model.text import counted, format_number, format_p
from rlgauge.stats.significance import ALPHA
from rlgauge.views.trend.words import factor_text, month_name, months_text, span_text

_NAMES = {
    "atari-57": "Atari",
    "dmc-pixels": "the Control Suite from pixels",
    "dmc-states": "the Control Suite from states",
}
_OUTCOMES = {"faster": "outrun", "consistent": "are consistent with", "slower": "fall short of"}


def joined(items: Iterable[object]) -> str:
    """`a, b and c`."""
    *others, last = [str(item) for item in items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _name(domain: Domain) -> str:
    return _NAMES.get(domain.benchmark.name, domain.benchmark.title)


def _on(domains: list[Domain], everything: list[Domain]) -> str:
    return "on each" if domains == everything else f"on {joined(map(_name, domains))}"


def opening(study: Progress) -> list[str]:
    """The answer in three sentences: the old pace, what became of it, and how far to trust that."""
    return [_old_pace(study), _since(study), _doubts(study)]


def with_additions(study: Progress) -> list[str]:
    """What the user's study files do to each benchmark's pace."""
    moves = [
        f"on {_name(domain)} from {months_text(before.doubling_months)} to"
        f" {months_text(now.doubling_months)} months"
        for domain in study.domains.values()
        if (before := domain.before_pace) and (now := domain.now_pace)
    ]
    said = "Your results move the doubling time over all years"
    return [f"{said} {joined(moves)}."] if moves else []


def _old_pace(study: Progress) -> str:
    paces = [(domain, domain.then_pace) for domain in study.studied if domain.then_pace]
    found = joined(
        f"{months_text(pace.doubling_months)}{' months' * (index == 0)} on {_name(domain)}"
        for index, (domain, pace) in enumerate(paces)
    )
    printed = joined(months_text(domain.paper_pace_months or math.nan) for domain, _ in paces)
    lucky = [domain for domain, pace in paces if pace.chance_p > ALPHA]
    luck = f", though {_on(lucky, study.studied)} chance cannot be ruled out" if lucky else ""
    return (
        f"Up to {month_name(study.paper.until)}, by the curves that can still be read, the frames"
        f" needed to reach a fixed score halved every {found} (the tables of Dorner's 2021 study"
        f" give {printed}){luck}."
    )


def _since(study: Progress) -> str:
    clauses: list[str] = []
    is_first = True
    for outcome, verb in _OUTCOMES.items():
        places = []
        for domain in (d for d in study.studied if d.outcome(d.gain) == outcome):
            gain, promised = (
                factor_text(f or math.nan) for f in (domain.gain, domain.promised_gain)
            )
            spelled = f"a further {gain}-fold fall, against {promised}-fold at the study's pace"
            places.append(
                f"{_name(domain)} ({spelled if is_first else f'{gain} against {promised}'})"
            )
            is_first = False
        if places:
            clauses.append(f"{verb} {'it' if clauses else 'that pace'} on {joined(places)}")
    if unknown := [domain for domain in study.studied if domain.outcome(domain.gain) is None]:
        clauses.append(f"are too few to say {_on(unknown, study.studied)}")
    return f"Since then, published curves {', but '.join(clauses)}."


def _doubts(study: Progress) -> str:
    later = sum(len(domain.later) for domain in study.studied)
    unlike = sum(len(domain.later_unlike) for domain in study.studied)
    pairs = sum(len(domain.now) for domain in study.studied)
    coarse = sum(bool(item.unresolved) for d in study.studied for item in d.hindsights)
    said = f"it rests on the {counted(later, 'later result')} that could be read"
    if unlike:
        said += f", {unlike} of them under another protocol"
    if overturned := [d for d in study.studied if d.outcome(d.like_gain) != d.outcome(d.gain)]:
        gains = joined(f"{factor_text(d.like_gain or 1)}-fold on {_name(d)}" for d in overturned)
        said += f" (without those, the fall is {gains})"
    if unstated := sum(len(domain.later_unstated) for domain in study.studied):
        said += f" and {unstated} not known to share one"
    if coarse:
        said += (
            f", and on {coarse} of the {pairs} task and score pairs a result known only as a bound,"
            " as when evaluation is coarse, may hide a record"
        )
    return f"Read that with care: {said}."


def pace_text(pace: Pace) -> str:
    """`15.8 months (95% interval 7.5 to 28.7; chance p = 0.003)`."""
    if math.isinf(pace.doubling_months):
        return "no number of months (the record never fell)"
    luck = ", so chance could explain it" * (pace.chance_p > ALPHA)
    return (
        f"{months_text(pace.doubling_months)} months (95% interval {span_text(pace.interval)};"
        f" chance p = {format_p(pace.chance_p)}{luck})"
    )


def _change_text(change: Change, when: str) -> str:
    before, after = (
        f"{months_text(months)} months" if math.isfinite(months) else "endless"
        for months in (change.before_months, change.after_months)
    )
    direction = "slowing" if change.after_months > change.before_months else "quickening"
    verdict = f"a significant {direction}"
    if change.p_value > ALPHA:
        verdict = "no more of a change than records show under one steady trend"
    return (
        f"The doubling time was {before} up to {when} and {after} after: {verdict}"
        f" (p = {format_p(change.p_value)})."
    )


def domain_summary(study: Progress, domain: Domain) -> str:
    """One benchmark's finding."""
    if domain.now_pace is None:
        return "The record is too thin to say: no task has results on two dates."
    fitted = [trend for trend in domain.now if trend.lines]
    first = min(trend.records[0].date for trend in fitted)
    last = max(trend.history.points[-1].date for trend in fitted)
    is_score = fitted[0].history.quantity == "score"
    what = "the best median score doubled" if is_score else "the frames needed halved"
    over = f", over {counted(len(fitted), 'task and score pair')}" * (not is_score)
    said = [
        f"From {month_name(first)} to {month_name(last)}{over}, {what} every"
        f" {pace_text(domain.now_pace)}."
    ]
    when = month_name(study.paper.until)
    if domain.change:
        studied = {p.name for trend in domain.then for p in trend.history.results}
        early = [p.name for t in fitted for p in t.records if p.date <= study.paper.until]
        more = joined(name for name in dict.fromkeys(early) if studied and name not in studied)
        counting = f" (counting {more}, which the paper did not)" if more else ""
        said.append(_change_text(domain.change, when + counting))
    else:
        said.append(f"Too few results lie on one side of {when} to test for a change of slope.")
    if domain.gain and domain.promised_gain and domain.expected_gains:
        said.append(
            f"The {counted(len(domain.later), 'later result')} with a reading cut the frames needed"
            f" by a factor of {factor_text(domain.gain)}, where the paper's doubling times give"
            f" {factor_text(domain.promised_gain)} and the interval of the refitted pace allows"
            f" {' to '.join(map(factor_text, domain.expected_gains))}."
        )
    if domain.later_unlike and domain.like_gain:
        said.append(
            f"Without the {len(domain.later_unlike)} that follow another protocol, the factor is"
            f" {factor_text(domain.like_gain)}."
        )
    return " ".join(said)


def stagnation_text(domain: Domain) -> str:
    """The longest spell without a real record, and how many still last."""
    spell = max(domain.spells, key=lambda spell: spell.months)
    lasting = sum(spell.ended_by is None for spell in domain.spells)
    return (
        f"The longest stagnation is {spell.months:.0f} months ({spell.history.label}, after"
        f" {spell.start.name} in {month_name(spell.start.date)}). At their last result,"
        f" {lasting} of {counted(len(domain.now), 'trend')} had stood nearly still for"
        f" {STAGNATION_MONTHS} months or more."
    )


def unseen_on_atari(study: Progress) -> list[str]:
    """The records in score that no curve stands behind, since they could overturn the answer."""
    read = {p.name for t in study.domains[FULL].now for p in t.history.points if p.status}
    unseen = [
        f"{record.name} at {format_number(record.value or 0)}%"
        + " (unverified)" * (not record.value_verified)
        for record in study.now_scale.scores.standard.records
        if record.date > study.paper.until and record.name not in read
    ]
    since = study.domains[SMALL].now[0]
    said = []
    if unseen:
        said.append(
            "The best median score within 200M frames kept rising, but the record has no curve for"
            f" {joined(unseen)}. Any of them may reach the paper's levels sooner than the results"
            " that stand."
        )
    if since.lines:
        best = since.records[-1]
        said.append(
            f"Atari 100k fixes the budget at 400k frames instead. There the best median score has"
            f" doubled every {months_text(since.months(FIT))} months, to"
            f" {format_number(best.value or 0)}% ({best.name}). It has 26 games, not 57, so its"
            " results cannot enter the trends at the paper's levels."
        )
    return said
