"""PyMARL's info.json, and the trainer_state.json of TRL."""

import re
from typing import Any

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format, Log, Series
from rlgauge.readers.options import Settings
from rlgauge.readers.text import json_numbers


def _timed(info: Any) -> list[str]:
    """PyMARL keeps each field's steps under its name and `_T`."""
    return [name for name in info if f"{name}_T" in info] if isinstance(info, dict) else []


def _read_pymarl(file: Content, settings: Settings) -> list[Log]:
    settings.refuse_where(file.name)
    info = file.json.value
    log = Log(fields=_timed(info), step="t_env", in_order=True)
    if file.stem == "info":
        log.place = file.member.parts[:-1]
    for name in filter(settings.wants, log.fields):
        values = info[name]
        if isinstance(values, list):  # Sacred wraps NumPy's numbers
            values = [item.get("value") if isinstance(item, dict) else item for item in values]
        try:
            steps = json_numbers(info[f"{name}_T"], f"{name}_T", file.name)
            series = Series(steps, json_numbers(values, name, file.name))
            if len(steps) != len(series.values):
                cause = f"{name!r} has {len(series.values)} values but {len(steps)} steps"
                raise InputError(cause, "Mend the file.", file.name)
            log.series[name] = series
        except InputError as error:
            log.series[name] = error
    return [log]


def _is_trainer_state(file: Content) -> bool:
    state = file.json.value
    return isinstance(state, dict) and isinstance(state.get("log_history"), list)


def _read_trainer_state(file: Content, settings: Settings) -> list[Log]:
    """Each checkpoint repeats the history so far, so all are views of one run."""
    settings.refuse_where(file.name)
    rows = [row for row in file.json.value["log_history"] if isinstance(row, dict)]
    names = [name for name in dict.fromkeys(key for row in rows for key in row) if name != "step"]
    *folder, name = file.member.parts
    if folder and re.fullmatch(r"checkpoint-\w+|last-checkpoint", folder[-1]) and len(folder) > 1:
        folder.pop()
    place = tuple(folder) if name == "trainer_state.json" and folder else ()
    log = Log(fields=names, in_order=True, place=place)
    for field in filter(settings.wants, names):
        having = [row for row in rows if field in row]
        try:
            steps, values = ([row.get(key) for row in having] for key in ("step", field))
            log.series[field] = Series(
                json_numbers(steps, "step", file.name), json_numbers(values, field, file.name)
            )
        except InputError as error:
            log.series[field] = error
    return [log]


PYMARL = Format("PyMARL", lambda file: bool(_timed(file.json.value)), _read_pymarl)
TRAINER_STATE = Format("TRL", _is_trainer_state, _read_trainer_state)
