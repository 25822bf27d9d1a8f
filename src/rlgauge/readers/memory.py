"""Curves that are already in memory: frames, labelled arrays and records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlgauge.readers import fields
from rlgauge.readers.dataframes import frame_table
from rlgauge.readers.formats.labelled_arrays import read_labelled
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.formats.native import is_native, read_native
from rlgauge.readers.formats.numpy_files import read_array
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace


def _is_nested(source: Mapping[Any, Any]) -> bool:
    return bool(source) and all(
        isinstance(v, Mapping) or hasattr(v, "columns") for v in source.values()
    )


def is_records(source: object) -> bool:
    """Whether this is a list with one flat mapping for each point."""
    return (
        isinstance(source, list | tuple)
        and bool(source)
        and all(isinstance(item, Mapping) for item in source)
        and all(value is None or np.isscalar(value) for value in source[0].values())
    )


def read_object(source: Any, settings: Settings, where: str, depth: int = 0) -> list[Trace]:
    """The series in a frame, an array, labelled arrays, or those by algorithm and then task."""
    if isinstance(source, Mapping) and _is_nested(source) and depth < 3:
        role, traces = fields.IDENTITY_ROLES[depth], []
        for name, item in source.items():
            for trace in read_object(item, settings, f"{where}[{name!r}]", depth + 1):
                setattr(trace, role, str(name))
                traces.append(trace)
        return traces
    if isinstance(source, Mapping):
        return read_labelled(source, settings, where)
    if isinstance(source, np.ndarray):
        return read_array(source, settings, where)
    if hasattr(source, "to_dataframe") and hasattr(source, "dims"):  # xarray
        is_unnamed = getattr(source, "name", "") is None
        source = source.to_dataframe("score") if is_unnamed else source.to_dataframe()
    table = frame_table(source, where)
    return (read_native if is_native(table) else read_rows)(table, settings)
