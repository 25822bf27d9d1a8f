import datetime

import pytest

from rlgauge.model.errors import InputError
from rlgauge.readers.content import read_table
from rlgauge.readers.dated_results import read_histories


@pytest.fixture
def read(tmp_path):
    def call(text):
        (tmp_path / "results.csv").write_text(text, encoding="utf-8")
        return read_histories(read_table(tmp_path / "results.csv"))

    return call


@pytest.mark.parametrize(
    ("cell", "value", "status"),
    [
        ("200M", 2e8, "reached"),
        ("1e6", 1e6, "reached"),
        ('"1,500,000"', 1.5e6, "reached"),
        ("100_000", 1e5, "reached"),
        ("<50k", 5e4, "upper-bound"),
        ("≤ 50k", 5e4, "upper-bound"),
        (">1M", None, "not-reached"),
        ("", None, "not-reached"),
        ("inf", None, "not-reached"),
        ("Not reached", None, "not-reached"),
    ],
)
def test_samples_as_people_type_them(read, cell, value, status):
    (history,), _ = read(f"algorithm,date,samples\na,2018-01-01,5\nb,2019-01-01,{cell}\n")
    assert (history.points[1].value, history.points[1].status) == (value, status)


def test_semicolons_decimal_commas_and_other_headers(read):
    (history,), _ = read("Method;Published;Frames\nb;26.02.2019;1,5M\na;26 Feb 2015;2,25M\n")
    assert [(p.name, p.date, p.value) for p in history.points] == [
        ("a", datetime.date(2015, 2, 26), 2.25e6),
        ("b", datetime.date(2019, 2, 26), 1.5e6),
    ]
    assert history.unit == "frames"


@pytest.mark.parametrize(("other", "month"), [("26.02.2015", 2), ("02/26/2015", 4)])
def test_one_date_settles_the_order_for_its_column(read, other, month):
    (history,), _ = read(f"algorithm,date,samples\na,{other},9\nb,04.02.2016,8\nc,2017-01-02,7\n")
    assert [point.date.month for point in history.points] == [2, month, 1]


def test_a_spreadsheets_date_numbers_units_and_total(read):
    rows = ",,frames\na,42060,9\nb,43525.5,5\nc,2020-07-12,4\nTotal,,18\n"
    (history,), said = read("algorithm,date,samples\n" + rows)
    assert [str(p.date) for p in history.points] == ["2015-02-25", "2019-03-01", "2020-07-12"]
    assert [item.code for item in said] == ["not-data", "date-as-number"]
    with pytest.raises(InputError, match="line 2"):
        read("algorithm,date,samples\n" + rows.replace("frames", "millions"))


def test_bounds_stand_beside_a_status(read):
    rows = "a,2018,,cannot-tell,1M,4M,\nb,2019,,not-reached,,,8M\nc,2020,,no-reading,,,\n"
    (history,), _ = read("algorithm,date,samples,status,low,high,budget\n" + rows)
    a, b, c = history.points
    assert (a.limits, b.budget, c.status) == ((1e6, 4e6), 8e6, None)


def test_tasks_and_scores_are_never_pooled(read):
    rows = "a,2018-01-01,8,Ant,1000\na,2018-01-01,9,ANT,3000\na,2018-01-01,7,Hopper,1000\n"
    histories, warnings = read("algorithm,date,samples,task,score\n" + rows)
    assert [history.label for history in histories] == ["Ant 1000", "Ant 3000", "Hopper 1000"]
    assert warnings == []


def test_vague_dates_and_repeated_rows_are_reported(read):
    (history,), warnings = read("algorithm,date,samples\na,2018-09,8\na,2018-09,6\n")
    assert [point.value for point in history.points] == [6]
    assert "without a day" in warnings[0].text
    assert "only the best of them counts: a" in warnings[1].text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("algorithm,date,samples\na,03/04/2019,5\n", r"line 2: .*ambiguous"),
        ("algorithm,date,samples\na,2019-01-01,5\nb,,5\n", r"line 3: .*no date"),
        ("algorithm,date,samples\na,2019-01-01,5\nb,2020-01-01,0\n", r"line 3: 0 is no number"),
        ("algorithm,date,samples\na,2019-01-01,5\nb,2020-01-01,few\n", r"line 3: 'few'"),
        ("algorithm,date,samples\na,2019-01-01,5\nb,2020-01-01,n/a\n", r"line 3: 'n/a' .*unknown"),
        ("algorithm,date,samples\na,2019-01-01,#DIV/0!\nb,2020-01-01,5\n", r"line 2: '#DIV/0!'"),
        ("algorithm,date,samples\na,26/02/2015,5\nb,02/26/2016,4\nc,03/04/2017,3\n", "ambiguous"),
        ("algorithm,date,samples,in_trend\na,2019-01-01,5,maybe\n", "line 2: unknown value"),
        ("algorithm,date,sampels\na,2019-01-01,5\n", "Did you mean 'sampels'"),
        ("algorithm,date,samples,status\na,2019-01-01,5,not-reached\n", "contradicts"),
        ("algorithm,date,samples,unit\na,2019,5,frames\nb,2020,4,episodes\n", "several units"),
    ],
)
def test_bad_tables_are_refused_with_their_line(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(rows)
