"""`digitize` and `measure` on a figure, with flags, recipes and the stored formats."""

import csv
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import rlgauge
from rlgauge.figures.read import read_figure
from rlgauge.figures.recipe import load_recipe
from rlgauge.figures.table import read_digitized
from rlgauge.model.errors import InputError

STORED = Path(__file__).parents[1] / "storage" / "v1"


def measured(cli, path, score, *flags):
    results = cli("measure", path, "--score", score, "--json", *flags).json["results"]
    return {result["algorithm"]: result for result in results}


def test_the_table_and_the_overlay_are_written(cli, drawn, tmp_path):
    answer = cli("digitize", drawn(), "--out", tmp_path / "curves.csv", "--json").json
    assert [(r["panel"], r["series"], r["unit"]) for r in answer["results"]] == [
        ("Hopper", "fast", "frames"),
        ("Hopper", "slow", "frames"),
    ]
    with (tmp_path / "curves.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header[:4] == ["panel", "series", "x", "y"]
    assert rows[20][:2] == ["Hopper", "fast"]
    assert [float(cell) for cell in rows[20][2:4]] == pytest.approx([1e6, 4000], rel=1e-4)
    overlay = imread(tmp_path / "curves.overlay.png")
    assert (overlay[..., 2] - overlay[..., 0] > 0.5).sum() > 1000  # its frame and ticks are blue


def test_measuring_the_table_keeps_the_unit_and_reading_error(cli, drawn, digitize, tmp_path):
    figure = drawn(suffix="png")
    digitize(figure, out=tmp_path / "curves.csv")
    direct, stored = (measured(cli, path, 2000) for path in (figure, tmp_path / "curves.csv"))
    fast = direct["fast"]
    assert fast["samples"] == pytest.approx(5e5, rel=0.01)
    assert fast["low"] < 5e5 < fast["high"]
    assert (stored["fast"]["unit"], stored["slow"]["status"]) == ("frames", "not-reached")
    for key in ("samples", "low", "high"):
        assert stored["fast"][key] == pytest.approx(fast[key], rel=1e-5)


def test_a_plot_cut_off_below_the_score_cannot_tell(cli, drawn):
    results = measured(cli, drawn(lambda axes: axes.set_ylim(0, 2000)), 3000)
    assert (results["fast"]["status"], results["slow"]["status"]) == ("cannot-tell", "not-reached")


def test_a_crossing_too_near_zero_is_a_bound(cli, drawn):
    fast = measured(cli, drawn(suffix="png"), 15)["fast"]
    assert fast["status"] == "upper-bound"
    assert fast["samples"] < 3e4 and fast["high"] >= 3750


@pytest.mark.parametrize(("label", "unit"), [("Hours", "time as logged"), ("Episodes", "episodes")])
def test_hours_and_episodes_are_not_frames(drawn, label, unit):
    curves = read_figure(drawn(lambda axes: axes.set_xlabel(label)))
    assert {curve.unit for curve in curves} == {unit}
    assert "not a count of frames" in " ".join(curves.warnings)


def test_flags_read_a_plot_without_labels_and_a_recipe_repeats_that(cli, drawn, tmp_path):
    def bare(axes):
        axes.figure.set_layout_engine("none")
        axes.set_position((0.1, 0.25, 0.8, 0.5))  # pixels 50 to 450 across, 90 to 270 down
        axes.set(xlim=(0, 1e6), ylim=(0, 5000), xticks=[], yticks=[])
        axes.get_legend().remove()

    figure, recipe = drawn(bare, "png", dpi=100), tmp_path / "saved" / "plot.toml"
    flags = "--box 50,90,450,270 --x-ticks 50=0,450=1M --y-ticks 270=0,90=5000 --name Ant"
    flags += " --series SAC=#1f77b4 --rename orange=PPO --unit agent-steps"
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    assert not cli(
        "digitize", figure, *flags.split(), "--out", first, "--save-recipe", recipe
    ).status
    assert not cli("digitize", recipe, "--out", second).status
    assert first.read_text() == second.read_text()
    sac, ppo = read_figure(recipe)
    assert (sac.algorithm, ppo.algorithm, sac.task, sac.unit) == (
        "SAC",
        "PPO",
        "Ant",
        "agent-steps",
    )
    assert np.interp(5e5, sac.x, sac.score) == pytest.approx(2000, abs=sac.precision.score)

    drawn(suffix="png")
    assert "not the file that the recipe was made for" in cli("digitize", recipe).error


def test_corrections_to_a_panel_that_was_found(drawn, digitize):
    result = digitize(drawn(), panel="hopper", x_multiplier="4M", exclude="slow", name="Pong")
    assert [(r["panel"], r["series"]) for r in result.results] == [("Pong", "fast")]
    assert result.to_frame()["x"].max() == pytest.approx(4e6, rel=1e-4)


def test_a_flag_wins_over_a_panels_entry_in_the_recipe(drawn, digitize, tmp_path):
    recipe = tmp_path / "plot.toml"
    recipe.write_text('version = 1\n[[panel]]\nat = 1\nname = "Pong"\nx_multiplier = 1e3\n')
    for choice in ({}, {"panel": 1}, {"panel": "Pong"}):
        result = digitize(drawn(), recipe=recipe, x_multiplier="4M", **choice)
        assert result.results[0]["panel"] == "Pong"
        assert result.to_frame()["x"].max() == pytest.approx(4e6, rel=1e-4)


def test_a_saved_correction_stays_with_its_panel(pair, digitize, tmp_path):
    figure, recipe = pair(), tmp_path / "pair.toml"
    digitize(figure, panel=1, x_multiplier="4M", save_recipe=recipe)
    assert digitize(recipe).to_frame()["x"].max() == pytest.approx(4e6, rel=1e-4)
    assert digitize(recipe, panel=2).to_frame()["x"].max() == pytest.approx(1e6, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"rename": {"fsat": "SAC"}}, "Did you mean 'fast'"),
        ({"rename": {"fast": "slow"}}, "2 series of Hopper would be called 'slow'"),
        ({"rename": ["fast="]}, "Type it as OLD=NEW"),
        ({"panel": 2}, "no panel 2"),
        ({"panel": "Hoper"}, "Did you mean 'Hopper'"),
        ({"box": "1,2,3"}, "four sides"),
        ({"box": "900,900,990,990"}, "holds no drawing"),
        ({"x_ticks": "80=0"}, "two ticks"),
        ({"y_ticks": "20=0,200=4000"}, "run backwards"),
        ({"series": ["SAC=bleu"]}, "not a colour"),
        ({"out": "curves.xlsx"}, "End the name in .csv"),
    ],
)
def test_mistaken_corrections(drawn, digitize, options, said):
    with pytest.raises(InputError, match=said):
        digitize(drawn(), **options)


