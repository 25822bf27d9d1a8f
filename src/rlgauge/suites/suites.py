"""Find the benchmark that the user names, or that some tasks belong to."""

import hashlib
import os
import re
from collections.abc import Collection

from rlgauge.model.arguments import one_of
from rlgauge.model.errors import InputError
from rlgauge.model.text import name_key
from rlgauge.model.toml_file import read_toml
from rlgauge.suites.benchmark import AGGREGATES as AGGREGATES
from rlgauge.suites.benchmark import Benchmark as Benchmark
from rlgauge.suites.benchmark import Level as Level
from rlgauge.suites.benchmark_file import BENCHMARKS as BENCHMARKS
from rlgauge.suites.benchmark_file import read_benchmark
from rlgauge.suites.tasks import parse_task

# Fewer bare names such as `push` may well be a user's own tasks.
_LEAST_COMMON_NAMES = 3


def get_benchmark(name: object) -> Benchmark:
    """A bundled benchmark by its name."""
    spelled = {name_key(known): known for known in BENCHMARKS}.get(name_key(str(name)), name)
    return BENCHMARKS[one_of(spelled, BENCHMARKS, "benchmark")]


def open_benchmark(given: object) -> Benchmark:
    """A bundled benchmark by its name, or a user's own from its TOML file."""
    if isinstance(given, Benchmark):
        return given
    if not isinstance(given, os.PathLike) and not str(given).lower().endswith(".toml"):
        return get_benchmark(given)
    file = read_toml(os.fspath(given) if isinstance(given, os.PathLike) else str(given))
    origin = (str(file.path), hashlib.sha256(file.text.encode()).hexdigest())
    suite = read_benchmark(file, lambda task: parse_task(task).task, origin)
    taken = {*BENCHMARKS, *(t.name for item in BENCHMARKS.values() for t in item.references)}
    if suite.name in taken:
        cause = f"{suite.name} is the name of a bundled benchmark or table"
        raise InputError(cause, "Give yours another name.", file.place("name"))
    return suite


def family_of(tasks: Collection[str]) -> list[Benchmark]:
    """The bundled benchmarks of the family that these tasks are of; none if that is not one.

    Names that nobody knows may be a minority, as a task of the user's own or a misspelling is.
    """
    tasks = [task for task in tasks if task not in AGGREGATES]
    known = {parse_task(task).family for task in tasks} - {None}
    for suite in BENCHMARKS.values() if len(known) < 2 else ():
        count = sum(parse_task(task, suite).family == suite.family for task in tasks)
        by_common_names = not known and suite.common_names and count >= _LEAST_COMMON_NAMES
        is_plausible = suite.family in known or by_common_names
        if is_plausible and 2 * count > len(tasks):
            return [other for other in BENCHMARKS.values() if other.family == suite.family]
    return []


def aggregates_named(text: str) -> list[str]:
    """The aggregates that a label speaks of, the most telling first: all are means over runs."""
    words = re.findall(r"[a-z]+", re.sub(r"inter-?quartile( mean)?", "iqm", text.casefold()))
    return [name for name in ("iqm", "median", "mean") if name in words]
