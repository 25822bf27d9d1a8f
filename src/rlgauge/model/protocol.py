"""How a result was measured, and whether two results were measured alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args, get_origin

from rlgauge.model.errors import InputError, UnknownNameError

Comparable = Literal["yes", "no", "unknown"]
Pipeline = Literal["lua", "dqn-zoo", "dopamine", "gymnasium", "sb3", "spr", "saber", "raw", "ram"]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The conditions of a measurement. A field left at None is unstated, and equals nothing.

    Attributes:
        name: A label, such as a preset's name. It takes no part in a comparison.
        starts: How an episode begins: a plain reset (`none`), random no-ops, or human starts.
        start_set: Which recorded starts were used.
        sticky_actions: The chance, each frame, that the previous action is repeated.
        cap_frames: The longest episode; 0 for no cap.
        action_set: The game's `minimal` actions, or all 18 (`full`).
        action_repeat: Frames per agent step.
        epsilon: The chance of a random action during evaluation.
        env_version: The environment's version, such as `v4`.
        observation: Whether the agent sees `pixels` or `states`.
        game_mode: An Atari game's variant, stated only if it is not the default one.
        difficulty: An Atari game's difficulty switch, stated only if it is not 0.
        noop_min: The fewest no-ops at the start.
        noop_max: The most no-ops at the start.
        noop_unit: Whether a no-op lasts one frame or one agent step.
        cap_counts_start: Whether no-ops, or a human's frames, count towards the cap.
        score_counts_start: Whether points scored during the start count.
        idle_cap_frames: Frames in a row without reward that end an episode; 0 for no limit.
        action_repeat_max: If above `action_repeat`, each step's length is drawn between the two.
        action_repeat_by_game: Exceptions to `action_repeat`, as (game, frames) pairs.
        random_action_repeat: Frames per step of the random baseline.
        life_loss: Whether losing a life ends an evaluation episode.
        press_fire: When FIRE is pressed for the agent: `never`, each `episode`, or each `life`.
        repair_rollover: Whether a score counter that wraps round is corrected.
        frame_pooling: How a step's last two frames are merged against flicker.
        pipeline: Whose preprocessing turns screens into observations.
        episodes: Episodes behind each score.
        evaluation_frames: Without `episodes`: whole episodes are played until this many frames.
        reported: What the published number is: the `final` agent's score, the `best-snapshot`'s,
            scores from `training` episodes, or a `curve`.
        training_rewards: What the learner is paid. Reported scores are always the game's own.
        training_life_loss: Whether losing a life ends a training episode.
    """

    name: str | None = field(default=None, compare=False)
    starts: Literal["none", "noop", "human"] | None = None
    start_set: str | None = None
    sticky_actions: float | None = None
    cap_frames: int | None = None
    action_set: Literal["minimal", "full"] | None = None
    action_repeat: int | None = None
    epsilon: float | None = None
    env_version: str | None = None
    observation: Literal["pixels", "states"] | None = None
    game_mode: int | None = None
    difficulty: int | None = None
    noop_min: int | None = None
    noop_max: int | None = None
    noop_unit: Literal["frames", "steps"] | None = None
    cap_counts_start: bool | None = None
    score_counts_start: bool | None = None
    idle_cap_frames: int | None = None
    action_repeat_max: int | None = None
    action_repeat_by_game: tuple[tuple[str, int], ...] | None = None
    random_action_repeat: int | None = None
    life_loss: Literal["ignored", "terminal"] | None = None
    press_fire: Literal["never", "episode", "life"] | None = None
    repair_rollover: bool | None = None
    frame_pooling: Literal["none", "max", "average"] | None = None
    pipeline: Pipeline | None = None
    episodes: int | None = None
    evaluation_frames: int | None = None
    reported: Literal["final", "best-snapshot", "training", "curve"] | None = None
    training_rewards: Literal["clipped", "log", "raw"] | None = None
    training_life_loss: Literal["ignored", "terminal"] | None = None

    def __post_init__(self) -> None:
        if self.action_repeat_by_game is not None:
            object.__setattr__(self, "action_repeat_by_game", _pairs(self.action_repeat_by_game))
        for name, value in vars(self).items():
            if value is not None:
                _check_field(name, value, FIELD_KINDS.get(name, str))
        for lower, upper in (("noop_min", "noop_max"), ("action_repeat", "action_repeat_max")):
            low, high = getattr(self, lower), getattr(self, upper)
            if low is not None and high is not None and low > high:
                raise InputError(f"{lower} ({low}) is above {upper} ({high})", "Change one.")

    def __repr__(self) -> str:
        shown = ({"name": self.name} if self.name else {}) | self.stated()
        return f"Protocol({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def stated(self) -> dict[str, Any]:
        """The fields that have a value, without the name."""
        return {name: value for name in FIELD_KINDS if (value := getattr(self, name)) is not None}


