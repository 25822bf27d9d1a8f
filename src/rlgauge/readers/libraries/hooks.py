"""What a description cannot say as data."""

import math

import numpy as np

from rlgauge.model.diagnostics import choice
from rlgauge.model.units import Unit
from rlgauge.readers.library import Counter, matching
from rlgauge.readers.log import Log
from rlgauge.readers.trace import Trace

RSL_RL_SPEED = ("Perf/total_fps", "Perf/collection?time", "Perf/learning_time")
_FLOAT32 = 3e-7


def agent_steps(*fields: str) -> tuple[Counter, ...]:
    """Counters of agent steps, best first."""
    return tuple(Counter(field, Unit.AGENT_STEPS) for field in fields)


def seconds(field: str, summed: bool = False) -> Counter:
    """The counter of training time."""
    return Counter(field, Unit.SECONDS, summed=summed)


def drqv2(trace: Trace, log: Log) -> None:
    """It logs both frames and steps, and only its training log has a buffer's size."""
    frames, steps = (log[name].values for name in log.fields if name.lower() in ("frame", "step"))
    if len(frames) == len(steps):
        ratios = np.unique((np.maximum(frames, steps) / np.minimum(frames, steps))[steps > 0])
        if len(ratios) == 1 and ratios[0].is_integer():
            trace.action_repeat = int(ratios[0])
    if trace.returns == "unknown":
        trace.returns = "training" if {"buffer_size", "fps"} & {*log.fields} else "evaluation"
    trace.per_episode = trace.returns == "training"


def sample_factory(trace: Trace, log: Log) -> None:
    """Its step counts frames, unless a setting says otherwise."""
    skip = log.config.get("env_frameskip", "")
    if skip.isdecimal() and int(skip):
        trace.action_repeat = int(skip)
    if (
        log.config.get("summaries_use_frameskip", "").lower() == "false"
        and trace.unit == Unit.FRAMES
    ):
        trace.unit = Unit.AGENT_STEPS


def rsl_rl(trace: Trace, log: Log) -> None:
    """With no config, its speed and its times still state the samples in an iteration."""
    names = [name for glob in RSL_RL_SPEED for name in matching(glob, log.fields)]
    if trace.unit != Unit.AS_LOGGED or len({len(log[name].values) for name in names}) != 1:
        return
    if len(names) != len(RSL_RL_SPEED) or not len(log[names[0]].values):
        return
    speed, collection, learning = (log[name].values for name in names)
    # The speed is rounded down, and all three are stored in single precision.
    least = np.max(speed * (collection + learning)) * (1 - _FLOAT32)
    most = np.min((speed + 1) * (collection + learning)) * (1 + _FLOAT32)
    if 0 < least <= most and math.ceil(least) == math.floor(most):
        trace.factor, trace.offset, trace.unit = math.ceil(least), 1, Unit.AGENT_STEPS
        trace.diagnostics = tuple(item for item in trace.diagnostics if item.code != "not-samples")
        text = f"an iteration is {trace.factor:,} agent steps, by its logged speed and time"
        trace.say(choice("counter-factor", text))


def mava(trace: Trace, log: Log) -> None:
    """Evaluations are logged under their number, and each has its count of steps elsewhere."""
    if trace.y_field.startswith("evaluator") and "misc/timestep" in log.fields:
        counts = log["misc/timestep"].values
        if trace.x.max() < len(counts) and trace.unit == Unit.AS_LOGGED:
            trace.x, trace.x_field = counts[trace.x.astype(int)], "misc/timestep"
            trace.unit = Unit.AGENT_STEPS


def rlkit(trace: Trace, log: Log) -> None:
    """Offline forks still log the steps of exploration, which then never move."""
    if len(trace.x) > 1 and not np.ptp(trace.x) and "Epoch" in log.fields:
        epochs = log["Epoch"].values
        if len(epochs) == len(trace.x):
            trace.say(choice("counter", f"x is 'Epoch', since {trace.x_field!r} never moves"))
            trace.x, trace.x_field, trace.unit = epochs, "Epoch", Unit.AS_LOGGED
            trace.interactions = False
