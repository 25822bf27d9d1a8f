"""Arrays under names, as in `{"frames": x, "score": runs_by_checkpoints, "task": "Hopper-v4"}`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from rlgauge.model.errors import InputError
from rlgauge.model.text import listing, name_key
from rlgauge.readers import fields
from rlgauge.readers.dataframes import frame_table
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace

_SHAPES = (
    "Give scores as checkpoints, runs x checkpoints, or runs x tasks x checkpoints with a list"
    " under 'task'; for runs of unequal length, give a list of mappings."
)


def read_labelled(labelled: Mapping[Any, Any], settings: Settings, where: str) -> list[Trace]:
    """The series, by way of a long table. The last axis is always x."""
    try:
        arrays = {str(name): np.asarray(value) for name, value in labelled.items()}
    except ValueError as error:
        raise InputError("an array has rows of unequal length", _SHAPES, where) from error
    shape = max((array.shape for array in arrays.values()), key=len, default=())
    if not 1 <= len(shape) <= 3:
        raise InputError(f"cannot read arrays of the shape {shape}", _SHAPES, where)
    if len(shape) > 1 and not any(name_key(n) in fields.ROLE_NAMES["seed"] for n in arrays):
        arrays["seed"] = np.arange(shape[0])
    if len(shape) == 3 and not any(name_key(n) in fields.ROLE_NAMES["task"] for n in arrays):
        raise InputError("nothing names the tasks", _SHAPES, where)
    columns = {}
    for name, array in arrays.items():
        roles = [
            role for role in fields.IDENTITY_ROLES if name_key(name) in fields.ROLE_NAMES[role]
        ]
        if roles and array.ndim == 1 and len(shape) > 1:
            axis = 1 if roles == ["task"] and len(shape) == 3 else 0
            array = array.reshape([-1 if index == axis else 1 for index in range(len(shape))])
        try:
            flat = np.broadcast_to(array, shape).ravel()
        except ValueError as error:
            shapes = listing(f"{key} {value.shape}" for key, value in arrays.items())
            raise InputError(f"the shapes do not fit: {shapes}", _SHAPES, where) from error
        is_number = flat.dtype.kind in "fiu"
        texts = () if is_number else ["" if item is None else str(item) for item in flat.tolist()]
        columns[name] = (
            pl.Series(flat.astype(np.float64)) if is_number else pl.Series(texts, dtype=pl.String)
        )
    return read_rows(frame_table(pl.DataFrame(columns), where), settings)
