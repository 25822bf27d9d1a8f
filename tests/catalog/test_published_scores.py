import csv
from pathlib import Path

import pytest

import rlgauge
from rlgauge.catalog.published_scores import find_published, published_scores, read_paper
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.suites.atari import ATARI, SUBSETS
from rlgauge.suites.references import reference_tables


def test_every_column_is_sourced_and_found_by_its_own_label():
    for column in published_scores():
        assert set(column.scores) <= set(SUBSETS["57"])
        assert ";" in column.citation
        starts = "human" if column.protocol.starts == "human" else "noop"
        assert find_published(f"{column.algorithm}@{column.papers[0]}:{starts}") == [column]


def test_the_record_holds_every_figure_of_the_source_table(data):
    with (data / "atari/published/per_game_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 3325
    found = {}
    for row in rows:
        starts = "human" if row["start"] == "human" else "noop"
        label = f"{row['algorithm']}@{row['table_in']}:{starts}"
        if label not in found:
            (found[label],) = find_published(label)
        column = found[label]
        assert column.scores[row["game"]] == float(row["score"])
        assert not row["sd"] or column.spreads[row["game"]].sd == float(row["sd"])


@pytest.mark.parametrize(
    ("name", "like", "label"),
    [
        ("dqn", None, "DQN@Nature"),
        ("DQN", Protocol(), "DQN@C51"),
        ("double-dqn", None, "DDQN"),
        ("Double DQN", Protocol(starts="noop", cap_frames=108_000), "DDQN (tuned)@Dueling"),
        ("rainbow", Protocol(starts="human"), "Rainbow:human"),
        ("pdd@dqfd", None, "Prioritized Dueling DDQN@DQfD"),
    ],
)
def test_a_name_finds_the_column_measured_most_alike(name, like, label):
    assert [column.label for column in find_published(name, like)] == [label]


@pytest.mark.parametrize(
    ("name", "message"),
    [("ranbow", "Did you mean 'Rainbow'"), ("dqn@natur", "'Nature'"), ("iqn:human", "It has IQN")],
)
def test_a_miss_says_what_there_is(name, message):
    with pytest.raises(InputError, match=message):
        find_published(name)


def test_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    stored = Path(__file__).parents[1] / "storage" / "v1" / "published-scores.toml"
    (column,) = read_paper(stored)
    assert (column.label, column.scores["pong"]) == ("Mine@Example", 18.5)
    assert [spread.sem for spread in column.spreads.values()] == [4, 3]
    (newer := tmp_path / "newer.toml").write_text("version = 2")
    with pytest.raises(InputError, match="Upgrade"):
        read_paper(newer)


def test_subsets_are_the_games_of_their_papers():
    assert {name: len(set(games)) for name, games in SUBSETS.items()} == {
        name: int(name) for name in ("26", "42", "49", "55", "57")
    }
    for name, paper in (("26", "twm"), ("42", "dqfd"), ("49", "dqn"), ("55", "bbf")):
        assert set(find_published(paper)[0].scores) == set(SUBSETS[name])
    assert set(reference_tables()["nature-2015"].scores) == set(SUBSETS["49"])
    assert len(ATARI.groups["hard-exploration"]) == 17


def test_atari_5_predicts_published_medians():
    names = ["dqn@c51", "dueling", "c51", "qr-dqn", "iqn", "impala", "ape-x", "muzero", "agent57"]
    result = rlgauge.scores(names, against="c51")
    medians = [row["value"] for row in result.results if row["aggregate"] == "median"]
    estimates = [row["atari_5"] for row in result.algorithms]
    errors = sorted(abs(five / median - 1) for five, median in zip(estimates, medians, strict=True))
    assert errors[len(errors) // 2] < 0.15
