"""Which files show the same run: its training log, its evaluations, its event files."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence

import numpy as np

from rlgauge.model.curves import Floats
from rlgauge.model.groups import grouped
from rlgauge.readers import fields
from rlgauge.readers.formats import native, tensorboard
from rlgauge.readers.log import EMPTY, Log, Series
from rlgauge.readers.path_names import parse_segment, states_a_seed
from rlgauge.readers.run_paths import without_kinds
from rlgauge.readers.trace import Named, Parts, Trace

_EVENTS = tensorboard.EVENTS.name
_COUNTED = re.compile(r"(.+)_(\d{1,3})")


def mark_views(items: Sequence[Named]) -> None:
    """Logs at one place show the same run unless they name different ones."""
    _adopt_only_children(items)
    _adopt_attempts(items)
    _part_counts_from_seeds(items)
    _gather_namesakes([item for item in items if item.is_found and item.label is None])
    for place, own in grouped(items, lambda item: item.place).items():
        for item in own:
            item.is_view = bool(place) and item.seed is item.label is item.algorithm is None
        logs = [i for i in own if place and i.label is None and i.format != native.FORMAT.name]
        named = {(item.algorithm, item.seed) for item in logs if not item.is_view}
        for item in logs:
            is_the_one = item.is_view or len(named) == 1
            item.shows = place if is_the_one else (place, item.algorithm, item.seed)
    for views in grouped(items, lambda item: item.run).values():
        for name in ("task", "action_repeat") if len(views) > 1 else ():
            if len(stated := {getattr(item, name) for item in views} - {None}) == 1:
                for item in views:
                    setattr(item, name, *stated)


def are_rivals(one: Named, other: Named) -> bool:
    """Whether two logs are different runs: neither is a copy, nor goes on from the other."""
    (x, y), (other_x, other_y) = _opening(one), _opening(other)
    if not (len(x) and len(other_x)) or np.array_equal(
        y[: len(other_y)], other_y[: len(y)], equal_nan=True
    ):
        return False
    return bool(abs(x[0] - other_x[0]) <= min(np.ptp(x), np.ptp(other_x)) / 2)


def _opening(item: Named) -> tuple[Floats, Floats]:
    """The likeliest x and return, where they are at hand before any is chosen."""
    if isinstance(item, Trace):
        return item.x, item.y
    assert isinstance(item, Log)
    names = ([*(item.counters or ()), ""][0], [*fields.best_returns(item.series), ""][0])
    x, y = (s if isinstance(s := item.series.get(name), Series) else EMPTY for name in names)
    return x.values if len(x.values) else y.steps, y.values


def _adopt_only_children(items: Sequence[Named]) -> None:
    """Stable-Baselines3 puts a run's events in PPO_1/, beneath its other logs."""
    logs = grouped((item for item in items if item.in_order), lambda item: item.place)
    children: dict[Parts, list[Parts]] = defaultdict(list)
    for place in logs:
        for parent in (place[:-1], place[:-2]):
            if parent in logs and parent != place:
                children[parent].append(place)
    for parent, own in children.items():
        child, *others = [place for place in own if not _is_superseded(place, own)]
        formats = [{item.format for item in logs[place]} for place in (parent, child)]
        if not others and formats[1] == {_EVENTS} and not formats[0] & formats[1]:
            for item in logs[child]:
                item.place = parent


def _is_superseded(place: Parts, places: Container[Parts]) -> bool:
    """Whether PPO_1 has a PPO_2 beside it, whose run wrote over any files that they share."""
    found = _COUNTED.fullmatch("".join(place[-1:]))
    return bool(found and (*place[:-1], f"{found[1]}_{int(found[2]) + 1}") in places)


