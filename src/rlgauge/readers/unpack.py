"""Open gzip, bzip2, xz, zip and tar. Members get names of our own in a scratch folder."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import signal
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from rlgauge.model.errors import InputError, unreadable
from rlgauge.readers import limits

_MANY_MEMBERS = 1000
STDIN = ("-", "/dev/stdin")
_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
PACKED_SUFFIX = re.compile(r"(\.(gz|gzip|bz2|xz|tar|tgz|zip))+$", re.IGNORECASE)
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,  # an encrypted member
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


@dataclass(frozen=True)
class Member:
    """One plain file.

    Attributes:
        name: What messages call it.
        path: Where its bytes are.
        parts: Its place, as if every archive were a folder.
        archived: Whether it is one of an archive's members.
        packed: Whether it came out of another file.
        cut_short: Whether its compressed stream ended early.
    """

    name: str
    path: Path
    parts: tuple[str, ...]
    archived: bool = False
    packed: bool = False
    cut_short: bool = False


def read_head(member: Member, size: int = 4096) -> bytes:
    """The first bytes of a file."""
    try:
        with member.path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise unreadable(error, member.name) from error


def open_source(name: str, scratch: Path) -> Member:
    """A named file. Standard input and pipes are copied, since they can be read only once."""
    path = Path(name).expanduser()
    if sys.platform != "win32":
        # polars makes system calls restart, and Ctrl-C could then not end a wait for a pipe.
        signal.siginterrupt(signal.SIGINT, True)
    try:
        if name in STDIN:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("nothing is piped in", "Name a file, or pipe one.", "-")
            return Member("standard input", _spool(sys.stdin.buffer, scratch), ("stdin",))
        if path.is_fifo():
            with path.open("rb") as pipe:
                return Member(name, _spool(pipe, scratch), ("stdin",))
        path.stat()
    except OSError as error:
        raise unreadable(error, name) from error
    except ValueError as error:
        raise InputError("is not a path", "Check the name.", name) from error
    if not path.is_file():
        raise InputError("is not a regular file", "Name a file.", name)
    return Member(name, path, Path(os.path.abspath(path)).parts)  # noqa: PTH100 - keeps links' names


def _spool(stream: IO[bytes], scratch: Path) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)


def zip_kind(member: Member) -> str:
    """`npz`, `workbook`, `PyTorch` or `archive`; refuses one that declares too much content."""
    try:
        with member.path.open("rb") as file:
            file.seek(max(0, member.path.stat().st_size - 2**17))
            # Listing so many takes seconds, but the closing record of a large zip counts them.
            closing = file.read().rpartition(b"PK\x06\x06")
            is_large = closing[1] and closing[2][52:56] == b"PK\x06\x07"
            if is_large and int.from_bytes(closing[2][28:36], "little") > limits.ARCHIVE_MEMBERS:
                raise limits.too_many_members(member.name)
            items = zipfile.ZipFile(file).infolist()
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
        raise _damaged(error, member) from error
    allowance = limits.unpacked_allowance(member.path.stat().st_size)
    if sum(item.file_size for item in items) > allowance:
        raise limits.too_large(allowance, member.name)
    names = [item.filename for item in items]
    if "xl/workbook.xml" in names:
        return "workbook"
    if {"data.pkl", "version"} <= {name.partition("/")[2] for name in names}:
        return "PyTorch"  # under any suffix, with a member for each tensor
    suffix = Path(member.parts[-1]).suffix.lower()
    # Weights are saved under names such as l0/W.
    is_arrays = all(n.endswith(".npy") and (suffix == ".npz" or "/" not in n) for n in names)
    return "npz" if names and is_arrays and suffix != ".zip" else "archive"


def _damaged(error: Exception, member: Member) -> InputError:
    return InputError(f"cannot be unpacked: {error}", "Copy or pack it again.", member.name)


class Unpacker:
    """Unpacks one file and all that is nested in it, within one allowance."""

    def __init__(
        self, top: Member, scratch: Path, wanted: Callable[[tuple[str, ...]], bool]
    ) -> None:
        self._top, self._scratch, self._wanted = top, scratch, wanted
        self._allowance = limits.unpacked_allowance(top.path.stat().st_size)
        self._bytes = self._members = 0

    def members(self) -> list[Member]:
        """The plain files inside; the file itself if it is not packed."""
        return list(self._open(self._top, 0))

    def _open(self, member: Member, depth: int) -> Iterator[Member]:
        head = read_head(member, 512)
        opener = next((f for magic, f in _OPENERS.items() if re.match(magic, head)), None)
        is_zip = head[:4] in (b"PK\x03\x04", b"PK\x05\x06") and zip_kind(member) == "archive"
        if not (opener or is_zip or head[257:262] == b"ustar"):
            yield member
            return
        if depth >= limits.ARCHIVE_DEPTH:
            cause = f"has archives nested more than {limits.ARCHIVE_DEPTH} deep, which is the limit"
            raise InputError(cause, "Unpack it yourself and name the result.", self._top.name)
        bare = (*member.parts[:-1], PACKED_SUFFIX.sub("", member.parts[-1]) or member.parts[-1])
        member = replace(member, parts=bare)
        try:
            if is_zip:
                inner = list(self._zip(member))
            elif opener is None or _holds_tar(opener, member.path):
                inner = list(self._tar(member, opener or io.open))
            else:
                inner = [self._stream(member, opener)]
        except InputError:
            raise
        except ARCHIVE_ERRORS as error:
            raise _damaged(error, member) from error
        for item in inner:
            yield from self._open(item, depth + 1)

    def _stream(self, member: Member, opener: Callable[..., Any]) -> Member:
        target = self._new_path()
        with opener(member.path, "rb") as stream:
            try:
                self._copy(stream, target)
            except EOFError:
                return replace(member, path=target, cut_short=True)
        return replace(member, path=target)

    def _zip(self, member: Member) -> Iterator[Member]:
        with zipfile.ZipFile(member.path) as archive:
            for item in archive.infolist():
                if not item.is_dir() and (inner := self._member(member, item.filename)):
                    with archive.open(item) as stream:
                        self._copy(stream, inner.path)
                    yield inner

    def _tar(self, member: Member, opener: Callable[..., Any]) -> Iterator[Member]:
        with opener(member.path, "rb") as whole, tarfile.open(fileobj=whole, mode="r:") as archive:
            for count, item in enumerate(archive):
                if count == _MANY_MEMBERS:
                    self._count_headers(member, opener)
                self._spend(item.size + 512)  # skipping a member unpacks it too
                inner = self._member(member, item.name)
                if inner and item.isreg() and (stream := archive.extractfile(item)):
                    with inner.path.open("wb") as copy:
                        shutil.copyfileobj(stream, copy)
                    yield inner
            # tarfile stops quietly at a damaged header, and only the end holds gzip's checksum.
            whole.seek(archive.offset)
            while rest := whole.read(2**20):
                self._spend(len(rest))
                if rest.strip(b"\0"):
                    raise tarfile.ReadError(f"damaged at byte {archive.offset:,}")

    def _count_headers(self, member: Member, opener: Callable[..., Any]) -> None:
        """A tar has no index, but its headers can be counted far faster than they are read."""
        headers = size = 0
        with opener(member.path, "rb") as stream:
            while (chunk := stream.read(2**22)) and (size := size + len(chunk)) <= self._allowance:
                blocks = np.frombuffer(chunk, np.uint8, len(chunk) // 512 * 512).reshape(-1, 512)
                is_header = (blocks[:, 257:262] == list(b"ustar")).all(axis=1)
                headers += int((is_header & np.isin(blocks[:, 156], list(b"\x0005"))).sum())
                if headers > limits.ARCHIVE_MEMBERS:
                    raise limits.too_many_members(self._top.name)

    def _member(self, archive: Member, name: str) -> Member | None:
        self._members += 1
        if self._members > limits.ARCHIVE_MEMBERS:
            raise limits.too_many_members(self._top.name)
        parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))
        if not parts or not self._wanted(parts):
            return None
        shown = f"{archive.name}/{'/'.join(parts)}"
        return Member(shown, self._new_path(), archive.parts + parts, archived=True)

    def _new_path(self) -> Path:
        return self._scratch / os.urandom(12).hex()

    def _copy(self, stream: Any, target: Path) -> None:
        with target.open("wb") as copy:
            while chunk := stream.read1(2**20):
                self._spend(len(chunk))
                copy.write(chunk)

    def _spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._allowance:
            raise limits.too_large(self._allowance, self._top.name)


def _holds_tar(opener: Callable[..., Any], path: Path) -> bool:
    try:
        with opener(path, "rb") as stream:
            return bool(stream.read(262)[257:] == b"ustar")
    except EOFError:
        return False
