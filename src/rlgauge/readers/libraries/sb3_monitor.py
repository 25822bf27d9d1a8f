"""Stable-Baselines3 monitor files: one row per episode, and one file per worker."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import note, serious, warning
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.readers import fields, refusals
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace, join_traces
from rlgauge.suites.tasks import parse_task

_X = "cumsum(l)"
_SHORTEST_GAME = 300  # frames; a game of Breakout that is lost at once lasts about 500


def _header(file: Content) -> dict[str, Any]:
    found = re.search(r"(?m)^\s*#\s*(\{.*\})", file.start) if file.kind == "text" else None
    with suppress(ValueError, RecursionError):
        return dict(json.loads(found[1])) if found else {}
    return {}


def _claims(file: Content) -> bool:
    return "t_start" in _header(file) or all(file.table.find(name) for name in "rlt")


def _unit(env_id: str, name: str, settings: Settings) -> Unit:
    """A monitor counts the steps of whatever it wraps, so its place decides the unit."""
    # make_vec_env numbers its files, and puts each monitor beneath any frame-skipping wrapper.
    is_innermost = bool(re.match(r"\d+\.", name))
    suite = parse_task(env_id).suite
    if (suite and suite.repeats_actions) or not env_id:
        return Unit.FRAMES if is_innermost and "NoFrameskip" in env_id else Unit.AS_LOGGED
    return Unit.FRAMES if is_innermost and settings.action_repeat else Unit.AGENT_STEPS


def _sittings(times: Floats) -> NDArray[np.int64]:
    """The number of restarts before each row. A resumed run appends, and its clock starts again."""
    restarts = np.diff(times, prepend=times[0]) < 0
    at = np.flatnonzero(restarts)
    is_resumed = len(at) <= len(times) // 4 and (times[at] < times[at - 1] / 2).all()
    return np.cumsum(restarts & is_resumed)


def _on_one_clock(workers: list[Trace]) -> Trace:
    """All episodes in the order in which they ended, each sitting after the one before."""
    whole = join_traces(workers)
    assert whole.times is not None
    sittings = np.concatenate(
        [_sittings(item.times - item.started) for item in workers if item.times is not None]
    )
    lengths = np.zeros(sittings.max() + 2)
    np.maximum.at(lengths, sittings + 1, whole.times - whole.started)
    whole = replace(whole, times=whole.times + np.cumsum(lengths)[sittings])
    return whole.take(np.argsort(np.asarray(whole.times), kind="stable"))


def _check_whole_games(trace: Trace) -> None:
    """Episodes too short to be games of so many frames were recorded outside the wrappers."""
    is_in_frames = trace.unit == Unit.FRAMES and "NoFrameskip" in (trace.task or "")
    if is_in_frames and len(set(trace.x)) > 5 and np.quantile(trace.x, 0.25) < _SHORTEST_GAME:
        trace.unit = Unit.AGENT_STEPS
        text = (
            "its episodes are too short for whole games, so the monitor lay outside the wrappers:"
            " it counts agent steps, and its returns may be clipped and per life"
        )
        trace.say(serious("per-life", text, "Read evaluations.npz instead."))


def _read(file: Content, settings: Settings) -> list[Trace]:
    header, table = _header(file), file.table.where(settings.where)
    *_, folder, name = ("", *file.member.parts)
    if fields.tokens(folder)[:1] == ["eval"] or fields.returns_of(name) == "evaluation":
        cause = "is the monitor of evaluation episodes, whose lengths are not training samples"
        raise refusals.NoReturnError(
            cause, "Read evaluations.npz, or the training monitor.", file.name
        )
    refusals.find_name(settings.x or _X, [_X, "l"], file.name, "column")
    y = refusals.find_name(settings.y or "r", table.columns, file.name, "column")
    if not len(table):
        raise refusals.CutShortError("holds no finished episode", "Wait for one.", file.name)
    length, time = (table.column(column) for column in "lt")
    # A time that is cut only matters if it puts its episode out of turn.
    is_in_turn = (np.diff(table.numbers(time)[-2:]) >= 0).all()
    table = table.without_cut_row(y, length, *(() if is_in_turn else (time,)))
    lengths, times = table.numbers(length), table.numbers(time)
    bad = np.flatnonzero(~((lengths > 0) & np.isfinite(lengths + times)))
    if bad.size:
        cause = "an episode lacks its length or time, so later steps cannot be counted"
        raise InputError(cause, "Mend that line.", table.place(int(bad[0])))
    started, env_id = header.get("t_start"), header.get("env_id")
    started = float(started) if isinstance(started, int | float) and abs(started) < 1e18 else 0.0
    env_id = env_id if isinstance(env_id, str) and env_id != "None" else ""
    trace = Trace(
        x=lengths,
        y=table.numbers(y),
        x_field=_X,
        y_field=y,
        unit=_unit(env_id, name, settings),
        interactions=True,
        returns="training",
        per_episode=True,
        times=started + times,
        in_order=True,
        task=env_id or None,
        started=started,
        diagnostics=table.diagnostics,
    )
    return [trace]


def _merge(workers: list[Trace]) -> list[Trace]:
    """Workers that ran side by side are one run, in the order that their episodes ended."""
    runs: list[list[Trace]] = []
    end = -np.inf
    for worker in sorted(workers, key=lambda trace: trace.started):
        assert worker.times is not None
        if worker.started > end or worker.task != runs[-1][0].task:
            runs.append([])
        runs[-1].append(worker)
        end = max(end, worker.times.max())
    merged = []
    for run in runs:
        whole = _on_one_clock(sorted(run, key=lambda trace: trace.source))
        _check_whole_games(whole)
        whole.x = np.cumsum(whole.x)
        whole.say(
            note("monitor", "a monitor lists only finished episodes, so x runs a little short")
        )
        if len(run) > 1:
            whole.say(note("joined", "monitor files merged by time into one run", count=len(run)))
        if len(runs) > 1:
            text = "monitor files that did not run side by side are separate runs"
            whole.say(warning("new-run", text))
        merged.append(whole)
    return merged


FORMAT = Format("Stable-Baselines3 monitor", _claims, _read, _merge)
