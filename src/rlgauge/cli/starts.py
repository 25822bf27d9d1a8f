"""`rlgauge starts`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from rlgauge.cli.flags import with_flags
from rlgauge.cli.output import DEFAULT_OUTPUT, Output, show
from rlgauge.evaluation.options import AgentOptions

command = App(
    help="Record and check the start sets that human-start protocols need.\n\n"
    "Example: `rlgauge starts record pong --out starts/`"
)
_AGENT = Parameter(group=Group("With an agent", sort_key=2))


@command.command
@with_flags("How the agent is run", AgentOptions, sort_key=2)
def record(
    game: str,
    /,
    *,
    out: Path,
    count: str = "100",
    max_frames: str = "3600",
    seed: int = 0,
    agent: Annotated[str | None, _AGENT] = None,
    episodes: Annotated[str, _AGENT] = "10",
    protocol: Annotated[str, _AGENT] = "nature-2015",
    output: Output = DEFAULT_OUTPUT,
    **agent_options: Any,
) -> None:
    """Record a start set, from you at the keyboard or from an agent.

    At the keyboard, Enter marks a start. If you mark none, they are drawn from your play.

    Example: `rlgauge starts record pong --agent random --episodes 2 --count 5 --out starts/`

    Args:
        game: The Atari game.
        out: A .json file, or a folder in which to write GAME.json.
        count: How many starts to draw.
        max_frames: The latest frame of a game at which to draw one.
        seed: Seed of every random draw.
        agent: Who plays, named as for evaluate. By default, you.
        episodes: How many games the agent plays.
        protocol: The protocol that it plays under.
    """
    options = {name: value for name, value in locals().items() if name != "output"}
    options |= options.pop("agent_options")
    from rlgauge.api.starts import record_starts

    with redirect_stdout(sys.stderr):
        result = record_starts(**options)
    show(result, output)


@command.command(name="show")
def show_(path: Path, /, *, output: Output = DEFAULT_OUTPUT) -> None:
    """Replay a start set, check its checksums, and say what it holds.

    Example: `rlgauge starts show starts/pong.json --plot screens.png`

    Args:
        path: The start set's file.
    """
    from rlgauge.api.starts import show_starts

    show(show_starts(path), output)
