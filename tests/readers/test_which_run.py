"""Files that are one run, runs that are copies, and files that are no run."""

import json
import multiprocessing
import os

import numpy as np
import pytest
from sample_logs import csv, names, points, put, said, saved

from rlgauge import RlgaugeError, inspect, measure, read
from rlgauge.readers import batch

SCORES = [3, 1, 4, 15, 9, 26, 53, 58, 97, 93]


def log(scores=SCORES, start=0, header="frames,score"):
    return csv(header, *((start + 10 * i, y) for i, y in enumerate(scores, 1)))


def evaluations(scores):
    return saved(np.savez, timesteps=10 * np.arange(1, len(scores) + 1), results=np.c_[scores])


@pytest.mark.parametrize(
    "stamps",
    [
        ("25-01-02_10-00-00-111111", "25-01-02_11-00-00-222222"),
        ("2025_01_02__10_00_00", "2025_01_03__09_30_00"),
        ("02-01-2025_10-00", "03-01-2025_11-30"),
        ("250102-100000", "250103-113000"),
        ("1700000000.25", "1700009000.5"),
    ],
)
def test_time_stamps_name_no_algorithm(tmp_path, stamps):
    for number, stamp in enumerate(stamps):
        put(tmp_path / f"{stamp}_PPO" / "log.csv", log(np.add(SCORES, number)))
    assert names(read(tmp_path)) == [("PPO", "unnamed", "#1"), ("PPO", "unnamed", "#2")]


def test_a_run_that_goes_on_in_a_new_dated_folder_is_one_run(tmp_path):
    put(tmp_path / "ppo/2025-01-01_10-00/log.csv", log())
    put(tmp_path / "ppo/2025-01-02_10-00/log.csv", log([90, 95, 99], start=80))
    put(tmp_path / "ppo/2025-01-03_10-00/log.csv", log(SCORES[:5][::-1]))
    assert [run.score.tolist() for run in read(tmp_path)] == [
        [*SCORES[:8], 90, 95, 99],
        SCORES[:5][::-1],
    ]


def test_a_run_that_starts_skilled_is_asked_about_and_both_remedies_work(tmp_path):
    later = [95, 96, 99, 98]
    put(tmp_path / "ppo/Hopper-v4_1/evaluations.npz", evaluations(SCORES))
    put(tmp_path / "ppo/Hopper-v4_2/evaluations.npz", evaluations(later))
    with pytest.raises(RlgaugeError, match=r"counts x afresh.*repeats='continue'.*repeats='runs'"):
        read(tmp_path)
    (run,) = read(tmp_path, repeats="continue")
    assert (run.score.tolist(), run.x[-1]) == (SCORES + later, 140)
    assert len(read(tmp_path, repeats="runs")) == 2
    for number in (1, 2):  # a seed that is stated is a run of its own
        (tmp_path / f"ppo/Hopper-v4_{number}").rename(tmp_path / f"ppo/seed{number}")
    assert len(read(tmp_path)) == 2


def test_the_history_in_each_checkpoint_is_one_run(tmp_path):
    for count in (4, 10, 7):
        put(tmp_path / f"checkpoint-{count}0" / "history.csv", log(SCORES[:count]))
    assert [run.score.tolist() for run in read(tmp_path)] == [SCORES]


def test_copies_count_once_under_any_seed():
    runs = {0: SCORES, 1: SCORES[::-1], 2: SCORES}
    rows = [
        {"seed": seed, "frames": 10 * i, "score": y}
        for seed, scores in (*runs.items(), (0, SCORES))
        for i, y in enumerate(scores)
    ]
    curves = read(rows)
    assert [run.run for run in curves] == ["0", "1"]
    assert said(curves.warnings, "copies of others: 2")


def test_a_seed_that_starts_again_with_a_copy_of_another_needs_no_question():
    def rows(*runs):
        return [
            {"seed": s, "frames": 10 * i, "score": y} for s, run in runs for i, y in enumerate(run)
        ]

    one, other = SCORES, SCORES[::-1]
    assert len(read(rows((0, one), (1, other), (0, other), (1, one)))) == 2
    with pytest.raises(RlgaugeError, match="goes back"):
        read(rows((0, one), (1, other), (0, [y + 1 for y in one])))


