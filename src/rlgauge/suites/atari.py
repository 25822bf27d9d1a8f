"""The lists of Atari games that papers play, and five games that predict the median."""

from collections.abc import Iterable

from rlgauge.suites.benchmark_file import BENCHMARKS

ATARI = BENCHMARKS["atari-57"]
SUBSETS = {name: games for name, games in ATARI.groups.items() if name.isdigit()}

# Aitchison et al. 2022 (arXiv 2210.02019). Unverified against that paper; a least-squares refit
# on the authors' data gives each weight within 0.003.
ATARI_5_WEIGHTS = {
    "battle_zone": 0.3820,
    "double_dunk": 0.0679,
    "name_this_game": 0.3108,
    "phoenix": 0.1241,
    "qbert": 0.0805,
}


def _edited(games: Iterable[str], plus: str) -> tuple[str, ...]:
    return tuple(sorted([*games, *plus.split()]))


# What `evaluate` can play. Its 55 are Bellemare's (unverified), and not the subset above.
GAME_LISTS: dict[str, tuple[str, ...]] = {
    "atari-57": SUBSETS["57"],
    "atari-100k": SUBSETS["26"],
    "atari-49": SUBSETS["49"],
    "atari-55": _edited(
        SUBSETS["49"], plus="berzerk carnival elevator_action journey_escape pooyan skiing"
    ),
    "atari-60": _edited(
        SUBSETS["55"], plus="air_raid carnival elevator_action journey_escape pooyan"
    ),
    "atari-42": SUBSETS["42"],
    "atari-7": _edited((), plus="beam_rider breakout enduro pong qbert seaquest space_invaders"),
    "atari-5": tuple(ATARI_5_WEIGHTS),
}
