import sys
from collections import Counter

import pytest
from made_up import ramps, write_table

import rlgauge

OPENED = []
sys.addaudithook(lambda event, about: event == "open" and OPENED and OPENED[0].append(about[0]))


@pytest.fixture
def opened():
    """How often each CSV file has been opened from Python, by its name."""
    OPENED.append([])
    yield lambda: Counter(str(p).rpartition("/")[2] for p in OPENED[0] if str(p).endswith(".csv"))
    OPENED.clear()


@pytest.fixture
def files(tmp_path):
    sides = (
        ramps([at, at + 20], algorithm=name, task="Hopper")
        for name, at in zip("abc", (190, 390, 790), strict=True)
    )
    other = ramps([590, 610], algorithm="a", task="Hopper")
    return write_table(tmp_path / "runs.csv", *sides), write_table(tmp_path / "other.csv", other)


@pytest.mark.parametrize("command", ["compare", "scores"])
def test_each_input_is_read_once(command, files, opened, cli):
    rlgauge.read(files)  # a reading also looks at a file's head, and hashes it
    one_reading = opened()
    assert one_reading.keys() == {"runs.csv", "other.csv"}
    against = ["--against", "b", "--against", files[1]]
    assert cli(command, files[0], "--algorithm", "a", *against).status == 0
    assert opened() == one_reading + one_reading


def test_a_baseline_is_found_though_it_was_not_selected(files):
    rows = rlgauge.compare(
        iter(files[:1]), algorithm="a", against=["c", files[1]], score=50
    ).results
    found = [(row["algorithm"], row["against"], row["ratio"]) for row in rows]
    assert found == [("a", "c", pytest.approx(4, 0.01)), ("a", "a (other)", pytest.approx(3, 0.01))]


def test_a_misspelt_baseline_is_not_sought_in_the_record_alone(files, cli):
    assert (
        "Did you mean 'c'" in cli("compare", files[0], "--algorithm", "a", "--against", "cc").error
    )


def test_nothing_that_goes_out_names_the_users_folder(files, tmp_path):
    result = rlgauge.compare(files[0], algorithm="a", against=files[1], score=50)
    result.save(tmp_path / "report.html")
    for text in (result.to_json(), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert tmp_path.name not in text and "runs.csv" in text
    with pytest.raises(rlgauge.RlgaugeError, match="one of the inputs"):
        result.save(files[1])
