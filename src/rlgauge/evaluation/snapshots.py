"""One agent or a series of checkpoints, each with the samples that it was trained on."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlgauge.evaluation.agents import MODEL_SUFFIXES
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.numbers import parse_count
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.model.units import Unit

_COUNTED = re.compile(r"(\d[\d_.,]*(?:e\d+)?[kmbg]?)=(.+)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e\d+)?(?:[kmb](?![a-z]))?", re.IGNORECASE)
_EXPLICIT = "Give each as FRAMES=FILE, as in 1M=early.onnx 2M=late.onnx."


@dataclass(frozen=True)
class Snapshot:
    """An agent as the user gave it, and how long it had been trained, if that is known."""

    agent: Any
    samples: int | None = None
    unit: Unit = Unit.FRAMES


def find_snapshots(given: Any, task: str, unit: Unit | None) -> list[Snapshot]:
    """The agents for one task, in the order of training.

    Args:
        given: An agent, a folder or pattern of model files, a list of any of these, or a mapping
            from samples to agents. `{game}` in a name stands for the task.
        task: The game or environment.
        unit: What the numbers count. Typed ones are frames unless this says otherwise.
    """
    pairs: list[tuple[int | None, Any]]
    if isinstance(given, Mapping):
        pairs = [(parse_count(key, "training frames"), agent) for key, agent in given.items()]
    else:
        several = isinstance(given, Sequence) and not isinstance(given, str)
        pairs = [_split_count(item) for item in (given if several else [given])]
    snapshots: list[Snapshot] = []
    unnumbered: list[Any] = []
    is_series = len(pairs) > 1
    for samples, agent in pairs:
        if isinstance(agent, str | os.PathLike):
            agent = os.fspath(agent).replace("{game}", task)
        if samples is not None:
            snapshots.append(Snapshot(agent, samples, unit or Unit.FRAMES))
        else:
            found = _expand(agent)
            is_series |= found != [agent]
            unnumbered += found
    if unnumbered and not is_series and unit is None:
        return [Snapshot(unnumbered[0])]
    snapshots += _numbered_by_name(unnumbered, unit)
    if not snapshots:
        raise InputError("no agent is given", "Name one, such as random.")
    if len({snapshot.unit for snapshot in snapshots}) > 1:
        raise UnitError("some checkpoints count frames and others agent steps", _EXPLICIT)
    snapshots.sort(key=lambda snapshot: snapshot.samples or 0)
    for earlier, later in zip(snapshots, snapshots[1:], strict=False):  # noqa: RUF007
        if earlier.samples == later.samples:
            cause = f"{earlier.agent} and {later.agent} are both at {later.samples:,}"
            raise InputError(cause, "Evaluate each training run into a folder of its own.")
    return snapshots


def _split_count(item: Any) -> tuple[int | None, Any]:
    found = _COUNTED.fullmatch(item) if isinstance(item, str) else None
    return (parse_count(found[1], item), found[2]) if found else (None, item)


def _expand(agent: Any) -> list[Any]:
    if not isinstance(agent, str) or agent in ("random", "noop") or Path(agent).is_file():
        return [agent]
    if Path(agent).is_dir():
        names = map(str, Path(agent).iterdir())
    elif re.search(r"[*?\[]", agent):
        names = glob.iglob(agent)  # type: ignore[assignment]  # noqa: PTH207 (may be absolute)
    else:
        return [agent]
    files = sorted(name for name in names if name.lower().endswith(MODEL_SUFFIXES))
    if not files:
        raise InputError("holds no .onnx or .zip file", "Check the path.", agent)
    return list(files)


def _numbered_by_name(agents: list[Any], unit: Unit | None) -> list[Snapshot]:
    """Each file's samples are the one number that differs between their names."""
    if not agents:
        return []
    if not all(isinstance(name, str) and name.lower().endswith(MODEL_SUFFIXES) for name in agents):
        raise InputError("nothing says how long each of these agents was trained", _EXPLICIT)
    numbers = [list(_NUMBER.finditer(Path(name).with_suffix("").as_posix())) for name in agents]
    counts = {len(found) for found in numbers}
    places = range(min(counts)) if len(counts) == 1 else ()
    varying = [i for i in places if len({found[i][0] for found in numbers}) > 1]
    if len(agents) == 1:
        start = len(Path(agents[0]).as_posix()) - len(Path(agents[0]).name)
        varying = [i for i in places if numbers[0][i].start() >= start]
    if len(varying) != 1:
        names = listing((Path(name).name for name in agents), most=3)
        cause = f"cannot tell which number in {names} counts the samples"
        raise InputError(cause, f"Name only the numbered files of one run. Or: {_EXPLICIT}")
    return [
        Snapshot(name, parse_count(number[0], name), unit or _unit_in_name(name, number))
        for name, number in zip(agents, (found[varying[0]] for found in numbers), strict=True)
    ]


def _unit_in_name(name: str, number: re.Match[str]) -> Unit:
    before, after = number.string[: number.start()].lower(), number.string[number.end() :].lower()
    if re.match(r"[-_]?frames", after) or re.search(r"frames?[-_=]?$", before):
        return Unit.FRAMES
    if after == "_steps" and name.endswith(".zip"):
        return Unit.AGENT_STEPS  # as Stable-Baselines3's CheckpointCallback names them
    cause = f"its name does not say what {number[0]} counts"
    raise UnitError(
        cause, f"Give {option('unit', 'frames')} or {option('unit', 'agent-steps')}.", name
    )


def series_name(names: Sequence[str]) -> str:
    """A name for the algorithm: what its files or callables have in common."""
    stems = [Path(n).stem if n.lower().endswith(MODEL_SUFFIXES) else Path(n).name for n in names]
    if len(set(stems)) == 1:
        return stems[0]
    prefix = os.path.commonprefix(stems)  # noqa: RUF071 (these are names, not paths)
    shared = prefix.rstrip("0123456789").rstrip("-_.=:")
    return shared or Path(names[0]).parent.name or "agent"
