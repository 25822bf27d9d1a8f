"""From paths, frames and arrays to `Curves`: list, name, select, choose and convert."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.model.curves import Curve, Curves, merge_curves
from rlgauge.model.diagnostics import serious, warning
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.readers import left_out
from rlgauge.readers.actors import join_actors
from rlgauge.readers.bare_arrays import settle_bare_arrays, with_an_x
from rlgauge.readers.batch import Batch, Progress, read_files, read_printed
from rlgauge.readers.choose import load_chosen
from rlgauge.readers.configs import Configs
from rlgauge.readers.continuations import runs_in
from rlgauge.readers.convert import make_curve, restate, scaled
from rlgauge.readers.discover import discover
from rlgauge.readers.formats.arrays import is_records, read_object
from rlgauge.readers.log import Log
from rlgauge.readers.names import (
    UNNAMED,
    add_configs,
    keep_variants_apart,
    name_runs,
    names_one_task,
)
from rlgauge.readers.options import Settings
from rlgauge.readers.refusals import NoReturnError
from rlgauge.readers.registry import Listing, listed
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.runs import join_pieces, one_view_of_each_run
from rlgauge.readers.scores.layouts import final_in_object
from rlgauge.readers.scores.runs import (
    FinalScores,
    apart_from_logs,
    final_curves,
    named_after_files,
)
from rlgauge.readers.selection import select, with_typed_version
from rlgauge.readers.trace import Named, Trace
from rlgauge.readers.views import mark_views
from rlgauge.suites.tasks import parse_task

_CONVERSIONS = {"unit", "x_multiplier", "action_repeat", "episode_length"}


def as_sources(source: Any) -> list[Any]:
    """One source or several, as a list."""
    if isinstance(source, Iterator | set):
        source = sorted(source, key=str)
    if not isinstance(source, list | tuple) or is_records(source):
        return [source]
    if not source:
        raise InputError("there is nothing to read", "Name a file or a folder.")
    firsts = (row[0] if isinstance(row, list | tuple) and row else row for row in source)
    is_matrix = all(isinstance(first, int | float | np.number) for first in firsts)
    return [source] if is_matrix else list(source)


def load_sources(
    sources: Sequence[Any], settings: Settings, progress: Progress = lambda done, total: None
) -> Curves:
    """List every source, then choose the fields for the selected runs together, and load those.

    Args:
        sources: Paths, frames and arrays; the `Log` of each run in a tracker; finished curves.
    """
    remarks = Remarks()
    ready = [item for item in sources if isinstance(item, Curves)]
    ready += [Curves([item]) for item in sources if isinstance(item, Curve)]
    names = [os.fspath(item) for item in sources if isinstance(item, str | os.PathLike)]
    objects = [i for i in sources if not isinstance(i, str | os.PathLike | Curves | Curve)]
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as scratch, np.errstate(all="ignore"):
        found = discover(names, Path(scratch))
        ready += [_read_own(folder, settings) for folder in found.own_folders]
        batch = read_files(found, settings, remarks, progress)
        is_bare = not (ready or objects or left_out.has_a_return(batch.items, settings))
        if is_bare and (printed := read_printed(found, settings, progress)).items:
            batch, remarks = printed, Remarks()
        _add_objects(batch, objects, settings)
        settings = _without_misfits(settings, batch.ignored, remarks)
        failures = batch.failures
        items = join_pieces(settle_bare_arrays(batch.items, failures, remarks))
        items = join_actors(items, settings, failures)
        left_out.forgive_lesser_views(items, failures)
        add_configs(items, Configs(found.configs))
        runs = apart_from_logs(left_out.with_a_curve(items, settings, failures), failures, remarks)
        left_out.stop_at_damage(failures, bool(runs or ready), settings)
        if not (runs or ready):
            raise left_out.no_log(batch.why_not, listing(names))
        named_after_files(runs, settings)
        mark_views(runs)
        runs = name_runs(runs, settings, remarks) if runs else []
        ready = _name_finished(ready, settings)
        wanted = select([*chain(*ready), *runs], settings, remarks)
        finished = [item for item in wanted if isinstance(item, Curve)]
        named = [item for item in wanted if isinstance(item, Named)]
        finished += final_curves(
            [i for i in named if isinstance(i, FinalScores)], settings, remarks
        )
        logs = [item for item in named if not isinstance(item, FinalScores)]
        traces, more = load_chosen(logs, settings, progress)
        left_out.stop_at_damage(more, bool(traces or finished), settings)
    failures += more
    left_out.report(failures, traces, remarks)
    remarks.forget(left_out.files_of_other_runs((f.member for f in found.files), runs, named))
    for _, error in failures:  # nothing says whose such a file is, so selection never hides it
        if not isinstance(error, NoReturnError):
            remarks.add(error.where, serious("skipped", f"skipped: {error.cause}"))
    with np.errstate(all="ignore"):
        traces = with_an_x(one_view_of_each_run(traces, remarks), settings, remarks)
        traces = left_out.without_odd_tables(traces, settings, remarks)
        curves = _finish([*finished, *traces], settings, remarks)
    _warn_of_mixtures(curves, remarks)
    files = [*(file.member.name for file in found.files), *found.beside_a_meter]
    said = remarks.finished(files, {curve.origin.path for curve in curves})
    seen = dict.fromkeys([*merge_curves(ready).algorithms, *(run.algorithm or "" for run in runs)])
    ours = Curves(curves, said, tuple(batch.inputs), tuple(seen))
    return merge_curves([*_without_curves(ready, set(wanted)), ours])


def _without_misfits(settings: Settings, ignored: set[str], remarks: Remarks) -> Settings:
    if "x" in ignored:  # what was said of that x does not hold for another
        ignored = ignored | {n for n in settings.optional & _CONVERSIONS if getattr(settings, n)}
    for name in sorted(ignored):
        text = f"{option(name)} does not fit the other source, and was not used there"
        remarks.add(None, warning("option-ignored", text))
    return settings.without(ignored)


def _add_objects(batch: Batch, objects: list[Any], settings: Settings) -> None:
    for number, source in enumerate(objects, 1):
        if isinstance(source, Log):
            batch.items.append(replace(source, place=source.place or source.parts))
            continue
        where = f"input {number}" if len(objects) > 1 else "the input"
        (_, items), ignored = listed(partial(_in_object, source, where), settings)
        batch.ignored.update(ignored)
        for item in items:
            item.source, item.format = where, "table in memory"
            batch.items.append(item)


def _in_object(source: Any, where: str, settings: Settings) -> Listing:
    final = settings.final and final_in_object(source, settings, where)
    return "", final or read_object(source, settings, where)


def _without_curves(ready: list[Curves], wanted: set[Named | Curve]) -> Iterator[Curves]:
    """Each source's inputs; and its warnings and notes, unless none of its curves is wanted."""
    for part in ready:
        is_passed_over = len(part) and wanted.isdisjoint(part)
        yield Curves((), inputs=part.inputs) if is_passed_over else replace(part, curves=())


