"""The plots of a report on scores."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.analysis.scores.summary import Line, Standing, Value
from rlgauge.views.curves import draw_line
from rlgauge.views.document import Plot
from rlgauge.views.scores.tables import heading, scale_of, shown_aggregates
from rlgauge.views.style import GREY, PALETTE, Looks, count_ticks, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 14
_MOST_BAR_CHARTS = 6


def _label(report: ScoreReport) -> str:
    scale = scale_of(report)
    return plain(scale[:1].upper() + scale[1:])


def _intervals(ax: "Axes", values: Sequence[Value | None], colours: Sequence[str]) -> None:
    for row, (value, colour) in enumerate(zip(values, colours, strict=True)):
        if value and value.low is not None and value.high is not None:
            ax.barh(row, value.high - value.low, 0.55, value.low, color=colour, alpha=0.55)
            ax.vlines(value.value, row - 0.35, row + 0.35, color="black", linewidth=1.2)
        elif value:
            ax.plot(value.value, row, "o", color=colour, markersize=5)
    ax.use_sticky_edges = False
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)
    ax.locator_params(axis="x", nbins=4)


def aggregates_plot(report: ScoreReport, looks: Looks) -> Plot:
    """One panel for each aggregate, with a bar for each interval."""
    summaries = report.ranking
    names = shown_aggregates(report)
    labels = [plain(summary.scores.algorithm) for summary in summaries]

    def panel(name: str, ax: "Axes") -> None:
        colours = [looks[summary.scores.algorithm]["color"] for summary in summaries]
        _intervals(ax, [summary.aggregates.get(name) for summary in summaries], colours)
        ax.set_yticks(range(len(labels)), labels if name == names[0] else [""] * len(labels))
        ax.set(title=plain(heading(name)), xlabel=_label(report))

    has_dots = not all(summary.scores.whole.can_resample for summary in summaries)
    width = 2.2 + 0.07 * max(map(len, labels)) / len(names)
    return Plot(
        "Aggregate scores",
        [partial(panel, name) for name in names],
        "Bars are 95% intervals." + " A dot has no runs to give one." * has_dots,
        columns=4,
        panel_inches=(width, 1.0 + 0.27 * len(labels)),
    )


def _lines(ax: "Axes", looks: Looks, lines: Sequence[tuple[Standing, Line]]) -> None:
    for summary, line in lines[:_MOST_LINES]:
        draw_line(ax, summary.scores.algorithm, line.x, line.y, line.band, looks)
    ax.legend()


def _bands(lines: Sequence[tuple[Standing, Line]]) -> str:
    count = len(lines)
    more = f" The best {_MOST_LINES} of {count} algorithms." * (count > _MOST_LINES)
    has_band = any(line.band for _, line in lines)
    return ("Bands are pointwise 95% intervals over seeds." * has_band + more).strip()


def profile_plot(report: ScoreReport, looks: Looks) -> Plot:
    """The share of runs above each score."""
    lines = [(summary, summary.profile) for summary in report.ranking]

    def panel(ax: "Axes") -> None:
        _lines(ax, looks, lines)
        ax.set(xlabel=_label(report), ylabel="Share of runs above this score", ylim=(0, 1.02))
        ax.margins(x=0)

    caption = f"Every task weighs the same. {_bands(lines)}".strip()
    return Plot("Performance profiles", [panel], caption)


def curves_plot(report: ScoreReport, looks: Looks) -> Plot:
    """The leading aggregate along training; a panel for each unit of x."""
    lines = [(summary, summary.curve) for summary in report.ranking if summary.curve]
    units = list(dict.fromkeys(line.unit for _, line in lines if line.unit))

    def panel(index: int, ax: "Axes") -> None:
        _lines(ax, looks, [item for item in lines if item[1].unit is units[index]])
        ylabel = plain(f"{heading(report.followed)} ({scale_of(report)})")
        ax.set(xlabel=units[index].noun.capitalize(), ylabel=ylabel)
        count_ticks(ax.xaxis)

    panels = [partial(panel, index) for index in range(len(units))]
    return Plot("Learning curves", panels, _bands(lines))


def probability_plot(pairs: Sequence[Comparison]) -> Plot:
    """The probability of improvement of each pair."""
    labels = [plain(f"{pair.ours.algorithm} > {pair.theirs.algorithm}") for pair in pairs]

    def panel(ax: "Axes") -> None:
        _intervals(ax, [pair.probability for pair in pairs], [PALETTE[0]] * len(pairs))
        ax.axvline(0.5, color=GREY, linestyle="--", linewidth=1)
        ax.set_yticks(range(len(labels)), labels)
        ax.set(xlabel="Probability of improvement", xlim=(0, 1.02), xticks=[0, 0.25, 0.5, 0.75, 1])

    return Plot(
        "Probability of improvement",
        [panel],
        "The chance that a run of the first beats a run of the second on a random task.",
        panel_inches=(3.6 + 0.07 * max(map(len, labels)), 0.9 + 0.27 * len(labels)),
    )


def improvement_plot(pairs: Sequence[Comparison]) -> Plot:
    """The Dueling paper's bar chart, for each pair."""

    def panel(pair: Comparison, ax: "Axes") -> None:
        tasks = sorted(pair.improvement, key=pair.improvement.__getitem__)
        gains = [pair.improvement[task] for task in tasks]
        bars = ax.barh(range(len(tasks)), gains, color=[PALETTE[gain < 0] for gain in gains])
        ax.bar_label(bars, [f"{gain:z,.0f}%" for gain in gains], padding=2, fontsize=6.5)
        ax.set_yticks(range(len(tasks)), [plain(task) for task in tasks], fontsize=7)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.grid(axis="y", visible=False)
        ax.use_sticky_edges = False
        ax.margins(x=0.14)
        ax.set(xlabel="Improvement (%)", ylim=(-0.8, len(tasks) - 0.2))
        ax.set_title(plain(f"{pair.ours.algorithm} over {pair.theirs.algorithm}"), wrap=True)

    shown = pairs[:_MOST_BAR_CHARTS]
    more = f" The first {len(shown)} of {len(pairs)} pairs." if len(shown) < len(pairs) else ""
    return Plot(
        "Improvement by task",
        [partial(panel, pair) for pair in shown],
        f"(agent - baseline) / (max(human, baseline) - random), after Wang et al. 2016.{more}",
        panel_inches=(5.0, 1.0 + 0.135 * max(len(pair.improvement) for pair in shown)),
    )


