"""The formats, in the order in which they are asked, and the reading of one file."""

import re
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.readers import fields
from rlgauge.readers.content import Content
from rlgauge.readers.discover import Candidate
from rlgauge.readers.fields import NotATableError
from rlgauge.readers.formats.event_records import is_record_start
from rlgauge.readers.options import Settings
from rlgauge.readers.places import metric_name, place_of
from rlgauge.readers.plugins import read_by_plugin
from rlgauge.readers.text import CUT_SHORT, decode
from rlgauge.readers.trace import Format, Trace
from rlgauge.storage.files import sha256_of

# Binary formats come first, then JSON that is no table, then tables; the last takes any table.
_MODULES = (
    "tensorboard",
    "numpy_files",
    "dopamine_log",
    "mlflow",
    "mrq",
    "dreamer_scores",
    "sacred",
    "marl_eval",
    "native",
    "sb3_monitor",
    "wandb",
    "sb3_progress",
    "spinning_up",
    "rllib",
    "drqv2",
    "dreamer_log",
    "dopamine_baselines",
    "tianshou_results",
    "tensorboard_export",
    "webplotdigitizer",
    "long_table",
)
FORMATS: dict[str, Format] = {
    kind.name: kind
    for kind in (import_module(f"rlgauge.readers.formats.{name}").FORMAT for name in _MODULES)
}
# The formats that write a run in several files.
MERGES = {name: kind.merge for name, kind in FORMATS.items() if kind.merge}
_SURELY_DATA = re.compile(
    r".*\.(csv|tsv|json|jsonl|ndjson|parquet|pq|xlsx|npy|npz)|.*\.tfevents\..*|progress\.txt|log_\d+",
    re.IGNORECASE,
)


class OnlyGapsError(fields.NoReturnError):
    """A log that has a field for the return, but never a number in it."""


@dataclass
class Outcome:
    """What came of one file: its series, an error, or neither if it is no log."""

    traces: list[Trace] = field(default_factory=list)
    error: InputError | None = None
    sha256: str | None = None


def _looks_like_a_log(file: Content) -> bool:
    """For a file whose name promises nothing, such as a console log or a checkpoint."""
    if is_record_start(file.head) or metric_name(file.member.parts):
        return True
    if re.match(rb"PAR1|\d{13} \S+ \d+\s|-{4,}\s+Env: ", file.head):
        return True
    for line in decode(file.head, file.name).splitlines()[:10]:
        cells = [
            cell.strip()
            for cell in re.split(r'[,;\t"]' if re.search("[,;\t]", line) else " ", line)
        ]
        is_header = line.lstrip()[:1] in "{[" or not re.search(r"\d\.\d|[:=] *\d| \d+\b", line)
        if is_header and fields.x_candidates(cells) and any(map(fields.is_return, cells)):
            return True
    return False


def _read(candidate: Candidate, settings: Settings) -> tuple[str, list[Trace]] | None:
    file = Content(candidate.member, settings.decimal, settings.sheet)
    read = read_by_plugin(file, settings) or _read_built_in(file, candidate.named, settings)
    if read:
        require_a_number(read[1], file.name)
    return read


def _read_built_in(
    file: Content, is_named: bool, settings: Settings
) -> tuple[str, list[Trace]] | None:
    if not (is_named or _SURELY_DATA.fullmatch(file.member.parts[-1]) or _looks_like_a_log(file)):
        return None
    if not file.head:
        raise fields.NoReturnError("is empty", "Name a file that holds data.", file.name)
    kind = next(kind for kind in FORMATS.values() if kind.claims(file))
    return kind.name, kind.read(file, settings)


def require_a_number(traces: list[Trace], where: str) -> None:
    """A log whose returns are all missing is an error, and never a score not reached."""
    if any(np.isfinite(trace.x + trace.y).any() for trace in traces):
        return
    has_y = any(np.isfinite(trace.y).any() for trace in traces)
    name = (traces[0].x_field if has_y else traces[0].y_field) if traces else "the return"
    cause = f"holds no usable score: every value of {name!r} is NaN, infinite or blank"
    remedy = f"Check the run, or name another field with {'--x' if has_y else '--y'}."
    raise OnlyGapsError(cause, remedy, where)


def read_file(candidate: Candidate, settings: Settings) -> Outcome:
    """Recognise a file by its content and read it. Runs in a worker process for large folders."""
    member = candidate.member
    try:
        with np.errstate(all="ignore"):
            name, traces = _read(candidate, settings) or ("", [])
    except NotATableError as error:
        return Outcome(error=error if candidate.named else None)
    except InputError as error:
        return Outcome(error=error)
    for trace in traces:
        trace.source, trace.format, trace.root = member.name, name, candidate.root
        trace.parts, trace.place = member.parts, place_of(member.parts)
        if member.cut_short:
            trace.warnings += (CUT_SHORT,)
        if trace.returns == "unknown" and "".join(member.parts[-2:-1]) in ("train", "eval"):
            trace.returns = fields.returns_of(member.parts[-2])
    return Outcome(traces, sha256=sha256_of(member.path) if traces and not member.packed else None)
