import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rlgauge
from rlgauge.model.errors import InputError
from rlgauge.suites.atari import SUBSETS
from rlgauge.suites.references import choose_reference

ATARI_26 = SUBSETS["26"]
MEANS = {("DQN", "alien"): 3069, ("DQN", "pong"): -18.9, ("DQN", "qbert"): 10596}
TABLE = choose_reference(None).scores
# Three runs at 40, 50 and 60% of human on every game.
FRACTIONS = np.tile([[0.4], [0.5], [0.6]], 26)
ARRAY = np.array([[TABLE[g][0] + f * np.ptp(TABLE[g]) for g in ATARI_26] for f in (0.4, 0.5, 0.6)])


def read(source, **options):
    return json.loads(rlgauge.scores(source, reps=100, **options).to_json())


def column(result, key="score"):
    return {(row["algorithm"], row["task"]): row[key] for row in result["tasks"]}


@pytest.fixture
def write(tmp_path):
    def save(text, name="table.csv"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        return path

    return save


WITH_DEVIATIONS = {
    "nature": 'Game,DQN\nAlien,"3,069 (±1,093)"\nPong,−18.9 (±1.3)\nQ*Bert,"10,596 (±3,294)"\n',
    "plus-minus": "Game\tDQN\nAlien\t3,069 ± 1,093\nPong\t-18.9 +/- 1.3\nQbert\t10 596±3294\n",
    "brackets": "Game,DQN\nAlien,3069 (1093)\nPong,-18.9 (1.3)\nQbert,10596 (3294)\nMean,50%,\n",
    "european": "Spiel;DQN\nAlien;3.069 ± 1.093\nPong;-18,9 ± 1,3\nQbert;10.596 ± 3.294\n",
    "sd column": ",DQN mean,DQN std\nAlien,3069,1093\nPong,-18.9,1.3\nQbert,10596,3294\n",
    "long": "algo,env,score,sd\nDQN,Alien-v5,3069,1093\nDQN,Pong,-18.9,1.3\nDQN,Qbert,10596,3294\n",
    "turned": "Method,Alien,Pong,Qbert,Median\nDQN,3069 ± 1093,-18.9 ± 1.3,10596 ± 3294,7\n",
    "markdown": "| Game | DQN |\n|:--|--:|\n| Alien | **3,069** ± 1,093 |\n| Pong | -18.9 ± 1.3 |\n"
    "| Q*bert | 10,596 ± 3,294 |\n",
    "latex": "\\begin{tabular}{lr}\n\\toprule\nGame & \\textsc{DQN} \\\\\n\\midrule\n"
    "Alien & $\\mathbf{3{,}069} \\pm 1093$ \\\\ % best\nPong & $-18.9 \\pm 1.3$ \\\\\n"
    "Q*bert & 10,596 $\\pm$ 3,294 \\\\ \\hline\n\\# Superhuman & 0 \\\\\n\\end{tabular}\n",
}


@pytest.mark.parametrize("text", WITH_DEVIATIONS.values(), ids=WITH_DEVIATIONS)
def test_tables_as_papers_print_them(write, text):
    result = read(write(text), episodes=30)
    assert column(result) == MEANS
    assert list(column(result, "sem").values()) == pytest.approx(
        np.array([1093, 1.3, 3294]) / 30**0.5
    )


def test_a_tables_own_episode_count_gives_the_standard_error(write):
    result = read(write("game,episodes,mean,sd,sem,frames\npong,25,10,5,1,9000\n", "mine.csv"))
    assert (column(result), column(result, "sem")) == (
        {("mine", "pong"): 10},
        {("mine", "pong"): 1},
    )


GAMES = {"Alien": [3000, 3138], "Pong": [-18.9, -18.9], "Qbert": [10000, 11192]}
RECORDS = [{"game": g, "seed": i, "return": v} for g in GAMES for i, v in enumerate(GAMES[g])]


@pytest.mark.parametrize(
    "source",
    [
        GAMES,
        {"DQN": GAMES},
        {game: {"DQN": runs} for game, runs in GAMES.items()},
        {game: np.array(runs) for game, runs in GAMES.items()},
        RECORDS,
        pl.DataFrame(RECORDS),
        pl.DataFrame(RECORDS).drop("seed"),
        pd.DataFrame(GAMES),
        pd.DataFrame(GAMES).T,
        pd.DataFrame(GAMES, index=["seed 1", "seed 2"]).T,
    ],
)
def test_runs_in_memory(source):
    result = read(source, algorithm="DQN")
    assert column(result) == MEANS
    assert set(column(result, "count").values()) == {2}


def test_files_name_their_algorithms_unless_one_name_pools_them(write, tmp_path):
    paths = [write(GAMES, name) for name in ("a/scores.json", "b/big.json", "b/small.json")]
    assert {row["algorithm"] for row in read(paths)["results"]} == {"a", "big", "small"}
    assert read(tmp_path)["results"] != [] != read(str(tmp_path / "*" / "big.json"))["results"]
    assert set(column(read(paths, algorithm="DQN"), "count").values()) == {6}
    twice = read([paths[0], paths[0]])
    assert set(column(twice, "count").values()) == {2}


def test_files_that_list_their_own_runs_are_not_seeds(write):
    paths = [write(GAMES, f"sac_{number}.json") for number in (1, 2)]
    assert {row["algorithm"] for row in read(paths)["results"]} == {"sac_1", "sac_2"}


def test_one_name_in_two_papers_tables_stays_two_results(write):
    paths = [write(f"Game,X\nPong,{score}\n", f"{name}.csv") for score, name in enumerate("pq", 1)]
    assert column(read(paths)) == {("X@p", "pong"): 1, ("X@q", "pong"): 2}


def test_arrays_take_their_games_from_the_flags(tmp_path):
    np.save(tmp_path / "mine.npy", ARRAY)
    np.savez(tmp_path / "all.npz", mine=ARRAY)
    np.savetxt(tmp_path / "mine.csv", ARRAY, delimiter=",")
    for source, options in [
        (ARRAY, {"benchmark": "atari-100k"}),
        (ARRAY.tolist(), {"subset": 26}),
        ({"mine": ARRAY[:, ::-1]}, {"task": ATARI_26[::-1]}),
        (FRACTIONS, {"normalised": "fraction"}),
        *((path, {"benchmark": "atari-100k"}) for path in tmp_path.iterdir()),
    ]:
        rows = read(source, **options)["results"]
        assert [(row["value"], row["runs"]) for row in rows] == [(pytest.approx(50), 78)] * 4


def test_an_array_with_checkpoints_gives_a_learning_curve():
    cube = FRACTIONS[:, :, None] * [0.5, 1]
    result = read({"mine": cube}, normalised="fraction", x_multiplier="1M", unit="frames")
    assert (result["curves"][0]["x"], result["curves"][0]["value"]) == (
        [1e6, 2e6],
        pytest.approx([25, 50]),
    )


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (ARRAY.T, {"benchmark": "atari-100k"}, "26 rows and 3 columns.*transposed.*Transpose it"),
        (FRACTIONS.T, {"normalised": "fraction"}, "transposed"),
        (ARRAY, {}, "which task each column is.*`benchmark`"),
        (ARRAY, {"benchmark": "atari-57"}, "26 columns, but there are 57 tasks"),
        (FRACTIONS, {"subset": 26}, "already normalised.*normalised='fraction'"),
        (100 * FRACTIONS, {"subset": 26}, "already normalised"),
        ({"Pong": [112.0], "Alien": [900]}, {}, "pong has 112, but pays at most 21"),
        ({"Pong": [1], "Breakot": [2]}, {}, "'Breakot'. Did you mean 'breakout'.*exclude="),
        ({"Pong": [1], "Breakot": [2]}, {"subset": 26}, "Did you mean 'breakout'"),
        ({"Pong": [1, "oops"], "Alien": [900]}, {}, "Pong, run 2: 'oops' is not a score"),
        ({"Pong": [float("inf")]}, {}, "not a score"),
        ({"Pong": [None]}, {}, "no score"),
        ({"AirRaid": [5]}, {"reference": "noop-30min"}, "no task that can enter.*air_raid"),
        ({"Hopper": [0.93], "Ant": [1.21], "Walker2d": [1.04]}, {}, "already normalised"),
        ({"Pong": [1], "pong": [2]}, {}, "duplicated"),
    ],
)
def test_bad_input_is_named_with_what_to_do(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)


