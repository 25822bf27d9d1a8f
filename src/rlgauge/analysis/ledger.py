"""What a result cost: the samples of the final runs, beside all those spent on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rlgauge.model.errors import UnitError
from rlgauge.model.units import Unit
from rlgauge.storage.meter.runs import Run
from rlgauge.suites.tasks import parse_task

Role = Literal["final", "trial", "failed"]
ROLES: tuple[Role, ...] = ("final", "trial", "failed")


def role_of(run: Run) -> Role:
    """A run that was killed, crashed or started over is failed, until it is resumed."""
    if run.header.trial is not None:
        return "trial"
    return "failed" if run.superseded or run.status in ("failed", "killed") else "final"


@dataclass(frozen=True)
class Account:
    """Every run of one algorithm on one task. Samples are training samples unless named."""

    algorithm: str
    task: str
    unit: Unit
    runs: tuple[Run, ...]

    def runs_of(self, role: Role) -> list[Run]:
        """The runs in one role."""
        return [run for run in self.runs if role_of(run) == role]

    def samples(self, role: Role) -> int:
        """The samples of all runs in one role."""
        return sum(run.frames for run in self.runs_of(role))

    def evaluation_samples(self, *roles: Role) -> int:
        """The samples spent on evaluating the runs in these roles."""
        return sum(run.evaluation_frames for role in roles for run in self.runs_of(role))

    @property
    def trials(self) -> int:
        """Trials, each of which may have several runs."""
        return len({run.header.trial for run in self.runs_of("trial")})

    @property
    def total(self) -> int:
        """The samples of all runs."""
        return sum(run.frames for run in self.runs)

    @property
    def per_final_run(self) -> float | None:
        """The mean samples of a final run: the figure that a paper reports."""
        final = self.runs_of("final")
        return self.samples("final") / len(final) if final else None

    @property
    def ratio(self) -> float | None:
        """All samples over those of the final runs; 1 if nothing else was spent."""
        return self.total / self.samples("final") if self.samples("final") else None


def make_ledger(runs: Sequence[Run]) -> list[Account]:
    """An account for each algorithm and task. A run that never took a step is on none."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.frames or run.evaluation_frames:
            key = run.header.algorithm, parse_task(run.header.task).task
            groups.setdefault(key, []).append(run)
    accounts = []
    for (algorithm, task), group in sorted(groups.items()):
        units = {run.unit: run for run in group if run.frames}
        if len(units) > 1:
            raise UnitError(
                " but ".join(f"{run.label} counts {unit.noun}" for unit, run in units.items()),
                "Keep them in separate folders, and give every meter frames_per_step.",
            )
        accounts.append(Account(algorithm, task, next(iter(units), Unit.FRAMES), tuple(group)))
    return accounts
