"""From paths, frames and arrays to `Curves`: find, read, merge, name, select and convert."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from rlgauge.benchmarks.tasks import parse_task
from rlgauge.model.curves import Curve, Curves, group_curves, merge_curves
from rlgauge.model.errors import InputError
from rlgauge.model.text import listing
from rlgauge.readers.batch import Progress, read_files
from rlgauge.readers.configs import Configs
from rlgauge.readers.convert import make_curve, restate, scaled
from rlgauge.readers.discover import discover
from rlgauge.readers.memory import is_records, read_object
from rlgauge.readers.messages import Report
from rlgauge.readers.names import UNNAMED, name_traces
from rlgauge.readers.options import ReadOptions, Settings, parse_options
from rlgauge.readers.order import split_runs
from rlgauge.readers.registry import require_a_number
from rlgauge.readers.runs import join_continuations, one_view_of_each_run
from rlgauge.readers.selection import Identity, select, with_typed_version
from rlgauge.readers.trace import Trace
from rlgauge.storage import evaluation_folder
from rlgauge.storage.meter import log as meter_log


def load(source: Any, **options: Unpack[ReadOptions]) -> Curves:
    """As `rlgauge.read`, without figures or a progress bar."""
    return load_sources(as_sources(source), parse_options(options))


def as_sources(source: Any) -> list[Any]:
    """One source or several, as a list."""
    if isinstance(source, Iterator | set):
        source = sorted(source, key=str)
    if not isinstance(source, list | tuple) or is_records(source):
        return [source]
    if not source:
        raise InputError("there is nothing to read", "Name a file or a folder.")
    return list(source)


def load_sources(
    sources: Sequence[Any], settings: Settings, progress: Progress = lambda done, total: None
) -> Curves:
    """Read everything, then apply the settings to it all as one."""
    report = Report()
    ready = [item for item in sources if isinstance(item, Curves)]
    ready += [Curves([item]) for item in sources if isinstance(item, Curve)]
    names = [os.fspath(item) for item in sources if isinstance(item, str | os.PathLike)]
    objects = [i for i in sources if not isinstance(i, str | os.PathLike | Curves | Curve)]
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as scratch, np.errstate(all="ignore"):
        found = discover(names, Path(scratch))
        ready += [_read_own(folder, settings) for folder in found.own_folders]
        traces, inputs = read_files(found, settings, report, progress)
        if names and not (traces or ready or objects):
            remedy = "Name a log, or a folder that holds some; docs/inputs.md lists the formats."
            raise InputError("holds no log of a known kind", remedy, listing(names))
        traces = one_view_of_each_run(traces, report)
        for number, item in enumerate(objects, 1):
            traces += _read_object(
                item, settings, f"input {number}" if len(objects) > 1 else "the input"
            )
        if traces:
            traces = name_traces(traces, Configs(found.configs, report), settings, report)
        finished = merge_curves(ready)
        curves = _finish(traces, _name_finished(list(finished), settings), settings, report)
    _warn_of_mixtures(curves, report)
    ours = Curves(curves, report.warnings.lines(), report.notes.lines(), tuple(inputs))
    return merge_curves([replace(finished, curves=()), ours])


def _read_own(folder: Path, settings: Settings) -> Curves:
    if evaluation_folder.is_evaluation_folder(folder):
        return evaluation_folder.read_curves(folder)
    return meter_log.read_curves(folder, settings.y)


def _read_object(item: Any, settings: Settings, where: str) -> list[Trace]:
    traces = read_object(item, settings, where)
    require_a_number(traces, where)
    for trace in traces:
        trace.source, trace.format = where, "table in memory"
    return traces


def _name_finished(curves: list[Curve], settings: Settings) -> list[Curve]:
    """A figure may leave its only panel or series without a name that we know."""
    tasks = {curve.task for curve in curves}
    is_drawn = all(curve.precision for curve in curves)
    if len(settings.tasks) == len(tasks) == 1:
        (task,) = tasks
        if task == UNNAMED or (is_drawn and parse_task(task).family is None):
            curves = [replace(curve, task=settings.tasks[0]) for curve in curves]
    algorithms = {curve.algorithm for curve in curves}
    if len(settings.algorithms) == len(algorithms) == 1 and (is_drawn or UNNAMED in algorithms):
        curves = [replace(curve, algorithm=settings.algorithms[0]) for curve in curves]
    return curves


def _finish(
    traces: list[Trace], finished: list[Curve], settings: Settings, report: Report
) -> list[Curve]:
    everything: list[Trace | Curve] = [*finished, *traces]
    names = [Identity(item.algorithm or "", item.task or "", item.protocol) for item in everything]
    curves, usable = [], []
    for item in (everything[index] for index in select(names, settings, report)):
        task = with_typed_version(item.task or "", settings)
        if isinstance(item, Curve):
            curves.append(restate(replace(item, task=task), settings, report))
            continue
        for note in item.notes:
            report.notes.add(note, item.source)
        for warning in item.warnings:
            report.warnings.add(warning, item.source)
        if trace := scaled(replace(item, task=task), settings, report):
            usable.append(trace)
    taken = Counter((curve.algorithm, curve.task, curve.run) for curve in curves)
    for trace in join_continuations(usable, report):
        for run in split_runs(trace, settings.repeats, report):
            name = _run_name(run, taken)
            curves.append(make_curve(run, name, settings, report))
    if not curves:
        raise InputError(
            "the runs asked for hold no usable score", "Check them, or ask for others."
        )
    return curves


def _run_name(trace: Trace, taken: Counter[tuple[str, str, str]]) -> str:
    """The seed; runs without one are numbered, and a repeated one becomes `3#2`."""
    who = (trace.algorithm or "", parse_task(trace.task or "").task)
    while True:
        count = taken[(*who, trace.seed or "")]
        taken[(*who, trace.seed or "")] += 1
        if trace.seed and not count:
            return trace.seed
        name = f"{trace.seed}#{count + 1}" if trace.seed else f"#{count + 1}"
        if not taken[(*who, name)]:
            taken[(*who, name)] += 1
            return name


def _warn_of_mixtures(curves: list[Curve], report: Report) -> None:
    for algorithm, tasks in group_curves(curves).items():
        for task, runs in tasks.items():
            if {"evaluation", "training"} <= {run.returns for run in runs}:
                text = "some runs give evaluation returns and some training returns; --y takes one"
                report.warnings.add(text, f"{algorithm} on {task}")
            if len(formats := {run.origin.format for run in runs}) > 1:
                text = f"runs come as {listing(sorted(formats))}; is any of them there twice?"
                report.warnings.add(text, f"{algorithm} on {task}")
