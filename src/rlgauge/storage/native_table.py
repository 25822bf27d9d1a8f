"""The native table: algorithm, task, seed, frames and score, as CSV or Parquet."""

import io
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, get_args

from rlgauge.model.curves import Curve, Curves, Over, Precision, Returns, Spread
from rlgauge.model.errors import InputError, RlgaugeError, UnitError, UnknownNameError, VersionError
from rlgauge.model.numbers import parse_count
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol
from rlgauge.model.text import FORMULA_START, listing
from rlgauge.model.units import Unit
from rlgauge.storage.files import PathLike, write_atomically

if TYPE_CHECKING:
    import polars as pl

VERSION = 1
VERSION_COLUMN = "format_version"
SUFFIXES = (".csv", ".parquet")
X_COLUMNS = {
    Unit.FRAMES: "frames",
    Unit.AGENT_STEPS: "agent_steps",
    Unit.EPISODES: "episodes",
    Unit.SECONDS: "seconds",
    Unit.UPDATES: "updates",
    Unit.TOKENS: "tokens",
    Unit.NONE: "no_unit",
    Unit.AS_LOGGED: "steps_as_logged",
    Unit.TIME: "time_as_logged",
}
"""The name of x is its unit, so that nothing but frames is ever called frames."""
_PLAIN_UNITS = (Unit.FRAMES, Unit.AGENT_STEPS, Unit.EPISODES, Unit.AS_LOGGED, Unit.TIME)
RUN_COLUMNS = (
    "returns",
    "benchmark",
    "reference",
    "summary_runs",
    "summary_tasks",
    "protocol",
    "precision",
    "spread",
    "counter",
    "field",
    "band_is_interval",
)


def check_version(cells: Iterable[str], where: str, newest: int = VERSION) -> None:
    """Refuse a table from a newer rlgauge."""
    for cell in sorted(cells):
        if parse_count(cell or "1", f"{where}, {VERSION_COLUMN}", least=1) > newest:
            raise VersionError(cell, newest, where)


def parse_run_cells(cells: Mapping[str, str], where: str) -> dict[str, Any]:
    """The fields of a `Curve` that a run's optional cells state."""
    stated: dict[str, Any] = {"returns": "unknown", "protocol": Protocol()}
    for name, cell in cells.items():
        try:
            stated |= {name: _parse_cell(name, cell)} if cell else {}
        except RlgaugeError as error:
            raise InputError(error.cause, error.remedy, where) from error
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            cause = f"cannot read the {name} {cell[:80]!r}"
            raise InputError(cause, "Mend the cell, or leave it empty.", where) from error
    return stated


def _parse_cell(name: str, cell: str) -> object:
    match name:
        case "returns":
            if cell.lower() not in get_args(Returns):
                raise UnknownNameError("kind of return", cell, get_args(Returns))
            return cell.lower()
        case "benchmark" | "reference" | "counter" | "field":
            return cell
        case "protocol":
            return Protocol(**json.loads(cell))
        case "spread":
            sd, count, over = (json.loads(cell).get(key) for key in ("sd", "count", "over"))
            return Spread(float(sd), count and int(count), over if over in get_args(Over) else None)
        case "band_is_interval":
            return parse_count(cell, name) > 0
        case "precision":
            return Precision(**{k: float(v) for k, v in json.loads(cell).items() if v is not None})
    return parse_count(cell, name)


def _frame(curves: Curves, path: PathLike) -> "pl.DataFrame":
    import polars as pl

    units = list(dict.fromkeys(curve.unit for curve in curves))
    if len(units) > 1:
        cause = f"one table cannot hold mixed units ({listing(unit.noun for unit in units)})"
        stated = f"{option('unit')} and {option('action_repeat')}"
        remedy = f"Convert them with {stated}, or write them apart."
        raise UnitError(cause, remedy, path)

    def rows(curve: Curve) -> pl.DataFrame:
        low, high = curve.band or (None, None)
        columns = {
            "algorithm": curve.algorithm,
            "task": curve.task,
            "seed": curve.run,
            X_COLUMNS[curve.unit]: curve.x,
            "score": curve.score,
            "band_low": low,
            "band_high": high,
            "bridged": None if curve.bridged is None else curve.bridged.astype("int8"),
            **curve.run_cells(),
        }
        return pl.DataFrame({name: value for name, value in columns.items() if value is not None})

    frame = pl.concat([rows(curve) for curve in curves], how="diagonal")
    x = frame[X_COLUMNS[units[0]]]
    if ((x == x.floor()) & (x < 2**53)).all():
        frame = frame.with_columns(x.cast(pl.Int64))
    is_bare = (
        frame.width == len(("algorithm", "task", "seed", "x", "score")) and units[0] in _PLAIN_UNITS
    )
    return frame if is_bare else frame.with_columns(pl.lit(VERSION).alias(VERSION_COLUMN))


def write_table(curves: Curves, path: PathLike) -> None:
    """Write Parquet if the name ends in .parquet, else CSV."""
    write_atomically(path, table_bytes(curves, path), [name for name, _ in curves.inputs])


def table_bytes(curves: Curves, path: PathLike) -> bytes:
    """The content of a table of this name."""
    import polars as pl

    frame = _frame(curves, path)
    names = {"algorithm", "task", "seed", "counter", "field"} & set(frame.columns)
    frame = frame.with_columns(pl.col(names).str.replace(FORMULA_START, "'${1}"))
    content = io.BytesIO()  # polars does not say that a disk is full as the system does
    (frame.write_parquet if str(path).lower().endswith(".parquet") else frame.write_csv)(content)
    return content.getvalue()
