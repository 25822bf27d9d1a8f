"""NumPy's .npy and .npz, among them the evaluations.npz of Stable-Baselines3."""

import io
import math
import tokenize
import warnings
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.readers import fields, limits
from rlgauge.readers.columns import refuse_row_options
from rlgauge.readers.content import Content
from rlgauge.readers.fields import NotATableError
from rlgauge.readers.formats.labelled_arrays import read_labelled
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Format, Trace
from rlgauge.readers.unpack import ARCHIVE_ERRORS

_MEAN = "mean(results, axis=1)"


def _array(data: bytes, where: str) -> NDArray[Any]:
    """The array, once its header is known to ask for no pickle and no more than is there."""
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first = npy.read_magic(stream) == (1, 0)
            header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = header(stream)
            if dtype.hasobject:
                cause = "holds pickled objects, and reading never runs code"
                raise InputError(cause, "Save plain arrays of numbers.", where)
            if math.prod(max(n, 1) for n in shape) * max(dtype.itemsize, 1) > len(data):
                raise ValueError(f"its data ends at byte offset {len(data)}")
            return npy.read_array(io.BytesIO(data), allow_pickle=False)
    except InputError:
        raise
    except (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise InputError(f"is cut short or damaged: {error}", "Save it again.", where) from error


def _read_npz(file: Content, settings: Settings) -> list[Trace]:
    try:
        with zipfile.ZipFile(file.path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            is_sb3 = {"timesteps", "results"} <= set(names)
            if not (is_sb3 or settings.x or fields.x_candidates(names)):
                cause = f"has no array that counts samples among {', '.join(names[:12])}"
                raise NotATableError(cause, "Name one with --x.", file.name)
            names = ["timesteps", "results"] if is_sb3 else names
            stored = {name: archive.read(f"{name}.npy") for name in names}
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
        raise InputError(f"is damaged: {error}", "Copy it again.", file.name) from error
    arrays = {name: _array(data, file.name) for name, data in stored.items()}
    if not is_sb3:
        return read_labelled(arrays, settings, file.name)
    refuse_row_options(settings, file.name)
    fields.find_name(settings.x or "timesteps", ["timesteps"], file.name, "array")
    fields.find_name(settings.y or _MEAN, [_MEAN, "results"], file.name, "array")
    steps, results = (_numbers(array, file.name) for array in arrays.values())
    if steps.ndim != 1 or results.shape[:1] != steps.shape or not results.size:
        cause = f"its timesteps {steps.shape} do not fit its results {results.shape}"
        raise InputError(cause, "Save it again.", file.name)
    return [
        Trace(
            x=steps,
            y=results.reshape(len(steps), -1).mean(axis=1),
            x_field="timesteps",
            y_field=_MEAN,
            unit=Unit.AGENT_STEPS,
            returns="evaluation",
            per_episode=False,
            in_order=True,
        )
    ]


def _numbers(array: NDArray[Any], where: str) -> NDArray[np.float64]:
    if array.dtype.kind not in "fiu":
        raise NotATableError(f"holds {array.dtype}, not numbers", "Save numbers.", where)
    return array.astype(np.float64)


def _read_npy(file: Content, settings: Settings) -> list[Trace]:
    array = _array(file.read_bytes(), file.name)
    words = set(fields.tokens(file.stem))
    if (
        not (settings.y or array.dtype.names)
        and {"loss", "losses", "lengths", "steps", "timesteps"} & words
        and not {"reward", "rewards", "return", "returns"} & words
    ):
        cause = "by its name, it does not hold returns"
        raise fields.NoReturnError(cause, "If it does, say --y value.", file.name)
    return read_array(array, settings, file.name)


def read_array(array: NDArray[Any], settings: Settings, where: str) -> list[Trace]:
    """Named fields, or returns with no x but their position; of a matrix, `--x` says which way."""
    if array.dtype.names:
        return read_labelled({name: array[name] for name in array.dtype.names}, settings, where)
    refuse_row_options(settings, where)
    fields.find_name(settings.y or "value", ["value"], where, "field")
    values = np.atleast_1d(_numbers(array, where).squeeze())
    along = fields.find_name(settings.x or "index", ["index", "rows", "columns"], where, "axis")
    if values.ndim > 2:
        cause = f"has the shape {values.shape}, with no labels"
        raise NotATableError(cause, "Save one run in each file, or a long table.", where)
    if values.ndim == 2 and along == "index":
        cause = f"has the shape {values.shape}, which does not say which way x runs"
        remedy = "Say --x columns if each row is a run, or --x rows if each column is."
        raise InputError(cause, remedy, where)
    runs = np.atleast_2d(values.T if along == "rows" else values)
    limits.check_shape(runs.shape[1], len(runs), where)
    x = np.arange(runs.shape[1], dtype=np.float64)
    seeds = [str(index) for index in range(len(runs))] if values.ndim == 2 else [None]
    return [
        Trace(x=x, y=run, x_field="index", y_field="value", seed=seed, in_order=True)
        for run, seed in zip(runs, seeds, strict=True)
    ]


FORMAT = Format(
    "NumPy",
    lambda file: file.kind in ("npy", "npz"),
    lambda file, settings: (_read_npy if file.kind == "npy" else _read_npz)(file, settings),
)
