"""What whole paths say of their runs, each seen beside the others."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from rlgauge.model.groups import grouped
from rlgauge.model.text import name_key
from rlgauge.readers.path_names import (
    ALGORITHMS,
    Segment,
    is_compound,
    names_algorithm,
    parse_segment,
)
from rlgauge.readers.trace import Named, Parts
from rlgauge.suites.tasks import parse_task

_PARENTS = 3
_SHORT_ID = re.compile(r"(.+)[-_]([0-9a-f]{5,7})")
_SURE_MAP = re.compile(r"(\d\d?[cmsz]){2,3}|\d\w+_vs_\d\w+")  # of StarCraft
_MAP = re.compile(rf"{_SURE_MAP.pattern}|\d+m|MMM2?|corridor")


@dataclass(frozen=True)
class Guess:
    """A path's task and seed, the rest of its names, and the name that the user typed."""

    task: str | None
    seed: str | None
    rests: list[str]
    fallback: str | None


def path_of(trace: Named) -> Parts:
    """The run's place, with a wide table's header as its last step."""
    return (*trace.place, trace.label) if trace.label else trace.place


def shared_start(paths: set[Parts]) -> list[str]:
    """The steps with which all paths begin."""
    steps = zip(*paths, strict=False)
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, steps)]


def guess_names(traces: Sequence[Named]) -> dict[Named, Guess]:
    """What lies within the path named counts. Of its parents, only an unmistakable name does."""
    paths = {trace: path_of(trace) for trace in traces}
    shared = len(shared_start(set(paths.values())))
    settled = _by_siblings(set(paths.values())) | _without_short_ids(set(paths.values()))
    guesses = {}
    for trace, path in paths.items():
        segments = [
            settled.get(path[: index + 1]) or parse_segment(name, trace.task)
            for index, name in enumerate(path)
        ]
        start = max(0, min(shared, trace.root, len(trace.place) - 1))
        own, parents = segments[start:], segments[max(0, start - _PARENTS) : start][::-1]
        if trace.label and len(own) > 1 and own[-1].seed:
            own[-2] = _with_its_number(own[-2])
        task = _task(own, parents)
        seed = _seed_index(own)
        rests = _rests(own, path[start:], trace.task or task, seed) or _parents_rest(own, parents)
        typed = path[min(trace.root, len(path) - 1)] if path else "stdin"
        is_plain = not (parse_segment(typed).task or parse_segment(typed).seed or typed == "stdin")
        guesses[trace] = Guess(
            task, None if seed is None else own[seed].seed, rests, typed if is_plain else None
        )
    return _without_echoed_seeds(guesses)


def _without_echoed_seeds(guesses: dict[Named, Guess]) -> dict[Named, Guess]:
    """A number that is always the run's own seed, as in 3/exp_seed=3, is no setting."""
    numbered = [guess for guess in guesses.values() if any(map(str.isdigit, guess.rests))]
    if len({g.seed for g in numbered}) < 2 or not all(g.seed in g.rests for g in numbered):
        return guesses
    return {t: replace(g, rests=[r for r in g.rests if r != g.seed]) for t, g in guesses.items()}


def _with_its_number(file: Segment) -> Segment:
    """Where a file's columns are the seeds, the 3 of Hopper_ppo_3 is part of a name."""
    if file.seed and file.rest and not file.sureness:
        return replace(file, seed=None, rest=f"{file.rest}_{file.seed}")
    return file


def without_task_folders(guesses: dict[Named, Guess]) -> dict[Named, Guess]:
    """A name that a task's algorithms all have, and other tasks' lack, is the task's folder."""
    tasks = [
        {frozenset(guesses[trace].rests) for trace in own}
        for own in grouped(guesses, lambda trace: trace.task).values()
    ]
    tasks = [kinds for kinds in tasks if len(kinds) > 1]
    of_all = [frozenset.intersection(*kinds) for kinds in tasks]
    telling = {
        rest for kinds, same in zip(tasks, of_all, strict=True) for k in kinds for rest in k - same
    }
    folders = {
        rest
        for rest in set().union(*of_all) - telling
        if not (names_algorithm(rest) or all(rest in same for same in of_all))
    }
    return {
        trace: replace(guess, rests=[rest for rest in guess.rests if rest not in folders])
        for trace, guess in guesses.items()
    }


def _by_siblings(paths: set[Parts]) -> dict[Parts, Segment]:
    """Names that only their siblings explain: mine_1 beside mine_2, or a task among tasks."""
    children: dict[Parts, dict[str, Segment]] = defaultdict(dict)
    for path in paths:
        for index, name in enumerate(path):
            children[path[:index]][name] = parse_segment(name)
    settled: dict[Parts, Segment] = {}
    # 8m could be a budget, but beside 2s3z or 5m_vs_6m it is a map.
    has_maps = any(_SURE_MAP.fullmatch(name) for names in children.values() for name in names)
    for parent, segments in children.items():
        if _are_run_ids(segments):
            settled |= {(*parent, name): Segment() for name in segments}
            continue
        maps = [name for name in segments if has_maps and _MAP.fullmatch(name)]
        settled |= {(*parent, name): Segment(task=name) for name in maps}
        segments = {name: segment for name, segment in segments.items() if name not in maps}
        tasks = {s.task for s in segments.values() if s.task and not s.rest}
        others = {name: s for name, s in segments.items() if s.rest and not s.task}
        if len(tasks) >= max(2, len({s.rest for s in others.values()})):
            for name, segment in others.items():
                if not segment.has_algorithm:
                    settled[(*parent, name)] = replace(segment, task=segment.rest, rest="")
            if all(map(is_compound, (task for task in tasks if parse_task(task).suite))):
                settled |= {(*parent, n): _as_one_task(n, s) for n, s in segments.items() if s.task}
            continue
        settled |= {(*parent, name): seed for name, seed in _among_seeds(segments).items()}
        families: dict[tuple[str | None, str], dict[str, int]] = defaultdict(dict)
        for name, segment in segments.items():
            if segment.number:
                stem = segment.rest.removesuffix(segment.number).rstrip("-_ ")
                families[segment.task, stem][name] = int(segment.number)
        for (task, stem), numbers in families.items():
            ordered = sorted(numbers.values())
            is_counted = ordered == list(range(ordered[0], ordered[0] + len(ordered)))
            if len(ordered) > 1 and (is_counted or 42 in ordered):  # nobody sets a size to 42
                settled |= {(*parent, n): Segment(task, str(i), stem) for n, i in numbers.items()}
    return settled


