"""The result of `compare` as people read it, and the sentence for a paper."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rlgauge.analysis.compare import Comparison, Ratio
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.text import counted, format_count, format_number, listing
from rlgauge.views import crossings
from rlgauge.views.crossings import Band
from rlgauge.views.document import Cell, Document, Panel, Plot, Table
from rlgauge.views.style import GREY, PALETTE, count_ticks, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SENTENCES = 6


def _times(ratio: float) -> str:
    return format_number(ratio, 3)


def _interval(low: float | None, high: float | None) -> str:
    return crossings.range_text(*(_times(end) if end else None for end in (low, high)))


def _ratio_cell(ratio: Ratio) -> Cell:
    for sign, value in (("", ratio.value), ("≥ ", ratio.bound_low), ("≤ ", ratio.bound_high)):
        if value is not None:
            return Cell(sign + _times(value), value)
    return Cell("cannot tell")


def _outcome(crossing: Crossing) -> str:
    if crossing.status is Status.CANNOT_TELL:
        return "a plot that is cut off"
    if crossing.samples is None:
        return "not reached" + (f" by {format_count(crossing.budget)}" if crossing.budget else "")
    at_most = "at most " if crossing.status is Status.UPPER_BOUND else ""
    return at_most + format_count(crossing.samples)


def _caveats(comparison: Comparison) -> str:
    """The protocol verdict, and what else a reader of the sentence alone must know."""
    verdict, series, rival = comparison.verdict, comparison.ours.series, comparison.rival
    clause = {
        "yes": "under a comparable protocol",
        "no": f"but the protocols differ in {listing(verdict.differences)}",
        "unknown": f"though the protocols may differ ({listing(verdict.unstated)} unstated)",
    }[verdict.comparable]
    if comparison.returns_differ:
        clause += f"; this sets {series.returns} returns against {rival.returns} returns"
    if series.tasks and rival.tasks and series.tasks != rival.tasks:
        clause += f"; {rival.name}'s is over {counted(rival.tasks, 'task')}"
    return clause


def _runs_text(comparison: Comparison) -> str:
    ours, other = comparison.ours.series, comparison.rival.series
    if not ours.runs:
        return ""
    if not (other and other.runs):
        return f"{counted(ours.runs, 'run')} of {ours.algorithm}"
    if ours.runs == other.runs:
        return f"{counted(ours.runs, 'run')} each"
    return f"{ours.runs} and {counted(other.runs, 'run')}"


def _selecting_flags(comparisons: Sequence[Comparison]) -> list[str]:
    """The flags that would leave fewer comparisons."""
    chosen: dict[str, set[object]] = {
        "--algorithm": {item.ours.series.algorithm for item in comparisons},
        "--against-algorithm": {item.rival.name for item in comparisons},
        "--task": {item.ours.series.task for item in comparisons},
    }
    return [flag for flag, values in chosen.items() if len(values) > 1] or ["--score"]


def sentence(comparison: Comparison) -> str:
    """The claim that the numbers support, and no more."""
    ours, ratio, rival = comparison.ours, comparison.ratio, comparison.rival.name
    series, noun = ours.series, ours.series.unit.noun
    target = crossings.target_text(series, ours.crossing.score)
    facts = [f"{_outcome(ours.crossing)} against {_outcome(comparison.theirs)}"]
    value = ratio.value or ratio.bound_low or ratio.bound_high
    # A run that stopped before the other's crossing says nothing either way.
    if value is None or (ours.crossing.samples is None and value >= 1):
        return f"{series.algorithm} and {rival} cannot be ranked at {target} ({facts[0]})."
    fewer = value >= 1
    low, high = ratio.low, ratio.high
    if not fewer:
        low, high = (1 / end if end else None for end in (high, low))
    bound = ""
    if ratio.value is None:
        bound = "at least " if (ratio.bound_low is not None) == fewer else "at most "
    amount = f"{bound}{_times(value if fewer else 1 / value)} times {'fewer' if fewer else 'more'}"
    if ours.interval:
        kind = "95% interval" if comparison.varied else "reading error"
        if len(comparison.varied) == 1:
            kind += f" over the runs of {comparison.varied[0]} alone,"
        span = (
            f"from {_times(low)}, with no upper end" if low and not high else _interval(low, high)
        )
        facts.insert(0, f"{kind} {span or 'unbounded'}")
    if runs := _runs_text(comparison):
        facts.append(runs + " over all tasks" * bool(series.tasks))
    facts.append(f"{ours.method.rule} crossing")
    if ours.crossing.samples is None:
        claim = f"does not reach {target}, and would need {amount} {noun} than {rival}"
    else:
        claim = f"reaches {target} with {amount} {noun} than {rival}"
    doubt = " Equal efficiency is not ruled out." if ours.interval and (low or 0) <= 1 else ""
    return f"{series.algorithm} {claim} ({'; '.join(facts)}), {_caveats(comparison)}.{doubt}"


def compare_document(
    comparisons: Sequence[Comparison],
    profile_of: Callable[[Comparison], Sequence[Comparison]],
    band_of: Callable[[Series], Band],
    smooth: int | None,
) -> Document:
    """A table of ratios, the sentences, and for each pair its ratio at every level."""
    first = comparisons[0].ours
    noun = first.series.unit.noun
    rules = dict.fromkeys(
        crossings.rule_text(item.ours.method, item.ours.series, smooth) for item in comparisons
    )
    only_read = all(item.ours.interval and not item.varied for item in comparisons)
    table = Table(
        "Sample efficiency compared",
        (
            "Algorithm",
            "Against",
            "Task",
            "Score",
            noun.capitalize(),
            "Theirs",
            "Ratio",
            "Reading error" if only_read else "95% interval",
            "Runs",
            "Comparable",
        ),
        [_row(item) for item in comparisons],
        caption=f"A ratio above 1 means fewer {noun} than the other. Rule: {'; '.join(rules)}.",
    )
    pairs: dict[tuple[Series, str], list[Comparison]] = {}
    for item in comparisons:
        pairs.setdefault((item.ours.series, item.rival.name), []).append(item)
    panels: list[Panel] = []
    for items in pairs.values():
        panels += [partial(_draw_ratio, items, profile_of), partial(_draw_curves, items, band_of)]
    plot = Plot(
        "The ratio at every score, and the curves behind it",
        panels,
        caption="Bands are pointwise; one that reaches the edge goes on beyond it. A triangle is"
        " a bound: the true value lies in the direction that it points.",
        columns=2,
        panel_inches=(4.2, 3.1),
    )
    sentences = [sentence(item) for item in comparisons[:_MOST_SENTENCES]]
    if len(comparisons) > _MOST_SENTENCES:
        flags = " or ".join(_selecting_flags(comparisons))
        sentences = [f"For a sentence, choose with {flags}; --json has them all."]
    return Document("Sample efficiency compared", sentences, [table], [plot])


def _row(item: Comparison) -> list[Cell | str]:
    series, score = item.ours.series, item.theirs.score
    runs = [side and side.runs for side in (series, item.rival.series)]
    return [
        series.algorithm,
        item.rival.name,
        series.task,
        Cell(crossings.score_text(series, score), score),
        crossings.samples_cell(item.ours.crossing),
        crossings.samples_cell(item.theirs),
        _ratio_cell(item.ratio),
        _interval(item.ratio.low, item.ratio.high) if item.ours.interval else "",
        ", ".join(str(count or "?") for count in runs) if any(runs) else "",
        item.verdict.comparable + (" (returns differ)" if item.returns_differ else ""),
    ]


def _draw_curves(
    items: Sequence[Comparison], band_of: Callable[[Series], Band], ax: "Axes"
) -> None:
    series, rival = items[0].ours.series, items[0].rival
    crossings.draw_curve(ax, series, band_of(series), 0)
    if rival.series:
        crossings.draw_curve(ax, rival.series, band_of(rival.series), 1)
    else:
        read = sorted((c.samples, c.score) for c in rival.readings.values() if c.samples)
        label = plain(f"{rival.name} (readings)")
        ax.plot([x for x, _ in read], [y for _, y in read], ".:", color=PALETTE[1], label=label)
    for item in items:
        crossings.draw_crossing(ax, item.ours.crossing, 0)
        crossings.draw_crossing(ax, item.theirs, 1)
    crossings.finish_curves(ax, [item.ours for item in items])


def _draw_ratio(
    items: Sequence[Comparison],
    profile_of: Callable[[Comparison], Sequence[Comparison]],
    ax: "Axes",
) -> None:
    series, colour = items[0].ours.series, PALETTE[2]
    profile = profile_of(items[0])
    levels, ratios = [item.theirs.score for item in profile], [item.ratio for item in profile]
    known = [v for r in ratios for v in (r.value, r.bound_low, r.bound_high) if v] + [1.0]
    bottom, top = min(known) / 1.8, max(known) * 1.8
    ax.plot(levels, [r.value or math.nan for r in ratios], ".-", color=colour, ms=3, lw=1.4)
    if items[0].ours.interval:
        kind = "95% interval" if items[0].varied else "Reading error"
        lows = [(r.low or bottom) if r.value else math.nan for r in ratios]
        highs = [(r.high or top) if r.value else math.nan for r in ratios]
        ax.fill_between(levels, lows, highs, color=colour, alpha=0.15, lw=0, label=kind)
    for marker, label, bounds in (
        ("^", "At least", [r.bound_low or math.nan for r in ratios]),
        ("v", "At most", [r.bound_high or math.nan for r in ratios]),
    ):
        if not all(map(math.isnan, bounds)):
            ax.plot(levels, bounds, marker, color=colour, ms=4, mfc="none", label=label)
    ax.axhline(1, color="black", lw=0.8)
    for item in items:
        ax.axvline(item.theirs.score, color=GREY, lw=0.8, ls=(0, (4, 3)))
    ax.set(
        yscale="log",
        ylim=(bottom, top),
        title=plain(f"{series.algorithm} against {items[0].rival.name}"),
        xlabel=crossings.score_label(series),
        ylabel=f"Times fewer {series.unit.noun}",
    )
    count_ticks(ax.yaxis)
    if ax.get_legend_handles_labels()[1]:
        ax.legend(loc="best")
