"""rlgauge's own table, where it has more than the five columns that any long table may have."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.model.text import name_key, unguarded
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.columns import describe
from rlgauge.readers.formats.long_table import group_rows, read_rows
from rlgauge.readers.log import Format, Log
from rlgauge.readers.options import Settings
from rlgauge.readers.table import Table
from rlgauge.readers.trace import Trace
from rlgauge.storage import native_table
from rlgauge.suites.suites import BENCHMARKS, get_benchmark

_UNITS: dict[str, Unit] = {unit.value: unit for unit in Unit} | {
    name_key(name): unit for unit, name in native_table.X_COLUMNS.items()
}


def _is_frame(table: Table) -> bool:
    """`Curves.to_frame` calls its x plain x, and states the unit beside it."""
    return table.columns[:6] == ["algorithm", "task", "run", "x", "score", "unit"]


def is_native(table: Table) -> bool:
    """Whether the table has the native columns."""
    has_x = table.find(*native_table.X_COLUMNS.values()) is not None
    return _is_frame(table) or (has_x and all(map(table.find, (*fields.IDENTITY_ROLES, "score"))))


def read_native(table: Table, settings: Settings) -> Sequence[Log | Trace]:
    """The table's runs, with all that its optional columns say of them."""
    version = table.find(native_table.VERSION_COLUMN)
    if not (len(table) and (version or _is_frame(table))):
        traces = read_rows(table, settings)
    else:
        native_table.check_version(
            table.text_series(version).unique() if version else (), table.name
        )
        traces = _read_versioned(table.where(settings.where), settings)
    for trace in traces:
        for role in fields.IDENTITY_ROLES:
            setattr(trace, role, unguarded(getattr(trace, role) or "") or None)
    return traces


def _read_versioned(table: Table, settings: Settings) -> list[Trace]:
    x = table.column(settings.x or table.find(*native_table.X_COLUMNS.values()) or "x")
    y = table.column(settings.y or "score")
    whole = Trace(x=table.numbers(x), y=table.numbers(y), **describe(x, y))
    whole.diagnostics = table.diagnostics
    whole.per_episode = None if settings.episode_window else False
    for name, column in (("low", "band_low"), ("high", "band_high"), ("bridged", "bridged")):
        if found := table.find(column):
            setattr(whole, name, table.numbers(found))
    described = {
        name: table.text_series(found)
        for name in (*native_table.RUN_COLUMNS, *["unit"] * _is_frame(table))
        if (found := table.find(name))
    }
    traces = []
    for names, rows in group_rows(table, settings):
        trace = whole.take(rows)
        for name in ("low", "high", "bridged"):
            if (values := getattr(trace, name)) is not None and np.isnan(values).all():
                setattr(trace, name, None)
        place = table.place(int(rows[0]))
        cells = {name: series.gather(rows).unique() for name, series in described.items()}
        if changing := [name for name, values in cells.items() if len(values) > 1]:
            cause = f"{changing[0]!r} changes within the run that begins here"
            raise InputError(cause, "Give each run one value, or its own seed.", place)
        said = {name: values[0] for name, values in cells.items()}
        unit = said.pop("unit", "")
        trace.unit = _UNITS.get(unit) or _UNITS.get(name_key(x), trace.unit)
        stated = native_table.parse_run_cells(said, place)
        trace.x_field = unguarded(stated.pop("counter", x))
        trace.y_field = unguarded(stated.pop("field", y))
        if stated.get("benchmark") and name_key(stated["benchmark"]) in map(name_key, BENCHMARKS):
            stated["benchmark"] = get_benchmark(stated["benchmark"]).name
        returns, protocol = stated.pop("returns"), stated.pop("protocol")
        trace = replace(trace, returns=returns, protocol=protocol, stated=stated)
        trace.name(names)
        traces.append(trace)
    return traces


FORMAT = Format(
    "native table",
    lambda file: is_native(file.table),
    lambda file, settings: read_native(file.table, settings),
)
