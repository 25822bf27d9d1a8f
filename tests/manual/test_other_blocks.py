"""Every block that is no script is put to use as well. One that nothing here claims fails."""

import doctest
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from manual import stand_ins
from manual.pages import INSTALLS, ROOT, Block, all_blocks, all_spans, blocks, parse

import rlgauge
from rlgauge.catalog.published_scores import read_paper


def run_by_ci(line):
    """Whether a line of CI's scripts is this command, give or take variables set before it."""
    scripts = [(ROOT / ".ci" / name).read_text() for name in ("run", "check-install")]
    lines = re.findall(r"^\s*(?:\w+=\S+ )*((?:make|pip) .*)", "\n".join(scripts), re.M)
    return shlex.split(line, comments=True) in map(shlex.split, lines)


def shell(block, code, output=None):
    return Block(block.page, block.line, "sh", code, output)


def script_with(words, page):
    return next(block for block in blocks(page) if block.is_script and words in block.code)


def check_installs(block, run):
    assert [line for line in block.code.splitlines() if not run_by_ci(line)] == []


def check_docstring(block, run):
    names = {name: getattr(rlgauge, name) for name in rlgauge.__all__ if f"{name}(" in block.code}
    examples = doctest.DocTestParser().get_doctest(block.code, names, str(block), None, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried > 0) == (0, "Example:" in block.code)


def check_recipe(block, run):
    Path("recipe.toml").write_text(block.code)
    stand_ins.paper(Path("paper.pdf"))
    run([shell(block, "rlgauge digitize recipe.toml --out curves.csv")])
    assert "\nWalker2d,DrQ," in Path("curves.csv").read_text()


def check_entry_point(block, run):
    """Install the page's reader as the block declares it."""
    ((group, entries),) = tomllib.loads(block.code)["project"]["entry-points"].items()
    ((name, module),) = entries.items()
    Path("site/lab-1.dist-info").mkdir(parents=True)
    Path("site/lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    Path("site/lab-1.dist-info/entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
    Path(f"site/{module}.py").write_text(script_with("def claims", block.page).code)
    Path("run.lab").write_text("0 1\n1000 5\n")
    run([shell(block, "PYTHONPATH=site rlgauge inspect run.lab --out table.csv")])
    assert rlgauge.read("table.csv").to_frame()["score"].to_list() == [1, 5]


def check_published_scores(block, run):
    Path("paper.toml").write_text(block.code)
    read = [list(column.scores) for column in read_paper(Path("paper.toml"))]
    assert read == [list(result["scores"]) for result in tomllib.loads(block.code)["result"]]


def check_native_table(block, run):
    Path("table.csv").write_text(block.code)
    scores = [float(row.split(",")[-1]) for row in block.code.split()[1:]]
    assert rlgauge.read("table.csv").to_frame()["score"].to_list() == scores


def check_refusal(block, run):
    study = script_with("cat > study.toml", block.page).code.partition("\nEND\n")[0]
    misspelt = study.replace("date =", "dat =", 1)
    code = f"{misspelt}\nEND\n! rlgauge catalog check study.toml"
    run([shell(block, code, output=block.code.removesuffix("...\n"))])


def check_diagram(block, run):
    packages = re.findall(r"(?:-> |: )([a-z]+)", block.code)
    assert [name for name in packages if not (ROOT / "src/rlgauge" / name).is_dir()] == []


# A block's language, a pattern that its text has, and its check.
CHECKS = [
    ("toml", r"(?m)^figure = ", check_recipe),
    ("toml", r"entry-points", check_entry_point),
    ("toml", r"(?m)^paper = ", check_published_scores),
    ("text", r"^algorithm,task,seed,", check_native_table),
    ("text", r"^error: study\.toml", check_refusal),
    ("text", r"--> Curves -->", check_diagram),
]


def check_of(block):
    if block.installs:
        return check_installs
    if (block.page, block.language) == ("api.md", "text"):
        return check_docstring
    for language, pattern, check in CHECKS:
        if block.language == language and re.search(pattern, block.code):
            return check
    raise LookupError(f"nothing checks the block at {block}. Output goes straight after its code.")


@pytest.mark.parametrize("block", [block for block in all_blocks() if not block.is_script], ids=str)
def test_block(block, run_blocks, need_modules_of):
    need_modules_of("".join(re.findall(r"(?m)^ *(?:>>>|\.\.\.) .*\n", block.code)))
    check_of(block)(block, run_blocks)


@pytest.mark.parametrize("text", ["```bash\nls\n```", "```\nls\n```", "```text\n1\n```", "    ls"])
def test_a_block_of_another_kind_is_refused(text):
    with pytest.raises(LookupError):
        check_of(*parse("page.md", text))


def test_installs_within_sentences_are_run_by_ci_and_targets_exist():
    lines = sorted(filter(INSTALLS.match, all_spans()))
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)
    known = {f"make {target}" for target in targets}
    assert [line for line in lines if line not in known and not run_by_ci(line)] == []
