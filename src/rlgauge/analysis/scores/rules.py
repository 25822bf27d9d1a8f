"""Reporting rules: how a learning curve becomes one score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.series import one_unit
from rlgauge.model.arguments import one_of
from rlgauge.model.curves import Curve, Floats, group_curves
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.model.protocol import common_protocol
from rlgauge.model.remarks import Remarks
from rlgauge.model.scores import Scores
from rlgauge.model.text import counted, format_count, listing
from rlgauge.model.units import Unit
from rlgauge.stats.snapshots import window_means
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, DECIDING_FIELDS

RULES = ("final", "last", "best", "best-window")
_SHORT_RUN = 0.9  # of the budget


@dataclass(frozen=True)
class Rule:
    """A reporting rule.

    Attributes:
        last: For `last`, the episodes or evaluations to average.
        window: For `best-window`, its width in the unit of x.
        budget: Ignore everything after this x.
    """

    name: str = "final"
    last: int = 100
    window: float = 0.0
    budget: float | None = None

    @property
    def picks_best(self) -> bool:
        """Whether the score chooses the point at which it is taken."""
        return self.name.startswith("best")

    @property
    def description(self) -> str:
        """The rule in words."""
        return {
            "final": "last point",
            "last": f"mean over its last {counted(self.last, 'point')}",
            "best": "best snapshot",
            "best-window": f"best window of {format_count(self.window)}",
        }[self.name]

    def candidates(self, curve: Curve) -> tuple[Floats, Floats]:
        """The points that `best` or `best-window` chooses among; never the untrained policy."""
        trained = slice(1 if curve.x[0] == 0 and curve.x.size > 1 else 0, None)
        x, score = curve.x[trained], curve.score[trained]
        return window_means(x, score, self.window) if self.name == "best-window" else (x, score)

    def score(self, curve: Curve) -> float:
        """The run's one score."""
        score = self.candidates(curve)[1]
        if self.picks_best:
            return float(score.max())
        return float(score[-(self.last if self.name == "last" else 1) :].mean())


def parse_rule(
    name: str | None,
    last: int | str | None,
    window: float | str | None,
    budget: float | str | None,
) -> Rule:
    """Check the flags. `--last` and `--window` each imply their rule."""
    implied = "last" if last is not None else "final" if window is None else "best-window"
    name = one_of(name or implied, RULES, "rule", "--rule")
    for flag, value, needs in (("--last", last, "last"), ("--window", window, "best-window")):
        if value is not None and name != needs:
            raise InputError(f"it belongs to the rule {needs}, not {name}", "Drop one.", flag)
    if name == "best-window" and window is None:
        raise InputError("best-window needs a width", "Add one, such as --window 3M.", "--rule")
    return Rule(
        name,
        Rule.last if last is None else parse_count(last, "--last", least=1),
        0.0 if window is None else _positive(window, "--window"),
        None if budget is None else _positive(budget, "--budget"),
    )


def _positive(typed: float | str, flag: str) -> float:
    value = parse_number(typed, flag)
    if value <= 0:
        raise InputError(f"{typed!r} cannot be used", "Give a positive number.", flag)
    return value


def scores_of_curves(curves: Sequence[Curve], rule: Rule, remarks: Remarks) -> list[Scores]:
    """Each algorithm's scores under the rule."""
    for curve in curves:
        if curve.task in AGGREGATES:
            raise InputError(
                f"the curve of {curve.algorithm} is already a {curve.task} over tasks",
                "Give a score for each task, or use `rlgauge measure` on this curve.",
                curve.origin.path or None,
            )
    return [
        _scores([run for runs in by_task.values() for run in runs], rule, remarks)
        for by_task in group_curves(curves).values()
    ]


