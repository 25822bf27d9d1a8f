"""`rlgauge.make_env`: a protocol as an environment to train on."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rlgauge.evaluation.atari.games import find_game
from rlgauge.evaluation.task_env import Needs
from rlgauge.model.errors import UnknownNameError, require_extra
from rlgauge.protocols.presets import ProtocolSpec, get_protocol
from rlgauge.storage.files import PathLike

if TYPE_CHECKING:
    import gymnasium


def make_env(
    game: str,
    protocol: ProtocolSpec,
    *,
    rewards: str | None = None,
    pipeline: str | None = None,
    frame_stack: int | None = None,
    starts: PathLike | None = None,
    render_mode: str | None = None,
) -> "gymnasium.Env[Any, Any]":
    """An Atari game as a Gymnasium environment, played exactly as `evaluate` plays it.

    Its `protocol` attribute shows what was chosen for each unstated field. Epsilon is left to
    the learner. Where a lost life is terminal in training, the next `reset` goes on with the game.

    Args:
        game: Such as `pong`.
        protocol: A preset's name, a TOML file or a `Protocol`.
        rewards: `clipped` to [-1, 1], `log` for sign(r) log(1 + |r|), or `raw`. By default the
            protocol's, or else raw. `info["score"]` is always the game's own.
        pipeline: The preprocessing, in place of the protocol's.
        frame_stack: Frames in an observation; by default 4, or no stack for `raw` and `ram`.
        starts: A start set, for human-start protocols.
        render_mode: `rgb_array`, or None.

    Example:
        >>> make_env("pong", "rainbow").observation_space.shape
        (4, 84, 84)
    """
    require_extra("atari", "make_env", "ale_py", "cv2", "gymnasium")
    from rlgauge.evaluation.atari.env import AtariProtocolEnv
    from rlgauge.evaluation.atari.task_env import check_starts_used, make_atari_env

    if render_mode not in (None, "rgb_array"):
        raise UnknownNameError("render_mode", str(render_mode), ["rgb_array"])
    stated = get_protocol(protocol)
    changes: dict[str, Any] = {
        "name": stated.name or "custom",
        "training_rewards": rewards or stated.training_rewards or "raw",
        "training_life_loss": stated.training_life_loss or "ignored",
    }
    needs = Needs(pipeline=pipeline, frame_stack=frame_stack)
    task_env = make_atari_env(find_game(game), replace(stated, **changes), needs, starts)
    check_starts_used([task_env.protocol], starts)
    # These belong to an agent's evaluation, which an environment knows nothing of.
    unknown: dict[str, Any] = dict.fromkeys(
        ("epsilon", "episodes", "evaluation_frames", "reported", "random_action_repeat")
    )
    task_env = replace(task_env, protocol=replace(task_env.protocol, **unknown))
    return AtariProtocolEnv(task_env, render_mode)
