"""The entry point: registers the commands, and turns errors into one message."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from rlgauge.cli.output import check_outputs
from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.model.options import Spelling, spelled
from rlgauge.model.version import VERSION

# Each is a module of this package that defines `command`: a function, or an App of subcommands.
COMMANDS = (
    "inspect",
    "measure",
    "compare",
    "scores",
    "plot",
    "writeup",
    "review",
    "digitize",
    "evaluate",
    "protocols",
    "benchmarks",
    "starts",
    "ledger",
    "trend",
    "progress",
    "catalog",
    "completion",
)
_UNUSABLE_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def build_app(names: Sequence[str] = COMMANDS) -> App:
    """The command line, with the named commands."""
    app = App(
        name="rlgauge",
        help="Measure the sample efficiency of reinforcement-learning agents.",
        version=VERSION,
        default_parameter=Parameter(negative=""),
    )
    for place, name in enumerate(names):
        app.command(import_module(f"rlgauge.cli.{name}").command, name=name)
        app[name].sort_key = place
    return app


def _require_command_first(arguments: Sequence[str]) -> None:
    named = next((word for word in arguments if word in COMMANDS), None)
    if named and arguments[0].startswith("--") and "--help" not in arguments:
        raise InputError("flags follow the command", f"Begin with: rlgauge {named}")


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    # The parser takes a bare hyphen for a flag; the readers know this name on every platform.
    arguments = ["/dev/stdin" if argument == "-" else argument for argument in arguments]
    try:
        _require_command_first(arguments)
        app = build_app([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
        with spelled(Spelling(as_flags=True)):
            command, given, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
            check_outputs(given.kwargs)
            command(*given.args, **given.kwargs)
        sys.stdout.flush()
    except (RlgaugeError, CycloptsError) as error:
        from rlgauge.views.terminal import print_message

        print_message("error", str(error))
        return _UNUSABLE_INPUT
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    return 0


def main() -> None:
    """The `rlgauge` command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
