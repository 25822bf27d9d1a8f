"""A published result, and the readings of its learning curve."""

import datetime
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

from rlgauge.catalog.schema import Advance, DateEvidence, Headline, How, ReadingSpec, Source
from rlgauge.model.crossing import Crossing, Status, classify
from rlgauge.model.curves import Curve, Returns
from rlgauge.model.diagnostics import Diagnostic
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol, filled
from rlgauge.model.text import name_key
from rlgauge.stats.crossing import first_crossing

Key = TypeVar("Key")
_CLOSING_MARK = r"[+*#'′](?!\s*\w)"


def result_key(name: str) -> str:
    """A name without its case, spaces and punctuation, but with a closing mark as in `DrQ+`."""
    return name_key(name) + "".join(re.findall(_CLOSING_MARK, name)) or name


def same_name_key(name: str) -> str:
    """What two spellings of one name share. `DR.Q` is not `DrQ`, but `TD MPC` is `TD-MPC`."""
    return re.sub(r"[\s_()\[\],/\-‐-―]", "", name.casefold()) or name


def called(typed: str, names: Mapping[Key, Sequence[str]]) -> list[Key]:
    """The keys of those that have this name or, failing that, have it but for its punctuation."""
    for key_of in (same_name_key, result_key):
        wanted = key_of(typed)
        found = {key: [n for n in own if key_of(n) == wanted] for key, own in names.items()}
        if found := {key: own for key, own in found.items() if own}:
            if not set.intersection(*({*map(same_name_key, own)} for own in found.values())):
                either = " or ".join(dict.fromkeys(own[0] for own in found.values()))
                raise InputError(f"{typed!r} could be {either}", "Type its punctuation too.")
            return list(found)
    return []


