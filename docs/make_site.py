"""Build the manual as a site with search, and the field's report in it. `make site` runs it.

A link to a page, heading or picture that does not exist fails the build.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

import rlgauge

ROOT = Path(__file__).parents[1]
REPORT = "progress.html"
SETTINGS = {
    "project": "rlgauge",
    "release": rlgauge.__version__,
    "extensions": ["myst_parser"],
    "myst_heading_anchors": 4,
    "html_theme": "furo",
    "html_show_copyright": False,
    "html_extra_path": [REPORT],
}


def assemble(source):
    """The README is the first page, and its links give the order of the others."""
    shutil.copytree(ROOT / "docs", source / "docs", ignore=shutil.ignore_patterns("*.py*"))
    for name in ("CHANGELOG.md", "CITATION.cff", "LICENSE"):
        shutil.copy(ROOT / name, source)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = dict.fromkeys(re.findall(r"\]\(([\w/-]+)\.md\)", readme.partition("## Manual")[2]))
    contents = "\n".join(["```{toctree}", ":hidden:", "", "report", *pages, "```"])
    (source / "index.md").write_text(f"{readme}\n{contents}\n", encoding="utf-8")
    link = f'<a href="{REPORT}">Open the report</a> on how fast the field improves.'
    (source / "report.md").write_text(f"# The field's report\n\n{link}\n", encoding="utf-8")
    for page in source.glob("docs/*.md"):
        text = page.read_text(encoding="utf-8")
        page.write_text(text.replace("../README.md", "../index.md"), encoding="utf-8")
    rlgauge.progress().save(source / REPORT)
    (source / "conf.py").write_text("".join(f"{k} = {v!r}\n" for k, v in SETTINGS.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        assemble(source)
        options = ["--quiet", "--fail-on-warning", "--doctree-dir", f"{scratch}/trees"]
        sys.exit(build_main([*options, str(source), str(ROOT / "out/site")]))
