"""The CSV and JSON that TensorBoard's download links give: wall time, step and value."""

import re
from dataclasses import replace

from rlgauge.model.text import name_key
from rlgauge.readers import fields
from rlgauge.readers.columns import describe, sampling_warnings
from rlgauge.readers.content import Content
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Format, Trace

_YEAR_2001 = 1e9


def _claims(file: Content) -> bool:
    table = file.table
    if sorted(map(name_key, table.columns)) == ["step", "value", "walltime"]:
        return True
    is_triples = file.kind == "json" and table.columns == ["column 1", "column 2", "column 3"]
    return is_triples and table.is_numeric("column 1") and table.numbers("column 1")[0] > _YEAR_2001


def _read(file: Content, settings: Settings) -> list[Trace]:
    table = file.table
    if table.find("step") is None:
        table = replace(
            table,
            cells=dict(zip(("Wall time", "Step", "Value"), table.cells.values(), strict=True)),
        )
    table = table.where(settings.where)
    x = fields.find_name(settings.x or "Step", table.columns, table.name, "column")
    y = fields.find_name(settings.y or "Value", table.columns, table.name, "column")
    # The tag survives only in the file's name, as in run-PPO_1-tag-eval_mean_reward.csv.
    _, marked, tag = file.stem.rpartition("-tag-")
    warnings = [*table.warnings, *sampling_warnings(len(table))]
    if settings.y is None and not fields.is_return(tag):
        if fields.is_other_quantity(tag) if marked else re.search("(?i)loss|entropy|_len", tag):
            cause = f"by its name, it holds {tag!r} and not a return"
            raise fields.NoReturnError(cause, "If it is the return, say --y Value.", table.name)
        warnings.append("the export does not name its tag; make sure that it is the return")
    trace = Trace(
        x=table.numbers(x), y=table.numbers(y), **describe(x, y), warnings=tuple(warnings)
    )
    times = table.numbers(table.column("Wall time"))
    trace.in_order = bool((times[1:] >= times[:-1]).all())
    if fields.is_return(tag):
        trace.returns, trace.per_episode = fields.returns_of(tag), fields.is_per_episode(tag)
    return [trace]


FORMAT = Format("TensorBoard export", _claims, _read)
