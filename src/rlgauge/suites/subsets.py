"""The lists of Atari games that papers report on, and the kinds of game."""

from collections.abc import Iterable

from rlgauge.suites.tasks import ATARI_26, ATARI_57


def _without(names: str) -> tuple[str, ...]:
    return tuple(game for game in ATARI_57 if game not in names.split())


# 26: Atari 100k. 42: DQfD. 49: Nature DQN. 55: Dopamine's games that have a human score.
SUBSETS: dict[str, tuple[str, ...]] = {
    "26": ATARI_26,
    "42": _without("""
        berzerk centipede frostbite phoenix robotank skiing space_invaders star_gunner surround
        tennis time_pilot tutankham venture wizard_of_wor zaxxon
    """),
    "49": _without("berzerk defender phoenix pitfall skiing solaris surround yars_revenge"),
    "55": _without("defender surround"),
    "57": ATARI_57,
}

# The easy-exploration games of Bellemare et al. 2016 (arXiv 1606.01868, table 1); the rest of
# the 57 are its hard-exploration games. Unverified against that paper.
REACTIVE = _without("""
    alien amidar bank_heist frostbite hero ms_pacman qbert surround wizard_of_wor zaxxon
    freeway gravitar montezuma_revenge pitfall private_eye solaris venture
""")
HARD_EXPLORATION = tuple(game for game in ATARI_57 if game not in REACTIVE)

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
    "atari-57": ATARI_57,
    "atari-100k": ATARI_26,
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

# The most that a game's own rules can award, where that is little.
SCORE_CEILINGS = {
    "boxing": 100,
    "bowling": 300,
    "fishing_derby": 99,
    "pong": 21,
    "surround": 10,
    "tennis": 24,
}
