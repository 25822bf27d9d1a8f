"""A run that is stored in two formats, in places that nothing connects, counts once."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from rlgauge.model.diagnostics import note
from rlgauge.model.groups import grouped
from rlgauge.model.units import Unit
from rlgauge.readers.continuations import begins
from rlgauge.readers.order import is_telling
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.trace import PER_POINT, Trace, is_consecutive


def without_twins(traces: list[Trace], remarks: Remarks) -> list[Trace]:
    """The same numbers in two formats are one run, wherever each lies and if one stops sooner."""
    if len({trace.format for trace in traces}) < 2:
        return traces
    twins: set[Trace] = set()
    longer: dict[Trace, Trace] = {}
    # A log that several runs wrote to cannot go, so a copy of the last of them does.
    lasts = grouped((t.take(slice(t.breaks[-1], None)) for t in traces if _has_runs(t)), _opening)
    for trace in traces if lasts else ():
        others = (last for last in lasts.get(_opening(trace), ()) if last.format != trace.format)
        if any(len(last.x) >= len(trace.x) and _are_twins(last, trace) for last in others):
            twins.add(trace)
    for alike in grouped((t for t in traces if t not in twins), _opening).values():
        by_format = list(grouped(alike, lambda trace: trace.format).values())
        by_format.sort(
            key=lambda view: (
                _only_numbers_points(view[0]),
                view[0].returns == "unknown",
                view[0].unit == Unit.AS_LOGGED,
                not view[0].config,
            )
        )
        for index, view in enumerate(by_format):
            better = [trace for earlier in by_format[:index] for trace in earlier]
            for trace in view:
                if same := [other for other in better if _are_twins(other, trace)]:
                    twins.add(trace)
                    if len(trace.x) > max(len(other.x) for other in same):
                        points = {name: getattr(trace, name) for name in (*PER_POINT, "breaks")}
                        longer[same[0]] = replace(same[0], **points)
    for trace in filter(twins.__contains__, traces):
        remarks.add(trace.source, note("copies", "left out as a copy of a run in another format"))
    return [longer.get(trace, trace) for trace in traces if trace not in twins]


def _has_runs(trace: Trace) -> bool:
    return bool(trace.breaks and trace.breaks[-1] < len(trace.x))


def _opening(trace: Trace) -> Hashable:
    """What twins share, however soon one of them stops: the first return, and the first other."""
    first = trace.y[0]
    return f"{first:.2g}", _is_chance(first) or f"{trace.y[trace.y != first][:1].sum():.2g}"


def _is_chance(score: float) -> bool:
    """Whether a return is too odd a number for two runs to share."""
    return bool(abs(score - np.round(score, 2)) > 1e-5 * abs(score))


def _are_twins(better: Trace, other: Trace) -> bool:
    short, long = sorted((better, other), key=lambda trace: len(trace.x))
    if len(short.x) < len(long.x):
        return is_telling(short.y) and begins(long, short)
    is_varied = len(short.y) > 2 and (short.y != short.y[0]).any()
    other = replace(other, x=better.x) if _only_numbers_points(other) else other
    return bool(is_varied or _is_chance(short.y[0])) and begins(better, other)


def _only_numbers_points(trace: Trace) -> bool:
    return trace.x_field == "index" or is_consecutive(trace.x)
