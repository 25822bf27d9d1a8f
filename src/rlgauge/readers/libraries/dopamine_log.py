"""Dopamine's log_N files: pickles in which each iteration's file repeats all the earlier ones."""

import re

import numpy as np

from rlgauge.model.diagnostics import note, warning
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.content import Content
from rlgauge.readers.formats.plain_pickle import load_plain
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.text import json_numbers
from rlgauge.readers.trace import Trace

_LENGTHS = "train_episode_lengths"
_X = f"cumsum(sum({_LENGTHS}))"
_RETURNS = ("eval_average_return", "train_average_return")


def _read(file: Content, settings: Settings) -> list[Trace]:
    settings.refuse_where(file.name)
    log = load_plain(file.read_bytes(), file.name)
    keys = [key for key in log if re.fullmatch(r"iteration_\d+", key)] if type(log) is dict else []
    if not keys:
        cause = "is a pickle, but not a log of Dopamine's"
        raise fields.NoReturnError(cause, "Save the curves as CSV.", file.name)
    iterations = [log.get(f"iteration_{index}") for index in range(len(keys))]
    if not all(isinstance(item, dict) and _LENGTHS in item for item in iterations):
        cause = "lacks an iteration's training episodes, so its steps cannot be counted"
        raise InputError(cause, "Read the run's TensorBoard files instead.", file.name)
    names = list(dict.fromkeys(name for item in iterations for name in item))
    fields.find_name(settings.x or _X, [_X, _LENGTHS], file.name, "field")
    usual = [name for name in _RETURNS if name in names]
    if not any(item.get("eval_episode_lengths", True) for item in iterations):
        usual = usual[-1:]  # with no evaluation episodes, Dopamine logs a return of 0
    y = fields.choose_return(names if settings.y else usual, settings.y, file.name, "field")
    steps = [json_numbers(item[_LENGTHS], _LENGTHS, file.name).sum() for item in iterations]
    returns = [json_numbers(item.get(y) or [None], y, file.name).mean() for item in iterations]
    return [
        Trace(
            x=np.cumsum(steps),
            y=np.array(returns),
            x_field=_X,
            y_field=y,
            unit=Unit.AGENT_STEPS,
            returns=fields.returns_of(y),
            per_episode=False,
            in_order=True,
        )
    ]


def _merge(files: list[Trace]) -> list[Trace]:
    """The longest file holds the others. One that it does not hold is from another run."""
    runs: list[Trace] = []
    for trace in sorted(files, key=lambda trace: -len(trace.x)):
        count = len(trace.x)
        if not any(np.array_equal(run.y[:count], trace.y, equal_nan=True) for run in runs):
            runs.append(trace)
    for run in runs:
        run.say(
            note("joined", "each of Dopamine's files repeats the earlier ones; took the longest")
        )
        if len(runs) > 1:
            run.say(warning("new-run", "log files that disagree on an iteration are separate runs"))
    return runs


FORMAT = Format("Dopamine log", lambda file: file.kind == "pickle", _read, _merge, r"log_\d+")
