"""Read a user's TOML file, with one message for each way in which that can fail."""

import os
import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlgauge.model.errors import InputError, missing_file, unreadable

_MOST_BYTES = 4_000_000
_MOST_DEPTH = 32
# tomllib's time and memory grow with the square of a dotted key's length.
_KEY_PART = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_LONG_KEY = re.compile(rf"(?m)(?:^|[{{,])[ \t\[]*+(?:{_KEY_PART}){{{_MOST_DEPTH}}}")
_SYNTAX_REMEDY = 'Put text, months and numbers such as "200M" in quotes; write paths with /.'


@dataclass(frozen=True)
class TomlFile:
    """A parsed file that can still say where each of its keys stands."""

    path: Path
    text: str
    table: dict[str, Any]

    def place(self, *keys: str | int) -> str:
        """`file, line N` of the last of these nested keys that the file has."""
        # tomllib keeps no positions, so find the shortest beginning of the file that has the keys.
        lines = self.text.split("\n")
        wanted = _followed(tomllib.loads(self.text), keys)

        def holds(count: int) -> bool:
            for end in range(count, len(lines) + 1):
                for closing in ("", "\n]"):
                    with suppress(tomllib.TOMLDecodeError):
                        beginning = tomllib.loads("\n".join(lines[:end]) + closing)
                        return _followed(beginning, keys) >= wanted
            return True

        line = bisect_left(range(len(lines)), True, key=holds)
        return f"{self.path}, line {line}" if wanted else str(self.path)


def read_toml(path: str | os.PathLike[str]) -> TomlFile:
    """Parse a file of up to 4 MB, saved as UTF-8 or as Windows' "Unicode"."""
    file = Path(path)
    text = _read_text(file)
    too_deep = InputError(f"is nested more than {_MOST_DEPTH} deep", "Check the brackets.", file)
    if _LONG_KEY.search(text):
        raise too_deep
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        found = re.fullmatch(r"(.*) \(at (line \d+), column \d+\)", str(error))
        cause, where = (found[1], f"{file}, {found[2]}") if found else (error, file)
        raise InputError(f"this is not valid TOML: {cause}", _SYNTAX_REMEDY, where) from None
    level: list[Any] = [table]
    for _ in range(_MOST_DEPTH):
        nested = (item for item in level if isinstance(item, dict | list))
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    if level:
        raise too_deep
    return TomlFile(file, text, table)


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except (FileNotFoundError, ValueError):
        raise missing_file(file) from None
    except OSError as error:
        raise unreadable(error, file, "Name a TOML file.") from None
    if len(content) > _MOST_BYTES:
        raise InputError("a TOML file may hold 4 MB at most", "Split it.", file)
    try:
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8", "Save it as UTF-8.", f"{file}, line {line}") from None
    return re.sub(r"\r\n?", "\n", text)


def _followed(node: Any, keys: tuple[str | int, ...]) -> int:
    """How many of the keys can be followed. One value may stand for a list of one."""
    for depth, key in enumerate(keys):
        if isinstance(key, int) and not isinstance(node, list):
            node = [node]
        try:
            node = node[key]
        except (LookupError, TypeError):
            return depth
    return len(keys)
