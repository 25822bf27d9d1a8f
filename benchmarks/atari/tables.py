"""Print the tables of docs/atari-results.md. It takes about 25 CPU-minutes, and resumes."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import rlgauge
from rlgauge.suites.references import choose_reference

AGENT = f"{Path(__file__).with_name('a3c.py')}:A3c"
GAMES = ("pong", "breakout", "space_invaders")
TINY_CAP_FRAMES = 40
AS_TRAINED = rlgauge.Protocol(
    name="as trained",
    starts="none",
    sticky_actions=0.0,
    cap_frames=18_000,
    action_set="minimal",
    action_repeat=2,
    action_repeat_max=4,
    epsilon=0.0,
)
PROTOCOLS = (AS_TRAINED, "nature-2015", "atari-100k", "dopamine", "machado-2018")


def print_table(columns, rows):
    for cells in (columns, ["---", *["---:"] * (len(columns) - 1)], *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def shortened(protocol):
    if isinstance(protocol, str):
        return f"{protocol},cap_frames={TINY_CAP_FRAMES}"
    return replace(protocol, cap_frames=TINY_CAP_FRAMES)


def agents(folder, tiny):
    protocols, episodes = (list(map(shortened, PROTOCOLS)), 2) if tiny else (PROTOCOLS, 10)
    result = rlgauge.evaluate(AGENT, protocol=protocols, games=GAMES, episodes=episodes, out=folder)
    cells = {}
    for row in result.results:
        differs = row["change"] is not None and row["change_low"] * row["change_high"] > 0
        cell = f"{row['mean']:.1f} ± {row['sem']:.1f}{' *' * differs}"
        cells.setdefault(row["protocol"], []).append(cell)
    print_table(["Protocol", *GAMES], [[name, *row] for name, row in cells.items()])
    print(*result.warnings, sep="\n")


def random(folder, tiny):
    protocol = shortened("nature-2015") if tiny else "nature-2015"
    games, episodes = (GAMES, 2) if tiny else ("atari-57", 30)
    result = rlgauge.evaluate(
        "random", protocol=protocol, games=games, episodes=episodes, out=folder
    )
    rows = []
    for row in result.results:
        published, _ = choose_reference("noop-30min").scores[row["game"]]
        # The published mean is as noisy as ours, hence the root of 2.
        apart = abs(row["mean"] - published) > 3 * math.sqrt(2) * row["sem"] + 0.05
        numbers = [f"{row[name]:,.1f}" for name in ("mean", "sd", "sem")]
        rows.append(
            [row["game"], *numbers, f"{row['capped_share']:.0%}", f"{published:,.1f}{' *' * apart}"]
        )
    print_table(["Game", "Mean", "SD", "SEM", "Capped", "Published mean"], rows)


def main():
    tables = {"agents": agents, "random": random}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the episodes")
    parser.add_argument("table", nargs="?", choices=tables, help="by default both")
    parser.add_argument("--tiny", action="store_true", help="a few short episodes of three games")
    arguments = parser.parse_args()
    for name in [arguments.table] if arguments.table else tables:
        tables[name](arguments.folder / name, arguments.tiny)


if __name__ == "__main__":
    main()
