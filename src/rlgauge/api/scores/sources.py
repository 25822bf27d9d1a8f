"""Send each source of `scores` to the final-score readers, the curve readers or the record."""

import os
import shutil
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rlgauge.analysis.scores.rules import Rule, scores_of_curves
from rlgauge.api.against import is_name
from rlgauge.api.read import ReadOptions, Source, read
from rlgauge.catalog.published_scores import find_published
from rlgauge.model.curves import Curves, Spread, group_curves, merge_curves
from rlgauge.model.errors import InputError, UnknownNameError, nearest
from rlgauge.model.protocol import Protocol
from rlgauge.model.remarks import Remarks
from rlgauge.model.scores import Scores, split_label
from rlgauge.readers.load import as_sources
from rlgauge.readers.options import parse_options
from rlgauge.readers.scores.arrays import TaskNames
from rlgauge.readers.scores.assemble import assemble
from rlgauge.readers.scores.found import Found
from rlgauge.readers.scores.load import cubes_as_frame, find_scores
from rlgauge.readers.unpack import STDIN, open_source
from rlgauge.storage import evaluation_folder
from rlgauge.suites.tasks import parse_task


@dataclass
class Gathered:
    """Scores from every source.

    Attributes:
        inputs: The name and SHA-256 of each file.
        own_references: By file, the random and human scores that it prints itself.
    """

    scores: list[Scores] = field(default_factory=list)
    inputs: list[tuple[str, str]] = field(default_factory=list)
    own_references: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)


def several(source: Source) -> list[Any]:
    """A list of sources, where a list of records or of rows is one source."""
    is_rows = isinstance(source, list | tuple) and all(
        isinstance(item, list | tuple | int | float) for item in source
    )
    return [source] if is_rows and source else as_sources(source)


def published(
    label: str, like: Protocol | None, remarks: Remarks, own: Sequence[str] = ()
) -> list[Scores]:
    """The record's columns under this name, with a note of where each comes from."""
    try:
        columns = find_published(label, like)
    except UnknownNameError as error:
        cause = f"there is no file {label!r}, and the record has no per-game scores of that name"
        close = nearest(label, own)
        raise InputError(cause, f"Did you mean {close!r}?" if close else error.remedy) from None
    for column in columns:
        note = f" {column.note}." if column.note else ""
        remarks.note(column.scores.algorithm, f"from {column.scores.citation}.{note}")
    return [column.scores for column in columns]


def gather(
    sources: Sequence[Any],
    options: ReadOptions,
    rule: Rule,
    tasks: TaskNames,
    remarks: Remarks,
) -> Gathered:
    """Read every source, in the order given as far as its kind allows."""
    settings, gathered = parse_options(options), Gathered()
    tables: list[Found] = []
    logs: list[Any] = []
    with _spooled(sources) as spooled:
        for source in spooled:
            if is_name(source):
                like = settings.protocol if settings.protocol.stated() else None
                wanted = [parse_task(task).task for task in settings.tasks]
                for scores in published(source, like, remarks):
                    gathered.scores.append(scores.on(wanted) if wanted else scores)
            elif _is_own_folder(source) or isinstance(source, Curves):
                logs.append(source)
            elif cubes := cubes_as_frame(source, tasks):
                logs.append(cubes[0])
                gathered.inputs += [(os.fspath(source), cubes[1])] if cubes[1] else []
            elif (found := find_scores(source, settings, tasks)) is None:
                logs.append(source)
            else:
                tables += found
        if tables:
            _add_tables(tables, options, gathered, remarks)
        if logs:
            _add_logs(logs, options, rule, gathered, remarks)
    return gathered


@contextmanager
def _spooled(sources: Sequence[Any]) -> Iterator[list[Any]]:
    """Standard input and pipes as files, since two readers may have to look at them."""
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as scratch:
        spooled = list(sources)
        for index, source in enumerate(sources):
            if isinstance(source, str) and (source in STDIN or source.startswith("/dev/fd/")):
                (folder := Path(scratch, str(index))).mkdir()
                spooled[index] = shutil.copyfile(open_source(source, folder).path, folder / "stdin")
        yield spooled


