"""Scores on one scale: choosing tasks and a reference table, and refusing what looks wrong."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from rlgauge.model.curves import Floats, Over
from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remarks
from rlgauge.model.scores import Scores
from rlgauge.model.text import format_number, listing, name_key
from rlgauge.stats.aggregates import aggregate_of
from rlgauge.stats.stratified import Sample
from rlgauge.suites.references import Reference, choose_reference
from rlgauge.suites.subsets import SCORE_CEILINGS
from rlgauge.suites.tasks import Family, parse_task

AS_GIVEN = "as given"
SCALES = {"fraction": 100.0, "percent": 1.0}
_FOR_HUMAN_STARTS = {"human-starts": True, "noop-30min": False, "nature-2015": False}


@dataclass(frozen=True, eq=False)
class Normalised:
    """An algorithm's scores in percent of a reference table, or as they came if there is none."""

    source: Scores
    table: Reference | None = None

    @property
    def algorithm(self) -> str:
        """Its name."""
        return self.source.algorithm

    @property
    def reference(self) -> str | None:
        """The name of the scale; None for raw scores."""
        return self.table.name if self.table else self.source.reference

    def scaled(self, task: str, raw: Floats) -> Floats:
        """Scores of one task on this scale."""
        return self.table.normalise(task, raw) if self.table else raw

    @cached_property
    def runs(self) -> Mapping[str, Floats]:
        """Each task's runs, without the tasks that the table lacks. Tasks are in name order."""
        return {
            task: self.scaled(task, runs)
            for task, runs in sorted(self.source.runs.items())
            if self.table is None or task in self.table.scores
        }

    @cached_property
    def means(self) -> Mapping[str, float]:
        """Each task's mean."""
        return {task: float(runs.mean()) for task, runs in self.runs.items()}

    @cached_property
    def family(self) -> Family | None:
        """The kind of task, if all known ones agree."""
        families = {parse_task(task).family for task in self.runs} - {None}
        return families.pop() if len(families) == 1 else None

    @property
    def total_runs(self) -> int:
        """Runs over all tasks, where a printed number counts as one unless more are stated."""
        return int(self.sample().sizes.sum())

    def among(self, tasks: Collection[str]) -> list[str]:
        """Its tasks that are among these."""
        return [task for task in self.runs if task in tasks]

    def aggregate(self, name: str, tasks: Iterable[str] | None = None) -> float:
        """The named aggregate over its tasks, or over these."""
        return aggregate_of(name, [self.runs[task] for task in tasks or self.runs])

    def sample(self, tasks: Sequence[str] | None = None, over: Over = "runs") -> Sample:
        """What to resample: the runs, or printed means whose deviation is `over` that unit."""
        tasks = list(tasks or self.runs)
        runs = [self.runs[task] for task in tasks]
        spreads = [self.source.spreads.get(task) for task in tasks]
        known = [s if s and s.over == over and s.count else None for s in spreads]
        if not any(known) or any(task.size > 1 for task in runs):
            return Sample(runs)
        errors = [
            np.ptp(self.scaled(task, np.array([0, (spread and spread.sem) or 0.0])))
            for task, spread in zip(tasks, known, strict=True)
        ]
        counts = [spread.count if spread else 1 for spread in known]
        return Sample(runs, np.array(errors), np.array(counts))


def looks_normalised(scores: Scores) -> str | None:
    """Why these cannot be raw Atari scores, if they cannot."""
    if scores.called_normalised:
        return "the column's name says so"
    if any(curve.origin.format == "rlgauge evaluation" for curve in scores.curves):
        return None
    means = {task: float(runs.mean()) for task, runs in scores.runs.items()}
    for game, most in SCORE_CEILINGS.items():
        if means.get(game, 0) > most:
            return f"{game} has {format_number(means[game])}, but pays at most {most}"
    table = choose_reference(None).scores
    chance = {game: table[game][0] for game in means if game in table}
    # A bad agent scores nothing, or about what chance does. It does not score a sliver of that
    # wherever chance scores hundreds.
    for least_chance, share in ((50, 0.1), (500, 0.6)):
        games = [game for game in chance if chance[game] >= least_chance]
        tiny = [game for game in games if 0 < abs(means[game]) < share * chance[game]]
        if len(tiny) >= (2 if share < 0.5 else 4) and len(tiny) >= 0.7 * len(games):
            game = max(tiny, key=chance.__getitem__)
            score, random = format_number(means[game]), format_number(chance[game])
            return f"{game} has {score}, where random play scores {random}"
    return None


