"""The figures of `progress` that `trend` does not draw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlgauge.analysis.progress.drivers import Effort
from rlgauge.analysis.progress.hindsight import FIT, extended
from rlgauge.analysis.progress.scale import SMALL, Run
from rlgauge.analysis.progress.study import Domain, Progress, Scale
from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.pace import CHANGE_DATE
from rlgauge.model.history import to_months
from rlgauge.model.text import format_count, format_number
from rlgauge.views.document import Plot
from rlgauge.views.point_labels import ABOVE_LEFT, label_points
from rlgauge.views.progress.answer import short_name
from rlgauge.views.style import GREY, PALETTE, line_style, plain
from rlgauge.views.trend.plots import (
    ADDED,
    RECORD,
    Window,
    date_axis,
    draw_history,
    draw_line,
    equal_windows,
    key_text,
    log_axis,
    set_title,
    years,
)
from rlgauge.views.trend.words import history_title, month_name, months_text, point_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = (3.9, 3.1)
_WIDE_INCHES = (4.9, 3.6)
_BITS_BELOW = 3.5  # room under the records, for the old line to leave them behind
_TICK_MONTHS = np.array([np.inf, 120, 48, 24, 12, 6, 3])


def picture(study: Progress) -> Plot:
    """The verdict: each benchmark's pace, and what became of its records."""
    domains = list(study.domains.values())
    caption = (
        "Each benchmark's pace, with its 95% interval, and its records as a mean over tasks and"
        " scores. Records also fall by chance, so only the first panel is evidence of progress."
    )
    panels = [partial(draw, domains=domains) for draw in (_draw_paces, _draw_records)]
    return Plot("The pace of progress", panels, caption, 2, _WIDE_INCHES)


def _speed(months: Any) -> Any:
    """An axis from 0 to 1 on which no progress has a place, and slow progress has room."""
    return np.sqrt(_TICK_MONTHS[-1] / np.maximum(months, _TICK_MONTHS[-1]))


def _draw_paces(ax: "Axes", domains: Sequence[Domain]) -> None:
    rows = []
    for index, domain in enumerate(domains):
        name, pace = short_name(domain.benchmark), domain.pace
        name += " (score)" * domain.is_score
        parts = [(name, pace)]
        if pace.periods and pace.has_changed:
            parts = [
                (f"{name}, {w} {CHANGE_DATE.year}", p)
                for w, p in zip(("to", "since"), pace.periods, strict=True)
            ]
        rows += [(label, part, PALETTE[index]) for label, part in parts]
    for row, (label, pace, colour) in enumerate(rows):
        ax.text(0.015, row - 0.2, plain(label), size=8.5, va="bottom")
        if pace.interval:
            fast, slow, middle = _speed([*pace.interval, pace.doubling_months])
            ax.plot([slow, fast], [row, row], color=colour, lw=2, solid_capstyle="butt")
            face = colour if pace.verdict == "progress" else "white"
            ax.plot(middle, row, "o", color=colour, mfc=face, mew=1.5, ms=7, zorder=3)
    ax.set_xticks(_speed(_TICK_MONTHS), ["never", *(f"{m:g}" for m in _TICK_MONTHS[1:])])
    ax.set(xlim=(-0.03, 1.03), ylim=(len(rows) - 0.5, -0.8), yticks=[])
    ax.set_xlabel("Months for the frames needed to halve (faster →)")
    ax.spines["left"].set_visible(False)
    set_title(ax, "The typical paper\nhollow: progress is not shown")


def _draw_records(ax: "Axes", domains: Sequence[Domain]) -> None:
    drawn = [(i, d, *d.record_path()) for i, d in enumerate(domains) if not d.is_score]
    log_axis(
        ax, "y", (0.7, 1.5 * 2 ** max(bits[0] for *_, bits in drawn)), "Frames needed (today = 1)"
    )
    date_axis(ax, min(m[0] for *_, m, _ in drawn) - 3, max(m[-1] for *_, m, _ in drawn) + 3)
    for index, domain, months, bits in drawn:
        style: dict[str, Any] = {**line_style(index), "color": PALETTE[index], "lw": 1.6}
        ax.step(years(months), 2**bits, where="post", label=short_name(domain.benchmark), **style)
    ax.axvline(years(to_months(CHANGE_DATE)), color=GREY, lw=0.7)
    ax.legend(loc="upper right", fontsize=7.5)
    set_title(ax, f"The records\nvertical line: {month_name(CHANGE_DATE)}")


