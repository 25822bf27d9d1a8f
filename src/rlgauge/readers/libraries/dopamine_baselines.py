"""Dopamine's published baselines: Iteration, Value and Agent, with no field for the run."""

import numpy as np

from rlgauge.model.diagnostics import note, warning
from rlgauge.model.options import option
from rlgauge.model.units import Unit
from rlgauge.readers import refusals
from rlgauge.readers.content import Content
from rlgauge.readers.formats.long_table import group_rows, has_layout
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.order import by_occurrence
from rlgauge.readers.path_names import parse_segment
from rlgauge.readers.trace import Trace
from rlgauge.suites.atari import ATARI
from rlgauge.suites.tasks import parse_task

_ATARI_ITERATION_FRAMES = 1e6  # 250,000 agent steps of 4 frames


def _claims(file: Content) -> bool:
    return has_layout(file.table, "Iteration", "Value", "Agent")


def _read(file: Content, settings: Settings) -> list[Trace]:
    table = file.table.where(settings.where)
    x = refusals.find_name(settings.x or "Iteration", table.columns, file.name, "column")
    y = refusals.find_name(settings.y or "Value", table.columns, file.name, "column")
    whole = Trace(x=table.numbers(x), y=table.numbers(y), x_field=x, y_field=y, per_episode=False)
    whole.diagnostics = table.diagnostics
    game = parse_segment(file.stem).task or "".join(settings.tasks)
    if parse_task(game).family == ATARI.family:
        whole.offset, whole.factor, whole.unit = 1, _ATARI_ITERATION_FRAMES, Unit.FRAMES
        whole.returns = "training"
        whole.say(note("counter", "Dopamine's iteration i on Atari ends at (i + 1) million frames"))
    traces = []
    for names, rows in group_rows(table, settings):
        agent = whole.take(rows)
        agent.algorithm = names.get("algorithm")
        runs = by_occurrence(agent.x)
        if len(runs) > 1 and (np.diff(agent.x) >= 0).all() and settings.repeats != "runs":
            traces.append(_summary(agent, len(runs)))
            continue
        descents = np.flatnonzero(np.diff(agent.x) < 0) + 1
        blocks = np.split(np.arange(len(rows)), descents)
        for seed, run in enumerate(blocks if len(blocks) == len(runs) else runs):
            traces.append(agent.take(run))
            traces[-1].seed = str(seed)
    return traces


def _summary(agent: Trace, runs: int) -> Trace:
    """Rows grouped by iteration do not say which run each is from, so only their mean is sound."""
    agent = (
        agent.take(np.isfinite(agent.x + agent.y))
        if np.isfinite(agent.x + agent.y).any()
        else agent
    )
    _, starts, counts = np.unique(agent.x, return_index=True, return_counts=True)
    summary = agent.take(starts)
    summary.y = np.add.reduceat(agent.y, starts) / counts
    summary.low = np.minimum.reduceat(agent.y, starts)
    summary.high = np.maximum.reduceat(agent.y, starts)
    summary.seed, summary.stated = "mean", {"summary_runs": runs}
    text = "nothing says which run a row is from, so each iteration's mean was taken"
    remedy = f"{option('repeats', 'runs')} takes a row's position for its run."
    summary.say(warning("unnamed-runs", text, remedy))
    return summary


FORMAT = Format("Dopamine baselines", _claims, _read)
