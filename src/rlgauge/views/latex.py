"""Text and tables as LaTeX that needs no package. Users' names stay text."""

import re
from bisect import bisect
from functools import cache, partial
from typing import Any

from rlgauge.views.document import Cell, Table, one_line

_SIZES = ("normalsize", "footnotesize", "scriptsize")
# About what fits an article's page in the first two.
_CHARACTERS, _ROWS = (66, 100), (24, 42)
_SPREAD_WIDTH = 0.6
_WITHOUT_PACKAGES = r"\providecommand{\resizebox}[3]{#3}" + "".join(
    rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")
)
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
# A long name would stick out of its column, so a line may end within it.
_LONG_NAME, _BREAK = re.compile(r"\S{25,}"), "\u200b"
_BREAKS = re.compile(r"(?<=[_/=,+])(?=.{3})|(?<=[^\W_]{16})(?=[^\W_]{3})")
# What pylatexenc leaves for LaTeX to misread, or sets in a font that is often only a bitmap.
_OWN = {
    _BREAK: r"\allowbreak{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\`{}",
    "×": r"\ensuremath{\times}",
    "µ": r"\ensuremath{\mu}",
    "–": "--",
}
# Letters of the T1 encoding, which LaTeX knows without being told to use it.
_T1_ONLY = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų"
_WITHOUT_FONTS = re.compile("[ -~¡-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žΑ-ΡΣ-Ωα-ωϵϕ–—‘’“”…←↑→↓∂∇∑−∞≈≠≤≥∼]")


@cache
def _encoder() -> Any:
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    return UnicodeToLatexEncoder(replacement_latex_protection="braces-after-macro")


@cache
def _character(character: str) -> str:
    if not (character in _OWN or _WITHOUT_FONTS.match(character)):
        # XeLaTeX and LuaLaTeX set it as typed; pdfLaTeX would stop.
        return rf"{{\ifdefined\Umathcode {character}\else U+{ord(character):04X}\fi}}"
    latex = _OWN.get(character) or str(_encoder().unicode_to_latex(character))
    return rf"{{\fontencoding{{T1}}\selectfont{latex}}}" if character in _T1_ONLY else latex


def latex_text(text: str) -> str:
    """Text that LaTeX sets as it reads. A letter that pdfLaTeX lacks becomes its code point."""
    text = _LONG_NAME.sub(lambda name: _BREAKS.sub(_BREAK, name[0]), one_line(text))
    pieces = re.split("(?<=-)(?=-)", text)  # two hyphens would make a dash
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _cell(cell: Cell, split: bool, small: str) -> str:
    """With `split`, the estimate and its spread each get a column, so that the digits line up."""
    main, spread = cell.parts if split else (cell.text, "")
    if cell.value is not None or cell.interval:
        main, spread = (re.sub(r"(?<!\w)-(?=\d)", "−", part) for part in (main, spread))
    main = rf"\textbf{{{latex_text(main)}}}" if cell.bold else latex_text(main)
    spread = spread and rf"{{\{small} {latex_text(spread.replace('± ', '±'))}}}"
    return f"{main} & {spread}" if split else main


def printed_width(table: Table) -> int:
    """Its width in characters of its main type; spreads are set smaller."""
    cells = [[cell.parts for cell in row] for row in table.cells]
    widths = (
        max(len(name), *(len(main) + _SPREAD_WIDTH * len(spread) for main, spread in column))
        for name, *column in zip(table.columns, *cells, strict=True)
        if column
    )
    return round(sum(widths)) + 2 * len(table.columns)


def to_latex(table: Table) -> str:
    """A `tabular`, set smaller to fit. It uses graphicx and booktabs where they are loaded."""
    for index in reversed(range(1, len(table.columns))):
        if table.rows and not any(row[index].text for row in table.cells):
            table = table.without(index)
    table, shared = table.fitted(table.characters - printed_width(table) + _CHARACTERS[1] - 12)
    cells = table.cells
    splits = [any(row[index].parts[1] for row in cells) for index in range(len(table.columns))]
    kinds = list(zip(table.columns, table.numeric, splits, strict=True))
    alignment = "".join(
        r"r@{\,}l" if split else "r" if numeric else "l" for _, numeric, split in kinds
    )
    header = (
        rf"\multicolumn{{2}}{{c}}{{{latex_text(name)}}}" if split else latex_text(name)
        for name, _, split in kinds
    )
    width = printed_width(table)
    steps = max(bisect(_CHARACTERS, width), bisect(_ROWS, len(cells)))
    smaller = rf"\{_SIZES[steps]}" * bool(steps)
    smaller += r"\setlength{\tabcolsep}{3pt}" * (width > 1.2 * _CHARACTERS[0] + 20 * (steps > 1))
    field = partial(_cell, small=r"fontsize{6}{7}\selectfont" if steps else "scriptsize")
    body = [" & ".join(map(field, row, splits)) + r" \\" for row in cells]
    if table.footer:
        body.insert(-table.footer, r"\midrule")
    above = (
        rf"\multicolumn{{{len(splits) + sum(splits)}}}{{l}}{{{latex_text('; '.join(shared))}}} \\"
    )
    lines = (
        rf"% \caption{{{latex_text(table.full_caption)}}}",
        f"{{\\noindent{smaller}{_WITHOUT_PACKAGES}{_SHRINK}{{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *([above] if shared else []),
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}}",
    )
    return "\n".join(lines) + "\n"
