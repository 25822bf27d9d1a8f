"""One algorithm's final scores, on the scale of the question."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rlgauge.analysis.scope import Scope
from rlgauge.model.curves import Curve, Floats, Over, Spread
from rlgauge.model.protocol import Protocol
from rlgauge.model.scores import PUBLISHED
from rlgauge.model.units import Axis, Unit
from rlgauge.stats.aggregates import aggregate_of, leave_one_out
from rlgauge.stats.stratified import Sample
from rlgauge.suites.benchmark import Reference

RANGE = "range of the runs"
"""The scale of tasks that have no other: from 0, or the least score if lower, to the most."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """A score for each run, in percent of `table`, or as it came if there is none.

    Attributes:
        given: Each task's runs before normalising, or the one number that a table prints.
        spreads: For tasks with one number, the deviation that came with it.
        curves: What the scores were taken from, cut at the budget.
        budgets: The x at which each task was scored, where that is known.
        given_in: The table behind scores that came normalised, in percent.
    """

    algorithm: str
    given: Mapping[str, Floats]
    protocol: Protocol
    scope: Scope
    spreads: Mapping[str, Spread] = field(default_factory=dict)
    curves: Sequence[Curve] = ()
    budgets: Mapping[str, float] = field(default_factory=dict)
    axis: Axis
    table: Reference | None = None
    given_in: str | None = None
    _cache: dict[tuple[str, bool, tuple[str, ...]], Floats] = field(
        init=False, default_factory=dict
    )

    @property
    def reference(self) -> str | None:
        """The name of the scale; None for raw scores."""
        return self.table.name if self.table else self.given_in

    @property
    def has_goal(self) -> bool:
        """Whether 100% is a level to reach, so that a score can fall short of it."""
        return self.reference not in (None, RANGE) and self.sign > 0

    @property
    def citation(self) -> str | None:
        """For a published result, where its numbers come from."""
        return next((c.origin.path for c in self.curves[:1] if c.origin.format == PUBLISHED), None)

    @property
    def is_from_runs(self) -> bool:
        """Whether each score is surely one run's, and not a mean that was printed."""
        return all(run.x.size > 1 and run.summary_runs is None for run in self.curves[:1])

    @property
    def frames(self) -> float | None:
        """The largest training budget of a task, if it is known in frames."""
        return max(self.budgets.values(), default=None) if self.axis.unit is Unit.FRAMES else None

    def scaled(self, task: str, raw: Floats) -> Floats:
        """Scores of one task on this scale."""
        return self.table.normalise(task, raw) if self.table else raw

    @cached_property
    def runs(self) -> Mapping[str, Floats]:
        """Each task's runs, without the tasks that the table lacks. Tasks are in name order."""
        return {
            task: self.scaled(task, runs)
            for task, runs in sorted(self.given.items())
            if self.table is None or task in self.table.scores
        }

    @cached_property
    def means(self) -> Mapping[str, float]:
        """Each task's mean."""
        return {task: float(runs.mean()) for task, runs in self.runs.items()}

    @property
    def sign(self) -> int:
        """-1 where less is better."""
        return -1 if self.scope.lower_is_better else 1

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and most that an aggregate can be."""
        known = None if self.given_in else self.scope.limits(self.runs, self.table)
        return known or (-np.inf, np.inf)

    def among(self, tasks: Collection[str]) -> list[str]:
        """Its tasks that are among these."""
        wanted = set(tasks)
        return [task for task in self.runs if task in wanted]

    def aggregate(self, name: str, tasks: Iterable[str] | None = None) -> float:
        """The named aggregate over its tasks, or over these."""
        return float(self._once(name, False, tasks))

    def without_each(self, name: str, tasks: Iterable[str] | None = None) -> Floats:
        """The same without each task in turn."""
        return self._once(name, True, tasks)

    def _once(self, name: str, leaves_out: bool, tasks: Iterable[str] | None) -> Floats:
        """Every pair that an algorithm is in asks for the same numbers."""
        key = (name, leaves_out, tuple(tasks or self.runs))
        if key not in self._cache:
            runs = [self.runs[task] for task in key[2]]
            self._cache[key] = np.asarray(
                (leave_one_out if leaves_out else aggregate_of)(name, runs)
            )
        return self._cache[key]

    @cached_property
    def whole(self) -> Sample:
        """What to resample over all of its tasks."""
        return self._sample(list(self.runs), "runs")

    def sample(self, tasks: Sequence[str], over: Over = "runs") -> Sample:
        """What to resample: the runs, or printed means whose deviation is `over` that unit."""
        is_whole = over == "runs" and len(tasks) == len(self.runs)
        return self.whole if is_whole else self._sample(tasks, over)

    def _sample(self, tasks: Sequence[str], over: Over) -> Sample:
        runs = [self.runs[task] for task in tasks]
        spreads = [self.spreads.get(task) for task in tasks]
        known = [s if s and s.over == over and s.count else None for s in spreads]
        if not any(known) or any(task.size > 1 for task in runs):
            return Sample(runs)
        errors = [
            np.ptp(self.scaled(task, np.array([0, (spread and spread.sem) or 0.0])))
            for task, spread in zip(tasks, known, strict=True)
        ]
        counts = [spread.count if spread else 1 for spread in known]
        return Sample(runs, np.array(errors), np.array(counts))
