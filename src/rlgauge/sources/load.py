"""Send a path, figure, tracker address, frame or array to its reader."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, TypeGuard
from typing import Protocol as Interface

from rlgauge.model.curves import Curves
from rlgauge.readers.options import Settings
from rlgauge.storage.files import PathLike
from rlgauge.suites.suites import BENCHMARKS


class _ArrayLike(Interface):
    """A pandas or polars frame or an array, without importing any of them."""

    def __array__(self) -> Any: ...


class _LazyFrame(Interface):
    def collect_schema(self) -> Any: ...


_One: TypeAlias = PathLike | Curves | _ArrayLike | _LazyFrame | Mapping[str, Any]
Source: TypeAlias = _One | Iterable[_One]
Progress = Callable[[int, int], None]

# MR.Q and Q*(lambda) are algorithms.
_MEANT_AS_PATH = re.compile(r"^-$|^~|[/\\?]|\*(?!\()|\.[A-Za-z][A-Za-z0-9]+$")


def is_path(source: object) -> bool:
    """Whether this is text that names something on the disk."""
    return isinstance(source, str) and os.path.lexists(source)


def is_name(source: object) -> TypeGuard[str]:
    """Whether this is text that names no file, and does not look as if it were meant to."""
    if not isinstance(source, str) or is_path(source):
        return False
    is_record_id = source.partition("/")[0] in BENCHMARKS
    return is_record_id or not _MEANT_AS_PATH.search(source)


def load(
    source: Source, settings: Settings, progress: Progress = lambda done, total: None
) -> Curves:
    """Read one source or several, each once."""
    from rlgauge.readers.load import as_sources, load_sources
    from rlgauge.readers.trackers import is_address, open_address

    items: list[Any] = []
    inputs = [settings.benchmark.origin] if settings.benchmark and settings.benchmark.origin else []
    for item in as_sources(source):
        if is_address(item):
            items += (logs := open_address(item, settings))
            # A server has no file to hash, so the hash is of which runs it gave.
            runs = repr(sorted(log.place for log in logs)).encode()
            inputs.append((item, hashlib.sha256(runs).hexdigest()))
        else:
            items.append(_from_figure(item, settings.page) or item)
    curves = load_sources(items, settings, progress)
    return replace(curves, inputs=(*curves.inputs, *inputs))


def _from_figure(source: object, page: int | None) -> Curves | None:
    if not isinstance(source, str | os.PathLike) or not os.access(source, os.R_OK):
        return None
    from rlgauge.figures.read import is_figure, read_figure
    from rlgauge.figures.table import is_digitized, read_digitized

    if is_figure(source):
        # A picture beside a PDF has no pages.
        has_pages = os.fspath(source).lower().endswith((".pdf", ".toml"))
        return read_figure(source, page=page if has_pages else None)
    return read_digitized(source) if is_digitized(source) else None