def test_sparse_runs_that_agree_by_chance_are_no_copies():
    assert len(read({"frames": [1, 20, 30, 40], "score": [[0, 0, 1, 1]] * 2 + [[0, 1, 0, 1]]})) == 3


def test_an_evaluations_episodes_are_no_seeds(tmp_path):
    for seed in (1, 2):
        rows = ((10 * i, seed * i - 1, seed * i + 1) for i in range(1, 5))
        put(tmp_path / f"ppo/seed{seed}/eval_scores.csv", csv("step,ep_0,ep_1", *rows))
        put(tmp_path / f"ppo/seed{seed}/learning_curve.csv", log([7, 7, 7], header="step,reward"))
    assert [run.score.tolist() for run in read(tmp_path)] == [[1, 2, 3, 4], [2, 4, 6, 8]]


def test_final_tests_summaries_and_other_tables_do_not_pass_for_runs(tmp_path):
    put(tmp_path / "dqn/seed1/train.csv", log())
    test = csv("episode,return", *enumerate([90, 97, 91, 95, 92, 96]))
    put(tmp_path / "dqn/seed1/eval.csv", test)
    put(tmp_path / "dqn/seed1/eval_seed7.csv", test)
    put(tmp_path / "table.csv", "method,steps,reward\ndqn,23.5,93\nrandom,12.5,2\n")
    put(tmp_path / "hardware.csv", "cpu,cores\nfast,2,and ragged\n")
    put(tmp_path / "notes.json", '{"cpu": ')
    curves = read(tmp_path)
    assert (names(curves), curves.warnings) == ([("dqn", "unnamed", "1")], ())


@pytest.mark.parametrize("name", ["result.csv", "result.json", "runs.csv"])
def test_our_own_outputs_are_no_runs(tmp_path, cli, name):
    for seed in (1, 2, 3):
        put(tmp_path / f"mine/Hopper-v4/seed{seed}.csv", log(np.add(SCORES, seed)))
    before = points(read(tmp_path))
    result = measure(tmp_path, score=50, rule="first", reps=100)
    if name == "runs.csv":
        inspect(tmp_path, out=tmp_path / name)
    elif name == "result.csv":
        cli("measure", tmp_path, "--score", 50, "--reps", 100, "--table", tmp_path / name)
    else:
        result.save(tmp_path / name)
    assert (tmp_path / name).exists()
    assert points(read(tmp_path)) == before


def test_a_config_names_the_algorithm_before_a_folder_that_holds_all_runs(tmp_path):
    for run, (algorithm, task) in enumerate([("ours", "dog-run"), ("base", "walker-walk")] * 2):
        config = f"seed: {run}\nenv:\n  name: {task}\nagent:\n  name: {algorithm}\n"
        put(tmp_path / f"sweep/{run}/.hydra/config.yaml", config)
        put(tmp_path / f"sweep/{run}/eval.csv", log(np.add(SCORES, run)))
    assert {name[:2] for name in names(read(tmp_path / "sweep"))} == {
        ("ours", "dog-run"),
        ("base", "walker-walk"),
    }


def test_by_takes_config_keys_and_leaves_others_pooled(tmp_path):
    for run, rate in enumerate((0.1, 0.1, 0.5)):
        config = {"algo": "sac", "seed": run, "optim": {"lr": rate}, "workers": run}
        put(tmp_path / str(run) / "config.json", json.dumps(config))
        put(tmp_path / str(run) / "log.csv", log(np.add(SCORES, run)))
    assert read(tmp_path, by="lr").algorithms == ["sac (lr=0.1)", "sac (lr=0.5)"]
    with pytest.raises(RlgaugeError, match=r"unknown column or config key 'rate'"):
        read(tmp_path, by="lr,rate")


def table(**columns):
    return {"frames": 10, "score": list(range(len(next(iter(columns.values())))))} | columns


def test_versions_and_observations_of_a_task_are_never_pooled():
    versions = table(env_id=["PongNoFrameskip-v4", "PongNoFrameskip-v0"], seed=[1, 2])
    assert read(versions).tasks == ["pong-v4", "pong-v0"]
    assert read(versions | {"algorithm": ["a", "b"]}).tasks == ["pong"]
    seen = table(task=["dog-run", "visual_dog_run"])
    assert read(seen).tasks == ["dog-run", "visual_dog_run"]
    assert points(read(seen, benchmark="dmc-states")) == [[(10, 0)]]
    assert points(read(seen, benchmark="dmc-pixels")) == [[(10, 1)]]


