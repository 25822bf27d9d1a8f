"""`rlgauge progress`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rlgauge.cli.output import DEFAULT_OUTPUT, Output, show
from rlgauge.cli.question import sampling_flags

DEFAULT_PAGE = Path("rlgauge-progress.html")


@sampling_flags
def command(
    *,
    out: Path | None = None,
    study: list[Path] | None = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> None:
    """Write the report on how fast the whole field is improving, from the bundled record.

    Example: `rlgauge progress --out field.html --plot field.png`

    Args:
        out: The page to write. By default rlgauge-progress.html in the current folder.
        study: Add the results of a study file, and show what they change; may be repeated.
    """
    from rlgauge.api.progress import progress
    from rlgauge.model.text import printable
    from rlgauge.views.terminal import print_message

    page = out or output.report or DEFAULT_PAGE
    result = progress(out=page, study=study, **{k: v for k, v in options.items() if v is not None})
    show(result, replace(output, report=None) if output.report == page else output)
    if output.json:
        print_message("wrote", str(page.absolute()))
    else:
        print(f"\nThe report is at {printable(str(page.absolute()))}")
