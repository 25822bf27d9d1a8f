import csv
import datetime
import math
from dataclasses import replace

import numpy as np
import pytest

from rlgauge.catalog.checks import agrees, check_entry, rereadings
from rlgauge.catalog.record import load_record
from rlgauge.catalog.upstream import checksums, matching
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.errors import InputError
from rlgauge.suites.suites import BENCHMARKS

HIGHER_LEVELS_SET = datetime.date(2026, 5, 13)
APPENDIX_B = {
    "atari-57": """DQN, Double DQN, A3C, Dueling DQN, Prioritized DDQN, Prioritized Dueling DQN,
        C51, Rainbow, IMPALA, QR-DQN, Noisy DQN, Noisy Dueling DQN, Ape-X, Meta-gradient, IQN,
        Reactor 500M, R2D2, C51-IDS, LASER, FQF, MuZero, MuZero Reanalyze, Agent57, UNREAL""",
    "atari-100k": "SimPLe, Data-efficient Rainbow, OTRainbow, Efficient DQN+DrQ, MPR",
    "gym-mujoco": """TRPO, DDPG, Q-Prop, Tuned DDPG, Soft Q-learning, ACKTR, PPO, CAPG, TD3v1,
        TD3v2, MVE, STEVE, SAC, RERPI, TDL, MBPO, POPLIN, SLACv1, SLACv2, DSPG, TD3+CrossRenorm,
        SAC-NF, Regularized CEM, DAC, SUNRISE""",
    "dmc-pixels": """D4PG, SAC, MPO, PlaNet, SLACv1, SLACv2, SAC+AE, Dreamer, CURL, DrQ, RAD,
        SUNRISE, Dreaming""",
}
EXCLUDED = """PGQ, FRODO, C-trace, ACER, UNREAL, InfoBot, RBF policies, ESAC, EPG,
    Accelerated Markov gradient descent, MCTS as regularized policy optimization"""


@pytest.fixture(scope="module")
def record():
    return load_record()


def one(record, name, benchmark):
    (entry,) = record.find(name, benchmark)
    return entry


@pytest.mark.parametrize("benchmark", APPENDIX_B)
def test_the_2020_edition_is_appendix_b(record, benchmark):
    edition = record.edition(2020)
    used = {*edition.trends.get(benchmark, ()), *edition.headlines.get(benchmark, ())}
    assert used == {one(record, name, benchmark) for name in APPENDIX_B[benchmark].split(",")}
    assert max(entry.date for entry in used) <= edition.until


def test_what_the_study_excluded_has_its_reason(record):
    for name in EXCLUDED.split(","):
        assert all(entry.excluded.startswith("Dorner (2021), B.") for entry in record.find(name))


def test_the_current_edition_adds_only_later_atari_results(record):
    then, now = (record.edition(name).trends["atari-57"] for name in ("2020", None))
    assert len(then) == 13
    assert tuple(entry for entry in now if entry.date <= datetime.date(2020, 8, 10)) == then
    assert len(now) > len(then)


def test_the_standard_levels_are_the_baselines_peaks(record):
    for level in BENCHMARKS["atari-57"].levels["median"]:
        baseline = one(record, level.name, "atari-57")
        assert baseline.peak("median") == level.score
        assert baseline.curves()[0].score.max() == pytest.approx(level.score, abs=0.02)


def test_rainbow_meets_its_papers_claims_and_answers_at_any_level(record):
    rainbow = one(record, "rainbow", "atari-57")
    assert round(rainbow.crossing("median", 44.23).samples / 1e6) == 7
    assert round(rainbow.crossing("median", 137.33).samples / 1e6) == 44
    assert 6.6e6 < rainbow.crossing("median", 100).samples < 17.2e6
    assert rainbow.crossing("median", 250).status is Status.NOT_REACHED
    readings = [crossing.samples for _, crossing in rainbow.crossings("median", 104.45)]
    assert sorted(readings[:3]) == pytest.approx([12.7e6, 13.8e6, 17.2e6], rel=0.005)


def test_td3s_peaks_are_those_of_its_papers_table(record):
    runs = one(record, "TD3", "gym-mujoco").readings[1]
    table = {"HalfCheetah": 9636.95, "Hopper": 3564.07, "Walker2d": 4682.82, "Ant": 4372.44}
    assert {task: runs.peak(task) for task in table} == pytest.approx(table, abs=0.5)


