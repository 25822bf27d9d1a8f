"""What the audit reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rlgauge.model.text import format_number

CHECKS = ("drivers", "subset", "reference", "kinds", "baseline", "snapshot", "spread", "protocol")
AGGREGATE_WORDS = {
    "median": "median",
    "mean": "mean",
    "iqm": "IQM",
    "optimality-gap": "optimality gap",
}
NOTABLE = 0.1
"""A result that moves by this share of itself is flagged."""


@dataclass(frozen=True)
class Finding:
    """One result of one check.

    Attributes:
        weight: How much it matters among the findings of its check; flagged from `NOTABLE` up.
        facts: The numbers in the text, unrounded.
        against: The other algorithm, if it concerns a pair.
    """

    check: str
    algorithm: str
    text: str
    weight: float
    facts: Mapping[str, object] = field(default_factory=dict)
    against: str | None = None

    @property
    def flagged(self) -> bool:
        """Whether a reviewer should ask about it."""
        return bool(self.weight >= NOTABLE)


def score_text(value: float) -> str:
    """A score as papers print it: to one decimal, unless it is tiny or huge."""
    if 1 <= abs(value) < 10_000 or abs(value) < 1e-9:
        return f"{value:z,.1f}"
    return format_number(value, 2)


def moved(*values: float) -> float:
    """The range of these values, as a share of the largest."""
    largest = max(map(abs, values))
    return (max(values) - min(values)) / largest if largest > 1e-9 else 0.0
