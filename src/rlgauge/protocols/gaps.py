"""What a protocol leaves open: why each gap matters, and what rlgauge chooses to fill it."""

from dataclasses import dataclass, replace
from typing import Any

from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.protocols.presets import NOOP_FIELDS


@dataclass(frozen=True)
class Gap:
    """A field that must have a value before an Atari episode can be played or reported."""

    field: str
    chosen: Any
    why_it_matters: str


_GAPS = (
    Gap("starts", "noop", "From one fixed start, an agent can memorise a single game."),
    Gap("noop_min", 1, "Implementations start from 0, 1 or 2."),
    Gap("noop_max", 30, "It bounds the trajectories of a deterministic agent."),
    Gap("noop_unit", "frames", "30 steps are 120 frames."),
    Gap("score_counts_start", False, "Skiing pays -50 in 30 no-op frames."),
    Gap("sticky_actions", 0.0, "The emulator's own default is 0.25; papers before 2018 had none."),
    Gap("cap_frames", 108_000, "A strong agent's score grows with the time it is allowed."),
    Gap("cap_counts_start", False, "It moves the cap by the length of the start."),
    Gap("idle_cap_frames", 0, "It ends the episodes of a stuck agent."),
    Gap("action_set", "minimal", "It changes what an index means, and what a random action does."),
    Gap("action_repeat", 4, "It sets the reaction time, and converts steps to frames."),
    Gap("epsilon", 0.0, "Random actions cost a precise agent points, and free a stuck one."),
    Gap("life_loss", "ignored", "Ending at the first lost life scores a fraction of the game."),
    Gap("press_fire", "never", "Breakout never serves until FIRE is pressed."),
    Gap("repair_rollover", True, "A counter that wraps round takes a million off the score."),
    Gap("frame_pooling", "max", "Some objects are drawn only on every other frame."),
    Gap("pipeline", "dopamine", "An agent needs the preprocessing that it was trained with."),
    Gap("episodes", 30, "Without it, no standard error can be worked out."),
    Gap("reported", "final", "The best of many snapshots is partly luck."),
)
_MOST_NOOPS = 18_000
_START_FIELDS = ("score_counts_start", "cap_counts_start")


def gaps_of(protocol: Protocol) -> list[Gap]:
    """The fields that the protocol needs and does not state."""
    starts = protocol.starts or "noop"
    moot = [
        *(NOOP_FIELDS if starts != "noop" else ()),
        *(_START_FIELDS if starts == "none" else ()),
        *(["episodes"] if protocol.evaluation_frames else ()),
    ]
    # A choice must not contradict the stated end of the same range.
    fitted = {
        "noop_min": min(1, 1 if protocol.noop_max is None else protocol.noop_max),
        "noop_max": max(30, protocol.noop_min or 0),
        "action_repeat": min(4, protocol.action_repeat_max or 4),
    }
    return [
        replace(gap, chosen=fitted.get(gap.field, gap.chosen))
        for gap in _GAPS
        if getattr(protocol, gap.field) is None and gap.field not in moot
    ]


def settle(protocol: Protocol) -> Protocol:
    """The protocol with every gap filled. A field that could have no effect is an error."""
    settled = replace(protocol, **{gap.field: gap.chosen for gap in gaps_of(protocol)})
    needless = {
        **dict.fromkeys(NOOP_FIELDS, (settled.starts != "noop", "without starts=noop")),
        "start_set": (settled.starts != "human", "without starts=human"),
        "evaluation_frames": (settled.episodes is not None, "beside episodes"),
        "env_version": (True, "on Atari games"),
        "observation": (settled.observation == "states", "on Atari games (see pipeline=ram)"),
    }
    for name, (has_no_effect, when) in needless.items():
        if has_no_effect and getattr(settled, name) is not None:
            raise InputError(f"{name} has no effect {when}", "Leave it out.", protocol.name)
    if (settled.noop_max or 0) > _MOST_NOOPS:
        raise InputError(
            f"noop_max may be {_MOST_NOOPS:,} at most", "Papers use 30.", protocol.name
        )
    return settled


def show_value(value: Any) -> str:
    """A field's value as it is typed inline."""
    if value is None:
        return "unstated"
    if isinstance(value, tuple):
        return "+".join(f"{game}:{frames}" for game, frames in value) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)
