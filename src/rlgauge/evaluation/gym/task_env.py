"""Gymnasium environments, MuJoCo and the DeepMind Control Suite."""

import hashlib
import warnings
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.evaluation.agents import Parcel, describe_failure, find_named
from rlgauge.evaluation.task_env import (
    Agent,
    Briefing,
    Needs,
    Outcome,
    Playing,
    TaskEnv,
    Viewer,
    derive_seed,
)
from rlgauge.model.diagnostics import Diagnostic, choice
from rlgauge.model.errors import InputError, RlgaugeError, UnknownNameError, require_extra
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol, filled
from rlgauge.model.text import counted, listing
from rlgauge.protocols.detect import detect_protocol
from rlgauge.suites.atari import ATARI
from rlgauge.suites.tasks import parse_task

DEFAULT_EPISODES = 10
ENDLESS_CAP_FRAMES = 100_000
_FIELDS = frozenset(
    (
        *("observation", "action_repeat", "cap_frames", "epsilon", "env_version"),
        *("episodes", "evaluation_frames", "reported"),
    )
)


@dataclass(frozen=True, kw_only=True)
class GymTaskEnv(TaskEnv):
    """Each episode gets a new environment, so nothing can leak from one into the next.

    Attributes:
        spec: Gymnasium's specification, which a worker may not have registered; None for a task
            of the Control Suite.
        module: The user's module that defines the environment, if any, found from `folder`.
        camera: What a Control Suite agent sees, if pixels.
    """

    spec: Parcel | None = None
    module: str = ""
    folder: str = ""
    camera: Any = None

    def make(self, seed: int = 0, *, video: bool = False) -> Any:
        """The environment, without a time limit: `play` applies the protocol's."""
        import gymnasium

        from rlgauge.evaluation.gym import control

        if self.spec is None:
            return control.ControlEnv(self.task, self.camera, seed)
        _import_module(self.module, self.folder)
        if video:
            control.choose_renderer()
        spec = replace(self.spec.open(), max_episode_steps=None)
        quiet = control.quiet_model_loading if _is_mujoco(spec) else nullcontext
        with warnings.catch_warnings(), quiet():
            # Old versions are asked for on purpose: published scores belong to them.
            warnings.simplefilter("ignore", DeprecationWarning)
            drawn: dict[str, Any] = {"render_mode": "rgb_array"} if video else {}
            return gymnasium.make(spec, disable_env_checker=True, **drawn)

    def play(self, agent: Agent, episode: int, seed: int, viewer: Viewer | None = None) -> Playing:
        """Play one episode."""
        start = derive_seed(seed, "start")
        with closing(self.make(start, video=viewer is not None)) as env:
            return (yield from self._play(env, agent, seed, start, viewer))

    def _play(
        self, env: Any, agent: Agent, seed: int, start: int, viewer: Viewer | None
    ) -> Playing:
        from gymnasium import spaces

        from rlgauge.evaluation.gym.actions import checked_action, idle_action

        space, builtin = env.action_space, agent.needs.builtin
        observation, _ = env.reset(seed=start)
        space.seed(derive_seed(seed, "actions"))
        chance = np.random.default_rng(derive_seed(seed, "epsilon"))
        if not builtin:
            count = int(space.n) if isinstance(space, spaces.Discrete) else None
            memory = agent.begin(
                Briefing(task=self.task, episode_seed=seed, n_actions=count, action_space=space)
            )
        trajectory = hashlib.sha256(_as_bytes(observation))
        repeat, epsilon = self.protocol.action_repeat or 1, self.protocol.epsilon
        cap = self.protocol.cap_frames or float("inf")
        action, reward, score, frames, agent_steps = idle_action(space), 0.0, 0.0, 0, 0
        terminated = truncated = False
        while not (terminated or truncated or frames >= cap):
            if not builtin:
                action = checked_action((yield memory, observation, action, reward), space)
            if builtin == "random" or (not builtin and epsilon and chance.random() < epsilon):
                action = space.sample()
            reward = 0.0
            for _ in range(int(min(repeat, cap - frames))):
                if self.spec is None:
                    gained, terminated = env.advance(action)
                else:
                    observation, gained, terminated, truncated, _ = env.step(action)
                reward, frames = reward + float(gained), frames + 1
                if terminated or truncated:
                    break
            if self.spec is None and not builtin:
                observation = env.observe()
            elif self.spec is not None:
                # With chance in the environment, the same actions are not the same episode.
                trajectory.update(_as_bytes(observation))
            score, agent_steps = score + reward, agent_steps + 1
            trajectory.update(_as_bytes(action))
            if viewer:
                viewer(_picture(env), repeat * _seconds_per_frame(env))
        return Outcome(
            score=score,
            frames=frames,
            agent_steps=agent_steps,
            ending="game-over" if terminated else "cap",
            trajectory=trajectory.hexdigest()[:16],
        )


