"""Ratios at stated scores as people read them, and the sentence for a paper."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rlgauge.analysis.cautions import returns_differ
from rlgauge.analysis.compare import Comparison, Ratio, Rival, ratio_profile
from rlgauge.analysis.measure import Method
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.protocol import Verdict
from rlgauge.model.text import counted, format_count, format_number, format_p, listing
from rlgauge.stats.seed_plan import SeedPlan
from rlgauge.views import crossings
from rlgauge.views.curves import Band
from rlgauge.views.document import Cell, Document, Panel, Plot, Table
from rlgauge.views.style import GREY, Looks, count_ticks, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SENTENCES = 6


def times(ratio: float) -> str:
    """A ratio, to the digits that it deserves."""
    return format_number(ratio, 3)


def ratio_cell(ratio: Ratio) -> Cell:
    """The ratio, or the bound that is known of it."""
    for sign, value in (("", ratio.value), ("≥ ", ratio.bound_low), ("≤ ", ratio.bound_high)):
        if value is not None:
            return Cell(sign + times(value), value)
    return Cell("cannot tell")


def interval_cell(low: float | None, high: float | None, *, exists: bool = False) -> Cell:
    """A ratio's interval, whose ends may be open; both of them, if it `exists`."""
    text = crossings.range_text(*(times(end) if end else None for end in (low, high)))
    return Cell(text or "unbounded" * exists, interval=(low, high))


def amount_text(ratio: Ratio) -> str:
    """`2 times fewer`, `at least 3 times more`."""
    value, bound = ratio.known or 1, ""
    if ratio.value is None:
        bound = "at least " if (ratio.bound_low is not None) == (value >= 1) else "at most "
    return f"{bound}{times(max(value, 1 / value))} times {'fewer' if value >= 1 else 'more'}"


def span_text(low: float | None, high: float | None, *, inverted: bool) -> str:
    """An interval within a sentence; `inverted` where that says "times more"."""
    if inverted:
        low, high = (1 / end if end else None for end in (high, low))
    return interval_cell(low, high, exists=True).text


def verdict_text(verdict: Verdict, series: Series, rival: Rival) -> str:
    """The verdict on the protocols, and what else a reader of the sentence alone must know."""
    clause = {
        "yes": "under a comparable protocol",
        "no": f"but the protocols differ in {listing(verdict.differences)}",
        "unknown": f"though the protocols may differ ({listing(verdict.unstated)} unstated)",
    }[verdict.comparable]
    if returns_differ(series, rival):
        clause += f"; this sets {series.returns} returns against {rival.returns} returns"
    if series.tasks and rival.tasks and series.tasks != rival.tasks:
        clause += f"; {rival.name}'s is over {counted(rival.tasks, 'task')}"
    return clause


def assumed_text(names: Sequence[str]) -> list[str]:
    """The clause for sides whose spread over seeds is unknown, if there are any."""
    sides = " and ".join(names) if len(names) <= 2 else listing(names, most=3)
    return [f"the usual spread over seeds is assumed for {sides}"] if names else []


def plan_text(plan: SeedPlan | None, sides: Sequence[Sequence[Series]]) -> str | None:
    """How many seeds to add to each side's tasks, and when to stop."""
    if not plan:
        return None
    needed = plan.seeds_for_power
    power = f" A difference as small as the one seen takes about {needed or 0:,} seeds to show."
    if not plan.add:
        text = f"With {plan.seeds} seeds, stop adding them and report the interval."
        return text + power * bool(needed)
    (total, below), *later = plan.looks
    fewest = {
        side[0].algorithm: min(series.seeds or total for series in side)
        for side in sides
        if not side[0].is_summary
    }
    added = " and ".join(
        f"{counted(total - count, 'seed')} to {' and '.join(names)}"
        for count, names in grouped(fewest, fewest.__getitem__).items()
        if count < total
    )
    where = " on each task" * bool(sides[0][1:] or sides[0][0].tasks)
    text = f"To decide, add {added}{where} ({total} in all), and stop if p is below {below:g}."
    if later:
        looks = ", then ".join(f"{seeds} (p below {below:g})" for seeds, below in later)
        text += f" If not, go on to {looks}."
    return text + power * ((needed or 0) > 2 * plan.looks[-1][0])


def plan_sentence(item: Comparison) -> str | None:
    """The plan for a ratio at a score, where that is undecided."""
    sides = [[side] for side in (item.ours.series, item.rival.series) if side]
    return None if item.ratio.leaves_out_one else plan_text(item.seed_plan, sides)


