"""What `trend` shows."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.paper import load_paper
from rlgauge.analysis.trend.sensitivity import KINDS, SHIFT_DAYS, SHIFT_FACTOR, Variant
from rlgauge.model.history import History
from rlgauge.model.text import counted, format_count, format_p, listing
from rlgauge.stats.frontier import Fit
from rlgauge.stats.significance import ALPHA
from rlgauge.views.document import Cell, Document, Plot, Table, number_cell, p_cell
from rlgauge.views.trend.plots import KEY, trend_panels
from rlgauge.views.trend.words import (
    history_title,
    month_name,
    months_cell,
    months_text,
    name_cell,
    span_text,
    value_cell,
    value_text,
)

_MOST_SENTENCES = 4
_MOST_PANELS = 48


def _where(histories: Sequence[History]) -> tuple[list[str], list[list[str]]]:
    """The columns that say which trend a row is of, without those that no row fills."""
    filled = [i for i in range(3) if any(history.key[i] for history in histories)]
    names = [("Benchmark", "Task", "Score")[i] for i in filled]
    return names, [[history.key[i] for i in filled] for history in histories]


def retitled(table: Table, title: str, *, detail: bool = True) -> Table:
    """The same table as one of several in a longer report."""
    return replace(table, title=title, detail=detail)


def trend_table(
    trends: Sequence[Trend], fits: Sequence[Fit], *, beside_paper: bool = False
) -> Table:
    """One row for each trend and fit."""
    columns, places = _where([trend.history for trend in trends])
    has_bounds = any(line.bounds for trend in trends for line in trend.lines.values())
    columns += ["Fit", "Months", *["Paper"] * beside_paper, "95% interval", "Chance p", "Points"]
    rows: list[list[Cell | str]] = []
    for trend, place in zip(trends, places, strict=True):
        printed = load_paper().doubling.get(trend.history.key)
        for fit in fits:
            line = trend.lines.get(fit)
            rows.append(
                [
                    *place,
                    fit,
                    months_cell(trend.months(fit)),
                    *[number_cell(printed.months[fit] if printed else None)] * beside_paper,
                    span_text(line.interval if line else None),
                    p_cell(line.chance_p if line else None),
                    number_cell(line.points if line else None),
                    *[span_text(line.bounds if line else None)] * has_bounds,
                ]
            )
    caption = (
        "Months for the samples needed to halve"
        + (", or a score to double" if any(t.history.quantity == "score" for t in trends) else "")
        + ". Chance p: how often the same results in a random order fall as steeply."
        + " With jumps it seldom detects real progress." * ("jumps" in fits)
        + " Bounds allow: the range over all values of the results known only as bounds."
        * has_bounds
    )
    return Table("Doubling times", columns + ["Bounds allow"] * has_bounds, rows, caption)


def results_table(trends: Sequence[Trend], *, detail: bool = True) -> Table:
    """Every point behind the trends."""
    columns, places = _where([trend.history for trend in trends])
    rows: list[list[Cell | str]] = [
        [
            *place,
            name_cell(point),
            str(point.date),
            value_cell(trend.history, point),
            "record" if point in trend.records else "",
        ]
        for trend, place in zip(trends, places, strict=True)
        for point in trend.history.points
    ]
    amount = " or ".join(dict.fromkeys(trend.history.quantity for trend in trends)).capitalize()
    return Table("Results", [*columns, "Result", "Date", amount, "Record"], rows, detail=detail)


def _effect(after: Trend, before: Trend) -> str:
    history = after.history
    said = []
    for point in (point for point in history.points if point.added):
        earlier = [r for r in after.records if r.date <= point.date and r is not point]
        standing = f" {earlier[-1].name}'s {value_text(history, earlier[-1])}" if earlier else ""
        if point in after.records:
            outcome = f"a record, beating{standing}" if earlier else "the first record"
        elif point in after.unresolved:
            outcome = "counted as no record, though its bounds allow one"
        else:
            outcome = f"no record;{standing} stands" if earlier else "no record"
        said.append(f"{point.name} ({value_text(history, point)}): {outcome}")
    old, new = ({point.name for point in trend.records} for trend in (before, after))
    if old - new:
        said.append(f"No longer a record: {listing(sorted(old - new))}")
    if risen := new - old - {point.name for point in history.points if point.added}:
        said.append(f"Now a record: {listing(sorted(risen))}")
    return ". ".join(said)


def changed_pairs(trends: Sequence[Trend], before: Sequence[Trend]) -> list[tuple[Trend, Trend]]:
    """Each trend whose results the user's additions and changes touch, with its former self."""
    return [
        (new, old)
        for new, old in zip(trends, before, strict=False)
        if new.history.points != old.history.points
    ]


def effect_table(pairs: Sequence[tuple[Trend, Trend]], fits: Sequence[Fit]) -> Table:
    """The doubling times without and with what the user added or changed."""
    histories = [after.history for after, _ in pairs]
    # Tasks of the Control Suite have the same names from pixels and from states.
    is_clear = len({history.label for history in histories}) == len(histories)
    rows: list[list[Cell | str]] = []
    for after, before in pairs:
        name = after.history.label if is_clear else history_title(after.history)
        for fit in fits:
            old, new = before.months(fit), after.months(fit)
            moved = Cell(f"{new - old:+z.2f}", new - old) if math.isfinite(new - old) else Cell("")
            effect = _effect(after, before) if fit == fits[0] else ""
            place = name if len(fits) == 1 else ", ".join(filter(None, (name, fit)))
            rows.append([place, months_cell(old), months_cell(new), moved, effect])
    caption = (
        f"Doubling times in months{f' ({fits[0]})' * (len(fits) == 1)}. A result that sets no"
        " record still moves a fit: it shows that the old record stood on that date."
    )
    columns = ["Trend", "Without", "With", "Change", "What happened"]
    return Table("With and without your changes", columns, rows, caption)