def test_drqs_runs_count_frames_and_give_its_published_scores(record):
    runs = one(record, "DrQ", "dmc-pixels").readings[1]
    crossing = runs.crossing("walker-walk", 400)
    assert crossing.low < crossing.samples == pytest.approx(46_000, rel=0.01)
    assert crossing.high > crossing.samples
    spin = runs.summary.curves["finger-spin"]
    assert np.interp(100_000, spin.x, spin.score) == pytest.approx(901, rel=0.02)


def test_headlines_recomputed_from_final_scores_match_the_summaries(record):
    pairs = [
        (headline.score, reading.peak("median"))
        for entry in record.entries
        for headline in entry.headlines
        for reading in entry.readings
        if reading.spec.at and "per-run" in headline.source
    ]
    assert len(pairs) >= 12
    assert all(stated == pytest.approx(computed, abs=0.06) for stated, computed in pairs)


def test_a_bound_is_not_a_number(record):
    mpo = one(record, "MPO", "dmc-pixels").crossing("walker-walk", 600)
    assert (mpo.status, mpo.samples, mpo.low, mpo.high) == (Status.CANNOT_TELL, None, 1e6, 1e7)


def test_no_result_reaches_a_level_untrained(record):
    # An untrained Ant scores nearly 1,000, and some logs number that evaluation 1.
    for entry in record.edition().trends["gym-mujoco"]:
        crossing = entry.crossing("Ant", 1000)
        assert crossing is None or (crossing.samples or 1e9) > 10_000, entry.name


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("double dqn", ["atari-57/ddqn"]),
        ("TD3", ["gym-mujoco/td3"]),
        ("td3-tianshou", ["gym-mujoco/td3-tianshou"]),
        ("dmc-pixels/drq", ["dmc-pixels/drq"]),
        ("DrQ v2", ["dmc-pixels/drq-v2"]),
        ("SAC AE", ["dmc-pixels/sac-ae"]),
        ("redq", ["dmc-states/redq-sr-sac", "gym-mujoco/redq"]),
    ],
)
def test_a_plain_name_means_one_entry_a_benchmark(record, name, ids):
    assert [entry.id for entry in record.find(name)] == ids


def test_a_miss_says_what_there_is(record):
    with pytest.raises(InputError, match="Did you mean 'Rainbow'"):
        record.find("rainbo")
    with pytest.raises(InputError, match="TD3 on gym-mujoco, but not on atari-57"):
        record.find("TD3", "atari-57")
    with pytest.raises(InputError, match="Did you mean '2020'"):
        record.edition(2021)


def test_every_entry_is_sourced_and_sound(record):
    for entry in record.entries:
        assert entry.citation and entry.url and entry.date_source and entry.date_evidence, entry.id
        assert [f.text for f in check_entry(entry, record) if f.kind == "fault"] == [], entry.id
        assert record.editions_of(entry) or entry.excluded or entry.missing, entry.id
        assert ("from memory" in entry.date_source) <= ("date" in entry.unverified), entry.id
        for reading in entry.readings:
            assert reading.source or reading.how == "table", entry.id
            for pattern in reading.spec.files:
                assert matching(checksums()[reading.source.name], pattern), entry.id


def test_runs_under_a_restrictive_licence_leave_no_curve_of_a_single_task(record):
    restricted = [
        reading
        for entry in record.entries
        for reading in entry.readings
        if reading.how == "runs" and reading.source.licence not in ("MIT", "Apache-2.0")
    ]
    assert {r.source.licence for r in restricted} == {"CC BY-NC 4.0", "GPL-3.0", "none stated"}
    assert {task for r in restricted for task in r.summary.curves} == {"median", "mean", "iqm"}


def test_a_figure_read_again_agrees_or_the_reading_says_why(record):
    again = [
        (reading, task, stated, crossing)
        for entry in record.entries
        for reading in entry.readings
        for task, stated, crossing in rereadings(reading)
    ]
    assert len(again) > 450
    for reading, task, stated, crossing in again:
        (note,) = [
            c.note for c in reading.spec.crossings if (c.task, c.score) == (task, stated.score)
        ]
        assert agrees(stated, crossing) or "read again" in note, (reading.label, task, stated)


def test_agreement_is_within_the_stated_error():
    def crossing(samples=None, status=Status.REACHED, **rest):
        return Crossing(score=1, status=status, samples=samples, **rest)

    stated, never = crossing(100, low=95, high=105), crossing(None, Status.NOT_REACHED, budget=500)
    assert agrees(stated, crossing(104))
    assert agrees(stated, crossing(200, Status.UPPER_BOUND))
    assert agrees(never, never)
    assert agrees(crossing(None, Status.CANNOT_TELL, low=500, high=900), never)
    assert not agrees(stated, crossing(106))
    assert not agrees(stated, crossing(94))
    assert not agrees(stated, never)
    assert not agrees(never, stated)