def _adopt_attempts(items: Sequence[Named]) -> None:
    """In a folder such as seed3/, PPO_1/ and PPO_2/ are attempts at the run whose log is there."""

    def seed_folder(item: Named) -> Parts:
        ends = range(item.root + 1, len(item.parts))
        return next((item.parts[:n] for n in ends if states_a_seed(item.parts[n - 1])), ())

    for folder, own in grouped(items, seed_folder).items():
        events = [item for item in own if item.format == _EVENTS]
        places = {item.place for item in own if item.format != _EVENTS}
        counted = (_COUNTED.fullmatch(item.parts[-2]) for item in events)
        names = {found and found[1] for found in counted}
        if folder and len(places) == len(names) == 1 and None not in names:
            for item in events:
                (item.place,) = places


def _part_counts_from_seeds(items: Sequence[Named]) -> None:
    """ppo_seed3_1/ and ppo_seed3_2/ are two starts of one seed, and not two algorithms."""
    events = [item for item in items if item.format == _EVENTS and item.place]
    counted = {i: found for i in events if (found := _COUNTED.fullmatch(i.place[-1]))}
    for place, own in grouped(counted, lambda i: (*i.place[:-1], counted[i][1])).items():
        counts = {int(counted[item][2]) for item in own}
        if states_a_seed(place[-1]) and max(counts) == len(counts):
            for item in own:
                item.place = (*place, counted[item][2]) if len(counts) > 1 else place


def _gather_namesakes(items: Sequence[Named]) -> None:
    """`ppo_1_train.csv`, `eval/ppo_1.csv` and `tb/ppo_1/` get one place."""
    places = grouped(items, lambda item: item.place)
    if len({_kind(item) for item in items}) < 2:
        return
    groups = grouped(places, lambda place: _whose(_bare(place, places[place][0].root)))
    for key, (place, *others) in list(groups.items()):
        # Stable-Baselines3 adds a count to the name that it is given, or to the algorithm's.
        log = places[place][0]
        name = _COUNTED.fullmatch("".join(place[-1:]))
        is_last = (
            name and (*place[:-1], f"{name[1]}_1") in places and not _is_superseded(place, places)
        )
        if log.format == _EVENTS and not others and name and is_last:
            uncounted = [(*place[:-1], name[1]), *([place[:-1]] * name[1].isupper())]
            keys = (_whose(_bare(path, log.root)) for path in uncounted)
            if found := next((own for own in keys if own != key and own in groups), None):
                groups[found] += groups.pop(key)
    runs = [group for group in groups.values() if _are_one_run([places[p] for p in group])]
    # A run that lacks one of the files is renamed too, or it would pass for another algorithm.
    for group in runs if any(len(group) > 1 for group in runs) else ():
        shared = _bare(group[0], places[group[0]][0].root)
        for item in (item for place in group for item in places[place]):
            item.place = shared


def _are_one_run(places: list[list[Named]]) -> bool:
    """Two logs of one kind are two runs, as are two of one format under other dates or ids."""
    kinds = Counter(kind for own in places for kind in set(map(_kind, own)))
    numbers = {
        (item.format, frozenset(re.findall(r"\d+", "/".join(item.place))))
        for own in places
        for item in own
    }
    return max(kinds.values()) == 1 and len(numbers) == len(dict(numbers))


def _bare(place: Parts, root: int) -> Parts:
    return (*place[: root + 1], *filter(None, map(without_kinds, place[root + 1 :])))


def _whose(place: Parts) -> Hashable:
    """What a path says, in whatever order and however often."""
    segments = [parse_segment(name) for name in place]
    words = frozenset(word for s in segments for word in re.findall(r"[^-_ ]+", s.rest.casefold()))
    return words, *(
        frozenset({getattr(s, role) for s in segments}) - {None} for role in ("task", "seed")
    )


def _kind(item: Named) -> Hashable:
    """What one script writes for every run, though it may add a column or shuffle them."""
    names: Hashable = frozenset(item.fields) if isinstance(item, Log) else fields.merit(item.stem)
    if not without_kinds(item.stem):  # progress.csv, in a folder for each run
        names = item.stem
    return item.format, item.returns, None if item.format == _EVENTS else names