def sensitivity_table(
    trends: Sequence[Trend], variants: Sequence[Sequence[Variant]], fit: Fit
) -> Table:
    """For each trend and kind of change, the range of doubling times and who moves it most."""
    columns, places = _where([trend.history for trend in trends])
    rows: list[list[Cell | str]] = []
    for trend, place, tried in zip(trends, places, variants, strict=True):
        if not trend.lines:
            continue
        months = trend.months(fit)
        cells: list[Cell | str] = []
        for kind in KINDS:
            # Too thin a history shows no progress, as in a replicate.
            found = [(v.months[fit], v.name) for v in tried if v.kind == kind]
            found = [(math.inf if math.isnan(value) else value, name) for value, name in found]
            shift, name = max(((abs(1 / m - 1 / months), n) for m, n in found), default=(0, ""))
            span = span_text((min(found)[0], max(found)[0])) if found else ""
            cells.append(span + (f" ({name})" if shift > 0.01 / months else ""))
        rows.append([*place, months_cell(months), *cells])
    headings = [
        "One publication left out",
        f"A record's date ± {SHIFT_DAYS} days",
        f"A record's value ×÷ {SHIFT_FACTOR}",
        "Another reading",
    ]
    caption = f"The range of the {fit} doubling time; in brackets, the result that moves it most."
    return Table("Sensitivity", [*columns, "Months", *headings], rows, caption)


def variants_table(
    trends: Sequence[Trend], variants: Sequence[Sequence[Variant]], fits: Sequence[Fit]
) -> Table:
    """Every change that was tried."""
    columns, places = _where([trend.history for trend in trends])
    rows: list[list[Cell | str]] = [
        [*place, variant.name, variant.change, *(months_cell(variant.months[f]) for f in fits)]
        for place, tried in zip(places, variants, strict=True)
        for variant in tried
    ]
    return Table("Every change tried", [*columns, "Result", "Change", *fits], rows, detail=True)


def trend_sentence(trend: Trend, fit: Fit) -> str:
    """One trend, ready to cite."""
    history, line = trend.history, trend.lines[fit]
    first, last = trend.records[0], trend.records[-1]
    title = history_title(history)
    subject = "best score" if history.quantity == "score" else f"{history.unit} needed"
    opening = f"{title}: the {subject}" if title else f"The {subject}"
    if first is last:
        return f"{opening} did not improve after {first.name} ({month_name(first.date)})."
    course = " to ".join(
        f"{value_text(history, point)} ({point.name}, {month_name(point.date)})"
        for point in (first, last)
    )
    if math.isinf(line.doubling_months):
        return f"{opening} went from {course}, on the end date, where {fit} gives it no weight."
    verb = "doubling" if history.quantity == "score" else "halving"
    luck = ", so chance could explain it" if line.chance_p > ALPHA else ""
    return (
        f"{opening} went from {course}, {verb} every {months_text(line.doubling_months)} months"
        f" (95% interval {span_text(line.interval)}; {fit} fit of {counted(line.points, 'point')};"
        f" chance p = {format_p(line.chance_p)}{luck})."
    )


def _effect_sentence(after: Trend, before: Trend, fit: Fit) -> str:
    old, new = (months_text(trend.months(fit)) for trend in (before, after))
    title, effect = history_title(after.history), _effect(after, before)
    moved = f"from {old} to {new}" if old != new else f"nowhere: it stays at {new}"
    said = f"Your changes move the {fit} doubling time, in months, {moved}."
    return " ".join(filter(None, (title and f"{title}.", said, effect and f"{effect}.")))


def trend_document(
    trends: Sequence[Trend],
    fits: Sequence[Fit],
    before: Sequence[Trend],
    variants: Sequence[Sequence[Variant]],
    *,
    beside_paper: bool,
) -> Document:
    """The table of fits, what the user's changes did, and a panel for each trend."""
    fitted = [trend for trend in trends if trend.lines]
    tables = [trend_table(trends, fits, beside_paper=beside_paper)]
    sentences = [trend_sentence(t, fits[0]) for t in fitted if len(fitted) <= _MOST_SENTENCES]
    if pairs := changed_pairs(trends, before):
        tables.append(effect_table(pairs, fits))
        sentences += [_effect_sentence(*p, fits[0]) for p in pairs if len(pairs) <= _MOST_SENTENCES]
    if variants:
        tables += [
            sensitivity_table(trends, variants, fits[0]),
            variants_table(trends, variants, fits),
        ]
    tables.append(results_table(trends))

    caption = f"Black: the {fits[0]} fit. {KEY}"
    if pairs:
        caption += " Orange: your results."
    if len(fitted) > 1:
        caption += " Panels share one scale, so equal slopes mean equal doubling times."
    if len(fitted) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} of {format_count(len(fitted))} trends are drawn."
    panels = trend_panels(fitted[:_MOST_PANELS], fits[0])
    size = (5.6, 3.8) if len(panels) == 1 else (3.9, 3.0)
    columns = 2 if len(panels) == 4 else 3
    plot = Plot("The state of the art over time", panels, caption, columns, size)
    return Document("The trend in sample efficiency", sentences, tables, [plot])
