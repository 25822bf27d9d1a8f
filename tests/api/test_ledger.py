import shutil

from storage.test_meter_log import STORED, write


def test_the_stored_folder_by_hand(cli):
    answer = cli("ledger", STORED, "--json").json
    assert answer["results"] == [
        {
            **{"algorithm": "toy", "task": "corridor", "unit": "frames"},
            **{"final_runs": 1, "final_samples": 30, "trials": 1, "trial_samples": 30},
            **{"failed_runs": 1, "failed_samples": 10, "total_samples": 70, "cost_ratio": 70 / 30},
            "evaluation_samples": 28,
        }
    ]
    assert [run["role"] for run in answer["runs"]] == ["trial", "failed", "final"]
    assert "with 1 trial and 1 failed run it took 70, 2.33 times" in cli("ledger", STORED).out


def test_a_killed_run_is_failed_and_gives_no_ratio(cli, tmp_path):
    write(tmp_path, "x", [(1, 10, 1)], end=False)
    answer = cli("ledger", tmp_path, "--json").json
    (row,) = answer["results"]
    assert (row["failed_samples"], row["final_samples"], row["cost_ratio"]) == (10, 0, None)
    assert "was killed" in answer["warnings"][0]


def test_folders_are_searched_and_each_file_counts_once(cli, tmp_path):
    for name, seed in (("one", "0"), ("two", "1")):
        (tmp_path / name).mkdir()
        write(tmp_path / name, name, [(1, 10, 1)], seed=seed, task="Hopper-v4")
    write(tmp_path, "b", [(1, 7, 1)], algorithm="b")
    flags = ("--task", "hopper", "--json")
    (row,) = cli("ledger", tmp_path, tmp_path / "one", *flags).json["results"]
    assert (row["task"], row["final_runs"], row["total_samples"]) == ("Hopper", 2, 20)
    shutil.copytree(tmp_path / "one", tmp_path / "backup")
    assert "count twice" in cli("ledger", tmp_path).error


def test_reports_keep_names_as_text(cli, tmp_path):
    write(tmp_path, "x", [(1, 10, 1)], algorithm="<b>$x_{")
    outcome = cli("ledger", tmp_path, "--report", tmp_path / "r.html")
    assert outcome.status == 0
    assert "<b>$" not in (tmp_path / "r.html").read_text()


def test_bad_input(cli, tmp_path):
    assert "no such file or folder" in cli("ledger", tmp_path / "none").error
    assert "no meter has written" in cli("ledger", tmp_path).error
    assert "Did you mean 'toy'" in cli("ledger", STORED, "--algorithm", "toi").error
    write(tmp_path, "x", [])
    assert "no run has taken a step" in cli("ledger", tmp_path).error
    write(tmp_path, "x", [(1, 10, 1)])
    write(tmp_path, "y", [(1, 10, 1)], trial="0", environment={"unit": "steps as logged"})
    assert "counts steps as logged" in cli("ledger", tmp_path).error
