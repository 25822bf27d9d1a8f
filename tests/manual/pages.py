"""Find the manual's examples."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SLOW_PAGES = ("tutorial.md", "training.md", "evaluation.md", "atari-results.md")
# These change the environment that the tests run in, so .ci/run executes them itself.
INSTALLS = re.compile(r"(make|pip) ")


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    code: str
    output: str | None = None
    """What the page says that it prints: a `text` block straight after it."""

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def installs(self):
        return self.language == "sh" and all(map(INSTALLS.match, self.code.splitlines()))

    @property
    def is_script(self):
        return self.language in ("sh", "python") and not self.installs


def parse(page, text):
    """The fenced and indented blocks of a text."""
    tokens, found = MarkdownIt().parse(text), []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type not in ("fence", "code_block"):
            continue
        if token.info == "text" and before and before.type == "fence" and found[-1].is_script:
            found[-1] = replace(found[-1], output=(found[-1].output or "") + token.content)
        else:
            found.append(Block(page, token.map[0] + 1, token.info, token.content))
    return found


@cache
def blocks(page):
    return parse(page, PAGES[page].read_text(encoding="utf-8"))


def all_blocks():
    return [block for page in PAGES for block in blocks(page)]


def spans(text):
    """The code within a text's sentences and tables."""
    inner = (child for token in MarkdownIt().parse(text) for child in token.children or ())
    return [child.content for child in inner if child.type == "code_inline"]


def all_spans():
    return {span for path in PAGES.values() for span in spans(path.read_text(encoding="utf-8"))}
