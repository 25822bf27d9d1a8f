"""Runs that a column tells apart do not pass for seeds."""

import polars as pl
import pytest

import rlgauge


def table(values, **columns):
    rows = [
        {"task": "Hopper", "variant": value, "seed": seed, "score": seed + at, "frames": at}
        | columns
        for seed, value in enumerate(values)
        for at in (0, 100, 200)
    ]
    return pl.DataFrame(rows)


@pytest.mark.parametrize("values", [["sac", "sac", "td3", "td3"], ["sac", "td3"], [1, 1, 2, 2]])
def test_a_column_that_sorts_the_runs_keeps_them_apart(values):
    runs, one, other = table(values, algorithm="a"), values[0], values[-1]
    assert rlgauge.read(runs).algorithms == [f"a (variant={one})", f"a (variant={other})"]
    assert len(rlgauge.read(runs, algorithm="a")) == len(values)
    assert len(rlgauge.read(runs, algorithm=f"variant={one}")) == len(values) / 2
    assert rlgauge.read(runs, where=f"variant={one}").algorithms == ["a"]
    assert rlgauge.read(table(values), columns="algorithm=variant").algorithms == [
        f"{one}",
        f"{other}",
    ]
    assert "pooled" in rlgauge.read(table(values), algorithm="both").warnings[0]


@pytest.mark.parametrize("options", [{}, {"repeats": "runs"}, {"by": "variant"}])
def test_a_sweep_over_the_same_seeds_is_not_pooled(options):
    runs = pl.concat([table([1, 1], algorithm="a"), table([8, 8], algorithm="a")])
    curves = rlgauge.read(runs, **options)
    assert (curves.algorithms, len(curves)) == (["a (variant=1)", "a (variant=8)"], 4)


def test_by_takes_a_column_in_any_case():
    assert rlgauge.read(table([1, 2], algorithm="a"), by="Variant").algorithms == [
        "a (Variant=1)",
        "a (Variant=2)",
    ]


def test_by_names_a_key_that_is_not_there():
    with pytest.raises(rlgauge.RlgaugeError, match="Did you mean 'variant'"):
        rlgauge.read(table([1, 1]), by="varient")


@pytest.mark.parametrize("values", [["a", "a"], ["run-1", "run-2", "run-3"], [0.1, 0.2], ["a", ""]])
def test_a_constant_or_an_id_is_no_kind(values):
    assert len(rlgauge.read(table(values)).algorithms) == 1


def test_a_column_that_follows_the_task_is_no_kind():
    runs = pl.concat([table(["a", "a"]), table(["b", "b"], task="Ant")])
    assert len(rlgauge.read(runs).algorithms) == 1