def tasks_plot(report: ScoreReport, looks: Looks) -> Plot:
    """Each algorithm's mean on each task."""
    summaries = report.ranking[:_MOST_LINES]
    first = summaries[0].scores.means
    every = {task for summary in summaries for task in summary.scores.means}
    tasks = sorted(every, key=lambda task: (task in first, first.get(task, 0), task))
    rows = {task: row for row, task in enumerate(tasks)}
    largest = max(abs(mean) for summary in summaries for mean in summary.scores.means.values())

    def panel(ax: "Axes") -> None:
        if summaries[0].scores.reference and largest > 500:
            ax.set_xscale("symlog", linthresh=100)
            ax.xaxis.set_major_formatter("{x:,.0f}")
        # Each algorithm has its own height in a row, so that equal scores hide none.
        for rank, summary in enumerate(summaries):
            lift = 0.5 * ((len(summaries) - 1) / 2 - rank) / len(summaries)
            means, place = summary.scores.means, looks.place(summary.scores.algorithm)
            ax.scatter(
                list(means.values()),
                [rows[task] + lift for task in means],
                s=10,
                color=looks[summary.scores.algorithm]["color"],
                marker="os^Dv"[place % 5],
                label=plain(summary.scores.algorithm),
            )
        if summaries[0].scores.has_goal:
            ax.axvline(100, color=GREY, linestyle="--", linewidth=1)
        ax.set_yticks(range(len(tasks)), [plain(task) for task in tasks], fontsize=7)
        ax.set(xlabel=_label(report), ylim=(-0.8, len(tasks) - 0.2))
        ax.legend()

    inches = (5.6, 1.4 + 0.14 * len(tasks))
    return Plot("Scores by task", [panel], "The mean over runs.", panel_inches=inches)


def sensitivity_plot(report: ScoreReport, looks: Looks) -> Plot | None:
    """The leading aggregate under each subset, table and kind of game."""
    titles = {"subset": "Subset of games", "reference": "Reference table", "kinds": "Kind of task"}
    checks = [c for c in titles if len({v.name for v in report.variants if v.check == c}) > 1]

    unit = "%" if report.summaries[0].scores.reference else scale_of(report)

    def panel(check: str, ax: "Axes") -> None:
        variants = [variant for variant in report.variants if variant.check == check]
        names = list(dict.fromkeys(variant.name for variant in variants))
        names = sorted(names) if check == "subset" else names
        for summary in report.ranking[:_MOST_LINES]:
            name = summary.scores.algorithm
            own = sorted(
                (names.index(v.name), v.values[report.followed])
                for v in variants
                if v.algorithm == name
            )
            x, y = [point[0] for point in own], [point[1] for point in own]
            ax.plot(
                x, y, marker="o", markersize=4, label=plain(name), **looks[summary.scores.algorithm]
            )
        ax.set_xticks(range(len(names)), [plain(name) for name in names], fontsize=8)
        ax.set(xlabel=titles[check], ylabel=plain(f"{heading(report.followed)} ({unit})"))
        ax.set_xlim(-0.4, len(names) - 0.6)
        ax.legend()

    panels = [partial(panel, check) for check in checks]
    caption = "Where lines cross, the ranking changes."
    return Plot("Sensitivity", panels, caption, panel_inches=(3.8, 3.2)) if panels else None
