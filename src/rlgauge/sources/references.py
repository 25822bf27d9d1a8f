"""A table of reference scores: a bundled one by name, or the user's own in a file or frame."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from rlgauge.model.diagnostics import Diagnostic
from rlgauge.sources.load import is_name
from rlgauge.suites.benchmark import Reference
from rlgauge.suites.references import choose_reference, reference_tables


class OpenedReference(NamedTuple):
    """A table, with its file's name and SHA-256. `is_off` says that the user asked for none."""

    table: Reference | None = None
    inputs: tuple[tuple[str, str], ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    is_off: bool = False


def open_reference(reference: Any) -> OpenedReference:
    """A file, frame or list of records has the columns task, random and human."""
    if reference is None:
        return OpenedReference()
    if isinstance(reference, str):
        if reference.lower() == "none":
            return OpenedReference(is_off=True)
        if reference.lower() in reference_tables() or is_name(reference):
            return OpenedReference(choose_reference(reference))
    from rlgauge.readers.content import read_table
    from rlgauge.readers.scores.references import reference_from_table

    is_path = isinstance(reference, str | os.PathLike)
    table = read_table(reference)
    name = Path(reference).name if is_path else "own table"
    return OpenedReference(
        reference_from_table(table, name),
        ((os.fspath(reference), table.sha256),) if is_path else (),
        tuple(item.about(table.name) for item in table.diagnostics),
    )
