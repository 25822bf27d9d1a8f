"""Keep the runs that `--algorithm`, `--task` and `--benchmark` ask for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rlgauge.model.curves import Curve
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.protocol import Protocol
from rlgauge.model.remarks import Remarks
from rlgauge.model.text import name_key
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace
from rlgauge.suites.tasks import parse_task


@dataclass(frozen=True)
class _Identity:
    """What selection needs to know of a series or a curve."""

    algorithm: str
    task: str
    protocol: Protocol


def is_same_name(typed: str, name: str) -> bool:
    """Whether two names differ only in case, spacing or punctuation."""
    return typed.casefold() == name.casefold() or name_key(typed) == name_key(name) != ""


def _bare(task: str) -> str:
    return re.sub(r"[-_]v\d+$", "", parse_task(task).task)


def _task_fits(typed: str, item: _Identity) -> bool:
    wanted, own = parse_task(typed), parse_task(item.task)
    return is_same_name(_bare(typed), _bare(item.task)) and all(
        said is None or logged in (None, said)
        for said, logged in (
            (wanted.env_version, own.env_version or item.protocol.env_version),
            (wanted.observation, own.observation or item.protocol.observation),
        )
    )


def select(
    runs: Sequence[Trace | Curve], settings: Settings, remarks: Remarks
) -> list[Trace | Curve]:
    """The runs that `--algorithm`, `--task` and `--benchmark` ask for, in their order."""
    items = [_Identity(run.algorithm or "", run.task or "", run.protocol) for run in runs]
    kept = list(dict.fromkeys(items))
    chosen: list[_Identity] = []
    for typed in settings.algorithms:
        exact = [item for item in kept if item.algorithm.casefold() == typed.casefold()]
        if not (same := exact or [item for item in kept if is_same_name(typed, item.algorithm)]):
            raise UnknownNameError("algorithm", typed, (item.algorithm for item in kept))
        chosen += same
    kept, chosen = chosen or kept, []
    for typed in settings.tasks:
        if not (same := [item for item in kept if _task_fits(typed, item)]):
            raise UnknownNameError("task", typed, (item.task for item in kept))
        chosen += same
    kept = chosen or kept
    if seen := settings.benchmark and settings.benchmark.protocol.observation:
        fitting = [
            i
            for i in kept
            if (parse_task(i.task).observation or i.protocol.observation) in (None, seen)
        ]
        if not fitting:
            raise InputError(f"no run is from {seen}", "Name the other --benchmark.")
        if len(fitting) < len(kept):
            remarks.note(None, f"only the runs from {seen} were kept, as --benchmark asks")
        kept = fitting
    wanted = set(kept)
    return [run for run, item in zip(runs, items, strict=True) if item in wanted]


def with_typed_version(task: str, settings: Settings) -> str:
    """The task as the user typed it, where that adds a version to a name that has none."""
    own = parse_task(task)
    for typed in settings.tasks:
        said = parse_task(typed)
        is_plain = not (own.env_version or own.observation)
        if (
            is_plain
            and (said.env_version or said.observation)
            and is_same_name(_bare(typed), own.task)
        ):
            return typed
    return task
