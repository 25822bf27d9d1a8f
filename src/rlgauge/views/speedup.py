"""Speed-ups and rankings in sentences, tables and plots."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rlgauge.analysis.compare import Comparison, Ratio, rival_from
from rlgauge.analysis.measure import Method
from rlgauge.analysis.ranking import Rank
from rlgauge.analysis.series import Series
from rlgauge.analysis.speedup import SpeedUp
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, format_count, format_number, listing
from rlgauge.readers.names import UNNAMED
from rlgauge.suites.benchmark import AGGREGATES
from rlgauge.views import compare, crossings
from rlgauge.views.compare import interval_cell, ratio_cell, times
from rlgauge.views.crossings import noun_of
from rlgauge.views.curves import Band, CurveAxes, draw_line, finish_axes
from rlgauge.views.document import Cell, Document, Panel, Plot, Table, p_cell
from rlgauge.views.style import GREY, Looks, plain
from rlgauge.views.venues import venue_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TASKS_SHOWN = 12
_MEANING = "times fewer {noun} for the same mean score, on a log scale of {noun}"


def speed_up_sentence(item: SpeedUp) -> str:
    """The claim that the numbers support, with the tasks, seeds and budget behind it."""
    (ours, theirs), ratio = item.pairs[0], item.ratio
    both, where = f"{item.algorithm} and {item.against}", _where(item)
    conditions = [_scores_text(item), *_conditions(item.sides)]
    if ratio.known is None:
        return f"{both} cannot be ranked{where} ({'; '.join(conditions)})."
    has_interval = item.p is not None or item.task_p is not None
    is_open = (has_interval and not item.decided) or ratio.known == 1
    inverted = ratio.known < 1 and not is_open
    spans = [
        f"{compare.span_text(low, high, inverted=inverted)} over {what}"
        for what, low, high, p in (
            ("seeds", ratio.low, ratio.high, item.p),
            ("tasks", item.task_low, item.task_high, item.task_p),
        )
        if p is not None
    ]
    facts = [f"95% interval {' and '.join(spans)}" if spans else "no interval", *conditions]
    sides = zip((item.algorithm, item.against), item.seeds, strict=True)
    facts += compare.assumed_text([name for name, seeds in sides if seeds == "usual spread"])
    if is_open:
        claim = f"{both} cannot be told apart"
        facts.insert(0, f"speed-up of {item.algorithm} {ratio_cell(ratio).text}")
    else:
        amount = compare.amount_text(ratio)
        claim = f"{item.algorithm} needs {amount} {noun_of(item.sides[0])} than {item.against}"
    caveats = compare.verdict_text(item.verdict, ours, rival_from(theirs))
    text = f"{claim}{where} ({'; '.join(facts)}), {caveats}."
    if item.leads_at:
        low, high = (item.algorithm, item.against)[:: 1 if item.leads_at == "low" else -1]
        text += f" The ranking reverses: {low} is ahead at low scores, and {high} at high ones."
    if not is_open and item.task_p is not None and item.task_p >= 0.05:
        text += " On other tasks the order may differ."
    return text + " Equal efficiency is not ruled out." * is_open


def seed_plan_sentence(item: SpeedUp) -> str | None:
    """How many seeds to add and when to stop, where the comparison is undecided."""
    if item.decided or item.ratio.known is None:
        return None
    return compare.plan_text(item.seed_plan, item.sides)


def ranking_sentence(ranks: Sequence[Rank]) -> str:
    """Who is best, and who cannot be told from it."""
    found = [rank.speed_up for rank in ranks if rank.speed_up]
    series = [side for item in found for pair in item.pairs for side in pair]
    best, noun = ranks[0].algorithm, noun_of(series)
    sides = (zip((item.algorithm, item.against), item.seeds, strict=True) for item in found)
    assumed = dict.fromkeys(
        name for side in sides for name, seeds in side if seeds == "usual spread"
    )
    facts = "; ".join(_conditions([series]) + compare.assumed_text(list(assumed)))
    worst = min(found, key=lambda item: ("no", "unknown", "yes").index(item.verdict.comparable))
    ours, theirs = worst.pairs[0]
    facts += f"), {compare.verdict_text(worst.verdict, ours, rival_from(theirs))}."
    tied = [rank.algorithm for rank in ranks[1:] if rank.tied_with_best]
    count = math.comb(len(ranks), 2)
    allowing = f", allowing for {count:,} comparisons" * (count > 1)
    claim = f"{best} ranks first in {noun} needed{_where(found[0])} ({facts}"
    if tied:
        return f"{claim} {listing(tied)} cannot be told from it{allowing}."
    return f"{claim} It is ahead of every other at the 5% level{allowing}."


def _where(item: SpeedUp) -> str:
    if item.task is None:
        return f" over {counted(item.tasks, 'task')}"
    if item.task in AGGREGATES:
        return f" for the {item.task} score" + f" over {item.tasks} tasks" * (item.tasks > 1)
    return "" if item.task == UNNAMED else f" on {item.task}"


def _scores_text(item: SpeedUp) -> str:
    ours, ranges = item.pairs[0][0], {series.score_range for series, _ in item.pairs}
    if shared := item.score_range or (ranges.pop() if len(ranges) == 1 else None):
        low, high = (format_number(end, 3) + "%" * bool(ours.reference) for end in shared)
        return f"scores from {low} to {high}"
    return "scores within each task's standard range" if any(ranges) else "all scores reached"


def _spread(values: Iterable[float], text: Callable[[float], str]) -> str:
    """`5`, or `3 to 10`."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(text, ordered[:1] + ordered[-1:])))


