import pytest

from rlgauge.analysis.scores.alike import parse_subset
from rlgauge.model.errors import InputError


@pytest.mark.parametrize(
    ("typed", "name"), [(55, "55"), ("Atari-49", "49"), ("atari-100k", "26"), ("shared", "shared")]
)
def test_a_subset_is_named_by_size_or_as_evaluate_names_it(typed, name):
    assert parse_subset(typed) == name


def test_the_55_games_of_evaluate_never_stand_for_the_other_55():
    with pytest.raises(InputError, match="unknown subset 'atari-55'"):
        parse_subset("atari-55")
