"""Weights & Biases: a chart's CSV export, and a run's history as CSV, JSON or Parquet."""

import re
from dataclasses import replace

import numpy as np

from rlgauge.readers import fields
from rlgauge.readers.columns import describe, log_trace, sampling_warnings
from rlgauge.readers.content import Content
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.options import Settings
from rlgauge.readers.table import Table, as_written
from rlgauge.readers.trace import Format, Trace

_SAMPLED = (500, 1000)


def _is_chart(table: Table) -> bool:
    return any(" - " in name and name.upper().endswith("__MIN") for name in table.columns)


def _claims(file: Content) -> bool:
    return _is_chart(file.table) or fields.LOG_CALLS in file.table.columns


def _read(file: Content, settings: Settings) -> list[Trace]:
    table = file.table
    if _is_chart(table):
        return _read_chart(table.where(settings.where), settings)
    if settings.columns or table.find("seed", "run", "run_id", "run_name", "algorithm", "name"):
        return read_rows(table, settings)
    trace = log_trace(table, settings, {})
    trace.warnings += tuple(sampling_warnings(len(table), _SAMPLED))
    if trace.x_field != fields.LOG_CALLS and settings.x is None:
        trace.notes += (f"x is {trace.x_field!r}, since '_step' counts calls to the logger",)
    return [trace]


def _read_chart(table: Table, settings: Settings) -> list[Trace]:
    axes = [name for name in table.columns if " - " not in name] or ["Step"]
    usual = next(iter(fields.x_candidates(axes)), axes[0])
    x = fields.find_name(settings.x or usual, table.columns, table.name, "column")
    lines = {
        name: name.rpartition(" - ")
        for name in table.columns
        if " - " in name and not name.upper().endswith(("__MIN", "__MAX"))
    }
    if settings.y is not None and table.find(settings.y) in lines:
        chosen = [table.column(settings.y)]
    else:
        metrics = list(dict.fromkeys(as_written(m) for _, _, m in lines.values()))
        metric = fields.choose_return(metrics, settings.y, table.name, "metric")
        chosen = [n for n, (_, _, m) in lines.items() if as_written(m) == metric]
    warnings = [*table.warnings, *sampling_warnings(len(table), _SAMPLED)]
    if x.casefold() == "step":
        warnings.append(
            "the chart's 'Step' counts calls to the logger unless the run set it;"
            " export the chart with global_step as its x axis"
        )
    counts, traces = table.numbers(x), []
    for name in chosen:
        run, _, metric = lines[name]
        trace = Trace(x=counts, y=table.numbers(name), **describe(x, metric))
        trace.y_field, trace.warnings = name, tuple(warnings)
        low, high = (table.find(f"{name}__{end}") for end in ("MIN", "MAX"))
        band = (table.numbers(low), table.numbers(high)) if low and high else None
        group = re.fullmatch(r"[\w. ]+: (.+)", run)
        if band and (group or (band[0] < band[1]).any()):
            trace = replace(trace, low=band[0], high=band[1], per_episode=False)
        if group:
            trace.algorithm, trace.seed, trace.stated = group[1], "mean", {"summary_runs": 0}
            trace.warnings += (
                "each line is already an aggregate of a group of runs, so it gives no interval;"
                " export the chart ungrouped",
            )
        else:
            trace.label = run
        filled = table.filled(name)
        traces.append(trace.take(np.flatnonzero(filled)) if filled.any() else trace)
    return traces


FORMAT = Format("Weights & Biases", _claims, _read)