def test_a_recipe_replaces_only_the_one_that_was_given(drawn, digitize, tmp_path):
    figure, recipe, study = drawn(), tmp_path / "plot.toml", tmp_path / "study.toml"
    study.write_text('version = 1\n[[result]]\nname = "SAC"\n')
    digitize(figure, exclude="slow", save_recipe=recipe)
    for target in (recipe, study):
        before = target.read_text()
        with pytest.raises(InputError, match="exists, and would be lost"):
            digitize(figure, save_recipe=target)
        assert target.read_text() == before
    digitize(figure, recipe=recipe, name="Ant", save_recipe=recipe)
    assert [(row["panel"], row["series"]) for row in digitize(recipe).results] == [("Ant", "fast")]


def test_a_recipe_on_another_drive_names_its_figure_in_full(drawn, digitize, tmp_path, monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    figure, recipe = drawn(), tmp_path / "other" / "plot.toml"
    monkeypatch.setattr("os.path.relpath", across_drives)
    digitize(figure, save_recipe=recipe)
    assert Path(load_recipe(recipe).figure) == figure


def test_a_recipe_nested_thousands_deep_gets_one_message(cli, tmp_path):
    (tmp_path / "deep.toml").write_text('figure = "a.pdf"\nonly = ' + "[" * 5000 + "]" * 5000)
    assert "nested more than" in cli("digitize", tmp_path / "deep.toml").error


def test_the_first_version_of_a_recipe_still_opens():
    recipe = load_recipe(STORED / "figure_recipe.toml")
    fix = recipe.for_panel(recipe.panel[0])
    assert (recipe.figure, recipe.page, fix.at, fix.unit) == ("paper.pdf", 7, 2, "frames")
    assert fix.x_ticks == ((80, 0), (420, 1e6))
    assert fix.rename == {"Ours": "DrQ", "blue": "SAC"}


def test_the_first_version_of_a_table_still_opens():
    (curve,) = stored = read_digitized(STORED / "figure_table.csv")
    assert stored.warnings == ("median: Rainbow is dotted.",)
    assert (curve.task, curve.algorithm, curve.unit) == ("median", "Rainbow", "frames")
    assert (curve.x.tolist(), curve.score.tolist()) == ([0, 1e6, 2e6], [0, 40, 100])
    assert curve.bridged.tolist() == [False, True, False]
    assert (curve.precision.x, curve.precision.score_ceiling) == (5000, 100)
    assert curve.reference == "unstated"


def test_a_title_above_the_table_changes_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("sep=,\nFigure 1\n" + (STORED / "figure_table.csv").read_text())
    (curve,) = rlgauge.read(tmp_path / "t.csv")
    assert (curve.unit, curve.precision.x, curve.score.tolist()) == ("frames", 5000, [0, 40, 100])


@pytest.mark.parametrize(
    ("name", "read", "old", "new", "said"),
    [
        ("figure_recipe.toml", load_recipe, "version = 1", "version = 2", "version 2"),
        ("figure_recipe.toml", load_recipe, "x_ticks", "xticks", "Did you mean 'x_ticks'"),
        ("figure_table.csv", read_digitized, "median,,1\n", "median,,2\n", "version 2"),
        (
            "figure_table.csv",
            read_digitized,
            "Rainbow,0,",
            "rainbow,0,",
            "line 2 is the only point",
        ),
        ("figure_table.csv", read_digitized, ",40,", ",forty,", "line 3: y is 'forty'"),
    ],
)
def test_newer_and_mistyped_files_are_refused(tmp_path, name, read, old, new, said):
    (tmp_path / name).write_text((STORED / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=said):
        read(tmp_path / name)