def _is_own_folder(source: Any) -> bool:
    is_path = isinstance(source, str | os.PathLike) and os.path.isdir(source)  # noqa: PTH112
    return is_path and evaluation_folder.is_evaluation_folder(source)


def _add_tables(
    tables: Sequence[Found], options: ReadOptions, gathered: Gathered, remarks: Remarks
) -> None:
    distinct: dict[object, Found] = {}
    for found in tables:
        key = os.path.realpath(found.name) if found.sha256 else id(found)
        if distinct.setdefault(key, found) is not found:
            remarks.warn(None, f"{found.name} was given twice, and counts once.")
    tables = list(distinct.values())
    assembled = assemble(tables, parse_options(options))
    gathered.scores += assembled.scores
    _pass_on(assembled.warnings, assembled.notes, remarks)
    gathered.inputs += [(found.name, found.sha256) for found in tables if found.sha256]
    gathered.own_references |= {f.name: f.own_reference for f in tables if f.own_reference}


def _pass_on(warnings: Sequence[str], notes: Sequence[str], remarks: Remarks) -> None:
    for texts, add in ((warnings, remarks.warn), (notes, remarks.note)):
        for text in texts:
            place, colon, rest = text.partition(": ")
            # Twelve files with the same columns need one remark, not twelve.
            add(*((place, rest) if colon else (None, text)))


def _add_logs(
    logs: Sequence[Any], options: ReadOptions, rule: Rule, gathered: Gathered, remarks: Remarks
) -> None:
    if rule.name in ("last", "best-window") and not options.get("episode_window"):
        options = {**options, "episode_window": 1}  # the rule averages the episodes itself
    paths = [log for log in logs if isinstance(log, str | os.PathLike)]
    others = [log for log in logs if not isinstance(log, str | os.PathLike)]
    curves = merge_curves(read(log, **options) for log in [*([paths] if paths else []), *others])
    _pass_on(curves.warnings, curves.notes, remarks)
    gathered.inputs += curves.inputs
    for scores in scores_of_curves(curves.curves, rule, remarks):
        gathered.scores.append(_with_episodes(scores, rule, remarks))


def _with_episodes(scores: Scores, rule: Rule, remarks: Remarks) -> Scores:
    """Add what only an evaluation folder knows: each score's spread, and fresh second tests."""
    folders = filter(_is_own_folder, {curve.origin.path for curve in scores.curves})
    samples = {folder: evaluation_folder.read_samples(folder)[1] for folder in folders}
    if not samples or rule.name not in ("final", "best"):
        return scores
    runs, spreads = {task: values.copy() for task, values in scores.runs.items()}, {}
    for task, curves in group_curves(scores.curves)[scores.algorithm].items():
        for index, curve in enumerate(curves):
            x, points = rule.candidates(curve)
            frames = x[points.argmax()] if rule.picks_best else x[-1]
            tests = samples.get(curve.origin.path, [])
            protocols = {test.protocol.name for test, _ in tests}
            returns = {
                test.afresh: [episode.score for episode in episodes]
                for test, episodes in tests
                if (parse_task(test.task).task, test.training_frames or 0) == (task, frames)
                and (len(protocols) == 1 or test.protocol.name == curve.protocol.name)
            }
            afresh = rule.picks_best and True in returns
            if afresh:
                runs[task][index] = statistics.fmean(returns[afresh])
                remarks.note(scores.algorithm, "the best snapshot counts by its fresh second test.")
            if len(curves) == 1 and len(counted := returns.get(afresh, [])) > 1:
                spreads[task] = Spread(statistics.stdev(counted), len(counted), "episodes")
    return replace(scores, runs=runs, spreads=spreads)


def with_distinct_names(scores: Sequence[Scores]) -> list[Scores]:
    """Where two results share a name, the later or the published one says whose it is."""
    own = {item.algorithm for item in scores if item.citation is None}
    named: dict[str, Scores] = {}
    for item in scores:
        name = item.algorithm
        if item.citation and name in own:
            name = f"{name} (published)"
        if name in named:
            name = f"{split_label(name)[0]}@{Path(item.origin or 'against').stem}"
        while name in named:
            name += "'"
        curves = [replace(curve, algorithm=name) for curve in item.curves]
        named[name] = replace(item, algorithm=name, curves=curves)
    return list(named.values())
