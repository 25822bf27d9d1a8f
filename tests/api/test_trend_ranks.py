import datetime

import numpy as np
import polars as pl
import pytest

import rlgauge

CHEETAH = {"task": "HalfCheetah", "score": 6000, "reps": 100}


def table(bits, first_year=2012, months_apart=6):
    dates = [
        datetime.date(first_year, 1, 1) + datetime.timedelta(round(30.4375 * months_apart * index))
        for index in range(len(bits))
    ]
    names = [f"a{index}" for index in range(len(bits))]
    return pl.DataFrame({"algorithm": names, "date": dates, "samples": np.exp2(bits)})


def ranks(*source, **options):
    (row,) = rlgauge.trend(*source, fit="ranks", **{"reps": 100, **options}).results
    return row


def test_a_steady_halving_is_found_and_its_record_is_said_to_stand():
    bits = 25 - np.arange(9) / 2
    bits[-1] += 1
    result = rlgauge.trend(table(bits), reps=100)
    row = result.results[-1]
    assert row["doubling_months"] == pytest.approx(12, rel=0.01)
    assert (row["verdict"], row["points"], row["record_algorithm"]) == ("progress", 9, "a7")
    assert row["chance_p"] == 2 * row["one_sided_p"]
    assert "halved every 12.0 months" in repr(result)
    assert "stood since July 2015, through 1 later paper" in repr(result)


def test_records_by_chance_leave_every_interval_open():
    bits = np.log2([785, 1445, 755, 1212, 884, 556, 801, 517, 1004, 458, 468, 2745, 963]) + 10
    result = rlgauge.trend(table(bits, months_apart=4))
    assert [row["high"] for row in result.results] == [None] * 4
    assert result.results[0]["flat_share"] < 0.025  # so it is the test that opened it
    assert "no progress can be shown" in repr(result)


def test_a_halt_gives_two_periods_in_place_of_one_pace():
    noise = np.random.default_rng(0).normal(0, 0.2, 24)
    result = rlgauge.trend(table(30 - np.minimum(np.arange(24), 13) + noise, 2014), fit="ranks")
    (row,) = result.results
    assert row["change_p"] < 0.001
    assert row["months_to_2020"] == pytest.approx(6, rel=0.05)
    assert "The pace changed after August 2020" in repr(result)


def test_too_few_papers_give_the_description_and_the_reason():
    text = repr(rlgauge.trend(table([23, 22, 21]), fit="ranks", forecast=12))
    assert "it needs 5 papers with a number or a bound, and has 3" in text
    assert "The all-sota line, through the best result so far at each of 3 papers" in text
    assert "There is no forecast: it has fewer than 5 papers" in text


def test_a_benchmarks_papers_count_once_however_many_tasks_they_report():
    one = table(25 - np.arange(9) / 3 + np.random.default_rng(0).normal(size=9))
    both = pl.concat([one.with_columns(task=pl.lit(name)) for name in "xy"])
    (whole,), alone = rlgauge.trend(both, fit="ranks", reps=100).benchmarks, ranks(one)
    for key in ("doubling_months", "low", "high", "chance_p", "points"):
        assert whole[key] == pytest.approx(alone[key])


def test_since_equals_deleting_the_earlier_rows():
    whole = table(25 - np.arange(12) / 2 + np.random.default_rng(0).normal(size=12))
    cut, edited = rlgauge.trend(whole, since="2013-06"), rlgauge.trend(whole[3:])
    assert [row | {"since": None} for row in cut.results] == edited.results
    assert "Among results from 2013-06-01 on" in repr(cut)


def test_a_modified_environment_is_marked_and_the_record_is_also_given_without_it():
    result = rlgauge.trend(until="2020-01-01", **CHEETAH)
    row = result.results[-1]
    assert (row["record_algorithm"], row["record_modified"]) == ("POPLIN", True)
    assert (row["unmodified_algorithm"], row["unmodified_record"]) == ("MBPO", 31_700)
    assert "(POPLIN, June 2019, modified environment)" in repr(result)
    assert "Without modified environments it is 31.7k (MBPO, June 2019)" in repr(result)


def test_comparable_keeps_to_the_reference_protocol():
    assert ranks(comparable=True, **CHEETAH)["record_algorithm"] == "STEVE"  # the last on v1
    assert "BBF" in ranks(score="DQN")["records"]
    assert "BBF" not in ranks(score="DQN", comparable=True)["records"]  # sticky actions


def test_an_estimate_lies_within_its_own_bounds():
    for row in rlgauge.trend(benchmark="dmc-pixels", task="cheetah-run", reps=100).results:
        if row["bound_low"] and row["doubling_months"]:
            assert row["bound_low"] <= row["doubling_months"] <= (row["bound_high"] or np.inf)


def test_the_forecast_is_the_standing_record_with_a_limit_and_its_back_test():
    year, two = (rlgauge.trend(forecast=months, since="2021", **CHEETAH) for months in (12, 24))
    (near,), (far,) = year.forecasts, two.forecasts
    assert (near["record"], near["record_date"]) == (30_200, "2019-06-20")
    assert 0 < far["low"] < near["low"] < near["record"]
    assert near["held"] >= 0.9 and near["origins"] >= 15
    assert f"the limit held for {near['held']:.0%} of records" in repr(year)


def test_a_forecast_from_an_earlier_date_knows_nothing_later(tmp_path):
    (tmp_path / "leap.toml").write_text(
        '[[result]]\nname = "Leap"\nbenchmark = "gym-mujoco"\ndate = 2022-02-01\n'
        'crossings = [{ task = "HalfCheetah", score = 6000, frames = "1k" }]\n'
    )
    asked = {"forecast": 12, "until": "2021-12-31", **CHEETAH}
    assert (
        rlgauge.trend(study=tmp_path / "leap.toml", **asked).forecasts
        == rlgauge.trend(**asked).forecasts
    )


def test_a_table_that_moves_faster_than_the_record_widens_the_limit():
    (row,) = rlgauge.trend(table(60 - 3.0 * np.arange(12)), forecast=9, reps=100).forecasts
    assert row["low"] == pytest.approx(row["record"] / 2**6)