def hindsight_plot(study: Progress) -> Plot:
    """The paper's own three main figures, carried on."""
    pairs = [
        (then, now)
        for domain in study.studied
        for then, now in zip(domain.then, domain.now, strict=True)
        if then.history.key in study.paper.shown
    ]
    windows = equal_windows([now.history for _, now in pairs])
    windows = [replace(window, lowest=window.lowest - _BITS_BELOW) for window in windows]
    panels = [
        partial(_draw_hindsight, then=then, now=now, window=window)
        for (then, now), window in zip(pairs, windows, strict=True)
    ]
    caption = (
        "The three tasks in the 2021 study's main text. Its line through the records to"
        f" {month_name(study.paper.until)} is refitted, and dashed where it is run on, with"
        f" its 95% band. {key_text(FIT)}"
    )
    return Plot("The records against the 2020 line", panels, caption, 3, (3.9, 3.3))


def _draw_hindsight(ax: "Axes", then: Trend, now: Trend, window: Window) -> None:
    history, line, end = now.history, then.lines[FIT], then.history.end
    draw_history(ax, now, window)
    known = np.array([to_months(then.records[0].date), end])
    ahead = np.linspace(end, window.last, 24)
    middle, low, high = extended(line, ahead)
    draw_line(ax, history, known, extended(line, known)[0])
    draw_line(ax, history, ahead, middle, ls=(0, (4, 2.5)))
    band = history.value_at(np.clip([low, high], window.lowest - 9, window.highest))
    ax.fill_between(years(ahead), band[0], band[1], color="black", alpha=0.07, lw=0)
    ax.axvline(years(end), color=GREY, lw=0.7)
    across = ax.get_xaxis_transform()
    ax.text(
        years(end),
        0.9,
        f"\u00a0since {then.history.until:%b %Y}",
        transform=across,
        size=7.5,
        color=GREY,
    )
    pace = months_text(line.doubling_months)
    said = f"its line halved every {pace} months to {then.history.until.year}"
    set_title(ax, f"{history_title(history)}\n{said}")


def _run_text(run: Run) -> str:
    how = " on its curve" * run.from_curve + ", 26 games" * (run.entry.benchmark == SMALL)
    return (
        f"{run.entry.name}, {run.entry.date}: {format_number(run.score)}% after"
        f" {format_count(run.frames)} frames{how}{', unverified' * (not run.verified)}."
        f" {run.entry.publication}"
    )


def _mark(
    ax: "Axes", places: Sequence[tuple[float, float]], runs: Sequence[Run], labelled: Sequence[Run]
) -> None:
    from rlgauge.views.hotspots import Spot, add_hotspots

    at = list(zip(places, runs, strict=True))
    add_hotspots(ax, [Spot(*place, _run_text(run), run.entry.url) for place, run in at])
    names = [
        (*places[runs.index(run)], run.entry.name, ADDED if run.entry.study else "#333333")
        for run in labelled
    ]
    label_points(ax, names, places, ABOVE_LEFT)


def scale_plot(then: Scale, now: Scale) -> Plot:
    """Figures 1a and 1b."""
    caption = (
        "Figures 1a and 1b of the paper, with later results. Runs after the first that used"
        " exactly 200M frames are left off the first panel. Lines are the paper's fits, redone on"
        " its results: first to largest run, and records only."
    )
    panels = [partial(draw, then=then, now=now) for draw in (_draw_frames, _draw_scores)]
    return Plot("Frames used and best scores", panels, caption, 2, _WIDE_INCHES)


def _draw_frames(ax: "Axes", then: Scale, now: Scale) -> None:
    runs = now.frames.runs
    months = [to_months(run.entry.date) for run in runs]
    frames = [run.frames for run in runs]
    log_axis(ax, "y", (min(frames) / 2, max(frames) * 3), "Frames used per game")
    date_axis(ax, months[0] - 4, months[-1] + 4)
    places = list(zip(map(years, months), frames, strict=True))
    ax.plot(*zip(*places, strict=True), "o", color=RECORD, ms=5, zorder=4)
    ends = then.frames.runs[0], then.frames.largest
    xs = [years(to_months(run.entry.date)) for run in ends]
    ax.plot(xs, [run.frames for run in ends], color="black", lw=1.1)
    _mark(ax, places, runs, sorted(runs, key=lambda run: -run.frames))
    set_title(
        ax, f"Frames used\ndoubled every {months_text(then.frames.doubling_months)} months to 2020"
    )


