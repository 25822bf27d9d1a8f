"""Where the step and the scalars lie in one of TensorBoard's `Event` messages."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

Encoding = str | int | tuple[str, int]
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
# TensorFlow's DataType numbers, and the TensorProto field that lists values of each.
_CONTENT = {1: "<f4", 2: "<f8", 3: "<i4", 4: "u1", 5: "<i2", 6: "i1", 9: "<i8", 19: "<f2"}
_FLOAT_VAL, _DOUBLE_VAL, _INT_VAL, _INT64_VAL, _HALF_VAL = 5, 6, 7, 10, 13


@dataclass
class Layout:
    """One message's structure.

    Attributes:
        time_at: The offset of the wall time; 0 if there is none.
        step: The offset and size of the step's varint.
        is_restart: Whether it is a `SessionLog.START`, which discards all from its step on.
        scalars: Each scalar's tag, offset and encoding: a numpy code, the size of a varint, or
            `("half", size)` for a float16 kept in a varint.
        free: Stretches that may differ between messages of this layout, with the bits that may not.
    """

    wall_time: float = 0.0
    time_at: int = 0
    step: tuple[int, int] = (0, 0)
    is_restart: bool = False
    scalars: list[tuple[str, int, Encoding]] = field(default_factory=list)
    free: list[tuple[int, int, int]] = field(default_factory=list)

    def fixed_bits(self, length: int, width: int) -> bytes:
        """A mask of the bits that every message of this layout shares, padded to `width`."""
        mask = bytearray(b"\xff" * length + bytes(width - length))
        for start, end, bits in self.free:
            mask[start:end] = bytes([bits]) * (end - start)
        return bytes(mask)


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        value, at = value | (byte & 0x7F) << shift, at + 1
        if byte < 0x80:
            return value, at
    raise ValueError("a varint does not end")


def _fields(data: memoryview, at: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each field's number and wire type, and where its content starts and ends."""
    while at < end:
        key, start = _varint(data, at)
        wire = key & 7
        if wire == _VARINT:
            at = _varint(data, start)[1]
        elif wire == _BYTES:
            size, start = _varint(data, start)
            at = start + size
        elif wire in (_FIXED64, _FIXED32):
            at = start + (8 if wire == _FIXED64 else 4)
        else:
            raise ValueError("an unknown wire type")
        if at > end:
            raise ValueError("a field runs past its message")
        yield key >> 3, wire, start, at


def parse_event(data: memoryview) -> Layout:
    """The layout of an `Event`. Raises ValueError or IndexError if it is not one."""
    layout = Layout()
    for number, wire, start, end in _fields(data, 0, len(data)):
        if (number, wire) == (5, _BYTES):
            for inner, inner_wire, value_start, value_end in _fields(data, start, end):
                if (inner, inner_wire) == (1, _BYTES):
                    _parse_value(data, value_start, value_end, layout)
            continue
        if (number, wire) == (7, _BYTES):
            layout.is_restart = bytes(data[start : start + 2]) == b"\x08\x01"
            continue
        if (number, wire) == (1, _FIXED64):
            layout.wall_time, layout.time_at = struct.unpack_from("<d", data, start)[0], start
        elif (number, wire) == (2, _VARINT):
            layout.step = (start, end - start)
        layout.free.append((start, end, 0x80 if wire == _VARINT else 0))
    return layout


def _parse_value(data: memoryview, at: int, stop: int, layout: Layout) -> None:
    tag = ""
    scalar: tuple[int, Encoding] | None = None
    for number, wire, start, end in _fields(data, at, stop):
        if (number, wire) == (1, _BYTES):
            tag = bytes(data[start:end]).decode(errors="replace")
        elif (number, wire) == (8, _BYTES):
            scalar = _parse_tensor(data, start, end, layout)
        else:
            if (number, wire) == (2, _FIXED32):
                scalar = (start, "<f4")
            layout.free.append((start, end, 0x80 if wire == _VARINT else 0))
    if scalar:
        layout.scalars.append((tag, *scalar))


def _parse_tensor(
    data: memoryview, at: int, stop: int, layout: Layout
) -> tuple[int, Encoding] | None:
    """The place of the tensor's number, if it holds exactly one."""
    dtype, elements, stored = 0, 1, []
    for number, wire, start, end in _fields(data, at, stop):
        if (number, wire) == (1, _VARINT):
            dtype = _varint(data, start)[0]
        elif (number, wire) == (2, _BYTES):
            for _, dim_wire, dim_start, dim_end in _fields(data, start, end):
                if dim_wire == _BYTES:
                    sizes = (f for f in _fields(data, dim_start, dim_end) if f[:2] == (1, _VARINT))
                    elements *= min(2, next((_varint(data, size[2])[0] for size in sizes), 0))
        elif number > 3:
            is_varint = wire == _VARINT or number in (_INT_VAL, _INT64_VAL, _HALF_VAL)
            layout.free.append((start, end, 0x80 if is_varint else 0))
            stored.append((number, start, end - start))
    if elements != 1 or len(stored) != 1 or dtype not in _CONTENT:
        return None
    number, start, size = stored[0]
    code = {4: _CONTENT[dtype], _FLOAT_VAL: "<f4", _DOUBLE_VAL: "<f8"}.get(number)
    if code:
        return (start, code) if size == int(code[-1]) else None
    if number in (_INT_VAL, _INT64_VAL, _HALF_VAL) and _varint(data, start)[1] == start + size:
        return start, ("half", size) if number == _HALF_VAL else size
    return None
