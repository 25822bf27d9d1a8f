"""Files of bare numbers say what they hold only by their names, seen beside the others."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from rlgauge.model.diagnostics import choice, warning
from rlgauge.model.groups import grouped
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.log import Log
from rlgauge.readers.path_names import parse_segment
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.trace import Failure, Trace

COUNTS = "counts"
"""The `y_field` of a file that by its name holds steps, and so may be another's x."""
_WORDS = frozenset(("step", "steps", "timesteps", "timestep", "frames", "lengths", "length", "len"))


def holds_counts(stem: str) -> bool:
    """Whether a file's name says that it holds steps or episodes' lengths."""
    return not _WORDS.isdisjoint(fields.tokens(stem)) and not fields.is_return(stem)


def _stem(trace: Log | Trace) -> str:
    return "".join(trace.parts[-1:]).rpartition(".")[0]


def _pair_key(trace: Trace) -> Hashable:
    words = fields.tokens(_stem(trace))
    plain = (*_WORDS, "episode", "episodes", "ep", "time", "total", "mean", "avg")
    rest = tuple(word for word in words if word not in plain and not fields.is_return(word))
    return trace.parts[:-1], rest, len(trace.y)


def _names_no_return(item: Log | Trace) -> bool:
    if isinstance(item, Trace):
        return item.y_field.casefold() == "value" and item.label is None
    merits = [merit for name in item.fields if (merit := fields.merit(name))]
    return not item.step and bool(merits) and min(merits)[1] == fields.NAMELESS


def without_other_metrics(items: list[Log | Trace], failures: list[Failure]) -> list[Log | Trace]:
    """Where a folder has a file for each metric, only those named as returns are."""
    found = (item for item in items if item.root < len(item.parts) - 1 and _names_no_return(item))
    others: set[Log | Trace] = set()
    for files in grouped(found, lambda item: item.parts[:-1]).values():
        if any(re.search("(?i)loss|entropy", _stem(item)) for item in files):
            others.update(item for item in files if not fields.merit(_stem(item)))
    cause, remedy = "is one of many metrics, and not named as a return", "If it is, name the file."
    failures += [(i, fields.NotATableError(cause, remedy, i.source)) for i in items if i in others]
    return [item for item in items if item not in others]


def settle_bare_arrays(items: Sequence[Log | Trace], remarks: Remarks) -> list[Log | Trace]:
    """Give returns the steps that lie beside them, and pass over weights and the like."""
    bare = [i for i in items if isinstance(i, Trace) and i.x_field == "index" and i.source]
    left_out: set[Log | Trace] = {trace for trace in bare if trace.y_field == COUNTS}
    counts = grouped((trace for trace in bare if trace in left_out), _pair_key)
    unclear: list[Trace] = []
    for trace in (trace for trace in bare if trace not in left_out):
        trace.returns = fields.returns_of(_stem(trace))
        if len(found := counts.get(_pair_key(trace), [])) == 1:
            _count_by(trace, found[0])
        name = parse_segment(_stem(trace))
        is_found = trace.root < len(trace.parts) - 1
        if is_found and not (fields.merit(_stem(trace)) or name.task or name.seed):
            unclear += [trace] * (not name.has_algorithm)
    others = (i for i in items if not isinstance(i, Log) or any(map(fields.merit, i.fields)))
    if sum(item not in left_out for item in others) > len(unclear):
        left_out.update(unclear)
        for trace in unclear:
            text = "arrays passed over whose names say neither that they hold returns nor whose"
            remarks.add(trace.source, warning("passed-over", text, "Name one to read it."))
    return [item for item in items if item not in left_out]


def _count_by(trace: Trace, counts: Trace) -> None:
    trace.x, trace.x_field = counts.y, _stem(counts)
    if not (np.diff(counts.y) > 0).all():
        trace.x, trace.x_field = np.cumsum(counts.y), "cumsum(lengths)"
        trace.unit, trace.per_episode = Unit.AGENT_STEPS, trace.returns != "evaluation"
    else:
        trace.x_field = next(word for word in fields.tokens(_stem(counts)) if word in _WORDS)
        trace.interactions = fields.counts_interactions(trace.x_field)
    trace.say(choice("counter", "x was taken from the file of steps beside the returns"))
