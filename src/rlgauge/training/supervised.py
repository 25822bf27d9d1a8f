"""One training run under the tuner's eye: stopped as soon as its outcome is known."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.stats.crossing import first_crossing
from rlgauge.storage.meter.log import run_curve
from rlgauge.storage.meter.runs import Run
from rlgauge.storage.meter.stream import Ending, Phase
from rlgauge.training.recorder import Recorder, RunOver

Train = Callable[[dict[str, Any], int, Callable[..., Any]], object]


@dataclass(frozen=True)
class RunEnd:
    """How a run ended: `samples` is its crossing, infinite if it had none."""

    ending: str
    samples: float = math.inf
    peak: float = -math.inf
    error: Exception | None = None


def outcome_of(ending: str, x: list[float], scores: list[float], score: float) -> RunEnd:
    """Judge evaluations as `measure` does: the untrained policy at x = 0 does not count."""
    frames, means = np.array(x, dtype=float), np.array(scores, dtype=float)
    kept = (frames > 0) & np.isfinite(means)
    if not kept.any():
        return RunEnd(ending)
    samples = first_crossing(frames[kept], means[None, kept], score)[0]
    return RunEnd(ending, float(samples), float(means[kept].max()))


def logged_outcome(run: Run, score: float) -> RunEnd:
    """The outcome of a run that an earlier call completed."""
    curve = run_curve(run, "evaluation", Path())
    x, scores = (curve.x.tolist(), curve.score.tolist()) if curve else ([], [])
    return outcome_of(run.status, x, scores, score)


@dataclass
class Supervisor:
    """Hands a training function its meter, and ends the run from inside `step`.

    Attributes:
        meter_arguments: What every meter of the run is made with.
        to_beat: For a trial, the crossing that it must get under. None for a confirmation, which
            uses the whole budget.
    """

    meter_arguments: dict[str, Any]
    score: float
    budget: int
    to_beat: float | None
    _recorder: Recorder | None = None
    _meters: list[Any] = field(default_factory=list)
    _evaluations: dict[int, list[float]] = field(default_factory=dict)
    _unjudged: bool = False

    def run(self, train: Train, params: dict[str, Any]) -> RunEnd:
        """Train once. An exception of the training function fails the run, and is returned."""
        error: BaseException | None = None
        try:
            train(dict(params), self.meter_arguments["seed"], self._meter)
        except RunOver:
            pass
        except BaseException as raised:
            error = raised
        unevaluated = error is None and not any(self._evaluations)
        if self._recorder:
            self._recorder.supervisor = self._recorder.listener = None
            if unevaluated:
                self._recorder.ending = "failed"
        for meter in reversed(self._meters):
            meter._stop(error)
            meter.close()
        if self._recorder:
            self._recorder.close()
        if isinstance(error, Exception) and not isinstance(error, InputError):
            return RunEnd("failed", error=error)
        if error is not None:
            raise error
        if self._recorder is None:
            raise InputError("train never called its third argument", "Wrap with meter(env).")
        if unevaluated:
            raise InputError(
                f"a run ended at {self._recorder.tallies['training'].frames:,} with no evaluation",
                "Evaluate within the budget, with an Evaluator or meter(env, evaluation=True).",
            )
        return self._outcome(self._recorder.ending)

    def _meter(self, env: Any, **options: Any) -> Any:
        from rlgauge.training.meter import Meter
        from rlgauge.training.vector_meter import VectorMeter

        kind: Any = VectorMeter if hasattr(env, "num_envs") else Meter
        settings = {**self.meter_arguments["settings"], **(options.pop("settings", None) or {})}
        meter = kind(env, **options, **self.meter_arguments | {"settings": settings}, resume=False)
        self._meters.append(meter)
        self._recorder = recorder = meter._recorder
        recorder.supervisor, recorder.listener, recorder.due = self._before_step, self._hear, 0.0
        return meter

    def _hear(self, phase: Phase, score: float) -> None:
        if phase == "evaluation" and self._recorder and math.isfinite(score):
            frames = self._recorder.tallies["training"].frames
            self._evaluations.setdefault(frames, []).append(score)
            self._unjudged = True

    def _outcome(self, ending: str) -> RunEnd:
        means = [statistics.fmean(scores) for scores in self._evaluations.values()]
        return outcome_of(ending, list(self._evaluations), means, self.score)

    def _before_step(self) -> None:
        """Training has resumed, so any evaluation that came before is complete."""
        assert self._recorder
        if self._unjudged and self.to_beat is not None:
            self._unjudged = False
            if math.isfinite(self._outcome("").samples):
                self._end("reached")
            # A crossing is interpolated, so it can fall anywhere after the last evaluation.
            if max(self._evaluations) >= self.to_beat:
                self._end("pruned")
        if self._recorder.tallies["training"].frames >= self.budget:
            self._end("finished")

    def _end(self, ending: Ending) -> None:
        assert self._recorder
        self._recorder.ending = ending
        raise RunOver