def test_a_square_array_the_wrong_way_round_gets_a_warning():
    square = np.tile(ARRAY, (9, 1))[:26]
    assert read(square, subset=26)["warnings"] == []
    assert "transposed" in read(square.T, subset=26, normalised="no")["warnings"][0]


def test_an_agent_that_scores_nothing_does_not_look_normalised():
    assert read(np.zeros((1, 26)), subset=26)["results"][0]["value"] < 0


def test_a_duplicated_row_is_refused_with_both_lines_and_remedies_that_work(write):
    path = write("Game,A\nPong,1\nAlien,900\nQbert,900\npong,3\n")
    with pytest.raises(InputError, match=r"line 5: a duplicated row: A on Pong.*line 2.*repeats"):
        read(path)
    assert column(read(path, repeats="mean"), "count")["A", "pong"] is None
    assert column(read(path, repeats="runs"), "count")["A", "pong"] == 2
    with pytest.raises(InputError, match="duplicated"):
        read(write("Game,A\nPong,1\nAlien,900\nPong,1\nAlien,900\n"))
    with pytest.raises(InputError, match="pong, run 7"):
        read(write("game,seed,score\npong,7,1\npong,7,2\n"))


def test_nan_is_left_out_and_named():
    holed = ARRAY.copy()
    holed[1, 0] = holed[:, 1] = np.nan
    result = read(holed, subset=26)
    assert [(row["value"], row["tasks"]) for row in result["results"]][:2] == [
        (pytest.approx(50), 25)
    ] * 2
    assert "4 missing scores left out, not counted as zero (alien, amidar)" in result["warnings"][0]


