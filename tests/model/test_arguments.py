from pathlib import Path

import numpy as np
import pytest

from rlgauge.model.arguments import as_list, one_of, split_pair
from rlgauge.model.errors import InputError


def test_one_name_is_not_a_list_of_letters():
    given = ("pong", Path("runs"), ("a", "b"), None)
    assert list(map(as_list, given)) == [["pong"], [Path("runs")], ["a", "b"], []]


def test_a_choice_is_found_however_it_is_spelled():
    assert one_of(" Best_Window", ("best", "best-window"), "rule") == "best-window"
    with pytest.raises(InputError, match=r"--rule: unknown rule 'bset'\. Did you mean 'best'"):
        one_of("bset", ("best", "last"), "rule", "--rule")


def test_a_pair_is_split_on_the_side_that_cannot_hold_an_equals_sign():
    assert split_pair("config = lr=3", "--where", "a=b") == ("config", "lr=3")
    assert split_pair("SAC (lr=3)=10k", "--redate", "a=b", at_last=True) == ("SAC (lr=3)", "10k")
    with pytest.raises(InputError, match="Type it as --where a=b"):
        split_pair("=3", "--where", "a=b")


def test_an_array_of_no_dimensions_is_one_value():
    assert as_list(np.array(6000.0)) == [6000]
