"""List all the files that were found, and decide which failures stop the result."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import current_process
from pathlib import Path

from rlgauge.model.diagnostics import choice, note, serious, warning
from rlgauge.model.errors import InputError
from rlgauge.model.options import option, spelling
from rlgauge.model.text import counted
from rlgauge.readers import fields
from rlgauge.readers.discover import Candidate, Discovery
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.registry import Outcome, read_file
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.run_paths import folder_place, place_of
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
            text = "files passed over that are not logs"
            remarks.add(member.name, note("passed-over", text, count=1))
        progress(done + 1, len(found.files))
    return batch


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


def stop_at_damage(failures: list[Failure], has_others: bool, settings: Settings) -> None:
    """A file that cannot be read stops the result. One without a return does so only if all are."""
    failures = sorted(failures, key=lambda item: len(item[0].place) == len(item[0].parts))
    errors = [error for _, error in failures]
    damage = [error for error in errors if not isinstance(error, fields.NoReturnError)]
    if not errors or (has_others and (settings.skip_unreadable or not damage)):
        return
    # Of a run's many files, the one that came nearest to a curve has the most to say.
    kinds = (fields.OnlyGapsError, fields.NoSamplesError, fields.AbsentFieldError, InputError)
    errors = damage or errors
    first = next(error for kind in kinds for error in errors if isinstance(error, kind))
    others = len({error.where for error in errors}) - 1
    remedy = first.remedy + (f" {counted(others, 'more file')} cannot be read." if others else "")
    if has_others:
        remedy += f" To go on without, add {option('skip_unreadable', True)}."
    raise InputError(first.cause, remedy, first.where)


def report_left_out(failures: list[Failure], taken: list[Trace], remarks: Remarks) -> None:
    """A run with no return is a loss. Its other files, and tables of other things, are not."""
    runs = {t.place for t in taken if t.in_order or len(t.place) < len(t.parts)}
    kinds = {_kind_of_name(trace) for trace in taken}
    for item, error in failures:
        if not isinstance(error, fields.NoReturnError):
            continue
        near = {item.place, folder_place(item.parts[:-1])}
        if ".tfevents." in "".join(item.parts[-1:]):
            near |= {item.place[:-1], item.place[:-2]}
        is_beside = not near.isdisjoint(runs) and (item.is_view or not item.algorithm)
        is_unfinished = isinstance(error, fields.CutShortError | fields.OnlyGapsError)
        is_run = item.algorithm or item.root == len(item.parts) - 1 or _kind_of_name(item) in kinds
        if not (is_beside or isinstance(error, fields.NotATableError)) and (
            is_run or is_unfinished
        ):
            said = serious("run-left-out", f"left out: {error.cause}", error.remedy)
        elif is_unfinished:
            said = warning("file-left-out", f"left out beside another log: {error.cause}")
        elif not is_beside and isinstance(error, fields.NoSamplesError | fields.AbsentFieldError):
            said = warning("file-left-out", f"left out: {error.cause}", "Name it to learn more.")
        else:
            text = "files passed over that hold no curve of returns"
            said = (note if is_beside else choice)("passed-over", text, count=1)
        remarks.add(error.where, said)


def _kind_of_name(item: Named) -> str:
    """What the files of a folder's runs share: `seed1.csv` and `seed2.csv` are of one kind."""
    name = "".join(item.parts[-1:])
    return "events" if ".tfevents." in name else re.sub(r"\d+", "", name)
