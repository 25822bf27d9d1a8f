"""`--reference`: a bundled table by name, or the user's own in a file or frame."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from rlgauge.api.against import is_name
from rlgauge.suites.references import Reference, choose_reference, reference_tables


class OpenedReference(NamedTuple):
    """A table, if one was asked for, with its file's name and SHA-256 and any doubts about it."""

    table: Reference | None = None
    inputs: tuple[tuple[str, str], ...] = ()
    warnings: tuple[str, ...] = ()


def open_reference(reference: Any) -> OpenedReference:
    """A file, frame or list of records has the columns task, random and human."""
    if reference is None:
        return OpenedReference()
    if isinstance(reference, str) and (
        reference.lower() in reference_tables() or is_name(reference)
    ):
        return OpenedReference(choose_reference(reference))
    from rlgauge.readers.content import read_table
    from rlgauge.readers.scores.references import reference_from_table

    is_path = isinstance(reference, str | os.PathLike)
    table = read_table(reference)
    name = Path(reference).name if is_path else "own table"
    return OpenedReference(
        reference_from_table(table, name),
        ((os.fspath(reference), table.sha256),) if is_path else (),
        tuple(f"{table.name}: {warning}" for warning in table.warnings),
    )
