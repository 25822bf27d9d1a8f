"""Each call on the page for rliable's users is run in rliable, and ours beside it."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

PAGE = (Path(__file__).parents[2] / "docs" / "rliable.md").read_text(encoding="utf-8")
DATA, OURS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
ROWS = re.findall(r"(?m)^\| `(.*)` \| `(.*)` \|$", PAGE)
PEER = """
import json, sys
from rliable import library, metrics, plot_utils
np.random.seed(0)
taus, calls = np.array(json.loads(sys.argv[1])), sys.argv[2:]
print(json.dumps([
    callable(getattr(plot_utils, call)) if call.isidentifier() else np.ravel(eval(call)).tolist()
    for call in calls
]))
"""


def test_both_sides_of_each_row(peer_python):
    names = {}
    exec(DATA + OURS, names)
    arguments = [json.dumps(names["taus"].tolist()), *(theirs for theirs, _ in ROWS)]
    answers = json.loads(subprocess.check_output([peer_python, "-c", DATA + PEER, *arguments]))
    assert len(answers) == 15
    for (call, code), theirs in zip(ROWS, answers, strict=True):
        ours = eval(code, names)
        if call.isidentifier():
            assert theirs is True
            assert ours.has_data()
        elif reps := re.search(r"reps=(\d+)\)\[1\]", call):
            # An end's Monte Carlo error is 0.68 / sqrt(replicates) of the width; allow four.
            width = np.ptp(np.reshape(theirs, (2, -1)), axis=0).max()
            error = 0.68 * width * np.sqrt(1 / int(reps[1]) + 1 / 2000)
            assert np.ravel(ours) == pytest.approx(theirs, abs=4 * error), call
        else:
            assert np.ravel(ours) == pytest.approx(theirs, abs=1e-9), call
    pyplot.close("all")
