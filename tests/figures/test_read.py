import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure


def test_measure_takes_the_page_of_a_pdf(cli, digitize, tmp_path):
    with PdfPages(tmp_path / "paper.pdf") as pages:
        for top in (4000, 2000):
            figure = Figure(figsize=(5, 3.6), layout="constrained")
            axes = figure.subplots()
            axes.plot([0, 2e5, 6e5, 1e6], [0, 0.1 * top, 0.7 * top, top])
            axes.set(title="Hopper", xlabel="Frames", ylabel="Return")
            pages.savefig(figure)
    command = ("measure", tmp_path / "paper.pdf", "--score", 1400, "--json")
    assert "--page" in cli(*command).error
    (second,) = cli(*command, "--page", 2).json["results"]
    assert second["samples"] == pytest.approx(6e5, rel=1e-3)


def test_the_table_keeps_names_as_text_and_repeats_the_doubts(cli, digitize, drawn, tmp_path):
    def edit(axes):
        axes.legend(["+ PER", "=slow"], loc="upper left")
        axes.set_xlabel("Episodes")

    (doubt,) = digitize(drawn(edit), out=tmp_path / "curves.csv").warnings
    assert "\nHopper,'+ PER," in (tmp_path / "curves.csv").read_text()
    read = cli("inspect", tmp_path / "curves.csv", "--json").json
    assert [row["algorithm"] for row in read["results"]] == ["+ PER", "=slow"]
    assert f"Hopper: {doubt.partition(': ')[2]}." in read["warnings"]
