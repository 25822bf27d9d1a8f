"""Readers that other packages add through an entry point."""

import shutil
import tempfile
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.readers.content import Content
from rlgauge.readers.memory import read_object
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace

ENTRY_POINT_GROUP = "rlgauge.readers"


@cache
def _installed() -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group=ENTRY_POINT_GROUP))


def read_by_plugin(file: Content, settings: Settings) -> tuple[str, list[Trace]] | None:
    """The name of the first plug-in that claims the file, and the series that it reads."""
    if not _installed():
        return None
    with tempfile.TemporaryDirectory(prefix="rlgauge-") as folder:
        path = file.path
        if path.name != file.member.parts[-1]:  # a plugin may go by the file's name
            path = Path(shutil.copyfile(path, Path(folder, file.member.parts[-1])))
        for plugin in _installed():
            try:
                reader: Any = plugin.load()
                if not reader.claims(path):
                    continue
                table = reader.read(path)
            except RlgaugeError as error:  # the file is at fault, not the reader
                raise InputError(error.cause, error.remedy, error.where or file.name) from error
            except Exception as error:
                cause = f"the reader {plugin.name!r} failed: {type(error).__name__}: {error}"
                raise InputError(
                    cause, "Check the file, or mend or uninstall the reader.", file.name
                ) from error
            return plugin.name, read_object(table, settings, file.name)
    return None
