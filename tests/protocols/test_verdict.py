from itertools import combinations

import pytest

from rlgauge.model.protocol import Protocol
from rlgauge.protocols.presets import get_protocol, presets
from rlgauge.protocols.verdict import judge

DECIDING = ("starts", "sticky_actions")


@pytest.mark.parametrize(
    "change",
    [
        *("life_loss=terminal", "action_repeat=5", "action_repeat_max=6", "game_mode=3"),
        *("difficulty=1", "press_fire=life", "noop_max=300", "action_repeat_by_game=pong:3"),
    ],
)
def test_any_stated_difference_that_moves_scores_decides(change):
    for deciding in (DECIDING, ()):
        verdict = judge(get_protocol("rainbow"), get_protocol(f"rainbow,{change}"), deciding)
        assert verdict.comparable == "no"
        assert [item.field for item in verdict.differences] == [change.partition("=")[0]]


@pytest.mark.parametrize(
    "change",
    ["epsilon=0.01", "noop_max=31", "episodes=3", "pipeline=sb3", "difficulty=0"],
)
def test_the_agents_own_choices_and_spelt_out_defaults_do_not(change):
    verdict = judge(get_protocol("rainbow"), get_protocol(f"rainbow,{change}"), DECIDING)
    assert verdict.comparable == "yes"


def test_unstated_never_equals_anything():
    silent = judge(Protocol(starts="noop", sticky_actions=0), Protocol(starts="noop"), DECIDING)
    assert (silent.comparable, silent.unstated) == ("unknown", ("sticky_actions",))
    assert judge(Protocol(), Protocol(), ()).comparable == "unknown"


def test_human_starts_match_only_with_the_same_set():
    ours = Protocol(starts="human", sticky_actions=0, start_set="mine")
    assert judge(ours, ours, DECIDING).comparable == "yes"
    assert judge(ours, Protocol(starts="human", sticky_actions=0), DECIDING).comparable == "unknown"


def test_the_order_of_a_pair_does_not_matter():
    for one, other in combinations((preset.protocol for preset in presets().values()), 2):
        assert judge(one, other, DECIDING).comparable == judge(other, one, DECIDING).comparable