def _scores(curves: Sequence[Curve], rule: Rule, remarks: Remarks) -> Scores:
    first, unit = curves[0], one_unit(curves)
    budget = rule.budget
    if budget is None and unit is Unit.FRAMES and first.benchmark in BENCHMARKS:
        budget = BENCHMARKS[first.benchmark].budget_frames
    if budget is not None:
        curves = _cut(curves, budget, remarks)
    ends = np.array([curve.x[-1] for curve in curves])
    end = budget or float(np.median(ends))
    if max(curve.x.size for curve in curves) > 1:
        where = f"{'up to' if budget else 'runs end near'} {format_count(end)} {unit.noun}"
        remarks.note(first.algorithm, f"each run is scored by its {rule.description} ({where}).")
        _warn_of_short_runs(curves, end, rule, remarks)
    if any(curve.summary_runs is not None for curve in curves):
        remarks.note(first.algorithm, "a curve that is a mean of runs counts as one run.")
    _warn_of_mixtures(curves, remarks)
    (by_task,) = group_curves(curves).values()
    return Scores(
        algorithm=first.algorithm,
        runs={task: np.array([rule.score(run) for run in runs]) for task, runs in by_task.items()},
        protocol=common_protocol(curve.protocol for curve in curves),
        benchmark=first.benchmark,
        reference=first.reference,
        frames=min(end, ends.max()) if unit is Unit.FRAMES and end else None,
        curves=curves,
        origin=first.origin.path or None,
    )


def _cut(curves: Sequence[Curve], budget: float, remarks: Remarks) -> list[Curve]:
    kept, late = [], []
    for curve in curves:
        size = int(np.searchsorted(curve.x, budget, side="right"))
        if size and curve.x[size - 1] > 0:
            whole = {"band": None, "episode_frames": None, "bridged": None}
            kept.append(replace(curve, x=curve.x[:size], score=curve.score[:size], **whole))  # type: ignore[arg-type]
        else:
            late.append(curve)
    if not kept:
        raise InputError(
            f"{curves[0].algorithm} has no score by {format_count(budget)} {curves[0].unit.noun}",
            "Give a larger --budget.",
            curves[0].origin.path or None,
        )
    if late:
        text = f"left out, with no score by {format_count(budget)}: {_runs(late)}."
        remarks.warn(late[0].algorithm, text)
    return kept


def _runs(curves: Sequence[Curve]) -> str:
    return listing((f"{curve.task} run {curve.run}" for curve in curves), most=3)


def _warn_of_short_runs(curves: Sequence[Curve], end: float, rule: Rule, remarks: Remarks) -> None:
    algorithm = curves[0].algorithm
    if short := [curve for curve in curves if curve.x[-1] < _SHORT_RUN * end]:
        remarks.warn(
            algorithm,
            f"{counted(len(short), 'run')} of {len(curves)} stopped well short of"
            f" {format_count(end)}, and scored there: {_runs(short)}.",
        )
    if long := [curve for curve in curves if _SHORT_RUN * curve.x[-1] > end]:
        text = f"{counted(len(long), 'run')} went on well past {format_count(end)}; set a --budget."
        remarks.warn(algorithm, text)
    if rule.name == "last" and (few := [curve for curve in curves if curve.x.size < rule.last]):
        text = f"{counted(len(few), 'run')} had under {rule.last} points, so the mean is over all"
        remarks.warn(algorithm, f"{text} of training. Give a smaller --last.")
    if brief := [curve for curve in curves if curve.x[-1] < rule.window]:
        remarks.warn(algorithm, f"{counted(len(brief), 'run')} lasted less than one --window.")


def _warn_of_mixtures(curves: Sequence[Curve], remarks: Remarks) -> None:
    algorithm = curves[0].algorithm
    if len({curve.reference for curve in curves}) > 1:
        cause = f"the runs of {algorithm} are not all normalised alike"
        raise InputError(cause, "Give raw scores, or score them apart.", curves[0].origin.path)
    if {"training", "evaluation"} <= {curve.returns for curve in curves}:
        remarks.warn(algorithm, "training and evaluation returns are mixed; choose one with --y.")
    elif curves[0].returns == "training":
        remarks.note(algorithm, "these are training returns, not those of a separate evaluation.")
    for name in (*DECIDING_FIELDS["atari"], *DECIDING_FIELDS["gym"]):
        values = {getattr(curve.protocol, name) for curve in curves} - {None}
        if len(values) > 1:
            remarks.warn(algorithm, f"its runs differ in {name} ({listing(sorted(values))}).")
