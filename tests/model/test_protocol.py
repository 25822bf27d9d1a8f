import pytest

from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol, common_protocol


def test_common_protocol_keeps_only_agreement():
    both = [Protocol(starts="noop", epsilon=0.1), Protocol(starts="noop", epsilon=0.2)]
    assert common_protocol(both) == Protocol(starts="noop")


@pytest.mark.parametrize(
    "fields", [{"starts": "nop"}, {"sticky_actions": 25}, {"cap_frames": "1"}, {"action_repeat": 0}]
)
def test_protocol_refuses_impossible_values(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Protocol(**fields)