def test_a_game_without_a_reference_is_left_out_and_named():
    result = read({"Pong": [14.6], "Pooyan": [3000], "Skiing": [-9000]}, reference="nature-2015")
    assert result["results"][0]["tasks"] == 1
    assert "no score for them: pooyan, skiing" in result["warnings"][0]


def test_a_cell_or_column_that_is_no_number_does_not_vanish(write):
    with pytest.raises(InputError, match=r"line 3: '9OO' in column 'A' is not a number"):
        read(write("Game,A\nPong,1\nAlien,9OO\nQbert,900\n"))
    result = read(write("Game,A,B\nPong,1,1 to 2\nAlien,900,3 to 4\n"))
    assert "left out column 'B'" in result["warnings"][0]


def test_a_users_own_reference_table(write):
    scores = {"Hopper-v4": [1000, 2000], "Maze": [0.5, 0.5]}
    own = write("task,random,human\nHopper,0,3000\nMaze,0,2\n", "own.csv")
    result = read(scores, reference=own)
    assert list(column(result, "normalised").values()) == pytest.approx([50, 25])
    assert result["results"][0]["reference"] == "own.csv"
    assert result["provenance"]["inputs"][0]["path"] == "own.csv"
    for text, message in [
        ("task,random,human\nMaze,1,1\n", "line 2.*equal"),
        ("task,random,human\nMaze,0,1\nMaze,0,2\n", "line 3: a second row"),
        ("task,score\nMaze,1\n", "needs the columns"),
    ]:
        with pytest.raises(InputError, match=message):
            read(scores, reference=write(text, "bad.csv"))


