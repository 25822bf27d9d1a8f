"""The study file's schema. The bundled record is written in it too."""

import datetime
from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    StringConstraints,
    model_validator,
)

from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Returns
from rlgauge.model.dates import parse_date
from rlgauge.model.errors import InputError, UnknownNameError, VersionError
from rlgauge.model.numbers import parse_number
from rlgauge.model.options import declared_in
from rlgauge.model.protocol import Protocol
from rlgauge.protocols.presets import get_protocol
from rlgauge.readers.options import Settings
from rlgauge.suites.suites import AGGREGATES, get_benchmark
from rlgauge.suites.tasks import parse_task

STUDY_VERSION = 1
LOG_KEYS = tuple(
    key for key in declared_in(Settings) if key not in ("benchmark", "protocol", "cost")
)
"""The options of `rlgauge.read` that a study may give. Its benchmark and protocol are its own."""

Advance = Literal["off-policy", "model-based", "auxiliary-objective", "tuning", "other"]
How = Literal["runs", "vector", "pixels", "model-read", "table", "stated"]
DateEvidence = Literal[
    "stamp", "metadata", "secondary", "listing", "announced", "neighbours", "commit", "none"
]
Checkable = Literal[
    "date", "arxiv", "arxiv_version", "protocol", "tasks", "updates_per_step", "parameters"
]


def task_name(typed: str) -> str:
    """A task's usual name, or the aggregate that stands for a suite."""
    return typed.lower() if typed.lower() in AGGREGATES else parse_task(typed).task


def _number(typed: object) -> object:
    if isinstance(typed, bool) or not isinstance(typed, str | int | float):
        raise InputError(f"{typed!r} is not a number", 'Type it as 2.5, 1e6 or "200M".')
    return parse_number(typed)


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _protocol(value: object) -> object:
    if isinstance(value, str):
        return get_protocol(value)
    if not isinstance(value, dict):
        remedy = 'Write protocol = "dopamine" or protocol = { starts = "noop" }.'
        raise InputError("a protocol is a preset's name or a table", remedy)
    known = [spec.name for spec in fields(Protocol)]
    for key in value:
        if key not in known:
            raise UnknownNameError("protocol field", key, known)
    return Protocol(**value)


def _web_address(url: str) -> str:
    if not url.startswith(("https://", "http://")):
        raise InputError(f"{url!r} is not a web address", "Begin it with https://.")
    return url


def _arxiv_id(value: object) -> object:
    if not isinstance(value, str):
        # As a number, 1801.01290 loses its last digit.
        raise InputError("an arXiv id is text", 'Put it in quotes: "1801.01290".')
    return value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Task = Annotated[Name, AfterValidator(task_name)]
Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_number)]
NotNegative = Annotated[float, Field(ge=0), BeforeValidator(_number)]
Count = Annotated[int, Field(gt=0, strict=True)]
Date = Annotated[datetime.date, BeforeValidator(lambda typed: parse_date(typed))]
BenchmarkName = Annotated[str, AfterValidator(lambda name: get_benchmark(name).name)]
Url = Annotated[str, AfterValidator(_web_address)]