def apply_scale(
    inputs: Sequence[Scores], normalised: str | None, table: Reference | None, remarks: Remarks
) -> list[Scores]:
    """Put scores that are already normalised in percent, as `--normalised` says.

    Where only some of the inputs look normalised, the flag concerns those alone.
    """
    unknown = [s for s in inputs if s.reference is None and s.citation is None]
    reasons = {s.algorithm: why for s in unknown if (why := looks_normalised(s))}
    if normalised is None and reasons:
        first = next(s for s in unknown if s.algorithm in reasons)
        raise InputError(
            f"the scores of {first.algorithm} look already normalised: {reasons[first.algorithm]}",
            "Add --normalised fraction (1 is human) or --normalised percent;"
            " if they are raw scores, --normalised no.",
            first.origin,
        )
    if normalised not in SCALES:
        return list(inputs)
    scale, scaled = SCALES[normalised], {}
    for scores in unknown:
        if reasons and scores.algorithm not in reasons:
            remarks.warn(scores.algorithm, "taken as raw scores, as they do not look normalised.")
            continue
        typical = float(np.median([np.abs(runs).mean() for runs in scores.runs.values()])) * scale
        if not 2 < typical < 5000:
            text = f"a typical task scores {format_number(typical)}%; is --normalised right?"
            remarks.warn(scores.algorithm, text)
        scaled[scores.algorithm] = replace(
            scores,
            runs={task: runs * scale for task, runs in scores.runs.items()},
            spreads={task: replace(s, sd=s.sd * scale) for task, s in scores.spreads.items()},
            curves=[replace(curve, score=curve.score * scale) for curve in scores.curves],
            reference=table.name if table else AS_GIVEN,
        )
    return [scaled.get(scores.algorithm, scores) for scores in inputs]


def default_table(scores: Scores) -> Reference | None:
    """The table that goes with the protocol, for Atari games."""
    is_atari = any(parse_task(task).family == "atari" for task in scores.runs)
    return choose_reference(None, scores.protocol) if is_atari else None


def normalise(scores: Scores, table: Reference | None, remarks: Remarks) -> Normalised:
    """Apply the table, and name each task that it cannot serve."""
    if scores.reference is not None:
        if table and scores.reference not in (table.name, AS_GIVEN):
            remarks.warn(scores.algorithm, f"already normalised with {scores.reference}.")
        return Normalised(scores)
    if table is None:
        return Normalised(scores)
    lacking = [task for task in scores.runs if task not in table.scores]
    unused = {name_key(task): task for task in table.scores if task not in scores.runs}
    for task in lacking:
        close = get_close_matches(name_key(task), unused, n=1, cutoff=0.75)
        if close and parse_task(task).family is None:
            raise InputError(
                f"unknown task {task!r}",
                f"Did you mean {unused[close[0]]!r}? Correct it, or add --exclude {task!r}.",
                scores.origin,
            )
    if len(lacking) == len(scores.runs):
        raise InputError(
            f"{table.name} has no reference score for {listing(lacking)}",
            "Give --reference a table of task, random and human, or `none` for raw scores.",
            scores.origin,
        )
    if lacking:
        remarks.warn(
            scores.algorithm,
            f"left out, as {table.name} has no reference score for them: {listing(lacking, 12)}."
            " To count them, give --reference a table that has them.",
        )
    for task in scores.runs:
        if task in table.scores and table.scores[task][0] > table.scores[task][1]:
            remarks.note(
                None,
                f"In {table.name}, random play beats the human on {task}. The size of the gap is"
                " used, so that a higher score is still better.",
            )
    starts = scores.protocol.starts
    if starts and _FOR_HUMAN_STARTS.get(table.name) == (starts != "human"):
        remarks.warn(scores.algorithm, f"it has starts={starts}, but the table is {table.name}.")
    return Normalised(scores, table)
