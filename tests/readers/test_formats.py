"""Each format on a file small enough to read, and then fuzzed."""

import gzip
import io
import json
import pickle
import random
import re
import tarfile
import zipfile

import numpy as np
import pytest
import sample_logs as logs
from sample_logs import csv, points, put, said

from rlgauge import RlgaugeError, read
from rlgauge.readers.registry import FORMATS

SERIES = [(250, 0.5), (500, 10.5), (750, 20.5)]
X, Y = (list(column) for column in zip(*SERIES, strict=True))
MLFLOW = f"mlruns/0/{'a' * 32}/metrics"


def lines(records):
    return "".join(json.dumps(item) + "\n" for item in records)


def packed(kind):
    buffer, content = io.BytesIO(), csv("frames,score", *SERIES).encode()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("a.csv"), content)
        return buffer.getvalue()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        item = tarfile.TarInfo("a.csv")
        item.size = len(content)
        archive.addfile(item, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), mtime=0) if kind == "tgz" else buffer.getvalue()[:2048]


SAMPLES = [
    ("TensorBoard events", "events", logs.events({"loss": SERIES * 3, "eval/return": SERIES})),
    ("NumPy", "e.npz", logs.saved(np.savez, timesteps=X, results=[[y - 1, y + 1] for y in Y])),
    ("NumPy", "a.npz", logs.saved(np.savez_compressed, frames=X, returns=[Y])),
    (
        "NumPy",
        "a.npy",
        logs.saved(np.save, np.array(SERIES, dtype=[("step", int), ("score", float)])),
    ),
    ("Dopamine log", "log_2", logs.dopamine(3)),
    ("Dopamine log", "log_2", logs.dopamine(3, protocol=2)),
    ("MLflow", f"{MLFLOW}/eval/return", "".join(f"1700000000000 {y} {x}\n" for x, y in SERIES)),
    (
        "MR.Q results",
        "a.txt",
        "-----\nEnv: Gym-Ant-v4\nTimestep\tSeed 0\n" + "".join(f"{x}\t\t{y}\n" for x, y in SERIES),
    ),
    (
        "Dreamer scores",
        "a.json",
        json.dumps([{"task": "atari_pong", "method": "a", "seed": 0, "xs": X, "ys": Y}]),
    ),
    (
        "Sacred",
        "metrics.json",
        json.dumps(
            {"test_return_mean": {"steps": X, "values": Y}, "loss": {"steps": X, "values": X}}
        ),
    ),
    (
        "marl-eval",
        "a.json",
        json.dumps(
            {
                "e": {
                    "t": {
                        "a": {
                            "seed_0": {"absolute_metrics": {"return": [99]}}
                            | {
                                f"step_{n}": {"step_count": x, "return": [y - 1, y + 1]}
                                for n, (x, y) in zip((10, 9, 2), SERIES[::-1], strict=True)
                            }
                        }
                    }
                }
            }
        ),
    ),
    (
        "native table",
        "a.csv",
        csv(
            "algorithm,task,seed,frames,score,protocol,format_version",
            *(("a", "b", 0, x, y, '"{""epsilon"": 0.1}"', 1) for x, y in SERIES),
        ),
    ),
    ("Stable-Baselines3 monitor", "monitor.csv", logs.monitor([(y, 250, x) for x, y in SERIES])),
    (
        "Weights & Biases",
        "a.csv",
        csv(
            "_step,global_step,eval/return",
            (0, 100, ""),
            *((i + 1, *p) for i, p in enumerate(SERIES)),
        ),
    ),
    (
        "Weights & Biases chart",
        "a.csv",
        csv(
            "global_step,a - return,a - return__MIN,a - return__MAX",
            *((x, y, y, y) for x, y in SERIES),
        ),
    ),
    (
        "Stable-Baselines3",
        "a.csv",
        csv(
            "time/total_timesteps,eval/mean_reward,rollout/ep_rew_mean",
            (9, "", 1),
            *((*p, "") for p in SERIES),
        ),
    ),
    (
        "Spinning Up",
        "a.txt",
        csv(
            "Epoch,TotalEnvInteracts,AverageTestEpRet,AverageEpRet", *((1, *p, 0) for p in SERIES)
        ).replace(",", "\t"),
    ),
    (
        "RLlib",
        "result.json",
        lines(
            {
                "training_iteration": 1,
                "num_env_steps_sampled_lifetime": x,
                "env_runners": {"episode_return_mean": 0},
                "evaluation": {"env_runners": {"episode_return_mean": y, "episode_return_max": 99}},
            }
            for x, y in SERIES
        ),
    ),
    (
        "DrQ-v2",
        "eval.csv",
        csv("episode,episode_reward,frame,step", *((0, y, x, x / 2) for x, y in SERIES)),
    ),
    (
        "DreamerV3",
        "a.jsonl",
        lines(
            [{"step": 1, "train/loss": 2}, *({"step": x, "episode/score": y} for x, y in SERIES)]
        ),
    ),
    (
        "Dopamine baselines",
        "a.json",
        json.dumps([{"Iteration": x, "Value": y, "Agent": "a"} for x, y in SERIES]),
    ),
    (
        "Tianshou results",
        "a.json",
        json.dumps([{"env_step": x, "rew": y, "rew_std": 1, "Agent": "ppo"} for x, y in SERIES]),
    ),
    ("TensorBoard export", "a.csv", csv("Wall time,Step,Value", *((1.7e9, *p) for p in SERIES))),
    ("TensorBoard export", "a.json", json.dumps([(1.7e9, *p) for p in SERIES])),
    ("nested lists", "a.json", json.dumps({"sac": {"seed_1": {"steps": X, "return": Y}}})),
    ("WebPlotDigitizer", "a.csv", csv("a,\nX,Y", *SERIES[::-1])),
    ("table", "a.csv", csv("Seed,Step,Return", *((1, *p) for p in SERIES))),
    ("table", "a.csv", "game;250 frames;500 frames;750 frames\npong;0,5;10,5;20,5\n"),
    ("table", "a.zip", packed("zip")),
    ("table", "a.tar", packed("tar")),
    ("table", "a.tgz", packed("tgz")),
]
# Three points are too few to tell these by, so their values are tested elsewhere.
LONGER = [
    (
        "rows of numbers",
        "sac.txt",
        logs.saved(np.savetxt, (np.arange(12) * 250, np.arange(12) % 5)),
    ),
    (
        "printed lines",
        "sac.log",
        "".join(f"--\n| step | {n} |\n| reward | 1 |\n" for n in range(9)),
    ),
    ("pickle", "sac.pkl", pickle.dumps({("a", 1): {"step": X, "return": Y, "of": range(2)}})),
]