def test_rows_that_another_column_tells_apart_are_not_pooled_as_runs(write):
    path = write("game,variant,score\nPong,big,1\nPong,small,2\nAlien,big,900\nAlien,small,800\n")
    with pytest.raises(InputError, match=r"\(variant\) tells them apart.*`by`"):
        read(path)
    assert column(read(path, columns="algorithm=variant"))["small", "alien"] == 800
    assert column(read(path, where="variant=big"))["table", "alien"] == 900


def test_a_folders_compressed_file_is_read_with_the_others(write, tmp_path):
    write(GAMES, "a.json")
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(json.dumps(GAMES).encode()))
    write("".join(json.dumps(record) + "\n" for record in RECORDS), "c.jsonl")
    assert {row["algorithm"] for row in read(tmp_path)["results"]} == {"a", "b", "c"}


def test_a_column_of_runs_for_each_algorithm_needs_its_task_named(write):
    path = write("DQN,Mine\n1,10\n3,20\n,30\n")
    with pytest.raises(InputError, match=r"no task column.*name that with `task`"):
        read(path)
    assert column(read(path, task="maze")) == {("DQN", "maze"): 2, ("Mine", "maze"): 20}


def test_a_total_under_a_long_table_is_no_run(write):
    path = write("algorithm,task,score\nA,Pong,1\nA,Alien,900\nTotal,,901\n")
    assert column(read(path)) == {("A", "pong"): 1, ("A", "alien"): 900}


def test_a_domain_column_is_part_of_the_task_as_in_a_log(write):
    path = write("domain_name,task_name,seed,score\nwalker,run,1,500\ncheetah,run,1,700\n", "A.csv")
    assert column(read(path, algorithm="A")) == {
        ("A", "walker-run"): 500,
        ("A", "cheetah-run"): 700,
    }


def test_a_markdown_table_of_ones_own_tasks(write):
    text = "| Dataset | BC |\n|---|---|\n| maze-v2 | 42 ± 2 |\n| **Average** | 42 |\n"
    assert column(read(write(text, "t.md"))) == {("BC", "maze-v2"): 42}


def test_printed_means_keep_their_deviations_beside_a_budget(write):
    rows = (
        "a,dog-run,100,50,4,4\nb,dog-run,100,40,6,4\na,dog-run,500,90,2,4\nb,dog-run,900,99,2,4\n"
    )
    path = write("algo,env,frames,mean,std,seeds\n" + rows)
    result = read(path, where="frames=100")
    assert list(column(result, "sem").values()) == [2, 3]
    assert {row["budget"] for row in result["results"]} == {100}
    (pair,) = read(path, where=["frames=500", "frames=900"])["comparisons"]
    assert "differ in budget" in pair["claim"]


@pytest.mark.parametrize("seeds", [range(6), [0, 1, 2] * 2])
def test_a_column_of_numbers_that_parts_the_seeds_evenly_is_a_setting(write, seeds):
    rows = [
        f"sac,{task},{seed},{0.1 if at < 3 else 0.01},{at * 7 % 5 + at},{100 * at}"
        for task in ("dog-run", "dog-walk")
        for at, seed in enumerate(seeds)
    ]
    path = write("\n".join(["algorithm,task,seed,lr,entropy,score", *rows]))
    assert column(read(path)) == column(read(path, by="lr"))
    assert sorted(column(read(path)).values()) == [100, 100, 400, 400]


@pytest.mark.parametrize("values", ["0 0 0 1 1 1", "5 5 5 5 9 9"])
def test_a_column_that_may_be_an_outcome_is_pooled_with_a_warning(write, values):
    rows = [f"sac,dog-run,{at},{value},{100 * at}" for at, value in enumerate(values.split())]
    result = read(write("\n".join(["algorithm,task,seed,falls,score", *rows])))
    assert list(column(result).values()) == [250]
    assert any("differ in 'falls' were pooled" in text for text in result["warnings"])
