"""The pages that train or play, in a file of their own so that another worker can take them."""

import json
import re
from pathlib import Path

import pytest
from manual.pages import PAGES, SLOW_PAGES


def results(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))["results"]


def check_tutorial(printed, cli):
    rows = results("out/ledger.json")
    spent = {row["algorithm"]: (row["final_samples"], row["trial_samples"]) for row in rows}
    # DQN finishes its last round of 256 steps. Each trial is decided at its first evaluation.
    assert spent == {"ppo": (2 * 400, 0), "dqn": (2 * 512, 0), "dqn-tuned": (2 * 200, 2 * 100)}
    (tuned,) = results("out/tuning.json")
    assert (tuned["against"], tuned["runs"], tuned["cost_ratio"]) == ("dqn", 2, 1.5)
    assert printed.count("The search cost 200 frames") == 2  # by the script, and by the page


def check_training(printed, cli):
    # A trial that raises is reported and the search goes on, so the exit status cannot tell.
    rows = cli("ledger", "runs", "--task", "Pendulum-v1", "--json").json["results"]
    runs = {row["algorithm"]: (row["final_runs"], row["trials"]) for row in rows}
    assert runs == {"sac": (1, 0), "sac-tuned": (2, 2)}


def check_evaluation(printed, cli):
    for folder, frames in (("seed0", [5e5, 1e6]), ("other", [1e6, 2e6])):
        (curve,) = cli("inspect", folder, "--json").json["results"]
        assert [curve["first"][0], curve["last"][0]] == frames


def check_atari_results(printed, cli):
    headings = re.compile(r"^\|.*\n\| --- .*", re.M)
    shown = headings.findall(PAGES["atari-results.md"].read_text(encoding="utf-8"))
    assert (len(shown), headings.findall(printed)) == (2, shown)


CHECKS = {
    "tutorial.md": check_tutorial,
    "training.md": check_training,
    "evaluation.md": check_evaluation,
    "atari-results.md": check_atari_results,
}


@pytest.mark.parametrize("page", SLOW_PAGES)
def test_page(page, run_page, cli):
    CHECKS[page](run_page(page), cli)