def _seeds_text(side: Sequence[Series]) -> str:
    return _spread((series.seeds for series in side if series.seeds), str)


def _conditions(sides: Sequence[Sequence[Series]]) -> list[str]:
    """The seeds and the budget: once where the sides agree, and else for each."""
    seeds = list(dict.fromkeys(_seeds_text(side) or "unstated" for side in sides))
    ends = dict.fromkeys(_spread((s.x[-1] for s in side), format_count) for side in sides)
    if seeds == ["unstated"]:
        runs = "seeds unstated"
    else:
        runs = f"{' against '.join(seeds)} seed{'s' * (seeds != ['1'])}{' each' * (not seeds[1:])}"
    return [runs, f"a budget of {' against '.join(ends)} {noun_of(sides[0])}"]


def speed_up_table(
    found: Sequence[SpeedUp], title: str = "Speed-up", detail: bool = False
) -> Table:
    """A row for each speed-up."""
    over_tasks = any(item.task is None for item in found)
    rows: list[list[Cell | str]] = [
        [
            item.algorithm,
            item.against,
            item.task or counted(item.tasks, "task"),
            ratio_cell(item.ratio),
            interval_cell(item.ratio.low, item.ratio.high, exists=item.p is not None),
            *[interval_cell(item.task_low, item.task_high, exists=item.task_p is not None)]
            * over_tasks,
            p_cell(item.p),
            ", ".join(_seeds_text(side) or "?" for side in item.sides),
            item.verdict.comparable,
        ]
        for item in found
    ]
    meaning = _MEANING.format(noun=noun_of(ours for item in found for ours, _ in item.pairs))
    return Table(
        title,
        (
            *("Algorithm", "Against", "Task", "Ratio", "95% interval"),
            *["Over tasks"] * over_tasks,
            *("p", "Seeds", "Comparable"),
        ),
        rows,
        caption=f"Ratio: {meaning}. The interval and p are for new seeds"
        + ("; the second interval is for new tasks." if over_tasks else "."),
        detail=detail,
    )


def ranking_table(ranks: Sequence[Rank]) -> Table:
    """Best first, with those that cannot be told from the best in bold."""
    assert ranks[1].speed_up
    meaning = _MEANING.format(noun=noun_of(ranks[1].speed_up.sides[0]))
    rows: list[list[Cell | str]] = [
        [
            Cell(str(rank.rank), rank.rank),
            Cell(rank.algorithm, bold=rank.tied_with_best),
            ratio_cell(rank.ratio),
            interval_cell(*((rank.ratio.low, rank.ratio.high) if rank.speed_up else (None, None))),
            "yes" if rank.tied_with_best else "no",
        ]
        for rank in ranks
    ]
    return Table(
        "Ranking by speed-up",
        ("Rank", "Algorithm", "Ratio", "Interval", "Tied with best"),
        rows,
        caption=f"Ratio, against the best: {meaning}. All intervals hold together 95% of the time.",
    )


def comparison_document(
    found: Sequence[SpeedUp],
    comparisons: Sequence[Comparison],
    ranks: Sequence[Rank],
    method: Method,
    band_of: Callable[[Series], Band],
    looks: Looks,
    smooth: int | None,
) -> Document:
    """The ranking, the speed-ups and the ratios at stated scores: whichever there are."""
    parts = []
    if is_ranked := len(ranks) > 2:
        rows = [(rank.algorithm, rank.ratio) for rank in ranks]
        assert ranks[1].speed_up
        noun = noun_of(ranks[1].speed_up.sides[0])
        plot = _ratios_plot("Ranking", [(f"Against {ranks[0].algorithm}", rows)], noun)
        parts.append(Document("", [ranking_sentence(ranks)], [ranking_table(ranks)], [plot]))
    if found:
        parts.append(_speed_up_document(found, is_ranked, method, band_of, looks))
    if comparisons:
        parts.append(compare.compare_document(comparisons, band_of, looks, smooth))
    return Document(
        "Sample efficiency compared",
        [sentence for part in parts for sentence in part.sentences],
        [table for part in parts for table in part.tables],
        [plot for part in parts for plot in part.plots],
    )


