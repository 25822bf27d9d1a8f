"""Name the files behind a note or a warning in few words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from rlgauge.model.curves import Origin
from rlgauge.model.text import listing
from rlgauge.readers.guesses import shared_start
from rlgauge.readers.registry import MERGES

_MOST_NAMED = 2


class ShortPaths:
    """Names a file with as many of its folders as tell it from the others, and at least one.

    Args:
        files: Every file that was found.
        origins: Where the curves are from.
    """

    def __init__(self, files: Iterable[str], origins: Iterable[Origin]) -> None:
        self._taken = {origin.path: origin.format for origin in origins}
        self._folders = {name: PurePath(name).parts[:-1] for name in (*files, *self._taken)}
        self._taken_in = Counter(self._folders[name] for name in self._taken)

    def after(self, text: str, places: Sequence[str]) -> str:
        """`text (seed1/log.csv, seed2/log.csv and 3 more)`."""
        if len(places) > _MOST_NAMED and self._taken.keys() == set(places):
            shared = shared_start({self._folders[place] for place in places})
            origin = f" from {shared[-1]}" if shared else ""
            return f"{text} (all {len(places):,} logs taken{origin})"
        named, only_counted = places[: _MOST_NAMED + 1], places[_MOST_NAMED + 1 :]
        return f"{text} ({listing([*map(self._short, named), *only_counted], _MOST_NAMED)})"

    def _short(self, place: str) -> str:
        name = place
        while name and name not in self._folders:  # a place may go on, as in `a.csv, line 3`
            name = name.rpartition(", ")[0]
        if not name or not (folder := self._folders[name]):
            return place
        others, depth = set(self._folders.values()) - {folder}, 1
        while any(other[-depth:] == folder[-depth:] for other in others):
            depth += 1
        # Of a run in several files, the first stands for all, and may not be the one at fault.
        is_whole_folder = self._taken.get(name) in MERGES and self._taken_in[folder] == 1
        file = "" if is_whole_folder else PurePath(name).name
        return str(PurePath(*folder[-depth:], file)) + place.removeprefix(name)
