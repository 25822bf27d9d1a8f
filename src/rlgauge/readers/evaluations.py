"""Evaluations that stand in a column of the training log, on only some of its rows."""

from dataclasses import replace

import numpy as np

from rlgauge.model.diagnostics import choice, note
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.log import Log, Series
from rlgauge.readers.trace import Trace, is_consecutive


def where_evaluated(trace: Trace) -> Trace:
    """Without the rows between two evaluations, which hold 0 or the last one again."""
    rows = np.arange(len(trace.y))
    for marks, least in ((rows[trace.y != 0], 2), (rows[1:][np.diff(trace.y) != 0], 5)):
        period = int(np.gcd.reduce(np.diff(marks))) if len(marks) > 7 else 0
        if period >= least and 2 * len(marks) > len(rows) / period:
            kept = (rows % period == marks[0] % period) & (rows >= marks[0])
            kept[0] |= trace.y[0] != 0
            text = "rows left out that only fill the column between two evaluations"
            trace.say(choice("not-evaluated", text, count=int((~kept).sum())))
            return trace.keep(kept)
    return trace


def after_training(trace: Trace, log: Log) -> Trace:
    """Against the steps of the training episodes so far, if the log has every one's length."""
    name = log.length or next(filter(fields.is_training_length, log.series), "")
    episodes, lengths = log.series.get(trace.x_field), log.series.get(name)
    if not (isinstance(episodes, Series) and isinstance(lengths, Series)):
        return trace
    is_whole = len(lengths.values) == len(episodes.values) > len(trace.x)
    if not (is_whole and is_consecutive(episodes.values) and (lengths.values > 0).all()):
        return trace
    trace.say(note("converted", f"episodes were turned into steps by summing {name!r}"))
    return replace(
        trace,
        x=np.interp(trace.x, episodes.values, np.cumsum(lengths.values)),
        x_field=f"cumsum({name})",
        unit=Unit.FRAMES if trace.lengths_in_frames else Unit.AGENT_STEPS,
        lengths=None,
    )
