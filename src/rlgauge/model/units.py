"""What x counts. The unit of account is the frame: one step of the simulator."""

from dataclasses import dataclass
from enum import StrEnum

from rlgauge.model.errors import UnknownNameError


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


@dataclass(frozen=True)
class Axis:
    """What x counts. Two unknown counters are the same only if their fields are."""

    unit: Unit
    counter: str | None = None

    @property
    def noun(self) -> str:
        """The axis as a sentence names it."""
        return f"{self.unit.noun} in {self.counter!r}" if self.counter else self.unit.noun


def parse_unit(typed: str) -> Unit:
    """Read the value of `--unit`."""
    stated = (Unit.FRAMES, Unit.AGENT_STEPS, Unit.EPISODES)
    name = typed.strip().lower().replace("_", "-").replace(" ", "-")
    if name not in stated:
        raise UnknownNameError("unit", typed, [unit.value for unit in stated])
    return Unit(name)
