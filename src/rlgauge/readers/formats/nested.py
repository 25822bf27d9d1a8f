"""JSON that is no single table: lists of numbers, alone or under tasks, algorithms and seeds."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rlgauge.model.groups import grouped
from rlgauge.readers import fields
from rlgauge.readers.bare_arrays import require_returns
from rlgauge.readers.cells import cell_number
from rlgauge.readers.content import Content
from rlgauge.readers.formats.arrays import read_array, read_labelled, read_object
from rlgauge.readers.log import Format, Log
from rlgauge.readers.options import Settings
from rlgauge.readers.path_names import names_algorithm
from rlgauge.readers.trace import Parts, Trace
from rlgauge.suites.tasks import parse_task

_MOST_DEPTH = 5
_SEED = re.compile(r"(?:seed|run|trial)?[-_= ]?(\d+)", re.IGNORECASE)
_WRAPPER = re.compile(r"data|results?|runs|seeds|curves?|history|metrics|logs?", re.IGNORECASE)


def _numbers(value: Any) -> Any:
    """The value as an array, if it is a list of numbers or of such lists."""
    if isinstance(value, list) and value and not isinstance(value[0], dict):
        if str in set(map(type, value)):  # where most are numbers, other text is a gap
            numbers = [cell_number(item) if isinstance(item, str) else item for item in value]
            value = numbers if 2 * numbers.count(None) < len(value) else []
        with suppress(ValueError, TypeError, OverflowError):
            array = np.array(value, dtype=np.float64)
            return array if array.size > 0 and array.ndim <= 2 else None
    return None


def _curves(value: Any, settings: Settings, keys: Parts = ()) -> Iterator[tuple[Parts, Any]]:
    """Each object that holds a return as a list, and each list of records, under its keys."""
    if isinstance(value, dict):
        lists = [key for key, item in value.items() if isinstance(item, list) and len(item) > 1]
        is_curve = any(_merit(key, settings) and _numbers(value[key]) is not None for key in lists)
        if is_curve:
            yield keys, value
        for key, item in value.items() if not is_curve and len(keys) < _MOST_DEPTH else ():
            yield from _curves(item, settings, keys if _WRAPPER.fullmatch(key) else (*keys, key))
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        if keys and any(_merit(k, settings) and np.isscalar(v) for k, v in value[-1].items()):
            yield keys, value
        elif not any(
            map(fields.counts_samples, (k for k, v in value[0].items() if np.isscalar(v)))
        ):
            for number, item in enumerate(value, 1):
                own = () if len(value) == 1 or "seed" in item else (str(number),)
                yield from _curves(item, settings, (*keys, *own))


def _merit(name: str, settings: Settings) -> tuple[int, ...] | None:
    if settings.y:
        return (0,) if name.casefold() == settings.y.casefold() else None
    return fields.merit(name)


def _claims(file: Content) -> bool:
    value = file.json.value
    if file.json.lines or value is None:
        return False
    if isinstance(value, list) and (array := _numbers(value)) is not None:
        return bool(array.ndim == 1)
    found = list(_curves(value, Settings()))
    if len(found) == 1 and found[0][1] is value:  # lists of one length are a plain table
        shapes = {array.shape for item in value.values() if (array := _numbers(item)) is not None}
        lists = sum(isinstance(item, list) for item in value.values())
        return lists == 1 or len(shapes) > 1 or len(shapes.pop()) > 1
    return len(found) > 1 or any(isinstance(curve, dict) for _, curve in found)


def _roles(paths: Sequence[Parts], settings: Settings) -> list[str]:
    """What each level of keys names. Beside the algorithms, unknown keys are tasks."""
    levels = [set(keys) for keys in zip(*paths, strict=False)]
    roles = [
        "seed"
        if all(map(_SEED.fullmatch, keys))
        else "task"
        if any(
            parse_task(key, settings.benchmark).suite or parse_task(key).env_version for key in keys
        )
        else "algorithm" * any(map(names_algorithm, keys))
        for keys in levels
    ]
    if "algorithm" in roles and "task" not in roles and "" in roles:
        roles[roles.index("")] = "task"
    return [role or "algorithm" for role in roles]


def _of_one_length(curve: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """The best return that has a counter, with the lists of its length and all plain values."""
    arrays = {key: array for key, item in curve.items() if (array := _numbers(item)) is not None}
    counted = {len(arrays[key]) for key in fields.x_candidates(arrays) if arrays[key].ndim == 1}
    for key, array in arrays.items():
        if array.ndim == 2 and len(array) in counted and array.shape[1] not in counted:
            arrays[key] = array.mean(axis=1)  # an evaluation's episodes
    best = min(
        (key for key in arrays if _merit(key, settings)),
        key=lambda key: (arrays[key].shape[-1] not in counted, _merit(key, settings)),
    )
    kept = {key: a for key, a in arrays.items() if a.shape[-1] == arrays[best].shape[-1]}
    named = {k: v for k, v in curve.items() if isinstance(v, str | int) and fields.is_role(k)}
    return kept | named


def read_nested(value: Any, settings: Settings, where: str) -> Sequence[Log | Trace]:
    """The runs in dictionaries and lists, whose keys name them."""
    if (array := _numbers(value)) is not None:
        return read_array(array, settings, where)
    found = list(_curves(value, settings))
    if settings.y and not found:
        known = (
            key for _, curve in _curves(value, Settings()) for key in curve if isinstance(key, str)
        )
        fields.find_name(settings.y, list(dict.fromkeys(known)), where, "field")
    phases = [fields.returns_of(" ".join(keys[-1:])) for keys, _ in found]
    if is_phased := "evaluation" in phases and "unknown" not in phases:
        found = [
            (k[:-1], curve)
            for (k, curve), p in zip(found, phases, strict=True)
            if p == "evaluation"
        ]
    roles = _roles([keys for keys, _ in found], settings)
    items: list[Log | Trace] = []
    for keys, curve in found:
        place = ", ".join((where, *filter(None, ["/".join(keys)])))
        if isinstance(curve, dict):
            own = read_labelled(_of_one_length(curve, settings), settings, place)
        else:
            own = read_object(curve, settings, place)
        by_role = grouped(
            enumerate(keys), lambda key: (*roles, "algorithm")[min(key[0], len(roles))]
        )
        for item in own:
            for role, names in by_role.items():
                name = "/".join(
                    _SEED.sub(r"\1", key) if role == "seed" else key for _, key in names
                )
                setattr(
                    item,
                    role,
                    getattr(item, role) if role != "seed" and getattr(item, role) else name,
                )
            item.returns = "evaluation" if is_phased else item.returns
        items += own
    return items


def _read(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    if _numbers(file.json.value) is not None:
        require_returns(file.stem, settings, file.name)
    return read_nested(file.json.value, settings, file.name)


FORMAT = Format("nested lists", _claims, _read)
