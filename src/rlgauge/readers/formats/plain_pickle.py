"""Pickles of dictionaries, lists, text and numbers. Nothing is imported, built or called."""

import io
import pickletools
import re
import struct
from dataclasses import dataclass
from typing import Any

from rlgauge.model.errors import InputError
from rlgauge.readers.fields import CutShortError

_LITERAL = re.compile(r"BININT\d?|LONG1|BINFLOAT|(SHORT_)?BIN(UNICODE|STRING|BYTES)8?")
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_NUMPY_CODES = {"f8": "<d", "f4": "<f", "i8": "<q", "i4": "<i", "b1": "<?"}
# What pickle writes for one numpy number. These names stay inert labels.
_NUMPY_NUMBER = re.compile(r"numpy dtype|numpy\._?core\.multiarray scalar|_codecs encode")


@dataclass(frozen=True)
class _Name:
    text: str


class _RefusedError(Exception):
    pass


def load_plain(data: bytes, where: str) -> Any:
    """The value in a pickle, by following its opcodes as data."""
    stream = io.BytesIO(data)
    try:
        return _follow(stream)
    except _RefusedError as error:
        cause = f"is a pickle that asks for {error}, and reading never runs code"
        raise InputError(cause, "Save the curves as CSV.", where) from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        struct.error,
    ) as error:
        if stream.tell() >= len(data) and not data.endswith(b"."):
            remedy = "Wait until it is written, or read the file before it."
            raise CutShortError("is cut short", remedy, where) from error
        cause = f"is damaged near byte offset {stream.tell()}"
        raise InputError(cause, "Copy it again.", where) from error


def _follow(stream: io.BytesIO) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def pop_from(start: int) -> list[Any]:
        items = stack[start:]
        del stack[start:]
        return items

    for opcode, argument, _ in pickletools.genops(stream):
        match name := opcode.name:
            case _ if _LITERAL.fullmatch(name):
                stack.append(argument)
            case _ if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case "PROTO" | "FRAME" | "STOP":
                pass
            case "MARK":
                marks.append(len(stack))
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "APPEND" | "APPENDS":
                items = pop_from(-1 if name == "APPEND" else marks.pop())
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                items = pop_from(-2 if name == "SETITEM" else marks.pop())
                if not all(isinstance(key, str) for key in items[::2]):
                    raise _RefusedError("keys that are not text")
                stack[-1].update(zip(items[::2], items[1::2], strict=True))
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(pop_from(marks.pop() if name == "TUPLE" else -int(name[-1]))))
            case "GLOBAL" | "STACK_GLOBAL":
                text = argument or " ".join(pop_from(-2))
                if not _NUMPY_NUMBER.fullmatch(text):
                    raise _RefusedError(repr(text[:80].replace(" ", ".")))
                stack.append(_Name(text))
            case "REDUCE":
                stack.append(_numpy_part(*pop_from(-2)))
            case "BUILD":
                if stack.pop()[1] == ">":
                    raise _RefusedError("big-endian numbers")
            case _:
                raise _RefusedError(f"the operation {name}")
    return stack[-1]


def _numpy_part(name: _Name, arguments: tuple[Any, ...]) -> Any:
    if not isinstance(arguments[0], str):
        raise _RefusedError("an object")
    if not name.text.endswith("scalar"):
        return arguments[0]  # a dtype's code, or bytes spelled as Latin-1 text
    code, content = arguments
    content = content.encode("latin-1") if isinstance(content, str) else content
    return struct.unpack(_NUMPY_CODES[code], content)[0]
