"""From paths, frames and arrays to `Curves`: find, read, merge, name, select and convert."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from rlgauge.model.curves import Curve, Curves, group_curves, merge_curves
from rlgauge.model.diagnostics import uncoded
from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remarks
from rlgauge.model.text import listing
from rlgauge.readers.batch import Progress, read_files
from rlgauge.readers.configs import Configs
from rlgauge.readers.convert import make_curve, restate, scaled
from rlgauge.readers.discover import Discovery, discover
from rlgauge.readers.memory import is_records, read_object
from rlgauge.readers.names import UNNAMED, name_traces
from rlgauge.readers.options import ReadOptions, Settings, parse_options
from rlgauge.readers.order import split_runs
from rlgauge.readers.places import Parts, place_of
from rlgauge.readers.registry import require_a_number
from rlgauge.readers.runs import join_continuations, one_view_of_each_run
from rlgauge.readers.selection import select, with_typed_version
from rlgauge.readers.short_paths import ShortPaths
from rlgauge.readers.trace import Trace
from rlgauge.storage import evaluation_folder
from rlgauge.storage.meter import log as meter_log
from rlgauge.suites.tasks import parse_task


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
    remarks = Remarks()
    ready = [item for item in sources if isinstance(item, Curves)]
    ready += [Curves([item]) for item in sources if isinstance(item, Curve)]
    names = [os.fspath(item) for item in sources if isinstance(item, str | os.PathLike)]
    objects = [i for i in sources if not isinstance(i, str | os.PathLike | Curves | Curve)]
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as scratch, np.errstate(all="ignore"):
        found = discover(names, Path(scratch))
        ready += [_read_own(folder, settings) for folder in found.own_folders]
        batch = read_files(found, settings, remarks, progress)
        if names and not (batch.traces or ready or objects):
            remedy = "Name a log, or a folder that holds some; docs/inputs.md lists the formats."
            raise InputError("holds no log of a known kind", remedy, listing(names))
        traces = one_view_of_each_run(batch.traces, remarks)
        for number, item in enumerate(objects, 1):
            traces += _read_object(
                item, settings, f"input {number}" if len(objects) > 1 else "the input"
            )
        if traces:
            traces = name_traces(traces, Configs(found.configs), settings, remarks)
        ready = _name_finished(ready, settings)
        wanted = select([*chain(*ready), *traces], settings, remarks)
        remarks.forget(_files_of_other_runs(found, traces, wanted))
        curves = _finish(wanted, settings, remarks)
    for error in batch.skipped:  # nothing says whose such a file is, so selection never hides it
        remarks.warn(error.where, f"skipped: {error.cause}")
    _warn_of_mixtures(curves, remarks)
    files = [*(file.member.name for file in found.files), *found.beside_a_meter]
    remarks.attribution = ShortPaths(files, (curve.origin for curve in curves)).after
    ours = Curves(curves, uncoded(remarks.warnings, remarks.notes), tuple(batch.inputs))
    return merge_curves([*_without_curves(ready, set(wanted)), ours])


def _files_of_other_runs(
    found: Discovery, traces: list[Trace], wanted: list[Trace | Curve]
) -> set[str]:
    """The files at the places of runs that were not selected, if no selected run lies there."""
    ours = {above for t in wanted if isinstance(t, Trace) for above in _and_parents(t.place)}
    others = {trace.place for trace in traces} - ours
    members = (file.member for file in found.files) if others else ()
    return {m.name for m in members if not others.isdisjoint(_and_parents(place_of(m.parts)))}


def _and_parents(place: Parts) -> Iterator[Parts]:
    return (place[:end] for end in range(1, len(place) + 1))


def _without_curves(ready: list[Curves], wanted: set[Trace | Curve]) -> Iterator[Curves]:
    """Each source's inputs; and its warnings and notes, unless none of its curves is wanted."""
    for part in ready:
        is_passed_over = len(part) and wanted.isdisjoint(part)
        yield Curves((), inputs=part.inputs) if is_passed_over else replace(part, curves=())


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


def _name_finished(ready: list[Curves], settings: Settings) -> list[Curves]:
    """A figure may leave its only panel or series without a name that we know."""
    every = merge_curves(ready)
    is_drawn = all(curve.precision for curve in every)
    names: dict[str, Any] = {}
    if len(settings.tasks) == len(every.tasks) == 1:
        (task,) = every.tasks
        if task == UNNAMED or (is_drawn and parse_task(task).family is None):
            names["task"] = settings.tasks[0]
    is_unnamed = is_drawn or UNNAMED in every.algorithms
    if len(settings.algorithms) == len(every.algorithms) == 1 and is_unnamed:
        names["algorithm"] = settings.algorithms[0]
    return [replace(part, curves=[replace(curve, **names) for curve in part]) for part in ready]


def _finish(wanted: list[Trace | Curve], settings: Settings, remarks: Remarks) -> list[Curve]:
    curves, usable = [], []
    for item in wanted:
        task = with_typed_version(item.task or "", settings)
        if isinstance(item, Curve):
            curves.append(restate(replace(item, task=task), settings, remarks))
            continue
        for note in item.notes:
            remarks.note(item.source, note)
        for warning in item.warnings:
            remarks.warn(item.source, warning)
        if trace := scaled(replace(item, task=task), settings, remarks):
            usable.append(trace)
    taken = Counter((curve.algorithm, curve.task, curve.run) for curve in curves)
    for trace in join_continuations(usable, remarks):
        for run in split_runs(trace, settings.repeats, remarks):
            name = _run_name(run, taken)
            curves.append(make_curve(run, name, settings, remarks))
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


def _warn_of_mixtures(curves: list[Curve], remarks: Remarks) -> None:
    for algorithm, tasks in group_curves(curves).items():
        for task, runs in tasks.items():
            if {"evaluation", "training"} <= {run.returns for run in runs}:
                text = "some runs give evaluation returns and some training returns; --y takes one"
                remarks.warn(f"{algorithm} on {task}", text)
            if len(formats := {run.origin.format for run in runs}) > 1:
                text = f"runs come as {listing(sorted(formats))}; is any of them there twice?"
                remarks.warn(f"{algorithm} on {task}", text)
