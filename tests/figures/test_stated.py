"""What captions and running text state."""

import pytest

from rlgauge.analysis.review.figures import own_methods
from rlgauge.analysis.review.statements import caveats_in, protocol_statements
from rlgauge.figures.stated import (
    BandKind,
    band_stated,
    names_by_colour,
    seeds_stated,
    x_axis_stated,
)


@pytest.mark.parametrize(
    ("caption", "band", "seeds"),
    [
        ("Return, mean±std across 10 seeds.", "1 sd", 10),
        ("Shading is half a standard deviation over ten trials.", "0.5 sd", 10),
        ("Mean of five random seeds, with 2 standard errors.", "2 se", 5),
        ("95% bootstrap confidence intervals (n = 8).", "95% ci", 8),
        ("One standard deviation across 4 best of 5 randomly seeded runs.", "1 sd", 4),
        ("Medians with upper and lower quartiles of 10 seeds.", "quantiles", 10),
        ("Shading shows the min and max of 3 runs.", "range", 3),
        ("Interquartile mean over 26 games.", "", 0),
        ("Left: standard error of 3 seeds. Right: standard deviation of 5 seeds.", "", 0),
        ("Averaged over 3-5 seeds.", "", 0),
    ],
)
def test_bands_and_seeds(caption, band, seeds):
    assert (band_stated(caption), seeds_stated(caption)) == (band, seeds)


@pytest.mark.parametrize(
    ("kind", "seeds", "factor"),
    [  # Student's table: 2.776 at 97.5% and 2.132 at 95%, for 4 degrees of freedom
        ("1 sd", 5, 2.776 / 5**0.5),
        ("0.5 sd", 5, 2 * 2.776 / 5**0.5),
        ("2 se", 5, 2.776 / 2),
        ("1 se", 0, 1.96),
        ("90% ci", 5, 2.776 / 2.132),
        ("95% ci", 0, 1),
        ("1 sd", 0, None),
        ("1 sd", 1, None),
        ("range", 5, None),
    ],
)
def test_a_band_becomes_an_interval_only_where_enough_is_known(kind, seeds, factor):
    assert BandKind(kind, seeds).to_interval() == (factor and pytest.approx(factor, rel=1e-3))


def test_the_x_axis_and_colours():
    assert x_axis_stated("The x-axis shows millions of steps. We see") == "millions of steps"
    assert x_axis_stated("Note that the x-axis uses a logarithmic scale.") == ""
    assert names_by_colour("PPO (blue) and SAC (orange).") == {"blue": "PPO", "orange": "SAC"}
    assert names_by_colour("Left: PPO (blue). Right: SAC (blue).") == {}
    assert names_by_colour("Blue is DQN, and red is DQN without a target.") == {"blue": "DQN"}


def test_the_protocol_is_quoted_with_its_page_and_gaps_are_named():
    pages = ["We study walking.", "It works. We train with 5 ran\ufffedom\r\nseeds. It is fast."]
    found = {item.topic: item for item in protocol_statements(pages, ["sticky_actions"])}
    assert (found["seeds"].page, found["seeds"].quote) == (2, "We train with 5 random seeds.")
    assert found["sticky actions"].quote is found["tuning"].quote is None
    assert "life loss" not in found


def test_the_references_state_nothing_but_the_appendix_does():
    pages = ["References\r\nA. Author. Planning from pixels.", "Appendix\r\nWe use sticky actions."]
    quoted = {item.topic: item.page for item in protocol_statements(pages, []) if item.quote}
    assert quoted == {"sticky actions": 2}


def test_a_caption_concedes_its_best_runs():
    (caveat,) = caveats_in("Figure 1: Hopper. We show the best 4 of 5 runs.", 3)
    assert (caveat.topic, caveat.quote) == ("only the best runs", "We show the best 4 of 5 runs.")
    assert caveats_in("Figure 1: Ours is the best of all methods.", 3) == []


@pytest.mark.parametrize(
    ("names", "title", "best", "own"),
    [
        (["SAC", "Zip (ours)"], "On SAC", "SAC", ["Zip (ours)"]),
        (["SAC", "Zip"], "Zip: Fast RL", "SAC", ["Zip"]),
        (["DDPG", "our DDPG", "Zip"], "Fast RL", "Zip", ["Zip"]),
        (["DQN", "Double DQN"], "On Double DQN", "DQN", ["Double DQN"]),
        (["SAC", "PPO"], "A study", "PPO", []),
    ],
)
def test_the_papers_own_method(names, title, best, own):
    assert own_methods(names, title, "We propose Zip. It beats SAC and DDPG.", [best]) == own
