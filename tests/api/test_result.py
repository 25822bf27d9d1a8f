import csv
import io
import re
from xml.etree import ElementTree

import pytest
from made_up import ramps, together, write_table
from matplotlib.figure import Figure

import rlgauge

HOSTILE = '=<script>"x"</script> $a^_$ [red]50%|\x1b[2J'


@pytest.fixture(scope="module", params=["measure", "compare"])
def result(request):
    ours = together(ramps([2e2, 3e2], algorithm=HOSTILE, task="_$\\task$"))
    if request.param == "measure":
        return rlgauge.measure(ours, score=100)
    return rlgauge.compare(ours, against=together(ramps([5e2, 6e2], task="_$\\task$")), score=100)


def saved(result, path):
    result.save(path)
    return path.read_text(encoding="utf-8")


def test_names_stay_text_in_html(result, tmp_path):
    page = saved(result, tmp_path / "report.html")
    for html in (page, result._repr_html_()):
        assert "<script" not in html and "&lt;script&gt;" in html
    assert "<svg" in page and not re.search(r'(src|href)="(?!#|data:)', page)


def test_names_stay_text_in_plots(result, tmp_path):
    texts = set(ElementTree.fromstring(saved(result, tmp_path / "plot.svg")).itertext())
    assert HOSTILE.replace("\x1b", r"\x1b") in texts
    assert "1k" in texts and "1e3" not in texts
    for name, magic in (("plot.pdf", b"%PDF"), ("plot.png", b"\x89PNG")):
        result.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(magic)


def test_names_stay_text_in_tables_and_the_terminal(result, tmp_path):
    row = list(csv.reader(io.StringIO(saved(result, tmp_path / "table.csv"))))[1]
    assert row[0].startswith("'=") and "240" in row
    assert r"\$a\textasciicircum{}\_\$" in saved(result, tmp_path / "table.tex")
    assert r"50%\|" in saved(result, tmp_path / "table.md")
    assert "[red]50%" in str(result) and "\x1b" not in str(result)


def test_plot_draws_on_the_axes_given():
    ax = Figure().add_subplot()
    assert rlgauge.measure(together(ramps([200])), score=100).plot(ax=ax) is ax
    assert [[200, 100]] in [line.get_xydata().round(6).tolist() for line in ax.lines]


def test_a_narrow_terminal_lifts_out_what_all_rows_share(monkeypatch):
    monkeypatch.setattr("rlgauge.views.terminal._UNLIMITED_WIDTH", 44)
    text = str(rlgauge.measure(together(ramps([200])), score=[50, 100]))
    assert "Algorithm: A" in text and "95% interval" in text


def test_frame(result):
    assert result.to_frame()["samples"].to_list() == pytest.approx([240])


def test_outputs_are_checked_and_never_replace_an_input(cli, tmp_path):
    path = write_table(tmp_path / "runs.csv", ramps([200]))
    before = path.read_text()
    assert ".pdf or .svg or .png" in cli("measure", path, "--plot", tmp_path / "a.jpg").error
    assert "one of the inputs" in cli("measure", path, "--score", 1, "--table", path).error
    assert path.read_text() == before


def test_plot_points_to_save_for_a_file(result):
    with pytest.raises(rlgauge.RlgaugeError, match=r"save\('a\.pdf'\)"):
        result.plot("a.pdf")


def test_latex_drops_empty_columns_and_lifts_shared_ones_to_fit(tmp_path):
    sides = [together(ramps([x], algorithm=name * 30)) for x, name in ((200, "a"), (600, "b"))]
    rlgauge.compare(sides[0], against=sides[1], score=100).save(tmp_path / "t.tex")
    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert lines[3].startswith(r"\multicolumn{8}{l}{Algorithm: aaa")
    assert lines[5].startswith("Against & Task") and "interval" not in lines[5]