def test_a_sign_tells_tasks_apart_and_the_form_of_an_accent_does_not():
    assert read(table(task=["goal+1", "goal-1"]), task="goal+1").tasks == ["goal+1"]
    assert read(table(task=["goal+1", "goal-1"]), task="goal-1").tasks == ["goal-1"]
    assert len(read(table(task=["Zo\u00e9", "Zoe\u0301"], seed=[1, 2])).tasks) == 1


def test_names_that_differ_only_in_case():
    runs = table(algorithm=["PPO", "ppo"], seed=[1, 2])
    assert said(read(runs).warnings, "'ppo' and 'PPO' differ only in case")
    with pytest.raises(RlgaugeError, match="'PPO', 'ppo' differ only in case"):
        read(runs | {"seed": 1})


def test_a_generator_of_paths_is_as_a_list(tmp_path):
    for seed in (1, 2):
        put(tmp_path / f"seed{seed}.csv", log(np.add(SCORES, seed)))
    assert points(read(tmp_path.glob("*.csv"))) == points(read(tmp_path))


@pytest.mark.parametrize("options", [{}, {"unit": "agent-steps"}, {"cost": "updates", "x": "step"}])
def test_a_frame_or_a_table_of_curves_reads_back_whole(tmp_path, options):
    source = {"step": [5, 10], "eval_return": [1, 2], "task": "Hopper-v4", "algorithm": "=a"}
    curves = read(source, protocol="episodes=7", **options)
    inspect(curves, out=tmp_path / "a.parquet")
    for again in (read(curves.to_frame()), read(tmp_path / "a.parquet")):
        for name in ("algorithm", "task", "run", "axis", "protocol", "returns"):
            assert getattr(again.curves[0], name) == getattr(curves.curves[0], name)


X, Y = [10, 20, 30], [1, 2, 5]
RUN = {"steps": X, "return": Y}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"Maze": {"PPO": RUN | {"return": ["1", "2", "5"]}}}, [("PPO", "Maze", "#1")]),
        ({"ours": {"Hopper-v4": {"seed_3": RUN}}}, [("ours", "Hopper", "3")]),
        ({"ours": {"runs": [RUN | {"seed": 7}]}}, [("ours", "unnamed", "7")]),
        ({"ours": {"steps": X, "returns": [Y, Y]}}, [("ours", "unnamed", s) for s in "01"]),
        ({"train": RUN | {"return": X}, "eval": RUN}, [("mine", "unnamed", "#1")]),
        ({"loss": [1] * 9, "eval_steps": X, "eval_returns": Y}, [("mine", "unnamed", "#1")]),
        ({"steps": X, "returns": [[y - 1, y + 1] for y in Y]}, [("mine", "unnamed", "#1")]),
        (
            {name: [{"step": x, "return": y} for x, y in zip(X, Y, strict=True)] for name in "ab"},
            [("a", "unnamed", "#1"), ("b", "unnamed", "#1")],
        ),
    ],
)
def test_nested_json(tmp_path, value, expected):
    curves = read(put(tmp_path / "mine.json", json.dumps(value)))
    assert names(curves) == expected
    assert points(curves) == [list(zip(X, Y, strict=True))] * len(expected)


@pytest.mark.parametrize(
    "text",
    [
        "step,return\nframes,points\n1000,1\n2000,2\n3000,5\n",
        "frames,return\n(k),-\n1,1\n2,2\n3,5\n",
        "frames,return\n1000,1\n2000,2\n3000,5\nTotal,8\nMean,2.67\n",
        "note,frames,return\n,1000,1\n,2000,2\n,3000,5\nAverage:,,2.67\n",
        "seed,frames,return\n1,1000,1\n1,2000,2\n1,3000,5\nmean,1000,9\nmean,2000,9\n",
        'frames,return\n1000,tensor(1.)\n2000,np.float64(2.0)\n3000,"tensor([5.], grad=0)"\n',
        "algorithm,task,frames,return\na,t,1000,1\na,t,2000,2\na,t,3000,5\nTotal,,6000,8\n",
        "frames,return\n1000,[1]\n2000,2%\n3000,5\n",
    ],
)
def test_tables_as_people_keep_them(tmp_path, text):
    curves = read(put(tmp_path / "a.csv", text))
    assert points(curves) == [[(1000, 1), (2000, 2), (3000, 5)]]
    assert (curves.curves[0].unit, curves.warnings) == ("frames", ())


