"""The flags that choose how a result is shown, and the showing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from rlgauge.storage.files import check_distinct, check_suffix, check_target

if TYPE_CHECKING:
    from rlgauge.api.result import Result

OUTPUT = Group("Output", sort_key=9)
# The flags by which single commands name a file to write.
_OWN_FILES = ("out", "overlay", "save_recipe", "video")
_SUFFIXES = {
    "report": (".html", ".htm"),
    "plot": (".pdf", ".svg", ".png"),
    "table": (".csv", ".md", ".tex"),
}


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class TextOutput:
    """Where a result that has no plot goes.

    Args:
        json: Print one JSON object, and nothing else, on standard output.
        report: Also write a self-contained HTML report.
        table: Also write the main table, as .csv, .md or .tex.
        verbose: Print every warning and note, and not only the five that matter most.
    """

    json: Annotated[bool, Parameter(negative="")] = False
    report: Path | None = None
    table: Path | None = None
    verbose: bool = False

    def __post_init__(self) -> None:
        # Checked before the work starts, which may take long.
        for flag, path in self.files.items():
            check_suffix(path, _SUFFIXES[flag], f"--{flag}")
            check_target(path)

    @property
    def files(self) -> dict[str, Path]:
        """The files asked for, by flag."""
        return {flag: path for flag in _SUFFIXES if (path := getattr(self, flag, None))}


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output(TextOutput):
    """Where a result goes.

    Args:
        plot: Also write the main plot, as .pdf, .svg or .png.
    """

    plot: Path | None = None


DEFAULT_TEXT_OUTPUT = TextOutput()
DEFAULT_OUTPUT = Output()


def check_outputs(given: Mapping[str, Any]) -> None:
    """Refuse a command line that sends two things to one file, before the work starts."""
    output = given.get("output")
    files = output.files.values() if isinstance(output, TextOutput) else ()
    check_distinct([*files, *map(given.get, _OWN_FILES)])


def show(result: "Result[Any]", output: TextOutput) -> None:
    """Write the files asked for, then print the result."""
    from rlgauge.views import terminal

    written = output.files.values()
    for path in written:
        check_target(path, result._inputs)
    for path in written:
        result.save(path)
    if output.json:
        print(result.to_json())
    else:
        terminal.print_document(result._document, result.diagnostics, verbose=output.verbose)
    for path in written:
        terminal.print_message("wrote", str(path))
