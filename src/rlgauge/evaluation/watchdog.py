"""Notice an agent that has stopped answering."""

import contextvars
import ctypes
import faulthandler
import queue
import signal
import threading
from collections.abc import Callable
from concurrent import futures
from functools import partial
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")
_NATIVE_GRACE_SECONDS = 5.0


class Hung(BaseException):
    """Raised inside the agent. It is no Exception, so that the agent cannot swallow it."""


class Watchdog:
    """Times each call into the agent.

    Attributes:
        ticks_waited: Ticks since the current call began; None outside the agent. They are counted,
            not timed, so that a process that was suspended does not take its agent for hung.
        expired: Whether the episode has been given up.
        last_words: Set in rlgauge's own workers. A hang in native code, which no exception can
            reach, then ends the process, after writing "Timeout" to this file descriptor.
    """

    last_words: ClassVar[int | None] = None
    _helper: ClassVar["_Helper | None"] = None

    def __init__(self, timeout_seconds: float) -> None:
        self.ticks_waited: int | None = None
        self.expired = False
        self._timeout_seconds = timeout_seconds
        self._tick_seconds = min(1.0, timeout_seconds / 4)

    def run(self, work: Callable[[], T]) -> T:
        """Do the work, raising `Hung` if one call into the agent outlasts the timeout."""
        if not self._timeout_seconds:
            return work()
        on_main_thread = threading.current_thread() is threading.main_thread()
        alarm_is_free = hasattr(signal, "setitimer") and not signal.getitimer(signal.ITIMER_REAL)[0]
        try:
            self._overdue()
            return self._with_alarm(work) if on_main_thread and alarm_is_free else self._aside(work)
        finally:
            if self.last_words is not None:
                faulthandler.cancel_dump_traceback_later()

    def _overdue(self) -> bool:
        if self.last_words is not None:
            # This timer needs neither a signal nor the interpreter's lock, so it works anywhere.
            seconds = self._timeout_seconds + _NATIVE_GRACE_SECONDS
            faulthandler.dump_traceback_later(seconds, file=self.last_words, exit=True)
        if (ticks := self.ticks_waited) is not None:
            self.expired |= ticks * self._tick_seconds >= self._timeout_seconds
            self.ticks_waited = ticks + 1
        return self.expired

    def _with_alarm(self, work: Callable[[], T]) -> T:
        def tick(*_: object) -> None:
            if self._overdue() and self.ticks_waited is not None:
                raise Hung

        previous = signal.signal(signal.SIGALRM, tick)
        try:
            signal.setitimer(signal.ITIMER_REAL, self._tick_seconds, self._tick_seconds)
            return work()
        finally:
            self.ticks_waited = None
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous or signal.SIG_DFL)

    def _aside(self, work: Callable[[], T]) -> T:
        """Only the main thread gets signals, so any other hands the work to one it can abandon."""
        # The helper is kept between episodes, because a rendering context belongs to its thread.
        if Watchdog._helper is None or not Watchdog._helper.is_alive():
            Watchdog._helper = _Helper()
        helper = Watchdog._helper
        future = helper.submit(work)
        try:
            while not futures.wait([future], self._tick_seconds).done:
                if self._overdue():
                    raise Hung
        except BaseException:
            self.expired = True
            Watchdog._helper = None
            helper.abandon()
            raise
        return future.result()


class _Helper(threading.Thread):
    """A daemon, unlike a ThreadPoolExecutor's threads, so that a hung one cannot block exit."""

    def __init__(self) -> None:
        super().__init__(name="rlgauge-episode", daemon=True)
        self._inbox: queue.SimpleQueue[tuple[Callable[[], Any], futures.Future[Any]] | None]
        self._inbox = queue.SimpleQueue()
        self.start()

    def submit(self, work: Callable[[], T]) -> futures.Future[T]:
        future: futures.Future[T] = futures.Future()
        self._inbox.put((partial(contextvars.copy_context().run, work), future))
        return future

    def abandon(self) -> None:
        self._inbox.put(None)
        # Stops an endless loop from using a core; a blocked call meets it when it returns.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(self.ident or 0), ctypes.py_object(SystemExit)
        )

    def run(self) -> None:
        while item := self._inbox.get():
            work, future = item
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
