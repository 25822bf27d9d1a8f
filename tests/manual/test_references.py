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
