import pytest

import rlgauge


def test_a_reference_table_of_ones_own_serves_as_in_the_other_commands(need, tmp_path):
    need("gymnasium")
    table = tmp_path / "own.csv"
    table.write_text("task,random,human\nCartPole-v1,20,420\n")
    result = rlgauge.evaluate(
        "random", env="CartPole-v1", episodes=2, workers=1, reference=table, out=tmp_path / "out"
    )
    (row,) = result.results
    assert row["reference"] == "own.csv"
    assert row["normalised"] == pytest.approx((row["mean"] - 20) / 4)
    assert [item["path"] for item in result.provenance["inputs"]] == ["own.csv"]
