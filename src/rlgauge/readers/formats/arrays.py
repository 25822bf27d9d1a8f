"""Arrays: in .npy and .npz files, among them Stable-Baselines3's evaluations, and in memory."""

import io
import math
import re
import tokenize
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from rlgauge.model.diagnostics import choice
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.text import listing, name_key
from rlgauge.model.units import Unit
from rlgauge.readers import fields, limits, refusals
from rlgauge.readers.bare_arrays import COUNTS, holds_counts, paired_columns, require_returns
from rlgauge.readers.content import Content
from rlgauge.readers.dataframes import frame_table
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.formats.native import is_native, read_native
from rlgauge.readers.log import Format, Log
from rlgauge.readers.options import Settings
from rlgauge.readers.refusals import NotATableError
from rlgauge.readers.trace import Trace
from rlgauge.readers.unpack import ARCHIVE_ERRORS

MEAN_RESULT = "mean(results, axis=1)"
_PAIRED = choice("counter", "the first row or column was taken for x, since it is whole and rises")
# With one separator throughout, no comma can be a decimal one.
_ROW_OF_NUMBERS = re.compile(rb"[-+\d.eE]+(, ?|[ \t]+)([-+\d.eE]+\1){10}")
_NUMBERS = re.compile(rb"[-+\d.eE,\snaif]+")
_SHAPES = (
    "Give scores as checkpoints, runs x checkpoints, or runs x tasks x checkpoints with a list"
    " under 'task'; for runs of unequal length, give a list of mappings."
)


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


