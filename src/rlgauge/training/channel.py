"""What all meters share: checking their arguments, and reporting to the run's recorder."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.numbers import parse_count
from rlgauge.model.units import Unit
from rlgauge.storage.files import PathLike
from rlgauge.storage.meter.stream import Environment, Phase, plain_json
from rlgauge.suites.tasks import parse_task
from rlgauge.training.env_info import EnvInfo
from rlgauge.training.recorder import RunName, is_failure, join_run, warn_loudly


class MeterOptions(TypedDict, total=False):
    """The optional arguments of every meter; see `Meter`."""

    task: str | None
    settings: Mapping[str, Any] | None
    trial: str | int | None
    evaluation: bool
    resume: bool
    frames_per_step: int | None


@dataclass(frozen=True)
class Request:
    """A meter's arguments, checked."""

    folder: Path
    algorithm: str
    seed: str
    task: str | None
    settings: dict[str, Any]
    trial: str | None
    phase: Phase
    resume: bool
    frames_per_step: int | None
    copy: bool = False  # of a meter that is still open in this process

    def run_name(self, found: EnvInfo) -> RunName:
        """The run that this meter belongs to."""
        task = self.task or found.task
        if task is None:
            raise InputError(
                "the environment does not say which task it is",
                'Name it, as in task="walker-walk".',
            )
        return RunName(self.folder, self.algorithm, task, self.seed, self.trial)


def check_request(
    folder: PathLike, algorithm: str, seed: int | str, options: MeterOptions
) -> Request:
    """Refuse unusable arguments now, before any training is at stake."""
    for name in options.keys() - MeterOptions.__annotations__.keys():
        raise UnknownNameError("argument", name, MeterOptions.__annotations__)
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
        raise InputError(f"the folder cannot be {folder!r}", "Give a path.")
    place = Path(os.path.realpath(Path(folder).expanduser()))
    if any(os.path.isfile(part) for part in (place, *place.parents)):  # noqa: PTH113 (never raises)
        raise InputError("a file is in the way", "Name a folder for the meter's log.", folder)
    settings = options.get("settings") or {}
    if not isinstance(settings, Mapping):
        raise InputError("settings must be a dictionary", "For parsed flags, pass vars(args).")
    task, trial, stride = (options.get(name) for name in ("task", "trial", "frames_per_step"))
    return Request(
        folder=place,
        algorithm=_name(algorithm, "algorithm"),
        seed=_name(seed, "seed"),
        task=None if task is None else _name(task, "task"),
        settings={key: value for key, value in plain_json(settings).items() if key != "seed"},
        trial=None if trial is None else _name(trial, "trial"),
        phase="evaluation" if options.get("evaluation") else "training",
        resume=options.get("resume", True),
        frames_per_step=None if stride is None else parse_count(str(stride), "frames_per_step", 1),
    )


def _name(value: object, what: str) -> str:
    if isinstance(value, bool) or not (isinstance(value, str) or hasattr(value, "__index__")):
        raise InputError(f"{what} cannot be {value!r}", "Give a name or a whole number.")
    if not str(value).strip():
        raise InputError(f"{what} is empty", "Give a name or a whole number.")
    return str(value)


class Channel:
    """Joins a run as one meter, and passes on what its counters report."""

    def __init__(self, request: Request, found: EnvInfo) -> None:
        self.request = request
        self.phase = request.phase
        environment = self._environment(found, running=False)
        member = None if request.copy else self
        self.recorder = join_run(request.run_name(found), member, environment, request.resume)
        self.tally = self.recorder.tallies[self.phase]
        self.on_close: list[Callable[[], None]] = []
        if request.copy:
            self.doubt(f"the environment was copied, and the copies count as {self.phase} too.")
            return
        stride = request.frames_per_step
        if found.sees_frames and stride not in (None, 1):
            warn_loudly(f"frames_per_step={stride} is ignored: the meter sees every frame here.")
        if environment.unit is not Unit.FRAMES:
            warn_loudly(
                f"the meter cannot see how many frames a step of {self.recorder.name.task} is, so"
                " it logs steps. Pass frames_per_step=1 if the innermost environment repeats no"
                " action; wrappers that do are counted anyway."
            )
        for text in found.doubts:
            self.doubt(text)

    def _environment(self, found: EnvInfo, running: bool) -> Environment:
        stride = None if found.sees_frames else self.request.frames_per_step
        version = parse_task(self.request.task or "").env_version
        return Environment(
            phase=self.phase,
            stage="running" if running else "wrapped",
            unit=Unit.FRAMES if found.sees_frames or stride else Unit.AS_LOGGED,
            protocol=({"env_version": version} if version else {}) | found.protocol,
            arguments=found.arguments | ({"frames_per_step": stride} if stride else {}),
            wrappers=found.wrappers,
            settings=self.request.settings if self.phase == "training" else {},
        )

    def running(self, found: EnvInfo) -> None:
        """Log the environment as the training loop really uses it."""
        self.recorder.describe(self._environment(found, running=True))

    def episode(self, score: float, length: int, ended: bool) -> None:
        """Log an episode."""
        try:
            self.recorder.episode(self.phase, score, length, ended)
        except Exception as error:
            self.failed(error)

    def beat(self) -> None:
        """Log the count. Only the tuner's signal to stop passes through."""
        try:
            self.recorder.beat(self.phase)
        except Exception as error:
            self.failed(error)

    def doubt(self, text: str) -> None:
        """Warn, and log the warning."""
        try:
            self.recorder.doubt(text)
        except Exception:
            return  # the recorder warns before it writes

    def failed(self, error: Exception) -> None:
        """Turn a fault of the meter's own into a warning."""
        self.doubt(f"the meter failed, and its log may be short ({type(error).__name__}: {error}).")

    def close(self, error: BaseException | None = None) -> None:
        """Leave the run; with an `error`, as a failed one."""
        if is_failure(error) and self.phase == "training" and self.recorder.ending == "finished":
            self.recorder.ending = "failed"
        try:
            while self.on_close:
                self.on_close.pop()()
            self.recorder.leave(self)
        except Exception as fault:
            self.failed(fault)


class Metered:
    """What the meters of single and vector environments share."""

    _counter: Any

    def _join(self, channel: Channel) -> None:
        self._channel, self._recorder, self._closed = channel, channel.recorder, False

    @property
    def frames(self) -> int:
        """The run's training frames so far, over all its environments and sittings."""
        return self._recorder.tallies["training"].frames

    @property
    def evaluation_frames(self) -> int:
        """The run's evaluation frames so far."""
        return self._recorder.tallies["evaluation"].frames

    def _stop(self, error: BaseException | None = None) -> None:
        if not self._closed:
            self._closed = True
            self._counter.detach()
            self._channel.close(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: Any) -> Literal[False]:
        self._stop(details[1])
        self.close()  # type: ignore[attr-defined]
        return False
