"""From the numbers found in several sources to each algorithm's scores."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from statistics import fmean

import numpy as np

from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.protocol import Protocol, common_protocol, filled
from rlgauge.model.scores import Scores, split_label
from rlgauge.model.text import counted, listing, name_key
from rlgauge.readers.options import Settings
from rlgauge.readers.scores.found import Found, Item
from rlgauge.readers.unpack import PACKED_SUFFIX
from rlgauge.suites.tasks import parse_task

_SAYS_NOTHING = ("scores", "score", "results", "result", "data", "eval", "final", "finalscores")


@dataclass
class Assembled:
    """Scores by algorithm, with what was done on the way."""

    scores: list[Scores] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_meant(label: str, typed: str) -> bool:
    """Whether `typed` selects this label: `DQN`, `@Nature`, `DQN@Nature` or `DQN@Dueling:human`."""
    name, paper, starts = split_label(label)
    wanted, in_paper, with_starts = split_label(typed)
    return (
        (not wanted or _key(wanted) == _key(name))
        and (in_paper is None or _key(paper or name).startswith(_key(in_paper)))
        and (with_starts or (in_paper and "noop")) in (None, starts or "noop")
    )


def _key(name: str) -> str:
    return name_key(name.replace("+", "plus")) or name


def assemble(sources: Sequence[Found], settings: Settings) -> Assembled:
    """Name, select and check what was found.

    The result takes over each source's warnings and notes, unless none of its scores is selected.
    """
    result = Assembled()
    groups: dict[str, list[tuple[Found, Item]]] = {}
    selected = _selected(_named(sources, settings), settings)
    used = {id(found) for found, _ in selected}
    for found in sources:
        if id(found) in used or not found.items:
            result.warnings += found.warnings
            result.notes += found.notes
    for found, item in selected:
        groups.setdefault(item.algorithm or "", []).append((found, item))
    scored = {i.task for pairs in groups.values() for _, i in pairs if not math.isnan(i.score)}
    for algorithm, pairs in groups.items():
        own = {item.task for _, item in pairs if not math.isnan(item.score)}
        # A blank cell in a task that others have is a missing task, which the analysis names.
        pairs = [p for p in pairs if not own or p[1].task in own or p[1].task not in scored]
        parts = _by_source(algorithm, pairs, settings, result)
        result.scores += filter(None, (_scores(*part, settings, result) for part in parts.items()))
    return result


def file_labels(names: Sequence[str]) -> list[str]:
    """Each file's name without its ending, or with its folder's if that alone tells it apart."""
    paths = [PurePath(PACKED_SUFFIX.sub("", name)) for name in names]
    stems = Counter(path.stem for path in paths)
    labels = []
    for path in paths:
        folder = path.parent.name.strip(".")
        if folder and name_key(path.stem) in _SAYS_NOTHING:
            labels.append(folder)
        else:
            labels.append(f"{folder}/{path.stem}" if folder and stems[path.stem] > 1 else path.stem)
    counts = Counter(labels)
    return [
        label if counts[label] == 1 else name for label, name in zip(labels, names, strict=True)
    ]


def _named(sources: Sequence[Found], settings: Settings) -> list[tuple[Found, Item]]:
    labels = file_labels([found.name for found in sources])
    given = settings.algorithms
    known = {*labels, *(item.algorithm or "" for found in sources for item in found.items)}
    if len(given) == 1 and not any(is_meant(label, given[0]) for label in known):
        labels = [given[0]] * len(sources)
    return [
        (found, item if item.algorithm else replace(item, algorithm=label))
        for found, label in zip(sources, labels, strict=True)
        for item in found.items
    ]


def _selected(pairs: list[tuple[Found, Item]], settings: Settings) -> list[tuple[Found, Item]]:
    labels = list(dict.fromkeys(item.algorithm or "" for _, item in pairs))
    kept = set() if settings.algorithms else set(labels)
    for typed in settings.algorithms:
        if not (meant := [label for label in labels if is_meant(label, typed)]):
            raise UnknownNameError("algorithm", typed, labels, "--algorithm")
        kept.update(meant)
    pairs = [(found, item) for found, item in pairs if item.algorithm in kept]
    tasks = {parse_task(item.task).task for _, item in pairs}
    wanted = [parse_task(typed) for typed in settings.tasks]
    for name in wanted:
        if name.task not in tasks:
            raise UnknownNameError("task", name.task, sorted(tasks), "--task")

    def is_wanted(logged: str) -> bool:
        name = parse_task(logged)
        versions = [other.env_version for other in wanted if other.task == name.task]
        return any(None in (v, name.env_version) or v == name.env_version for v in versions)

    return [(found, item) for found, item in pairs if not wanted or is_wanted(item.task)]


def _by_source(
    algorithm: str, pairs: list[tuple[Found, Item]], settings: Settings, result: Assembled
) -> dict[str, list[tuple[Found, Item]]]:
    """One name in two papers' tables is two results; in two files of seeds it is one."""
    sources = list({id(found): found for found, _ in pairs}.values())
    tasks = Counter(task for _, task in {(id(f), parse_task(item.task).task) for f, item in pairs})
    if max(tasks.values()) == 1:
        return {algorithm: pairs}
    if all(item.run is not None for _, item in pairs) or settings.repeats == "runs":
        result.notes.append(f"{algorithm}: the runs in {counted(len(sources), 'file')} are pooled.")
        return {algorithm: pairs}
    labels = file_labels([found.name for found in sources])
    return {
        f"{algorithm}@{label}": [pair for pair in pairs if pair[0] is found]
        for found, label in zip(sources, labels, strict=True)
    }


