"""A result's readings: checking them, and attaching their summaries."""

import glob
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from rlgauge.catalog.entry import Reading, Summary
from rlgauge.catalog.schema import Evidence, ReadingSpec, ResultSpec, Source
from rlgauge.catalog.study import Keys, StudyFile
from rlgauge.catalog.summaries import Stored, decode, read_summaries, summary_key
from rlgauge.model.curves import Curve
from rlgauge.model.errors import InputError, UnknownNameError, missing_file
from rlgauge.model.options import Spelling, declared_in, spelled
from rlgauge.model.text import counted
from rlgauge.model.units import Unit
from rlgauge.readers.options import Settings, parse_options
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS

DATA = Path(__file__).parent / "data"
_TYPES = {"one": (str, int, float), "many": (str, list, dict), "switch": (bool,)}

Summariser = Callable[[ResultSpec, ReadingSpec, Sequence[Path]], Summary]
"""Computes a reading's summary from its files."""


@cache
def stored_summaries(benchmark: str) -> dict[str, Stored]:
    """The bundled summaries of a benchmark."""
    return read_summaries(DATA / "summaries" / f"{benchmark}.json")


def reading_specs(result: ResultSpec) -> list[tuple[Keys, ReadingSpec]]:
    """A result's readings and their keys. Files or crossings on the result itself are the first."""
    listed: list[tuple[Keys, ReadingSpec]] = [
        (("reading", index), reading) for index, reading in enumerate(result.reading)
    ]
    own = {key: getattr(result, key) for key in result.model_fields_set & {*Evidence.model_fields}}
    if own.keys() - {"returns"}:
        label = "its logs" if result.files else "as stated"
        listed.insert(0, ((), ReadingSpec.model_construct(label=label, **own)))
    return listed


def aggregate_reference(benchmark: str, task: str) -> str | None:
    """The table behind a published aggregate, if that is in percent."""
    suite = BENCHMARKS[benchmark]
    return suite.reference.name if task in AGGREGATES and suite.normalise else None


def known_tasks(benchmark: str) -> tuple[str, ...]:
    """The tasks and aggregates that a result on this benchmark may have."""
    return *AGGREGATES, *BENCHMARKS[benchmark].members, *BENCHMARKS[benchmark].related


def make_readings(
    file: StudyFile,
    index: int,
    sources: Mapping[str, Source],
    summarise: Summariser | None,
) -> tuple[Reading, ...]:
    """The readings of a file's index-th result. A user's logs are read at once."""
    result = file.study.result[index]
    for keys, task in _named_tasks(result):
        if task not in (valid := known_tasks(result.benchmark)):
            place = file.place("result", index, *keys)
            raise UnknownNameError(f"{result.benchmark} task", task, valid, place)
    readings: list[Reading] = []
    for below, spec in reading_specs(result):
        keys = ("result", index, *below)
        _check_keys(file, keys, spec)
        if spec.source is not None and spec.source not in sources:
            raise UnknownNameError("source", spec.source, sources, file.place(*keys, "source"))
        if any(other.label == spec.label for other in readings):
            cause = f"{result.name} has two readings called {spec.label!r}"
            raise InputError(cause, "Give each its own label.", file.place(*keys, "label"))
        summary: Callable[[], Summary] = partial(_from_points, result, spec)
        if spec.files and file.path.parent == DATA:
            summary = partial(_stored, result, spec)
        elif spec.files:
            summary = partial(replace, _from_logs(file, keys, result, spec, summarise))
        readings.append(Reading(spec, sources.get(spec.source or ""), summary))
        # The bundled summaries load only when needed, so `catalog check` looks at those.
        if file.path.parent != DATA and (clash := primary_clash(readings)):
            raise InputError(clash, "Write primary = false in one.", file.place(*keys))
    return tuple(readings)


