"""The first phase of reading: a run's fields, before any is chosen; and how a format says so."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Diagnostic
from rlgauge.model.errors import InputError
from rlgauge.readers.trace import Named, Parts, Trace

if TYPE_CHECKING:
    from rlgauge.readers.content import Content
    from rlgauge.readers.options import Settings


@dataclass(frozen=True, eq=False)
class Series:
    """One field's values, in the order logged.

    Attributes:
        steps: The step of each value; in a table, its row within the run, from 0.
        times: The time of each, in seconds since 1970.
        breaks: The indices at which a new file begins.
        diagnostics: What to say if the field is used.
        per_episode: Whether each value is known to be one episode's.
    """

    steps: Floats
    values: Floats
    times: Floats | None = None
    breaks: tuple[int, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    per_episode: bool = False

    def take(self, kept: NDArray[np.bool_]) -> "Series":
        """The values that are marked."""
        times = None if self.times is None else self.times[kept]
        return self if kept.all() else Series(self.steps[kept], self.values[kept], times)


EMPTY = Series(np.empty(0), np.empty(0))


@dataclass(kw_only=True, eq=False)
class Log(Named):
    """The fields of one run, in one file or store.

    Attributes:
        fields: Every field's name.
        series: The fields that are at hand. A file that had to be decoded anyway gives all that
            `Settings.wants`; a bad cell is kept as its error, which counts only if it is chosen.
        fetch: Loads further fields. It is called from several threads.
        step: What the format calls its step. None in a table, which has only rows.
        counters: Of a table, the columns that could be x, best first.
        y: The return, where the layout settles it; `length` is the same for episodes' lengths.
        rows: Of a table in which every row should have a return, their number.
        facts: Fields of the `Trace` that the layout knows better than any name says.
        piece_of: Logs of one format that share this are one log, written in several files.
        is_interleaved: This piece holds one worker's episodes, beside those of others.
        purged_from: The step from which this piece discards what earlier ones hold.
    """

    fields: Sequence[str]
    series: dict[str, Series | InputError] = field(default_factory=dict)
    fetch: Callable[[Sequence[str]], Mapping[str, Series]] | None = None
    step: str | None = "step"
    counters: Sequence[str] | None = None
    y: str | None = None
    length: str | None = None
    rows: int | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    piece_of: Parts | None = None
    is_interleaved: bool = False
    purged_from: float | None = None

    def load(self, names: Iterable[str]) -> None:
        """Have these fields at hand."""
        if missing := [name for name in dict.fromkeys(names) if name not in self.series]:
            fetched = self.fetch(missing) if self.fetch else {}
            self.series |= {name: fetched.get(name, EMPTY) for name in missing}

    def __getitem__(self, name: str) -> Series:
        self.load([name])
        if isinstance(found := self.series[name], InputError):
            raise found
        return found


def join_logs(pieces: list[Log]) -> Log:
    """The files of one log as one, in the order in which they were begun."""
    if len(pieces) == 1:
        return pieces[0]
    pieces = sorted(pieces, key=lambda log: (not log.series, log.started))
    series: dict[str, Series | InputError] = {}
    for name in dict.fromkeys(name for log in pieces for name in log.series):
        try:
            series[name] = whole = _joined(name, pieces)
            if any(log.is_interleaved and name in log.series for log in pieces):
                order = np.argsort(whole.steps, kind="stable")
                series[name] = Series(whole.steps[order], whole.values[order], per_episode=True)
        except InputError as error:
            series[name] = error
    return replace(
        pieces[0],
        fields=list(dict.fromkeys(name for log in pieces for name in log.fields)),
        series=series,
        diagnostics=tuple(dict.fromkeys(item for log in pieces for item in log.diagnostics)),
    )


def _joined(name: str, logs: list[Log]) -> Series:
    pieces, limit = [], np.inf
    for log in reversed(logs):
        if name in log.series:
            pieces.append((log[name].take(log[name].steps < limit), log))
        limit = min(limit, log.purged_from or np.inf)  # from 0, a new run begins
    pieces.reverse()
    # The time between two sittings is not training, so each file keeps its own clock.
    times = [series.times - log.started for series, log in pieces if series.times is not None]
    return Series(
        np.concatenate([series.steps for series, _ in pieces]),
        np.concatenate([series.values for series, _ in pieces]),
        np.concatenate(times) if len(times) == len(pieces) else None,
        tuple(np.cumsum([len(series.steps) for series, _ in pieces[:-1]]).tolist()),
        tuple(dict.fromkeys(item for series, _ in pieces for item in series.diagnostics)),
    )


@dataclass(frozen=True)
class Format:
    """One kind of file.

    Attributes:
        claims: Whether a file is of this kind, by its content.
        read: A `Log` for each run; or finished traces, where the format fixes x and the return.
        merge: For traces that lie in several files, makes runs of those in one folder.
        names: A regular expression for the files that are worth opening in a folder, beside those
            that any table or event file has.
    """

    name: str
    claims: Callable[["Content"], bool]
    read: Callable[["Content", "Settings"], Sequence[Log | Trace]]
    merge: Callable[[list[Trace]], list[Trace]] | None = None
    names: str | None = None