@dataclass(frozen=True)
class Summary:
    """What was computed from a reading's files: crossings, peaks and mean curves, by task.

    Attributes:
        diagnostics: What reading a user's logs gave rise to.
        inputs: The name and SHA-256 of each of those logs.
    """

    crossings: Mapping[str, tuple[Crossing, ...]] = field(default_factory=dict)
    peaks: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Curve] = field(default_factory=dict)
    diagnostics: tuple[Diagnostic, ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    """One figure, table or set of runs that shows a result.

    Stated crossings come before computed ones, so reading a figure again never moves them.
    """

    spec: ReadingSpec
    source: Source | None
    summarise: Callable[[], Summary] = field(repr=False)

    @cached_property
    def summary(self) -> Summary:
        """What was computed from the files, if there are any."""
        return self.summarise()

    @property
    def label(self) -> str:
        """Which figure or runs, for people."""
        return self.spec.label

    @property
    def primary(self) -> bool:
        """Whether trends use this reading."""
        return self.spec.primary

    @property
    def how(self) -> How:
        """How the numbers were obtained."""
        return self.spec.how or (
            "runs" if self.spec.files else "table" if self.spec.points else "stated"
        )

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        """The tasks that it shows."""
        stated = [item.task for item in self.spec.crossings]
        return tuple(dict.fromkeys([*stated, *self.summary.crossings, *self.summary.curves]))

    def stored(self, task: str) -> list[Crossing]:
        """The crossings on hand for a task, stated ones first."""
        stated = [c.as_crossing(self.spec.budget) for c in self.spec.crossings if c.task == task]
        return [*stated, *self.summary.crossings.get(task, ())]

    def crossing(self, task: str, score: float) -> Crossing | None:
        """The stored crossing, else the curve's first; None if this reading cannot say."""
        stored = self.stored(task)
        for crossing in stored:
            if math.isclose(crossing.score, score):
                return crossing
        if task in self.summary.curves:
            return curve_crossing(self.summary.curves[task], score)
        for crossing in stored:
            if crossing.status is Status.NOT_REACHED and crossing.score < score:
                return replace(crossing, score=score, low=None, high=None)
        return None

    def bracket(self, task: str, score: float) -> Crossing | None:
        """The bounds on a crossing that follow from those at lower and higher scores."""
        stored = self.stored(task)
        exact = [c for c in stored if c.status is not Status.UPPER_BOUND]
        lows = [c.low or c.samples for c in exact if c.score < score]
        highs = [c.high or c.samples for c in stored if c.score > score]
        low, high = max(filter(None, lows), default=None), min(filter(None, highs), default=None)
        # A curve that was seen at a higher score had this one by then.
        if seen := [c.samples for c in stored if c.score > score and c.samples]:
            low = low and min(low, *seen)
            return Crossing(score=score, status=Status.UPPER_BOUND, samples=min(seen), low=low)
        bounds = Crossing(score=score, status=Status.CANNOT_TELL, low=low, high=high)
        return bounds if low or high else None

    def peak(self, task: str) -> float | None:
        """The highest score of the curve."""
        stored = self.spec.peaks.get(task, self.summary.peaks.get(task))
        curve = self.summary.curves.get(task)
        return float(curve.score[curve.x > 0].max()) if stored is None and curve else stored


def curve_crossing(curve: Curve, score: float) -> Crossing:
    """Where a summary curve first reaches a score."""
    trained = curve.x > 0
    x, scores = curve.x[trained], curve.score[None, trained]
    samples = float(first_crossing(x, scores, score)[0])
    return classify(score, samples, (float(x[0]), float(x[-1])), curve.precision)


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """One algorithm's result on one benchmark.

    Attributes:
        date: The date that it is credited to.
        run_date: When it was run; later than `date` for a baseline drawn by another paper.
        citation: The publication that it is credited to.
        reported_tasks: Tasks that the publication reports, beyond those read here.
        modified: Tasks on which its environment is not the standard one.
        advances: Kinds of advance; model-labelled in the bundled record.
        updates_per_step: Gradient updates per agent step.
        parameters: The size of the network.
        unverified: The fields whose values were seen in no source.
        excluded: Why it is in no trend.
        missing: Which of its curves the record lacks.
        study: The user's file that it comes from; None if it is bundled.
        replaces: The bundled results that a user's takes the place of, as it has their name.
    """

    name: str
    benchmark: str
    date: datetime.date
    date_source: str
    date_evidence: DateEvidence | None
    run_date: datetime.date
    aliases: tuple[str, ...]
    citation: str
    arxiv: str | None
    arxiv_version: int | None
    url: str | None
    run_by: Literal["authors", "re-run", "unknown"]
    protocol: Protocol
    returns: Returns
    reported_tasks: tuple[str, ...]
    modified: tuple[str, ...]
    advances: tuple[Advance, ...]
    updates_per_step: float | None
    parameters: float | None
    unverified: tuple[str, ...]
    excluded: str | None
    missing: str | None
    note: str
    headlines: tuple[Headline, ...]
    readings: tuple[Reading, ...] = field(repr=False)
    study: str | None
    replaces: tuple["Entry", ...] = field(default=(), repr=False)

    @property
    def id(self) -> str:
        """A name that is unique in the record, such as `gym-mujoco/td3-v1`."""
        slug = re.sub(r"[\W_]+", "-", self.name.casefold()).strip("-")
        marks = "".join(re.findall(rf"(?:{_CLOSING_MARK})(?!\()", self.name))
        return f"{self.benchmark}/{slug + marks or self.name}"

    @property
    def names(self) -> tuple[str, ...]:
        """Everything that it answers to."""
        return self.name, *self.aliases, self.id

    @property
    def publication(self) -> str:
        """What results of one paper, or of one set of re-runs, have in common."""
        return self.citation or self.name

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        """The tasks whose trends it can enter: with a primary reading, or by date alone."""
        read = [task for reading in self.readings if reading.primary for task in reading.tasks]
        return tuple(dict.fromkeys([*read, *self.reported_tasks]))

    @property
    def evidence(self) -> Literal["curve", "crossings", "score", "date"]:
        """The most that the record holds of it."""
        curves = [curve for reading in self.readings for curve in reading.summary.curves.values()]
        if any(curve.x.size > 1 for curve in curves):
            return "curve"
        if self.readings and not curves:
            return "crossings"
        return "score" if curves or self.headlines else "date"

    def is_modified(self, task: str | None) -> bool:
        """Whether its environment for this task is not the standard one."""
        return self.protocol_on(task or "").env_version == "modified"

    def protocol_on(self, task: str) -> Protocol:
        """Its protocol, which says so if its environment for this task is modified."""
        return (
            replace(self.protocol, env_version="modified")
            if task in self.modified
            else self.protocol
        )

    def _showing(self, task: str) -> list[Reading]:
        return sorted((r for r in self.readings if task in r.tasks), key=lambda r: not r.primary)

    def crossings(self, task: str, score: float) -> list[tuple[Reading, Crossing]]:
        """Every reading's answer at this score, the primary one first; failing all, bounds."""
        answers = [(reading, reading.crossing(task, score)) for reading in self._showing(task)]
        if not any(crossing for _, crossing in answers):
            answers = [(reading, reading.bracket(task, score)) for reading, _ in answers]
        return [(reading, crossing) for reading, crossing in answers if crossing is not None]

    def crossing(self, task: str, score: float) -> Crossing | None:
        """The primary reading's crossing, else another reading's; None if none can say."""
        return next((crossing for _, crossing in self.crossings(task, score)), None)

    def peak(self, task: str) -> float | None:
        """The highest score of its curve: the level that it sets as a baseline."""
        peaks = (reading.peak(task) for reading in self._showing(task))
        return next((peak for peak in peaks if peak is not None), None)

    def curves(self) -> list[Curve]:
        """One summary curve a task, in frames: the primary reading's, else another's."""
        chosen: dict[str, Curve] = {}
        for reading in sorted(self.readings, key=lambda reading: not reading.primary):
            for task, curve in reading.summary.curves.items():
                returns = reading.spec.returns or self.returns
                labelled = replace(
                    curve,
                    algorithm=self.name,
                    benchmark=self.benchmark,
                    protocol=filled(self.protocol_on(task), curve.protocol),
                    returns=curve.returns if returns == "unknown" else returns,
                    origin=replace(curve.origin, path=f"{self.name}: {reading.label}"),
                )
                chosen.setdefault(task, labelled)
        return list(chosen.values())