def primary_clash(readings: Sequence[Reading]) -> str | None:
    """What is wrong, if two primary readings show one task."""
    shown: dict[str, Reading] = {}
    for reading in readings:
        for task in reading.tasks if reading.primary else ():
            if (other := shown.setdefault(task, reading)) is not reading:
                return f"{other.label!r} and {reading.label!r} are both primary on {task}"
    return None


def _named_tasks(result: ResultSpec) -> Iterator[tuple[Keys, str]]:
    yield from ((("tasks", i), task) for i, task in enumerate(result.tasks))
    yield from ((("modified", i), task) for i, task in enumerate(result.modified))
    yield from ((("headline", i, "task"), item.task) for i, item in enumerate(result.headline))
    for keys, spec in reading_specs(result):
        yield from (((*keys, "crossings", i, "task"), c.task) for i, c in enumerate(spec.crossings))
        yield from (((*keys, "points", i, "task"), p.task) for i, p in enumerate(spec.points))
        yield from (((*keys, "peaks"), task) for task in spec.peaks)


def _check_keys(file: StudyFile, keys: Keys, spec: ReadingSpec) -> None:
    for key, value in spec.log_options.items():
        with file.blame(*keys, key), spelled(Spelling()):
            if type(value) not in _TYPES[declared_in(Settings)[key][1].kind]:
                raise InputError(
                    f"{key} cannot be {value!r}", "See its flag in rlgauge measure --help."
                )
            parse_options({key: value})
    if not spec.files:
        for key in (*spec.log_options, *spec.model_fields_set & {"at", "bin_frames"}):
            cause = f"{key} says how to read files, and there are none"
            remedy = "Add files, or delete it: crossings and points are always in frames."
            raise InputError(cause, remedy, file.place(*keys, key))
        if not (spec.points or spec.crossings):
            remedy = "Give files, points or crossings."
            raise InputError("this reading shows nothing", remedy, file.place(*keys))
    if spec.files and spec.points:
        cause = "a reading has files or points, not both"
        raise InputError(cause, "Make two readings.", file.place(*keys, "points"))
    if spec.at and not len(spec.files) == len(spec.at) == len(set(spec.at)):
        cause = f"at does not fit {counted(len(spec.files), 'file')}"
        remedy = "Give each file a number of frames of its own."
        raise InputError(cause, remedy, file.place(*keys, "at"))
    seen = set()
    for index, item in enumerate(spec.crossings):
        if (item.task, item.score) in seen:
            cause = f"{item.task} at {item.score:g} is given twice"
            remedy = "Delete one, or put it in a reading of its own."
            raise InputError(cause, remedy, file.place(*keys, "crossings", index))
        seen.add((item.task, item.score))


def _stored(result: ResultSpec, spec: ReadingSpec) -> Summary:
    stored = stored_summaries(result.benchmark).get(summary_key(result.name, spec.label), {})
    return decode(result.name, stored)


def _from_points(result: ResultSpec, spec: ReadingSpec) -> Summary:
    return Summary(
        curves={
            points.task: Curve(
                algorithm=result.name,
                task=points.task,
                run="summary",
                x=np.array(points.frames),
                score=np.array(points.scores),
                unit=Unit.FRAMES,
                reference=aggregate_reference(result.benchmark, points.task),
                summary_runs=spec.runs or 0,
                summary_tasks=spec.games,
            )
            for points in spec.points
        }
    )


def _from_logs(
    file: StudyFile, keys: Keys, result: ResultSpec, spec: ReadingSpec, summarise: Summariser | None
) -> Summary:
    paths = [file.path.parent / Path(name).expanduser() for name in spec.files]
    for index, (name, path) in enumerate(zip(spec.files, paths, strict=True)):
        with file.blame(*keys, "files", index):
            if not (glob.has_magic(name) or path.exists()):
                raise missing_file(path)
    # A study has keys, so its messages ask for no flag.
    with file.blame(*keys, "files"), spelled(Spelling()):
        if summarise is None:
            raise InputError("log files need a summariser", "Use api.record.open_record.")
        return summarise(result, spec, paths)
