"""Whatever the layout, each run that was written comes back once, and none under another's name."""

import json
import random

import numpy as np
import pytest
from sample_logs import csv, events, put, saved

from rlgauge import read

STEPS = [1000 * i for i in range(1, 13)]
ALGORITHMS = (
    ("ppo", "sac", "ours", "td3_big"),
    ("ppo_lr0.001", "ppo_lr0.0001", "ppo_lr3e-4"),
    ("sac_utd1", "sac_utd20", "sac"),
    ("dqn_256", "dqn_512", "dqn_64"),
    ("ours_v1", "ours_v2", "ours_no_target"),
    ("redq_n_10", "redq_n_2", "redq_n_5"),
)
RUNS = (
    "seed{n}",
    "seed_{n}",
    "s{n}",
    "run{n}",
    "trial_{n}",
    "version_{n}",
    "{n}",
    "2024-05-1{n}_10-00-00",
    "2024_05_1{n}_10_00_00_000{n}--s-{n}",
    "2024051{n}-100000",
    "May1{n}_10-00-00_host",
    "170000{n}000",
    "seed{n}_2024-05-1{n}",
    "{id}",
)
LAYOUTS = (
    "{algorithm}/{task}/{run}/{file}",
    "{task}/{algorithm}/{run}/{file}",
    "{task}/{algorithm}_{run}/{file}",
    "{algorithm}_{task}_{run}/{file}",
    "{algorithm}-{task}-{run}/logs/{file}",
    "{algorithm}/{run}/{task}/{file}",
    "{run}/{algorithm}/{task}/{file}",
    "{task}/{algorithm}/{run}{suffix}",
    "{algorithm}_{task}_{run}{suffix}",
    "{algorithm}/{task}_{run}_results{suffix}",
)
TRAINING = {"file": "train.csv", "suffix": "_train.csv"}
FILES = ("progress.csv", "eval.csv", "metrics.jsonl", "evaluations.npz", "events.out.tfevents.1.h")


def content(file, scores, rng):
    """Each run has its own other columns, in its own order."""
    if file.endswith(".npz"):
        return saved(np.savez, timesteps=STEPS, results=np.c_[scores])
    columns = {"eval_return": scores}
    columns |= dict.fromkeys(rng.sample(["loss", "alpha", "fps"], rng.randrange(4)), [1] * 12)
    if "tfevents" in file:
        return events({name: list(zip(STEPS, y, strict=True)) for name, y in columns.items()})
    columns = dict(rng.sample([("step", STEPS), *columns.items()], len(columns) + 1))
    rows = list(zip(*columns.values(), strict=True))
    if file.endswith(".csv"):
        return csv(",".join(columns), *rows)
    return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


@pytest.mark.parametrize("case", range(100))
def test_each_run_comes_back_once(tmp_path, case):
    rng = random.Random(case)
    layout, run, file = map(rng.choice, (LAYOUTS, RUNS, FILES))
    file = "progress.csv" if "suffix" in layout and "tfevents" in file else file
    written, has_training = {}, rng.random() < 0.5
    for algorithm in rng.sample(rng.choice(ALGORITHMS), rng.randint(1, 2)):
        for task in rng.sample(["Hopper-v4", "walker-walk", "Maze-v0"], rng.randint(1, 2)):
            for n in range(1, rng.randint(2, 4)):
                scores = [step / 100 + rng.randrange(64) / 8 for step in STEPS]
                name = run.format(n=n, id=f"{rng.getrandbits(24):06x}a7")
                names = {"algorithm": algorithm, "task": task, "run": name, "file": file}
                path = layout.format(**names, suffix=file[file.rindex(".") :])
                put(tmp_path / "results" / path, content(file, scores, rng))
                if has_training:
                    log = csv("step,train_return", *zip(STEPS, np.divide(scores, 2), strict=True))
                    put(tmp_path / "results" / layout.format(**names | TRAINING), log)
                written[tuple(scores)] = algorithm, task
    curves = read(tmp_path / "results")
    assert sorted(tuple(run.score) for run in curves) == sorted(written)
    pairs = {(written[tuple(run.score)], (run.algorithm, run.task)) for run in curves}
    assert len(pairs) == len(set(written.values())) == len({given for _, given in pairs})
