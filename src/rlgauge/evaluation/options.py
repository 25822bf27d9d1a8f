"""What a user can say about how an agent is run."""

from dataclasses import dataclass

from rlgauge.model.options import declare


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    """The options of every command that runs an agent."""

    pipeline: str | None = declare(
        "The agent's preprocessing: lua, dqn-zoo, dopamine, gymnasium, sb3, spr, saber, raw or ram."
    )
    sample_actions: bool = declare(
        "Draw a model's actions from its policy, and do not take the likeliest.", kind="switch"
    )
    scale_pixels: bool = declare(
        "Give an ONNX model pixels from 0 to 1, and not to 255.", kind="switch"
    )
    vec_normalize: str | None = declare(
        "A Stable-Baselines3 model's VecNormalize file, or none. By default, the one beside it."
    )
    trust_model: bool = declare(
        "Let a Stable-Baselines3 file run its own code, as a custom network needs.", kind="switch"
    )