class _Fatal(str):
    def __reduce__(self):
        return os._exit, (1,)


def test_a_lost_worker_is_one_message(tmp_path, monkeypatch):
    for seed in range(4):
        put(tmp_path / f"seed{seed}.csv", log())
    monkeypatch.setattr(batch, "_PARALLEL_FILES", 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(batch, "spelling", _Fatal)  # the worker ends as it takes up its work
    with pytest.raises(RlgaugeError, match="process that was reading the files died"):
        read(tmp_path)


def test_a_pools_worker_reads_by_itself(tmp_path, monkeypatch):
    for seed in range(4):
        put(tmp_path / f"seed{seed}.csv", log(np.add(SCORES, seed)))
    monkeypatch.setattr(batch, "_PARALLEL_FILES", 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert len(read(tmp_path)) == 4


def test_settings_that_only_label_a_run_or_set_its_length_keep_no_seeds_apart(tmp_path):
    for seed in (1, 2):
        config = {"seed": seed, "label": f"ours_seed{seed}", "episodes": 100 * seed, "lr": 0.1}
        put(tmp_path / f"ours/{seed}/config.json", json.dumps(config))
        put(tmp_path / f"ours/{seed}/log.csv", log(np.add(SCORES, seed)))
    assert read(tmp_path).algorithms == ["ours"]


@pytest.mark.parametrize(("folder", "runs"), [("seed7_2025-01-0{}", 1), ("seed{}", 2)])
def test_a_false_start_of_a_seed_is_no_run_but_a_seed_that_ends_early_is(tmp_path, folder, runs):
    put(tmp_path / folder.format(1) / "log.csv", log([8, 2]))
    put(tmp_path / folder.format(2) / "log.csv", log(SCORES * 3))
    assert (len(read(tmp_path)), len(read(tmp_path, repeats="runs"))) == (runs, 2)


def test_numbered_files_of_bare_numbers_are_runs(tmp_path):
    for number in (0, 1):
        put(tmp_path / f"noisy_{number}.npy", saved(np.save, np.add(SCORES, number)))
        put(tmp_path / f"plain_{number}.csv", "".join(f"{y - number}\n" for y in SCORES[::-1]))
    assert [name[::2] for name in names(read(tmp_path))] == [
        (algorithm, seed) for algorithm in ("noisy", "plain") for seed in "01"
    ]


def test_one_unclear_algorithm_does_not_block_many(tmp_path):
    for name in "ab":
        put(tmp_path / f"{name}.csv", log())
    put(tmp_path / "c.csv", "frames,return_s,return_t\n1,2,3\n")
    curves = read(tmp_path)
    assert (curves.algorithms, said(curves.warnings, "could be any of")) == (["a", "b"], True)


@pytest.mark.parametrize("path", ["seed{}.csv", "seed{}/log.csv"])
def test_a_mean_beside_its_seeds_is_not_one_more(tmp_path, path):
    for seed in (1, 3):
        put(tmp_path / "ppo" / path.format(seed), log(np.add(SCORES, seed)))
    put(tmp_path / "ppo" / "mean_curve.csv", log(np.add(SCORES, 2)))
    assert [run.run for run in read(tmp_path)] == ["1", "3"]


def test_the_rewards_of_single_steps_are_no_returns():
    steps = {"episode": np.arange(60) // 20, "step": np.arange(60), "reward": np.ones(60)}
    with pytest.raises(RlgaugeError, match="a row for each step"):
        read(steps)
    assert len(read(steps, y="reward").curves[0].x) == 60


def test_a_chart_of_grouped_runs_is_a_summary_with_a_band(tmp_path):
    header = "step" + "".join(f",Grouped runs - return{end}" for end in ("", "__MIN", "__MAX"))
    path = put(tmp_path / "ppo.csv", csv(header, (10, 2, 1, 3), (20, 5, 4, 7)))
    assert "Found 1 summary with a band of ppo" in str(inspect(path))
    assert read(path).curves[0].band[1].tolist() == [3, 7]
