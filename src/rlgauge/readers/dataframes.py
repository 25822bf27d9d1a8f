"""Tables from polars and pandas frames, from records in memory, and from Parquet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rlgauge.model.errors import InputError
from rlgauge.readers import limits
from rlgauge.readers.json_tables import json_table
from rlgauge.readers.table import Column, Table, distinct_names, numbered_table
from rlgauge.readers.text import Json

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError)


def is_frame(source: object) -> bool:
    """Whether this is a polars or pandas frame."""
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "reset_index")


def frame_table(frame: Any, name: str = "the table") -> Table:
    """A table from a polars or pandas frame, a list of records or a mapping of columns."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    columns: list[Column]
    if isinstance(frame, pl.DataFrame):
        headers, columns = frame.columns, list(frame.get_columns())
    elif hasattr(frame, "reset_index"):
        is_labelled = any(frame.index.names) or not hasattr(frame, "columns")
        frame = frame.reset_index(allow_duplicates=True) if is_labelled else frame
        headers = [" ".join(map(str, h)) if isinstance(h, tuple) else str(h) for h in frame.columns]
        columns = [_pandas_column(column) for _, column in frame.items()]
    elif isinstance(frame, Mapping | list | tuple):
        return json_table(Json(_plain_values(frame)), name)
    else:
        cause = f"cannot read a {type(frame).__name__}"
        raise InputError(cause, "Give a path, a frame, or a mapping of columns.")
    return numbered_table(
        name, dict(zip(distinct_names(headers), columns, strict=True)), len(frame)
    )


def _pandas_column(column: Any) -> Column:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return pl.Series(column.to_numpy())
    return list(column.astype(object).where(column.notna(), None))


def _plain_values(value: Any) -> Any:
    """Arrays and series as lists, at any depth."""
    if isinstance(value, Mapping):
        return {str(key): _plain_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain_values(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


def parquet_table(path: Path, where: str) -> Table:
    """A Parquet file's table, whose size is checked before it is loaded."""
    try:
        lazy = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        limits.check_shape(
            lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()), where
        )
        return frame_table(lazy.collect(), where)
    except InputError:
        raise
    except POLARS_ERRORS as error:
        cause = f"is not a whole Parquet file ({str(error).partition(chr(10))[0]})"
        raise InputError(cause, "Write it again.", where) from error
