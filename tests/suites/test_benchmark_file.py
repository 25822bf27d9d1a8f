import csv
import shutil
from pathlib import Path

import pytest

from rlgauge.model.errors import InputError
from rlgauge.suites.benchmark import Level
from rlgauge.suites.suites import BENCHMARKS, family_of, open_benchmark
from rlgauge.suites.tasks import parse_task, tasks_meant

STORED = Path(__file__).parents[1] / "storage/benchmark_v1/benchmark.toml"
LEAST = 'name = "mine"\n\n[tasks."Hopper-v4"]\nlow = 0\nhigh = 10\n'


def opened(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return open_benchmark(tmp_path / "mine.toml")


def test_the_least_file(tmp_path):
    suite = opened(tmp_path, LEAST)
    assert (suite.name, suite.tasks) == ("mine", ("Hopper",))
    assert suite.reference.scores == {"Hopper": (0, 10)}
    assert parse_task("hopper_v4", suite).task == "Hopper"


def test_version_1_opens_whole(tmp_path):
    suite = open_benchmark(shutil.copy(STORED, tmp_path / "Mine.TOML"))
    assert suite.reference.scores == {"FetchPush": (-50, 0), "goal+1": (0, 8), "goal-1": (0, 4)}
    assert suite.groups == {"goals": ("goal+1", "goal-1")}
    assert suite.levels_of("FetchPush") == (Level(-10),)
    assert suite.levels_of("goal-1") == (Level(2, "50%"),)
    assert suite.levels_of("iqm") == (Level(50),)
    assert (suite.budget_frames, suite.frames_per_step, suite.reference.top) == (1e6, 1, "expert")
    names = ["Goal-1", "goal+1", "fetch_push-v2", "push", "goal"]
    tasks = ["goal-1", "goal+1", "FetchPush", "FetchPush", "goal"]
    assert [parse_task(name, suite).task for name in names] == tasks


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("high", "hihg", r"line 5: unknown key 'hihg'. Did you mean 'high'"),
        ("\n\n", "\nbuget = 5\n", r"line 2: unknown key 'buget'. Did you mean 'budget'"),
        ("high = 10", "high = 0", r"line 5: low and high of Hopper-v4 are both 0"),
        ("high = 10", "high = -1", r"line 4: low of Hopper-v4 is above its high"),
        ("high = 10", "", r"line 3: Hopper-v4 has no high"),
        ("high = 10", 'high = "ten"', r"line 5: 'ten' is not a finite number"),
        ("high = 10", "high = nan", r"line 5: nan is not a finite number"),
        ("high = 10", "high = true", r"line 5: high cannot be True"),
        ("10\n", '10\n[groups]\na = ["Hoper-v4"]', r"line 7: .*Did you mean 'Hopper-v4'"),
        ("10\n", '10\n[tasks."Hopper-v2"]', r"line 6: Hopper-v2 and Hopper-v4 are one task"),
        ("\n\n", '\ndeciding = ["start"]\n', r"line 2: .*Did you mean 'starts'"),
        ("\n\n", "\nversion = 2\n", r"line 2: has format version 2"),
        ('"mine"', '"atari-57"', r"line 1: atari-57 is the name of a bundled"),
        ('name = "mine"', "", "needs a name"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, LEAST.replace(old, new, 1))


def test_a_file_can_narrow_a_bundled_benchmark(tmp_path):
    suite = opened(tmp_path, 'name = "few"\nextends = "atari-57"\nonly = ["Pong", "b*er"]')
    assert suite.tasks == ("pong", "beam_rider")
    assert suite.reference.name == "noop-30min"


@pytest.mark.parametrize(
    ("logged", "task", "version"),
    [
        ("mw-coffee-push", "mw-coffee-push", None),
        ("metaworld_coffee_push", "mw-coffee-push", None),
        ("coffee-push-v2-goal-observable", "mw-coffee-push", "v2"),
        ("Meta-World/reach-v3", "mw-reach", "v3"),
        ("myo-hand-pose-hard", "myo-pose-hard", None),
        ("myoHandPoseRandom-v0", "myo-pose-hard", "v0"),
        ("myo_key_turn", "myo-key-turn", None),
        ("h1_walk_v0", "h1-walk-v0", "v0"),
        ("humanoid_h1hand-sit_simple", "h1hand-sit_simple-v0", None),
        ("procgen:procgen-maze-v0", "maze", "v0"),
        ("StarPilot", "starpilot", None),
        ("visual_dog_run", "dog-run", None),
        ("hammer-v0", "hammer-v0", "v0"),
        ("push", "push", None),
        ("Maze-v0", "Maze-v0", "v0"),
    ],
)
def test_spellings_and_everyday_words(logged, task, version):
    name = parse_task(logged)
    assert (name.task, name.env_version) == (task, version)


@pytest.mark.parametrize("suite", BENCHMARKS.values(), ids=BENCHMARKS)
def test_each_task_is_its_own_name_in_one_family(suite):
    found = [parse_task(task) for task in suite.members]
    assert [(name.task, name.family) for name in found] == [
        (t, suite.family) for t in suite.members
    ]


def test_a_family_is_inferred_from_most_tasks_only():
    def names(*tasks):
        return [suite.name for suite in family_of(tasks)]

    assert names("Hopper", "FetchPush", "AntMaze", "Door") == []
    assert names("Hopper", "Ant", "Mine") == ["gym-mujoco"]
    assert names("Hopper", "Ant", "pong") == []
    assert names("push", "reach") == []
    assert names("push-v2", "reach-v2", "door-open-v2") == ["meta-world"]


def test_globs_and_groups():
    logged = ["dog_run", "dog-walk", "walker-walk", "myo-hand-pose-hard", "Dog[1]"]
    assert tasks_meant("dog-*", logged) == ["dog_run", "dog-walk"]
    assert tasks_meant("dog[?]", logged) == ["Dog[1]"]
    assert tasks_meant("hard", logged) == ["dog_run", "dog-walk", "myo-hand-pose-hard"]
    assert tasks_meant("easy", logged) == ["walker-walk"]


def test_scales_against_their_sources(data):
    def rows(name):
        with (data / f"later/other/normalisation/{name}.csv").open() as file:
            return list(csv.reader(file))[1:]

    def scores(name):
        return BENCHMARKS[name].reference.scores

    assert scores("gym-mujoco") == {r[0][:-3]: (float(r[1]), float(r[2])) for r in rows("gym_td3")}
    for name, at in (("procgen-easy", 1), ("procgen-hard", 3)):
        assert scores(name) == {r[0]: (float(r[at]), float(r[at + 1])) for r in rows("procgen")}
    whole = {r[0]: (float(r[1]), float(r[2])) for r in rows("humanoidbench") if all(r)}
    assert len(whole) == 11 and whole.items() <= scores("humanoid-bench").items()


def test_a_short_name_needs_its_benchmark_to_be_named():
    assert parse_task("sit_hard", BENCHMARKS["humanoid-bench"]).task == "h1hand-sit_hard-v0"
    assert parse_task("sit_hard").suite is None and family_of(["walk", "run", "stand"]) == []