def each_of(samples):
    return pytest.mark.parametrize(
        ("kind", "name", "content"), samples, ids=[s[0] for s in samples]
    )


def test_every_general_format_has_a_sample():
    general = {name for name, kind in FORMATS.items() if ".formats." in kind.read.__module__}
    assert {kind for kind, _, _ in SAMPLES + LONGER} >= general


@each_of(SAMPLES)
def test_format_is_recognised_and_read(tmp_path, kind, name, content):
    curves = read(put(tmp_path / name, content), episode_window=1)
    assert (curves.curves[0].origin.format, points(curves)) == (kind, [SERIES])
    put(tmp_path / name, gzip.compress((tmp_path / name).read_bytes()))
    assert points(read(tmp_path / name, episode_window=1)) == [SERIES]


TOKENS = [
    b"",
    b"null",
    b"NaN",
    b"1e999",
    b"-1",
    b"[]",
    b"{}",
    b'"',
    b'"x"',
    b"\n",
    b",",
    b";",
    b"\0",
    b"\xff",
    b"9" * 400,
    b"1e308",
    b"true",
    b'"\\ud800"',
    b"0",
]


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(data) + 1)
        words = [found.span() for found in re.finditer(rb'"\w*"|[\w.]+|\[[^][]*\]', data)] or [
            (0, 0)
        ]
        first, last = rng.choice(words)
        data = rng.choice(
            [
                data[:start],
                data[:start] + rng.randbytes(1) + data[start + 1 :],
                data[:start] + data[rng.randrange(len(data) + 1) :],
                data[:first] + rng.choice(TOKENS) + data[last:],
                data[:first] + rng.choice(TOKENS) + data[last:],
                data[:first] + data[slice(*rng.choice(words))] + data[last:],
            ]
        )
    return data


def ends_well(path):
    try:
        curves = read(path)
    except RlgaugeError as error:
        return bool(error.cause and error.remedy)
    return len(curves) > 0 and all(np.isfinite(curve.score).all() for curve in curves)


