"""`rlgauge scores`."""

from dataclasses import asdict, dataclass
from typing import Any

from cyclopts import Group, Parameter

from rlgauge.cli.output import DEFAULT_OUTPUT, Output, show
from rlgauge.cli.reading import reading_flags
from rlgauge.cli.sampling import DEFAULT_SAMPLING, Sampling


@Parameter(name="*", group=Group("Reporting rule", sort_key=6))
@dataclass(frozen=True, kw_only=True)
class Reporting:
    """How a learning curve becomes one score.

    Args:
        rule: final (the default), last, best or best-window.
        last: Episodes or evaluations that the rule `last` averages; 100 by default.
        window: Samples in the window of the rule `best-window`, such as 3M.
        budget: Cut each curve here first, such as 400k.
    """

    rule: str | None = None
    last: str | None = None
    window: str | None = None
    budget: str | None = None


_DEFAULT_REPORTING = Reporting()


@reading_flags
def command(
    *paths: str,
    against: list[str] | None = None,
    against_protocol: str | None = None,
    reference: str | None = None,
    normalised: str | None = None,
    subset: str | None = None,
    exclude: list[str] | None = None,
    episodes: str | None = None,
    runs: str | None = None,
    aggregate: str | None = None,
    interval: str = "t",
    view: str | None = None,
    reporting: Reporting = _DEFAULT_REPORTING,
    sampling: Sampling = DEFAULT_SAMPLING,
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
        reference: noop-30min, nature-2015, human-starts, world-records, noop-30min-pinball-0,
            dmc-1000, a file with the columns task, random and human, or none. By default the
            protocol's.
        normalised: The scores are already normalised, as a fraction or in percent; or no.
        subset: Count only the 26, 42, 49, 55 or 57 Atari games, or the shared tasks.
        exclude: A task to leave out; may be repeated.
        episodes: A printed ± is a standard deviation over this many episodes.
        runs: A printed ± is a standard deviation over this many runs.
        aggregate: The one that ranks and is tested: median, mean, iqm or optimality-gap. By
            default iqm where there are runs, else median.
        interval: t, which corrects for few runs, or rliable's percentile.
        view: What to print, and what --plot and --table write: aggregates, tasks, profile,
            probability, improvement, curves or audit.
    """
    from rlgauge.api.scores import scores

    result = scores(
        list(paths),
        against=against,
        against_protocol=against_protocol,
        reference=reference,
        normalised=normalised,
        subset=subset,
        exclude=exclude or (),
        episodes=episodes,
        runs=runs,
        aggregate=aggregate,
        interval=interval,
        view=view,
        **{**asdict(reporting), **asdict(sampling), **options},
    )
    show(result, output)
