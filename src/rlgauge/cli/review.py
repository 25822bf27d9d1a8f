"""`rlgauge review`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rlgauge.cli.output import DEFAULT_TEXT_OUTPUT, OUTPUT, TextOutput, show

_FILE = Parameter(group=OUTPUT)


def command(
    paper: Path,
    /,
    *,
    claim: str | None = None,
    algorithm: list[str] | None = None,
    against: list[str] | None = None,
    recipe: Path | None = None,
    out: Annotated[Path | None, _FILE] = None,
    save_recipe: Annotated[Path | None, _FILE] = None,
    output: TextOutput = DEFAULT_TEXT_OUTPUT,
) -> None:
    """Check a paper from its PDF: its speed-ups, its claim, its baselines and its protocol.

    Example: `rlgauge review paper.pdf --claim 3`

    Args:
        paper: The paper's PDF, or a recipe that names one.
        claim: A ratio to check: 3 for "3 times fewer samples".
        algorithm: The paper's own method, as its legends spell it. May be repeated.
        against: A method that the claim is about; by default all others. May be repeated.
        recipe: Saved corrections; flags go on top of them.
        out: Where the report goes. By default NAME.review.html, named after the paper.
        save_recipe: Where the recipe goes. By default beside the report, if none is there.
    """
    from rlgauge.api.review import paper_and_recipe, review
    from rlgauge.views.terminal import print_message

    pdf, _, recipe_file = paper_and_recipe(paper, recipe)
    if not (out or output.report):
        out = Path(f"{pdf.stem}.review.html")
    beside = (out or output.report or pdf).with_suffix(".toml")
    is_kept = not (save_recipe or recipe_file) and beside.exists()
    if not (save_recipe or recipe_file or is_kept):
        save_recipe = beside
    result = review(
        paper,
        claim=claim,
        algorithm=algorithm,
        against=against,
        recipe=recipe,
        out=out,
        save_recipe=save_recipe,
    )
    show(result, output)
    for path in filter(None, (out, save_recipe)):
        print_message("wrote", str(path))
    if is_kept:
        print_message("note", f"{beside} was neither used nor replaced. To use it, review it.")
