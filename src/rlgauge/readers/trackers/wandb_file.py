"""A `run-ID.wandb` file of Weights & Biases: protobuf records in LevelDB's log framing."""

import json
import math
import re
import struct
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.refusals import NotATableError
from rlgauge.readers.text import CUT_SHORT
from rlgauge.readers.trackers.runs import (
    TrackedRun,
    as_logs,
    config_of,
    flattened,
    meeting,
    number,
    series_of,
)

WANDB = b":W&B\xe1\xbe"
TRACKER = "Weights & Biases"
_BLOCK = 32768
_FRAGMENT = struct.Struct("<IHB")  # checksum, length, kind
_FULL, _FIRST, _LAST = 1, 2, 4
# Field numbers: of a record, of a run, and of an item of history or config.
_HISTORY, _CONFIG, _RUN, _EXIT = 2, 5, 17, 18
_ID, _RUN_CONFIG, _GROUP, _NAME, _START = 1, 4, 6, 8, 17
_KEY, _NESTED_KEY, _VALUE = 1, 2, 16
_SHORT_ITEM = re.compile(rb"\n[\0-\x7f][\n\x12][\0-\x7f]([ -~]+)\x82\x01[\0-\x1f](-?\d[-+\d.e]*)")


class _CutShortError(Exception):
    """The file ends within a record."""


def read_run_file(file: Content, settings: Settings) -> list[Log]:
    """The one run in the file, with the fields that could be needed."""
    records, is_cut, where = _Records(), False, file.name
    try:
        with file.path.open("rb") as stream:
            for record in _records(stream, where):
                records.add(record)
    except _CutShortError:
        is_cut = True
    except InputError:
        raise
    except (ValueError, IndexError, TypeError, RecursionError) as error:
        cause = "is damaged: a record does not hold what W&B writes"
        raise InputError(cause, "Copy it again.", where) from error
    rows, about = records.rows, records.about
    run = TrackedRun(
        id=about.get(_ID, file.stem),
        group=about.get(_GROUP, ""),
        name=about.get(_NAME, ""),
        config=config_of(records.config),
        fields=tuple(field for field in rows if field not in ("_step", "_timestamp")),
        started=records.started,
        counts_calls=records.counts_calls,
        revision="ended" if records.has_ended else "",
    )
    try:
        meeting([run], settings.where, where)
    except InputError as error:  # in a folder, the runs beside it may meet it
        raise NotATableError(error.cause, error.remedy, where) from error
    folder = file.member.parts[:-1]
    if "".join(folder[-1:]).endswith((run.id, "latest-run")):
        folder = folder[:-1]
    (log,) = as_logs([run], TRACKER, where, lambda run, fields: {}, folder)
    log.series = {field: series_of(rows[field]) for field in run.fields if settings.wants(field)}
    # A resumed run begins a new folder, under the same id.
    log.fetch, log.source, log.piece_of = None, where, (run.id,)
    if is_cut:
        log.say(CUT_SHORT)
    return [log]


class _Records:
    """What the records so far have said."""

    def __init__(self) -> None:
        self.rows: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self.config: dict[str, Any] = {}
        self.about: dict[int, str] = {}
        self.started, self.has_ended, self.counts_calls = 0.0, False, True
        self._step = -1.0

    def add(self, record: bytes) -> None:
        for kind, body in _fields(record):
            if kind == _HISTORY:
                self._add_row(_row(body))
            elif kind == _CONFIG:
                self.config.update(_items(body))
            elif kind == _RUN:
                self._describe(body)
            self.has_ended |= kind == _EXIT

    def _add_row(self, row: dict[str, Any]) -> None:
        step = row.get("_step", self._step + 1)
        self.counts_calls &= self._step < 0 or step == self._step + 1
        self._step, time = step, row.get("_timestamp", math.nan)
        for field, logged in row.items():
            if (value := number(logged)) is not None:
                self.rows[field].extend((step, value, time))

    def _describe(self, run: bytes) -> None:
        for kind, body in _fields(run):
            if kind == _RUN_CONFIG:
                self.config.update(_items(body))
            elif kind in (_ID, _GROUP, _NAME):
                self.about[kind] = body.decode()
            elif kind == _START:
                self.started = dict(_fields(body)).get(1, 0)


def _records(file: BinaryIO, where: str) -> Iterator[bytes]:
    """Each record, with its checksums verified."""
    block, at = file.read(_BLOCK), len(WANDB) + 1
    pieces: list[bytes] = []
    if block[len(WANDB) : at] not in (b"", b"\0"):
        cause = f"is in version {block[len(WANDB)]} of W&B's format, and rlgauge reads version 0"
        raise InputError(cause, "Upgrade rlgauge, or sync the run and read it by address.", where)
    while block:
        while at + _FRAGMENT.size <= len(block):
            checksum, length, kind = _FRAGMENT.unpack_from(block, at)
            end = at + _FRAGMENT.size + length
            if len(block) < end <= _BLOCK:
                raise _CutShortError
            checked = block[at + _FRAGMENT.size - 1 : end]
            if zlib.crc32(checked) != checksum or bool(pieces) == (kind in (_FULL, _FIRST)):
                place = f"{where}, byte {file.tell() - len(block) + at:,}"
                # A crash can leave zeros where the last writes should be.
                if not block[at:].strip(b"\0") and not file.read().strip(b"\0"):
                    raise _CutShortError
                raise InputError("is damaged: a checksum is wrong", "Copy it again.", place)
            pieces.append(checked[1:])
            if kind in (_FULL, _LAST):
                yield b"".join(pieces)
                pieces = []
            at = end
        if at < len(block) < _BLOCK:
            raise _CutShortError
        block, at = file.read(_BLOCK), 0
    if pieces:
        raise _CutShortError


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        value, at = value | (byte & 127) << shift, at + 1
        if byte < 128:
            return value, at
    raise ValueError("a number of over ten bytes")


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """Each field's number, with its integer or its bytes."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        if tag & 7 in (1, 5):
            at += 8 if tag & 7 == 1 else 4
            continue
        value, at = _varint(message, at)
        if tag & 7 == 2:
            yield tag >> 3, message[at : at + value]
            at += value
        else:
            yield tag >> 3, value


def _row(message: bytes) -> dict[str, Any]:
    """A row of history. Nearly every item is a short name and a number, which takes one match."""
    row, at = {}, 0
    while (found := _SHORT_ITEM.match(message, at)) and found.end() == at + 2 + message[at + 1]:
        name, at = found[1], found.end()
        if len(name) != message[found.start(1) - 1]:
            return dict(_items(message))
        row[name.decode()] = float(found[2])
    return row | dict(_items(message[at:]))


def _items(message: bytes) -> Iterator[tuple[str, Any]]:
    """The names and values in a row of history, or in an update of the config."""
    for kind, item in _fields(message):
        if kind == 1:
            parts = list(_fields(item))
            name = b".".join(body for key, body in parts if key in (_KEY, _NESTED_KEY)).decode()
            yield from flattened(json.loads(dict(parts).get(_VALUE, b"null").decode()), name)
