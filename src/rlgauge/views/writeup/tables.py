"""The tables of speed-ups, and of samples to a score."""

import math
from collections.abc import Callable

from rlgauge.analysis.compare import Ratio
from rlgauge.analysis.measure import Measurement
from rlgauge.analysis.writeup import LEVEL_SHARE, Findings, fewest
from rlgauge.model.crossing import Status
from rlgauge.model.text import format_number
from rlgauge.suites.benchmark import AGGREGATES
from rlgauge.views.document import Cell, Table, even_numbers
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
from rlgauge.views.writeup.words import budget_text, ratio_text, series_of, tasks_text

Ends = tuple[float | None, float | None]
_THOUSANDS_UP_TO = 1e7


def _brackets(ends: Ends, text: Callable[[float], str]) -> str:
    low, high = ends
    return f"[{text(low) if low else 0}, {text(high or math.inf)}]"


def _ratio_cell(value: float | None, sign: str, ends: Ends | None, bold: bool) -> Cell:
    if value is None:
        return Cell("cannot tell")
    spread = f" {_brackets(ends, ratio_text)}" if ends else ""
    return Cell(sign + ratio_text(value) + spread, value, interval=ends, bold=bold)


def _sign(ratio: Ratio) -> str:
    return "" if ratio.value else "≥ " if ratio.bound_low else "≤ "


def speed_ups_table(found: Findings) -> Table:
    """A row for each baseline, the closest first."""
    items, tasks = found.speed_ups, f"{task_noun(found.lineup.scope)}s"
    ours = list({series.task: series for item in items for series, _ in item.pairs}.values())
    several = any(item.task is None for item in items)
    rows: list[list[Cell | str]] = []
    for item in items:
        ratio, over_tasks = item.ratio, (item.task_low, item.task_high)
        ends = None if item.p is None else (ratio.low, ratio.high)
        seeds = seed_counts(run for _, theirs in item.pairs for run in theirs.curves)
        by_task = [
            "" if item.task else Cell(_brackets(over_tasks, ratio_text), interval=over_tasks),
            Cell(str(item.tasks), item.tasks),
        ]
        cell = _ratio_cell(ratio.known, _sign(ratio), ends, side_of(item) == AHEAD)
        rows.append(
            [
                item.against,
                cell,
                *by_task * several,
                Cell(range_of(seeds), seeds[0] if len(set(seeds)) == 1 else None),
            ]
        )
    seeds_of_ours = seeds_text(run for series in ours for run in series.curves)
    caption = (
        f"How many times fewer {unit_noun(ours[0].unit)} {items[0].algorithm} ({seeds_of_ours},"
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
        ratio = rank.ratio
        has_interval = rank.speed_up and (ratio.low or ratio.high)
        ends = (ratio.low, ratio.high) if has_interval else None
        cell = _ratio_cell(ratio.known, _sign(ratio), ends, rank.tied_with_best)
        rows.append([Cell(str(rank.rank), rank.rank), rank.algorithm, cell])
    sides = series_of(found.compared)
    seeds = seeds_text(run for series in sides for run in series.curves)
    tasks = tasks_text(found.lineup, [ours.task for ours, _ in found.compared[0].pairs])
    caption = (
        f"The speed-up over the best ({tasks}, {seeds}, {budget_text(sides)}); at 0.5, an algorithm"
        f" needs twice as many {unit_noun(sides[0].unit)}."
        " Brackets are intervals that all hold together 95% of the time. Bold: the best, and those"
        " that cannot be told from it."
    )
    return Table("Ranking by sample efficiency", ("Rank", "Algorithm", "Speed-up"), rows, caption)


def samples_table(found: Findings) -> Table:
    """Tasks by algorithms."""
    lineup = found.lineup
    everyone = [item.series for items in found.crossings.values() for item in items]
    longest = max(series.x[-1] for series in everyone)
    size, sizes = (
        (1e6, "millions of ")
        if longest > _THOUSANDS_UP_TO
        else (1e3, "thousands of ")
        if longest > 2e4
        else (1, "")
    )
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
    by_task = [series for series in everyone if len(series.blocks) == 1] or everyone
    caption = (
        f"{capitalised(sizes + unit_noun(everyone[0].unit))} until the mean curve steadily holds"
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
