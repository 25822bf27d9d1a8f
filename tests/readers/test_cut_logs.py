"""Logs that a killed run left in the middle of a line."""

import gzip
import json

import pytest
from sample_logs import csv, monitor, points, put, said

from rlgauge import RlgaugeError, read, scores

# No value is the start of another, so a cut number is never a right one.
SERIES = [(2500, 12.75), (5000, 345.25), (7500, 6789.125)]
TURNED = [(y, x) for x, y in SERIES]
MLFLOW = f"mlruns/0/{'a' * 32}/metrics/return"
MRQ = "".join(
    f"-----\nEnv: Gym-{task}-v4\nTimestep\tSeed 0\tSeed 1\n"
    + "".join(f"{x}\t\t{y}\t{y}\n" for x, y in SERIES)
    for task in ("Ant", "Hopper")
)
SB3 = csv("time/total_timesteps,eval/mean_reward", *SERIES)
LOGS = {
    "long": csv("frames,score", *SERIES),
    "x last": csv("score,frames", *TURNED),
    "spaces": csv("frames,score", *SERIES).replace(",", "  "),
    "decimal commas": csv("frames,score", *SERIES).replace(",", ";").replace(".", ","),
    "trailing commas": csv("frames,score", *SERIES).replace("\n", ",\n"),
    "quoted": csv('"frames","score"', *((f'"{x}"', f'"{y}"') for x, y in SERIES)),
    "exponents": csv("frames,score", *((x, f"{y:.6e}") for x, y in SERIES)),
    "wide": csv("frames,seed0,seed1", *((x, y, y) for x, y in SERIES)),
    "turned": "game,2500 frames,5000 frames,7500 frames\npong,12.75,345.25,6789.125\n",
    "native": csv("algorithm,task,seed,frames,score", *(("a", "b", 0, *p) for p in SERIES)),
    "lines": "".join(json.dumps({"frames": x, "score": y}) + "\n" for x, y in SERIES),
    "Dreamer": "".join(json.dumps({"step": x, "episode/score": y}) + "\n" for x, y in SERIES),
    "Dreamer scores": "".join(json.dumps({"xs": [x], "ys": [y]}) + "\n" for x, y in SERIES),
    "MR.Q": MRQ,
    "MLflow": "".join(f"1700000000000 {y} {x}\n" for x, y in SERIES),
    "monitor": monitor([(y, 2500, x) for x, y in SERIES]),
    "monitor, return last": csv("l,t,r", *((2500, *point) for point in SERIES)),
    "Stable-Baselines3": SB3,
    "Spinning Up": csv("TotalEnvInteracts,AverageEpRet", *SERIES).replace(",", "\t"),
    "RLlib": csv(
        "training_iteration,episode_reward_mean,timesteps_total", *((1, *p) for p in TURNED)
    ),
    "DrQ-v2": csv("episode,step,frame,episode_reward", *((0, x / 2, x, y) for x, y in SERIES)),
    "Weights & Biases": csv("_step,global_step,eval/return", *((1, *p) for p in SERIES)),
    "chart": csv(
        "global_step,a - return__MIN,a - return__MAX,a - return", *((x, y, y, y) for x, y in SERIES)
    ),
    "TensorBoard export": csv("Wall time,Step,Value", *((1.7e9, *p) for p in SERIES)),
    "Dopamine baselines": csv("Agent,Iteration,Value", *(("a", *p) for p in SERIES)),
    "Tianshou": csv("Agent,rew_std,env_step,rew", *(("ppo", 1, *p) for p in SERIES)),
    "WebPlotDigitizer": csv("a,\nX,Y", *SERIES),
}


def read_or_refuse(path):
    try:
        return read(path, episode_window=1)
    except RlgaugeError:
        return None


@pytest.mark.parametrize("kind", LOGS)
def test_no_cut_gives_a_wrong_number_without_a_warning(tmp_path, kind):
    text, path = LOGS[kind], tmp_path / (MLFLOW if kind == "MLflow" else "log.txt")
    assert not said(read(put(path, text), episode_window=1).warnings, "cut short")
    for end in range(len(text) // 2, len(text)):
        curves = read_or_refuse(put(path, text[:end]))
        if curves and not said(curves.warnings, "cut short"):
            for x, y in (point for run in points(curves) for point in run):
                assert y == pytest.approx(dict(SERIES).get(x), abs=0.01), text[:end]


@pytest.mark.parametrize("kind", ["long", "MR.Q", "MLflow", "Dreamer scores"])
def test_a_compressed_log_that_ends_early_gets_a_warning(tmp_path, kind):
    packed = gzip.compress(LOGS[kind].encode(), 0, mtime=0)[:-12]
    curves = read(put(tmp_path / (MLFLOW if kind == "MLflow" else "log.gz"), packed))
    assert said(curves.warnings, "cut short")
    assert points(curves)[-1][-1] == SERIES[1]


@pytest.mark.parametrize("text", [MRQ, SB3, LOGS["monitor, return last"]])
def test_a_programs_log_loses_its_cut_row(tmp_path, text):
    curves = read(put(tmp_path / "log.txt", text.removesuffix("89.125\n")), episode_window=1)
    assert points(curves)[-1] == SERIES[:2]
    assert said(curves.warnings, "its unfinished end was left out")


def test_a_table_that_may_be_typed_keeps_its_last_row(tmp_path):
    curves = read(put(tmp_path / "a.csv", "frames,score\n10,100\n20,25"))
    assert points(curves) == [[(10, 100), (20, 25)]]
    assert said(curves.warnings, "may be cut short")


@pytest.mark.parametrize("last", ["20,2.50", '20,"25"', "20,25k", "20,25\n# the end"])
def test_a_last_number_that_is_plainly_whole_needs_no_line_end(tmp_path, last):
    assert read(put(tmp_path / "a.csv", f"frames,score\n10,1.25\n{last}")).warnings == ()


def test_a_cut_row_that_where_leaves_out_takes_no_other_with_it(tmp_path):
    text = "lr,time/total_timesteps,eval/mean_reward\n1,10,5\n1,20,6\n2,10,7"
    assert points(read(put(tmp_path / "a.csv", text), where="lr=1")) == [[(10, 5), (20, 6)]]


@pytest.mark.parametrize("text", ["game,score\npong,10\nalien,90", "1,1,1\n2,2,2\n3,3"])
def test_cut_final_scores_get_a_warning(tmp_path, text):
    options = {} if "game" in text else {"normalised": "fraction"}
    assert said(scores(put(tmp_path / "a.csv", text), reps=100, **options).warnings, "cut short")


def test_a_monitors_last_episode_stays_if_only_its_time_may_be_cut(tmp_path):
    curves = read(put(tmp_path / "log.txt", LOGS["monitor"].rstrip()), episode_window=1)
    assert (points(curves), curves.warnings) == ([SERIES], ())
