"""Counting frames and raw rewards at the simulator, beneath every wrapper."""

import math
import sys
from collections.abc import Callable
from typing import Any, Protocol

from rlgauge.model.errors import InputError
from rlgauge.training.method_hooks import Hook, hook, layers
from rlgauge.training.recorder import Tally

_ADAPTER_DEPTH = 12


class Sink(Protocol):
    """Where a counter reports."""

    tally: Tally
    phase: Any

    def episode(self, score: float, length: int, ended: bool) -> None:
        """Take an episode; `ended` is False if a reset cut it short."""

    def doubt(self, text: str) -> None:
        """Take a reason to distrust the log."""


class FrameCounter:
    """Listens to an environment in which every step is `stride` frames.

    An episode runs from one reset of the simulator to the next, so a lost life that a wrapper
    passes off as an end does not split it.
    """

    def __init__(self, simulator: Any, sink: Sink, stride: int = 1) -> None:
        self.sink = sink
        self.episodes = 0
        self.last_score = math.nan
        self._simulator = simulator
        self._tally = sink.tally
        self._stride = stride
        self._score = 0.0
        self._length = 0
        self._length_at_start = 0
        self._playing = False  # False until the first reset: the episode's start was not seen
        self._ended_outside_at = -1
        self._hooks: list[Hook] = [
            hook(simulator, "step", self._step),
            hook(simulator, "reset", self._reset),
        ]

    def watch(self, wrapper: Any) -> None:
        """Also learn from a wrapper when it ends an episode."""
        if wrapper is not self._simulator:
            self._hooks.append(hook(wrapper, "step", self._watched_step))

    def watch_reset(self, outermost: Any) -> None:
        """Learn which frames are warm-up, so that two resets in a row abandon no episode."""
        self._hooks.append(hook(outermost, "reset", self._watched_reset))

    def detach(self) -> None:
        """Leave the environment as it was found."""
        if self._playing and self._ended_outside_at == self._length:
            self._finish()
        while self._hooks:
            self._hooks.pop().remove()

    def _watched_step(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = step(*args, **kwargs)
        if result[2] or result[3]:
            self.ended_outside(result[3])
        return result

    def _watched_reset(self, reset: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = reset(*args, **kwargs)
        self.warmed_up()
        return result

    def warmed_up(self) -> None:
        """A reset has returned to the agent."""
        if self._ended_outside_at < 0:
            self._length_at_start = self._length

    def ended_outside(self, truncated: bool) -> None:
        """A wrapper reports the end. A termination is believed once a real reset follows."""
        if self._playing and truncated and self._length:
            self._finish()
        elif self._playing and self._length:
            self._ended_outside_at = self._length
        elif not self.episodes and not self._tally.frames:
            self.sink.doubt("steps do not pass through the simulator's step: none is counted.")

    def _step(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = step(*args, **kwargs)
        self._tally.frames += self._stride
        self._length += self._stride
        try:
            self._score += float(result[1])
            if result[2] or result[3]:
                self._finish()
        except Exception as error:
            self._fail(error)
        return result

    def _reset(self, reset: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._before_reset()
        return reset(*args, **kwargs)

    def _before_reset(self) -> None:
        if self._playing and self._length > self._length_at_start:
            self._finish(ended=self._ended_outside_at == self._length)
        self._playing = True
        self._score, self._length, self._ended_outside_at = 0.0, 0, -1
        self._length_at_start = 0

    def _finish(self, ended: bool = True) -> None:
        if self._playing:
            self._playing = False
            if ended:
                self.episodes += 1
                self.last_score = self._score
            self.sink.episode(self._score, self._length, ended)
        elif self.episodes and self._length > self._stride:
            self.sink.doubt("episodes follow one another without a reset, and are not logged.")
        self._length = 0

    def _fail(self, error: Exception) -> None:
        self._score = math.nan
        self.sink.doubt(f"the meter cannot follow the rewards ({type(error).__name__}: {error}).")


class AtariCounter(FrameCounter):
    """Reads the emulator's own frame number, which also sees random and cut-short frame skips."""

    def __init__(self, simulator: Any, sink: Sink) -> None:
        super().__init__(simulator, sink, stride=0)
        self._ale = simulator.ale
        self._number = self._ale.getFrameNumber()
        if hasattr(simulator, "restore_state"):
            self._hooks.append(hook(simulator, "restore_state", self._restore))

    def _catch_up(self) -> None:
        number = self._ale.getFrameNumber()
        if number > self._number:
            self._tally.frames += number - self._number
            self._length += number - self._number
        self._number = number

    def _step(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return super()._step(self._emulate, step, *args, **kwargs)

    def _emulate(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._catch_up()
        result = step(*args, **kwargs)
        self._catch_up()
        return result

    def _reset(self, reset: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._catch_up()
        self._before_reset()
        result = reset(*args, **kwargs)
        # A seed reloads the game and zeroes the total, so only the episode's number serves.
        self._number = self._ale.getFrameNumber() - self._ale.getEpisodeFrameNumber()
        self._catch_up()
        return result

    def _restore(self, restore: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._catch_up()
        result = restore(*args, **kwargs)
        self._number = self._ale.getFrameNumber()
        return result


class ProtocolCounter(FrameCounter):
    """Listens to `rlgauge.make_env`'s environment, which keeps the game's own score and count."""

    def __init__(self, simulator: Any, sink: Sink) -> None:
        super().__init__(simulator, sink)
        self._counted = simulator.frames

    def _follow(self, info: dict[str, Any]) -> None:
        frames = self._simulator.frames
        self._tally.frames += frames - self._counted
        self._counted = frames
        self._score, self._length = info["score"], info["episode_frames"]

    def _step(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = step(*args, **kwargs)
        self._follow(result[4])
        if result[4]["ending"]:
            self._finish()
        return result

    def _reset(self, reset: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        game = self._simulator._current
        result = reset(*args, **kwargs)
        # After a lost life, a reset goes on with the same game, which may end as it does.
        if self._simulator._current is not game:
            if game is not None and game.ending and self._playing:
                self._score = float(game.score)
                self._finish()
            self._before_reset()
        self._follow(result[1])
        return result

    def ended_outside(self, truncated: bool) -> None:
        """Only a wrapper's time limit is news."""
        if truncated:
            super().ended_outside(truncated)


class ControlCounter(FrameCounter):
    """Listens to a DeepMind Control environment, beneath an adapter's action repeat."""

    def _step(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        time_step = step(*args, **kwargs)
        if time_step.first():
            return time_step  # it reset itself, and simulated nothing
        self._tally.frames += 1
        self._length += 1
        try:
            self._score += float(time_step.reward)
            if time_step.last():
                self._finish()
        except Exception as error:
            self._fail(error)
        return time_step


def find_control_simulator(base: Any) -> Any:
    """The DeepMind Control environment inside an adapter, or None."""
    modules = ("dm_control.rl.control", "dm_control.composer.environment")
    kinds = tuple(sys.modules[name].Environment for name in modules if name in sys.modules)
    holders = [base] if kinds else []
    for _ in range(_ADAPTER_DEPTH):
        holders = [
            value
            for holder in holders
            for value in getattr(holder, "__dict__", {}).values()
            if hasattr(type(value), "step") and hasattr(type(value), "reset")
        ]
        if found := [holder for holder in holders if isinstance(holder, kinds)]:
            return found[0] if all(item is found[0] for item in found) else None
    return None


def is_gymnasiums_own(base: Any) -> bool:
    """Whether `step` is that of an environment shipped with Gymnasium: one frame by convention."""
    return str(getattr(type(base).step, "__module__", "")).startswith("gymnasium.envs.")


def sees_frames(env: Any) -> bool:
    """Whether the frames behind a step can be seen without being told."""
    base = env.unwrapped
    return _is_atari(base) or is_gymnasiums_own(base) or find_control_simulator(base) is not None


def _is_atari(base: Any) -> bool:
    return hasattr(vars(base).get("ale"), "getFrameNumber")


def attach_counter(env: Any, sink: Sink, frames_per_step: int | None) -> FrameCounter:
    """Put the right counter on the simulator beneath `env`, taking over from an earlier one."""
    base = env.unwrapped
    control = find_control_simulator(base)
    check_free(env, sink.phase)
    if earlier := _counter_on(control or base):
        earlier.detach()
    if control is not None:
        return ControlCounter(control, sink)
    if any(kind.__name__ == "AtariProtocolEnv" for kind in type(base).__mro__):
        return ProtocolCounter(base, sink)
    if _is_atari(base):
        return AtariCounter(base, sink)
    return FrameCounter(base, sink, 1 if is_gymnasiums_own(base) else frames_per_step or 1)


def check_free(env: Any, phase: str) -> None:
    """Refuse an environment whose frames would count twice."""
    base = env.unwrapped
    earlier = _counter_on(find_control_simulator(base) or base)
    if earlier is None:
        return
    if any(vars(layer).get("_counter") is earlier for layer in layers(env)):
        raise InputError("this environment already has a meter", "Wrap it only once.")
    if earlier.sink.phase != phase:
        raise InputError(
            "training and evaluation cannot share one environment", "Make a second one."
        )


def _counter_on(simulator: Any) -> FrameCounter | None:
    step = vars(simulator).get("step")
    while isinstance(step, Hook):
        if isinstance(owner := getattr(step.func, "__self__", None), FrameCounter):
            return owner
        step = step.original
    return None
