"""The stored form of summaries: one JSON file a benchmark, one line a task."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.catalog.entry import Summary
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Curve, Floats, Precision
from rlgauge.model.errors import VersionError
from rlgauge.model.units import Unit

SUMMARIES_VERSION = 1
Stored = dict[str, dict[str, Any]]
"""One summary as JSON, by task."""

_MOST_POINTS = 250
_EVEN_POINTS = 100
_DIGITS = 4
_CROSSING_KEYS = ("samples", "low", "high", "budget", "interpolated")


def summary_key(name: str, label: str) -> str:
    """What a reading's summary is stored under."""
    return f"{name}: {label}"


def _plain(value: float) -> float:
    return int(value) if value == int(value) else float(value)


def _significant(value: float, digits: int = _DIGITS) -> float:
    return _plain(float(f"{value:.{digits}g}"))


def _kept_points(curve: Curve) -> Any:
    """Of a long curve, evenly spread points and those on which any first crossing depends."""
    size = curve.x.size
    if size <= _MOST_POINTS:
        return np.arange(size)
    trained = np.where(curve.x > 0, curve.score, -np.inf)
    # A tie must not turn on the last bit of a mean, which varies by processor.
    noise = 1e-9 * np.abs(curve.score).max()
    records = np.flatnonzero(trained[1:] > np.maximum.accumulate(trained)[:-1] + noise)
    even = np.linspace(0, size - 1, _EVEN_POINTS).round().astype(int)
    return np.unique(np.concatenate([even, records, records + 1]))


def _encode_curve(curve: Curve) -> dict[str, Any]:
    kept = _kept_points(curve)
    kept = kept[np.unique(curve.x[kept].round(), return_index=True)[1]]
    size = max(float(np.abs(curve.score).max()), 1e-9)
    # A figure is read finely enough to give a baseline's level, which has five digits.
    decimals = _DIGITS + bool(curve.precision) - 1 - math.floor(math.log10(size))

    def rounded(values: Floats, decimals: int = decimals) -> list[float]:
        return [_plain(round(value, decimals)) for value in values[kept].tolist()]

    stored: dict[str, Any] = {
        "runs": curve.summary_runs,
        "games": curve.summary_tasks,
        "reference": curve.reference,
        "precision": curve.precision
        and {k: _significant(v, 5) for k, v in asdict(curve.precision).items() if v is not None},
        "frames": rounded(curve.x, 0),
        "score": rounded(curve.score),
    }
    if curve.band and curve.band_is_interval:
        stored |= {"low": rounded(curve.band[0]), "high": rounded(curve.band[1])}
    if curve.bridged is not None and curve.bridged[kept].any():
        stored["bridged"] = np.flatnonzero(curve.bridged[kept]).tolist()
    return {key: value for key, value in stored.items() if value is not None}


def _decode_curve(name: str, task: str, stored: Mapping[str, Any]) -> Curve:
    band = (
        (np.array(stored["low"], float), np.array(stored["high"], float))
        if "low" in stored
        else None
    )
    points = np.arange(len(stored["frames"]))
    return Curve(
        algorithm=name,
        task=task,
        run="summary",
        x=stored["frames"],
        score=stored["score"],
        unit=Unit.FRAMES,
        reference=stored.get("reference"),
        summary_runs=stored.get("runs", 0),
        summary_tasks=stored.get("games"),
        precision=Precision(**stored["precision"]) if "precision" in stored else None,
        band=band,
        band_is_interval=band is not None,
        bridged=np.isin(points, stored["bridged"]) if "bridged" in stored else None,
    )


def _encode_crossing(crossing: Crossing) -> dict[str, Any]:
    counts = {key: getattr(crossing, key) for key in _CROSSING_KEYS}
    return {
        "score": _plain(crossing.score),
        "status": crossing.status.value,
        **{key: _significant(value) for key, value in counts.items() if value is not None},
    }


def encode(summary: Summary) -> Stored:
    """A summary as JSON, rounded, with long curves thinned."""
    stored: Stored = {}
    for task, crossings in summary.crossings.items():
        stored[task] = {"crossings": [_encode_crossing(crossing) for crossing in crossings]}
    for task, peak in summary.peaks.items():
        stored.setdefault(task, {})["peak"] = _plain(peak)
    for task, curve in summary.curves.items():
        stored.setdefault(task, {})["curve"] = _encode_curve(curve)
    return dict(sorted(stored.items()))


def decode(name: str, stored: Stored) -> Summary:
    """The summary that `encode` stored."""
    return Summary(
        crossings={
            task: tuple(Crossing(**c | {"status": Status(c["status"])}) for c in item["crossings"])
            for task, item in stored.items()
            if "crossings" in item
        },
        peaks={task: item["peak"] for task, item in stored.items() if "peak" in item},
        curves={
            task: _decode_curve(name, task, item["curve"])
            for task, item in stored.items()
            if "curve" in item
        },
    )


def dump_summaries(summaries: Mapping[str, Stored]) -> str:
    """The text of a file of summaries."""

    def block(key: str, stored: Stored) -> str:
        lines = (
            f"  {json.dumps(task)}: {json.dumps(item, separators=(',', ':'))}"
            for task, item in stored.items()
        )
        return f" {json.dumps(key)}: {{\n" + ",\n".join(lines) + "\n }"

    blocks = ",\n".join(block(key, summaries[key]) for key in sorted(summaries))
    return f'{{"version": {SUMMARIES_VERSION}, "summaries": {{\n{blocks}\n}}}}\n'


def read_summaries(path: Path) -> dict[str, Stored]:
    """The summaries in a file, by key; none if there is no such file."""
    if not path.exists():
        return {}
    whole = json.loads(path.read_text(encoding="utf-8"))
    if whole["version"] > SUMMARIES_VERSION:
        raise VersionError(whole["version"], SUMMARIES_VERSION, path)
    summaries: dict[str, Stored] = whole["summaries"]
    return summaries


def first_difference(ours: Any, theirs: Any, tolerance: float = 0.0) -> str | None:
    """Where two stored summaries differ by more than their rounding, which varies by platform."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        if odd := sorted(ours.keys() ^ theirs.keys()):
            return f"{odd[0]} is in only one"
        for key, value in ours.items():
            # A curve's scores are rounded to a share of its height, not each of its own size.
            is_score = isinstance(value, list) and key in ("score", "low", "high")
            allowed = max(map(abs, ours["score"])) * 10 ** (1 - _DIGITS) if is_score else 0.0
            if found := first_difference(value, theirs[key], allowed):
                return f"{key}: {found}"
        return None
    if isinstance(ours, list) and isinstance(theirs, list):
        if len(ours) != len(theirs):
            return f"{len(ours)} items against {len(theirs)}"
        pairs = zip(ours, theirs, strict=True)
        return next(filter(None, (first_difference(*pair, tolerance) for pair in pairs)), None)
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        alike = math.isclose(ours, theirs, rel_tol=10 ** (1 - _DIGITS), abs_tol=tolerance)
    else:
        alike = ours == theirs
    return None if alike else f"{ours} against {theirs}"