FIELD_KINDS: dict[str, Any] = {
    spec.name: get_args(spec.type)[0] for spec in fields(Protocol) if spec.compare
}
"""The type of each field but the name."""

SAMPLE_FIELDS = ("episodes", "evaluation_frames")
"""The two ways to say how much is played for one score."""


def _pairs(given: Any) -> tuple[tuple[str, int], ...]:
    """A table or a list of pairs, in the one form that hashes and compares."""
    try:
        table = dict(given)
    except (TypeError, ValueError):
        remedy = "Give a table such as {space_invaders = 3}."
        raise InputError(f"action_repeat_by_game cannot be {given!r}", remedy) from None
    for game, frames in table.items():
        _check_field(f"action_repeat of {game}", frames, int)
    return tuple(sorted((str(game), frames) for game, frames in table.items()))


def _check_field(name: str, value: object, kind: Any) -> None:
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise UnknownNameError(f"value of {name}", str(value), map(str, get_args(kind)))
        return
    allowed = (int, float) if kind is float else get_origin(kind) or kind
    if not isinstance(value, allowed) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{name} cannot be {value!r}", f"Give a value of type {kind.__name__}.")
    if kind is float and isinstance(value, int | float) and not 0 <= value <= 1:
        raise InputError(f"{name} cannot be {value!r}", "Give a probability from 0 to 1.")
    least = 1 if "action_repeat" in name or name in ("episodes", "evaluation_frames") else 0
    if kind is int and isinstance(value, int) and value < least:
        raise InputError(f"{name} cannot be {value!r}", f"Give a whole number from {least} up.")


@dataclass(frozen=True)
class Difference:
    """One field on which two protocols both speak, and disagree."""

    field: str
    ours: object
    theirs: object

    def __str__(self) -> str:
        return f"{self.field} ({self.ours} against {self.theirs})"


@dataclass(frozen=True)
class Verdict:
    """Whether two results are comparable.

    Attributes:
        comparable: `no` if a field that moves scores differs; else `unknown` if a deciding one
            is unstated.
        differences: The fields that differ and move scores.
        unstated: The deciding fields that either side leaves open.
        other_differences: Fields that differ but do not decide.
    """

    comparable: Comparable
    differences: tuple[Difference, ...]
    unstated: tuple[str, ...]
    other_differences: tuple[Difference, ...]


def filled(protocol: Protocol, other: Protocol) -> Protocol:
    """The protocol, with its unstated fields taken from `other`."""
    return Protocol(name=protocol.name or other.name, **(other.stated() | protocol.stated()))


def common_protocol(protocols: Iterable[Protocol]) -> Protocol:
    """What several protocols all state alike; everything else is unstated."""
    first, *rest = distinct = list(dict.fromkeys(protocols)) or [Protocol()]
    shared = {
        name: value
        for name, value in first.stated().items()
        if all(getattr(other, name) == value for other in rest)
    }
    return Protocol(name=first.name if len(distinct) == 1 else None, **shared)
