"""Public result folders, against crossings that were computed from their files without rlgauge."""

import pytest

import rlgauge

EVERY = {"x_multiplier": 65_536, "warmup": 65_536}


@pytest.mark.parametrize(
    ("folder", "score", "options", "crossings"),
    [
        ("sheeprl", 3000, {}, [4 * 69_860]),
        ("xuance", 2000, {}, [242_882, 863_092]),
        ("d3rlpy", 1500, {}, [22_993, 48_723]),
        ("pymarl", 15, {}, [2_182_349]),
        ("pfrl", 100, {}, [1382]),
        ("fasttd3", 10, {"task": "G1JoystickFlatTerrain"}, [7_422_931, 58_229_832]),
        # These hold no x, so they need the flags that the message names.
        ("openai_ppg", 9, {"task": "starpilot", **EVERY}, [9_114_319, 14_121_779]),
        ("maddpg_pkl", -20, dict.fromkeys(EVERY, 1000), [2661]),
        ("npy_td3", 2000, dict.fromkeys(EVERY, 5000), [209_943, 329_424]),
    ],
)
def test_a_folder_as_it_was_published(data, folder, score, options, crossings):
    result = rlgauge.measure(data / "wild" / folder, score=score, rule="first", reps=100, **options)
    found = sorted(row["samples"] for row in result.results if row["samples"])
    assert found == pytest.approx(crossings, abs=2)
