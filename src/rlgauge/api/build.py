"""Recompute the record's summaries from the raw files."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlgauge.analysis.summarise import summarise_runs
from rlgauge.api.read import read
from rlgauge.api.study_runs import read_runs
from rlgauge.catalog.readings import DATA, reading_specs, stored_summaries
from rlgauge.catalog.record import bundled_files
from rlgauge.catalog.schema import ReadingSpec, ResultSpec, Source
from rlgauge.catalog.summaries import Stored, encode, first_difference, summary_key
from rlgauge.catalog.upstream import checksums, gather_files, matching
from rlgauge.figures.read import is_figure, read_figure
from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError, MissingExtraError, RlgaugeError

# Of runs under any other licence, the record keeps only crossings and aggregates over a suite.
_PERMISSIVE = ("MIT", "Apache-2.0", "BSD-3-Clause")


@dataclass(frozen=True)
class Rebuilt:
    """One reading's summary, and how it differs from the bundled one, if it does."""

    result: ResultSpec
    label: str
    source: str
    stored: Stored
    difference: str | None


def readings_of(source: str) -> list[tuple[ResultSpec, ReadingSpec]]:
    """The bundled readings that are computed from a source's files."""
    results = (result for file in bundled_files() for result in file.study.result)
    return [
        (result, spec)
        for result in results
        for _, spec in reading_specs(result)
        if spec.source == source and spec.files
    ]


def rebuild(
    sources: Collection[Source], folder: Path, report: Callable[[int, int], None]
) -> list[Rebuilt]:
    """Every summary that comes from these sources, whose files lie under `folder`."""
    total = sum(len(readings_of(source.name)) for source in sources)
    rebuilt = []
    for source in sources:
        for item in _rebuild_source(source, folder / (source.folder or source.name)):
            rebuilt.append(item)
            report(len(rebuilt), total)
    return rebuilt


def _rebuild_source(source: Source, folder: Path) -> Iterator[Rebuilt]:
    files = checksums()[source.name]
    already_read: dict[str, Curves] = {}
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as scratch:
        gather_files(files, folder, Path(scratch))
        for result, spec in readings_of(source.name):
            paths = [Path(scratch, path) for name in spec.files for path in matching(files, name)]
            key = summary_key(result.name, spec.label)
            # What a paper draws is a fact, whatever the licence of its picture.
            is_free = source.licence in _PERMISSIVE or is_figure(paths[0])
            try:
                curves = _curves(source, result.benchmark, spec, paths, already_read)
                stored = encode(summarise_runs(curves, result, spec, keep_task_curves=is_free))
            except MissingExtraError:
                raise
            except RlgaugeError as error:
                cause = str(error).replace(scratch, str(folder))
                raise InputError(cause, where=f"{result.benchmark}, {key}") from error
            bundled = stored_summaries(result.benchmark).get(key)
            difference = first_difference(stored, bundled) if bundled else "none is bundled"
            yield Rebuilt(result, spec.label, source.name, stored, difference)


def _curves(
    source: Source,
    benchmark: str,
    spec: ReadingSpec,
    paths: list[Path],
    already_read: dict[str, Curves],
) -> Curves:
    """A reading's curves. Files that hold several results are read once."""
    if is_figure(paths[0]):
        if not already_read:
            name = Path(source.folder or "").name if paths[0].stem == "figure" else paths[0].stem
            recipe = DATA.parent / "recipes" / f"{name}.toml"
            already_read[source.name] = read_figure(paths[0], recipe if recipe.exists() else None)
        return read(already_read[source.name], **spec.log_options)
    shared = {key: value for key, value in spec.log_options.items() if key != "algorithm"}
    if (key := repr((benchmark, spec.files, spec.at, shared))) not in already_read:
        whole = spec.model_copy(update={"log_options": shared})
        already_read[key] = read_runs(whole, paths, benchmark)
    algorithm = spec.log_options.get("algorithm")
    return read(already_read[key], algorithm=algorithm) if algorithm else already_read[key]
