"""What every tracker gives: its runs with their fields, and then the fields that were chosen."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlgauge.model.diagnostics import note, warning
from rlgauge.model.errors import UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.readers.configs import config_value
from rlgauge.readers.fields import LOG_CALLS
from rlgauge.readers.log import Log, Series
from rlgauge.readers.path_names import ALGORITHMS
from rlgauge.readers.refusals import NoReturnError
from rlgauge.readers.trace import Parts

_SECRET = re.compile(
    r"(^|[\W_])(token|secret|passw(or)?d|(api|access|secret|wandb)_?key|credentials?)$|^_wandb",
    re.IGNORECASE,
)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")
_MOST_DEPTH = 8
_MADE_UP_NAME = re.compile(r"([a-z]+-[a-z]+)-(\d+)")  # such as brisk-otter-12


@dataclass(frozen=True)
class TrackedRun:
    """One run as its tracker lists it.

    Attributes:
        group: Its experiment or group, if it has one.
        config: Its settings as text, under keys such as `agent.lr`.
        fields: The names of the numbers that it logged.
        counts_calls: Whether its step only counts calls to the logger.
        revision: Changes whenever the run gains rows. Empty while it is still going.
    """

    id: str
    group: str
    name: str
    config: Mapping[str, str]
    fields: tuple[str, ...]
    started: float = 0.0
    counts_calls: bool = False
    revision: str = ""


Where = Mapping[str, Sequence[str]]
Fetch = Callable[[TrackedRun, Sequence[str]], Mapping[str, Series]]


def digest(*values: object) -> str:
    """A short name for these values, which no path takes for an algorithm's."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:24]


def series_of(rows: Any) -> Series:
    """From rows of step, value and time."""
    return Series(*np.asarray(rows, dtype=np.float64).reshape(-1, 3).T.copy())


def as_logs(
    runs: Sequence[TrackedRun], tracker: str, where: str, fetch: Fetch, folder: Parts = ()
) -> list[Log]:
    """A log for each run that has logged a number, as if its names were folders in `folder`."""
    logged = [run for run in runs if run.fields]
    if not logged:
        cause = "holds no run that logged a number" if runs else "holds no run"
        raise NoReturnError(cause, "Check the name, or wait until a run has logged.", where)
    made_up, logs = _made_up([run.name for run in logged]), []
    for run in logged:
        shown = run.name or run.id
        names = tuple(name for name in (run.group, run.name) if name and name not in made_up)
        log = Log(
            fields=run.fields,
            fetch=partial(fetch, run),
            step=LOG_CALLS if run.counts_calls else "step",
            config=run.config,
            started=run.started,
            in_order=True,
            source=f"{where}, {shown}",
            format=tracker,
            parts=names,
            place=(*folder, *names, digest(run.id)),
        )
        if not run.revision:
            log.say(warning("still-running", "the run had not ended when it was read"))
        logs.append(log)
    if empty := len(runs) - len(logged):
        logs[0].say(
            note("empty-runs", "runs passed over that logged no number", count=empty).about(where)
        )
    return logs


def meeting(runs: Sequence[TrackedRun], wanted: Where, where: str) -> list[TrackedRun]:
    """The runs that have one of the values given for each parameter, or for a name."""
    kept = list(runs)
    for key, values in wanted.items():
        if not any(stated := [_value(run, key) for run in runs]):
            keys = ["experiment", "group", "name", *(key for run in runs for key in run.config)]
            raise UnknownNameError("parameter", key, keys, where)
        kept = [run for run in kept if any(_is_same(_value(run, key), item) for item in values)]
        if not kept:
            cause = f"no run meets every {option('where')}"
            held = listing(dict.fromkeys(filter(None, stated)), most=12)
            raise NoReturnError(cause, f"Its runs have {key} = {held}.", where)
    return kept


def _value(run: TrackedRun, key: str) -> str:
    own = {"experiment": run.group or "Default", "group": run.group, "name": run.name}
    return config_value(run.config, key) or own.get(key, "")


def _is_same(stated: str, typed: str) -> bool:
    with suppress(ValueError):
        return float(stated) == float(typed)
    return stated.casefold() == typed.casefold()


def _made_up(names: list[str]) -> set[str]:
    """The names that the tracker drew at random. People's share their words or their seeds."""
    found = [
        match
        for match in map(_MADE_UP_NAME.fullmatch, names)
        if match and ALGORITHMS.isdisjoint(match[1].split("-"))
    ]
    is_random = all(2 * len({match[part] for match in found}) > len(found) for part in (1, 2))
    return {match[0] for match in found} if is_random else set()


def flattened(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The leaves of nested dictionaries, under keys joined by dots."""
    if not isinstance(value, dict) or depth > _MOST_DEPTH:
        yield key, value
    elif "_type" not in value:  # a picture, a table or a histogram
        for name, item in value.items():
            yield from flattened(item, f"{key}.{name}" if key else str(name), depth + 1)


def config_of(settings: Any) -> dict[str, str]:
    """A run's settings as text, without the passwords and tokens that scripts often log."""
    return {
        key: _LOGIN_IN_URL.sub("", str(value))
        for key, value in flattened(settings)
        if key and not _SECRET.search(key)
    }


def number(value: Any) -> float | None:
    """A logged value as a number, if it is one. JSON has no NaN, so trackers store it as text."""
    if isinstance(value, float) or value in ("NaN", "Infinity", "-Infinity"):
        return float(value)
    if isinstance(value, int):
        return float(value) if abs(value) < 1e308 else math.nan
    return None
