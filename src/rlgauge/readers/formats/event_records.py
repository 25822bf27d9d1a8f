"""The scalars of a TensorBoard event file, with every checksum verified.

A record is a length, its CRC, an `Event` message and its CRC. Records that log the same tags
differ only in a few bytes, so one of each layout is parsed and numpy reads the rest like it.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO, Any

import google_crc32c
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError
from rlgauge.readers import limits
from rlgauge.readers.formats.event_message import Layout, parse_event
from rlgauge.readers.log import Series

Offsets = NDArray[np.int64]
_CHUNK_BYTES = 2**22
_HEADER, _FRAME = 12, 16
_MASK = 0xA282EAD8
_FEW_ALIKE = 4
_MOST_LAYOUTS = 500


def _masked(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + _MASK) & 0xFFFFFFFF


def _crc_before_reset() -> int:
    """The register from which four zero bytes lead to CRC-32C's initial one."""
    state = 0xFFFFFFFF
    for _ in range(32):
        state = ((state ^ 0x82F63B78) << 1 | 1) & 0xFFFFFFFF if state >> 31 else state << 1
    return state


_RESET = _crc_before_reset() ^ 0xFFFFFFFF


def is_record_start(data: bytes) -> bool:
    """Whether these bytes open with a length and its checksum."""
    stored = int.from_bytes(data[8:12], "little")
    return len(data) >= _HEADER and _masked(google_crc32c.value(data[:8])) == stored


@dataclass
class Scalars:
    """Every scalar tag of a file, and the steps and values of those that were wanted."""

    tags: dict[str, bool] = field(default_factory=dict)
    series: dict[str, Series] = field(default_factory=dict)
    started: float = 0.0
    purged_from: float | None = None
    cut_at: int | None = None


def read_scalars(
    file: IO[bytes], wanted: Callable[[str], bool], where: str, timed: bool = False
) -> Scalars:
    """Read the file chunk by chunk, so that memory follows only the scalars kept."""
    scalars = Scalars()
    pieces: dict[str, list[list[Any]]] = {}
    for base, data, starts, lengths in _chunks(file, scalars, where):
        found: dict[str, list[list[Any]]] = {}
        for layout, at in _layouts(data, starts, lengths, base, where):
            scalars.started = scalars.started or layout.wall_time
            if layout.is_restart and scalars.purged_from is None:
                scalars.purged_from = float(_varints(data, at, layout.step)[0])
            for tag, offset, dtype in layout.scalars:
                if tag not in scalars.tags:
                    limits.check_shape(1, len(scalars.tags) + 1, where)
                    scalars.tags[tag] = wanted(tag)
                if scalars.tags[tag]:
                    columns = [
                        at,
                        _varints(data, at, layout.step),
                        _numbers(data, at + offset, dtype),
                    ]
                    if timed:
                        times = _numbers(data, at + layout.time_at, "<f8")
                        columns.append(times if layout.time_at else times * np.nan)
                    found.setdefault(tag, []).append(columns)
        for tag, items in found.items():
            at, *columns = (np.concatenate(column) for column in zip(*items, strict=True))
            order = np.argsort(at, kind="stable")
            pieces.setdefault(tag, []).append([column[order] for column in columns])
    for tag in list(pieces):
        scalars.series[tag] = Series(*map(np.concatenate, zip(*pieces.pop(tag), strict=True)))  # type: ignore[arg-type]
    return scalars


def _damage(offset: int, where: str) -> InputError:
    remedy = f"Copy it again, or keep what is whole: its first {offset} bytes (head -c)."
    return InputError(f"is damaged in the record at byte offset {offset}", remedy, where)


def _chunks(
    file: IO[bytes], scalars: Scalars, where: str
) -> Iterator[tuple[int, bytes, Offsets, Offsets]]:
    """Stretches of whole, verified records: their place in the file, bytes, starts and lengths."""
    base, read_length = 0, struct.Struct("<Q").unpack_from
    while data := file.read(_CHUNK_BYTES):
        ends, end, last = [0], 0, len(data) - 8
        while end <= last:
            end += read_length(data, end)[0] + _FRAME
            ends.append(end)
        if end > len(data):
            ends.pop()
        bounds = np.array(ends, dtype=np.int64)
        whole = _count_sound(data, bounds)
        if whole:
            yield base, data, bounds[:whole] + _HEADER, np.diff(bounds[: whole + 1]) - _FRAME
        base += ends[whole]
        file.seek(base)
        if not whole:
            if not _skip_large_record(file, base, where):
                scalars.cut_at = base
                return
            base = file.tell()