def load_arrays(file: Content, wanted: Callable[[str], bool] = bool) -> Any:
    """The array of a .npy, or those of a .npz under their names."""
    if file.kind == "npy":
        return _array(file.read_bytes(), file.name)
    try:
        with zipfile.ZipFile(file.path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            stored = {name: archive.read(f"{name}.npy") if wanted(name) else b"" for name in names}
    except ARCHIVE_ERRORS as error:
        raise InputError(f"is damaged: {error}", "Copy it again.", file.name) from error
    return {name: _array(data, file.name) if data else None for name, data in stored.items()}


def _read_npz(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    names = list(load_arrays(file, lambda name: False))
    if is_sb3 := {"timesteps", "results"} <= set(names):
        asked = "results" if settings.y in (None, MEAN_RESULT) else settings.y or ""
        names = ["timesteps", refusals.find_name(asked, names, file.name, "array")]
    elif not (settings.x or settings.y or any(map(fields.merit, names))):
        raise NotATableError(
            f"has no return among {listing(names, most=12)}",
            f"Name one with {option('y')}.",
            file.name,
        )
    if not is_sb3:
        _refuse_transitions(names, settings, file.name)
        return read_best(load_arrays(file), settings, file.name)
    arrays = load_arrays(file, names.__contains__)
    settings.refuse_where(file.name)
    refusals.find_name(settings.x or "timesteps", ["timesteps"], file.name, "array")
    steps, results = (_numbers(arrays[name], file.name) for name in names)
    if steps.ndim != 1 or results.shape[:1] != steps.shape or not results.size:
        cause = f"its timesteps {steps.shape} do not fit its results {results.shape}"
        raise InputError(cause, "Save it again.", file.name)
    return [
        Trace(
            x=steps,
            y=results.reshape(len(steps), -1).mean(axis=1),
            x_field="timesteps",
            y_field=f"mean({names[1]}, axis=1)",
            unit=Unit.AGENT_STEPS,
            returns="evaluation",
            per_episode=False,
            in_order=True,
        )
    ]


def _refuse_transitions(names: Iterable[str], settings: Settings, where: str) -> None:
    if {"action", "actions"} & {*map(name_key, names)} and not settings.y:
        cause = "holds actions, so its rewards are those of single steps"
        raise NotATableError(cause, f"If one is a return, name it with {option('y')}.", where)


def _numbers(array: NDArray[Any], where: str) -> NDArray[np.float64]:
    if array.dtype.kind not in "fiub":
        raise NotATableError(f"holds {array.dtype}, not numbers", "Save numbers.", where)
    return array.astype(np.float64)


def _read_npy(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    array = _array(file.read_bytes(), file.name)
    if array.ndim == 1 and not (array.dtype.names or settings.y) and holds_counts(file.stem):
        return [Trace(x=array, y=_numbers(array, file.name), x_field="index", y_field=COUNTS)]
    if not array.dtype.names:
        require_returns(file.stem, settings, file.name)
    return read_array(array, settings, file.name)


def is_rows_of_numbers(file: Content) -> bool:
    """Whether a text is only long rows of numbers, as `numpy.savetxt` writes a matrix."""
    if not (file.kind == "text" and _ROW_OF_NUMBERS.match(file.head)):
        return False
    data = file.read_bytes()
    shape = data.count(b"\n"), len(io.BytesIO(data).readline().replace(b",", b" ").split())
    limits.check_shape(max(shape), min(shape), file.name)
    return bool(_NUMBERS.fullmatch(data))


def _read_rows_of_numbers(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    if "column " in f"{settings.x} {settings.y}".casefold():  # the names of a table with no header
        return read_rows(file.table, settings, file.member.parts)
    require_returns(file.stem, settings, file.name)
    try:
        array = np.loadtxt(file.text.replace(",", " ").splitlines())
    except ValueError as error:
        cause = "has rows of unequal length, or a broken number"
        raise InputError(cause, "Give one return for each step.", file.name) from error
    return read_array(array, settings, file.name)


def read_array(array: NDArray[Any], settings: Settings, where: str) -> Sequence[Log | Trace]:
    """Named fields, or returns with no x but their position; of a matrix, `x` says which way."""
    if array.dtype.names:
        return read_labelled({name: array[name] for name in array.dtype.names}, settings, where)
    settings.refuse_where(where)
    refusals.find_name(settings.y or "value", ["value"], where, "field")
    values = np.atleast_1d(_numbers(array, where).squeeze())
    along = refusals.find_name(settings.x or "index", ["index", "rows", "columns"], where, "axis")
    if values.ndim > 2:
        cause = f"has the shape {values.shape}, with no labels"
        raise NotATableError(cause, "Save one run in each file, or a long table.", where)
    if along == "index" and (pair := paired_columns(values)):
        return [Trace(x=pair[0], y=pair[1], x_field="x", y_field="value", diagnostics=(_PAIRED,))]
    if values.ndim == 2 and along == "index":
        cause = f"has the shape {values.shape}, which does not say which way x runs"
        remedy = (
            f"Say {option('x', 'columns')} if each row is a run, or {option('x', 'rows')} if not."
        )
        raise refusals.NoSamplesError(cause, remedy, where)
    runs = np.atleast_2d(values.T if along == "rows" else values)
    limits.check_shape(runs.shape[1], len(runs), where)
    x, x_field = np.arange(runs.shape[1], dtype=np.float64), "index"
    if is_paired := len(runs) > 2 and bool(paired_columns(runs[:2])):
        x, x_field, runs = runs[0], "x", runs[1:]
    said = (_PAIRED,) * is_paired
    seeds = [str(index) for index in range(len(runs))] if values.ndim == 2 else [None]
    return [
        Trace(
            x=x, y=run, x_field=x_field, y_field="value", seed=seed, in_order=True, diagnostics=said
        )
        for run, seed in zip(runs, seeds, strict=True)
    ]


def read_best(
    arrays: Mapping[str, NDArray[Any]], settings: Settings, where: str
) -> Sequence[Log | Trace]:
    """Of arrays that differ in length, the best return that has an x, with those as long."""
    _refuse_transitions(arrays, settings, where)
    names = {key: a for key, a in arrays.items() if fields.is_role(key) or key in settings.where}
    lists = {k: a for k, a in arrays.items() if a.ndim and a.size and a.dtype.kind in "fiub"}
    if settings.y:
        returns = [refusals.find_name(settings.y, list(arrays), where, "field")]
    else:
        returns = sorted(filter(fields.merit, lists), key=lambda key: fields.merit(key) or ())
    if not returns or returns[0] not in lists:
        return read_labelled(arrays, settings, where)
    counters = (
        [refusals.find_name(settings.x, list(arrays), where, "field")]
        if settings.x
        else [*fields.x_candidates(lists), *filter(fields.is_training_length, lists)]
    )
    counted = {lists[key].shape[-1] for key in counters if key in lists}
    pairs = {key: pair for key in returns if (pair := paired_columns(lists[key]))}
    said = []
    for key in returns:
        if (
            lists[key].ndim == 2
            and len(lists[key]) in counted
            and lists[key].shape[1] not in counted
        ):
            lists[key] = lists[key].mean(axis=1)
            said.append(choice("same-x", f"the values of {key!r} at each x were averaged"))

    def rank(key: str) -> tuple[int, bool]:
        has_x = key in pairs or lists[key].shape[-1] in counted
        is_told = settings.x_multiplier and not counted
        return (fields.merit(key) or (0,))[0], not (has_x or is_told or fields.lists_episodes(key))

    if (best := min(returns, key=rank)) != returns[0]:
        text = f"took {best!r} over {returns[0]!r}, for which nothing counts samples"
        said.append(choice("return", text, f"{option('y')} chooses another."))
    if best in pairs and lists[best].shape[-1] not in counted and lists[best].ndim == 2:
        kept, said = dict(zip(("x", best), pairs[best], strict=True)), [*said, _PAIRED]
    else:
        shape = lists[best].shape
        kept = {key: a for key, a in lists.items() if a.shape in (shape, shape[-1:])}
    items = read_labelled(kept | names, settings, where)
    for item in items:
        item.say(*said)
    return items


def read_labelled(
    labelled: Mapping[Any, Any], settings: Settings, where: str
) -> Sequence[Log | Trace]:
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


def read_object(
    source: Any, settings: Settings, where: str, depth: int = 0
) -> Sequence[Log | Trace]:
    """The series in a frame, an array, labelled arrays, or those by algorithm and then task."""
    if isinstance(source, Mapping) and _is_nested(source) and depth < 3:
        role = fields.IDENTITY_ROLES[depth]
        traces: list[Log | Trace] = []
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


FORMAT = Format(
    "NumPy",
    lambda file: file.kind in ("npy", "npz"),
    lambda file, settings: (_read_npy if file.kind == "npy" else _read_npz)(file, settings),
)
ROWS = Format("rows of numbers", is_rows_of_numbers, _read_rows_of_numbers)
