"""Appending to a meter's log on a disk that may fail."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

BACKLOG_BYTES = 16 << 20
RETRY_SECONDS = 2.0
_REMINDER_SECONDS = 600.0
_LOCKED_BYTE = 1 << 40


class StreamWriter:
    """Hands each line to the system at once, so that a killed process loses none.

    It never raises. What the disk refuses waits in memory, up to a limit, and is tried again.

    Attributes:
        dropped: Lines that found the backlog full.
        begun: Whether the first line is on the disk.
    """

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.path = path
        self.dropped = 0
        self.begun = False
        self._warn = warn
        self._descriptor: int | None = None
        self._backlog = bytearray()
        self._retry_at = 0.0
        self._warned_at: float | None = None

    @property
    def caught_up(self) -> bool:
        """Whether nothing is waiting."""
        return not self._backlog

    def write(self, line: str, *, essential: bool = True) -> None:
        """Append a line. One that is not `essential` is dropped if the backlog is full."""
        if not essential and len(self._backlog) >= BACKLOG_BYTES:
            self.dropped += 1
        else:
            self._backlog += line.encode()
        if self._warned_at is None or time.monotonic() >= self._retry_at:
            self.flush()

    def flush(self) -> None:
        """Try to write the backlog."""
        try:
            if self._descriptor is None:
                self._descriptor = self._open()
            while self._backlog:
                written = os.write(self._descriptor, self._backlog)
                self.begun = self.begun or b"\n" in self._backlog[:written]
                del self._backlog[:written]
        except OSError as error:
            now = time.monotonic()
            self._retry_at = now + RETRY_SECONDS
            if self._warned_at is None or now - self._warned_at > _REMINDER_SECONDS:
                self._warned_at = now
                self._warn(
                    f"cannot write {self.path}: {error.strerror or error}. Training goes on, and"
                    " the log waits in memory. Make room before the run ends, or it is lost."
                )
        else:
            if self._warned_at is not None:
                self._warned_at = None
                self._warn(f"{self.path} can be written again, and has caught up.")

    def close(self) -> None:
        """Make a last attempt, and say what is lost."""
        self.flush()
        if lost := self._backlog.count(b"\n"):
            self._warn(f"the last {lost:,} records of {self.path} were never written.")
        self.abandon()

    def abandon(self) -> None:
        """Let go of the file without writing."""
        self._backlog.clear()
        if self._descriptor is not None:
            with suppress(OSError):
                os.close(self._descriptor)
            self._descriptor = None

    def _open(self) -> int:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        descriptor = os.open(self.path, flags, 0o666)
        # Tells readers that the run is alive. Only a reader's brief look can be in the way.
        with suppress(OSError, ImportError):
            _lock(descriptor, keep=True)
        return descriptor


def is_locked(descriptor: int) -> bool | None:
    """Whether a writer holds this file; None on a file system without locks."""
    try:
        _lock(descriptor, keep=False)
    except (BlockingIOError, PermissionError):
        return True
    except (OSError, ImportError):
        return None
    return False


def _lock(descriptor: int, keep: bool) -> None:
    """With `keep`, wait for the lock and hold it. Without, only try it."""
    try:
        fcntl = import_module("fcntl")
    except ImportError:
        windows = import_module("msvcrt")
    else:
        fcntl.flock(descriptor, fcntl.LOCK_EX if keep else fcntl.LOCK_SH | fcntl.LOCK_NB)
        return
    # Windows keeps readers out of what is locked, so lock a byte far beyond the end.
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
    try:
        windows.locking(descriptor, windows.LK_LOCK if keep else windows.LK_NBLCK, 1)
        if not keep:
            windows.locking(descriptor, windows.LK_UNLCK, 1)
    finally:
        os.lseek(descriptor, position, os.SEEK_SET)