class Table(BaseModel):
    """A TOML table in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class StatedCrossing(Table):
    """Frames to reach a score. With `low` or `high` alone, only bounds are known."""

    task: Task
    score: Number
    frames: Positive | None = None
    low: NotNegative | None = None
    high: Positive | None = None
    status: Status | None = None
    budget: Positive | None = None
    note: str = ""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        given = [value for value in (self.low, self.frames, self.high) if value is not None]
        if not given and self.status is None:
            remedy = 'Give frames, or low and high, or status = "not-reached".'
            raise InputError("this crossing has no frames", remedy)
        if given != sorted(given):
            raise InputError("low, frames and high are out of order", "Each is at most the next.")
        counted = self.status in (Status.REACHED, Status.UPPER_BOUND)
        if self.status is not None and counted != (self.frames is not None):
            need = "needs" if counted else "cannot have"
            raise InputError(f"a crossing that is {self.status} {need} frames", "Change one.")
        return self

    def as_crossing(self, budget: float | None) -> Crossing:
        """The crossing; `budget` serves where this one states none."""
        implied = Status.CANNOT_TELL if self.frames is None else Status.REACHED
        return Crossing(
            score=self.score,
            status=self.status or implied,
            samples=self.frames,
            low=self.low,
            high=self.high,
            budget=self.budget or budget,
        )


class Headline(Table):
    """A score that a publication reports after a number of frames.

    Attributes:
        task: A task, or an aggregate over the suite, in percent of human.
        games: How many games stand behind an aggregate.
        hours: Wall-clock time of that training run.
        verified: False if the figure was seen in no source.
    """

    task: Task = "median"
    score: Number
    frames: Positive | None = None
    games: Count | None = None
    hours: Positive | None = None
    source: str = ""
    verified: bool = True
    note: str = ""


class Points(Table):
    """A learning curve that a publication prints as a table."""

    task: Task = "median"
    frames: tuple[NotNegative, ...]
    scores: tuple[Number, ...]

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if len(self.frames) != len(self.scores):
            cause = f"there are {len(self.frames)} frames but {len(self.scores)} scores"
            raise InputError(cause, "Give one score for each.")
        if not any(self.frames) or list(self.frames) != sorted(set(self.frames)):
            raise InputError("the frames do not rise", "List each once, smallest first.")
        return self


class Evidence(Table):
    """What is known of a learning curve: log files, a printed table, or its crossings.

    Attributes:
        log_options: The `LOG_KEYS` that the file gives, as they were typed.
        at: For files of final scores, the frames after which each file's were measured.
        bin_frames: Average each run within bins of this width first.
        runs: The runs behind a curve that is already a summary.
        games: The games behind a curve that is already an aggregate.
        budget: The last frame drawn; logs are cut off there.
        peaks: The highest score of each task's curve.
    """

    files: Names = ()
    log_options: dict[str, Any] = Field({}, validation_alias="")  # no key of a file
    at: Annotated[tuple[Positive, ...], BeforeValidator(_listed)] = ()
    bin_frames: Positive | None = None
    points: Annotated[tuple[Points, ...], BeforeValidator(_listed)] = ()
    crossings: Annotated[tuple[StatedCrossing, ...], BeforeValidator(_listed)] = ()
    returns: Returns | None = None
    runs: Count | None = None
    games: Count | None = None
    budget: Positive | None = None
    peaks: dict[Task, Number] = {}

    @model_validator(mode="before")
    @classmethod
    def _gather_log_options(cls, raw: Any) -> Any:
        given = {key: raw[key] for key in LOG_KEYS if isinstance(raw, dict) and key in raw}
        return {k: v for k, v in raw.items() if k not in given} | {"": given} if given else raw


class ReadingSpec(Evidence):
    """One figure, table or set of runs that shows a result."""

    label: Name
    primary: bool = True
    source: str | None = None
    how: How | None = None
    precision: str = ""
    conversion: str = ""
    note: str = ""


class ResultSpec(Evidence):
    """One algorithm on one benchmark. docs/record.md explains each key."""

    name: Name
    benchmark: BenchmarkName
    date: Date
    date_source: str = ""
    date_evidence: DateEvidence | None = None
    run_date: Date | None = None
    aliases: Names = ()
    citation: str = ""
    arxiv: (
        Annotated[str, StringConstraints(pattern=r"^\d{4}\.\d{4,5}$"), BeforeValidator(_arxiv_id)]
        | None
    ) = None
    arxiv_version: Count | None = None
    url: Url | None = None
    run_by: Literal["authors", "re-run", "unknown"] = "authors"
    protocol: Annotated[InstanceOf[Protocol], BeforeValidator(_protocol)] = Protocol()
    tasks: Annotated[tuple[Task, ...], BeforeValidator(_listed)] = ()
    modified: Annotated[tuple[Task, ...], BeforeValidator(_listed)] = ()
    advances: Annotated[tuple[Advance, ...], BeforeValidator(_listed)] = ()
    updates_per_step: Positive | None = None
    parameters: Positive | None = None
    unverified: Annotated[tuple[Checkable, ...], BeforeValidator(_listed)] = ()
    excluded: Name | None = None
    missing: Name | None = None
    note: str = ""
    headline: Annotated[tuple[Headline, ...], BeforeValidator(_listed)] = ()
    reading: Annotated[tuple[ReadingSpec, ...], BeforeValidator(_listed)] = ()


class Source(Table):
    """Where raw runs or a figure were published.

    Attributes:
        repository: `owner/name` on GitHub.
        path: The figure or folder within the repository.
        folder: Where `catalog build --from DIR` looks for its files, under DIR.
        extracted: Its files were cut from the upstream ones, and so cannot be fetched.
    """

    name: Name
    repository: str | None = None
    commit: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12,40}$")] | None = None
    path: str = ""
    licence: Name
    folder: str | None = None
    extracted: bool = False
    note: str = ""

    @property
    def url(self) -> str | None:
        """The repository at the pinned commit."""
        tree = f"/tree/{self.commit}" if self.commit else ""
        return f"https://github.com/{self.repository}{tree}" if self.repository else None


class EditionSpec(Table):
    """A named selection: the results in each benchmark's trend, and those whose headlines count."""

    name: Annotated[Name, BeforeValidator(str)]
    description: str = ""
    extends: Annotated[str, BeforeValidator(str)] | None = None
    until: Date | None = None
    trends: dict[BenchmarkName, Names] = {}
    headlines: dict[BenchmarkName, Names] = {}


class Study(Table):
    """A whole study file."""

    version: Annotated[int, Field(strict=True, ge=1)] = STUDY_VERSION
    result: Annotated[tuple[ResultSpec, ...], BeforeValidator(_listed)] = ()
    source: Annotated[tuple[Source, ...], BeforeValidator(_listed)] = ()
    edition: Annotated[tuple[EditionSpec, ...], BeforeValidator(_listed)] = ()

    @model_validator(mode="before")
    @classmethod
    def _is_not_newer(cls, raw: Any) -> Any:
        version = raw.get("version")
        if isinstance(version, int) and version > STUDY_VERSION:
            raise VersionError(version, STUDY_VERSION)
        return raw


TABLES: dict[str, type[Table]] = {
    "result": ResultSpec,
    "reading": ReadingSpec,
    "crossings": StatedCrossing,
    "points": Points,
    "headline": Headline,
    "source": Source,
    "edition": EditionSpec,
}
"""The table that each key holds, to offer the nearest key when one is misspelt."""
