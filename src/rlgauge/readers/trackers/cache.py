"""What servers gave, kept on disk. A file that is damaged or of another version counts as absent.

Each experiment has a folder with `runs.json`, and an `.npz` file for each run and field.
"""

import io
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from rlgauge.model.errors import InputError
from rlgauge.readers.log import Series
from rlgauge.readers.trackers.runs import TrackedRun, digest
from rlgauge.storage.files import write_atomically

FORMAT_VERSION = 1
# zipfile raises NotImplementedError where damage has changed the method of compression.
_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class Listing:
    """The runs that a server had, and when."""

    runs: list[TrackedRun]
    read_at: str


class Cache:
    """The cache of one experiment or project."""

    def __init__(self, key: str) -> None:
        root = os.environ.get("RLGAUGE_CACHE") or user_cache_path("rlgauge")
        self._key = key
        self._folder = Path(root, "trackers", f"v{FORMAT_VERSION}", digest(key))

    def listing(self) -> Listing | None:
        """The runs as they were at the last whole download."""
        with suppress(*_DAMAGE):
            stored = json.loads((self._folder / "runs.json").read_bytes())
            runs = [TrackedRun(**run | {"fields": tuple(run["fields"])}) for run in stored["runs"]]
            if stored["format_version"] == FORMAT_VERSION:
                return Listing(runs, stored["read_at"])
        return None

    def series(self, run: TrackedRun, field: str) -> Series | None:
        """The field's rows, if they were kept at this revision of the run."""
        with suppress(*_DAMAGE), np.load(self._path(run, field)) as stored:
            if stored["revision"] == run.revision:
                return Series(stored["steps"], stored["values"], stored["times"])
        return None

    def keep_listing(self, runs: list[TrackedRun]) -> None:
        """Store the list of runs."""
        listing = {
            "format_version": FORMAT_VERSION,
            "source": self._key,
            "read_at": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            "runs": [asdict(run) for run in runs],
        }
        self._write(self._folder / "runs.json", json.dumps(listing, indent=1).encode())

    def keep(self, run: TrackedRun, fields: Mapping[str, Series]) -> None:
        """Store whole fields of one run."""
        for field, series in fields.items():
            file = io.BytesIO()
            arrays: dict[str, Any] = {k: getattr(series, k) for k in ("steps", "values", "times")}
            np.savez(file, revision=run.revision, **arrays)
            self._write(self._path(run, field), file.getvalue())

    def _write(self, path: Path, content: bytes) -> None:
        """A full or read-only disk costs only the next call's time."""
        with suppress(InputError, OSError):
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)  # the server may have asked for a login
            path.unlink(missing_ok=True)  # a damaged file would pass for another kind
            write_atomically(path, content)

    def _path(self, run: TrackedRun, field: str) -> Path:
        return self._folder / f"{digest(run.id, field)}.npz"
