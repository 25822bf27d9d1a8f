import pytest
from made_up import ramps, together

import rlgauge


@pytest.mark.parametrize("function", [rlgauge.measure, rlgauge.scores])
def test_a_reference_table_that_may_be_cut_says_so(function, tmp_path):
    runs, path = together(ramps([200], task="Hopper")), tmp_path / "own.csv"
    for ending, warned in (("", True), ("\n", False)):
        path.write_text("task,random,human\nAnt,0,400.25\nHopper,0,20" + ending)
        warnings = function(runs, reference=path).warnings
        assert any("own.csv: the last line" in warning for warning in warnings) == warned
