"""An evaluation as people read it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rlgauge.analysis.evaluate import Played, suite_scores
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, format_count, format_number, listing
from rlgauge.views.document import Cell, Document, Plot, Table, count_cell, number_cell, whole_cell
from rlgauge.views.style import PALETTE, count_ticks, line_style, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SENTENCES = 6


def _task(summary: Played) -> str:
    return summary.test.task


def _protocol(summary: Played) -> str:
    return summary.test.protocol.name or ""


def evaluation_document(
    algorithm: str, summaries: Sequence[Played], methods: Mapping[str, str]
) -> Document:
    """The scores, what the protocols did to them, and the methods."""
    reported = [summary for summary in summaries if summary.is_reported]
    title = f"{algorithm} under {listing(methods)}"
    tables = [_scores_table(title, summaries, len(methods) > 1)]
    if len(methods) > 1:
        tables.append(_changes_table(reported))
    tables.append(Table("Methods", ("protocol", "as played"), list(methods.items()), detail=True))
    tables.append(_episodes_table(summaries))
    plots = [_episodes_plot(reported)]
    if len(summaries) > len(reported):
        plots.insert(0, _curves_plot(summaries))
    sentences = [*_suite_sentences(reported), *_snapshot_sentences(summaries)]
    return Document(title, sentences, tables, plots)


def _scores_table(title: str, summaries: Sequence[Played], several: bool) -> Table:
    references = dict.fromkeys(s.reference for s in summaries if s.reference)
    trained = any(s.test.training_frames is not None for s in summaries)

    def row(s: Played) -> dict[str, Cell | str | None]:
        frames = s.test.training_frames or 0
        snapshot = Cell(format_count(frames, 6) + " afresh" * s.test.afresh, frames)
        return {
            "game": s.test.task,
            "protocol": _protocol(s) if several else None,
            "trained for": snapshot if trained else None,
            "episodes": whole_cell(len(s.episodes)),
            "mean": number_cell(s.mean),
            "SD": number_cell(s.sd, 3),
            "SEM": number_cell(s.sem, 3),
            "best": number_cell(s.best),
            "normalised %": number_cell(s.normalised, 3) if references else None,
            "reference": (s.reference or "") if len(references) > 1 else None,
            "capped %": number_cell(100 * s.capped, 3),
            "distinct": whole_cell(s.distinct),
            "frames": count_cell(s.frames),
        }

    rows = [{name: cell for name, cell in row(s).items() if cell is not None} for s in summaries]
    caption = "SD and SEM are over episodes, not over training runs."
    if references:
        caption += f" Normalised against {listing(references)}."
    return Table(title, list(rows[0]), [list(cells.values()) for cells in rows], caption)


def _changes_table(reported: Sequence[Played]) -> Table:
    rows = [
        [
            s.test.task,
            _protocol(s),
            number_cell(s.change, 3),
            *(number_cell(end, 3) for end in s.change_interval or (None, None)),
        ]
        for s in reported
        if s.change is not None
    ]
    return Table(
        f"What the protocol changes, against {_protocol(reported[0])}",
        ("game", "protocol", "change in mean", "low", "high"),
        rows,  # type: ignore[arg-type]
        "95% intervals over episodes (Welch), each on its own.",
    )


def _episodes_table(summaries: Sequence[Played]) -> Table:
    rows = [
        [
            str(s.test) + ", afresh" * s.test.afresh,
            " ".join(f"{episode.score:.8g}" for episode in s.episodes),
        ]
        for s in summaries
    ]
    return Table("Episodes", ("test", "scores, in order"), rows, detail=True)


def _suite_sentences(reported: Sequence[Played]) -> list[str]:
    return [
        f"Under {suite.protocol}, over {counted(suite.games, 'game')}, the normalised score has a"
        f" median of {format_number(suite.median, 3)}% and a mean of"
        f" {format_number(suite.mean, 3)}%."
        for suite in suite_scores(reported)
    ]


def _snapshot_sentences(summaries: Sequence[Played]) -> list[str]:
    picked = {s.test.key[:3]: s.mean for s in summaries if not s.test.afresh}
    sentences = [
        f"The best snapshot is {s.test}: picked at {format_number(picked[s.test.key[:3]])},"
        f" it scores {format_number(s.mean)} afresh."
        for s in summaries
        if s.test.afresh
    ]
    return sentences if len(sentences) <= _MOST_SENTENCES else []


def _episodes_plot(reported: Sequence[Played]) -> Plot:
    games = grouped(reported, _task)
    rows = max(map(len, games.values()))
    return Plot(
        "Episodes",
        [partial(_draw_episodes, task, group) for task, group in games.items()],
        "Each dot is an episode, and each cross one that was cut short. The bar is the mean ± SEM.",
        columns=3 if len(games) < 13 else 4,
        panel_inches=(5.2 if len(games) < 3 else 4.0, 1.1 + 0.4 * rows),
    )


def _draw_episodes(task: str, group: Sequence[Played], axes: "Axes") -> None:
    for row, summary in enumerate(group):
        scores = np.array([episode.score for episode in summary.episodes])
        cut = np.array([episode.ending in ("cap", "idle") for episode in summary.episodes])
        heights = row + (np.linspace(-0.25, 0.25, len(scores)) if len(scores) > 1 else np.zeros(1))
        colour = PALETTE[row % (len(PALETTE) - 1)]
        axes.plot(scores[~cut], heights[~cut], "o", color=colour, ms=3.5, alpha=0.55, mew=0)
        axes.plot(scores[cut], heights[cut], "x", color=colour, ms=4, alpha=0.8)
        axes.errorbar(summary.mean, row, xerr=summary.sem, fmt="|", color="black", ms=12, lw=1.6)
    axes.set_yticks(range(len(group)), [plain(_protocol(summary)) for summary in group])
    axes.set(title=plain(task), xlabel="score (bar: mean ± SEM)", ylim=(len(group) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)


def _curves_plot(summaries: Sequence[Played]) -> Plot:
    panels = [partial(_draw_curves, *item) for item in grouped(summaries, _task).items()]
    caption = "Mean ± SEM of each checkpoint. A diamond is the best one, evaluated afresh."
    return Plot("Learning curves", panels, caption)


def _draw_curves(task: str, group: Sequence[Played], axes: "Axes") -> None:
    for index, (name, series) in enumerate(grouped(group, _protocol).items()):
        for afresh in (False, True):
            style = line_style(index)
            style.update({"marker": "D", "mfc": "white"} if afresh else {"marker": "."})
            if points := [s for s in series if s.test.afresh == afresh]:
                axes.errorbar(
                    [s.test.training_frames or 0 for s in points],
                    [s.mean for s in points],
                    [s.sem or 0 for s in points],
                    label=plain(name) + ", best afresh" * afresh,
                    capsize=2,
                    **style,
                )
    axes.set(title=plain(task), xlabel="training frames", ylabel="score (mean ± SEM)")
    count_ticks(axes.xaxis)
    axes.legend()
