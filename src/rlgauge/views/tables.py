"""Tables as CSV, Markdown and LaTeX. Names from users' files stay text in each."""

import csv
import io
import math
import re
from collections.abc import Callable

from rlgauge.model.text import printable, spreadsheet_text
from rlgauge.views.document import Cell, Table

# About what fits across an article, in its normal type and in that of footnotes.
_LINE_CHARACTERS, _FOOTNOTE_CHARACTERS = 66, 88
_SHRINK = (
    r"\providecommand{\resizebox}[3]{#3}"
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
)
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "−": "$-$",
    "–": "--",
    # The default font encoding lacks these.
    **{character: f"U+{ord(character):04X}" for character in "«»ÐÞðþ"},
    **{
        letter: f"$\\{name}$"
        for letter, name in zip(
            "αβγδεηθλμπρστφω",
            "alpha beta gamma delta epsilon eta theta lambda mu pi rho sigma tau phi omega".split(),  # noqa: SIM905
            strict=True,
        )
    },
}


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def to_csv(table: Table) -> str:
    """Unrounded numbers, for further work."""

    def field(cell: Cell) -> str:
        if cell.value is None or not math.isfinite(cell.value):
            return spreadsheet_text(printable(cell.text))
        # A bound keeps its sign, or it would pass for an estimate.
        sign = cell.text[0] if cell.text.startswith(("<", ">", "≤", "≥")) else ""
        return f"{sign}{cell.value:.12g}"

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(spreadsheet_text(printable(column)) for column in table.columns)
    writer.writerows(map(field, row) for row in table.cells)
    return buffer.getvalue()


def to_markdown(table: Table) -> str:
    """A pipe table."""

    def line(texts: list[str]) -> str:
        escaped = (re.sub(r"([\\|`*_<\[\]$&~])", r"\\\1", _one_line(text)) for text in texts)
        return f"| {' | '.join(escaped)} |\n"

    rule = "|" + "".join("---:|" if numeric else "---|" for numeric in table.numeric) + "\n"
    body = "".join(line([cell.text for cell in row]) for row in table.cells)
    return line(list(table.columns)) + rule + body


def latex_text(text: str) -> str:
    """Text that pdfLaTeX sets as it reads. A letter that it lacks becomes its code point."""
    return "".join(
        _LATEX.get(character, character if ord(character) < 0x100 else f"U+{ord(character):04X}")
        for character in _one_line(text)
    )


def to_latex(table: Table) -> str:
    """A `tabular` that needs no package. It is set smaller to fit, and with graphicx exactly."""

    def line(texts: list[str]) -> str:
        return " & ".join(map(latex_text, texts)) + " \\\\\n"

    for index in reversed(range(1, len(table.columns))):
        if table.rows and not any(row[index].text for row in table.cells):
            table = table.without(index)
    table, shared = table.fitted(_FOOTNOTE_CHARACTERS)
    above = f"\\multicolumn{{{len(table.columns)}}}{{l}}{{{latex_text('; '.join(shared))}}} \\\\\n"
    alignment = "".join("r" if numeric else "l" for numeric in table.numeric)
    characters = table.characters
    size = "footnotesize" if characters < _FOOTNOTE_CHARACTERS else "scriptsize"
    smaller = f"\\{size}\\setlength{{\\tabcolsep}}{{3pt}}" if characters > _LINE_CHARACTERS else ""
    return (
        f"% {_one_line(f'{table.title}. {table.caption}')}\n{{{smaller}{_SHRINK}{{%\n"
        f"\\begin{{tabular}}{{{alignment}}}\n{above * bool(shared)}"
        f"\\hline\n{line(list(table.columns))}\\hline\n"
        + "".join(line([cell.text for cell in row]) for row in table.cells)
        + "\\hline\n\\end{tabular}}}\n"
    )


TABLE_FORMATS: dict[str, Callable[[Table], str]] = {
    "csv": to_csv,
    "md": to_markdown,
    "tex": to_latex,
}
