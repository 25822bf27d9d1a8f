"""What a format's reader hands back, and how a format is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rlgauge.model.curves import Floats, Returns
from rlgauge.model.protocol import Protocol
from rlgauge.model.remarks import Remark
from rlgauge.model.units import Unit
from rlgauge.readers.content import Content
from rlgauge.readers.fields import NoReturnError
from rlgauge.readers.options import Settings

PER_POINT = ("x", "y", "lengths", "times", "low", "high", "bridged")


class CutShortError(NoReturnError):
    """A file that ends before it says anything; an older one beside it may be whole."""


@dataclass(kw_only=True, eq=False)
class Trace:
    """One series as a file holds it: in the file's order, with its gaps and repeats.

    Attributes:
        unit: What x counts, where the file or its format says.
        interactions: Whether x is either frames or agent steps, for certain.
        frames: Scale and offset that turn an x that is no count of samples into frames.
        action_repeat: Frames per agent step, where the files say.
        per_episode: Whether each y is one training episode's return; None if unknown.
        lengths: Each episode's length, in agent steps unless `lengths_in_frames`.
        times: The wall-clock time of each point.
        in_order: Whether the points were written as they happened, so that order has meaning.
        label: A column's header, to be read as one more step of the path.
        split_by: A column that would tell this series' repeated x apart.
        started: When the file was begun, to put the files of one run in order.
        breaks: The indices at which a new file begins.
        place: The folder or file that stands for the run; `root` indexes the part the user named.
    """

    x: Floats
    y: Floats
    x_field: str
    y_field: str
    unit: Unit = Unit.AS_LOGGED
    interactions: bool = False
    frames: tuple[float, float] | None = None
    action_repeat: int | None = None
    returns: Returns = "unknown"
    per_episode: bool | None = None
    lengths: Floats | None = None
    lengths_in_frames: bool = False
    times: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    bridged: Floats | None = None
    in_order: bool = False
    algorithm: str | None = None
    task: str | None = None
    seed: str | None = None
    label: str | None = None
    split_by: str | None = None
    protocol: Protocol = field(default_factory=Protocol)
    stated: dict[str, Any] = field(default_factory=dict)
    """Further fields of `Curve`, such as `summary_runs` and `reference`."""
    notes: tuple[str | Remark, ...] = ()
    warnings: tuple[str, ...] = ()
    started: float = 0.0
    breaks: tuple[int, ...] = ()
    source: str = ""
    format: str = ""
    parts: tuple[str, ...] = ()
    place: tuple[str, ...] = ()
    root: int = 0

    def name(self, names: Mapping[str, str | None]) -> None:
        """Set any of the algorithm, the task and the seed."""
        for role, name in names.items():
            setattr(self, role, name)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """The points at these indices."""
        columns = {name: getattr(self, name) for name in PER_POINT}
        taken: dict[str, Any] = {k: v[rows] for k, v in columns.items() if v is not None}
        return replace(self, breaks=(), **taken)


def join_traces(traces: list[Trace]) -> Trace:
    """Several files' points end to end, described as the first is."""
    if len(traces) == 1:
        return traces[0]
    columns: dict[str, Any] = {}
    for name in PER_POINT:
        pieces = [getattr(trace, name) for trace in traces]
        columns[name] = None if any(p is None for p in pieces) else np.concatenate(pieces)
    return replace(
        traces[0],
        breaks=tuple(np.cumsum([len(trace.x) for trace in traces[:-1]]).tolist()),
        notes=tuple(dict.fromkeys(note for trace in traces for note in trace.notes)),
        warnings=tuple(dict.fromkeys(text for trace in traces for text in trace.warnings)),
        **columns,
    )


@dataclass(frozen=True)
class Format:
    """One kind of file.

    Attributes:
        claims: Whether a file is of this kind, by its content.
        read: The file's series.
        merge: For a format that writes a run in several files, makes runs of those in one folder.
    """

    name: str
    claims: Callable[[Content], bool]
    read: Callable[[Content, Settings], list[Trace]]
    merge: Callable[[list[Trace]], list[Trace]] | None = None


def is_consecutive(x: Floats) -> bool:
    """Whether x counts one by one from its start, as episodes do and samples hardly ever."""
    return len(x) > 2 and x[0] <= 1 and bool((np.diff(x) == 1).all())
