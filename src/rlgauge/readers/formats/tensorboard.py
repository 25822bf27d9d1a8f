"""TensorBoard's event files, read without TensorFlow, and the CSV and JSON that it exports."""

import re
from dataclasses import replace

from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import unreadable
from rlgauge.model.options import option
from rlgauge.model.text import name_key
from rlgauge.model.units import Unit
from rlgauge.readers import fields, refusals
from rlgauge.readers.columns import describe, sampling_warnings
from rlgauge.readers.content import Content
from rlgauge.readers.formats.event_records import is_record_start, read_scalars
from rlgauge.readers.log import Format, Log
from rlgauge.readers.options import Settings
from rlgauge.readers.text import CUT_SHORT
from rlgauge.readers.trace import Parts, Trace

_YEAR_2001 = 1e9


def _is_events(file: Content) -> bool:
    # The name settles it only for a file whose start is damaged or not yet written.
    return is_record_start(file.head) or ".tfevents." in file.member.parts[-1]


def sub_tag(folder: Parts, tag: str) -> tuple[Parts, str] | None:
    """If `add_scalars` could have made this folder for the tag: the run's, and the full tag."""
    steps, flat = tuple(tag.split("/")), tag.replace("/", "_") + "_"
    for start in range(max(1, len(folder) - 2 * len(steps) - 1), len(folder) - len(steps)):
        if folder[start : start + len(steps)] == steps:  # tensorboardX nests them
            key = folder[start + len(steps) :]
            return folder[:start], "/".join(steps if key == steps else steps + key)
    if folder and folder[-1].startswith(flat):
        return folder[:-1], f"{tag}/{folder[-1].removeprefix(flat)}"
    return None


def _read_events(file: Content, settings: Settings) -> list[Log]:
    def wants(tag: str) -> bool:
        return settings.wants(tag) or sub_tag(file.member.parts[:-1], tag) is not None

    settings.refuse_where(file.name)
    try:
        with file.path.open("rb") as stream:
            scalars = read_scalars(stream, wants, file.name, settings.cost == Unit.SECONDS)
    except OSError as error:
        raise unreadable(error, file.name) from error
    log = Log(fields=list(scalars.tags), in_order=True, started=scalars.started)
    log.series, log.piece_of = dict(scalars.series), file.member.parts[:-1]
    log.purged_from = scalars.purged_from
    log.say(*[CUT_SHORT] * (scalars.cut_at is not None))
    return [log]


def _is_export(file: Content) -> bool:
    table = file.table
    if sorted(map(name_key, table.columns)) == ["step", "value", "walltime"]:
        return True
    is_triples = file.kind == "json" and table.columns == ["column 1", "column 2", "column 3"]
    return is_triples and table.is_numeric("column 1") and table.numbers("column 1")[0] > _YEAR_2001


def _read_export(file: Content, settings: Settings) -> list[Trace]:
    table = file.table
    if table.find("step") is None:
        names = ("Wall time", "Step", "Value")
        table = replace(table, cells=dict(zip(names, table.cells.values(), strict=True)))
    table = table.where(settings.where)
    x = refusals.find_name(settings.x or "Step", table.columns, table.name, "column")
    y = refusals.find_name(settings.y or "Value", table.columns, table.name, "column")
    trace = Trace(x=table.numbers(x), y=table.numbers(y), **describe(x, y))
    trace.say(*table.diagnostics, *sampling_warnings(len(table)))
    # The tag survives only in the file's name, as in run-PPO_1-tag-eval_mean_reward.csv.
    _, marked, tag = file.stem.rpartition("-tag-")
    if fields.is_return(tag):
        trace.returns, trace.per_episode = fields.returns_of(tag), fields.is_per_episode(tag)
    elif settings.y is None:
        if fields.is_other_quantity(tag) if marked else re.search("(?i)loss|entropy|_len", tag):
            cause = f"by its name, it holds {tag!r} and not a return"
            remedy = f"If it is the return, say {option('y', 'Value')}."
            raise refusals.NoReturnError(cause, remedy, table.name)
        text = "the export does not name its tag; make sure that it is the return"
        trace.say(warning("unnamed-return", text))
    trace.times = times = table.numbers(table.column("Wall time"))
    trace.in_order = bool((times[1:] >= times[:-1]).all())
    return [trace]


EVENTS = Format("TensorBoard events", _is_events, _read_events)
EXPORT = Format("TensorBoard export", _is_export, _read_export)