def _outcome(crossing: Crossing) -> str:
    if crossing.status is Status.CANNOT_TELL:
        return "a plot that is cut off"
    if crossing.samples is None:
        return "not reached" + (f" by {format_count(crossing.budget)}" if crossing.budget else "")
    at_most = "at most " if crossing.status is Status.UPPER_BOUND else ""
    return at_most + format_count(crossing.samples)


def _runs_text(comparison: Comparison) -> str:
    ours, other = comparison.ours.series, comparison.rival.series
    mine, theirs = (side.distinct_runs if side else None for side in (ours, other))
    if not mine:
        return ""
    if not theirs:
        return f"{counted(mine, 'run')} of {ours.algorithm}"
    return f"{counted(mine, 'run')} each" if mine == theirs else f"{mine:,} and {theirs:,} runs"


def sentence(comparison: Comparison) -> str:
    """The claim that the numbers support, and no more."""
    ours, ratio, rival = comparison.ours, comparison.ratio, comparison.rival.name
    series, noun = ours.series, ours.series.unit.noun
    target = crossings.target_text(series, ours.crossing.score)
    facts = [f"{_outcome(ours.crossing)} against {_outcome(comparison.theirs)}"]
    # A run that stopped before the other's crossing says nothing either way.
    if ratio.known is None or (ours.crossing.samples is None and ratio.known >= 1):
        return f"{series.algorithm} and {rival} cannot be ranked at {target} ({facts[0]})."
    if ours.seeds:
        span = span_text(ratio.low, ratio.high, inverted=ratio.known < 1)
        facts.insert(0, f"95% interval {span}")
    if runs := _runs_text(comparison):
        facts.append(runs + " over all tasks" * bool(series.tasks))
    sides = ((series.algorithm, ours.seeds), (rival, comparison.their_seeds))
    facts += assumed_text([name for name, seeds in sides if seeds == "usual spread"])
    facts.append(f"{ours.method.rule} crossing")
    if ours.crossing.samples is None:
        claim = f"does not reach {target}, and would need {amount_text(ratio)} {noun} than {rival}"
    else:
        claim = f"reaches {target} with {amount_text(ratio)} {noun} than {rival}"
    p = f" (p = {format_p(comparison.p)})" if comparison.p else ""
    is_open = ours.seeds and not ratio.leaves_out_one
    doubt = f" Equal efficiency is not ruled out{p}." if is_open else ""
    caveats = verdict_text(comparison.verdict, series, comparison.rival)
    return f"{series.algorithm} {claim} ({'; '.join(facts)}), {caveats}.{doubt}"


def compare_document(
    comparisons: Sequence[Comparison],
    band_of: Callable[[Series], Band],
    looks: Looks,
    smooth: int | None,
) -> Document:
    """A table of ratios, the sentences, and for each pair its ratio at every level."""
    noun = crossings.noun_of(item.ours.series for item in comparisons)
    rules = dict.fromkeys(
        crossings.rule_text(item.ours.method, item.ours.series, smooth) for item in comparisons
    )
    table = Table(
        "Sample efficiency compared",
        (
            *("Algorithm", "Against", "Task", "Score", noun.capitalize(), "Theirs"),
            *("Ratio", "95% interval", "Runs", "Comparable"),
        ),
        [_row(item, noun) for item in comparisons],
        caption=f"A ratio above 1 means fewer {noun} than the other. Rule: {'; '.join(rules)}.",
    )
    pairs = grouped(comparisons, lambda item: (item.ours.series, item.rival.name)).values()
    panels: list[Panel] = []
    for items in pairs:
        series, rival, method = items[0].ours.series, items[0].rival, items[0].ours.method
        scores = [item.theirs.score for item in items]
        panels.append(partial(draw_ratio, series, rival, method, scores))
        panels.append(partial(_draw_curves, items, band_of, looks))
    sentences = [sentence(item) for item in comparisons[:MOST_SENTENCES]]
    sentences += dict.fromkeys(filter(None, map(plan_sentence, comparisons[:MOST_SENTENCES])))
    if len(comparisons) > MOST_SENTENCES:
        by_pair = grouped(comparisons, lambda item: (item.ours.series.algorithm, item.rival.name))
        sentences = [_tally(items) for items in by_pair.values() if len(items) > 1][:MOST_SENTENCES]
        sentences.append(f"For a sentence, choose with {_choosing(comparisons)}; the JSON has all.")
    return Document("Sample efficiency compared", sentences, [table], [profile_plot(panels)])


