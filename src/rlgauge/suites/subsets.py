"""Lists of games."""

from rlgauge.suites.atari import ATARI
from rlgauge.suites.atari import ATARI_5_WEIGHTS as ATARI_5_WEIGHTS
from rlgauge.suites.atari import GAME_LISTS as GAME_LISTS
from rlgauge.suites.atari import SUBSETS as SUBSETS

REACTIVE, HARD_EXPLORATION = ATARI.groups["reactive"], ATARI.groups["hard-exploration"]
SCORE_CEILINGS = ATARI.ceilings
