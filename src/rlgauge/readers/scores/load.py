"""Decide whether a source holds final scores, and read them if so."""

import glob
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content, open_one
from rlgauge.readers.dataframes import frame_table, is_frame
from rlgauge.readers.fields import is_known_column
from rlgauge.readers.options import Settings
from rlgauge.readers.scores.arrays import (
    TaskNames,
    column_names,
    scores_in_array,
    scores_in_mapping,
)
from rlgauge.readers.scores.found import Found
from rlgauge.readers.scores.printed import latex_table
from rlgauge.readers.scores.tables import scores_in_table
from rlgauge.readers.table import Table
from rlgauge.storage.files import sha256_of

_LARGEST_BYTES = 50 * 2**20  # anything larger is a log, and is not worth decoding twice
_DATA_NAME = re.compile(r".+\.(jsonl?|csv|tsv|npy|npz|xlsx|parquet)(\.(gz|bz2|xz))?", re.IGNORECASE)
_IN_MEMORY = "scores"


def find_scores(source: Any, settings: Settings, tasks: TaskNames) -> list[Found] | None:
    """The final scores in a file, a folder or glob of such files, a frame, a mapping or an array.

    None means that it is something else, for the readers of curves to take or refuse.
    """
    if settings.x or settings.pattern:
        return None
    if not isinstance(source, str | os.PathLike):
        found = _in_memory(source, settings, tasks)
        return [found] if found else None
    path = Path(source).expanduser()
    files = [path] if os.path.isfile(path) else _data_files(path)  # noqa: PTH113 (long names)
    every: list[Found] = []
    for file in files:
        if (found := _in_file(file, settings, tasks)) is None:
            return None
        every.append(found)
    return every or None


def _data_files(folder: Path) -> list[Path]:
    if not os.path.exists(folder):  # noqa: PTH110
        return [Path(name) for name in sorted(glob.glob(str(folder), recursive=True))]  # noqa: PTH207
    files = sorted(folder.rglob("*")) if os.path.isdir(folder) else []  # noqa: PTH112
    shown = (f for f in files if not any(p.startswith(".") for p in f.relative_to(folder).parts))
    return [file for file in shown if _DATA_NAME.fullmatch(file.name) and file.is_file()]


def _wants_curves(settings: Settings, tasks: TaskNames) -> bool:
    """Whether the flags say that a bare array's second axis is time."""
    return bool(settings.unit or settings.x_multiplier or len(tasks.names) == 1)


def _in_memory(source: Any, settings: Settings, tasks: TaskNames) -> Found | None:
    if is_frame(source):
        index: Any = getattr(source, "index", None)
        if hasattr(index, "names") and not any(index.names) and index.dtype.kind not in "iuf":
            source = source.rename_axis([f"label {level}" for level in range(index.nlevels)])
        return _in_table(frame_table(source, _IN_MEMORY), settings, tasks)
    if isinstance(source, Mapping):
        return _in_value(source, _IN_MEMORY, settings, tasks) or _in_records(
            source, settings, tasks
        )
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        return _in_records(source, settings, tasks)
    if hasattr(source, "__array__"):
        return _in_value(np.asarray(source), _IN_MEMORY, settings, tasks)
    return _in_value(source, _IN_MEMORY, settings, tasks)


def _in_records(records: Any, settings: Settings, tasks: TaskNames) -> Found | None:
    try:
        table = frame_table(records, _IN_MEMORY)
    except InputError:
        return None
    return _in_table(table, settings, tasks)


def _in_value(value: Any, where: str, settings: Settings, tasks: TaskNames) -> Found | None:
    if isinstance(value, Mapping):
        if _wants_curves(settings, tasks) and any(_is_grid(item) for item in value.values()):
            return None
        found = scores_in_mapping(value, where, tasks)
        if found and settings.where:
            found.warnings.append(f"{where}: it has no columns, so --where is not applied to it.")
        return found
    is_one_run = isinstance(value, np.ndarray) and value.shape == (len(tasks.names),)
    if (_is_grid(value) or is_one_run) and not _wants_curves(settings, tasks):
        return scores_in_array(value, where, tasks)
    return None


def _is_grid(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2 and value.dtype.kind in "fiuO" and value.size > 0
    rows = value if isinstance(value, list | tuple) else []
    return bool(rows) and all(
        isinstance(row, list | tuple) and row and not isinstance(row[0], str | list | dict)
        for row in rows
    )


def _in_table(table: Table, settings: Settings, tasks: TaskNames) -> Found | None:
    has_no_header = all(
        name in (f"column {place + 1}", str(place), f"column_{place}")
        for place, name in enumerate(table.columns)
    )
    if has_no_header and all(map(table.is_numeric, table.columns)):
        if len(table.columns) < 3 or not len(table):
            return None
        array = np.column_stack([table.numbers(name) for name in table.columns])
        if found := _in_value(array, table.name, settings, tasks):
            found.add_warnings_of(table)
        return found
    return scores_in_table(table, settings)


def _in_file(path: Path, settings: Settings, tasks: TaskNames) -> Found | None:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            return None
        with open_one(path) as (member, sha256):
            value, table = _decoded(Content(member, settings.decimal, settings.sheet))
    except (InputError, OSError):
        return None
    found = None if value is None else _in_value(value, str(path), settings, tasks)
    if found is None and table is not None:
        found = _in_table(table, settings, tasks)
    if found:
        found.sha256 = sha256
    return found


def _decoded(content: Content) -> tuple[Any, Table | None]:
    """The file as a value (JSON or arrays), as a table, or as both."""
    if content.kind in ("npy", "npz"):
        return _arrays(content.path), None
    if content.kind == "text" and (
        r"\begin{tabular" in content.text or content.name.endswith(".tex")
    ):
        return None, latex_table(content.text, content.name)
    if content.kind != "json":
        return None, content.table
    try:
        return content.json.value, content.table
    except InputError:
        return content.json.value, None


def _arrays(path: Path) -> Any:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return np.array(loaded)
        with loaded:
            return None if any(map(is_known_column, loaded.files)) else dict(loaded)
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile):
        return None


def cubes_as_frame(source: Any, tasks: TaskNames) -> tuple[pl.DataFrame, str] | None:
    """rliable's arrays of runs by tasks by checkpoints as a table of curves, and a file's hash.

    The checkpoints are numbered from 1; `--x-multiplier` turns those numbers into samples.
    """
    where, sha256, name = _IN_MEMORY, "", _IN_MEMORY
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.suffix.lower() not in (".npy", ".npz") or not os.path.isfile(path):  # noqa: PTH113
            return None
        where, sha256, name, source = str(path), sha256_of(path), path.stem, _arrays(path)
    cubes = source if isinstance(source, Mapping) else {name: source}
    if not cubes or not all(isinstance(c, np.ndarray) and c.ndim == 3 for c in cubes.values()):
        return None
    frames = []
    for algorithm, cube in cubes.items():
        run, task, point = np.indices(cube.shape).reshape(3, -1)
        names = np.array(column_names(cube, tasks, where))
        columns = {"task": names[task], "seed": run, "step": point + 1, "score": cube.ravel()}
        frame = pl.DataFrame(columns).with_columns(algorithm=pl.lit(str(algorithm)))
        frames.append(frame.cast({"score": pl.Float64}))
    return pl.concat(frames), sha256