@each_of(SAMPLES + LONGER)
@pytest.mark.filterwarnings("error")
def test_any_input_ends_in_curves_or_a_clear_error(tmp_path, kind, name, content, rounds=60):
    rng = random.Random(kind + name)
    for _ in range(rounds):
        data = mutated(content.encode() if isinstance(content, str) else content, rng)
        assert ends_well(put(tmp_path / name, data)), data


@pytest.mark.filterwarnings("error")
def test_any_event_behind_a_sound_checksum_ends_well(tmp_path, rounds=200):
    rng = random.Random(0)
    tensor = b'\x10\x05*\x14\n\x12\n\x06rewardB\x08\x08\x01"\x04\x00\x00\x80?'
    assert points(read(put(tmp_path / "events", logs.record(tensor)))) == [[(5, 1)]]
    for _ in range(rounds):
        message = rng.choice([logs.message("reward", 300, 1.0), tensor])
        data = logs.record(message) + logs.record(mutated(message, rng)) * rng.choice([1, 6])
        assert ends_well(put(tmp_path / "events", data)), data


def test_dopamines_files_repeat_one_another(tmp_path):
    for count in (1, 2, 3):
        put(tmp_path / "logs" / f"log_{count - 1}", logs.dopamine(count))
    put(tmp_path / "logs" / "log_3", logs.dopamine(4)[:-30])
    curves = read(tmp_path)
    assert points(curves) == [SERIES]
    assert said(curves.warnings, "cut short")


def test_dopamines_baselines_are_runs_only_where_the_order_shows_it(tmp_path):
    rows = [
        {"Iteration": i, "Value": 10 * run + i, "Agent": "DQN"} for run in (0, 1) for i in (0, 1)
    ]
    runs = [[(1e6, 0), (2e6, 1)], [(1e6, 10), (2e6, 11)]]
    assert points(read(put(tmp_path / "pong.json", json.dumps(rows)))) == runs
    path = put(tmp_path / "pong.json", json.dumps(sorted(rows, key=lambda row: row["Iteration"])))
    assert points(read(path)) == [[(1e6, 5), (2e6, 6)]]
    assert read(path).curves[0].summary_runs == 2
    assert points(read(path, repeats="runs")) == runs


def test_mlflow_takes_the_evaluation_return_and_the_params(tmp_path):
    for metric, value in (("loss", 1), ("train_return", 2), ("eval/return", 3)):
        put(tmp_path / MLFLOW / metric, f"1700000000000 {value} 10\n")
    for name, value in (("algo", "sac"), ("env", "Ant-v4"), ("seed", "7")):
        put((tmp_path / MLFLOW).parent / "params" / name, value)
    curves = read(tmp_path)
    assert (points(curves), logs.names(curves)) == ([[(10, 3)]], [("sac", "Ant", "7")])
    assert points(read(tmp_path, y="train_return")) == [[(10, 2)]]


def test_an_export_of_exactly_1000_rows_is_suspect(tmp_path):
    for rows, is_suspect in ((1000, True), (1001, False)):
        path = put(
            tmp_path / "a.csv",
            csv("Wall time,Step,Value", *((1.7e9, 10 * i, i) for i in range(rows))),
        )
        assert said(read(path).warnings, "exactly 1,000 rows") == is_suspect


def test_an_exported_loss_is_refused(tmp_path):
    with pytest.raises(RlgaugeError, match="holds 'train_loss' and not a return"):
        read(put(tmp_path / "run-PPO_1-tag-train_loss.csv", "Wall time,Step,Value\n1,2,3\n"))


def test_wandb_warns_when_only_log_calls_are_counted(tmp_path):
    assert said(read(put(tmp_path / "a.csv", "_step,reward\n0,1\n7,2\n")).warnings, "not samples")


def test_bare_arrays(tmp_path):
    path = put(tmp_path / "a.npy", logs.saved(np.save, [5.0, 6.0]))
    assert said(read(path).warnings, "x_multiplier")
    assert points(read(path, x_multiplier=5000)) == [[(0, 5), (5000, 6)]]
    put(path, logs.saved(np.save, [[1, 2], [3, 4]]))
    assert points(read(path, x="rows")) == [[(0, 1), (1, 3)], [(0, 2), (1, 4)]]
    assert points(read(path, x="columns")) == [[(0, 1), (1, 2)], [(0, 3), (1, 4)]]
