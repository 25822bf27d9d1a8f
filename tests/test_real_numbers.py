"""The estimates that every command gives on the real data. One may move only if it was wrong.

To record a line's present answer: RLGAUGE_RECORD=1 pytest tests/test_real_numbers.py -k WORD
"""

import json
import os
import shlex
from pathlib import Path

import pytest

RECORDED = Path(__file__).with_name("real_numbers.json")
FIRST = "--rule first --reps 100"
# Each command line, with the key of its results that is pinned and any module that it needs.
LINES = {
    "inspect control/drq-2020": "points",
    "inspect logs/sb3": "points",
    f"measure control/drq-2020 --score 400 {FIRST}": "samples",
    f"measure control/td3-2018-06 --x-multiplier 5000 --unit frames {FIRST}": "samples",
    f"measure control/simbav2/results/baseline/crossq.csv.gz --unit frames {FIRST}": "samples",
    f"measure control/mrq --task walker-walk --benchmark dmc-pixels {FIRST}": "samples",
    f"measure atari/dreamerv2/atari-dreamerv2.json.gz --unit frames {FIRST}": "samples",
    f"measure atari/dqn-zoo/median_curves.csv --benchmark atari-57 {FIRST}": "samples",
    "measure control/dreamerv3-2024/scores/dmc_vision-curl.json.gz --aggregate iqm --score 300"
    f" {FIRST}": "samples",
    "measure later/other/dcmpc/myo-dcmpc.csv --y episode_success --repeats runs --score 0.5"
    f" {FIRST}": "samples",
    "compare control/simbav2/results/baseline/crossq.csv.gz --unit frames --against TD3"
    f" --score 3000 {FIRST}": "ratio",
    "compare control/simbav2/results/baseline/crossq.csv.gz --unit frames --score 3000"
    f" --against control/simbav2/results/baseline/redq_utd20.csv.gz {FIRST}": "ratio",
    "compare atari/dreamerv2/atari-dreamerv2.json.gz --unit frames --against Rainbow --score 100"
    f" {FIRST}": "ratio",
    "scores atari/atari100k/iris/IRIS.json --reps 100": "value",
    "scores atari/bbf/RR8_BBF.csv --y GameScoreAverage --subset 26 --reps 100": "value",
    "scores atari/dreamerv2/atari-dreamerv2.json.gz --unit frames --budget none --reps 100": (
        "value"
    ),
    "scores control/dreamerv3-2024/scores/dmc_vision-curl.json.gz --reps 100": "value",
    "scores DQN@Nature --reps 100": "value",
    "trend --benchmark atari-57 --edition 2020 --reps 100": "doubling_months",
    "trend --benchmark gym-mujoco --edition 2020 --reps 100": "doubling_months",
    "trend --benchmark dmc-pixels --edition 2020 --reps 100": "doubling_months",
    "evaluate random --protocol nature-2015 --games breakout --episodes 3 --workers 1": (
        "mean ale_py"
    ),
    "digitize figures/td3_fig5/figure.pdf --out OUT": "points pypdfium2",
}


def summary(rows, key):
    """The count of rows, and the values in rising order, thinned to a dozen or so."""
    values = sorted(row[key] for row in rows if row.get(key) is not None)
    kept = values[:: len(values) // 12 + 1]
    return [len(rows), len(values), *(float(f"{value:.6g}") for value in (sum(values), *kept))]


@pytest.mark.parametrize("line", LINES, ids=lambda line: " ".join(line.split()[:3]))
def test_numbers_stay(line, cli, data, need, tmp_path, monkeypatch):
    key, *modules = LINES[line].split()
    for module in modules:
        need(module)
    monkeypatch.chdir(data)
    words = shlex.split(line.replace("OUT", str(tmp_path / "curves.csv")))
    found = summary(cli(*words, "--json").json["results"], key)
    recorded = json.loads(RECORDED.read_text(encoding="utf-8"))
    if os.environ.get("RLGAUGE_RECORD"):
        lines = (f" {json.dumps(k)}: {v}" for k, v in (recorded | {line: found}).items())
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    else:
        assert found[1] and found == pytest.approx(recorded[line], rel=1e-5)
