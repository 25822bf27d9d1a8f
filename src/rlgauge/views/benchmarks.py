"""Benchmarks as tables."""

from collections.abc import Sequence

from rlgauge.model.question import AGGREGATES
from rlgauge.model.text import format_count
from rlgauge.suites.benchmark import Benchmark, Level
from rlgauge.views.document import Cell, Document, Table, whole_cell


def list_document(suites: Sequence[Benchmark]) -> Document:
    """A row for each benchmark."""
    rows: list[list[Cell | str]] = [
        [
            s.name,
            s.title,
            whole_cell(len(s.members)),
            s.reference.top,
            ", ".join(s.telling_groups()),
        ]
        for s in suites
    ]
    table = Table("Benchmarks", ["Name", "Title", "Tasks", "100% is", "Groups"], rows)
    return Document("Benchmarks", tables=[table])


def show_document(suite: Benchmark) -> Document:
    """A row for each task, then what holds for them all."""
    table, groups = suite.reference, suite.telling_groups()
    rows: list[list[Cell | str]] = [
        [
            task,
            *_ends(table.scores.get(task)),
            _levels(suite.levels_of(task)),
            ", ".join(name for name in groups if task in suite.groups[name]),
        ]
        for task in suite.members
    ]
    sentences = [f"Low and high ({table.name}): {table.description}."]
    sentences += [f"Source: {table.source.rstrip('.')}."] if table.source else []
    sentences += [
        f"Standard levels of the {name}{', in percent' * suite.normalise}: {_levels(levels)}."
        for name in AGGREGATES
        if (levels := suite.levels.get(name))
    ]
    if suite.budget_frames:
        sentences.append(f"The budget is {format_count(suite.budget_frames)} frames.")
    if suite.deciding_fields:
        fields = ", ".join(suite.deciding_fields)
        sentences.append(f"Two results are called comparable only if both state: {fields}.")
    tasks = Table(suite.title, ["Task", "Low", "High", "Levels", "Groups"], rows)
    return Document(suite.title, sentences, [tasks])


def _ends(scores: tuple[float, float] | None) -> list[Cell | str]:
    return [Cell(f"{end:,.10g}", end) for end in scores] if scores else ["", ""]


def _levels(levels: Sequence[Level]) -> str:
    return ", ".join(f"{at.score:g}" + (f" ({at.name})" if at.name else "") for at in levels)
