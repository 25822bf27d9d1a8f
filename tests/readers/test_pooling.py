"""Runs that a column tells apart do not pass for seeds."""

import polars as pl
import pytest

import rlgauge


def table(values, *, final=False, **columns):
    rows = [
        {"task": "Hopper", "variant": value, "seed": seed, "score": seed + at, **columns}
        | ({} if final else {"frames": at})
        for seed, value in enumerate(values)
        for at in ([0] if final else [0, 100, 200])
    ]
    return pl.DataFrame(rows)


def pooled(found):
    return [warning for warning in found.warnings if "pooled" in warning]


@pytest.mark.parametrize(("function", "final"), [(rlgauge.read, False), (rlgauge.scores, True)])
@pytest.mark.parametrize("values", [["sac", "sac", "td3", "td3"], ["sac", "td3"]])
def test_words_that_sort_the_runs_are_refused_until_the_user_says(function, final, values):
    runs = table(values, final=final)
    with pytest.raises(rlgauge.RlgaugeError, match=r"\(sac, td3\).*--columns algorithm=variant"):
        function(runs)
    assert not pooled(function(runs, columns="algorithm=variant"))
    assert not pooled(function(runs, where="variant=sac"))
    assert pooled(function(runs, algorithm="both"))
    assert pooled(function(table(values, final=final, algorithm="one")))


def test_a_setting_that_sorts_the_runs_is_a_warning():
    assert "'variant' (0.1, 0.2)" in pooled(rlgauge.read(table([0.1, 0.1, 0.2, 0.2])))[0]


@pytest.mark.parametrize("values", [["a", "a"], ["run-1", "run-2", "run-3"], [0.1, 0.2], ["a", ""]])
def test_a_constant_or_an_id_is_no_kind(values):
    assert not pooled(rlgauge.read(table(values)))


def test_a_column_that_follows_the_task_is_no_kind():
    runs = pl.concat([table(["a", "a"]), table(["b", "b"], task="Ant")])
    assert not pooled(rlgauge.read(runs))