def _speed_up_document(
    found: Sequence[SpeedUp],
    is_ranked: bool,
    method: Method,
    band_of: Callable[[Series], Band],
    looks: Looks,
) -> Document:
    parts = [part for item in found for part in item.per_task]
    tables = [speed_up_table(found, detail=is_ranked)]
    if parts:
        is_long = is_ranked or len(parts) > _MOST_TASKS_SHOWN
        tables.append(speed_up_table(parts, "Speed-up by task", detail=is_long))
    told = found[: 1 if is_ranked else compare.MOST_SENTENCES]
    # In a ranking, a pair's own 95% interval would seem to contradict the wider one.
    words = (seed_plan_sentence,) if is_ranked else (speed_up_sentence, seed_plan_sentence)
    sentences = [text for item in told for say in words if (text := say(item))]
    series = list(dict.fromkeys(side for item in found for pair in item.pairs for side in pair))
    curves: list[Panel] = [
        partial(_draw_curves, alike, band_of, looks)
        for alike in grouped(series, lambda side: side.task).values()
    ]
    plots = []
    if parts:
        panels = [(f"{item.algorithm} against {item.against}", _by_task(item)) for item in found]
        plots.append(_ratios_plot("Speed-up by task", panels, noun_of(series)))
        venue = venue_named("neurips")
        columns, inches = venue.grid(len(curves))
        caption = "Mean over runs, with a pointwise 95% band where the runs are known."
        plots.append(Plot("Learning curves", curves, caption, columns, inches, True, rc=venue.rc))
    else:
        profiles: list[Panel] = [
            partial(compare.draw_ratio, ours, rival_from(theirs), method, ())
            for item in told
            for ours, theirs in item.pairs
        ]
        plots.append(compare.profile_plot([*profiles, *curves]))
    return Document("", sentences, tables, plots)


def _by_task(item: SpeedUp) -> list[tuple[str, Ratio]]:
    parts = sorted(item.per_task, key=lambda part: -(part.ratio.known or 1))
    return [("All tasks", item.ratio), *((part.task or "", part.ratio) for part in parts)]


def _ratios_plot(
    title: str, panels: Sequence[tuple[str, Sequence[tuple[str, Ratio]]]], noun: str
) -> Plot:
    rows = max(len(ratios) for _, ratios in panels)
    return Plot(
        title,
        [partial(_draw_ratios, name, ratios, noun) for name, ratios in panels],
        caption="A bar is an interval; one that reaches the edge goes on beyond it. A triangle is"
        " a bound: the true value lies in the direction that it points.",
        panel_inches=(4.4, 1.1 + 0.16 * rows),
    )


def _draw_ratios(title: str, rows: Sequence[tuple[str, Ratio]], noun: str, ax: "Axes") -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    known = [ratio.known for _, ratio in rows if ratio.known] + [1.0]
    left, right = min(known) / 1.8, max(known) * 1.8
    has_bars = any(ratio.low or ratio.high for _, ratio in rows[1:])
    for place, (_, ratio) in enumerate(rows):
        colour = "black" if place == 0 else "0.35"
        if has_bars:
            ax.plot([ratio.low or left, ratio.high or right], [place] * 2, color=colour, lw=1)
        marker = "o" if ratio.value else ">" if ratio.bound_low else "<"
        ax.plot(ratio.known or math.nan, place, marker, color=colour, ms=4)
    ax.axvline(1, color=GREY, lw=0.8)
    ax.set_yticks(range(len(rows)), [plain(name) for name, _ in rows])
    ax.set(xscale="log", xlim=(left, right), ylim=(len(rows) - 0.4, -0.6), title=plain(title))
    ax.set_xlabel(f"Times fewer {noun}")
    ax.xaxis.set_major_locator(LogLocator(2 if right < 64 * left else 4))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: times(value)))
    ax.xaxis.set_minor_locator(NullLocator())


def _draw_curves(
    alike: Sequence[Series], band_of: Callable[[Series], Band], looks: Looks, ax: "Axes"
) -> None:
    for series in {side.algorithm: side for side in alike}.values():
        draw_line(ax, series.algorithm, series.x, series.score, band_of(series), looks)
    first = alike[0]
    axes = CurveAxes(x_label=first.unit.noun.capitalize(), y_label=crossings.score_label(first))
    finish_axes(ax, first.task, axes)
