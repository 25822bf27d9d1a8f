"""`scores --against`: an algorithm in the input, another source, or a published result."""

from collections.abc import Sequence
from typing import Any

from rlgauge.analysis.scores.rules import Rule
from rlgauge.api.against import is_name, is_path, read_other
from rlgauge.api.read import ReadOptions
from rlgauge.api.scores.sources import Gathered, gather, published
from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remarks
from rlgauge.model.scores import Scores
from rlgauge.readers.scores.arrays import TaskNames
from rlgauge.readers.scores.assemble import is_meant


def _meant(everyone: Sequence[Scores], name: Any) -> list[int]:
    labels = [scores.algorithm for scores in everyone] if isinstance(name, str) else []
    exact = [index for index, label in enumerate(labels) if label == name]
    return exact or [index for index, label in enumerate(labels) if is_meant(label, name)]


def add_unselected(
    against: Sequence[Any],
    sources: Sequence[Any],
    options: ReadOptions,
    rule: Rule,
    tasks: TaskNames,
    gathered: Gathered,
    remarks: Remarks,
) -> None:
    """A baseline that `--algorithm` left out is still the input's own, not a published one."""
    typed = [name for name in against if isinstance(name, str) and not is_path(name)]
    names = [name for name in typed if not _meant(gathered.scores, name)]
    if not names:
        return
    try:
        whole = gather(sources, {**options, "algorithm": None}, rule, tasks, Remarks()).scores
    except InputError:
        return  # the selection was needed to make the input readable
    if labels := [whole[index].algorithm for name in names for index in _meant(whole, name)]:
        more = gather(sources, {**options, "algorithm": labels}, rule, tasks, remarks)
        gathered.scores += [scores for scores in more.scores if scores.algorithm in labels]


def add_baselines(
    against: Sequence[Any],
    gathered: Gathered,
    options: ReadOptions,
    theirs: ReadOptions,
    rule: Rule,
    tasks: TaskNames,
    remarks: Remarks,
) -> set[int]:
    """Add the baselines that are not in the input, and return the places of those that are."""
    own, among, others = list(gathered.scores), set[int](), []
    for item in against:
        meant = _meant(own, item)
        # A user's only algorithm may well be called Rainbow, and be set against the paper's.
        if 0 < len(meant) < len(own):
            among.update(meant)
        elif is_name(item):
            unrelated = [] if meant else [scores.algorithm for scores in own]
            gathered.scores += published(item, own[0].protocol, remarks, unrelated)
        else:
            others.append(item)
    if len(among) == len(own) or any(scores in own for scores in gathered.scores[len(own) :]):
        remedy = "Name another one; NAME@PAPER and NAME:noop choose among published results."
        raise InputError("this would set a result against itself", remedy, "--against")
    if others:
        side = read_other(
            lambda given: gather(others, given, rule, tasks, remarks), options, theirs
        )
        gathered.scores += side.found.scores
        gathered.inputs += side.found.inputs
        for warning in side.warnings:
            remarks.warn(None, warning)
    return among