def _without_short_ids(paths: set[Parts]) -> dict[Parts, Segment]:
    """curve_8bd22 beside curve_af006 are runs under ids, such as Ray Tune's, too short to tell."""
    steps = {path[: index + 1] for path in paths for index in range(len(path))}
    found = {step: parts for step in steps if (parts := _SHORT_ID.fullmatch(step[-1]))}
    settled: dict[Parts, Segment] = {}
    for stem, own in grouped(found, lambda step: found[step][1]).items():
        ids = {found[step][2] for step in own}
        drawn = [i for i in ids if re.search(r"\d[a-df]|[a-df]\d", i) and not names_algorithm(i)]
        if len(drawn) > max(1, len(ids) / 3):
            settled |= dict.fromkeys(own, parse_segment(stem))
    return settled


def _are_run_ids(segments: dict[str, Segment]) -> bool:
    """Weights & Biases draws eight letters and digits, and its examples log to runs/ID/."""
    if not all(re.fullmatch(r"[a-z\d]{8}", name) and not s.task for name, s in segments.items()):
        return False
    named = sum(name.startswith(tuple(ALGORITHMS)) for name in segments)
    is_drawn = len({name[:2] for name in segments}) - named > 0.8 * len(segments)
    mixed = sum(bool(re.search(r"\d[a-z]", name)) for name in segments)
    return len(segments) > 2 and is_drawn and 2 * mixed > len(segments)


def _among_seeds(segments: dict[str, Segment]) -> dict[str, Segment]:
    """td3_0, td3_1 and td3_2 are seeds, so a number above them, as in 10/td3_0, is a setting."""
    # PPO_1, PPO_2 and PPO_3 may be attempts, which Stable-Baselines3 counts from 1.
    found: dict[str, Segment] = {}
    ended = (name for name, segment in segments.items() if segment.seed and not segment.sureness)
    for names in grouped(ended, lambda name: (segments[name].task, segments[name].rest)).values():
        is_count = all(re.fullmatch(r"[A-Z][A-Za-z\d]+_[1-9]\d?", name) for name in names)
        if len(names) > 2 and not is_count:
            found |= {name: replace(segments[name], sureness=1) for name in names}
    return found


def _as_one_task(name: str, segment: Segment) -> Segment:
    """Among tasks of the Control Suite, reacher-three-easy is one too, and not Gym's Reacher."""
    whole = f"{segment.task}-{segment.rest}"
    is_task = segment.rest and whole in name and whole.islower() and not segment.has_algorithm
    return replace(segment, task=whole, rest="") if is_task else segment


def _task(own: list[Segment], parents: list[Segment]) -> str | None:
    near = [s for s in parents[:2] if s.task and (not s.rest or s.has_algorithm)][:1]
    tasks = [segment.task for segment in own if segment.task] or [s.task or "" for s in near]
    # A version marks a task for certain; of the rest, the innermost is likeliest.
    return max(reversed(tasks), key=lambda task: bool(parse_task(task).env_version), default=None)


def _seed_index(own: list[Segment]) -> int | None:
    found = [index for index, segment in enumerate(own) if segment.seed]
    return max(reversed(found), key=lambda index: own[index].sureness, default=None)


def _rests(own: list[Segment], names: Parts, task: str | None, seed: int | None) -> list[str]:
    """A number or game that is not this run's seed or task stays in the name, as in batch/64/s1."""
    usual = name_key(parse_task(task or "").task)
    rests = []
    for index, (segment, name) in enumerate(zip(own, names, strict=True)):
        is_setting = seed is not None and index < seed and segment.seed and not segment.task
        if is_setting and segment.sureness > 1:  # seed3/ppo_seed3 says it twice
            is_setting = segment.seed != own[seed or 0].seed
        is_namesake = segment.task == name and not usual.startswith(name_key(parse_task(name).task))
        rest = name if is_setting or is_namesake else segment.rest
        if len(usual) > 4 and not is_namesake:  # as in ppohopper
            rest = re.sub(rf"(?i)(?<=[a-z]){re.escape(usual)}$", "", rest)
        if rest and not (len(rest) > 3 and usual.startswith(name_key(rest))):
            rests.append(rest)
        # Above a folder that says it is a seed's, the 55 of Maze-v0_55 is not one.
        is_numbered = segment.task and segment.sureness < 2 and index < (seed or 0)
        if segment.seed and is_numbered and own[seed or 0].sureness == 3:
            rests.append(segment.seed)
    return list({name_key(rest): rest for rest in rests}.values())


def _parents_rest(own: list[Segment], parents: list[Segment]) -> list[str]:
    is_within_a_run = bool(own and (own[0].task or own[0].seed))
    near = [segment for segment in parents[:2] if segment.rest] if is_within_a_run else []
    return [s.rest for s in near or [s for s in parents if s.has_algorithm]][:1]
