"""What reading says: once, briefly, and only of the runs that were asked for."""

import json
from dataclasses import replace

import pytest
from made_up import curve, together
from sample_logs import csv, monitor, put, said

from rlgauge import RlgaugeError, read, scores
from rlgauge.model.diagnostics import warning

LOG = "frames,train_return,eval_return\n10,1,2\n20,2,3\n"


def everything_said(curves):
    return " ".join((*curves.warnings, *curves.notes))


@pytest.fixture
def folder(tmp_path):
    """A clean run of sac on Ant, and a run of ppo on Hopper with every kind of flaw."""
    put(tmp_path / "sac/Ant-v4/seed1/log.csv", "frames,score\n10,1\n20,2\n")
    flawed = tmp_path / "ppo/Hopper-v4/seed1"
    put(flawed / "progress.csv", csv("time/total_timesteps,eval/mean_reward", (5, 1), (9, "nan")))
    put(flawed / "monitor.csv", monitor([(1, 10, 1.0)], env="Hopper-v4"))
    put(flawed / "eval.csv", "frames,score\n10,nan\n")
    put(flawed / "losses.csv", "step,loss\n1,2\n")
    put(flawed / "checkpoints/stdout.log", "hello\n")
    put(flawed / "config.json", '{"seed": ')
    return tmp_path


@pytest.mark.parametrize("options", [{"algorithm": "sac"}, {"task": "Ant"}])
def test_nothing_is_said_of_runs_that_were_not_selected(folder, options):
    whole = everything_said(read(folder))
    for name in ("monitor", "eval.csv", "losses.csv", "stdout.log", "config.json"):
        assert name in whole
    curves = read(folder, **options)
    assert curves.warnings == ()
    assert [note.partition(".")[0] for note in curves.notes] == ["names were taken from the paths"]


def test_all_is_still_said_of_the_selected_run(folder):
    assert read(folder, algorithm="ppo").warnings == read(folder).warnings != ()


def test_selection_never_hides_a_skipped_file(folder):
    put(folder / "ppo/Hopper-v4/seed1/sac_seed2.csv", "frames,score\n1,2,3\n")
    (text,) = read(folder, algorithm="sac", skip_unreadable=True).warnings
    assert text.startswith("Hopper-v4/seed1/sac_seed2.csv, line 2: skipped")


def test_a_source_with_no_selected_curve_keeps_its_warnings_to_itself():
    ours, theirs = (
        replace(
            together([curve([1, 2], algorithm=name)]),
            diagnostics=(warning("odd", f"{name} is odd"),),
        )
        for name in ("ours", "theirs")
    )
    assert read([ours, theirs], algorithm="ours").warnings == ("ours is odd",)


def test_pooled_rows_are_found_in_any_run_and_blamed_on_that_run():
    table = {
        "algorithm": ["plain"] * 6 + ["mixed"] * 6,
        "policy": ["greedy"] * 6 + ["greedy", "sampled"] * 3,
        "frames": [10, 20, 30, 40, 50, 60] * 2,
        "score": list(range(12)),
    }
    assert said(read(table).warnings, "rows that differ in 'policy' were pooled")
    assert read(table, algorithm="plain").warnings == ()


def test_only_tianshous_off_policy_agents_lack_their_warm_up(tmp_path):
    rows = [{"env_step": 10, "rew": 1, "rew_std": 1, "Agent": name} for name in ("PPO", "SAC")]
    path = put(tmp_path / "result.json", json.dumps(rows))
    with pytest.raises(RlgaugeError, match=r"SAC: .* leave their warm-up out.*warmup=0"):
        read(path)
    assert [run.x[0] for run in read(path, warmup=25)] == [10, 35]
    assert read(path, algorithm="PPO").warnings == ()


def test_names_that_were_typed_are_not_said_to_be_from_the_path(tmp_path):
    path = put(tmp_path / "mine.csv", "frames,score\n10,1\n")
    assert read(path, algorithm="a", task="pong").notes == ()


def test_paths_are_as_short_as_tells_the_files_apart(tmp_path):
    for algorithm in ("sac", "td3"):
        for seed in (1, 2):
            put(tmp_path / "runs" / algorithm / f"seed{seed}" / "log.csv", LOG)
    put(tmp_path / "runs/td3/seed2/log.csv", LOG + "30,3,nan\n")
    curves = read(tmp_path / "runs")
    assert curves.warnings[0].startswith("td3/seed2/log.csv: rows left out")
    assert not said(curves.notes, "log.csv")  # what holds for all names none
    assert str(tmp_path) not in everything_said(curves)


def test_nothing_is_said_of_final_scores_that_were_not_selected(tmp_path):
    put(tmp_path / "plain.csv", "game,score\npong,1\n")
    put(tmp_path / "rich.csv", "game,score,max score\npong,1,2\n")
    assert said(scores(tmp_path, reps=100).notes, "max score")
    assert not said(scores(tmp_path, algorithm="plain", reps=100).notes, "max score")
