"""A meter's folder as learning curves."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from rlgauge.model.curves import Curve, Curves, Origin
from rlgauge.model.diagnostics import (
    Diagnostic,
    choice,
    note,
    serious,
    warning,
    warnings_of,
)
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol
from rlgauge.model.text import counted, listing
from rlgauge.model.units import Unit
from rlgauge.storage.files import PathLike, sha256_of
from rlgauge.storage.meter.runs import Run, load_runs, setting_differences
from rlgauge.storage.meter.stream import PHASES, SUFFIX, Phase


def log_files(path: PathLike, *, nested: bool = False) -> list[Path]:
    """The meter's files in a folder, with `nested` also those in its subfolders."""
    place = Path(path)
    if place.is_file():
        return [place] if place.name.endswith(SUFFIX) else []
    found = place.rglob(f"*{SUFFIX}") if nested else place.glob(f"*{SUFFIX}")
    return sorted(file for file in found if file.is_file() and not file.name.startswith("."))


def read_curves(path: PathLike, y: str | None = None) -> Curves:
    """One curve for each final run. Trials and abandoned attempts belong to the ledger only.

    Args:
        path: The folder.
        y: `evaluation` or `training`. By default, evaluation returns wherever there are any.
    """
    if y is not None and y not in PHASES:
        raise UnknownNameError("kind of return", y, PHASES, path)
    runs, warnings = load_runs(log_files(path))
    return runs_as_curves(runs, path, y, warnings)


def runs_as_curves(
    runs: Sequence[Run], path: PathLike, y: str | None, earlier: Sequence[Diagnostic]
) -> Curves:
    """As `read_curves`, for runs that have been loaded."""
    said = list(earlier)
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.header.trial is None and not run.superseded:
            groups.setdefault((run.header.algorithm, run.header.task), []).append(run)
    if aside := len(runs) - sum(map(len, groups.values())):
        text = f"left out {counted(aside, 'run')} of tuning or started over"
        said.append(choice("runs-aside", text, "rlgauge ledger counts them.", (str(path),)))
    curves = []
    for group in groups.values():
        group.sort(key=lambda run: (len(run.header.seed), run.header.seed))
        _check_alike(group, path)
        evaluated = any(s.episodes["evaluation"] for run in group for s in run.streams)
        phase: Phase = "evaluation" if y == "evaluation" or (evaluated and not y) else "training"
        if evaluated and not y:
            remedy = f"{option('y', 'training')} takes the others."
            said.append(note("meter-returns", "took evaluation returns", remedy, (str(path),)))
        for run in group:
            said += run_diagnostics(run)
            said += [item.about(run.label) for item in _about_curve(run, phase)]
            if curve := run_curve(run, phase, Path(path)):
                curves.append(curve)
    if not curves:
        cause = f"no final run has finished {'an' if y != 'training' else 'a'} {y or ''} episode"
        remedy = "Train for longer; rlgauge ledger shows the frames counted so far."
        raise InputError(" ".join(cause.split()), " ".join([*warnings_of(said)[:3], remedy]), path)
    files = sorted(stream.path for run in runs for stream in run.streams)
    inputs = tuple((str(file), sha256_of(file)) for file in files)
    return Curves(curves, tuple(said), inputs)


def _check_alike(group: Sequence[Run], path: PathLike) -> None:
    """Meters refuse this as they start, but files can be copied, and two can start at once."""
    for run in group:
        for other in (group[0], run):
            if found := setting_differences(other, run.environments):
                cause = f"the logs of {other.label} and {run.label} differ in {listing(found)}"
                raise InputError(cause, "Keep them in separate folders.", path)


def run_curve(run: Run, phase: Phase, path: Path) -> Curve | None:
    """A run's returns of one phase against its training frames; None if it has none."""
    frames, returns, lengths = run.episodes(phase)
    usable = np.isfinite(returns)
    if not usable.any():
        return None
    # Episodes that end at one count, as those of one evaluation do, make one point.
    x, point, size = np.unique(frames[usable], return_inverse=True, return_counts=True)
    score = np.bincount(point, returns[usable]) / size
    environment = run.environment(phase)
    return Curve(
        algorithm=run.header.algorithm,
        task=run.header.task,
        run=run.header.seed,
        x=x,
        score=score,
        unit=run.unit,
        returns=phase,
        protocol=Protocol(**environment.protocol) if environment else Protocol(),
        episode_frames=np.bincount(point, lengths[usable]) / size,
        origin=Origin(
            path=str(path),
            format="meter",
            x_field="frames" if run.unit is Unit.FRAMES else "steps",
            y_field=phase,
            unit=run.unit,
            points=len(x),
            first=(float(x[0]), float(score[0])),
            last=(float(x[-1]), float(score[-1])),
        ),
    )


def run_diagnostics(run: Run) -> list[Diagnostic]:
    """What makes a run's count doubtful or incomplete."""
    said = [serious("meter-doubt", text) for stream in run.streams for text in stream.doubts]
    state = {"running": "is still running", "killed": "was killed", "failed": "failed"}
    if run.status in state and run.header.trial is None and not run.superseded:
        text = f"it {state[run.status]}; its log ends at {run.frames:,}."
        said.append(warning(f"run-{run.status}", text))
    return [item.about(run.label) for item in said]


def _about_curve(run: Run, phase: Phase) -> Iterator[Diagnostic]:
    pairs = [(one.header, other.header) for one, other in combinations(run.trainers, 2)]
    in_turn = [one.id in other.after or other.id in one.after for one, other in pairs]
    if any(in_turn):
        yield choice("run-resumed", "it was resumed, and its count continued.")
    if not all(in_turn):
        text = "it was trained by several processes at once; episodes are placed by the clock."
        yield choice("run-shared", text)
    returns = np.concatenate([stream.episodes[phase][2::4] for stream in run.streams])
    if not len(returns):
        yield serious("no-episode", f"it finished no {phase} episode, and was left out.")
    if missing := int(np.isnan(returns).sum()):
        text = f"left out {counted(missing, 'episode')} whose return is not finite."
        yield serious("return-not-finite", text)
    if abandoned := sum(stream.abandoned[phase] for stream in run.streams):
        text = f"left out {counted(abandoned, f'{phase} episode')} that a reset cut short."
        remedy = "The frames are counted. If a cap is meant, wrap the environment in TimeLimit."
        yield warning("episodes-abandoned", text, remedy)
