"""Which tasks count, and which reference table goes with each algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlgauge.analysis.scores.normalised import Normalised, default_table, normalise
from rlgauge.model.curves import Over
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.remarks import Remarks
from rlgauge.model.scores import Scores
from rlgauge.model.text import counted, listing
from rlgauge.suites.references import Reference, reference_tables
from rlgauge.suites.subsets import GAME_LISTS, SUBSETS
from rlgauge.suites.suites import Benchmark
from rlgauge.suites.tasks import parse_task

SHARED = "shared"


def parse_subset(subset: str | int | None) -> str | None:
    """The name of a list of Atari games, or `shared`."""
    name = None if subset is None else str(subset).strip().lower()
    if name in GAME_LISTS:
        # As `evaluate` names it. Its atari-55 are other games than the subset 55.
        name = next((size for size, games in SUBSETS.items() if games == GAME_LISTS[name]), None)
        if name is None:
            remedy = f"Leave it out to count every game played, or choose from: {listing(SUBSETS)}."
            raise InputError(f"{subset} is not among the subsets of the 57", remedy, "--subset")
    if name not in (None, SHARED, *SUBSETS):
        raise UnknownNameError("subset", str(subset), [*SUBSETS, SHARED], "--subset")
    return name


def without_tasks(everyone: Sequence[Scores], exclude: Sequence[str]) -> list[Scores]:
    """Leave out the tasks that the user named."""
    tasks = dict.fromkeys(task for scores in everyone for task in scores.runs)
    for typed in exclude:
        if parse_task(typed).task not in tasks:
            raise UnknownNameError("task", typed, tasks, "--exclude")
    dropped = {parse_task(typed).task for typed in exclude}
    return [scores.on(tasks.keys() - dropped) for scores in everyone]


def with_counts(scores: Scores, count: int, over: Over) -> Scores:
    """Say what the printed deviations are over, where the source does not."""
    spreads = {
        task: spread if spread.count or scores.citation else replace(spread, count=count, over=over)
        for task, spread in scores.spreads.items()
    }
    return replace(scores, spreads=spreads)


def choose_tables(
    everyone: Sequence[Scores], baselines: int, remarks: Remarks
) -> list[Reference | None]:
    """Each algorithm's table by its protocol; the last `baselines` follow the first algorithm's."""
    tables = [default_table(scores) for scores in everyone]
    first, human = tables[0], everyone[0].protocol.starts == "human"
    for index, scores in enumerate(everyone):
        is_baseline = index >= len(everyone) - baselines
        if is_baseline and first and tables[index] and (scores.protocol.starts == "human") == human:
            tables[index] = first
        elif (table := tables[index]) and scores.reference is None and not scores.protocol.starts:
            text = f"With no protocol or --reference, scores are normalised by {table.name}."
            remarks.note(None, text)
    return tables


def select(
    everyone: Sequence[Scores],
    tables: Sequence[Reference | None],
    baselines: int,
    subset: str | None,
    benchmark: Benchmark | None,
    remarks: Remarks,
) -> list[Normalised]:
    """Keep the tasks that count, and normalise. Published baselines get the others' tasks."""
    listed, title = SUBSETS.get(subset or ""), f"the {subset} games"
    if listed is None and benchmark and benchmark.family == "atari":
        listed, title = benchmark.tasks, benchmark.name
    own = {task for scores in everyone[: len(everyone) - baselines] for task in scores.runs}
    kept = []
    for index, (scores, table) in enumerate(zip(everyone, tables, strict=True)):
        if index >= len(everyone) - baselines and scores.citation:
            if not own & scores.runs.keys():
                cause = f"{scores.algorithm} has none of these tasks: {listing(sorted(own))}"
                raise InputError(cause, "Published per-game scores are for Atari.", "--against")
            if len(own & scores.runs.keys()) < len(scores.runs):
                remarks.note(scores.algorithm, "only the games of the other results count.")
            scores = scores.on(own)
        if listed:
            scores = _within(scores, listed, title, remarks)
        if benchmark and benchmark.budget_frames and not scores.frames and not scores.curves:
            scores = replace(scores, frames=benchmark.budget_frames)
        if scores.runs:
            kept.append(normalise(scores, table, remarks))
        else:
            remarks.warn(scores.algorithm, "left out, as none of its tasks is selected.")
    if not kept:
        raise InputError("no score is left", "Check --task, --subset, --exclude and --benchmark.")
    return _shared(kept) if subset == SHARED else kept


def _within(scores: Scores, games: Sequence[str], title: str, remarks: Remarks) -> Scores:
    # An unknown name stays, so that `normalise` can tell whether it is a misspelling.
    unknown = [task for task in scores.runs if parse_task(task).family is None]
    kept = scores.on([*games, *(unknown if scores.reference is None else ())])
    if outside := len(scores.runs) - len(kept.runs):
        remarks.note(scores.algorithm, f"{counted(outside, 'task')} outside {title} left out.")
    if kept.runs and (missing := [game for game in games if game not in scores.runs]):
        remarks.warn(scores.algorithm, f"of {title} it lacks {listing(missing, most=12)}.")
    return kept


def _shared(everyone: Sequence[Normalised]) -> list[Normalised]:
    shared = set.intersection(*(set(scores.runs) for scores in everyone))
    if not shared:
        cause = "no task has a score of every algorithm"
        raise InputError(cause, "Select fewer with --algorithm.", "--subset")
    return [Normalised(scores.source.on(shared), scores.table) for scores in everyone]


def check_own_reference(
    path: str, own: Mapping[str, tuple[float, float]], used: Reference | None, remarks: Remarks
) -> None:
    """Warn if a file prints other human scores than those that normalise it."""

    def differing(table: Reference) -> int:
        return sum(
            abs(human - table.scores[task][1]) > 0.01 * abs(human - random)
            for task, (random, human) in own.items()
            if task in table.scores
        )

    if used is None:
        remarks.note(path, f"to normalise by its random and human columns, add --reference {path}.")
    elif count := differing(used):
        alike = (t for t in reference_tables().values() if own.keys() <= t.scores.keys())
        name = next((table.name for table in alike if not differing(table)), path)
        text = f"its own human scores differ from {used.name} on {counted(count, 'task')}."
        remarks.warn(path, f"{text} To use them, add --reference {name}.")
