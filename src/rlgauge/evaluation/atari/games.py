"""The games that can be played."""

import re
from collections.abc import Iterable
from functools import cache

from rlgauge.model.errors import InputError, UnknownNameError, require_extra
from rlgauge.model.options import option
from rlgauge.suites.atari import ATARI, GAME_LISTS
from rlgauge.suites.tasks import parse_task

# These ROMs ship with ale-py, but have no mode for one player.
_TWO_PLAYERS_ONLY = ("combat", "joust", "maze_craze", "warlords")


@cache
def _roms() -> dict[str, str]:
    from ale_py import roms

    playable = (rom for rom in roms.get_all_rom_ids() if rom not in _TWO_PLAYERS_ONLY)
    return {rom.replace("_", ""): rom for rom in playable}


def find_game(name: str) -> str:
    """The ROM's id, from any usual spelling of the game."""
    require_extra("atari", "Playing Atari games", "ale_py", "cv2")
    key = re.sub(r"^ale/|-v\d+$|[\W_]", "", parse_task(name).task.casefold())
    if key not in _roms():
        raise UnknownNameError("game", name, [*ATARI.tasks, *_roms().values(), *GAME_LISTS])
    return _roms()[key]


def find_games(names: Iterable[str]) -> list[str]:
    """Games and lists of games, as ROM ids in the order given."""
    games = [game for name in names for game in GAME_LISTS.get(name.lower(), (name,))]
    if not games:
        raise InputError("no game is named", f"Give {option('games', 'pong,breakout')}.")
    return list(dict.fromkeys(map(find_game, games)))