def _is_mujoco(spec: Any) -> bool:
    return str(spec.entry_point).startswith("gymnasium.envs.mujoco")


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple):
        return b"".join(map(_as_bytes, value))
    array = np.asarray(value)
    return repr(value).encode() if array.dtype == object else array.tobytes()


def _picture(env: Any) -> Any:
    try:
        return np.asarray(env.render(), dtype=np.uint8)
    except RlgaugeError:
        raise
    except Exception as error:
        cause = f"the environment cannot draw a video: {describe_failure(error)}"
        raise InputError(cause, "Install what it draws with, or ask for no video.") from error


def _seconds_per_frame(env: Any) -> float:
    return float(getattr(env.unwrapped, "dt", None) or 1 / (env.metadata.get("render_fps") or 30))


def _import_module(module: str, folder: str) -> None:
    if module:
        find_named(f"{module}:__name__", folder)


def make_gym_env(env_id: str, protocol: Protocol, needs: Needs) -> TaskEnv:
    """Check an environment against the protocol and the agent, and fill in what is unstated."""
    require_extra("control", "Playing an environment", "gymnasium")
    from rlgauge.evaluation.gym import control

    if foreign := sorted(protocol.stated().keys() - _FIELDS):
        raise InputError(
            f"this protocol states {listing(foreign)}, which only Atari games have",
            f"Here a protocol may state: {', '.join(sorted(_FIELDS))}.",
            protocol.name,
        )
    if control.is_control_task(env_id):
        return _control_env(env_id, protocol, needs)
    return _gymnasium_env(env_id, protocol, needs)


def _control_env(env_id: str, protocol: Protocol, needs: Needs) -> TaskEnv:
    from rlgauge.evaluation.gym import control

    task = control.control_task(env_id)
    if protocol.env_version:
        raise InputError("the Control Suite has no versions", "Leave out env_version.", task)
    wants_pixels = len(needs.input_shape or ()) == 3 or needs.frame_stack
    observation = protocol.observation or parse_task(env_id).observation
    notes = []
    if observation is None:
        observation = "pixels" if wants_pixels else "states"
        notes.append(_chosen("observation", observation, f"The agent sees {observation}."))
    camera = control.camera_for(needs) if observation == "pixels" else None
    engine = f"dm_control {version('dm_control')}, mujoco {version('mujoco')}"
    if camera:
        shape = " x ".join(map(str, camera.shape))
        pictures = counted(camera.stack, "RGB picture")
        notes.append(choice("camera", f"Observations are {shape}: {pictures}."))
    if protocol.action_repeat is None and not needs.builtin:
        notes.append(_chosen("action_repeat", 1, "Actions last 1 frame, as they must in training."))
    task_env = GymTaskEnv(
        task=task, protocol=protocol, engine=engine, camera=camera, diagnostics=tuple(notes)
    )
    with closing(task_env.make()) as env:
        if camera:
            env.reset()  # finds out now whether this machine can draw
        return _completed(task_env, env, needs, Protocol(observation=observation), env.usual_cap)


