"""`rlgauge benchmarks`."""

from cyclopts import App

from rlgauge.cli.output import DEFAULT_TEXT_OUTPUT, TextOutput, show

command = App(
    help="List the benchmarks, and print one's tasks, scales and levels.\n\n"
    "Example: `rlgauge benchmarks show meta-world`"
)


@command.command(name="list", sort_key=0)
def list_(*, output: TextOutput = DEFAULT_TEXT_OUTPUT) -> None:
    """List the bundled benchmarks.

    Example: `rlgauge benchmarks list`
    """
    from rlgauge.api.benchmarks import benchmarks

    show(benchmarks(), output)


@command.command(name="show", sort_key=1)
def show_(benchmark: str, /, *, output: TextOutput = DEFAULT_TEXT_OUTPUT) -> None:
    """Print each task with its low and high score, its standard levels and its groups.

    Example: `rlgauge benchmarks show gym-mujoco`

    Args:
        benchmark: A bundled benchmark, or a TOML file of your own, which is also checked.
    """
    from rlgauge.api.benchmarks import benchmarks

    show(benchmarks(benchmark), output)
