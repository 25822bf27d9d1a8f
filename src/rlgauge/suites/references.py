"""Reference scores, and normalisation against them."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.protocol import Protocol
from rlgauge.suites.tasks import FAMILY_TASKS

DEFAULT_REFERENCE = "noop-30min"
UNSTATED_REFERENCE = "unstated"  # a score in percent whose source does not name its table
WORLD_RECORDS = "world-records"
_DMC_MAXIMUM = "dmc-1000"
_FIVE_MINUTES_FRAMES = 18_000
_SABER_CAP_FRAMES = 21_600_000


@dataclass(frozen=True, eq=False)
class Reference:
    """A named table of each game's random score and the human score that counts as 100%."""

    name: str
    description: str
    source: str
    scores: Mapping[str, tuple[float, float]]

    def normalise(self, game: str, raw: Floats) -> Floats:
        """Percent of the way from random to human."""
        return 100 * self.fraction(game, raw)

    def fraction(self, game: str, raw: Floats) -> Floats:
        """0 for random play and 1 for the human.

        Where random play beats the human (Video Pinball with human starts), the gap's absolute
        value is used, as in the Double DQN paper, so that a higher score is still better.
        """
        if game not in self.scores:
            raise InputError(
                f"the {self.name} table has no reference score for {game}",
                "Leave the game out, or choose another --reference.",
            )
        random, human = self.scores[game]
        return (raw - random) / abs(human - random)


@cache
def reference_tables() -> dict[str, Reference]:
    """Every bundled table, by name."""
    tables = tomllib.loads((files(__package__) / "references.toml").read_text(encoding="utf-8"))
    found: dict[str, Reference] = {}
    for name, table in tables.items():
        scores = dict(found[table["base"]].scores) if "base" in table else {}
        scores |= {game: (random, human) for game, (random, human) in table["scores"].items()}
        found[name] = Reference(name, table["description"], table["source"], scores)
    found[_DMC_MAXIMUM] = Reference(
        _DMC_MAXIMUM,
        "Control Suite tasks, from 0 to the most that an episode can pay",
        "Every task pays at most 1 for each of 1,000 steps",
        dict.fromkeys(FAMILY_TASKS["dmc"], (0.0, 1000.0)),
    )
    return found


def choose_reference(name: str | None, protocol: Protocol | None = None) -> Reference:
    """The named table; else the one measured under `protocol`; else the default."""
    tables = reference_tables()
    if name is not None:
        if name.lower() not in tables:
            raise UnknownNameError("reference table", name, tables)
        return tables[name.lower()]
    if protocol and protocol.starts == "human":
        return tables["human-starts"]
    if protocol and protocol.starts == "noop" and protocol.cap_frames == _FIVE_MINUTES_FRAMES:
        return tables["nature-2015"]
    if protocol and protocol.cap_frames == _SABER_CAP_FRAMES:
        return tables[WORLD_RECORDS]
    return tables[DEFAULT_REFERENCE]


def top_name(table: str | None) -> str:
    """What 100% stands for in the named table."""
    return {WORLD_RECORDS: "world record", _DMC_MAXIMUM: "maximum"}.get(table or "", "human")
