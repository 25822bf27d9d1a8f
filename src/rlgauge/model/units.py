"""What x counts. The unit of account is the frame: one step of the simulator."""

from dataclasses import dataclass, field
from enum import StrEnum

from rlgauge.model.errors import UnknownNameError
from rlgauge.model.text import name_key


class Unit(StrEnum):
    """The unit of a curve's x. It is never guessed: an unknown one stays `AS_LOGGED`."""

    FRAMES = "frames"
    AGENT_STEPS = "agent-steps"
    EPISODES = "episodes"
    SECONDS = "seconds"
    UPDATES = "updates"  # of the gradient
    TOKENS = "tokens"
    NONE = "no unit"  # a final score whose budget is not stated; its x is 0
    AS_LOGGED = "steps as logged"
    TIME = "time as logged"  # hours or minutes: not a count of samples at all

    @property
    def noun(self) -> str:
        """The unit as a sentence names it."""
        return self.value.replace("-", " ")


COSTS = (Unit.SECONDS, Unit.UPDATES, Unit.TOKENS)
"""What x can count in place of samples."""


@dataclass(frozen=True)
class Axis:
    """What x counts. Two unknown counters are the same only if their fields are."""

    unit: Unit
    counter: str | None = field(default=None, compare=False)
    _key: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # Step, step and steps are one counter.
        object.__setattr__(self, "_key", name_key(self.counter or "").removesuffix("s"))

    @property
    def noun(self) -> str:
        """The axis as a sentence names it."""
        return f"{self.unit.noun} in {self.counter!r}" if self.counter else self.unit.noun


def parse_unit(typed: str) -> Unit:
    """Read the value of `--unit`."""
    stated = (Unit.FRAMES, Unit.AGENT_STEPS, Unit.EPISODES, *COSTS)
    name = typed.strip().lower().replace("_", "-").replace(" ", "-")
    if name not in stated:
        raise UnknownNameError("unit", typed, [unit.value for unit in stated])
    return Unit(name)
