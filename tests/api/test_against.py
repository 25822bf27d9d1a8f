"""`compare` and `scores` find and read the other side by the same rules."""

import pytest
from made_up import ramps, write_table

import rlgauge
from rlgauge.catalog.record import load_record
from rlgauge.sources.load import is_name

FAST, SLOW = ramps([200], task="Hopper"), ramps([600], task="Hopper", algorithm="slow")
OWN_FLAGS = {"x": "t", "y": "value", "where": "metric=gain", "unit": "frames", "task": "Hopper"}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def own_format(path, crossing):
    rows = [
        f"{t},{metric},{value}"
        for t in range(0, 101, 10)
        for metric, value in (("gain", 1000 * t / crossing), ("loss", 7))
    ]
    path.write_text("\n".join(["t,metric,value", *rows, ""]))
    return path


def test_no_name_in_the_record_looks_like_a_path():
    names = [name for e in load_record().entries for name in (e.name, e.id, *e.aliases)]
    assert [name for name in names if not is_name(name)] == []
    assert not any(map(is_name, ("runs/a", "run*", "a.CSV", "a.tar.gz", "~", "-")))


@pytest.mark.parametrize("name", ["MR.Q", "mr.q", "gym-mujoco/mr-q"])
def test_a_published_name_may_hold_a_dot_or_a_slash(name, tmp_path):
    ours = write_table(tmp_path / "a.csv", FAST)
    assert rlgauge.compare(ours, against=name, score=1000).results[0]["against"] == "MR.Q"


@pytest.mark.parametrize("function", [rlgauge.compare, rlgauge.scores])
@pytest.mark.parametrize("name", ["ppo.large", "SAC/TD3", "folder"])
@pytest.mark.parametrize("selected", [None, "A"])
def test_an_algorithm_in_the_input_comes_first(function, name, selected, tmp_path):
    if name == "folder" and not selected:
        (tmp_path / name).mkdir()
    path = write_table(tmp_path / "a.csv", FAST, ramps([600], task="Hopper", algorithm=name))
    rows = function(path, against=name, algorithm=selected).results
    assert name in {row.get("against", row["algorithm"]) for row in rows}


@pytest.mark.parametrize("function", [rlgauge.compare, rlgauge.scores])
def test_a_misspelt_path_is_not_looked_up(function, tmp_path):
    write_table(tmp_path / "slow.csv", SLOW)
    with pytest.raises(rlgauge.RlgaugeError, match=r"Did you mean 'slow\.csv'"):
        function(write_table(tmp_path / "a.csv", FAST), against="slwo.csv")


def test_a_side_logged_alike_is_read_alike(tmp_path):
    ours, theirs = own_format(tmp_path / "a.csv", 200), own_format(tmp_path / "b.csv", 600)
    result = rlgauge.compare(ours, against=theirs, score=100, x_multiplier=10, **OWN_FLAGS)
    assert [result.results[0][key] for key in ("samples", "against_samples")] == [200, 600]
    assert any("Both sides were read with `unit`, `x_multiplier`" in n for n in result.notes)
    means = [r["value"] for r in rlgauge.scores(ours, against=theirs, **OWN_FLAGS).results]
    assert sorted(set(means)) == pytest.approx([1000 / 6, 500])


def test_a_side_logged_otherwise_takes_neither_columns_nor_conversions(tmp_path):
    ours, theirs = own_format(tmp_path / "a.csv", 200), write_table(tmp_path / "b.csv", SLOW)
    result = rlgauge.compare(ours, against=theirs, score=100, x_multiplier=10, **OWN_FLAGS)
    assert result.results[0]["ratio"] == pytest.approx(3)
    for done in (result, rlgauge.scores(ours, against=theirs, **OWN_FLAGS)):
        assert "option-ignored" in [item.code for item in done.diagnostics]


def test_a_side_that_needs_other_columns_is_told_to_convert(tmp_path):
    (theirs := tmp_path / "b.csv").write_text("a,b,c\n1,2,3\n4,5,6\n")
    with pytest.raises(rlgauge.RlgaugeError, match="rlgauge inspect PATH --out"):
        rlgauge.compare(own_format(tmp_path / "a.csv", 200), against=theirs, **OWN_FLAGS)


def test_our_multiplier_is_never_applied_to_another_counter(tmp_path):
    (ours := tmp_path / "a.csv").write_text("step,return\n0,0\n20,100\n40,200\n")
    theirs = write_table(tmp_path / "b.csv", SLOW)
    options = {"unit": "frames", "x_multiplier": 10, "task": "Hopper", "score": 150}
    with pytest.raises(rlgauge.RlgaugeError, match=r"other side's x is 'frames'.*`against_unit`"):
        rlgauge.compare(ours, against=theirs, **options)
    result = rlgauge.compare(ours, against=theirs, against_unit="frames", **options)
    assert result.results[0]["ratio"] == pytest.approx(3)


def test_each_pdf_has_its_own_page(tmp_path, need):
    need("pypdfium2")
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    for name, crossings in (("a", (300, 200)), ("b", (600, 900))):
        with PdfPages(tmp_path / f"{name}.pdf") as pages:
            for crossing in crossings:
                ax = (figure := Figure()).subplots()
                x = range(0, 1001, 50)
                ax.plot(x, [100 * at / crossing for at in x], label=name)
                ax.set(xlabel="Frames", ylabel="Score", title="Hopper")
                ax.legend()
                pages.savefig(figure)
    with pytest.raises(rlgauge.RlgaugeError, match="Choose one with `against_page`"):
        rlgauge.compare("a.pdf", against="b.pdf", page=2, score=100)
    both = rlgauge.compare("a.pdf", against="b.pdf", page=2, against_page=1, score=100)
    assert both.results[0]["ratio"] == pytest.approx(3, rel=0.01)
    only = rlgauge.compare(
        write_table(tmp_path / "a.csv", FAST), against="b.pdf", page=2, score=100
    )
    assert only.results[0]["ratio"] == pytest.approx(4.5, rel=0.01)
