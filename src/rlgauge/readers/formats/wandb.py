"""The CSV export of a Weights & Biases chart. A run's history is a table like any other."""

import re
from dataclasses import replace

import numpy as np

from rlgauge.model.diagnostics import warning
from rlgauge.readers import fields, refusals
from rlgauge.readers.columns import describe, sampling_warnings
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.table import as_written
from rlgauge.readers.trace import Trace

_SAMPLED = (500, 1000)


def _claims(file: Content) -> bool:
    return any(" - " in name and name.upper().endswith("__MIN") for name in file.table.columns)


def _read(file: Content, settings: Settings) -> list[Trace]:
    table = file.table.where(settings.where)
    axes = [name for name in table.columns if " - " not in name] or ["Step"]
    usual = next(iter(fields.x_candidates(axes)), axes[0])
    x = refusals.find_name(settings.x or usual, table.columns, table.name, "column")
    lines = {
        name: name.rpartition(" - ")
        for name in table.columns
        if " - " in name and not name.upper().endswith(("__MIN", "__MAX"))
    }
    if settings.y is not None and table.find(settings.y) in lines:
        chosen = [table.column(settings.y)]
    else:
        metrics = list(dict.fromkeys(as_written(m) for _, _, m in lines.values()))
        metric = refusals.choose_return(metrics, settings.y, table.name, "metric")
        chosen = [n for n, (_, _, m) in lines.items() if as_written(m) == metric]
    warnings = [*table.diagnostics, *sampling_warnings(len(table), _SAMPLED)]
    if x.casefold() == "step":
        text = "the chart's 'Step' counts calls to the logger unless the run set it"
        warnings.append(warning("not-samples", text, "Export it with global_step as its x axis."))
    counts, traces = table.numbers(x), []
    for name in chosen:
        run, _, metric = lines[name]
        trace = Trace(x=counts, y=table.numbers(name), **describe(x, metric))
        trace.y_field, trace.diagnostics = name, tuple(warnings)
        low, high = (table.find(f"{name}__{end}") for end in ("MIN", "MAX"))
        band = (table.numbers(low), table.numbers(high)) if low and high else None
        group = re.fullmatch(r"[\w. ]+: (.+)|Grouped runs", run)
        if band and (group or (band[0] < band[1]).any()):
            trace = replace(trace, low=band[0], high=band[1], per_episode=False)
        if group:
            trace.algorithm, trace.seed, trace.stated = group[1], "mean", {"summary_runs": 0}
            text = "each line is already an aggregate of a group of runs, so it gives no interval"
            trace.say(warning("grouped-export", text, "Export the chart ungrouped."))
        else:
            trace.label = run
        filled = table.filled(name)
        traces.append(trace.take(np.flatnonzero(filled)) if filled.any() else trace)
    return traces


FORMAT = Format("Weights & Biases chart", _claims, _read)