def _tally(items: Sequence[Comparison]) -> str:
    ours = items[0].ours.series
    fewer = sum((item.ratio.low or 0) > 1 for item in items)
    more = sum((item.ratio.high or math.inf) < 1 for item in items)
    return (
        f"Of {len(items)} levels, {ours.algorithm} needs fewer {ours.unit.noun} than"
        f" {items[0].rival.name} at {fewer} and more at {more}; the rest are undecided."
    )


def _choosing(comparisons: Sequence[Comparison]) -> str:
    """The options that would leave fewer comparisons."""
    chosen = {
        "algorithm": {item.ours.series.algorithm for item in comparisons},
        "against_algorithm": {item.rival.name for item in comparisons},
        "task": {item.ours.series.task for item in comparisons},
    }
    names = [name for name, values in chosen.items() if len(values) > 1]
    return " or ".join(map(option, names or ["score"]))


def _row(item: Comparison, noun: str) -> list[Cell | str]:
    series, score = item.ours.series, item.theirs.score
    runs = [side and side.runs for side in (series, item.rival.series)]
    ends = (item.ratio.low, item.ratio.high) if item.ours.seeds else (None, None)
    return [
        series.algorithm,
        item.rival.name,
        series.task,
        Cell(crossings.score_text(series, score), score),
        crossings.samples_cell(item.ours.crossing, noun),
        crossings.samples_cell(item.theirs),
        ratio_cell(item.ratio),
        interval_cell(*ends, exists=bool(item.ours.seeds and item.ratio.value)),
        ", ".join(str(count or "?") for count in runs) if any(runs) else "",
        item.verdict.comparable + " (returns differ)" * returns_differ(series, item.rival),
    ]


def profile_plot(panels: Sequence[Panel]) -> Plot:
    """Pairs of panels: the ratio at every score, and the curves."""
    return Plot(
        "The ratio at every score, and the curves behind it",
        panels,
        caption="Bands are pointwise; one that reaches the edge goes on beyond it. A triangle is"
        " a bound: the true value lies in the direction that it points.",
        columns=2,
        panel_inches=(4.2, 3.1),
    )


def _draw_curves(
    items: Sequence[Comparison], band_of: Callable[[Series], Band], looks: Looks, ax: "Axes"
) -> None:
    rival = items[0].rival
    measured = [m for item in items for m in (item.ours, item.their_measurement) if m]
    if read := [item.theirs for item in items if not item.their_measurement]:
        points = sorted((c.samples, c.score) for c in rival.readings.values() if c.samples)
        label = plain(f"{rival.name} (readings)")
        ax.plot(*zip(*points, strict=True), ".", label=label, color=looks[rival.name]["color"])
        for crossing in read:
            crossings.mark_crossing(ax, rival.name, crossing, looks)
    (axes,) = crossings.crossing_axes([measured])
    crossings.draw_measured(measured, band_of, looks, replace(axes, x_range=None), ax)


def draw_ratio(
    series: Series, rival: Rival, method: Method, scores: Sequence[float], ax: "Axes"
) -> None:
    """The ratio at every level, with a line at each of `scores`."""
    profile, colour = ratio_profile(series, rival, method, scores), "0.15"
    levels, ratios = [item.theirs.score for item in profile], [item.ratio for item in profile]
    known = [ratio.known for ratio in ratios if ratio.known] + [1.0]
    bottom, top = min(known) / 1.8, max(known) * 1.8
    ax.plot(levels, [r.value or math.nan for r in ratios], ".-", color=colour, ms=3, lw=1.4)
    if profile[0].ours.seeds:
        lows = [(r.low or bottom) if r.value else math.nan for r in ratios]
        highs = [(r.high or top) if r.value else math.nan for r in ratios]
        ax.fill_between(levels, lows, highs, color=colour, alpha=0.15, lw=0, label="95% interval")
    for marker, label, bounds in (
        ("^", "At least", [r.bound_low or math.nan for r in ratios]),
        ("v", "At most", [r.bound_high or math.nan for r in ratios]),
    ):
        if not all(map(math.isnan, bounds)):
            ax.plot(levels, bounds, marker, color=colour, ms=4, mfc="none", label=label)
    ax.axhline(1, color="black", lw=0.8)
    for score in scores:
        ax.axvline(score, color=GREY, lw=0.8, ls=(0, (4, 3)))
    ax.set(
        yscale="log",
        ylim=(bottom, top),
        title=plain(f"{series.algorithm} against {rival.name}"),
        xlabel=crossings.score_label(series),
        ylabel=f"Times fewer {series.unit.noun}",
    )
    count_ticks(ax.yaxis)
    if ax.get_legend_handles_labels()[1]:
        ax.legend()
