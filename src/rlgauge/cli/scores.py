"""`rlgauge scores`."""

from typing import Any

from rlgauge.cli.flags import with_flags
from rlgauge.cli.output import DEFAULT_OUTPUT, Output, show
from rlgauge.cli.question import config_flag, sampling_flags
from rlgauge.cli.reading import reading_flags
from rlgauge.model.question import Question
from rlgauge.model.scores import Scoring


@config_flag
@reading_flags
@sampling_flags
@with_flags("Scoring", Scoring, sort_key=4)
@with_flags("Scope", Question, sort_key=5, without=("aggregate", "per_task", "smooth"))
def command(
    *paths: str,
    against: list[str] | None = None,
    against_protocol: str | None = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> None:
    """Aggregate final scores, compare algorithms, and audit how fragile the result is.

    Example: `rlgauge scores ddqn --against dqn --view improvement --plot gains.pdf`

    Args:
        paths: Tables, JSON, arrays, logs or evaluation folders; or published results, such as
            rainbow, DQN@Nature, DQN:human, or @DQfD for a paper's whole table.
        against: A baseline: an algorithm in the input, a path, or a published result.
        against_protocol: The other path's protocol; --protocol never applies to it.
    """
    from rlgauge.api.scores import scores

    source = list(paths) or None
    show(scores(source, against=against, against_protocol=against_protocol, **options), output)
