"""Where episodes are played: here, on local workers, on a Dask cluster, or on any executor."""

import logging
import multiprocessing
import os
import queue
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlgauge.evaluation.watchdog import Watchdog
from rlgauge.model.errors import InputError, require_extra
from rlgauge.model.options import option

_ATTEMPTS = 3
_CONNECT_SECONDS = 5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Pool:
    """An executor, and how many calls to keep in it so that no worker waits."""

    executor: Executor
    capacity: Callable[[], int]


class WorkerLostError(Exception):
    """Every worker that was given a call died."""


def available_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Here(Executor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class _Worker:
    """A process in a pool of its own, since loky fails every call of a pool in which one dies."""

    def __init__(self, last_words: Path) -> None:
        from loky import ProcessPoolExecutor

        self.pipe, theirs = multiprocessing.Pipe()
        self.last_words = last_words
        self.executor = ProcessPoolExecutor(
            1, initializer=_prepare_worker, initargs=(theirs, last_words), env=_ONE_THREAD
        )


def _prepare_worker(pipe: Any, last_words: Path) -> None:
    def follow_parent() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us
    os.dup2(2, 1)  # what an agent prints must not get into the result
    sys.stdout = sys.stderr
    Watchdog.last_words = os.open(last_words, os.O_WRONLY | os.O_CREAT)


class _LocalWorkers(ThreadPoolExecutor):
    """Processes that are replaced when they die. One call each at a time, so blame is exact."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers, thread_name_prefix="rlgauge-worker")
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._all: list[_Worker] = []
        self._folder = tempfile.TemporaryDirectory(prefix="rlgauge-", ignore_cleanup_errors=True)
        self._lock = threading.Lock()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return super().submit(self._call, function, *arguments)

    def _call(self, *call: Any) -> Any:
        hangs = 0
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._shutdown:
                    raise WorkerLostError
                if self._idle.empty():
                    self._all.append(_Worker(Path(self._folder.name, str(len(self._all)))))
                    self._idle.put(self._all[-1])
                worker = self._idle.get()
            with suppress(BrokenExecutor):
                answer = worker.executor.submit(*call).result()
                self._idle.put(worker)
                return answer
            hangs += worker.last_words.exists() and worker.last_words.stat().st_size > 0
            # Once may only mean that the command was suspended for a while.
            if hangs > 1:
                raise WorkerLostError("the agent hung in native code")
        raise WorkerLostError(f"{_ATTEMPTS} workers in a row died")

    def close(self) -> None:
        with self._lock:
            self.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.executor.shutdown(kill_workers=True)
        self.shutdown()
        self._folder.cleanup()


@contextmanager
def open_pool(
    workers: int | None, scheduler: str | Executor | None, timeout_seconds: float
) -> Iterator[Pool]:
    """The pool for these options. With one worker, episodes are played in this process."""
    if isinstance(scheduler, str):
        with _dask(scheduler, workers, timeout_seconds) as pool:
            yield pool
    elif scheduler is not None:
        size = workers or getattr(scheduler, "_max_workers", None) or available_cores()
        yield Pool(scheduler, lambda: 2 * size)
    elif (count := workers or available_cores()) == 1 or multiprocessing.current_process().daemon:
        yield Pool(_Here(), lambda: 1)
    else:
        local = _LocalWorkers(count)
        try:
            yield Pool(local, lambda: count)
        finally:
            local.close()


@contextmanager
def _dask(address: str, workers: int | None, timeout_seconds: float) -> Iterator[Pool]:
    require_extra("cluster", option("scheduler"), "distributed")
    from distributed import Client

    # Its failures reach us as exceptions, and are reported once.
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        try:
            client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except Exception as error:
            cause = f"the Dask scheduler cannot be reached ({error})"
            remedy = "Check the address, as in tcp://127.0.0.1:8786, and that it is running."
            raise InputError(cause, remedy, address) from None
        with client:
            try:
                client.wait_for_workers(1, timeout=timeout_seconds or None)
            except TimeoutError:
                cause = f"the Dask scheduler has had no worker for {timeout_seconds:g} seconds"
                remedy = f"Start some, or raise {option('timeout')}."
                raise InputError(cause, remedy, address) from None

            def capacity() -> int:
                # Asked each time, since a cluster grows and shrinks.
                with suppress(Exception):
                    return workers or 2 * max(1, len(client.nthreads()))
                return 1

            yield Pool(client.get_executor(pure=False), capacity)
    finally:
        logger.setLevel(level)
