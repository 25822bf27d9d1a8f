"""What an environment is: its task, its protocol, and whether its frames can be seen."""

from dataclasses import dataclass, field
from typing import Any

from rlgauge.protocols.detect import detect_protocol
from rlgauge.storage.meter.stream import plain_json
from rlgauge.training.frame_counters import find_control_simulator, sees_frames
from rlgauge.training.method_hooks import layers

# These differ between the runs of one experiment, or between the parts of one vector.
_INCIDENTAL = ("render_mode", "seed", "random", "num_envs", "num_threads", "batch_size")


@dataclass(frozen=True, kw_only=True)
class EnvInfo:
    """Plain data, so that a worker process can send it.

    Attributes:
        task: None if the environment does not say.
        doubts: What could not be found out.
    """

    task: str | None
    sees_frames: bool
    protocol: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)
    wrappers: list[str] = field(default_factory=list)
    doubts: tuple[str, ...] = ()


def env_info(env: Any) -> EnvInfo:
    """Look at a Gymnasium environment and its wrappers."""
    base = env.unwrapped
    doubts: tuple[str, ...] = ()
    try:
        protocol = detect_protocol(env).stated()
    except Exception as error:
        protocol, doubts = {}, (f"the protocol could not be detected ({error}).",)
    # One class serves every Atari game, and one adapter every Control Suite task.
    generic = "ale" in vars(base) or find_control_simulator(base) is not None
    unregistered = (
        vars(base).get("_game", vars(base).get("game")) if generic else type(base).__name__
    )
    return EnvInfo(
        task=base.spec.id if base.spec else unregistered,
        sees_frames=sees_frames(env),
        protocol=plain_json(protocol),
        arguments=stated_arguments(base.spec),
        wrappers=[type(layer).__name__ for layer in layers(env)[:-1]],
        doubts=doubts,
    )


def stated_arguments(spec: Any) -> dict[str, Any]:
    """The arguments of `gymnasium.make` that change the task."""
    return _without_incidental(plain_json(spec.kwargs)) if spec else {}


def _without_incidental(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_incidental(value) if isinstance(value, dict) else value
        for name, value in arguments.items()
        if name not in _INCIDENTAL
    }
