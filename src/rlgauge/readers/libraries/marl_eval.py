"""marl-eval's JSON: environment, task, algorithm, run, then one object per evaluation."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.readers import fields, refusals
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.text import json_numbers
from rlgauge.readers.trace import Trace

_STEP = re.compile(r"step_(\d{1,12})", re.IGNORECASE)
_TEAM = ("return", "mean_episode_return")  # the others are those of groups of agents


def _runs(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(path) == 4:
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _runs(item, (*path, key))


def _claims(file: Content) -> bool:
    runs = (run for _, run in _runs(file.json.value) if isinstance(run, dict))
    return any(_STEP.fullmatch(key) for run in runs for key in run)


def _read(file: Content, settings: Settings) -> list[Trace]:
    settings.refuse_where(file.name)
    runs, traces = list(_runs(file.json.value)), []
    environments = Counter(task for _, task in {path[:2] for path, _ in runs})
    for path, run in runs:
        place = f"{file.name}, {'/'.join(path)}"
        keys = run if isinstance(run, dict) else ()
        numbered = sorted((int(found[1]), key) for key in keys if (found := _STEP.fullmatch(key)))
        steps = [run[key] for _, key in numbered]
        if not steps or not all(isinstance(step, dict) for step in steps):
            raise InputError("holds no evaluations", "Mend or delete this run.", place)
        names = list(dict.fromkeys(name for step in steps for name in step))
        x = refusals.find_name(settings.x or "step_count", names, place, "metric")
        team = [name for name in names if name in _TEAM and not settings.y][:1]
        y = refusals.choose_return(team or names, settings.y, place, "metric")
        episodes = (step.get(y) for step in steps)
        returns = [
            json_numbers((v or [None]) if isinstance(v, list) else [v], y, place) for v in episodes
        ]
        traces.append(
            Trace(
                x=json_numbers([step.get(x) for step in steps], x, place),
                y=np.array([values.mean() for values in returns]),
                x_field=x,
                y_field=f"mean({y})",
                unit=Unit.AGENT_STEPS if x == "step_count" else fields.x_unit(x),
                returns="evaluation",
                per_episode=False,
                in_order=True,
                task=path[1] if environments[path[1]] == 1 else f"{path[0]} {path[1]}",
                config={"suite": path[0]},  # keeps a task's namesakes in other files apart
                algorithm=path[2],
                seed=path[3].removeprefix("seed_"),
            )
        )
    return traces


FORMAT = Format("marl-eval", _claims, _read)
