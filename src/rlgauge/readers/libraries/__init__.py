"""What each library logs. The first whose marks a log bears describes it."""

import numpy as np

from rlgauge.model.units import Unit
from rlgauge.readers.library import STEP, Counter, Library, Return
from rlgauge.readers.log import Log
from rlgauge.readers.trace import Trace


def _agent_steps(*fields: str) -> tuple[Counter, ...]:
    return tuple(Counter(field, Unit.AGENT_STEPS) for field in fields)


def _drqv2(trace: Trace, log: Log) -> None:
    """It logs both frames and steps, and only its training log has a buffer's size."""
    frames, steps = (log[name].values for name in log.fields if name.lower() in ("frame", "step"))
    if len(frames) == len(steps):
        ratios = np.unique((np.maximum(frames, steps) / np.minimum(frames, steps))[steps > 0])
        if len(ratios) == 1 and ratios[0].is_integer():
            trace.action_repeat = int(ratios[0])
    if trace.returns == "unknown":
        trace.returns = "training" if {"buffer_size", "fps"} & {*log.fields} else "evaluation"
    trace.per_episode = trace.returns == "training"


LIBRARIES = (
    Library(
        "Stable-Baselines3",
        marks=("time/total_timesteps", "rollout/ep_rew_mean", "eval/mean_reward"),
        returns=(
            Return("eval/mean_reward", "evaluation"),
            Return("rollout/ep_rew_mean", "training", episodes=100),
        ),
        counters=_agent_steps("time/total_timesteps", STEP),
    ),
    Library(
        "CleanRL",
        marks=("charts/episodic_return",),
        returns=(Return("charts/episodic_return", "training", episodes=1),),
        counters=_agent_steps("global_step", STEP),
    ),
    Library(
        "Tianshou",
        marks=("test/env_step", "train/env_step"),
        returns=(
            Return("test/reward", "evaluation"),
            Return("test/returns_stat/mean", "evaluation"),
        ),
        counters=_agent_steps(STEP),
    ),
    Library(
        "Spinning Up",
        marks=("AverageEpRet",),
        returns=(Return("AverageTestEpRet", "evaluation"), Return("AverageEpRet", "training")),
        counters=_agent_steps("TotalEnvInteracts", "Time Steps"),
    ),
    Library(
        "RLlib",
        marks=(
            "training_iteration & *num_env_steps_sampled_lifetime",
            "training_iteration & timesteps_total",
            "ray/tune/*",
        ),
        returns=(
            Return("*evaluation/env_runners/episode_return_mean", "evaluation"),
            Return("*evaluation/episode_reward_mean", "evaluation"),
            Return("*env_runners/episode_return_mean", "training", episodes=100),
            Return("episode_reward_mean", "training", episodes=100),
            Return("ray/tune/episode_reward_mean", "training", episodes=100),
        ),
        counters=_agent_steps("*num_env_steps_sampled_lifetime", "timesteps_total", STEP),
    ),
    Library(
        "DrQ-v2",
        marks=("frame & step & episode & episode_reward",),
        returns=(Return("episode_reward"),),
        counters=(Counter("frame", Unit.FRAMES), Counter("step", Unit.AGENT_STEPS)),
        hook=_drqv2,
    ),
    # Its logger multiplies steps by the action repeat.
    Library(
        "Dreamer",
        marks=("step & episode/score",),
        counters=(Counter("step", Unit.FRAMES),),
    ),
)
