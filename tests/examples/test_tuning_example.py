"""The tutorial's test runs this example; see tests/manual."""

import runpy
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "tuning.py"


def test_tiny_runs_do_not_pass_for_those_of_the_full_size(need, tmp_path, monkeypatch, capsys):
    need("stable_baselines3")
    example = runpy.run_path(str(EXAMPLE))
    (tmp_path / "plan.txt").write_text(repr(example["TINY"]))
    monkeypatch.setattr("sys.argv", [str(EXAMPLE), str(tmp_path)])
    with pytest.raises(SystemExit):
        example["main"]()
    assert "holds runs of another size" in capsys.readouterr().err
