"""Open an evaluation folder for writing, new or resumed, and add episodes to it."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.protocol import SAMPLE_FIELDS
from rlgauge.storage.evaluation_folder import (
    EPISODES_FILE,
    PLAN_FILE,
    Episode,
    Plan,
    Test,
    episode_line,
    plan_text,
    read_finished,
    read_plan,
)
from rlgauge.storage.files import write_atomically, write_failure

_SYNC_SECONDS = 1.0


class FolderInUseError(InputError):
    """Another process is writing to the folder."""


class OtherSettingsError(InputError):
    """The folder's episodes were played with other settings, or by another agent."""

    def __init__(self, difference: str, folder: Path) -> None:
        remedy = f"Choose another {option('out')}, or repeat the first settings."
        super().__init__(f"holds an evaluation with other settings: {difference}", remedy, folder)


class Writer:
    """An open folder.

    Attributes:
        earlier: The plan that the folder had, if it has episodes.
        finished: Every episode in it.
    """

    def __init__(self, folder: Path, file: BinaryIO, plan: Plan) -> None:
        self.folder = folder
        self.finished = read_finished(folder)
        self.earlier = read_plan(folder) if self.finished else None
        if self.earlier and (difference := _difference(self.earlier, plan)):
            raise OtherSettingsError(difference, folder)
        self._file = file
        self._synced = 0.0
        try:
            self._mend_last_line()
        except OSError as error:
            raise write_failure(error, folder) from None

    def _mend_last_line(self) -> None:
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(0, size - 65_536))
        tail = self._file.read().rpartition(b"\n")[2]
        if tail.endswith(b"}"):
            self._file.write(b"\n")
        elif tail:
            self._file.truncate(size - len(tail))

    def write_plan(self, plan: Plan) -> None:
        """Record what is to be played."""
        write_atomically(self.folder / PLAN_FILE, plan_text(plan))

    def add(self, episode: Episode) -> None:
        """Store an episode. Once this returns, killing the process cannot lose it."""
        line = episode_line(episode)
        size = self._file.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._file.write(line) :]
            # Against a power cut; not for every episode, since some last a millisecond.
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(size)  # or another worker's line could follow half of this one
            remedy = "Make room."
            raise InputError(f"cannot be written: {error.strerror}", remedy, self.folder) from None
        self.finished.setdefault(episode.key, {})[episode.episode] = episode


@contextmanager
def open_folder(folder: Path, plan: Plan) -> Iterator[Writer]:
    """Lock the folder, and check that `plan` only repeats or extends the one it holds."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if (folder / PLAN_FILE).exists():
                read_plan(folder)  # somebody else's file must not be overwritten
            stack.enter_context(FileLock(folder / ".lock", blocking=False))
            file = stack.enter_context((folder / EPISODES_FILE).open("a+b", buffering=0))
        except Timeout:
            remedy = f"Wait for it, or choose another {option('out')}."
            raise FolderInUseError("another evaluation is writing here", remedy, folder) from None
        except OSError as error:
            raise write_failure(error, folder) from None
        yield Writer(folder, file, plan)


def _difference(old: Plan, new: Plan) -> str | None:
    for name in ("seed", "agent_options"):
        if getattr(old, name) != getattr(new, name):
            return _then_and_now(name, getattr(old, name), getattr(new, name))
    tests = {test.key: test for test in new.tests}
    for test in old.tests:
        if test.afresh:
            continue
        if test.key not in tests:
            return f"it has {test}, which is not asked for now"
        if difference := _test_difference(test, tests[test.key]):
            return f"for {test}, {difference}"
    return None


def _test_difference(old: Test, new: Test) -> str | None:
    if old.agent_sha256 and new.agent_sha256:
        if old.agent_sha256 != new.agent_sha256:
            return f"the contents of {new.agent} are not those of {old.agent} then"
    elif Path(old.agent).name != Path(new.agent).name:  # its folder is not stored
        return _then_and_now("agent", old.agent, new.agent)
    if old.engine != new.engine:
        return _then_and_now("engine", old.engine, new.engine)
    then, now = old.protocol.stated(), new.protocol.stated()
    for name in then | now:
        grown = name in SAMPLE_FIELDS and 0 < then.get(name, 0) <= now.get(name, 0)
        if then.get(name) != now.get(name) and not grown:
            return _then_and_now(name, then.get(name, "unstated"), now.get(name, "unstated"))
    return None


def _then_and_now(name: str, then: object, now: object) -> str:
    return f"{name} was {then} and is now {now}"
