"""List all the files that were found, and decide which failures stop the result."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing import current_process
from pathlib import Path

from rlgauge.model.diagnostics import note
from rlgauge.model.errors import InputError
from rlgauge.model.options import spelling
from rlgauge.readers.discover import Candidate, Discovery
from rlgauge.readers.formats.printed_lines import SUFFIXES
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.registry import Outcome, read_file
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.run_paths import place_of
from rlgauge.readers.trace import Failure, Named, Trace
from rlgauge.storage.files import sha256_of

Progress = Callable[[int, int], None]
# Starting the workers takes about a second, which less work than this does not repay.
_PARALLEL_FILES = 1000
_PARALLEL_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Batch:
    """What came of all the files. `inputs` has the name and SHA-256 of each that gave a log."""

    items: list[Log | Trace] = field(default_factory=list)
    inputs: list[tuple[str, str]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)
    why_not: list[InputError] = field(default_factory=list)


def read_files(found: Discovery, settings: Settings, remarks: Remarks, progress: Progress) -> Batch:
    """Open every file once, in parallel if there are many."""
    batch = Batch(failures=[(Named(), error) for error in found.failures])
    batch.inputs.extend((archive.name, sha256_of(archive.path)) for archive in found.archives)
    for name in found.beside_a_meter:
        text = "files passed over, since a meter logged in their folder"
        remarks.add(name, note("passed-over", text, count=1))
    for done, outcome in enumerate(_outcomes(found.files, settings)):
        member = found.files[done].member
        batch.items.extend(outcome.items)
        batch.ignored.update(outcome.ignored)
        if outcome.sha256:
            batch.inputs.append((member.name, outcome.sha256))
        if outcome.error:
            whose = Named(
                source=member.name,
                parts=member.parts,
                place=place_of(member.parts),
                root=found.files[done].root,
            )
            batch.failures.append((whose, outcome.error))
        elif not outcome.items:
            batch.why_not.extend(filter(None, [outcome.why_not]))
            text = "files passed over that are not logs"
            remarks.add(member.name, note("passed-over", text, count=1))
        progress(done + 1, len(found.files))
    return batch


def read_printed(found: Discovery, settings: Settings, progress: Progress) -> Batch:
    """The same for console logs, which stand in where there is no other log."""
    texts = (f for f in found.files if f.named or f.member.parts[-1].endswith(SUFFIXES))
    files = [replace(file, printed=True) for file in texts]
    return read_files(replace(found, files=files), settings, Remarks(), progress)


def _outcomes(files: list[Candidate], settings: Settings) -> Iterator[Outcome]:
    read = partial(read_file, settings=settings, spelling=spelling())
    size = sum(file.member.path.stat().st_size for file in files)
    is_much = len(files) >= _PARALLEL_FILES or (size >= _PARALLEL_BYTES and len(files) > 1)
    if is_much and not current_process().daemon:  # a pool's worker may start no process
        # Unlike multiprocessing, loky does not run the user's script again in each worker.
        from loky import ProcessPoolExecutor, cpu_count

        if (workers := min(cpu_count(), len(files), 16)) > 1:
            pool = ProcessPoolExecutor(workers, initializer=os.chdir, initargs=(Path.cwd(),))
            try:
                chunk = max(1, min(32, len(files) // (4 * workers)))
                yield from pool.map(read, files, chunksize=chunk)
            except BrokenExecutor as error:
                cause = "a process that was reading the files died, perhaps for lack of memory"
                remedy = "Try again; with LOKY_MAX_CPU_COUNT=1 set, one process reads them all."
                raise InputError(cause, remedy) from error
            finally:
                pool.shutdown(kill_workers=True)
            return
    yield from map(read, files)
