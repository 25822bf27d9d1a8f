"""Series of checkpoints."""

from pathlib import Path

import pytest

import rlgauge
from rlgauge.evaluation.snapshots import find_snapshots, series_name
from rlgauge.model.errors import InputError
from rlgauge.model.units import Unit


@pytest.fixture
def found(tmp_path, monkeypatch):
    """Make the files, and give each snapshot's file, samples and unit."""
    monkeypatch.chdir(tmp_path)

    def find(names, given="run7", unit=None):
        for name in names.split():
            Path("run7", name).parent.mkdir(parents=True, exist_ok=True)
            Path("run7", name).touch()
        return [
            (Path(s.agent).name, s.samples, s.unit) for s in find_snapshots(given, "pong", unit)
        ]

    return find


def test_the_number_that_varies_counts_the_samples(found):
    assert found("c51_seed3_1000_steps.zip c51_seed3_200_steps.zip notes.txt") == [
        ("c51_seed3_200_steps.zip", 200, Unit.AGENT_STEPS),
        ("c51_seed3_1000_steps.zip", 1000, Unit.AGENT_STEPS),
    ]
    assert series_name(["a/c51_seed3_1000_steps.zip", "a/c51_seed3_1200_steps.zip"]) == "c51_seed3"


def test_patterns_typed_counts_and_a_file_for_each_game(found):
    assert found("pong/1.5M_frames.onnx pong/500k_frames.onnx", "run7/{game}/*.onnx") == [
        ("500k_frames.onnx", 500_000, Unit.FRAMES),
        ("1.5M_frames.onnx", 1_500_000, Unit.FRAMES),
    ]
    assert found("", ["2M=b.onnx", "0=random"]) == [
        ("random", 0, "frames"),
        ("b.onnx", 2e6, "frames"),
    ]
    assert found("", "dqn_2015.onnx") == [("dqn_2015.onnx", None, Unit.FRAMES)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("a_100.onnx a_200.onnx", "does not say what 100 counts. Give unit="),
        ("s1_100_frames.onnx s2_200_frames.onnx", "cannot tell which number"),
        ("a_100_steps.zip best.zip", "cannot tell which number"),
        ("notes.txt", "holds no .onnx or .zip file"),
    ],
)
def test_nothing_is_guessed(found, names, message):
    with pytest.raises(InputError, match=message):
        found(names)


def holding(index):
    def agent(observations):
        return [index]

    agent.pipeline = "ram"
    return agent


def test_reported_best_snapshot_is_played_afresh_and_measure_reads_the_curve(atari, tmp_path):
    """In Freeway only UP scores."""
    series = {1000: holding(0), 2000: holding(1), 3000: holding(2)}
    options = {"games": "freeway", "episodes": 2, "unit": "agent-steps"}
    result = atari(series, protocol="nature-2015,cap_frames=330", out=tmp_path, **options)
    tested = [(row["training_frames"], row["afresh"]) for row in result.results]
    assert tested == [(4000, False), (8000, False), (12_000, False), (8000, True)]
    early, peak, late, _ = (row["mean"] for row in result.results)
    assert early == late == 0 < peak
    best = result.episodes.filter(training_frames=8000)
    assert best["trajectory"].n_unique() == 4
    for source in (tmp_path, result.curves):
        [measured] = rlgauge.measure(source, score=peak / 2, rule="first").results
        assert (measured["samples"], measured["unit"]) == (6000, "frames")
    final = atari(series, protocol="atari-100k,cap_frames=8", **options)
    assert not any(row["afresh"] for row in final.results)