def _gymnasium_env(env_id: str, protocol: Protocol, needs: Needs) -> TaskEnv:
    import gymnasium

    from rlgauge.evaluation.gym.control import CONTROL

    module, _, name = env_id.rpartition(":")
    folder = str(Path.cwd())
    try:
        _import_module(module, folder)
    except RlgaugeError:
        raise
    except Exception as error:
        raise InputError(f"cannot be imported: {describe_failure(error)}", "", module) from error
    spec = gymnasium.registry.get(name)
    if parse_task(name).family == ATARI.family or (spec and "ale_py" in str(spec.entry_point)):
        raise InputError(f"{name} is an Atari game", f"Name it with {option('games')}.")
    if spec is None:
        usable = [key for key, item in gymnasium.registry.items() if item.version is not None]
        if versions := [key for key in usable if key.rpartition("-v")[0] == name]:
            raise InputError(
                f"{name} has no version, and scores differ between versions",
                f"Choose from: {listing(versions)}.",
            )
        raise UnknownNameError("environment", name, [*usable, *CONTROL.members])
    engine = f"gymnasium {gymnasium.__version__}"
    if _is_mujoco(spec):
        require_extra("control", name, "mujoco", "imageio")
        engine += f", mujoco {version('mujoco')}"
    task_env = GymTaskEnv(
        task=spec.id,
        protocol=protocol,
        engine=engine,
        spec=Parcel(spec),
        module=module,
        folder=folder,
    )
    try:
        env = task_env.make()
    except Exception as error:
        raise InputError(f"cannot be made: {describe_failure(error)}", "", name) from error
    with closing(env):
        found = detect_protocol(env)
        fixed = Protocol(observation=found.observation, env_version=found.env_version)
        for field in ("observation", "env_version"):
            asked, real = getattr(protocol, field), getattr(fixed, field)
            if asked not in (None, real):
                raise InputError(
                    f"the protocol asks for {field} {asked}, and this environment has {real}",
                    "Name another environment, or leave the field out.",
                    name,
                )
        if not str(spec.entry_point).startswith("gymnasium."):
            text = f"One step of {name} is counted as one frame; rlgauge cannot see inside it."
            task_env = replace(task_env, diagnostics=(choice("step-as-frame", text),))
        return _completed(task_env, env, needs, fixed, spec.max_episode_steps)


def _chosen(field: str, value: object, text: str) -> Diagnostic:
    return choice(field.replace("_", "-"), text, f"Set {option('protocol', f'{field}={value}')}.")


def _completed(
    task_env: GymTaskEnv, env: Any, needs: Needs, fixed: Protocol, cap: int | None
) -> TaskEnv:
    from gymnasium import spaces

    from rlgauge.evaluation.gym.actions import idle_action

    idle_action(env.action_space)  # refuses a space that cannot be played
    protocol, notes = task_env.protocol, [*task_env.diagnostics]
    if cap is None and protocol.cap_frames is None:
        text = f"{task_env.task} has no time limit, so it ends at {ENDLESS_CAP_FRAMES:,} frames."
        notes.append(_chosen("cap_frames", ENDLESS_CAP_FRAMES, text))
    if needs.builtin == "noop" and isinstance(env.action_space, spaces.Discrete):
        text = "noop always takes the first action, which may not be idle."
        notes.append(choice("noop-action", text).about(task_env.task))
    episodes = None if protocol.evaluation_frames else DEFAULT_EPISODES
    usual = Protocol(
        name="default",
        action_repeat=1,
        epsilon=0.0,
        cap_frames=cap or ENDLESS_CAP_FRAMES,
        episodes=episodes,
    )
    return replace(
        task_env, protocol=filled(filled(protocol, fixed), usual), diagnostics=tuple(notes)
    )
