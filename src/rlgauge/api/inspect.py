"""Show what reading finds, and write it as a native table or a study file."""

from pathlib import Path
from typing import TypedDict, Unpack

from rlgauge.api.read import ReadOptions, Source, read
from rlgauge.api.result import Result
from rlgauge.model.curves import Curve, Returns
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.storage import native_table
from rlgauge.storage.files import PathLike, check_target
from rlgauge.views.inspect import inspect_document

_STUDY_SUFFIX = ".toml"


class InspectRow(TypedDict):
    """One run. All but `budget` and `budget_unit` describe its log before any conversion."""

    algorithm: str
    task: str
    run: str
    x: str | None
    y: str | None
    unit: Unit
    points: int
    first: tuple[float, float]
    last: tuple[float, float]
    returns: Returns
    budget: float
    budget_unit: Unit
    format: str | None
    path: str | None


def inspect(
    source: Source, *, out: PathLike | None = None, **options: Unpack[ReadOptions]
) -> Result[InspectRow]:
    """List the runs in `source`, with the fields that were chosen and why.

    Args:
        source: Anything that `rlgauge.read` takes.
        out: Also write the curves as a native table (.csv, .parquet), or a study file that
            points at them (.toml).
        **options: As for `rlgauge.read`.

    Example:
        >>> (row,) = inspect({"frames": [0, 1000], "eval_return": [1, 5]}).results
        >>> row["y"], row["returns"], row["points"]
        ('eval_return', 'evaluation', 2)
    """
    from rlgauge.readers.load import as_sources

    suffix = Path(out).suffix.lower() if out is not None else None
    if suffix not in (None, _STUDY_SUFFIX, *native_table.SUFFIXES):
        remedy = "End the name in .csv or .parquet for a table, or .toml for a study file."
        raise InputError("cannot tell what to write", remedy, out)
    sources = as_sources(source)
    curves = read(sources, **options)
    if out is not None:
        check_target(out, (path for path, _ in curves.inputs))
        if suffix == _STUDY_SUFFIX:
            from rlgauge.api.study_draft import write_study

            write_study(curves, sources, options, Path(out))
        else:
            native_table.write_table(curves, out)
    rows = [_row(curve) for curve in curves]
    return Result(
        "inspect",
        rows,
        lambda: inspect_document(curves, rows),
        options={**options, "out": out},
        inputs=curves.inputs,
        diagnostics=curves.diagnostics,
    )


def _row(curve: Curve) -> InspectRow:
    origin = curve.origin
    return {
        "algorithm": curve.algorithm,
        "task": curve.task,
        "run": curve.run,
        "x": origin.x_field,
        "y": origin.y_field,
        "unit": origin.unit or curve.unit,
        "points": origin.points or len(curve.x),
        "first": origin.first or (curve.x[0], curve.score[0]),
        "last": origin.last or (curve.x[-1], curve.score[-1]),
        "returns": curve.returns,
        "budget": curve.x[-1],
        "budget_unit": curve.unit,
        "format": origin.format or None,
        "path": origin.path or None,
    }
