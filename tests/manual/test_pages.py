"""Each page's shell and Python blocks run in order, and print what the page says they print."""

import pytest
from manual.pages import PAGES, SLOW_PAGES, blocks, parse

WITH_SCRIPTS = [page for page in PAGES if any(block.is_script for block in blocks(page))]


@pytest.mark.parametrize("page", [page for page in WITH_SCRIPTS if page not in SLOW_PAGES])
def test_page(page, run_page):
    assert "Traceback" not in run_page(page)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("```sh\nls nowhere | cat\necho on\n```", "nowhere"),
        ("<!-- not run -->\n```python\n1 / 0\n```", "ZeroDivisionError"),
        ("- Listed:\n\n  ~~~python\n  1 / 0\n  ~~~", "ZeroDivisionError"),
        ("```python\nraise SystemExit\n```\n```sh\ntrue\n```", r"\(0, 0\) == \(0, 2\)"),
        ("```sh\necho 2\n```\n```sh\necho 1\n```\n\n```text\n2\n```", "page.md:4 prints"),
    ],
)
def test_a_broken_example_fails(text, words, run_blocks):
    with pytest.raises(AssertionError, match=words):
        run_blocks(parse("page.md", text))
