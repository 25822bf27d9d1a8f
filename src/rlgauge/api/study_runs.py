"""The runs in the files that a study names: logs, or final scores after given budgets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rlgauge.api.read import read
from rlgauge.catalog.schema import ReadingSpec
from rlgauge.model.curves import Curve, Curves
from rlgauge.model.diagnostics import uncoded
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.readers.options import parse_options
from rlgauge.readers.scores.arrays import TaskNames
from rlgauge.readers.scores.assemble import assemble
from rlgauge.readers.scores.load import find_scores


def read_runs(spec: ReadingSpec, paths: Sequence[Path]) -> Curves:
    """The curves in a reading's files."""
    return _final_scores(spec, paths) if spec.at else read(list(paths), **spec.options())


def _final_scores(spec: ReadingSpec, paths: Sequence[Path]) -> Curves:
    """One point for each file. The runs of different files are independent, and pair by place."""
    settings = parse_options(spec.options())
    points: dict[tuple[str, int], dict[float, float]] = {}
    warnings, inputs = [], []
    for frames, path in sorted(zip(spec.at, paths, strict=True)):
        found = find_scores(path, settings, TaskNames()) or []
        assembled = assemble(found, settings) if found else None
        if assembled is None or len(assembled.scores) != 1:
            remedy = "Choose one with algorithm, or delete at if these are logs."
            raise InputError("does not hold the final scores of one algorithm", remedy, path)
        (scores,) = assembled.scores
        if scores.reference or scores.called_normalised:
            raise InputError("its scores are normalised already", "Name the raw ones with y.", path)
        warnings += assembled.warnings
        inputs += [(item.name, item.sha256) for item in found]
        for task, runs in scores.runs.items():
            for run, score in enumerate(runs):
                points.setdefault((task, run), {})[frames] = score
    curves = [
        Curve(
            algorithm=paths[0].stem,
            task=task,
            run=str(run),
            x=np.array(list(by_frames)),
            score=np.array(list(by_frames.values())),
            unit=Unit.FRAMES,
        )
        for (task, run), by_frames in points.items()
    ]
    return Curves(curves, uncoded(warnings), inputs=tuple(inputs))
