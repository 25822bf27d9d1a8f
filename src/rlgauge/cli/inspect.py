"""`rlgauge inspect`."""

from pathlib import Path
from typing import Any

from rlgauge.cli.output import DEFAULT_OUTPUT, Output, show
from rlgauge.cli.reading import reading_flags


@reading_flags
def command(
    *paths: str,
    out: Path | None = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> None:
    """Show the runs in logs or tables, which fields were chosen, and why.

    Example: `rlgauge inspect runs/ --out runs.csv`

    Args:
        paths: Files, folders, archives or globs; `-` is standard input.
        out: Also write the native table (.csv, .parquet), or a study file to edit (.toml).
    """
    from rlgauge.api.inspect import inspect
    from rlgauge.views.terminal import print_message

    show(inspect(paths, out=out, **options), output)
    if out is not None:
        print_message("wrote", str(out))
