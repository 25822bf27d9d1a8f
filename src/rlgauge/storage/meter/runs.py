"""The runs in a meter's folder: the files of each put together."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Diagnostic, serious
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.storage.meter.stream import Environment, Header, Phase, Stream, plain_json, read_stream


@dataclass(frozen=True)
class Run:
    """One attempt at one run: every process that worked on it, before and after each resume.

    Attributes:
        superseded: Whether the run was started over afterwards.
    """

    streams: tuple[Stream, ...]
    superseded: bool = False

    @property
    def header(self) -> Header:
        """The first file's header."""
        return self.streams[0].header

    @property
    def label(self) -> str:
        """The run as a message names it."""
        trial = f", trial {self.header.trial}" if self.header.trial else ""
        return f"{self.header.algorithm} on {self.header.task}{trial}, seed {self.header.seed}"

    @property
    def frames(self) -> int:
        """Training frames."""
        return sum(stream.frames for stream in self.streams)

    @property
    def evaluation_frames(self) -> int:
        """Evaluation frames."""
        return sum(stream.evaluation_frames for stream in self.streams)

    @property
    def trainers(self) -> list[Stream]:
        """The files that hold training frames."""
        return [stream for stream in self.streams if stream.frames]

    @property
    def status(self) -> str:
        """`running`, `killed`, or the ending that was logged: the worst among its last files."""
        working = self.trainers or self.streams
        earlier = {name for stream in working for name in stream.header.after}
        last = [stream for stream in working if stream.header.id not in earlier] or working
        states = {"running" if s.live else s.ending or "killed" for s in last}
        order = ("running", "failed", "killed", "pruned", "reached")
        return next((state for state in order if state in states), "finished")

    @property
    def environments(self) -> list[Environment]:
        """Every description of an environment, oldest first."""
        return [item for stream in self.streams for item in stream.environments]

    def environment(self, phase: Phase) -> Environment | None:
        """The fullest description of the environment of one phase."""
        found = [item for item in self.environments if item.phase == phase]
        return max(found, key=lambda item: item.stage == "running", default=None)

    @property
    def unit(self) -> Unit:
        """Frames, unless some meter could not see how many frames a step is."""
        units = {item.unit for item in self.environments if item.phase == "training"}
        return Unit.FRAMES if units == {Unit.FRAMES} else Unit.AS_LOGGED

    def episodes(self, phase: Phase) -> tuple[Floats, Floats, Floats]:
        """The run's training frames at the end of each episode, its return and its length."""
        parts = []
        for stream in self.streams:
            times, frames, returns, lengths = np.array(stream.episodes[phase]).reshape(-1, 4).T
            for other in self.trainers:
                if other is not stream:
                    frames = frames + _frames_of(other, stream, times)
            parts.append((frames, returns, lengths))
        frames, returns, lengths = (np.concatenate(column) for column in zip(*parts, strict=True))
        return frames, returns, lengths


def _frames_of(other: Stream, stream: Stream, times: Floats) -> Floats | int:
    """How far `other` had counted at moments in the life of `stream`."""
    # The stated order comes first: a resume on another machine has another clock.
    if other.header.id in stream.header.after:
        return other.frames
    if stream.header.id in other.header.after:
        return 0
    moments, counts = np.array(other.clock).reshape(-1, 2).T
    return np.rint(np.interp(times, np.maximum.accumulate(moments), counts, left=0))


def load_runs(
    paths: Iterable[Path], *, episodes: bool = True, forgiving: bool = False
) -> tuple[list[Run], list[Diagnostic]]:
    """Group files into runs, oldest first, and warn of any that was left out.

    With `forgiving`, a file that cannot be used is a warning too: a meter must start regardless.
    """
    warnings = []
    streams: dict[str, Stream] = {}
    for path in sorted(paths):
        try:
            stream = read_stream(path, episodes=episodes)
            if stream and (twin := streams.get(stream.header.id)):
                cause = f"this is a copy of {twin.path}, so its frames would count twice"
                raise InputError(cause, "Move one of them out of the folder.", path)
        except InputError as error:
            if not forgiving:
                raise
            warnings.append(serious("unreadable-log", str(error)))
            continue
        if stream:
            streams[stream.header.id] = stream
        elif not forgiving:  # to a meter it is most likely a neighbour that is just starting
            text = f"{path} holds no record: its disk may have been full."
            warnings.append(serious("empty-log", text))
    attempts: dict[tuple[object, ...], dict[int, list[Stream]]] = {}
    for stream in sorted(streams.values(), key=lambda stream: stream.header.time):
        head = stream.header
        key = stream.path.parent, head.algorithm, head.task, head.trial, head.seed
        attempts.setdefault(key, {}).setdefault(head.attempt, []).append(stream)
        if not forgiving and any(name not in streams for name in head.after):
            raise InputError(
                "this log continues a file that is missing, so its count would be short",
                "Read the whole folder, with every file of the run in it.",
                stream.path,
            )
    runs = [
        Run(tuple(group), superseded=attempt < max(by_attempt))
        for by_attempt in attempts.values()
        for attempt, group in sorted(by_attempt.items())
    ]
    return runs, warnings


def setting_differences(run: Run, environments: Sequence[Environment]) -> list[str]:
    """Where a run's environments differ from those given, as `name (old against new)`."""
    pairs = [
        (_comparable(old), _comparable(new))
        for old in run.environments
        for new in environments
        if (old.phase, old.stage) == (new.phase, new.stage)
    ]
    found = [
        f"{name} ({_shown(old, name)} against {_shown(new, name)})"
        for old, new in pairs
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]
    return list(dict.fromkeys(found))


def _comparable(environment: Environment) -> dict[str, Any]:
    stated = environment.arguments | environment.protocol | {"unit": environment.unit.value}
    stated |= {f"setting {name}": value for name, value in environment.settings.items()}
    prefix = "evaluation " if environment.phase == "evaluation" else ""
    return {prefix + name: plain_json(value) for name, value in stated.items()}


def _shown(values: dict[str, Any], name: str) -> str:
    return json.dumps(values[name], ensure_ascii=False) if name in values else "unstated"
