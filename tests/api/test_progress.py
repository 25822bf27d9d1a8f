import json
import re
import runpy
from pathlib import Path

import pytest

import rlgauge
from rlgauge.analysis.progress.scale import pareto_fronts
from rlgauge.api.record import open_record
from rlgauge.views.progress.answer import verdicts, with_additions

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def result():
    return rlgauge.progress()


@pytest.fixture(scope="module")
def whole(result):
    return json.loads(result.to_json())


def test_the_findings_are_those_of_the_record(result):
    expected = runpy.run_path(str(DOCS / "make_findings.py"))["findings"](result)
    assert (DOCS / "findings.md").read_text(encoding="utf-8") == expected, "run make docs"


def test_its_rows_are_those_of_trend(whole):
    rows = [row for row in whole["results"] if row["edition"] == "2020"]
    assert len(rows) == 78
    alone = rlgauge.trend(edition=2020, task="Hopper").results
    assert [row for row in rows if row["task"] == "Hopper"] == [
        {"edition": "2020", **row} for row in alone
    ]
    assert len({row["benchmark"] for row in whole["results"]}) == 5


@pytest.mark.parametrize(
    ("what", "printed", "within"),
    [
        ("Frames used", 7, 0.5),
        ("First run: hours", 38.6 * 24, 1.2),  # the paper's 38.6 "hours" are days
        ("Largest run", 47.6, 0.1),
        ("Ape-X", 217, 0.5),
        ("R2D2", 356, 0.5),
        ("MuZero", 1900, 0.5),
        ("Best score at 200M", 23, 0.5),
        ("Best score, any", 12, 0.5),
        ("Share of progress", 0.5, 0.05),
        ("DQN level: continuous fit to 2019-11-18", 10.7, 0.05),  # an independent calculation
        ("C51 level: continuous fit to 2019-11-18", 25.9, 0.05),
    ],
)
def test_the_papers_other_figures_are_recomputed(whole, what, printed, within):
    (row,) = [row for row in whole["paper"] if row["what"].startswith(what)]
    assert row["record"] == pytest.approx(printed, abs=within)


def test_hindsight_runs_the_papers_doubling_time_on_from_the_2020_record(whole):
    (row,) = [r for r in whole["hindsight"] if (r["task"], r["score"]) == ("walker-walk", 400)]
    year, month, day = map(int, row["date"].split("-"))
    months = (year - 2020) * 12 + (month - 8) + (day - 10) / 30.4
    assert row["gain_at_paper_pace"] == pytest.approx(2 ** (months / 4.5), rel=0.02)
    assert row["samples_2020"] == pytest.approx(46_000, rel=0.02)  # DrQ
    assert row["gain"] == pytest.approx(row["samples_2020"] / row["samples"])


def test_medians_over_26_games_have_a_pareto_front_of_their_own():
    fronts = pareto_fronts(open_record().edition(2020))
    assert {run.entry.name for run in fronts[2018][-2:]} == {"Ape-X", "R2D2"}
    assert fronts[2019][-1].entry.name == "MuZero"
    small, *full = fronts[2020]
    assert (small.entry.name, small.entry.benchmark) == ("SPR", "atari-100k")
    assert {run.entry.benchmark for run in full} == {"atari-57"}
    assert min(run.score for run in full) < small.score
    assert [run.score for run in full] == sorted({run.score for run in full})


def test_each_verdict_has_at_most_three_numbers_and_is_that_of_trend(result):
    for sentence in result.answer[:-1]:
        assert len(re.findall(r"\d[\d.,]*", sentence.partition(". ")[2])) <= 3, sentence
    (gym,) = [row for row in result.benchmarks if row["benchmark"] == "gym-mujoco"]
    lower, higher = rlgauge.trend(benchmark="gym-mujoco", fit="ranks", reps=100).benchmarks
    assert lower.items() <= gym.items() and higher in result.higher_levels
    said = f"every {gym['doubling_months']:.0f} months ({gym['low']:.0f} to {gym['high']:.0f})"
    assert any(text.startswith("Gym MuJoCo") and said in text for text in result.answer)
    until = rlgauge.trend(benchmark="gym-mujoco", fit="ranks", until="2020-08-10", reps=100)
    assert gym["months_to_2020"] == pytest.approx(until.benchmarks[0]["doubling_months"])


def test_the_answer_follows_the_record_and_not_a_script(result, tmp_path):
    from rlgauge.analysis.progress.study import study_progress

    tasks = ("walker-walk", "cheetah-run", "ball_in_cup-catch", "finger-spin")
    with (tmp_path / "leaps.toml").open("w") as file:
        for month in range(1, 13):
            crossings = (
                f'{{ task = "{task}", score = 800, frames = {1e4 / month} }}' for task in tasks
            )
            file.write(
                f'[[result]]\nname = "Leap {month}"\nbenchmark = "dmc-states"\n'
                f"date = 2026-{month:02}-01\ncrossings = [{', '.join(crossings)}]\n"
            )
    study = study_progress(open_record(tmp_path / "leaps.toml"), 100, 0)
    assert "Control Suite (states). No progress can be shown" in " ".join(result.answer)
    assert "Control Suite (states). Clear progress" in " ".join(map(str, verdicts(study)))
    assert with_additions(study)[0].startswith("Your results move the doubling time")


def test_a_report_that_is_no_web_page_is_refused_before_any_work(cli, tmp_path):
    assert "End the name in .html" in cli("progress", "--out", tmp_path / "field.pdf").error
    assert list(tmp_path.iterdir()) == []
