"""Decide whether a file or an object holds final scores, and in which layout."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.dataframes import frame_table, is_frame
from rlgauge.readers.fields import is_known_column
from rlgauge.readers.formats.arrays import load_arrays
from rlgauge.readers.options import Settings
from rlgauge.readers.refusals import NotATableError
from rlgauge.readers.scores.arrays import scores_in_value
from rlgauge.readers.scores.printed import latex_table
from rlgauge.readers.scores.runs import FinalScores
from rlgauge.readers.scores.tables import scores_in_table
from rlgauge.readers.table import Table
from rlgauge.readers.trace import Trace

# The headers of the tables of `scores`, which may have been saved beside their input.
_OUR_TABLE = re.compile(
    rb"Task,(.*,(.+) low,\2 high|.+ vs )|Pair,|Check,Finding|algorithm,(score|x),[\w-]+,low,high"
)


def final_in_file(file: Content, is_named: bool, settings: Settings) -> Sequence[Trace] | None:
    """A file's final scores. None means that it is for the formats of curves to take or refuse."""
    if not is_named and _OUR_TABLE.match(file.head):
        raise NotATableError("is a table that rlgauge wrote", "", file.name)
    try:
        value, table = (None, None) if settings.x else _decoded(file)
    except InputError:
        return None
    try:
        return _final(value, table, settings, file.name)
    except InputError as error:
        if is_named:
            raise
        return [FinalScores(error=error)]  # it counts only if no logs lie beside it


def final_in_object(source: Any, settings: Settings, where: str) -> Sequence[Trace] | None:
    """The same for a frame, a mapping or an array."""
    return None if settings.x else _final(*_held(source, where), settings, where)


def _final(
    value: Any, table: Table | None, settings: Settings, where: str
) -> Sequence[Trace] | None:
    found = scores_in_value(value, settings, where)
    if found or table is None or not len(table):
        return found
    has_no_header = all(
        name in (f"column {place + 1}", str(place), f"column_{place}")
        for place, name in enumerate(table.columns)
    )
    if not (has_no_header and all(map(table.is_numeric, table.columns))):
        return scores_in_table(table, settings)
    if len(table.columns) < 3:
        return None
    array = np.column_stack([table.numbers(name) for name in table.columns])
    found = scores_in_value(array, settings, where)
    for trace in found or ():
        trace.say(*table.diagnostics)
    return found


def _decoded(file: Content) -> tuple[Any, Table | None]:
    """The file as a value (JSON or arrays), as a table, or as both."""
    if file.kind in ("npy", "npz"):
        return load_arrays(file, lambda name: not is_known_column(name)), None
    if file.kind == "text" and (r"\begin{tabular" in file.text or file.name.endswith(".tex")):
        return None, latex_table(file.text, file.name)
    if file.kind != "json":
        return None, file.table
    try:
        return file.json.value, file.table
    except InputError:
        return file.json.value, None


def _held(source: Any, where: str) -> tuple[Any, Table | None]:
    if is_frame(source):
        index: Any = getattr(source, "index", None)
        if hasattr(index, "names") and not any(index.names) and index.dtype.kind not in "iuf":
            source = source.rename_axis([f"label {level}" for level in range(index.nlevels)])
        return None, frame_table(source, where)
    if hasattr(source, "__array__"):
        return np.asarray(source), None
    is_records = isinstance(source, list | tuple) and all(isinstance(r, Mapping) for r in source)
    try:
        return source, frame_table(source, where) if is_records or isinstance(
            source, Mapping
        ) else None
    except InputError:
        return source, None
