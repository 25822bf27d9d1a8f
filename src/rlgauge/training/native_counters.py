"""Frame counters for a vector that is one simulator, with no parts to listen to."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from rlgauge.model.errors import InputError
from rlgauge.protocols.detect import detect_protocol
from rlgauge.storage.meter.stream import plain_json
from rlgauge.training.channel import Channel, Request
from rlgauge.training.env_info import EnvInfo, stated_arguments
from rlgauge.training.frame_counters import is_gymnasiums_own
from rlgauge.training.method_hooks import hook

_ONE_LIFE = (
    "episodic_life starts a new game at each lost life, so no game is played whole and only frames"
    " are logged. life_loss_info=True also signals each life, and goes on with the game."
)
_RAW = "Pass reward_clipping=False to gymnasium.make_vec, and clip in a wrapper outside it."


class NativeCounter:
    """Counts from the outside, so it must know when a step is only a reset."""

    def __init__(self, vector: Any, request: Request) -> None:
        mode = vector.metadata.get("autoreset_mode")
        if mode is None:
            raise InputError(
                f"{type(vector).__name__} does not say when it resets its environments",
                'Set its metadata["autoreset_mode"] to a gymnasium.vector.AutoresetMode.',
            )
        self._mode = AutoresetMode(mode)
        self._own = is_gymnasiums_own(vector)
        self._stride = 1 if self._own else request.frames_per_step or 1
        self._logs_returns = True
        self._scores = np.zeros(vector.num_envs)
        self._lengths = np.zeros(vector.num_envs, dtype=np.int64)
        self._playing, self._resetting, self._stepped = np.zeros((3, vector.num_envs), dtype=bool)
        info = self._info(vector)
        self.channel = Channel(request, info)
        self.channel.running(info)
        self._hooks = [hook(vector, "step", self._step), hook(vector, "reset", self._reset)]

    def _info(self, vector: Any) -> EnvInfo:
        arguments = stated_arguments(vector.spec)
        arguments.pop("vectorization_mode", None)
        return EnvInfo(
            task=vector.spec.id if vector.spec else type(vector).__name__,
            sees_frames=self._own,
            protocol=plain_json(detect_protocol(vector).stated()),
            arguments=arguments,
        )

    def detach(self) -> None:
        """Stop listening."""
        while self._hooks:
            self._hooks.pop().remove()

    def _step(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = step(*args, **kwargs)
        try:
            self._count(*result[1:])
        except Exception as error:
            self.channel.failed(error)
        return result

    def _count(self, rewards: Any, terminated: Any, truncated: Any, info: dict[str, Any]) -> None:
        self._stepped = ~self._resetting
        self.channel.tally.frames += int(self._stepped.sum()) * self._stride
        self._lengths += self._stepped * self._stride
        self._scores += np.asarray(rewards) * self._stepped
        ended = np.logical_or(terminated, truncated)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._resetting = ended
        if ended.any():
            self._log(np.flatnonzero(ended), ended=True)
            self._playing[ended] = self._mode is not AutoresetMode.DISABLED

    def _log(self, parts: Any, ended: bool) -> None:
        for part in parts:
            if self._playing[part] and self._stepped[part] and self._logs_returns:
                self.channel.episode(float(self._scores[part]), int(self._lengths[part]), ended)
        self._scores[parts] = self._lengths[parts] = self._stepped[parts] = 0

    def _reset(self, reset: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        # Read first: some environments take the mask out of the options.
        mask = (kwargs.get("options") or {}).get("reset_mask")
        result = reset(*args, **kwargs)
        try:
            chosen = np.ones_like(self._playing) if mask is None or self._own else np.asarray(mask)
            self._log(np.flatnonzero(chosen), ended=False)
            self._playing[chosen], self._resetting[chosen] = True, False
            self._began(chosen, result[1])
        except Exception as error:
            self.channel.failed(error)
        return result

    def _began(self, chosen: Any, info: dict[str, Any]) -> None:
        """Take note of a reset of some parts."""


class AleCounter(NativeCounter):
    """For the ALE's own vector. Its frame numbers show where a game ends, and a life does not."""

    def __init__(self, vector: Any, request: Request) -> None:
        super().__init__(vector, request)
        self._hooks.append(hook(vector, "recv", self._step))
        # The emulator's frame number now and at the start of the game, and the lives left.
        self._numbers, self._starts, self._lives = np.zeros((3, vector.num_envs), dtype=np.int64)

    def _info(self, vector: Any) -> EnvInfo:
        # Only `make_vec` keeps the arguments.
        self._given = vector.spec.kwargs if vector.spec else None
        doubts: tuple[str, ...] = ()
        if self._given is None:
            doubts = (f"returns may be clipped or cover one life: the meter cannot see. {_RAW}",)
        elif self._given.get("reward_clipping", True):
            self._logs_returns = False
            doubts = (f"this vector hides raw returns, so only its frames are logged. {_RAW}",)
        task = vector.spec.id if vector.spec else None
        return replace(super()._info(vector), task=task, sees_frames=True, doubts=doubts)

    def _began(self, chosen: Any, info: dict[str, Any]) -> None:
        new = chosen[info["env_id"]]
        parts, warm_up = info["env_id"][new], info["episode_frame_number"][new]
        self._numbers[parts], self._lives[parts] = info["frame_number"][new], info["lives"][new]
        self._starts[parts] = self._numbers[parts] - warm_up
        self.channel.tally.frames += int(warm_up.sum())
        if self._given and self._given.get("episodic_life") and (info["lives"] > 1).any():
            self._only_frames()

    def _only_frames(self) -> None:
        self._logs_returns = False
        self.channel.doubt(_ONE_LIFE)

    def _count(self, rewards: Any, terminated: Any, truncated: Any, info: dict[str, Any]) -> None:
        parts, numbers, lives = info["env_id"], info["frame_number"], info["lives"]
        starts = numbers - info["episode_frame_number"]
        restarted = starts != self._starts[parts]
        self.channel.tally.frames += int((numbers - self._numbers[parts]).sum())
        self._scores[parts] += rewards
        signalled = terminated | truncated
        if (signalled | restarted).any():
            one_life = terminated & (lives > 0) & (lives < self._lives[parts])
            # A game that restarts unasked was over at the life that it lost a step before.
            unasked = restarted & ~signalled & self._stepped[parts]
            if unasked.any() and self._given is None:
                self._only_frames()
            self._stepped[parts] |= signalled
            self._lengths[parts] = np.where(restarted, starts, numbers) - self._starts[parts]
            over = unasked | (signalled & (restarted | ~one_life))
            self._log(parts[over], ended=True)
            self._stepped[parts] = ~(over | restarted)
        else:
            self._stepped[parts] = True
            self._lengths[parts] = numbers - starts
        self._numbers[parts], self._starts[parts], self._lives[parts] = numbers, starts, lives
