"""The examples within a sentence run too: those of the pages, and of every `--help`."""

import inspect
import re
import runpy
import shlex
from pathlib import Path

import pytest
from manual.pages import ROOT, Block, all_blocks, all_spans, spans
from manual.stand_ins import IN_SENTENCES

import rlgauge
from rlgauge.cli.main import build_app

APP = build_app()
COMMANDS = {
    **{f"rlgauge {name}": APP[name] for name in APP if not name.startswith("-")},
    **dict(runpy.run_path(str(ROOT / "docs/make_reference.py"))["commands"]()),
}
IN_HELP = {name: spans(inspect.cleandoc(app.help)) for name, app in COMMANDS.items()}
IN_BLOCKS = {line for block in all_blocks() if block.is_script for line in block.code.splitlines()}
# A command's bare name is no example, and a line that a block holds too is run with its page.
SPANS = sorted(all_spans().union(*IN_HELP.values()) - {*COMMANDS, *IN_BLOCKS})


def matching(pattern):
    return [span for span in SPANS if re.match(pattern, span)]


@pytest.fixture
def player(need, monkeypatch):
    """Somebody at the keyboard, who marks a start after one frame and leaves."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame = need("pygame")

    def press():
        for key in (pygame.K_RETURN, pygame.K_ESCAPE):
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))

    monkeypatch.setattr(pygame.display, "flip", press)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_of_each_help_is_found(name):
    assert any(name in span for span in IN_HELP[name])


@pytest.mark.parametrize("line", matching("rlgauge "))
def test_command(line, prepare, cli, request):
    if "starts record" in line and "--agent" not in line:
        request.getfixturevalue("player")
    if "--from data" in line:
        assert cli(*prepare("catalog fetch drq-2020 --out data").split()).status == 0
    done = cli(*shlex.split(prepare(line, IN_SENTENCES))[1:])
    assert (done.status, bool(done.out)) == (0, True), done.err
    written = re.findall(r"--(?:out|plot|table|report) (\S+)", line)
    assert [name for name in written if not Path(name).exists()] == []


@pytest.mark.parametrize("line", matching(r".*[(|;&] ?rlgauge "))
def test_command_within_shell_code(line, run_blocks):
    # The shell drops the exit status of a substitution, so a fault shows only as a message.
    assert "error" not in run_blocks([Block("a sentence", 1, "sh", line)])


@pytest.mark.parametrize("code", matching(r"rlgauge\.\w+\("))
def test_python(code, prepare):
    value = eval(prepare(code, IN_SENTENCES), {"rlgauge": rlgauge})
    saved = re.search(r'\.save\("(.*?)"', code)
    assert Path(saved[1]).exists() if saved else value is not None


def test_the_scripts_behind_measured_figures_exist():
    scripts = [span.split()[1] for span in matching(r"python \S+\.py")]
    assert [script for script in scripts if not (ROOT / script).is_file()] == []
