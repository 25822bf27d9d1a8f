"""One file as bytes, text, JSON or a table, whichever a reader asks for."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rlgauge.model.errors import InputError, unreadable
from rlgauge.readers import limits
from rlgauge.readers.dataframes import frame_table, parquet_table
from rlgauge.readers.delimited import parse_delimited
from rlgauge.readers.json_tables import json_table
from rlgauge.readers.table import Table
from rlgauge.readers.text import CUT_SHORT, Json, decode, looks_like_json, parse_json
from rlgauge.readers.unpack import (
    Member,
    Unpacker,
    open_source,
    read_head,
    zip_kind,
)
from rlgauge.readers.workbooks import workbook_table
from rlgauge.storage.files import PathLike, sha256_of


class Content:
    """A plain file, decoded as far as a reader asks and no more than once."""

    def __init__(self, member: Member, decimal: str | None = None, sheet: str | None = None):
        self.member, self.name, self.path = member, member.name, member.path
        self.stem = member.parts[-1].rpartition(".")[0]
        self._decimal, self._sheet = decimal, sheet

    @cached_property
    def head(self) -> bytes:
        """The first bytes."""
        return read_head(self.member)

    @cached_property
    def kind(self) -> str:
        """`parquet`, `workbook`, `npz`, `PyTorch`, `npy`, `pickle`, `json` or `text`."""
        if self.head.startswith(b"PK\x03\x04"):
            return zip_kind(self.member)
        signs = {
            rb"PAR1": "parquet",
            rb"(?s)\x93NUMPY.{4,6}\{'descr': '\|O'": "pickle",
            rb"\x93NUMPY": "npy",
            rb"\x80[\x02-\x05]": "pickle",
            rb"\xd0\xcf\x11\xe0": "old workbook",
        }
        kind = next((kind for sign, kind in signs.items() if re.match(sign, self.head)), None)
        return kind or ("json" if looks_like_json(self.start) else "text")

    @cached_property
    def start(self) -> str:
        """The first bytes as text, to tell a format by without decoding all of a large file."""
        text = decode(self.head, self.name)
        if text.startswith("version https://git-lfs"):
            raise InputError("is a Git LFS pointer, not the data", "Run git lfs pull.", self.name)
        return text

    def read_bytes(self) -> bytes:
        """The whole file."""
        try:
            most = limits.TEXT_BYTES if self.kind in ("text", "npy") else limits.PARSED_BYTES
            if self.path.stat().st_size > most:
                cause = f"is larger than {most // 2**20:,} MB, the limit for its kind"
                raise InputError(cause, "Split it, or save it as Parquet.", self.name)
            return self.path.read_bytes()
        except OSError as error:
            raise unreadable(error, self.name) from error

    @cached_property
    def text(self) -> str:
        """The whole file as text; only its whole lines, if its compressed stream ended early."""
        text = decode(self.read_bytes(), self.name)
        return text[: text.rfind("\n") + 1] if self.member.cut_short else text

    @cached_property
    def json(self) -> Json:
        """The file's JSON value, or an empty one if it is not JSON."""
        return parse_json(self.text, self.name) if self.kind == "json" else Json(None)

    @cached_property
    def table(self) -> Table:
        """The file as a table."""
        match self.kind:
            case "parquet":
                table = parquet_table(self.path, self.name)
            case "workbook":
                table = workbook_table(self.read_bytes(), self.name, self._sheet)
            case "json":
                table = json_table(self.json, self.name)
            case "text":
                _refuse_wrapped_json(self.start, self.name)
                data = self.read_bytes()
                is_plain = data.isascii() and not self.member.cut_short
                table = parse_delimited(data if is_plain else self.text, self.name)
            case _:
                remedy = "Save it as CSV or xlsx."
                raise InputError(f"is not a table but a file of {self.kind}", remedy, self.name)
        cut = (CUT_SHORT,) if self.member.cut_short else ()
        return replace(table, decimal=self._decimal, diagnostics=table.diagnostics + cut)


def _refuse_wrapped_json(text: str, where: str) -> None:
    """Read as a table, JSON under a comment or a code fence would be blamed on its columns."""
    wrapper = re.match(r"\s*(//|```)[^\r\n]*", text)
    if wrapper and looks_like_json(text[wrapper.end() : wrapper.end() + 1000]):
        cause = f"is JSON under a line that starts with {wrapper[1]}, which JSON does not allow"
        raise InputError(cause, "Delete the lines that are not JSON.", where)


@contextmanager
def open_one(source: PathLike) -> Iterator[tuple[Member, str]]:
    """The one plain file in `source`, unpacked if need be, and the SHA-256 of `source`."""
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as scratch:
        top = open_source(os.fspath(source), Path(scratch))
        members = Unpacker(top, Path(scratch), lambda parts: parts[-1][0] != ".").members()
        if len(members) != 1:
            cause = f"holds {len(members)} files where one is needed"
            raise InputError(cause, "Unpack it and name the file.", top.name)
        yield members[0], sha256_of(top.path)


def read_table(source: Any, decimal: str | None = None, sheet: str | None = None) -> Table:
    """The table in a frame, or in CSV, JSON, JSON Lines, Parquet or xlsx, packed or not."""
    if not isinstance(source, str | os.PathLike):
        return replace(frame_table(source), decimal=decimal)
    with open_one(source) as (member, sha256):
        return replace(Content(member, decimal, sheet).table, sha256=sha256)
