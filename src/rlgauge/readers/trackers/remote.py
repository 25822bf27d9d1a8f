"""A tracker's server: downloads that cannot hang, and a cache of what they gave."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar

from rlgauge.model.diagnostics import serious
from rlgauge.model.errors import InputError
from rlgauge.readers.log import Log, Series
from rlgauge.readers.trackers.cache import Cache
from rlgauge.readers.trackers.runs import TrackedRun, Where, as_logs, meeting

Item = TypeVar("Item")
Job = Iterator[Item | None]
"""Yields None whenever the server has answered, and at last its result."""

_TIMEOUT = "RLGAUGE_TRACKER_TIMEOUT"
_SILENCE_SECONDS = 30


class UnreachableError(InputError):
    """The server gave no answer, or only errors of its own."""


class Server(Protocol):
    """One experiment or project. Its jobs raise `InputError`, and never quote the server.

    Attributes:
        key: Tells it from every other, and holds no credentials.
        retries: Variables that make its client give up sooner, while the runs are listed.
    """

    tracker: str
    key: str
    retries: dict[str, str]

    def import_client(self) -> None:
        """Switch its telemetry off, and import it. That time is not held against the server."""

    def list_runs(self) -> Job[list[TrackedRun]]:
        """Every run."""

    def download(self, run: TrackedRun, field: str) -> Job[tuple[Series, int]]:
        """Every row of one field; and how many more the server lists, but did not give."""


def silence_seconds() -> float:
    """How long a server may say nothing."""
    text = os.environ.get(_TIMEOUT, str(_SILENCE_SECONDS))
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 86400:
        raise InputError(f"{text!r} is not a number of seconds", "Set it to 60, say.", _TIMEOUT)
    return float(text)


def unreachable(where: str, status: int | None = None) -> UnreachableError:
    """The error for a server that cannot be reached, or that fails."""
    if status:
        return UnreachableError(f"the server fails with HTTP {status}", "Try again later.", where)
    remedy = "Check the address and the network, and that the server is running."
    return UnreachableError("the server cannot be reached, or broke off", remedy, where)


def read_server(server: Server, where: str, wanted: Where) -> list[Log]:
    """The server's runs; or, if it cannot be reached, those that it gave last time."""
    cache = Cache(server.key)
    try:
        with _environment(server.retries):
            server.import_client()
            runs = _finished(server.list_runs(), where)
    except UnreachableError as error:
        if (listed := cache.listing()) is None:
            raise
        runs = meeting(listed.runs, wanted, where)
        logs = as_logs(runs, server.tracker, where, partial(_from_cache, cache, error))
        text = f"{error.cause}, so these are the runs as they were on {listed.read_at}"
        for log in logs:
            log.say(serious("tracker-offline", text).about(where))
        return logs
    fetch = _Downloads(server, cache, runs, where).fetch
    return as_logs(meeting(runs, wanted, where), server.tracker, where, fetch)


def _from_cache(
    cache: Cache, error: InputError, run: TrackedRun, fields: Sequence[str]
) -> dict[str, Series]:
    held = _held(cache, run, fields)
    if lacking := [field for field in fields if field not in held]:
        cause = f"{error.cause}, and {lacking[0]!r} of {run.name or run.id} is not in the cache"
        raise UnreachableError(cause, error.remedy, error.where)
    return held


def _held(cache: Cache, run: TrackedRun, fields: Sequence[str]) -> dict[str, Series]:
    return {field: series for field in fields if (series := cache.series(run, field))}


class _Downloads:
    """Several threads call `fetch`. Once one has failed, the others do not wait their turn."""

    def __init__(self, server: Server, cache: Cache, runs: list[TrackedRun], where: str) -> None:
        self._server, self._cache, self._where = server, cache, where
        self._unlisted = [runs]
        self._failure: InputError | None = None

    def fetch(self, run: TrackedRun, fields: Sequence[str]) -> dict[str, Series]:
        held = _held(self._cache, run, fields) if run.revision else {}
        new = {field: self._download(run, field) for field in fields if field not in held}
        self._cache.keep(run, {k: series for k, series in new.items() if not series.diagnostics})
        with suppress(IndexError):
            self._cache.keep_listing(self._unlisted.pop())
        return held | new

    def _download(self, run: TrackedRun, field: str) -> Series:
        if self._failure:
            raise self._failure
        try:
            series, missing = _finished(self._server.download(run, field), self._where)
        except InputError as error:
            self._failure = error
            raise
        text = f"rows of {field!r} that the server lists, but did not give"
        remedy = "Try again later, or read the run's own files."
        said = (serious("tracker-rows-missing", text, remedy, count=missing),)
        return replace(series, diagnostics=said) if missing else series


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _finished(job: Job[Item], where: str) -> Item:
    """The job's result, unless the server falls silent.

    The clients retry for many minutes and cannot be cancelled. So the job runs in a daemon thread,
    which is left behind; a pool's thread would hold up the program's exit.
    """
    events: SimpleQueue[Item | Exception | None] = SimpleQueue()
    limit, abandoned = silence_seconds(), threading.Event()

    def work() -> None:
        try:
            for item in job:
                events.put(item)
                if abandoned.is_set():
                    return
        except Exception as error:
            events.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        while (item := events.get(timeout=limit)) is None:
            pass
    except Empty:
        remedy = f"Check the address and the network. If the server is slow, raise {_TIMEOUT}."
        raise UnreachableError(f"no answer came for {limit:g} s", remedy, where) from None
    finally:
        abandoned.set()
    if isinstance(item, Exception):
        raise item
    return item
