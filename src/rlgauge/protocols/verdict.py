"""Whether scores under two protocols are comparable. Every command asks here."""

from collections.abc import Sequence
from typing import Any

from rlgauge.model.protocol import FIELD_KINDS, Comparable, Difference, Protocol, Verdict

SCORE_MOVING_FIELDS = frozenset(
    {
        *("starts", "start_set", "noop_max", "sticky_actions", "cap_frames", "idle_cap_frames"),
        *("action_set", "action_repeat", "action_repeat_max", "action_repeat_by_game"),
        *("life_loss", "press_fire", "game_mode", "difficulty", "env_version", "observation"),
    }
)
"""Fields that change the task. Epsilon, preprocessing and training are the agent's own choice."""


def judge(ours: Protocol, theirs: Protocol, deciding: Sequence[str] = ()) -> Verdict:
    """`no` for any stated difference that moves scores; `yes` needs both to state `deciding`.

    Args:
        ours: One protocol.
        theirs: The other. The verdict is the same either way round.
        deciding: The suite's deciding fields. With none, the verdict is never `yes`.
    """
    left, right = _implied(ours), _implied(theirs)
    if ours.starts == theirs.starts == "human":
        deciding = [*deciding, "start_set"]
    differing = [
        Difference(name, left[name], right[name])
        for name in FIELD_KINDS
        if name in left and name in right and left[name] != right[name]
    ]
    decisive = tuple(item for item in differing if item.field in deciding or _moves_scores(item))
    unstated = tuple(name for name in deciding if name not in left or name not in right)
    comparable: Comparable = "no" if decisive else "unknown" if unstated or not deciding else "yes"
    others = tuple(item for item in differing if item not in decisive)
    return Verdict(comparable, decisive, unstated, others)


def _implied(protocol: Protocol) -> dict[str, Any]:
    """The stated fields, and those that are only ever stated as exceptions."""
    usual: dict[str, Any] = {"game_mode": "default", "difficulty": 0}
    if protocol.action_repeat:
        usual |= {"action_repeat_max": "fixed", "action_repeat_by_game": "none"}
    stated = protocol.stated()
    if protocol.action_repeat_max == protocol.action_repeat:
        stated.pop("action_repeat_max", None)
    return usual | {name: value for name, value in stated.items() if value != ()}


def _moves_scores(difference: Difference) -> bool:
    if difference.field == "noop_max":
        # Implementations of "30 no-ops" end at 29, 30 or 31.
        return abs(int(str(difference.ours)) - int(str(difference.theirs))) > 2
    return difference.field in SCORE_MOVING_FIELDS
