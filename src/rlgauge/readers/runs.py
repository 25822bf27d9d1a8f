"""What a run is: many files can be one run, and one run can be stored several times over."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.model.diagnostics import choice, note, warning
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.units import Unit
from rlgauge.readers.formats import long_table, tensorboard
from rlgauge.readers.log import Log, join_logs
from rlgauge.readers.order import starts_afresh
from rlgauge.readers.registry import FORMATS
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.trace import Named, Parts, Trace, join_traces
from rlgauge.suites.tasks import parse_task

_FLOAT32 = 1e-6
_EVENTS = tensorboard.EVENTS.name
_MERGES = {name: kind.merge for name, kind in FORMATS.items() if kind.merge}


def join_pieces(items: Sequence[Log | Trace]) -> list[Log | Trace]:
    """Each log that lies in several files as one."""

    def whole(item: Log | Trace) -> Hashable:
        return (item.format, item.piece_of) if isinstance(item, Log) and item.piece_of else item

    groups = grouped(items, whole).values()
    return [group[0] if len(group) == 1 else join_logs(group) for group in groups]  # type: ignore[arg-type]


def mark_views(items: Sequence[Named]) -> None:
    """Logs at one place that name no run show the same one, and share what any of them states."""
    _adopt_only_children(items)
    for item in items:
        item.is_view = bool(item.place) and item.seed is item.label is item.algorithm is None
    for views in grouped(items, lambda item: item.run).values():
        for name in ("task", "action_repeat") if len(views) > 1 else ():
            if len(stated := {getattr(item, name) for item in views} - {None}) == 1:
                for item in views:
                    setattr(item, name, *stated)


def one_view_of_each_run(traces: list[Trace], remarks: Remarks) -> list[Trace]:
    """Merge the pieces of each run, and of its several formats keep the best."""
    kept = []
    for group in grouped(traces, lambda trace: trace.run).values():
        is_choice = len({trace.source for trace in group}) > 1
        kept += _best_view(group, remarks) if is_choice else _merged(group)
    return _without_twins(kept, remarks)


def _merged(view: list[Trace]) -> list[Trace]:
    name = view[0].format
    return _MERGES[name](view) if name in _MERGES else view


def _adopt_only_children(traces: Sequence[Named]) -> None:
    """Stable-Baselines3 puts a run's events in PPO_1/, beneath its other logs."""
    logs = grouped((trace for trace in traces if trace.in_order), lambda trace: trace.place)
    children: dict[Parts, list[Parts]] = defaultdict(list)
    for place in logs:
        for parent in (place[:-1], place[:-2]):
            if parent in logs and parent != place:
                children[parent].append(place)
    for parent, (child, *others) in children.items():
        formats = [{trace.format for trace in logs[place]} for place in (parent, child)]
        if not others and formats[1] == {_EVENTS} and not formats[0] & formats[1]:
            for trace in logs[child]:
                trace.place = parent


def _view_of(trace: Trace) -> Hashable:
    in_pieces = trace.format in _MERGES
    return trace.format, trace.parts[:-1] if in_pieces else trace.source, trace.y_field


def _merit(view: list[Trace]) -> tuple[object, ...]:
    first = view[0]
    restarts = sum(int((np.diff(t.x) < 0).sum()) for t in view if t.format == _EVENTS)
    return (
        first.returns == "evaluation",
        len(view) + restarts,
        first.unit != Unit.AS_LOGGED,
        first.per_episode is True,
        # A copy that stopped early loses to one that went on.
        int(np.isfinite(first.y).sum())
        if first.returns == "evaluation" or not first.per_episode
        else 0,
        first.format != _EVENTS,  # float32
    )


def _best_view(group: list[Trace], remarks: Remarks) -> list[Trace]:
    views = [_merged(view) for view in grouped(group, _view_of).values()]
    best = max(views, key=_merit)
    first = best[0]
    passed_over: dict[str, list[str]] = defaultdict(list)
    for other in (view[0] for view in views if view is not best):
        is_lesser = first.returns == "evaluation" and other.returns != "evaluation"
        if other.format == first.format == long_table.FORMAT.name and not (
            is_lesser or _are_twins(first, other)
        ):
            cause = f"this and {other.source} could be one run or two"
            raise InputError(
                cause, "Name one of them, or name each file after its run.", first.source
            )
        reason = "evaluation comes before training" if is_lesser else "it is the same run"
        passed_over[reason].append(_title(other))
    for reason, titles in passed_over.items():
        case = f"{_title(first)} over {' and '.join(dict.fromkeys(titles))}"
        remarks.add(first.source, choice("view", f"of a run's logs, took {case}: {reason}"))
    return best


def _title(trace: Trace) -> str:
    name = trace.parts[-1]
    is_usual = trace.format not in (*_MERGES, _EVENTS) and len(trace.place) < len(trace.parts)
    return f"{trace.y_field!r} of {name if is_usual else trace.format}"


def _are_twins(one: Trace, other: Trace) -> bool:
    same_x = np.array_equal(one.x, other.x, equal_nan=True)
    return same_x and np.allclose(one.y, other.y, rtol=_FLOAT32, atol=0, equal_nan=True)


def _without_twins(traces: list[Trace], remarks: Remarks) -> list[Trace]:
    """The same numbers in two formats are one run, wherever each lies."""
    if len({trace.format for trace in traces}) < 2:
        return traces
    twins: set[Trace] = set()
    varied = (t for t in traces if len(t.y) > 2 and (t.y != t.y[0]).any())
    for alike in grouped(varied, lambda t: (len(t.x), float(t.x[-1]), f"{t.y[-1]:.2g}")).values():
        by_format = list(grouped(alike, lambda trace: trace.format).values())
        by_format.sort(
            key=lambda view: (view[0].returns == "unknown", view[0].unit == Unit.AS_LOGGED)
        )
        for index, view in enumerate(by_format):
            better = [trace for earlier in by_format[:index] for trace in earlier]
            for trace in view:
                if any(_are_twins(trace, other) for other in better):
                    twins.add(trace)
                    text = "left out as a copy of a run in another format"
                    remarks.add(trace.source, note("copies", text))
    return [trace for trace in traces if trace not in twins]


def _identity(trace: Trace) -> Hashable:
    name, protocol = parse_task(trace.task or ""), trace.protocol
    variant = (name.env_version or protocol.env_version, name.observation or protocol.observation)
    return trace.algorithm, name.task, variant, trace.seed or id(trace)


def join_continuations(traces: list[Trace], remarks: Remarks) -> list[Trace]:
    """Join the files of one seed where each takes up from the last; warn where they do not."""
    joined = []
    for group in grouped(traces, _identity).values():
        if len({trace.source for trace in group}) < 2:
            joined += group
            continue
        group.sort(key=lambda trace: trace.x[0])
        runs = [group[0]]
        for trace in group[1:]:
            last = runs[-1]
            is_alike = (trace.unit, trace.y_field) == (last.unit, last.y_field)
            if any(len(trace.x) > 2 and _are_twins(trace, run) for run in runs):
                said = warning("copies", "runs left out as copies of others", count=1)
                remarks.add(trace.source, said)
            elif (
                is_alike
                and len(group) == len({t.x[0] for t in group})
                and not starts_afresh(last, trace)
            ):
                runs[-1] = replace(join_traces([last, trace]), in_order=True)
                remarks.add(trace.source, note("joined", "joined to an earlier file of its seed"))
            else:
                runs.append(trace)
        if len(runs) > 1:
            text = "one seed is in several files, which were counted as separate runs"
            for run in runs:
                remarks.add(run.source, warning("same-seed", text))
        joined += runs
    return joined
