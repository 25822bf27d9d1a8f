"""Write findings.md and its picture from the record. `make docs` runs it."""

import textwrap
from pathlib import Path

import rlgauge
from rlgauge.views.tables import to_markdown

HERE = Path(__file__).parent
INTRODUCTION = """\
# Findings

Generated from the record by `make docs`, and kept true by a test. `rlgauge progress` writes the
whole report; [trend.md](trend.md) gives the method."""
PICTURE = "![The pace of each benchmark, and its records over time](images/progress.png)"


def markdown(block):
    """A paragraph, an item with a subject, or a table with its caption."""
    if hasattr(block, "rows"):
        return f"{to_markdown(block)}\n{markdown(block.caption)}".strip()
    if isinstance(block, str):
        return textwrap.fill(block, 100, break_on_hyphens=False)
    text = f"- **{block.subject}.** {block.text}"
    return textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False)


def findings(result):
    """The page, from the result of `rlgauge.progress()`."""
    page = result._content
    repeated = next(tab for tab in page.tabs if tab.name == "paper").sections[0]
    parts = [INTRODUCTION, *map(markdown, (*page.verdicts, page.verdict_key)), PICTURE]
    for section in (*page.tabs[0].sections, repeated):
        parts += [f"## {section.title}", *map(markdown, section.blocks)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    study = rlgauge.progress()
    (HERE / "findings.md").write_text(findings(study), encoding="utf-8")
    study.save(HERE / "images" / "progress.png")
