"""The runs in the files that a study names: logs, or final scores after given budgets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rlgauge.api.read import read
from rlgauge.catalog.schema import ReadingSpec
from rlgauge.model.curves import Curve, Curves, group_curves, merge_curves
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit
from rlgauge.readers.options import parse_options
from rlgauge.readers.scores.columns import is_normalised
from rlgauge.sources.load import load


def read_runs(spec: ReadingSpec, paths: Sequence[Path], benchmark: str) -> Curves:
    """The curves in a reading's files that are on a benchmark."""
    if spec.at:
        return _final_scores(spec, paths)
    return read(list(paths), benchmark=benchmark, **spec.log_options)


def _final_scores(spec: ReadingSpec, paths: Sequence[Path]) -> Curves:
    """One point for each file. The runs of different files are independent, and pair by place."""
    settings = replace(parse_options(spec.log_options), final=True)
    points: dict[tuple[str, int], dict[float, float]] = {}
    files = []
    for frames, path in sorted(zip(spec.at, paths, strict=True)):
        files.append(found := load(path, settings))
        if len(found.algorithms) != 1 or any(run.unit is not Unit.NONE for run in found):
            remedy = "Choose one with algorithm, or delete at if these are logs."
            raise InputError("does not hold the final scores of one algorithm", remedy, path)
        if any(is_normalised(run.origin.y_field or "") for run in found):
            raise InputError("its scores are normalised already", "Name the raw ones with y.", path)
        for task, runs in group_curves(found)[found.algorithms[0]].items():
            for place, run in enumerate(runs):
                points.setdefault((task, place), {})[frames] = run.score[0]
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
    return replace(merge_curves(files), curves=curves)
