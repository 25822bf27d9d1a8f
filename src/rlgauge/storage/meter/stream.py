"""One file of a meter's log: what one process saw of one run, as JSON lines."""

import hashlib
import json
import math
import os
import re
import secrets
import time
from array import array
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO, Any, Literal

from rlgauge.model.errors import InputError, VersionError, unreadable
from rlgauge.model.protocol import Protocol
from rlgauge.model.public_paths import public_path
from rlgauge.model.text import counted, listing
from rlgauge.model.units import Unit
from rlgauge.storage.meter.writer import is_locked

FORMAT = "rlgauge-meter"
VERSION = 1
SUFFIX = ".meter.jsonl"

Phase = Literal["training", "evaluation"]
PHASES: tuple[Phase, ...] = ("training", "evaluation")
Ending = Literal["finished", "failed", "reached", "pruned"]
_FREQUENT = (b'{"kind":"episode"', b'{"kind":"count"')
_SILENT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Header:
    """Whose file this is.

    Attributes:
        trial: The name of a tuning trial; None for a final run.
        attempt: Rises each time the run is started over.
        after: The files of this attempt that had ended when this one began.
    """

    algorithm: str
    task: str
    seed: str
    trial: str | None = None
    attempt: int = 1
    id: str = ""
    after: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    time: float = 0.0

    def line(self) -> str:
        """The first line of the file."""
        return json_line({"format": FORMAT, "version": VERSION, **asdict(self)})


@dataclass(frozen=True, kw_only=True)
class Environment:
    """What a meter found around and beneath it.

    Attributes:
        stage: `wrapped` is what the meter was given; `running` adds the wrappers outside it.
        arguments: What the environment was made with.
        settings: What the user states of the algorithm, such as its hyperparameters.
    """

    phase: Phase
    stage: Literal["wrapped", "running"]
    unit: Unit
    protocol: dict[str, Any]
    arguments: dict[str, Any]
    wrappers: list[str]
    settings: dict[str, Any]


@dataclass
class Stream:
    """A file as read back. Counts are this file's own, from 0.

    Attributes:
        clock: Time and training frames of every record, in pairs.
        episodes: Time, training frames, return and length of every episode, in fours.
        abandoned: Episodes that were reset before they ended.
        doubts: Reasons to distrust the numbers, as the meter or the reader saw them.
    """

    path: Path
    header: Header
    environments: list[Environment] = field(default_factory=list)
    frames: int = 0
    evaluation_frames: int = 0
    ending: str | None = None
    live: bool = False
    clock: "array[float]" = field(default_factory=lambda: array("d"))
    episodes: "dict[Phase, array[float]]" = field(
        default_factory=lambda: {phase: array("d") for phase in PHASES}
    )
    abandoned: dict[Phase, int] = field(default_factory=lambda: dict.fromkeys(PHASES, 0))
    doubts: list[str] = field(default_factory=list)


def plain_json(value: object) -> Any:
    """Settings as they will read back from the log, and alike in every process.

    Logs go out with papers, so of an absolute path only its last name is kept.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_json(item) for item in value]
    if isinstance(value, float) and value - value != 0:
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        return PurePath(public_path(text)).name if PureWindowsPath(text).root else text
    # A repr would hold an address, which differs from run to run.
    return f"<{getattr(value, '__qualname__', type(value).__qualname__)}>"


def json_line(record: dict[str, Any]) -> str:
    """A record as one line of strict, compact JSON."""
    return json.dumps(record, separators=(",", ":"), allow_nan=False) + "\n"


def episode_line(phase: Phase, counts: str, score: float, length: int, ended: bool) -> str:
    """An episode's record. It is formatted directly, since this runs inside the training loop."""
    shown = repr(score) if math.isfinite(score) else "null"
    cut = "" if ended else ',"abandoned":true'
    return (
        f'{{"kind":"episode",{counts},"phase":"{phase}","return":{shown},"length":{length}{cut}}}\n'
    )


def counts_text(frames: int, evaluation_frames: int) -> str:
    """The keys that every record after the header has."""
    return f'"time":{time.time():.6f},"frames":{frames},"evaluation_frames":{evaluation_frames}'


def new_id() -> str:
    """A file's identity. Seeding the training script does not repeat it."""
    return secrets.token_hex(6)


