"""The manual's links lead somewhere, and its generated pages are current."""

import re
import runpy

import pytest
from manual.pages import PAGES, ROOT


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_references_are_current(need):
    need("gymnasium")
    for name, page in runpy.run_path(str(ROOT / "docs/make_reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page(), "run: make docs"


def test_the_readme_has_the_verdicts_of_the_findings():
    readme, findings = (
        PAGES[name].read_text(encoding="utf-8") for name in ("README.md", "findings.md")
    )
    verdicts = " ".join(findings[findings.index("- **") : findings.index("![")].split())
    assert "progress" in verdicts and verdicts in " ".join(readme.split())


def test_the_three_guides_stay_short():
    guides = (PAGES[f"{reader}.md"] for reader in ("researcher", "reviewer", "analyst"))
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in guides) < 5000
