"""What one source holds, number by number."""

from dataclasses import dataclass, field

from rlgauge.model.curves import Spread
from rlgauge.readers.table import Table


@dataclass(frozen=True, slots=True)
class Item:
    """One score. NaN marks a missing one.

    Attributes:
        algorithm: None if the source does not name it.
        task: As written.
        run: None if the source does not tell runs apart.
        place: The file and line, for messages.
    """

    algorithm: str | None
    task: str
    run: str | None
    score: float
    place: str
    spread: Spread | None = None
    starts: str | None = None
    called_normalised: bool = False


@dataclass
class Found:
    """The scores in one file, frame or mapping.

    Attributes:
        has_seeds: Runs carry the source's own labels, not just their position.
        other_labels: Unused columns that look as if they tell experiments apart.
        own_reference: Random and human scores that a table prints beside the algorithms.
    """

    name: str
    items: list[Item] = field(default_factory=list)
    has_seeds: bool = False
    other_labels: list[str] = field(default_factory=list)
    own_reference: dict[str, tuple[float, float]] = field(default_factory=dict)
    sha256: str = ""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_warnings_of(self, table: Table) -> None:
        """Pass on what decoding had to say, such as that the file is cut short."""
        self.warnings += [f"{table.name}: {text}." for text in table.warnings]
