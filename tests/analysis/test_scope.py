import numpy as np
import pytest
from made_up import curve, together

from rlgauge.analysis.scope import resolve
from rlgauge.model.curves import Origin
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.model.question import Question
from rlgauge.model.units import Unit
from rlgauge.suites.benchmark import Reference
from rlgauge.suites.suites import BENCHMARKS

MEAN = Question(aggregate="mean")


def on(*tasks, top=1.0, field="score", **more):
    origin = Origin(y_field=field)
    return together([curve([0, top / 2, top], task=task, origin=origin, **more) for task in tasks])


def test_one_known_name_does_not_make_a_suite():
    scope = resolve(on("Hopper", "FetchPush", "AntMaze", "Door"), MEAN)
    assert (scope.benchmark, scope.table_for(), len(scope.tasks)) == (None, None, 4)
    assert scope.deciding_fields() == ("env_version",)


def test_tasks_of_two_suites_each_get_their_own_scale():
    table = resolve(on("Hopper", "walker-walk", top=500), MEAN).table_for()
    assert table.scores == {"Hopper": (18.791, 3226), "walker-walk": (0, 1000)}


def test_tasks_that_share_a_scale_stay_raw_unless_a_level_is_in_percent():
    runs = on("walker-walk", "dog-run", top=500)
    assert resolve(runs, MEAN).table_for() is None
    scope = resolve(runs, MEAN, in_percent=True)
    assert scope.table_for().name == "dmc-1000"
    assert scope.limits(scope.tasks, scope.table_for()) == (0, 100)
    assert resolve(on("Hopper", "Ant"), MEAN, keeps_raw=True).table_for() is None


@pytest.mark.parametrize(("top", "limit"), [(0.9, 1), (90, 100), (900, None)])
def test_a_success_rate_needs_no_table(top, limit):
    scope = resolve(on("lift", "stack", top=top, field="eval/success_rate"), MEAN)
    assert scope.limits(scope.tasks, None) == (limit and (0, limit))
    assert scope.table_for() is None


def test_returns_on_a_suite_of_success_rates_have_no_scale():
    runs = on("mw-push", "mw-reach", top=4000)
    scope = resolve(runs, MEAN, benchmark=BENCHMARKS["meta-world"], in_percent=True)
    assert (scope.scales, scope.table_for()) == ({}, None)


def test_procgen_is_not_normalised_until_its_difficulty_is_named():
    runs = on("bigfish", "starpilot", top=30)
    scope = resolve(runs, MEAN)
    assert scope.table_for() is None and [d.code for d in scope.diagnostics] == ["suite-unclear"]
    named = resolve(runs, MEAN, benchmark=BENCHMARKS["procgen-hard"])
    assert named.table_for().normalise("bigfish", np.array([30.0])) == [75]


def test_everyday_names_are_a_suites_among_their_kind():
    runs = on("push-v2", "reach-v2", "door-open-v2")
    named = resolve(runs).runs(runs)
    assert named.tasks == ["mw-push", "mw-reach", "mw-door-open"]
    assert named.curves[0].protocol.env_version == "v2"


def test_a_score_above_td3_is_not_capped():
    scope = resolve(on("Hopper", "pong", top=10))
    assert [scope.score_range(task) for task in scope.tasks] == [None, (-20.7, pytest.approx(14.6))]


def test_the_protocol_chooses_the_table():
    scope = resolve(on("pong", "boxing"), suite_by_default=True)
    assert (scope.aggregate, scope.benchmark.name) == ("median", "atari-100k")
    assert scope.table_for(Protocol(starts="human")).name == "human-starts"


def test_a_users_table_matches_other_spellings():
    table = Reference("mine", "", "", {"arm-lift-v0": (0, 5), "goal+1": (0, 2)})
    scope = resolve(on("arm_lift_v0", "goal-1"), MEAN, reference=table)
    assert scope.table_for().scores["arm_lift_v0"] == (0, 5)
    assert "goal-1" not in scope.table_for().scores


def test_a_budget_keeps_only_what_was_seen_within_it():
    runs = on("toy")
    assert resolve(runs, Question(budget=199)).runs(runs).curves[0].x.tolist() == [0, 100]
    with pytest.raises(InputError, match="no score by 99 frames: its first is at 100"):
        resolve(runs, Question(budget=99)).runs(runs)


def test_a_named_suite_that_has_none_of_the_tasks_is_refused():
    with pytest.raises(InputError, match=r"none of these tasks is in gym-mujoco.*'atari-57'"):
        resolve(on("pong", "boxing"), benchmark=BENCHMARKS["gym-mujoco"])


def test_a_task_added_to_a_suite_of_one_scale_has_that_scale():
    runs = on("walker-walk", "cheetah-run", "cheetah-jump", top=900)
    assert resolve(runs, MEAN).table_for() is None
    table = resolve(runs, MEAN, in_percent=True).table_for()
    assert (table.name, table.scores["cheetah-jump"]) == ("dmc-1000", (0, 1000))


def test_a_point_that_strays_does_not_cost_a_suite_its_scale():
    assert resolve(on("walker-walk", "dog-run", top=1003)).shared_scale().high == 1000


def test_a_printed_table_of_success_may_be_in_percent():
    printed = together([curve([95], task=task, unit=Unit.NONE) for task in ("mw-push", "mw-reach")])
    assert resolve(printed).shared_scale().high == 100