def _count_sound(data: bytes, bounds: Offsets) -> int:
    """How many of the leading records have the right checksums.

    Each stored CRC is swapped for the four bytes that bring a running CRC back to its initial
    state if the data before is sound. One pass over the buffer then checks every record.
    """
    if len(bounds) < 2:
        return 0
    copy = np.frombuffer(data, np.uint8, int(bounds[-1])).copy()
    words = np.ndarray((len(copy) - 3,), "<u4", copy, strides=(1,))
    places = np.concatenate([bounds[:-1] + 8, bounds[1:] - 4])
    rotated = words[places] - np.uint32(_MASK)
    words[places] = (rotated >> 17 | rotated << 15) ^ np.uint32(_RESET)
    prepared = copy.tobytes()
    if google_crc32c.value(prepared) == 0:
        return len(bounds) - 1
    sound = (google_crc32c.value(prepared[a:b]) == 0 for a, b in pairwise(bounds))
    return next(index for index, is_sound in enumerate(sound) if not is_sound)


def _skip_large_record(file: IO[bytes], base: int, where: str) -> bool:
    """Verify and pass a record larger than a chunk, such as a video. False if the file ends."""
    header = file.read(_HEADER)
    if is_record_start(header):
        left, crc = int.from_bytes(header[:8], "little"), 0
        while left and (piece := file.read(min(left, _CHUNK_BYTES))):
            left, crc = left - len(piece), google_crc32c.extend(crc, piece)
        stored = file.read(4)
        if len(stored) < 4:
            return False
        if _masked(crc) == int.from_bytes(stored, "little"):
            return True
        if stored[-1]:
            raise _damage(base, where)
    elif len(header) == _HEADER and header[-1]:
        raise _damage(base, where)
    # A crash can leave a tail of zeros where data was about to be written.
    while rest := file.read(_CHUNK_BYTES):
        if rest.strip(b"\0"):
            raise _damage(base, where)
    return False


def _layouts(
    data: bytes, starts: Offsets, lengths: Offsets, base: int, where: str
) -> Iterator[tuple[Layout, Offsets]]:
    """Each layout, with the starts of the records that have it."""

    def parse(start: int, length: int) -> Layout:
        try:
            return parse_event(memoryview(data)[start : start + length])
        except (ValueError, IndexError, struct.error) as error:
            raise _damage(base + start - _HEADER, where) from error

    buffer = np.frombuffer(data + bytes(8), np.uint8)
    order = np.argsort(lengths, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1)
    for group in sorted(groups, key=lambda group: group[0]):
        at, length = starts[group], int(lengths[group[0]])
        if len(at) > _FEW_ALIKE and length:
            width = -(-length // 8) * 8
            words = sliding_window_view(buffer, width)[at].view(np.uint64)
            for _ in range(_MOST_LAYOUTS):
                layout = parse(int(at[0]), length)
                mask = np.frombuffer(layout.fixed_bits(length, width), np.uint64)
                alike = _match(words, mask)
                yield layout, at[alike]
                at, words = at[~alike], words[~alike]
                if len(at) <= _FEW_ALIKE:
                    break
        for index, start in enumerate(at.tolist()):
            yield parse(start, length), at[index : index + 1]


def _match(words: NDArray[np.uint64], mask: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which rows equal the first wherever the mask is set."""
    alike = np.ones(len(words), dtype=bool)
    for column in np.flatnonzero(mask):
        alike &= (words[:, column] ^ words[0, column]) & mask[column] == 0
    return alike


def _numbers(data: bytes, at: Offsets, dtype: Any) -> Floats:
    """The number at each offset. See `Layout.scalars` for `dtype`."""
    if isinstance(dtype, int):
        return _varints(data, at, (0, dtype))
    if isinstance(dtype, tuple):
        bits = _varints(data, at, (0, dtype[1])).clip(0, 0xFFFF).astype(np.uint16)
        return bits.view(np.float16).astype(np.float64)
    size = np.dtype(dtype).itemsize
    stored = np.ndarray((len(data) - size + 1,), dtype, data, strides=(1,))[at]
    with np.errstate(invalid="ignore"):
        return stored.astype(np.float64)


def _varints(data: bytes, at: Offsets, span: tuple[int, int]) -> Floats:
    offset, size = span
    buffer = np.frombuffer(data, np.uint8)
    value = np.zeros(len(at), dtype=np.uint64)
    for index in range(size):
        value |= (buffer[at + (offset + index)] & 0x7F).astype(np.uint64) << np.uint64(7 * index)
    return value.view(np.int64).astype(np.float64)
