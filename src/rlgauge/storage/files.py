"""The one way to write a file: whole or not at all, and never over what a person would miss."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rlgauge.model.errors import InputError

PathLike = str | os.PathLike[str]

# What a file's two ends show it to be, by suffix. One of these is replaced only by its like.
_KINDS: dict[str, dict[str, bytes]] = {
    ".csv": {
        # Its header has a word of a log's and none of a result's, or else is numbers too.
        "a table of runs or scores": rb"(?i)\A(?:\xef\xbb\xbf)?+(?:#.*\n)?+"
        rb"(?!.*\b(?:interval|low|sem|runs|status|points|record|against|rank)\b)"
        rb"(?>.*?(?<![a-z])(?:seed|(?:time)?steps?|frames?|samples|iteration|epoch|episode|x|r,l,t"
        rb"|score|return|reward|eprewmean|random)(?![a-z]).*|[-+.,;e\d]+\r?)"
        rb"\n(?:[^\d\n]*+\d.*+\n){2}",
    },
    ".htm": {"a web page": rb"(?is)\A(?!.*rlgauge).*<(?:html|body)"},
    ".json": {
        "a result": rb'\A\{\s*"schema": \d',
        "a set of starts": rb'\A\{\s*"format": "rlgauge-starts"',
        "other data": rb'\A\W*[{\[]\s*["{\[\d-]',
    },
    ".md": {"a document": rb"(?m)^#+ |^[^|\n]{60}.*\n+[^|\n]{30}"},
    ".pdf": {"a document": rb"(?s)\A%PDF(?!-1\.4\n%\xac\xdc \xab\xba)"},
    ".png": {"a picture": rb"(?s)\A\x89PNG(?!.{,200}Matplotlib)"},
    ".svg": {"a drawing": rb'(?s)\A(?!.*id="figure_1").*<svg'},
    ".tex": {
        "a whole document": rb"\\documentclass|\\begin\{document\}",
        "a part of a document": rb"\\(?:chapter|(?:sub)*section|paragraph)\b",
    },
    ".toml": {
        "a study": rb"(?m)^\[\[(?:result|source|edition)\]\]",
        "a recipe": rb"(?m)^(?:figure|sha256) *=",
        "a benchmark": rb"(?m)^\[tasks\b",
        "a project's settings": rb"(?m)^\[(?:project|tool|build-system)\b",
    },
}
_KINDS[".html"] = _KINDS[".htm"]
_SNIFFED_BYTES = 1 << 16


def check_target(target: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a name that must not be written to. Call it before long work; writing does too.

    Args:
        target: The file to write.
        inputs: The files that are read. A file on standard input always counts as one.
    """
    try:
        old = os.stat(target)  # noqa: PTH116 (beside the descriptor below)
    except (OSError, ValueError):
        return
    if not Path(target).is_file():
        raise InputError("this is not a regular file", "Name a file to write.", target)
    for source in (0, *inputs):
        try:
            is_input = os.path.samestat(old, os.stat(source))  # noqa: PTH116
        except (OSError, ValueError):
            continue
        if is_input:
            raise InputError("this is one of the inputs", "Write to another name.", target)
    if not os.access(target, os.W_OK):
        raise InputError("this file is write-protected", "Write to another name.", target)


def check_distinct(targets: Iterable[PathLike | None]) -> None:
    """Refuse two outputs that are one file, or would be on a disk that ignores case."""
    seen = set()
    for target in filter(None, targets):
        name = os.path.realpath(target).casefold()
        if name in seen:
            raise InputError("two outputs go to this file", "Give each a name of its own.", target)
        seen.add(name)


def check_suffix(target: PathLike, suffixes: Sequence[str], flag: str) -> None:
    """Refuse a name that does not say which of these kinds of file to write."""
    if Path(target).suffix.lower() not in suffixes:
        remedy = f"End the name in {' or '.join(suffixes)}."
        raise InputError(f"{flag} cannot write this kind of file", remedy, target)


@contextmanager
def atomic_path(target: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield an empty scratch file with the same suffix, which replaces `target` on success.

    It never replaces one of `inputs` or a file of another kind, and keeps the old permissions.
    """
    check_target(target, inputs)
    path = Path(os.path.realpath(target))
    scratch = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replaces = path.exists()
        scratch.touch(0o600 if replaces else 0o666)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())  # a network disk may report only now that it is full
        if replaces:
            if (kind := _kind(path)) and kind != _kind(scratch):
                remedy = "Write to another name, or delete that file first."
                raise InputError(f"this is {kind}, and would be lost", remedy, target)
            with suppress(OSError, AttributeError):  # not on Windows, nor to another's group
                os.chown(scratch, -1, path.stat().st_gid)
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        raise write_failure(error, target) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_atomically(
    target: PathLike, content: str | bytes, inputs: Iterable[PathLike] = ()
) -> None:
    """Write text as UTF-8, or bytes, through `atomic_path`."""
    with atomic_path(target, inputs) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_failure(error: OSError, target: PathLike) -> InputError:
    """The error for a write that the system refused."""
    remedy = "Choose a place that has room and can be written to."
    return InputError(f"cannot be written: {error.strerror or error}", remedy, target)


def _kind(path: Path) -> str | None:
    with path.open("rb") as file:
        ends = file.read(_SNIFFED_BYTES)
        file.seek(max(file.tell(), path.stat().st_size - _SNIFFED_BYTES))
        ends += file.read()
    kinds = _KINDS.get(path.suffix.lower(), {})
    return next((kind for kind, mark in kinds.items() if re.search(mark, ends)), None)


def sha256_of(path: PathLike) -> str:
    """The file's SHA-256, in constant memory."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