def _scores(
    algorithm: str, pairs: list[tuple[Found, Item]], settings: Settings, result: Assembled
) -> Scores | None:
    missing = [item for _, item in pairs if math.isnan(item.score)]
    if len(missing) == len(pairs):
        result.warnings.append(f"{algorithm}: left out, as it has no score at all.")
        return None
    if missing:
        tasks = listing(dict.fromkeys(parse_task(item.task).task for item in missing), 4)
        text = f"{counted(len(missing), 'missing score')} left out, not counted as zero ({tasks})"
        result.warnings.append(f"{algorithm}: {text}.")
    by_task: dict[str, dict[object, list[Item]]] = {}
    for found, item in pairs:
        if not math.isnan(item.score):
            run = item.run if found.has_seeds else (id(found), item.run)
            by_task.setdefault(parse_task(item.task).task, {}).setdefault(run, []).append(item)
    runs = _runs(algorithm, by_task, pairs[0][0].other_labels, settings.repeats, result)
    items = {task: [i for same in by.values() for i in same] for task, by in by_task.items()}
    every = [item for listed in items.values() for item in listed]
    logged = common_protocol(_protocol(*key) for key in {(i.task, i.starts) for i in every})
    return Scores(
        algorithm=algorithm,
        runs={task: np.array(scores) for task, scores in runs.items()},
        spreads={task: i[0].spread for task, i in items.items() if len(i) == 1 and i[0].spread},
        protocol=_stated(settings.protocol, logged, algorithm, result),
        benchmark=settings.benchmark.name if settings.benchmark else None,
        called_normalised=any(item.called_normalised for item in every),
        origin=pairs[0][0].name,
    )


def _protocol(task: str, starts: str | None) -> Protocol:
    name = parse_task(task)
    return Protocol(env_version=name.env_version, observation=name.observation, starts=starts)  # type: ignore[arg-type]


def _stated(given: Protocol, logged: Protocol, algorithm: str, result: Assembled) -> Protocol:
    if given.starts and logged.starts and given.starts != logged.starts:
        text = f"the table says {logged.starts} starts, so --protocol is not applied to it"
        result.warnings.append(f"{algorithm}: {text}.")
        return logged
    return filled(given, logged)


def _runs(
    algorithm: str,
    by_task: dict[str, dict[object, list[Item]]],
    labels: Sequence[str],
    repeats: str | None,
    result: Assembled,
) -> dict[str, list[float]]:
    """Rows that share a task and a seed are a slip, unless that is how the table lists runs."""
    groups = [same for by_run in by_task.values() for same in by_run.values()]
    for by_run in by_task.values():
        _require_one_version([item for same in by_run.values() for item in same])
    repeated = [same for same in groups if len(same) > 1]
    lists_runs = 2 * len(repeated) > len(groups) and all(
        same[0].run is None and same[0].spread is None for same in repeated
    )
    # A table pasted twice also repeats every task.
    lists_runs &= any(len({item.score for item in same}) > 1 for same in repeated)
    lists_runs &= not labels
    hint = ""
    if labels:
        hint = f" If a column ({listing(labels, 3)}) tells them apart, use --where or --columns."
    if repeated and repeats not in ("runs", "mean"):
        if not lists_runs:
            first, second = repeated[0][:2]
            more = f" ({len(repeated) - 1} more like it)" if len(repeated) > 1 else ""
            seed = f", run {second.run}" if second.run else ""
            raise InputError(
                f"a duplicated row: {algorithm} on {second.task}{seed} is also at"
                f" {first.place}{more}",
                "Delete one, or add --repeats mean to average them, or --repeats runs." + hint,
                second.place,
            )
        result.notes.append(f"{algorithm}: rows of the same task are taken as its runs.")

    def scores(same: list[Item]) -> list[float]:
        each = [item.score for item in same]
        return [fmean(each)] if repeats == "mean" else each

    return {
        task: [score for same in by_run.values() for score in scores(same)]
        for task, by_run in by_task.items()
    }


def _require_one_version(items: Sequence[Item]) -> None:
    versions = {parse_task(item.task).env_version: item for item in items}
    versions.pop(None, None)
    if len(versions) > 1:
        first, second = list(versions.values())[:2]
        cause = f"{first.task} and {second.task} are different versions of one task"
        raise InputError(cause, f"Select one, as in --task {second.task}.", second.place)
