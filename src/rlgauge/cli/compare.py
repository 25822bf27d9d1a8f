"""`rlgauge compare`."""

from dataclasses import asdict
from typing import Any

from rlgauge.cli.crossing import DEFAULT_RULES, Rules
from rlgauge.cli.output import DEFAULT_OUTPUT, Output, show
from rlgauge.cli.reading import reading_flags
from rlgauge.cli.sampling import DEFAULT_SAMPLING, Sampling


@reading_flags
def command(
    paths: list[str],
    /,
    *,
    against: str,
    score: list[str] | None = None,
    against_algorithm: str | None = None,
    against_protocol: str | None = None,
    against_unit: str | None = None,
    against_action_repeat: str | None = None,
    against_page: int | None = None,
    rules: Rules = DEFAULT_RULES,
    sampling: Sampling = DEFAULT_SAMPLING,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> None:
    """Say how many times fewer samples one result needs than another, and if that is fair.

    Example: `rlgauge compare examples/runs.csv --against baseline --score 6000 --table t.tex`

    Args:
        paths: Logs, tables, folders, archives or figures.
        against: An algorithm in the input, a path, or the name of a published result.
        score: The level; may be repeated. By default the peak of the other curve.
        against_algorithm: Names or selects the algorithm in the other path.
        against_protocol: The other path's protocol; --protocol never applies to it.
        against_unit: What the other path's x counts, if not the same as --unit.
        against_action_repeat: The other path's action repeat, if not the same.
        against_page: The page of the other path, if that is a PDF.
    """
    from rlgauge.api.compare import compare

    result = compare(
        paths,
        against=against,
        score=score,
        against_algorithm=against_algorithm,
        against_protocol=against_protocol,
        against_unit=against_unit,
        against_action_repeat=against_action_repeat,
        against_page=against_page,
        **{**asdict(rules), **asdict(sampling), **options},
    )
    show(result, output)
