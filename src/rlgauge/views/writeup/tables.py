"""The tables of speed-ups, and of samples to a score."""

import math
from collections.abc import Callable

from rlgauge.analysis.compare import Ratio
from rlgauge.analysis.measure import Measurement
from rlgauge.analysis.writeup import LEVEL_SHARE, Findings, fewest
from rlgauge.model.crossing import Status
from rlgauge.model.text import format_number
from rlgauge.suites.benchmark import AGGREGATES
from rlgauge.views.document import Cell, Table, even_numbers, whole_cell
from rlgauge.views.lineup import (
    AGGREGATE_NAMES,
    capitalised,
    range_of,
    seed_counts,
    seeds_text,
    task_noun,
    unit_noun,
)
from rlgauge.views.writeup.claims import AHEAD, side_of
from rlgauge.views.writeup.words import (
    budget_text,
    cost_noun,
    efficiency_words,
    ratio_text,
    series_of,
    tasks_text,
)

Ends = tuple[float | None, float | None]
_SIZES = {1e7: (1e6, "millions of "), 2e4: (1e3, "thousands of "), 0: (1, "")}


def _brackets(ends: Ends, text: Callable[[float], str]) -> str:
    low, high = ends
    return f"[{text(low) if low else 0}, {text(high or math.inf)}]"


def _ratio_cell(ratio: Ratio, has_interval: bool, bold: bool) -> Cell:
    if ratio.known is None:
        return Cell("cannot tell")
    sign, ends = "" if ratio.value else "≥" if ratio.bound_low else "≤", (ratio.low, ratio.high)
    text = sign + ratio_text(ratio.known) + f" {_brackets(ends, ratio_text)}" * has_interval
    return Cell(text, ratio.known, interval=ends if has_interval else None, bold=bold)


def speed_ups_table(found: Findings) -> Table:
    """A row for each baseline, the closest first."""
    items, tasks = found.speed_ups, f"{task_noun(found.lineup.scope)}s"
    ours = list({series.task: series for item in items for series, _ in item.pairs}.values())
    several = any(item.task is None for item in items)
    rows: list[list[Cell | str]] = []
    for item in items:
        ends = (item.task_low, item.task_high)
        over_tasks = "" if item.task else Cell(_brackets(ends, ratio_text), interval=ends)
        counts = seed_counts(run for _, theirs in item.pairs for run in theirs.curves)
        seeds = Cell(range_of(counts), counts[0] if len(set(counts)) == 1 else None)
        ratio = _ratio_cell(item.ratio, item.p is not None, side_of(item) == AHEAD)
        rows.append([item.against, ratio, *[over_tasks, whole_cell(item.tasks)] * several, seeds])
    seeds_of_ours = seeds_text(run for series in ours for run in series.curves)
    caption = (
        f"How many times fewer {cost_noun(found)} {items[0].algorithm} ({seeds_of_ours},"
        f" {budget_text(ours)}) needs than each baseline; below 1, it needs more. Brackets are 95%"
        " intervals for new seeds"
        + f" and, in the next column, for new {tasks}" * several
        + ". Bold: the interval lies above 1."
    )
    columns = ("Baseline", "Speed-up", *(f"Over {tasks}", capitalised(tasks)) * several, "Seeds")
    return Table(f"Speed-up of {items[0].algorithm}", columns, rows, caption)


def ranks_table(found: Findings) -> Table:
    """The best first."""
    rows: list[list[Cell | str]] = []
    for rank in found.ranks:
        has_interval = bool(rank.speed_up and (rank.ratio.low or rank.ratio.high))
        ratio = _ratio_cell(rank.ratio, has_interval, rank.tied_with_best)
        rows.append([whole_cell(rank.rank), rank.algorithm, ratio])
    sides = series_of(found.compared)
    seeds = seeds_text(run for series in sides for run in series.curves)
    tasks = tasks_text(found.lineup, [ours.task for ours, _ in found.compared[0].pairs])
    caption = (
        f"The speed-up over the best ({tasks}, {seeds}, {budget_text(sides)}); at 0.5, an algorithm"
        f" needs twice as many {cost_noun(found)}."
        " Brackets are intervals that all hold together 95% of the time. Bold: the best, and those"
        " that cannot be told from it."
    )
    return Table(
        f"Ranking by {efficiency_words(found)[1]}", ("Rank", "Algorithm", "Speed-up"), rows, caption
    )


def samples_table(found: Findings) -> Table:
    """Tasks by algorithms."""
    lineup = found.lineup
    everyone = [item.series for items in found.crossings.values() for item in items]
    longest = max(series.x[-1] for series in everyone)
    size, sizes = next(named for least, named in _SIZES.items() if longest > least)
    in_size = even_numbers([longest / size])
    rows: list[list[Cell | str]] = []
    for task, items in found.crossings.items():
        best, level = fewest(items), items[0].crossing.score
        cells = {
            item.series.algorithm: _samples_cell(item, lambda x: in_size(x / size), best)
            for item in items
        }
        name = capitalised(AGGREGATE_NAMES[task]) if task in AGGREGATES else task
        short = even_numbers([level], 2)(level)
        text = short if float(short.replace(",", "")) == level else format_number(level, 6)
        score = Cell(text + "%" * bool(items[0].series.reference), level)
        rows.append([name, score, *(cells.get(name, "") for name in lineup.curved)])
    printed = [cell for row in rows for cell in row if isinstance(cell, Cell)]
    signs = {cell.text[0] for cell in printed}
    units = " or ".join(dict.fromkeys(unit_noun(series.unit) for series in everyone))
    by_task = [series for series in everyone if len(series.blocks) == 1] or everyone
    caption = (
        f"{capitalised(sizes + units)} until the mean curve steadily holds"
        f" the score ({seeds_text(run for series in by_task for run in series.curves)},"
        f" {budget_text(by_task)})."
        + f" The score lies {LEVEL_SHARE:.0%} of the way from the worst start to the best end."
        * (not found.target)
        + " Brackets are 95% intervals over seeds." * any(cell.interval for cell in printed)
        + " ≤ marks a score that is reached by the first evaluation." * ("≤" in signs)
        + " > marks a score that is not reached within the budget." * (">" in signs)
        + " Bold: the fewest, and those whose interval overlaps theirs." * (len(lineup.curved) > 1)
    )
    pooled = int(bool(found.aggregates) and found.aggregates[0].task in found.crossings)
    columns = (capitalised(task_noun(lineup.scope)), "Score", *lineup.curved)
    return Table("Samples to reach a score", columns, rows, caption, footer=pooled)


def _samples_cell(item: Measurement, text: Callable[[float], str], best: set[str]) -> Cell:
    crossing, bold = item.crossing, item.series.algorithm in best
    if crossing.samples is None:
        is_known = crossing.budget and crossing.status is not Status.CANNOT_TELL
        return Cell(f">{text(crossing.budget or 0)}", crossing.budget) if is_known else Cell("?")
    if crossing.status is Status.UPPER_BOUND and crossing.high in (None, crossing.samples):
        return Cell(f"≤{text(crossing.samples)}", crossing.samples, bold=bold)
    main = "≤" * (crossing.status is Status.UPPER_BOUND) + text(crossing.samples)
    if not item.seeds:
        return Cell(main, crossing.samples, bold=bold)
    ends = (crossing.low, crossing.high)
    return Cell(f"{main} {_brackets(ends, text)}", crossing.samples, interval=ends, bold=bold)