def _read_own(folder: Path, settings: Settings) -> Curves:
    from rlgauge.storage import evaluation_folder
    from rlgauge.storage.meter import log as meter_log

    if evaluation_folder.is_evaluation_folder(folder):
        return evaluation_folder.read_curves(folder)
    return meter_log.read_curves(folder, settings.y)


def _name_finished(ready: list[Curves], settings: Settings) -> list[Curves]:
    """A figure may leave its only panel or series without a name that we know."""
    every = merge_curves(ready)
    is_drawn = all(curve.precision for curve in every)
    names: dict[str, Any] = {}
    if len(settings.tasks) == len(every.tasks) == 1:
        (task,) = every.tasks
        is_unknown = task == UNNAMED or (is_drawn and parse_task(task).family is None)
        if is_unknown and names_one_task(settings):
            names["task"] = settings.tasks[0]
    is_unnamed = is_drawn or UNNAMED in every.algorithms
    if len(settings.algorithms) == len(every.algorithms) == 1 and is_unnamed:
        names["algorithm"] = settings.algorithms[0]
    return [replace(part, curves=[replace(curve, **names) for curve in part]) for part in ready]


def _finish(wanted: list[Trace | Curve], settings: Settings, remarks: Remarks) -> list[Curve]:
    curves, usable, logged = [], [], []
    for item in wanted:
        task = with_typed_version(item.task or "", settings)
        if isinstance(item, Curve):
            curves.append(restate(replace(item, task=task), settings, remarks))
            logged.append(task)
            continue
        remarks.add(item.source, *item.diagnostics)
        usable.append(scaled(replace(item, task=task), settings, remarks))
    taken = Counter((curve.algorithm, curve.task, curve.run) for curve in curves)
    for run in runs_in(usable, settings.repeats, remarks):
        curves.append(make_curve(run, _run_name(run, taken), settings, remarks))
        logged.append(run.task or "")
    return keep_variants_apart(curves, logged)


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
    for task, runs in grouped(curves, lambda curve: curve.task).items():
        if {"evaluation", "training"} <= {run.returns for run in runs}:
            training = next(run for run in runs if run.returns == "training")
            text = "some runs give evaluation returns and some training returns"
            remedy = (
                f"If all log it, {option('y', training.origin.y_field)} takes the same for all."
            )
            remarks.add(task, warning("mixed-returns", text, remedy))
        for algorithm, own in grouped(runs, lambda curve: curve.algorithm).items():
            if len(formats := {run.origin.format for run in own}) > 1:
                text = f"runs come as {listing(sorted(formats))}; is any of them there twice?"
                remarks.add(f"{algorithm} on {task}", warning("mixed-formats", text))
