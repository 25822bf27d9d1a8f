import json
import subprocess

import numpy as np
import pytest

PEER = """
import json, sys
import numpy as np
from rliable import library, metrics

def load(name):
    file = json.load(open(f"{sys.argv[1]}/{name}"))
    return np.array([file[game] for game in sorted(file, key=str.lower)], dtype=float).T

def four(x):
    return np.array([metrics.aggregate_median(x), metrics.aggregate_mean(x),
                     metrics.aggregate_iqm(x), metrics.aggregate_optimality_gap(x)])

np.random.seed(0)
random, human = load("iris/RANDOM.json"), load("iris/HUMAN.json")
runs = [(load(name) - random) / (human - random) for name in sys.argv[3:]]
thresholds = np.array(json.loads(sys.argv[2])) / 100
first = {"a": runs[0]}
profile, band = library.create_performance_profile(first, thresholds, reps=500)
chance = metrics.probability_of_improvement
pair = library.get_interval_estimates({"a": (runs[0], runs[1])}, chance, reps=200)[1]
print(json.dumps({
    "points": [100 * four(x) for x in runs],
    "intervals": 100 * library.get_interval_estimates(first, four, reps=3000)[1]["a"],
    "chances": [chance(x, runs[1]) for x in runs[:1] + runs[2:]],
    "chance_interval": pair["a"].ravel(),
    "profile": profile["a"],
    "band": band["a"],
}, default=np.ndarray.tolist))
"""


def medians(result):
    rows = result["results"]
    return {
        row["algorithm"]: round(row["value"], 1) for row in rows if row["aggregate"] == "median"
    }


def test_against_rliable_on_real_runs(cli, data, peer_python):
    folder = data / "atari" / "atari100k"
    names = ["iris/IRIS.json", "twm/scores.json"]
    others = (path.relative_to(folder).as_posix() for path in sorted(folder.glob("*/*.json")))
    names += [name for name in others if name not in names and "CURL" not in name]
    flags = ["--against", "twm", "--interval", "percentile", "--json"]
    ours = cli("scores", *(folder / name for name in names), *flags, "--reps", "2000").json
    profile = ours["profiles"][0]
    arguments = [peer_python, "-c", PEER, folder, json.dumps(profile["score"]), *names]
    theirs = json.loads(subprocess.check_output(arguments))

    points = [row["value"] for row in ours["results"]]
    first, baseline, *rest = theirs["points"]
    assert points == pytest.approx(np.ravel([first, *rest, baseline]), abs=1e-9)
    chances = [pair["probability_of_improvement"] for pair in ours["comparisons"]]
    assert chances == pytest.approx(theirs["chances"], abs=1e-9)
    assert profile["share"] == pytest.approx(theirs["profile"], abs=1e-9)

    # The Monte Carlo error of an end is 0.68 / sqrt(replicates) of the width; allow four of them.
    for row, (low, high) in zip(ours["results"], np.transpose(theirs["intervals"]), strict=False):
        assert (row["low"], row["high"]) == pytest.approx((low, high), abs=0.08 * (high - low))
    pair, (low, high) = ours["comparisons"][0], theirs["chance_interval"]
    ends = (pair["probability_low"], pair["probability_high"])
    assert ends == pytest.approx((low, high), abs=0.2 * (high - low))
    assert np.abs(np.array([profile["low"], profile["high"]]) - theirs["band"]).max() < 2.1 / 130


def test_the_table_of_published_scores(cli, data):
    path = data / "atari/published/per_game_scores.csv"
    shown = cli("scores", path, "--subset", "all", "--view", "audit").out
    assert "Prioritized Dueling DDQN@DQfD differs from Prioritized Dueling DDQN@Dueling" in shown
    flags = ["--algorithm", "DDQN@DDQN", "--algorithm", "DQN@Nature", "--reference", "nature-2015"]
    result = cli("scores", path, *flags, "--json").json
    assert medians(result) == {"DDQN": 114.7, "DQN@Nature DQN": 93.5}
    (gain,) = (found for found in result["audit"] if "gain_percent" in found)
    percents = round(gain["gain_percent"], 1), round(gain["gain_percent_without"], 1)
    assert (gain["task"], *percents) == ("video_pinball", 37.0, 18.8)


def test_natures_table_with_its_own_human_scores_and_with_the_later_ones(cli, data):
    path = data / "atari/normalisation/nature2015_table.csv"
    result = cli("scores", path, "--json").json
    assert medians(result)["dqn"] == 79.3
    assert "add --reference nature-2015" in result["warnings"][0]
    assert medians(cli("scores", path, "--reference", path, "--json").json)["dqn"] == 93.5
    printed = ["--y", "dqn_normalised_percent"]
    assert "--normalised percent" in cli("scores", path, *printed).error
    result = cli("scores", path, *printed, "--normalised", "percent", "--json").json
    assert list(medians(result).values()) == [93.5]


@pytest.mark.parametrize(
    ("path", "flags", "algorithm", "median"),
    [
        ("atari100k/iris/CURL_10_evals.json", "--normalised fraction", "CURL_10_evals", 9.2),
        ("atari100k/simulus", "", "Simulus", 98.2),
        ("bbf/RR8_BBF.csv", "", "RR8_BBF", 67.0),
        ("bbf/RR8_BBF.csv", "--benchmark atari-100k", "RR8_BBF", 88.0),
        ("atari-5/LASER.csv", "", "LASER No Sweep (200M)", 454.9),
        ("atari-5/SEED.csv", "", "R2D2 Ref", 1922.7),
        ("atari-5/SIMPLE.csv", "--subset all", "SimPLe", 5.2),
        ("atari-5/Atari-Human.csv", "--algorithm Human", "Human", 100.0),
        (
            "atari-5/PapersWithCode.csv",
            "--repeats mean --normalised percent --subset all",
            "DreamerV2",
            214.6,
        ),
        ("btr/results.csv", "--algorithm BTR", "BTR", 392),
        ("dreamerv3/2024/atari57-dreamerv3.json.gz", "--unit frames", "dreamerv3", 745.4),
    ],
)
def test_files_as_they_were_published(cli, data, path, flags, algorithm, median):
    result = cli("scores", data / "atari" / path, *flags.split(), "--reps", "100", "--json").json
    assert medians(result)[algorithm] == pytest.approx(median, abs=0.5 if median % 1 == 0 else 0)
