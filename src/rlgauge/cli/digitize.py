"""`rlgauge digitize`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rlgauge.cli.flags import with_flags
from rlgauge.cli.output import DEFAULT_OUTPUT, OUTPUT, Output, show
from rlgauge.figures.corrections import Corrections

_FILE = Parameter(group=OUTPUT)


@with_flags("Corrections", Corrections, sort_key=2)
def command(
    figure: Path,
    /,
    *,
    page: int | None = None,
    panel: list[str] | None = None,
    recipe: Path | None = None,
    out: Annotated[Path | None, _FILE] = None,
    overlay: Annotated[Path | None, _FILE] = None,
    save_recipe: Annotated[Path | None, _FILE] = None,
    output: Output = DEFAULT_OUTPUT,
    **corrections: Any,
) -> None:
    """Read learning curves off a figure in a PDF, SVG, PNG or JPEG file.

    Example: `rlgauge digitize paper.pdf --page 7 --out curves.csv`

    Args:
        figure: The figure's file, or a recipe that names one.
        page: The page of a PDF, from 1.
        panel: Read only this panel, by number or title. May be repeated.
        recipe: Saved corrections; flags go on top of them.
        out: Write the points as CSV: panel, series, x, y, then the unit and reading error.
        overlay: Where the reading laid over the original goes. By default NAME.overlay.png,
            named after --out or else after the figure.
        save_recipe: Save the corrections as a .toml file, to repeat this reading.
    """
    from rlgauge.api.digitize import digitize, overlay_beside
    from rlgauge.views.terminal import print_message

    overlay = overlay or overlay_beside(out or figure.name or "figure")
    result = digitize(
        figure,
        page=page,
        out=out,
        overlay=overlay,
        recipe=recipe,
        save_recipe=save_recipe,
        panel=panel or (),
        **corrections,
    )
    show(result, output)
    for path in filter(None, (out, overlay, save_recipe)):
        print_message("wrote", str(path))
