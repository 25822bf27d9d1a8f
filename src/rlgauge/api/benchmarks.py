"""`benchmarks`: the suites that rlgauge knows, and what one of them holds."""

from typing import TypedDict, overload

from rlgauge.api.result import Result
from rlgauge.storage.files import PathLike
from rlgauge.suites.benchmark import Benchmark
from rlgauge.suites.suites import BENCHMARKS, open_benchmark
from rlgauge.views.benchmarks import list_document, show_document


class BenchmarkRow(TypedDict):
    """One benchmark."""

    name: str
    title: str
    tasks: int
    groups: list[str]
    reference: str
    deciding: list[str]
    budget_frames: int | None


class TaskRow(TypedDict):
    """One task of a benchmark."""

    task: str
    low: float | None
    high: float | None
    levels: list[float]
    groups: list[str]


@overload
def benchmarks(benchmark: None = None) -> Result[BenchmarkRow]: ...
@overload
def benchmarks(benchmark: PathLike) -> Result[TaskRow]: ...
def benchmarks(benchmark: PathLike | None = None) -> Result[BenchmarkRow] | Result[TaskRow]:
    """List the bundled benchmarks, or the tasks of one.

    Args:
        benchmark: A bundled benchmark's name, or a TOML file of your own.

    Example:
        >>> benchmarks("procgen-hard").results[0]
        {'task': 'bigfish', 'low': 0.0, 'high': 40.0, 'levels': [20.0], 'groups': []}
    """
    if benchmark is None:
        suites = list(BENCHMARKS.values())
        rows = map(_benchmark_row, suites)
        return Result("benchmarks list", rows, lambda: list_document(suites), options={})
    suite = open_benchmark(benchmark)
    return Result(
        "benchmarks show",
        [_task_row(suite, task) for task in suite.members],
        lambda: show_document(suite),
        options={"benchmark": benchmark},
        inputs=[suite.origin] if suite.origin else [],
    )


def _benchmark_row(suite: Benchmark) -> BenchmarkRow:
    return {
        "name": suite.name,
        "title": suite.title,
        "tasks": len(suite.members),
        "groups": suite.telling_groups(),
        "reference": suite.reference.name,
        "deciding": list(suite.deciding_fields),
        "budget_frames": suite.budget_frames,
    }


def _task_row(suite: Benchmark, task: str) -> TaskRow:
    low, high = suite.reference.scores.get(task, (None, None))
    levels = [level.score for level in suite.levels_of(task)]
    groups = [name for name in suite.telling_groups() if task in suite.groups[name]]
    return {"task": task, "low": low, "high": high, "levels": levels, "groups": groups}
