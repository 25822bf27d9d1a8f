"""Runs that have barely begun must not block the answer for those that have trained."""

from collections.abc import Sequence
from dataclasses import replace

from rlgauge.model.curves import Curve, Curves
from rlgauge.model.diagnostics import warning
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted

_BARELY = 0.02  # of the longest run, both in samples and in points


def without_unstarted(curves: Curves, *, is_final: bool) -> Curves:
    """Leave such runs out, with a warning.

    Args:
        is_final: Whether only final scores are wanted, which one point gives as well as many.
    """
    left_out: set[Curve] = set()
    said = []
    has_trained = any(run.x[-1] > 0 for run in curves)
    for (algorithm, task), runs in grouped(curves, lambda run: (run.algorithm, run.task)).items():
        if has_trained and not is_final and all(run.x[-1] <= 0 for run in runs):
            found, text = runs, "left out: there is no score after x = 0"
        elif found := _blocking(runs, is_final):
            text = f"{counted(len(found), 'run')} of {len(runs)} left out that had barely begun"
        else:
            continue
        left_out.update(found)
        said.append(warning("unstarted", text).about(f"{algorithm} on {task}"))
    kept = [run for run in curves if run not in left_out]
    return replace(curves, curves=kept, diagnostics=(*curves.diagnostics, *said))


def _blocking(runs: Sequence[Curve], is_final: bool) -> list[Curve]:
    """Those with one point, and all short ones where they would end the curve at its start.

    A few short runs may be crashes, which are held. Where runs have few points, only x = 0 counts.
    """
    longest = max(runs, key=lambda run: run.x[-1])
    if longest.x.size <= 1 / _BARELY:
        return [run for run in runs if run.x[-1] <= 0 < longest.x[-1]]
    short = [
        run
        for run in runs
        if run.x[-1] < _BARELY * longest.x[-1] and run.x.size <= _BARELY * longest.x.size + 1
    ]
    if 2 * len(short) > len(runs):
        return short
    return [run for run in short if run.x.size == 1 and not (is_final and run.x[0] > 0)]
