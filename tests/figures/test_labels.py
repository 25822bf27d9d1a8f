import pytest

from rlgauge.figures.labels import corner_offset, label_multiplier, tick_value, x_unit


@pytest.mark.parametrize(
    ("label", "value"),
    [
        ("200k", 2e5),
        ("1.2 M", 1.2e6),
        ("1,000", 1000),
        ("10 000", 10_000),
        ("0,5", 0.5),
        ("−0.5", -0.5),
        ("40%", 40),
        ("10^7", 1e7),
        ("10⁻²", 0.01),
        ("2×10^5", 2e5),
        ("3.000e+4", 3e4),
        ("1500 2000", None),
        ("C51", None),
        ("1O", None),
    ],
)
def test_tick_values(label, value):
    assert tick_value(label) == value


def test_only_recognised_text_may_have_letters_for_digits():
    assert tick_value("1O", exact=False) == 10
    assert corner_offset("le5", exact=False) == (1e5, 0)
    assert corner_offset("le5") is None


@pytest.mark.parametrize(
    ("label", "offset"),
    [
        ("1e6", (1e6, 0)),
        ("×10^7", (1e7, 0)),
        ("·10^5", (1e5, 0)),
        ("1e3+2e4", (1e3, 2e4)),
        ("6", None),
    ],
)
def test_corner_offsets(label, offset):
    assert corner_offset(label) == offset


@pytest.mark.parametrize(
    ("label", "multiplier"),
    [
        ("Time steps (1e6)", 1e6),
        ("Millions of frames", 1e6),
        ("Steps (tens of thousands)", 1e4),
        ("Environment Steps (×10^6)", 1e6),
        ("steps (*106)", 1e6),
        ("Env Steps (1M)", 1e6),
        ("Frames (M)", 1e6),
        ("IQM Return (1k)", 1e3),
        ("Env. Steps (x 100k)", 1e5),
        ("Steps (x1000)", 1e3),
        ("Episodes (in 1000s)", 1e3),
        ("Return at 1M steps", None),
        ("Mean of 100 episodes", None),
        ("Time (min)", None),
        ("Max return", None),
        ("Steps (0.1 million)", 1e5),
        ("Return (10 seeds x 100 episodes)", None),
    ],
)
def test_multipliers_in_labels(label, multiplier):
    assert label_multiplier(label) == multiplier


@pytest.mark.parametrize(
    ("label", "unit"),
    [
        ("Millions of frames", "frames"),
        ("Agent steps", "agent-steps"),
        ("Episodes", "episodes"),
        ("Time elapsed (hours)", "time as logged"),
        ("Minutes", "time as logged"),
        ("Time steps (1e6)", "steps as logged"),
        ("Environment steps", "steps as logged"),
        ("Steps (4 frames each)", "steps as logged"),
        ("Epoch", "steps as logged"),
        ("Training time (frames)", "frames"),
    ],
)
def test_a_unit_is_taken_only_where_the_label_states_it(label, unit):
    assert x_unit(label) == unit
