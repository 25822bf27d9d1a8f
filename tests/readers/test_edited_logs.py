"""Published result files after a pass through an editor or a script."""

import json

import pytest
from sample_logs import csv, points, put

from rlgauge import RlgaugeError, read, scores

MRQ = "-----\nEnv: Gym-Ant-v4\nTimestep\tSeed 0\t\tSeed 1\n0\t\t1\t2\n5000\t\t10\t20\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_mrq_takes_any_line_end(tmp_path, end):
    path = tmp_path / "a.txt"
    path.write_bytes(MRQ.replace("\n", end).encode())
    assert points(read(path)) == [[(0, 1), (5000, 10)], [(0, 2), (5000, 20)]]


def test_mrq_never_gives_a_score_to_the_wrong_seed(tmp_path):
    with pytest.raises(RlgaugeError, match="line 6: has 2 cells where the header has 3"):
        read(put(tmp_path / "a.txt", MRQ + "10000\t\t\t200\n"))
    mended = read(put(tmp_path / "a.txt", MRQ + "10000\t\tnan\t200\n"))
    assert [run[-1] for run in points(mended)] == [(5000, 10), (10000, 200)]


def test_an_added_field_leaves_dopamines_iterations_in_frames(tmp_path):
    rows = [{"Iteration": i, "Value": 5 + i, "Agent": "DQN", "note": "x"} for i in (0, 1)]
    assert points(read(put(tmp_path / "pong.json", json.dumps(rows)))) == [[(1e6, 5), (2e6, 6)]]


def test_an_added_field_leaves_tianshous_means_a_summary_unless_it_names_runs(tmp_path):
    rows = [{"env_step": x, "rew": x, "rew_std": 1, "Agent": "a", "note": "x"} for x in (10, 20)]
    curves = read(put(tmp_path / "a.json", json.dumps(rows)), warmup=0)
    assert curves.to_frame().row(0)[-2:] == (9, 11)  # the band
    seeded = [row | {"seed": seed} for seed in (1, 2) for row in rows]
    assert len(read(put(tmp_path / "a.json", json.dumps(seeded))).curves) == 2


@pytest.mark.parametrize("first", ["// exported", "```json"])
def test_a_line_above_json_is_named_as_the_cause(tmp_path, first):
    with pytest.raises(RlgaugeError, match="is JSON under a line"):
        read(put(tmp_path / "a.json", first + '\n[{"frames": 1, "score": 2}]\n'))


def test_a_whole_last_line_that_is_no_json_is_damage_and_no_cut(tmp_path):
    lines = '{"frames": 0, "score": 1}\n{"frames": 5, "score": 2}\n{"frames": 9, "score": 3,}\n'
    with pytest.raises(RlgaugeError, match=r"line 3.*is damaged"):
        read(put(tmp_path / "log.jsonl", lines))


def test_a_stray_full_stop_makes_no_second_algorithm(tmp_path):
    table = csv("algorithm,frames,score", ("sac", 0, 1), ("sac.", 5, 2), ("sac", 9, 3))
    assert points(read(put(tmp_path / "log.csv", table))) == [[(0, 1), (5, 2), (9, 3)]]


def test_a_row_of_units_under_the_header_of_final_scores(tmp_path):
    rows = (("", "points"), ("Pong", 18), ("Alien", 900), ("Boxing", 50))
    plain, noted = (put(tmp_path / f"{n}/a.csv", csv("game,mine", *rows[n:])) for n in (1, 0))
    assert scores(noted, reps=100).results == scores(plain, reps=100).results
