"""`rlgauge measure`."""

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
    score: list[str] | None = None,
    baseline: list[str] | None = None,
    rules: Rules = DEFAULT_RULES,
    sampling: Sampling = DEFAULT_SAMPLING,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> None:
    """Say how many samples an agent needs to reach a score, and how sure that is.

    Example: `rlgauge measure examples/runs.csv --score 3000 --plot curves.pdf`

    Args:
        paths: Logs, tables, folders, archives or figures.
        score: The level; may be repeated. By default the benchmark's standard levels.
        baseline: Take the level from the peak of a published curve, such as DQN.
    """
    from rlgauge.api.measure import measure

    arguments = {**asdict(rules), **asdict(sampling), **options}
    show(measure(paths, score=score, baseline=baseline, **arguments), output)