@pytest.mark.parametrize(
    ("folder", "benchmark", "column", "mark"),
    [
        ("atari", "atari-57", "in_table3_set", "yes"),
        ("gym", "gym-mujoco", "use", "paper"),
        ("dmc", "dmc-pixels", "in_table5_set", "yes"),
    ],
)
def test_no_reading_of_the_2020_edition_has_moved(record, data, folder, benchmark, column, mark):
    levels, ours = BENCHMARKS[benchmark].levels, []
    with (data / "figures" / "papers" / folder / "readings.csv").open() as file:
        theirs = [
            (
                # SLAC v2 was dated by its figures, until its listing on arXiv was found.
                "2020-02-04" if row["date"] in ("2019-08-27", "2020-02-07") else row["date"],
                row.get("task", "median"),
                float(row["level"]),
                float(row.get("frames", row.get("steps")) or 0),
            )
            for row in csv.DictReader(file)
            if row[column] == mark and "headline" not in row.get("level_name", "")
        ]
    for entry in record.edition(2020).trends[benchmark]:
        # Reactor's own figure was found later, as was regularized CEM's.
        first = replace(
            entry, readings=entry.readings[entry.name in ("Reactor", "Regularized CEM") :]
        )
        ours += [
            (str(entry.date), task, level.score, crossing.samples or 0)
            for task in levels
            for level in levels[task]
            if task in entry.tasks and entry.name != "Dreamer"
            if (crossing := first.crossing(task, level.score))
        ]
    assert sorted(ours) == sorted(theirs)


def test_the_dates_are_the_checked_ones_with_their_grade(record, data):
    with (data / "later" / "dates.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["date"]]
    for row in rows:
        for benchmark in row["benchmark"].split(", "):
            entry = one(record, row["name"], benchmark)
            assert (str(entry.date), entry.date_evidence) == (
                row["date"],
                row["evidence"].split()[-1],
            )
    assert len(rows) == 95


@pytest.mark.parametrize(
    ("name", "benchmark", "task", "score", "frames"),
    [
        ("Regularized CEM", "gym-mujoco", "HalfCheetah", 2000, 5460),
        ("Reactor", "atari-57", "median", 104.45, 35.7e6),
        ("ALM", "gym-mujoco", "Humanoid", 6000, 339e3),
        ("DR.Q", "gym-mujoco", "Ant", 3000, 63e3),
        ("SR-SAC", "dmc-states", "cheetah-run", 800, 260e3),
        ("REDQ", "dmc-states", "cheetah-run", 600, 62e3),
        ("TCRL", "dmc-states", "ball_in_cup-catch", 400, 16.3e3),
        ("FoG", "dmc-states", "walker-walk", 800, 31.3e3),
    ],
)
def test_later_results_match_an_independent_calculation(
    record, name, benchmark, task, score, frames
):
    assert one(record, name, benchmark).crossing(task, score).samples == pytest.approx(
        frames, rel=0.01
    )


@pytest.mark.parametrize(
    ("benchmark", "step"),
    [("atari-57", 50), ("gym-mujoco", 500), ("dmc-pixels", 50), ("dmc-states", 50)],
)
def test_the_higher_levels_follow_their_rule(record, benchmark, step):
    suite = BENCHMARKS[benchmark]
    for task in suite.levels:
        peaks = {}
        for entry in record.edition().trends[benchmark]:
            if task in entry.tasks and entry.date <= HIGHER_LEVELS_SET and entry.peak(task):
                paper = entry.publication, entry.date
                peaks[paper] = max(entry.peak(task), peaks.get(paper, -np.inf))
        reached = sorted(peaks.values())[-max(5, math.ceil(len(peaks) / 3))]
        assert [level.score for level in suite.higher_levels[task]] == [reached // step * step]


def test_drq_is_not_dr_q(record):
    assert {entry.name for entry in record.find("drq")} == {"DrQ"}
    assert {entry.name for entry in record.find("dr.q")} == {"DR.Q"}
    with pytest.raises(InputError, match="but not on gym-mujoco"):
        record.find("DrQ", "gym-mujoco")
    with pytest.raises(InputError, match="could be"):
        record.find("D.R.Q")