def _draw_scores(ax: "Axes", then: Scale, now: Scale) -> None:
    from rlgauge.views.hotspots import Spot, add_hotspots

    whole = now.scores.unrestricted
    scores = [record.value or 1 for record in whole.records]
    log_axis(ax, "y", (scores[0] / 1.5, scores[-1] * 1.8), "Median score (% of human)")
    date_axis(ax, whole.history.months[0] - 4, whole.history.end + 4)
    spots, labels = {}, []
    for old, new, name, colour, size in (
        (then.scores.unrestricted, whole, "any frames", PALETTE[4], 8),
        (then.scores.standard, now.scores.standard, "200M frames", RECORD, 4.5),
    ):
        line = old.lines["jumps"]
        span = np.array([to_months(old.records[index].date) for index in (0, -1)])
        draw_line(ax, old.history, span, extended(line, span)[0], color=colour)
        places = [(years(to_months(record.date)), record.value or 1) for record in new.records]
        legend = f"{name}: doubled every {months_text(line.doubling_months)} months to 2020"
        ax.plot(*zip(*places, strict=True), "o", color=colour, ms=size, zorder=4, label=legend)
        for place, record in zip(places, new.records, strict=True):
            spots[place] = Spot(*place, point_text(new.history, record), record.url)
            labels.append((*place, record.name, ADDED if record.added else "#333333"))
    add_hotspots(ax, [spots[place] for place in sorted(spots)])
    label_points(ax, sorted(set(labels), key=lambda label: -label[1]), list(spots), ABOVE_LEFT)
    ax.legend(loc="lower right", fontsize=7.5, handletextpad=0.1)
    set_title(ax, "Records in the median score")


def pareto_plot(fronts: Mapping[int, Sequence[Run]]) -> Plot:
    """Figure 2b."""
    caption = (
        "Figure 2b of the paper: the results that none beats with as few frames, at the end of each"
        " year in which that changed. Hollow squares are medians over 26 games, not 57, and cannot"
        " be compared with the rest. Points come from headlines and from learning curves, under"
        " several protocols; the lines between them are only a guide."
    )
    return Plot("The Pareto front", [partial(_draw_fronts, fronts=fronts)], caption, 1, (5.4, 4.0))


def _places(runs: Sequence[Run]) -> tuple[list[float], list[float]]:
    return [run.frames for run in runs], [run.score for run in runs]


def _draw_fronts(ax: "Axes", fronts: Mapping[int, Sequence[Run]]) -> None:
    from matplotlib import colormaps

    runs = sorted(
        {id(r): r for front in fronts.values() for r in front}.values(), key=lambda r: r.frames
    )
    places = [(run.frames, run.score) for run in runs]
    frames, scores = _places(runs)
    log_axis(ax, "x", (min(frames) / 2, max(frames) * 2.5), "Frames per game")
    log_axis(ax, "y", (min(scores) / 1.5, max(scores) * 1.8), "Median score (% of human)")
    for index, (year, front) in enumerate(fronts.items()):
        colour = colormaps["viridis"](0.9 - 0.9 * index / max(len(fronts) - 1, 1))
        # Earlier years lie on top, so a stretch keeps the colour of its first year.
        style: dict[str, Any] = {"color": colour, "zorder": 4 - index / 100}
        small = [run for run in front if run.entry.benchmark == SMALL]
        full = front[len(small) :]
        ax.plot(*_places(full), label=year, lw=1.2, **style)
        for part, marker, face in ((full, "o", colour), (small, "s", "white")):
            new = [run for run in part if run.entry.date.year == year]
            ax.plot(*_places(new), marker, color=colour, mfc=face, ms=3.5, zorder=5)
    last = {run.entry: run for run in fronts[max(fronts)]}
    _mark(ax, places, runs, sorted(last.values(), key=lambda run: not run.entry.study))
    ax.plot([], [], "s", color=GREY, mfc="white", ms=3.5, label="26 games")
    ax.legend(loc="lower right", ncols=2)
    set_title(ax, "Best score for a number of frames, year by year")


def effort_plot(title: str, efforts: Sequence[Effort]) -> Plot:
    """Section 5.5."""
    caption = (
        "Efficiency is the median result's frames over this result's, as a geometric mean over the"
        " levels that it reached."
    )
    panel = partial(_draw_efforts, efforts=efforts)
    return Plot(f"Efficiency against updates: {title}", [panel], caption, 1, (5.4, 3.4))


def _draw_efforts(ax: "Axes", efforts: Sequence[Effort]) -> None:
    from rlgauge.views.hotspots import Spot, add_hotspots

    efforts = sorted(efforts, key=lambda effort: -effort.efficiency)
    places = [(effort.updates_per_step, effort.efficiency) for effort in efforts]
    updates, efficiency = zip(*places, strict=True)
    log_axis(ax, "x", (min(updates) / 3, max(updates) * 3), "Gradient updates per agent step")
    log_axis(ax, "y", (min(efficiency) / 1.6, max(efficiency) * 1.6), "Efficiency (median = 1)")
    ax.plot(updates, efficiency, "o", color=RECORD, ms=5)
    at = [(place, effort.entry) for place, effort in zip(places, efforts, strict=True)]
    add_hotspots(ax, [Spot(*p, f"{e.name}, {e.date}. {e.publication}", e.url) for p, e in at])
    label_points(ax, [(*p, e.name, ADDED if e.study else "#333333") for p, e in at], places)
    set_title(ax, "Do more updates buy sample efficiency?")
