"""Self-contained HTML: no request ever leaves the page."""

import base64
import json
from collections.abc import Mapping, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rlgauge.model.text import printable
from rlgauge.views.document import Document, Table
from rlgauge.views.latex import latex_text, to_latex
from rlgauge.views.plots import render, svg_element
from rlgauge.views.tables import to_captioned_markdown, to_csv


def _csv_url(table: Table) -> str:
    # The byte-order mark tells Excel that the file is UTF-8.
    return "data:text/csv;base64," + base64.b64encode(to_csv(table).encode("utf-8-sig")).decode()


@cache
def templates() -> Environment:
    """The Jinja environment. Everything is escaped unless a filter here marks it safe."""
    environment = Environment(
        loader=PackageLoader("rlgauge.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        svg=lambda plot: Markup(svg_element(render(plot, "svg"))),
        csv_url=_csv_url,
        latex_table=to_latex,
        latex=latex_text,
        markdown_table=to_captioned_markdown,
    )
    return environment


def to_page(
    document: Document,
    notes: Sequence[str],
    warnings: Sequence[str],
    provenance: Mapping[str, object],
) -> str:
    """A whole report."""
    return (
        templates()
        .get_template("report.html")
        .render(
            title=document.title,
            document=document,
            notes=notes,
            warnings=warnings,
            provenance=json.dumps(provenance, indent=2),
        )
    )


def to_fragment(document: Document, notes: Sequence[str], warnings: Sequence[str]) -> str:
    """Tables and sentences for a notebook, which brings its own style."""
    template = templates().get_template("notebook.html")
    return template.render(document=document, notes=notes, warnings=warnings)
