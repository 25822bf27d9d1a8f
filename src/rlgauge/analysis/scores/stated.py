"""What only the user can say of printed scores: that they are normalised, and what ± is over."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.model.curves import Curve, Curves, Over, group_curves
from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.scores import PUBLISHED
from rlgauge.model.text import format_number
from rlgauge.model.units import Unit
from rlgauge.readers.scores.columns import is_normalised
from rlgauge.suites.tasks import parse_task

AS_GIVEN = "as given"
SCALES = {"fraction": 100.0, "percent": 1.0}
_MOST_FRACTION = 3


def with_counts(curves: Curves, count: int, over: Over) -> Curves:
    """Say what the printed deviations are over, where the source does not."""
    own = {c for c in curves if c.spread and c.origin.format != PUBLISHED}
    if not own:
        cause = "it says what a ± is over, but the input has no standard deviations"
        raise InputError(cause, "Drop it, or give cells such as 3069 ± 1093.", option(over))
    stated = [
        replace(curve, spread=replace(curve.spread, count=count, over=over))
        if curve in own and curve.spread and not curve.spread.count
        else curve
        for curve in curves
    ]
    return replace(curves, curves=stated)


def in_percent(curves: Curves, normalised: str | None, reference: str | None) -> Curves:
    """Put scores that are already normalised in percent; refuse those that only look it.

    Where only some of the algorithms look normalised, `normalised` concerns those alone.
    """
    unknown = group_curves(
        curve for curve in curves if curve.reference is None and curve.origin.format != PUBLISHED
    )
    reasons = {name: why for name, runs in unknown.items() if (why := _looks_normalised(runs))}
    if normalised is None and reasons:
        name, why = next(iter(reasons.items()))
        raise InputError(
            f"the scores of {name} look already normalised: {why}",
            f"Add {option('normalised', 'fraction')} (1 is 100%) or"
            f" {option('normalised', 'percent')}; if they are raw, {option('normalised', 'no')}.",
            next(iter(unknown[name].values()))[0].origin.path or None,
        )
    if normalised not in SCALES:
        return curves
    scale, said, scaled = SCALES[normalised], [], {}
    for name, by_task in unknown.items():
        if reasons and name not in reasons:
            text = "taken as raw scores, as they do not look normalised"
            said.append(warning("taken-as-raw", text).about(name))
            continue
        typical = scale * float(np.median(np.abs(list(_means(by_task).values()))))
        if not 2 < typical < 5000:
            text = f"a typical task scores {format_number(typical)}%"
            said.append(warning("odd-scale", text, f"Check {option('normalised')}.").about(name))
        for curve in (curve for runs in by_task.values() for curve in runs):
            scaled[curve] = replace(
                curve,
                score=curve.score * scale,
                spread=curve.spread and replace(curve.spread, sd=curve.spread.sd * scale),
                reference=reference or AS_GIVEN,
                episode_returns=None,
            )
    every = [scaled.get(curve, curve) for curve in curves]
    return replace(curves, curves=every, diagnostics=(*curves.diagnostics, *said))


def _means(by_task: Mapping[str, Sequence[Curve]]) -> dict[str, float]:
    return {task: float(np.mean([run.score[-1] for run in runs])) for task, runs in by_task.items()}


def _looks_normalised(by_task: Mapping[str, Sequence[Curve]]) -> str | None:
    """Why these cannot be raw scores, if they cannot."""
    first, means = next(iter(by_task.values()))[0], _means(by_task)
    suites = {task: s for task in means if (s := parse_task(task).suite) and s.normalise}
    if (suites or first.unit is Unit.NONE) and is_normalised(first.origin.y_field or ""):
        return "the column's name says so"
    if first.episode_returns:
        return None  # we played them ourselves
    for task, suite in suites.items():
        if means[task] > (most := suite.ceilings.get(task, np.inf)):
            return f"{task} has {format_number(means[task])}, but pays at most {most:g}"
    ends = {
        task: suite.reference.scores[task]
        for task, suite in suites.items()
        if task in suite.reference.scores and (suite.aggregate or suite.open_ended)
    }
    # A bad agent scores nothing, or about what chance does. It does not score a sliver of that
    # wherever chance scores hundreds.
    for least_chance, share in ((50, 0.1), (500, 0.6)):
        tasks = [t for t, (low, _) in ends.items() if low >= least_chance]
        tiny = [task for task in tasks if 0 < abs(means[task]) < share * ends[task][0]]
        if len(tiny) >= (2 if share < 0.5 else 4) and len(tiny) >= 0.7 * len(tasks):
            task = max(tiny, key=ends.__getitem__)
            score, random = format_number(means[task]), format_number(ends[task][0])
            return f"{task} has {score}, where random play scores {random}"
    wide = [means[task] for task, (low, high) in ends.items() if high - low >= 1000]
    if len(wide) > 2 and all(0 < mean < _MOST_FRACTION and mean % 0.5 for mean in wide):
        return f"tasks that pay thousands all have less than {_MOST_FRACTION}"
    return None
