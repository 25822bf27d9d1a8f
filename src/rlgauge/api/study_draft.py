"""A study file for the user to complete, drafted from runs that were read."""

import datetime
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from rlgauge.analysis.scope import likely_benchmarks
from rlgauge.api.read import ReadOptions
from rlgauge.catalog.record import load_record
from rlgauge.catalog.schema import LOG_KEYS, STUDY_VERSION
from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_count
from rlgauge.model.protocol import common_protocol
from rlgauge.model.public_paths import relative_path
from rlgauge.readers.discover import expand
from rlgauge.readers.unpack import STDIN
from rlgauge.storage.files import write_atomically
from rlgauge.suites.suites import BENCHMARKS


def write_study(curves: Curves, sources: Sequence[Any], options: ReadOptions, out: Path) -> None:
    """One result for each algorithm, pointing at `sources` with the options that read them."""
    if not all(isinstance(item, str | os.PathLike) and item not in STDIN for item in sources):
        remedy = "Write a native table first, and make the study file from that."
        raise InputError("a study file can only point at files", remedy, out)
    if out.exists():
        raise InputError("exists, and may hold your edits", "Write to another name.", out)
    files = [relative_path(p, out.parent) for item in sources for p in expand(os.fspath(item))]
    given: dict[str, Any] = {
        name: value
        for name, value in options.items()
        if name in LOG_KEYS and name != "algorithm" and value is not None and value is not False
    }
    for name in given.keys() & {"action_repeat", "episode_window", "page"}:
        given[name] = parse_count(given[name])
    text = (
        "# Check each date and benchmark, and add the citation and whatever is known of the\n"
        "# protocol. Then: rlgauge catalog check THIS_FILE\n"
        f"version = {STUDY_VERSION}\n"
    )
    for algorithm in curves.algorithms:
        runs = [curve for curve in curves if curve.algorithm == algorithm]
        likely = [benchmark.name for benchmark in likely_benchmarks(runs)]
        result = {
            "name": _own_name(algorithm),
            "benchmark": likely[0] if len(likely) == 1 else "",
            "date": datetime.date.today(),
            "citation": "",
            "files": files,
            "algorithm": algorithm,
            **given,
        }
        if len(kinds := {curve.returns for curve in runs}) == 1 and "unknown" not in kinds:
            result["returns"] = kinds.pop()
        if protocol := common_protocol(curve.protocol for curve in runs).stated():
            result["protocol"] = protocol
        tables = re.sub(r"(?m)^\[(\w+)\]$", r"[result.\1]", tomli_w.dumps(result))
        hint = f"  # one of: {', '.join(likely or BENCHMARKS)}"
        text += "\n[[result]]\n" + tables.replace('\nbenchmark = ""', '\nbenchmark = ""' + hint, 1)
    write_atomically(out, text)


def _own_name(algorithm: str) -> str:
    """Under the name of a published result, it would take that one's place."""
    try:
        load_record().find(algorithm)
    except InputError:
        return algorithm
    return f"{algorithm} (mine)"
