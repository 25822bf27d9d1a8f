"""Searching with Optuna for the settings that reach a score with the fewest samples."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rlgauge.model.diagnostics import Diagnostic, warning
from rlgauge.model.errors import InputError
from rlgauge.model.text import format_count, format_number, listing
from rlgauge.storage.meter.log import log_files
from rlgauge.storage.meter.runs import Run, load_runs
from rlgauge.storage.meter.stream import plain_json
from rlgauge.training.recorder import warn_loudly
from rlgauge.training.supervised import RunEnd, Supervisor, Train, logged_outcome

Space = Mapping[str, Any] | Callable[[Any], Mapping[str, Any]]
TrialState = Literal["reached", "pruned", "not-reached", "failed"]

FIRST_TRIAL_SEED = 1000
"""Trials train from this seed up, and the confirmation from 0 up."""
_UNFINISHED = ("failed", "killed", "running")


@dataclass(frozen=True)
class Trial:
    """One choice of settings.

    Attributes:
        samples: The mean of its runs' crossings, if all reached the score.
        repeats: The earlier trial with the same settings, whose outcome it took at no cost.
    """

    number: int
    params: dict[str, Any]
    state: TrialState
    samples: float | None = None
    peak: float | None = None
    repeats: int | None = None


@dataclass(kw_only=True)
class Tuner:
    """A search and its confirmation.

    The meter's log is the only state. The sampler is seeded, so a second call is offered the same
    settings again, and takes the outcome of every completed run from the log.
    """

    train: Train
    space: Space
    folder: Path
    algorithm: str
    task: str
    score: float
    budget: int
    trials: int
    runs: int
    confirm: int
    seed: int
    history: list[Trial] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    fresh_samples: float | None = None  # the objective again, on the fresh seeds
    _logged: dict[tuple[str | None, str], Run] = field(default_factory=dict)
    _error: Exception | None = None

    @property
    def winner(self) -> Trial | None:
        """The trial with the fewest samples so far; the earlier one of a tie."""
        reached = [trial for trial in self.history if trial.samples is not None]
        return min(reached, key=lambda trial: trial.samples or 0, default=None)

    def search(self, report: Callable[[int, int], None]) -> Trial:
        """Run every trial, and return the winner."""
        import optuna

        runs, _ = load_runs(log_files(self.folder))
        self._logged = {
            (run.header.trial, run.header.seed): run
            for run in runs
            if (run.header.algorithm, run.header.task) == (self.algorithm, self.task)
            and not run.superseded
        }
        if live := [run.label for run in self._logged.values() if run.status == "running"]:
            raise InputError(f"{live[0]} is still running", "Wait for it to end.", self.folder)
        grid = _whole_grid(self.space, self.trials)
        count = len(grid) if grid else self.trials
        startup = max(3, min(10, count // 3))
        with _quiet(optuna):
            sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=startup)
            study = optuna.create_study(direction="minimize", sampler=sampler)
            for number in range(count):
                report(number, count + self.confirm)
                asked = study.ask()
                trial = self._try(number, grid[number] if grid else _suggest(self.space, asked))
                self.history.append(trial)
                if trial.samples is not None:
                    study.tell(asked, trial.samples)
                elif trial.state == "failed":
                    study.tell(asked, state=optuna.trial.TrialState.FAIL)
                else:
                    # The sampler ranks pruned trials by this, so a near miss beats a hopeless one.
                    asked.report(math.inf if trial.peak is None else -trial.peak, step=0)
                    study.tell(asked, state=optuna.trial.TrialState.PRUNED)
        if self.winner is None:
            raise self._no_winner() from self._error
        return self.winner

    def _no_winner(self) -> InputError:
        peaks = [trial.peak for trial in self.history if trial.peak is not None]
        if not peaks:
            return InputError(f"every trial failed: {self._error!r}", "Mend the training function.")
        return InputError(
            f"no trial reached {self.score:g} within {format_count(self.budget)} on every seed;"
            f" the best evaluation was {format_number(max(peaks))}",
            "Their samples are on the ledger. Lower the score or raise the budget, under another"
            " algorithm name or folder.",
            self.folder,
        )

    def _try(self, number: int, params: dict[str, Any]) -> Trial:
        for earlier in self.history:
            if earlier.params == params:
                same = earlier.state, earlier.samples, earlier.peak
                return Trial(number, params, *same, repeats=earlier.number)
        best = self.winner.samples if self.winner else None
        allowance = math.inf if best is None else best * self.runs
        spent, peak = 0.0, -math.inf
        state: TrialState = "reached"
        for seed in range(FIRST_TRIAL_SEED, FIRST_TRIAL_SEED + self.runs):
            if spent >= allowance:
                state = "pruned"
                break
            outcome = self._outcome(str(number), seed, params, allowance - spent)
            spent, peak = spent + outcome.samples, max(peak, outcome.peak)
            if math.isinf(outcome.samples):
                failed, pruned = outcome.ending in _UNFINISHED, outcome.ending == "pruned"
                state = "failed" if failed else "pruned" if pruned else "not-reached"
                break
        samples = spent / self.runs if state == "reached" else None
        return Trial(number, params, state, samples, peak if math.isfinite(peak) else None)

    def confirm_winner(self, winner: Trial, report: Callable[[int, int], None]) -> None:
        """Train the winner for the whole budget on seeds that the search never saw."""
        done, total = len(self.history), 0.0
        for seed in range(self.confirm):
            report(done + seed, done + self.confirm)
            total += self._outcome(None, seed, winner.params, None).samples
        self.fresh_samples = total / self.confirm if math.isfinite(total) else None

    def _outcome(
        self, trial: str | None, seed: int, params: dict[str, Any], to_beat: float | None
    ) -> RunEnd:
        goal = {"score": self.score, "budget": self.budget, "runs": self.runs}
        settings = {**params, "rlgauge.tune": goal}
        logged = self._logged.get((trial, str(seed)))
        if logged:
            self._check_same(logged, plain_json(settings))
            if logged.status not in _UNFINISHED:
                return logged_outcome(logged, self.score)
        if trial is not None and self._has_moved_past(trial):
            return RunEnd("failed")
        arguments = {"folder": self.folder, "algorithm": self.algorithm, "task": self.task}
        arguments |= {"seed": seed, "trial": trial, "settings": settings}
        outcome = Supervisor(arguments, self.score, self.budget, to_beat).run(self.train, params)
        if outcome.error is not None:
            self._error = outcome.error
            what = "the confirmation" if trial is None else f"trial {trial}"
            warn_loudly(text := f"{what} failed on seed {seed}: {outcome.error!r}")
            self.diagnostics.append(warning("trial-failed", text))
        return outcome

    def _has_moved_past(self, trial: str) -> bool:
        """Whether an earlier call went on after this trial, which must then have failed."""
        numbers = [int(name) for name, _ in self._logged if name and name.isdecimal()]
        if numbers and max(numbers) > int(trial):
            return True
        if not any(name is None for name, _ in self._logged):
            return False
        if any(name == trial for name, _ in self._logged):
            return True
        raise InputError(
            f"this folder already holds final runs of {self.algorithm}, so more trials could not"
            " be confirmed on fresh seeds",
            "Use another algorithm name or folder.",
            self.folder,
        )

    def _check_same(self, run: Run, settings: dict[str, Any]) -> None:
        environment = run.environment("training")
        old = plain_json(environment.settings) if environment else settings
        if changed := [
            f"{name} ({old.get(name)} against {value})"
            for name, value in settings.items()
            if name != "seed" and old.get(name) != value
        ]:
            raise InputError(
                f"this folder holds {run.label}, made with other settings: {listing(changed)}",
                "Repeat the earlier call to resume it, or use another algorithm name or folder.",
                self.folder,
            )


def _is_choices(values: object) -> bool:
    return isinstance(values, Sequence) and not isinstance(values, str)


def check_space(space: Space) -> None:
    """Refuse a space that cannot be searched."""
    from optuna.distributions import BaseDistribution

    if callable(space):
        return
    remedy = "Map each name to a list of values or an Optuna distribution, or pass a function."
    if not isinstance(space, Mapping) or not space:
        raise InputError(f"the space cannot be {space!r}", remedy)
    for name, values in space.items():
        if not (isinstance(values, BaseDistribution) or (_is_choices(values) and len(values))):
            raise InputError(f"{name} cannot range over {values!r}", remedy)


def _whole_grid(space: Space, trials: int) -> list[dict[str, Any]] | None:
    """Every combination in the order given, if the space is only lists and `trials` covers it."""
    if callable(space) or not all(map(_is_choices, space.values())):
        return None
    if math.prod(map(len, space.values())) > trials:
        return None
    return [dict(zip(space, row, strict=True)) for row in itertools.product(*space.values())]


def _suggest(space: Space, trial: Any) -> dict[str, Any]:
    from optuna import distributions as kinds

    if callable(space):
        return dict(space(trial))
    params = {}
    for name, values in space.items():
        if isinstance(values, kinds.FloatDistribution | kinds.IntDistribution):
            whole = isinstance(values, kinds.IntDistribution)
            suggest = trial.suggest_int if whole else trial.suggest_float
            params[name] = suggest(name, values.low, values.high, step=values.step, log=values.log)
        else:
            # By place, so that a choice may be anything, such as a list of layer sizes.
            choices: Any = getattr(values, "choices", values)
            params[name] = choices[trial.suggest_categorical(name, list(range(len(choices))))]
    return params


@contextmanager
def _quiet(optuna: Any) -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(level, optuna.logging.WARNING))
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
