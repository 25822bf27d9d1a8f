"""A results section as files: LaTeX with its figures, tables and references, and a page."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from markupsafe import Markup

from rlgauge.model.version import VERSION
from rlgauge.views.document import Plot, Table
from rlgauge.views.html import templates
from rlgauge.views.latex import latex_text, printed_width, to_latex
from rlgauge.views.plots import render_each, svg_element
from rlgauge.views.tables import to_captioned_markdown, to_csv
from rlgauge.views.venues import Venue
from rlgauge.views.writeup.section import Ref, Section, Sentence, pieces_of, references

# What a page holds in the smallest type that a table should have.
_PAGE_ROWS, _PAGE_CHARACTERS = 62, 122
_COLUMN_CHARACTERS, _TALL_INCHES, _TALL_ROWS = 56, 4.5, 30
_MINUS = re.compile(r"(?<= )-(?=\d)")

_OPENING = rf"""% Written by rlgauge {VERSION}. Edit it freely: a second run keeps your text.
% In your paper, load graphicx and booktabs, \input this file, and add references.bib.
% Compiled by itself, it shows a preview.
\expandafter\ifx\csname @nodocument\endcsname\relax\else
  \def\next{{\input{{preview}}}}\expandafter\next\fi
\providecommand{{\CurrentFilePath}}{{}}\providecommand{{\citep}}{{\cite}}
\edef\resultsfolder{{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}}
"""
_PREVIEW = r"""%% The section on a page like the venue's. Run pdflatex, bibtex, pdflatex, pdflatex.
\documentclass[10pt%s]{article}
\usepackage[letterpaper,textwidth=%gin,textheight=9in,columnsep=0.25in]{geometry}
\usepackage[T1]{fontenc}
\usepackage{times,graphicx,booktabs}
\usepackage[round]{natbib}
\raggedbottom\setcounter{topnumber}{3}\setcounter{totalnumber}{5}\renewcommand{\bottomfraction}{0.6}
\renewcommand{\topfraction}{0.9}\renewcommand{\dbltopfraction}{0.9}
\renewcommand{\textfraction}{0.1}
\begin{document}
\input{results}
\bibliographystyle{plainnat}
\bibliography{references}
\end{document}
"""


def section_files(
    section: Section,
    venue: Venue,
    warnings: Sequence[str],
    notes: Sequence[str],
    provenance: Mapping[str, object],
    progress: Callable[[int, int], None],
) -> dict[str, bytes]:
    """Every file by its name in the folder. `progress` counts the analysis, then figures."""
    files, svgs = {}, dict[str, Markup]()
    steps = 1 + sum(isinstance(item, Plot) for item in section.floats.values())
    texts = {
        "results.tex": _results_tex(section),
        "preview.tex": _PREVIEW % (",twocolumn" * venue.two_columns, venue.width_inches),
        "references.bib": "\n".join(map(_bibtex, section.cited)),
    }
    for name, item in section.floats.items():
        if isinstance(item, Plot):
            progress(1 + len(svgs), steps)
            # A browser may lack the font, and a wider one would overlap.
            outlined = replace(item, rc={**item.rc, "svg.fonttype": "path"})
            files[f"figures/{name}.pdf"], svg = render_each(outlined, ("pdf", "svg"))
            svgs[name] = Markup(svg_element(svg))
        else:
            texts[f"tables/{name}.tex"] = _table_floats(item, f"tab:{section.label}-{name}")
            texts[f"tables/{name}.csv"] = to_csv(item)
            texts[f"tables/{name}.md"] = to_captioned_markdown(item)
    texts["results.html"] = (
        templates()
        .get_template("writeup.html")
        .render(
            title=section.title,
            section=section,
            svgs=svgs,
            latex_of=lambda sentence: _sentence(section, sentence),
            warnings=warnings,
            notes=notes,
            provenance=json.dumps(provenance, indent=2),
        )
    )
    return {**{name: text.encode() for name, text in texts.items()}, **files}


def _results_tex(section: Section) -> str:
    lines = [
        _OPENING,
        rf"\section{{{latex_text(section.title)}}}",
        rf"\label{{sec:{section.label}}}",
    ]
    lines.append(r"\begingroup\sloppy % names cannot be hyphenated, and columns are narrow")
    lines.append(r"\suppressfloats[t]")
    for paragraph in section.paragraphs:
        lines += ["", rf"\paragraph{{{latex_text(paragraph.heading)}.}}"]
        lines += [*(_sentence(section, sentence) for sentence in paragraph.sentences), ""]
        lines += (
            _figure_float(item, name, f"fig:{section.label}-{name}")
            if isinstance(item, Plot)
            else rf"\input{{\resultsfolder tables/{name}}}"
            for name, item in paragraph.floats.items()
        )
    return "\n".join([*lines, "\\endgroup\n"])


def _sentence(section: Section, sentence: Sentence) -> str:
    parts = []
    for piece in pieces_of(sentence):
        if isinstance(piece, str):
            # Escaping drops the spaces at a text's ends.
            parts.append(" " * piece.startswith(" ") + latex_text(_MINUS.sub("−", piece)))
            parts.append(" " * (piece.endswith(" ") and not piece.isspace()))
        elif isinstance(piece, Ref):
            kind = "Figure" if isinstance(section.floats[piece.name], Plot) else "Table"
            parts.append(rf"{kind}~\ref{{{kind[:3].lower()}:{section.label}-{piece.name}}}")
        else:
            parts.append(rf"~\citep{{{','.join(piece.keys)}}}")
    return "".join(parts)


def _float(kind: str, wide: bool, tall: bool, lines: Sequence[str]) -> str:
    name = kind + "*" * wide
    body = (rf"\begin{{{name}}}[{'p' if tall else 'tbp'}]", r"\centering", *lines)
    return "\n".join((*body, rf"\end{{{name}}}"))


def _figure_float(plot: Plot, name: str, label: str) -> str:
    columns = min(plot.columns, len(plot.panels))
    inches = columns * plot.panel_inches[0]
    tall = math.ceil(len(plot.panels) / columns) * plot.panel_inches[1] > _TALL_INCHES
    # At its own size its type matches the paper's; it only shrinks where it must.
    size = rf"width=\ifdim\linewidth<{inches:.2f}in\linewidth\else{inches:.2f}in\fi"
    size += r",height=0.88\textheight,keepaspectratio" * tall
    lines = (
        rf"\includegraphics[{size}]{{\resultsfolder figures/{name}.pdf}}",
        rf"\caption{{{latex_text(f'{plot.title}. {plot.caption}')}}}",
        rf"\label{{{label}}}",
    )
    return _float("figure", inches > 4, tall, lines)


def _table_floats(table: Table, label: str) -> str:
    """A float for each page that the table needs; parts that fit one page stand in one."""
    blocks = _column_blocks(table) if label.endswith("-by-task") else [table]
    parts = [part for block in blocks for part in _row_blocks(block)]
    together = max(_PAGE_ROWS // (len(parts[0].rows) + 3), 1)
    floats = []
    for start in range(0, len(parts), together):
        shown = parts[start : start + together]
        caption = (
            rf"\caption{{{latex_text(table.title)}, continued from Table~\ref{{{label}}}.}}"
            if start
            else rf"\caption{{{latex_text(table.full_caption)}}}\label{{{label}}}"
        )
        tabulars = (to_latex(part).partition("\n")[2].rstrip() for part in shown)
        lines = (caption, r"\medskip", "\n\\par\\medskip\n".join(tabulars))
        tall = sum(len(part.rows) for part in shown) > _TALL_ROWS
        floats.append(_float("table", printed_width(table) > _COLUMN_CHARACTERS, tall, lines))
    return "\n".join(floats) + "\n"


def _column_blocks(table: Table) -> list[Table]:
    """A table too wide to read, as several that each repeat the columns that name a row."""
    columns, cells = range(len(table.columns)), table.cells
    names = 1 + (table.columns[1] in ("Algorithm", "Score"))
    size = math.ceil((len(columns) - names) / math.ceil(printed_width(table) / _PAGE_CHARACTERS))
    kept = ([*columns[:names], *columns[at : at + size]] for at in columns[names::size])
    return [
        replace(
            table,
            columns=[table.columns[index] for index in block],
            rows=[[row[index] for index in block] for row in cells],
        )
        for block in kept
    ]


def _row_blocks(table: Table) -> list[Table]:
    count = len(table.rows)
    size = math.ceil(count / math.ceil(count / _PAGE_ROWS))
    return [
        replace(table, rows=table.rows[at : at + size], footer=table.footer * (at + size >= count))
        for at in range(0, count, size)
    ]


def _bibtex(key: str) -> str:
    paper = references()[key]
    fields = (name for name in paper if name not in ("kind", "short", "suites"))
    body = "".join(f"  {name} = {{{paper[name]}}},\n" for name in fields)
    return f"@{paper['kind']}{{{key},\n{body}}}\n"
