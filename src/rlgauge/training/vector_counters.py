"""Counters for vector environments whose parts are in this process or in workers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium

from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.training.channel import Channel, Request
from rlgauge.training.env_info import EnvInfo, env_info
from rlgauge.training.frame_counters import (
    FrameCounter,
    attach_counter,
    check_free,
)
from rlgauge.training.method_hooks import Hook, callers, hook
from rlgauge.training.native_counters import AleCounter, NativeCounter
from rlgauge.training.recorder import Tally

_KEY = "rlgauge"
Event = tuple[float, int, bool] | str
Report = tuple[int, list[Event]]


class Mailbox:
    """Holds episodes until every part has stepped, so that all are logged at the same count."""

    def __init__(self, tally: Tally, phase: str) -> None:
        self.tally = tally
        self.phase = phase
        self.events: list[Event] = []

    def episode(self, score: float, length: int, ended: bool) -> None:
        """Keep an episode."""
        self.events.append((score, length, ended))

    def doubt(self, text: str) -> None:
        """Keep a warning."""
        self.events.append(text)

    def empty(self) -> list[Event]:
        """Hand over what has been kept."""
        events, self.events = self.events, []
        return events


class VectorCounter:
    """Listens to the innermost vector environment, and reports to the run."""

    def __init__(self, request: Request, infos: list[EnvInfo]) -> None:
        tasks = sorted({str(found.task) for found in infos})
        if len(tasks) > 1 and request.task is None:
            raise InputError(
                f"this vector holds several tasks ({', '.join(tasks)})",
                "Put a Meter on each environment, or name their mixture with task=.",
            )
        self.channel = Channel(request, infos[0])
        self.channel.running(infos[0])
        self._hooks: list[Hook] = []

    def deliver(self, events: list[Event]) -> None:
        """Pass on episodes and warnings."""
        for event in events:
            if isinstance(event, str):
                self.channel.doubt(event)
            else:
                self.channel.episode(*event)

    def detach(self) -> None:
        """Stop listening."""
        while self._hooks:
            self._hooks.pop().remove()


def _count_part(env: Any, mailbox: Mailbox, frames_per_step: int | None) -> FrameCounter:
    counter = attach_counter(env, mailbox, frames_per_step)
    counter.watch(env)
    counter.watch_reset(env)
    return counter


class LocalCounter(VectorCounter):
    """For a vector whose parts are stepped in turn in this process."""

    def __init__(self, vector: Any, request: Request, step: str) -> None:
        for env in vector.envs:
            check_free(env, request.phase)
        super().__init__(request, [env_info(env) for env in vector.envs])
        self._mailbox = Mailbox(self.channel.tally, request.phase)
        stride = request.frames_per_step
        self._counters = [_count_part(env, self._mailbox, stride) for env in vector.envs]
        self._hooks = [hook(vector, name, self._after) for name in (step, "reset")]

    def _after(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = method(*args, **kwargs)
        if self._mailbox.events:
            self.deliver(self._mailbox.empty())
        return result

    def detach(self) -> None:
        """Stop listening."""
        for counter in self._counters:
            counter.detach()
        self.deliver(self._mailbox.empty())
        super().detach()


@dataclass
class _Reporter:
    """Sent to a worker. There it counts in the environment, and reports in each `info`."""

    phase: str
    frames_per_step: int | None

    def __call__(self, attach: bool) -> EnvInfo | RlgaugeError:
        # Neither library passes the environment to what it calls, but both call it `env`.
        env = next(value for value in callers("env") if isinstance(value, gymnasium.Env))
        try:
            check_free(env, self.phase)
        except RlgaugeError as error:
            return error  # raised here, it would take the worker down
        if attach:
            self._mailbox = Mailbox(Tally(), self.phase)
            _count_part(env, self._mailbox, self.frames_per_step)
            for name in ("step", "reset"):
                hook(env, name, self._report)
        return env_info(env)

    def _report(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        *rest, info = method(*args, **kwargs)
        tally = self._mailbox.tally
        report, tally.frames = (tally.frames, self._mailbox.empty()), 0
        return *rest, {**info, _KEY: report}


class WorkerCounter(VectorCounter):
    """For a vector whose parts live in other processes."""

    def __init__(self, vector: Any, request: Request, call: Callable[..., Any]) -> None:
        vector.set_attr(_KEY, _Reporter(request.phase, request.frames_per_step))
        infos = list(call(_KEY, False))
        for answer in infos:
            if isinstance(answer, RlgaugeError):
                raise answer
        super().__init__(request, infos)
        call(_KEY, True)

    def _take(self, reports: list[Report | None]) -> None:
        self.channel.tally.frames += sum(report[0] for report in reports if report)
        for report in reports:
            if report and report[1]:
                self.deliver(report[1])


class AsyncCounter(WorkerCounter):
    """For Gymnasium's `AsyncVectorEnv`."""

    def __init__(self, vector: Any, request: Request) -> None:
        super().__init__(vector, request, vector.call)
        self._hooks = [hook(vector, name, self._collect) for name in ("step_wait", "reset_wait")]

    def _collect(self, wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = wait(*args, **kwargs)
        try:
            reports: list[Report | None] = []
            for info in (result[-1].get("final_info", {}), result[-1]):
                info.pop(f"_{_KEY}", None)
                reports.extend(info.pop(_KEY, ()))
            self._take(reports)
        except Exception as error:
            self.channel.failed(error)
        return result


class SubprocessCounter(WorkerCounter):
    """For Stable-Baselines3's `SubprocVecEnv`."""

    def __init__(self, vector: Any, request: Request) -> None:
        super().__init__(vector, request, vector.env_method)
        self._vector = vector
        self._hooks = [hook(vector, "step_wait", self._step), hook(vector, "reset", self._reset)]

    def _step(self, wait: Callable[[], Any]) -> Any:
        result = wait()
        try:
            # A worker repeats the info of its last reset with every step.
            resets = [info.pop(_KEY, None) for info in self._vector.reset_infos]
            fresh = [report for report, done in zip(resets, result[2], strict=True) if done]
            self._take([info.pop(_KEY, None) for info in result[3]] + fresh)
        except Exception as error:
            self.channel.failed(error)
        return result

    def _reset(self, reset: Callable[[], Any]) -> Any:
        result = reset()
        self._take([info.pop(_KEY, None) for info in self._vector.reset_infos])
        return result


def count_vector(base: Any, request: Request) -> VectorCounter | NativeCounter:
    """Start counting in an unwrapped vector of Gymnasium's or of Stable-Baselines3's."""
    for method in vars(base).values():
        listener = getattr(getattr(method, "func", None), "__self__", None)
        if isinstance(listener, VectorCounter | NativeCounter):
            raise InputError("this vector already has a meter", "Wrap it only once.")
    kinds = {kind.__name__ for kind in type(base).__mro__}
    if kinds & {"SyncVectorEnv", "DummyVecEnv"}:
        return LocalCounter(base, request, "step_wait" if "VecEnv" in kinds else "step")
    if "AsyncVectorEnv" in kinds:
        return AsyncCounter(base, request)
    if "SubprocVecEnv" in kinds:
        return SubprocessCounter(base, request)
    if "VecEnv" in kinds:
        remedy = "Use DummyVecEnv or SubprocVecEnv, or put a Meter on each environment."
        raise InputError(f"the meter cannot see inside {type(base).__name__}", remedy)
    return (AleCounter if "AtariVectorEnv" in kinds else NativeCounter)(base, request)
