"""WebPlotDigitizer's "export all" CSV: the series' names above pairs of X and Y columns."""

import re

import numpy as np

from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError
from rlgauge.readers import refusals
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.table import Table, as_written
from rlgauge.readers.trace import Trace


def _letters(table: Table) -> str:
    """`xyxy.` for two pairs and another column."""
    names = (as_written(name).lower() for name in table.columns)
    return "".join(name if name in ("x", "y") else "." for name in names)


def _claims(file: Content) -> bool:
    letters = _letters(file.table)
    is_named = bool(file.table.preamble)
    return is_named and (letters.count("x") > 1 or letters.strip(".") == "xy")


def _read(file: Content, settings: Settings) -> list[Trace]:
    table = file.table.where(settings.where)
    refusals.find_name(settings.x or "X", ["X"], file.name, "column")
    refusals.find_name(settings.y or "Y", ["Y"], file.name, "column")
    names, traces = table.preamble[-1], []
    if _letters(table).replace("xy", "").strip("."):
        raise InputError("its X and Y columns are not in pairs", "Export it again.", file.name)
    for index in (pair.start() for pair in re.finditer("xy", _letters(table))):
        x, y = (table.numbers(name) for name in table.columns[index : index + 2])
        trace = Trace(
            x=x,
            y=y,
            x_field=f"column {index + 1}",
            y_field=f"column {index + 2}",
            per_episode=False,
            algorithm=(names[index].strip() if index < len(names) else "") or None,
            seed="digitised",
            stated={"summary_runs": 0},
        )
        text = "the file does not name its axes; Y was read as the return"
        trace.say(*table.diagnostics, warning("unnamed-return", text))
        if (before_zero := (x < 0) & (x > -0.02 * np.nanmax(x, initial=0))).any():
            trace.x = np.where(before_zero, 0, x)
            trace.say(warning("moved", "points clicked just left of the axis were moved to x = 0"))
        traces.append(trace.take(~(np.isnan(x) & np.isnan(y))))
    return traces


FORMAT = Format("WebPlotDigitizer", _claims, _read)
