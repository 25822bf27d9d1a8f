"""The score files of the Dreamer repositories: a list of task, method, seed, xs and ys.

Crafter's have a point for each episode, with its reward in place of ys.
"""

import re

import numpy as np

from rlgauge.model.diagnostics import choice
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.model.units import Unit
from rlgauge.readers import refusals
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.text import json_numbers
from rlgauge.readers.trace import Trace
from rlgauge.suites.tasks import parse_task

_DOPAMINE_AGENTS = ("dqn", "c51", "iqn", "rainbow")
_DOPAMINE_XS = np.arange(199) * 1e6
_OBSERVATIONS = {
    "dmc.?vision": Protocol(observation="pixels"),
    "dmc.?proprio": Protocol(observation="states"),
}


def _claims(file: Content) -> bool:
    runs = file.json.value
    first = runs[0] if isinstance(runs, list) and runs else runs
    lists = (
        {k for k, v in first.items() if isinstance(v, list)} if isinstance(first, dict) else set()
    )
    return lists >= {"xs", "ys"} or lists >= {"xs", "reward", "length"}


def _read(file: Content, settings: Settings) -> list[Trace]:
    settings.refuse_where(file.name)
    refusals.find_name(settings.x or "xs", ["xs"], file.name, "field")
    name = file.member.parts[-1]
    protocol = next((p for mark, p in _OBSERVATIONS.items() if re.match(mark, name)), Protocol())
    runs = file.json.value
    traces = []
    for number, run in enumerate(runs if isinstance(runs, list) else [runs], 1):
        place = f"{file.name}, item {number}"
        run = run if isinstance(run, dict) else {}
        usual = "reward" if "reward" in run and "ys" not in run else "ys"
        field = refusals.find_name(settings.y or usual, [usual, *run], place, "field")
        x, y = (json_numbers(run.get(key), key, place) for key in ("xs", field))
        if len(x) != len(y):
            raise InputError(f"has {len(x)} xs but {len(y)} ys", "Mend or delete it.", place)
        method, task, seed = (
            None if run.get(key) is None else str(run[key]).strip() or None
            for key in ("method", "task", "seed")
        )
        trace = Trace(x=x, y=y, x_field="xs", y_field=field, diagnostics=file.json.diagnostics)
        if usual == "reward":
            trace.per_episode, trace.returns, trace.unit = True, "training", Unit.FRAMES
        trace.algorithm, trace.task, trace.seed = method, task, seed and seed.removesuffix(".0")
        # Others have borrowed the layout. Only Dreamer's own names vouch for its unit.
        if re.match(r"[a-z0-9]+_", task or ""):
            trace.unit = Unit.FRAMES
        if (suite := parse_task(task or "").suite) and "observation" in suite.deciding_fields:
            trace.protocol = protocol
        if method in _DOPAMINE_AGENTS and np.array_equal(x, _DOPAMINE_XS):
            trace.offset = _DOPAMINE_XS[1]
            text = "a copy of Dopamine's baseline, whose iteration i ends at (i + 1) million frames"
            trace.say(choice("counter", text))
        traces.append(trace)
    return traces


FORMAT = Format("Dreamer scores", _claims, _read)