def file_prefix(algorithm: str, task: str, trial: str | None) -> str:
    """How the files of runs that must share their settings begin."""
    digest = hashlib.sha256(json.dumps([algorithm, task, trial]).encode()).hexdigest()[:8]
    return "_".join([*(_slug(name) for name in (algorithm, task, trial) if name), digest, ""])


def file_name(prefix: str, header: Header) -> str:
    """A name that no other writer will choose."""
    return f"{prefix}seed{_slug(header.seed)}_{header.id}{SUFFIX}"


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:32].strip("-") or "x"


def read_stream(path: Path, *, episodes: bool = True) -> Stream | None:
    """Read one file; None if its writer never got as far as a whole header.

    Without `episodes` it takes constant memory, and gives the counts but no curve.
    """
    try:
        with path.open("rb") as file:
            header = _parse_header(file.readline(), path)
            if header is None:
                return None
            stream = Stream(path, header, live=_is_being_written(file, path))
            _read_records(file, stream, episodes)
    except OSError as error:
        raise unreadable(error, path, "Check its permissions.") from error
    stream.live &= stream.ending is None
    return stream


def _is_being_written(file: IO[bytes], path: Path) -> bool:
    """A writer holds a lock, which the system frees however the process ends."""
    locked = is_locked(file.fileno())
    return time.time() - path.stat().st_mtime < _SILENT_SECONDS if locked is None else locked


def _parse_header(line: bytes, path: Path) -> Header | None:
    if not line.endswith(b"\n") and line[:1] in (b"", b"{"):
        return None
    remedy = "Restore the file, or move it out of the folder."
    try:
        record = json.loads(line)
        if record.pop("format") != FORMAT:
            raise ValueError
        version = record.pop("version")
        newer = version > VERSION
        if not newer:
            header = Header(**record | {"after": tuple(record["after"])})
            texts = (header.algorithm, header.task, header.seed, header.trial or "", record["id"])
            if not all(isinstance(text, str) for text in texts) or header.attempt < 1:
                raise ValueError
            _number(header.time)
            return header
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError("this is not the header of a meter's log", remedy, f"{path}:1") from None
    raise VersionError(version, VERSION, path)


def _read_records(file: IO[bytes], stream: Stream, episodes: bool) -> None:
    damaged: list[int] = []
    skipped: tuple[int, bytes] | None = None

    def take(number: int, line: bytes) -> None:
        try:
            _apply(json.loads(line), stream, episodes)
        except (ValueError, TypeError, KeyError, OverflowError):
            damaged.append(number)

    for number, line in enumerate(file, start=2):
        if not line.endswith((b"\n", b"}")):
            if not stream.live:
                stream.doubts.append(f"{stream.path}:{number} is cut short, and was left out.")
        elif not episodes and line.startswith(_FREQUENT):
            skipped = number, line
        elif line.strip():
            skipped = None
            take(number, line)
    if skipped:
        take(*skipped)
    if damaged:
        stream.doubts.append(
            f"{stream.path}: left out {counted(len(damaged), 'damaged line')} ({listing(damaged)})."
        )


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError
    return value


def _apply(record: dict[str, Any], stream: Stream, episodes: bool) -> None:
    kind, moment = record["kind"], _number(record["time"])
    frames, evaluation = int(_number(record["frames"])), int(_number(record["evaluation_frames"]))
    if frames < stream.frames or evaluation < stream.evaluation_frames:
        raise ValueError
    if kind == "episode" and episodes:
        if record.get("abandoned"):
            stream.abandoned[record["phase"]] += 1
        else:
            score = math.nan if record["return"] is None else _number(record["return"])
            row = moment, frames, score, _number(record["length"])
            stream.episodes[record["phase"]].extend(row)
    elif kind == "environment":
        stated = {name: record[name] for name in Environment.__dataclass_fields__}
        Protocol(**stated["protocol"])
        stated["unit"] = Unit(stated["unit"])
        stream.environments.append(Environment(**stated))
    elif kind == "warning":
        stream.doubts.append(str(record["text"]))
    elif kind == "end":
        stream.ending = str(record["status"])
    stream.frames, stream.evaluation_frames = frames, evaluation
    if episodes:
        stream.clock.extend((moment, frames))
