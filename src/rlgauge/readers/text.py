"""Bytes to text, and text to JSON values."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Diagnostic, warning
from rlgauge.model.errors import InputError
from rlgauge.readers import limits

CUT_SHORT = warning(
    "cut-short", "the file is cut short or still being written; its unfinished end was left out"
)
MAY_BE_CUT = warning(
    "cut-short",
    "the last line has no line end, so its last number may be cut short; it was read as it stands",
    "If it is whole, end the line.",
)
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "latin_1"]


def decode(data: bytes, where: str) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    # A table has too few words to be judged as a language, so the library is given no sample.
    best = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if best is None:
        raise InputError("is neither text nor a known kind of log", "Save it as UTF-8.", where)
    return str(best).lstrip("\ufeff")


@dataclass(frozen=True)
class Json:
    """A JSON document, or the values of JSON Lines as a list, with the line of each."""

    value: Any
    lines: list[int] | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


def looks_like_json(text: str) -> bool:
    """Whether the text opens as an object or an array does."""
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[{"\]\d-]|NaN|null))', text))


def parse_json(text: str, where: str) -> Json:
    """JSON or JSON Lines. A last line that is still being written is left out, with a warning."""
    try:
        try:
            return Json(json.loads(text))
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
                place = f"{where}, line {error.lineno}, column {error.colno}"
                remedy = "Mend it there; if it is still being written, try again."
                raise InputError(f"is not valid JSON ({error.msg})", remedy, place) from error
        return _parse_lines(text, where)
    except RecursionError as error:
        raise limits.too_deep(where) from error
    except InputError:
        raise
    except ValueError as error:  # a number of thousands of digits
        raise InputError("holds a number too long to read", "Mend it.", where) from error


def _parse_lines(text: str, where: str) -> Json:
    values: list[Any] = []
    numbers: list[int] = []
    is_ended = bool(re.search(r"\}[ \t]*[\r\n]\s*\Z", text[-100:]))
    text = text.rstrip().rstrip("\0")
    for number, found in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text), 1):
        if not (line := found[1]).strip():
            continue
        try:
            values.append(json.loads(line))
        except json.JSONDecodeError as error:
            if found.end() == len(text) and not is_ended:
                return Json(values, numbers, (CUT_SHORT,))
            place = f"{where}, line {number}, column {error.colno}"
            raise InputError(
                f"is damaged ({error.msg})", "Mend or delete that line.", place
            ) from error
        numbers.append(number)
    return Json(values, numbers)


def json_numbers(values: object, name: str, where: str) -> Floats:
    """A JSON list as numbers, with NaN for null."""
    if isinstance(values, list) and set(map(type, values)) <= {int, float, str, type(None)}:
        with suppress(ValueError, OverflowError):
            return np.array(values, dtype=np.float64)
    raise InputError(f"{name!r} is not a list of numbers", "Mend the file.", where)
