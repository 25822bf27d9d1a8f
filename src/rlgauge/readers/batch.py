"""Read all the files that were found, and decide which failures stop the result."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remarks
from rlgauge.model.text import counted
from rlgauge.readers.discover import Candidate, Discovery
from rlgauge.readers.fields import NoReturnError
from rlgauge.readers.options import Settings
from rlgauge.readers.places import Parts, folder_place, place_of
from rlgauge.readers.registry import OnlyGapsError, Outcome, read_file
from rlgauge.readers.trace import CutShortError, Trace
from rlgauge.storage.files import sha256_of

Progress = Callable[[int, int], None]
# Starting the workers takes about a second, which less work than this does not repay.
_PARALLEL_FILES = 1000
_PARALLEL_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Batch:
    """What came of all the files.

    Attributes:
        inputs: The name and SHA-256 of each file that gave a series.
        skipped: The failures that `--skip-unreadable` let pass.
    """

    traces: list[Trace]
    inputs: list[tuple[str, str]]
    skipped: list[InputError]


def read_files(found: Discovery, settings: Settings, remarks: Remarks, progress: Progress) -> Batch:
    """Read every file, in parallel if there are many."""
    traces: list[Trace] = []
    inputs = [(archive.name, sha256_of(archive.path)) for archive in found.archives]
    for name in found.beside_a_meter:
        remarks.note(name, "files passed over, since a meter logged in their folder", 1)
    errors: list[tuple[Candidate, InputError]] = []
    for done, outcome in enumerate(_outcomes(found.files, settings)):
        file = found.files[done]
        traces += outcome.traces
        if outcome.sha256:
            inputs.append((file.member.name, outcome.sha256))
        if outcome.error:
            errors.append((file, outcome.error))
        elif not outcome.traces:
            remarks.note(file.member.name, "files passed over that are not logs", 1)
        progress(done + 1, len(found.files))
    # The places that stand for a run, not for a table of many.
    runs = {t.place for t in traces if t.in_order or len(t.place) < len(t.parts)}
    failures = [
        *found.failures,
        *(e for file, e in errors if not _is_excused(file, e, runs, remarks)),
    ]
    has_others = bool(traces or found.own_folders)
    if failures and not (has_others and settings.skip_unreadable):
        raise _first_failure(failures, has_others)
    return Batch(traces, inputs, failures)


def _outcomes(files: list[Candidate], settings: Settings) -> Iterator[Outcome]:
    size = sum(file.member.path.stat().st_size for file in files)
    if len(files) >= _PARALLEL_FILES or (size >= _PARALLEL_BYTES and len(files) > 1):
        # Unlike multiprocessing, loky does not run the user's script again in each worker.
        from loky import ProcessPoolExecutor, cpu_count

        if (workers := min(cpu_count(), len(files), 16)) > 1:
            folder = Path.cwd()
            pool = ProcessPoolExecutor(workers, initializer=os.chdir, initargs=(folder,))
            try:
                chunk = max(1, min(32, len(files) // (4 * workers)))
                yield from pool.map(read_file, files, repeat(settings), chunksize=chunk)
            finally:
                pool.shutdown(kill_workers=True)
            return
    yield from map(read_file, files, repeat(settings))


def _is_excused(file: Candidate, error: InputError, runs: set[Parts], remarks: Remarks) -> bool:
    """A run's losses, or an attempt that logged nothing, often lie beside its returns."""
    parts = file.member.parts
    place = place_of(parts)
    is_beside = bool({place, folder_place(parts[:-1])} & runs)
    is_beneath = ".tfevents." in parts[-1] and bool({place[:-1], place[:-2]} & runs)
    if not (isinstance(error, NoReturnError) and (is_beside or is_beneath)):
        return False
    if is_beside and not isinstance(error, CutShortError | OnlyGapsError):
        remarks.note(error.where, "files with no return, beside the log of their run", 1)
    else:
        remarks.warn(error.where, f"left out beside another log of its run: {error.cause}")
    return True


def _first_failure(failures: list[InputError], has_others: bool) -> InputError:
    # Of a run's many metrics, the one that was taken for the return has the most to say.
    first = next((error for error in failures if isinstance(error, OnlyGapsError)), failures[0])
    more = (
        f" {counted(len(failures) - 1, 'more file')} cannot be read." if len(failures) > 1 else ""
    )
    skip = " To go on without, add --skip-unreadable." if has_others else ""
    return InputError(first.cause, first.remedy + more + skip, first.where)
