"""Results and progress in a terminal."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from rlgauge.model.diagnostics import Diagnostic, Severity
from rlgauge.model.groups import grouped
from rlgauge.model.options import option, spelling
from rlgauge.model.text import printable
from rlgauge.views.document import Document, Table

_UNLIMITED_WIDTH = 10_000
_MOST_LINES = 5


def _text(content: str, style: str = "") -> Text:
    # `Text` is never read as markup, so brackets in a name stay brackets.
    return Text(printable(content), style=style)


def _rich_table(table: Table) -> RichTable:
    rich_table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0))
    for column, numeric in zip(table.columns, table.numeric, strict=True):
        # Folding, never cutting: an ellipsis would hide digits.
        rich_table.add_column(
            _text(column + " "), justify="right" if numeric else "left", overflow="fold"
        )
    for row in table.cells:
        rich_table.add_row(*(_text(cell.text + " ") for cell in row))
    return rich_table


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Rich would exit with status 1, even from within a library call.
        raise BrokenPipeError


def _console(file: "io.TextIOBase | None" = None, *, stderr: bool = False) -> Console:
    is_terminal = file is None and (sys.stderr if stderr else sys.stdout).isatty()
    # In a pipe each row stays on one line, for grep.
    width = None if is_terminal else _UNLIMITED_WIDTH
    return _Console(file=file or (sys.stderr if stderr else sys.stdout), width=width)  # type: ignore[arg-type]


def _print(console: Console, document: Document) -> None:
    for table in document.tables:
        if table.detail:
            continue
        table, shared = table.fitted(console.width)
        console.print(_text(table.title, "bold"))
        if shared:
            console.print(_text("; ".join(shared)))
        console.print(_rich_table(table))
        if table.caption:
            console.print(_text(table.caption, "dim"))
        console.print()
    for sentence in document.sentences:
        console.print(_text(sentence))


def _lines(diagnostics: Sequence[Diagnostic], verbose: bool) -> list[tuple[str, str]]:
    """The kind and text of each line: all, or the worst few that could change the answer."""
    shown, hidden = list(diagnostics), 0
    if not verbose:
        weighty = [item for item in diagnostics if item.severity > Severity.NOTE]
        shown = [alike[0] for alike in grouped(weighty, attrgetter("code")).values()]
        if len(shown) < len(weighty) or len(shown) > _MOST_LINES:
            shown = shown[: _MOST_LINES - 1]
        hidden = len(weighty) - len(shown)
    lines = [("warning" if d.severity >= Severity.WARNING else "note", str(d)) for d in shown]
    if hidden:
        everything = option("verbose") if spelling().as_flags else "`.warnings` and `.notes`"
        lines.append(("note", f"{hidden} more; see {everything}."))
    return lines


def print_document(
    document: Document, diagnostics: Sequence[Diagnostic] = (), *, verbose: bool = False
) -> None:
    """Write the answer and notes to standard output, and warnings to standard error."""
    console = _console()
    _print(console, document)
    for kind, text in _lines(diagnostics, verbose):
        if kind == "warning":
            print_message(kind, text)
        else:
            console.print(_text(f"{kind}: {text}", "dim"))


def to_text(document: Document, diagnostics: Sequence[Diagnostic]) -> str:
    """What the command would print, warnings included, as plain text."""
    buffer = io.StringIO()
    _print(_console(buffer), document)
    buffer.writelines(f"{kind}: {printable(text)}\n" for kind, text in _lines(diagnostics, False))
    return buffer.getvalue().rstrip()


def print_message(kind: str, message: str) -> None:
    """Write `kind: message` to standard error."""
    colour = {"error": "bold red", "warning": "yellow"}.get(kind, "")
    _console(stderr=True).print(_text(f"{kind}: ", colour) + _text(message))


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`, which moves a bar on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=_console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
