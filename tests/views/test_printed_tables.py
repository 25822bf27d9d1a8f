import csv
import io
import subprocess

from rlgauge.views.document import Cell, Table, even_numbers
from rlgauge.views.latex import latex_text, to_latex
from rlgauge.views.tables import TABLE_FORMATS, to_csv

TABLE = Table(
    "Final scores",
    ["Task", "=1+1", "95% interval"],
    [
        ["walk", Cell("-8 ± 2", -8.25, interval=(-10, -6.5), bold=True), ""],
        ["run", Cell("not reached"), Cell("3 or more", interval=(3, None))],
        ["Mean", Cell("≥ 5", 5), ""],
    ],
    "Over 5 seeds.",
    footer=1,
)


def test_a_csv_has_the_ends_of_every_interval_as_numbers():
    assert list(csv.reader(io.StringIO(to_csv(TABLE)))) == [
        ["Task", "'=1+1", "'=1+1 low", "'=1+1 high", "95% interval low", "95% interval high"],
        ["walk", "-8.25", "-10", "-6.5", "", ""],
        ["run", "not reached", "", "", "3", ""],
        ["Mean", "≥5", "", "", "", ""],
    ]


def test_the_best_is_bold_and_its_spread_is_not():
    markdown, latex = TABLE_FORMATS["md"](TABLE), to_latex(TABLE)
    assert "| walk | **-8** ± 2 |" in markdown
    assert markdown.endswith("|\n\nFinal scores. Over 5 seeds.\n")
    assert r"walk & \textbf{\ensuremath{-}8} & {\scriptsize \ensuremath{\pm}2} &" in latex
    assert "\\midrule\nMean" in latex


def test_even_numbers_share_their_decimals():
    for values, texts in (
        ([1234.5, 7.26], ["1,234", "7"]),
        ([99.5, 7.26, -0.01], ["99.5", "7.3", "0.0"]),
        ([0.5, 0.0312], ["0.500", "0.031"]),
    ):
        assert list(map(even_numbers([*values, None]), values)) == texts


def test_pdflatex_sets_names_as_typed_and_stops_at_no_character(need, tmp_path):
    names = ["Ω-Net", "=1+1", "x--y", "[a]|*<b>", "Łódź"]
    every = " ".join(map(chr, [*range(0x21, 0x420), *range(0x2010, 0x2270), 0x65E5]))
    body = "\n\n".join([*map(latex_text, names), to_latex(TABLE), latex_text(every)])
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", encoding="utf-8"
    )
    command = [need(program="pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="latin-1")
    assert [line for line in done.stdout.splitlines() if line.startswith("!")] == []
    assert latex_text("Ω-Net a_b%c&$") == r"\ensuremath{\Omega}-Net a\_b\%c\&\$"
    assert latex_text("x--y") == "x-{}-y"
