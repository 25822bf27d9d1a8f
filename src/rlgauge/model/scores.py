"""Final scores: what is left of an experiment in a paper's table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from rlgauge.model.curves import Curve, Floats, Spread
from rlgauge.model.protocol import Protocol


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """One algorithm's final scores.

    Attributes:
        algorithm: Its name in results, such as `DQN@Nature`.
        runs: For each task, a finite score per run, or the one number that a table prints.
        spreads: For tasks with one number, the deviation that came with it.
        reference: The table behind scores that are already normalised, in percent.
        called_normalised: The column's name says that it is normalised, but not to what.
        frames: The training budget, where known.
        curves: The learning curves that the scores were taken from.
        citation: For a published result, where its numbers come from.
        origin: The file, for messages.
    """

    algorithm: str
    runs: Mapping[str, Floats]
    spreads: Mapping[str, Spread] = field(default_factory=dict)
    protocol: Protocol = field(default_factory=Protocol)
    benchmark: str | None = None
    reference: str | None = None
    called_normalised: bool = False
    frames: float | None = None
    curves: Sequence[Curve] = ()
    citation: str | None = None
    origin: str | None = None

    def on(self, tasks: Iterable[str]) -> Self:
        """The scores on those of these tasks that it has."""
        kept = set(tasks)
        return replace(
            self,
            runs={task: runs for task, runs in self.runs.items() if task in kept},
            spreads={task: spread for task, spread in self.spreads.items() if task in kept},
            curves=[curve for curve in self.curves if curve.task in kept],
        )


def label_of(algorithm: str, paper: str | None, starts: str | None = None) -> str:
    """`DQN@Gorila:human`: an algorithm as one paper prints it.

    No-op starts go unmarked, and so does a paper that is named after the algorithm.
    """
    printed_in = f"@{paper}" if paper and paper != algorithm else ""
    return algorithm + printed_in + (":human" if starts == "human" else "")


def split_label(label: str) -> tuple[str, str | None, str | None]:
    """The algorithm, paper and starts that a label names."""
    rest, _, starts = label.rpartition(":")
    if not rest or starts.strip().lower() not in ("human", "noop"):
        rest, starts = label, ""
    algorithm, _, paper = rest.partition("@")
    return algorithm.strip(), paper.strip() or None, starts.strip().lower() or None
