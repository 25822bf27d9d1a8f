"""DeepMind Control tasks behind Gymnasium's interface, from states or from pixels."""

import math
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.util import find_library
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np

from rlgauge.evaluation.task_env import Needs, Pixels
from rlgauge.model.errors import InputError, UnknownNameError, require_extra
from rlgauge.suites.benchmark_file import BENCHMARKS
from rlgauge.suites.tasks import parse_task

CONTROL = BENCHMARKS["dmc-states"]
_PREFIX = "dm_control/"


@dataclass(frozen=True)
class Camera:
    """The pictures that an agent sees: `stack` RGB frames, oldest first, joined by channel."""

    height: int = 84
    width: int = 84
    stack: int = 3
    channels_last: bool = False

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of one observation."""
        channels = 3 * self.stack
        size = self.height, self.width
        return (*size, channels) if self.channels_last else (channels, *size)


def camera_for(needs: Needs) -> Camera:
    """The camera that fits a model's input; by default 9 x 84 x 84."""
    shape = needs.input_shape or ()
    if len(shape) == 3 and None not in shape:
        first, middle, last = (int(size or 0) for size in shape)
        channels = min(first, last)
        if channels % 3 == 0:
            height, width = (first, middle) if last < first else (middle, last)
            return Camera(height, width, channels // 3, channels_last=last < first)
    return Camera(stack=needs.frame_stack or Camera.stack)


def is_control_task(name: str) -> bool:
    """Whether this names a task of the Control Suite."""
    return name.startswith(_PREFIX) or parse_task(name).family == CONTROL.family


def choose_renderer() -> None:
    """Without a screen, MuJoCo must be told how to draw before it is imported."""
    if sys.platform == "linux" and not (os.environ.get("MUJOCO_GL") or os.environ.get("DISPLAY")):
        found = (name for name in ("EGL", "OSMesa") if find_library(name))
        os.environ["MUJOCO_GL"] = next(found, "disable").lower()


@contextmanager
def quiet_model_loading() -> Iterator[None]:
    """Hide MuJoCo's remarks on the stock models, which it also files in the user's folder."""
    mujoco = import_module("mujoco")
    usual = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(usual)


def _suite() -> Any:
    require_extra("control", "The Control Suite", "dm_control")
    choose_renderer()
    try:
        from dm_control import suite
    except (ImportError, AttributeError, RuntimeError) as error:
        raise no_renderer(error) from error
    return suite


def no_renderer(error: Exception) -> InputError:
    """The error for a machine on which MuJoCo cannot draw."""
    return InputError(
        f"MuJoCo cannot draw with MUJOCO_GL={os.environ.get('MUJOCO_GL', '')}: {error}",
        "Install EGL (on Debian: libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0). For states"
        " alone, set MUJOCO_GL=disable.",
    )


def control_task(name: str) -> str:
    """A task's usual name, `domain-task`."""
    known = parse_task(name)
    task = (
        known.task
        if known.family == CONTROL.family
        else re.sub(r"-v0$", "", name.removeprefix(_PREFIX))
    )
    tasks = ["-".join(pair) for pair in _suite().ALL_TASKS]
    if task not in tasks:
        raise UnknownNameError("Control Suite task", task, tasks)
    return task


class ControlEnv(gymnasium.Env[Any, Any]):
    """One frame to a step, and no time limit of its own.

    Attributes:
        usual_cap: The frames at which the suite would end an episode; None if it never does.
    """

    def __init__(self, task: str, camera: Camera | None, seed: int = 0) -> None:
        domain, _, name = task.partition("-")
        suite = _suite()
        with quiet_model_loading():
            self._simulator = suite.load(domain, name, task_kwargs={"random": seed})
        limit = self._simulator._step_limit
        self.usual_cap = math.ceil(limit) if math.isfinite(limit) else None
        self._simulator._step_limit = math.inf
        self._camera = camera
        # Quadruped's first camera is fixed, and loses sight of it.
        self._camera_id = 2 if domain == "quadruped" else 0
        self._pictures: deque[Pixels] = deque(maxlen=camera.stack if camera else 1)
        self._state: Any = None
        actions = self._simulator.action_spec()
        low, high = (
            np.broadcast_to(bound, actions.shape).astype(np.float32)
            for bound in (actions.minimum, actions.maximum)
        )
        self.action_space = gymnasium.spaces.Box(low, high)
        size = sum(math.prod(part.shape) for part in self._simulator.observation_spec().values())
        self.observation_space = (
            gymnasium.spaces.Box(0, 255, camera.shape, np.uint8)
            if camera
            else gymnasium.spaces.Box(-np.inf, np.inf, (size,), np.float32)
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode."""
        if seed is not None:
            self._simulator.task.random.seed(seed)
        self._state = self._simulator.reset().observation
        self._pictures.clear()
        return self.observe(), {}

    def advance(self, action: Any) -> tuple[float, bool]:
        """Simulate one frame without drawing it; give its reward, and whether it was the last."""
        time_step = self._simulator.step(action)
        self._state = time_step.observation
        return float(time_step.reward), time_step.last()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Simulate one frame."""
        reward, last = self.advance(action)
        return self.observe(), reward, last, False, {}

    def observe(self) -> Any:
        """The next observation. Each call adds a picture to the stack."""
        if self._camera is None:
            parts = [np.ravel(part) for part in self._state.values()]
            return np.concatenate(parts, dtype=np.float32)
        picture = self._draw(self._camera.height, self._camera.width)
        self._pictures.extend([picture] * (1 if self._pictures else self._camera.stack))
        stacked = np.concatenate(self._pictures, axis=2)
        return stacked if self._camera.channels_last else stacked.transpose(2, 0, 1).copy()

    def render(self) -> Any:
        """A picture for a video."""
        return self._draw(240, 320)

    @property
    def dt(self) -> float:
        """Seconds in one frame."""
        return float(self._simulator.control_timestep())

    def _draw(self, height: int, width: int) -> Pixels:
        try:
            picture: Pixels = self._simulator.physics.render(height, width, self._camera_id)
        except Exception as error:
            raise no_renderer(error) from error
        return picture

    def close(self) -> None:
        """Free the physics and its drawing context."""
        self._simulator.physics.free()
