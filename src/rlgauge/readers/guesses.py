"""What whole paths say of their runs, each seen beside the others."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile

from rlgauge.model.text import name_key
from rlgauge.readers.places import Parts
from rlgauge.readers.segments import Segment, parse_segment
from rlgauge.readers.trace import Trace
from rlgauge.suites.tasks import parse_task

_PARENTS = 3


@dataclass(frozen=True)
class Guess:
    """A path's task and seed, the rest of its names, and the name that the user typed."""

    task: str | None
    seed: str | None
    rests: list[str]
    fallback: str | None


def path_of(trace: Trace) -> Parts:
    """The run's place, with a wide table's header as its last step."""
    return (*trace.place, trace.label) if trace.label else trace.place


def shared_start(paths: set[Parts]) -> list[str]:
    """The steps with which all paths begin."""
    steps = zip(*paths, strict=False)
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, steps)]


def guess_names(traces: list[Trace]) -> dict[Trace, Guess]:
    """What lies within the path named counts. Of its parents, only an unmistakable name does."""
    paths = {trace: path_of(trace) for trace in traces}
    shared = len(shared_start(set(paths.values())))
    settled = _by_siblings(set(paths.values()))
    guesses = {}
    for trace, path in paths.items():
        segments = [
            settled.get(path[: index + 1]) or parse_segment(name, trace.task)
            for index, name in enumerate(path)
        ]
        start = max(0, min(shared, trace.root, len(trace.place) - 1))
        own, parents = segments[start:], segments[max(0, start - _PARENTS) : start][::-1]
        task = _task(own, parents)
        seed = _seed_index(own)
        rests = _rests(own, path[start:], trace.task or task, seed) or _parents_rest(own, parents)
        typed = path[min(trace.root, len(path) - 1)] if path else "stdin"
        is_plain = not (parse_segment(typed).task or parse_segment(typed).seed or typed == "stdin")
        guesses[trace] = Guess(
            task, None if seed is None else own[seed].seed, rests, typed if is_plain else None
        )
    return guesses


def _by_siblings(paths: set[Parts]) -> dict[Parts, Segment]:
    """Names that only their siblings explain: mine_1 beside mine_2, or a task among tasks."""
    children: dict[Parts, dict[str, Segment]] = defaultdict(dict)
    for path in paths:
        for index, name in enumerate(path):
            children[path[:index]][name] = parse_segment(name)
    settled = {}
    for parent, segments in children.items():
        tasks = {s.task for s in segments.values() if s.task and not s.rest}
        others = {name: s for name, s in segments.items() if s.rest and not s.task}
        if len(tasks) >= max(2, len({s.rest for s in others.values()})):
            for name, segment in others.items():
                if not segment.has_algorithm:
                    settled[(*parent, name)] = replace(segment, task=segment.rest, rest="")
            if {parse_task(task).family for task in tasks} - {None} == {"dmc"}:
                settled |= {(*parent, n): _as_one_task(n, s) for n, s in segments.items() if s.task}
            continue
        families: dict[tuple[str | None, str], dict[str, int]] = defaultdict(dict)
        for name, segment in segments.items():
            if segment.number:
                stem = segment.rest.removesuffix(segment.number).rstrip("-_ ")
                families[segment.task, stem][name] = int(segment.number)
        for (task, stem), numbers in families.items():
            ordered = sorted(numbers.values())
            if len(ordered) > 1 and ordered == list(range(ordered[0], ordered[0] + len(ordered))):
                settled |= {(*parent, n): Segment(task, str(i), stem) for n, i in numbers.items()}
    return settled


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
        is_namesake = segment.task == name and not usual.startswith(name_key(parse_task(name).task))
        rest = name if is_setting or is_namesake else segment.rest
        if rest and not (len(rest) > 3 and usual.startswith(name_key(rest))):
            rests.append(rest)
    return list({name_key(rest): rest for rest in rests}.values())


def _parents_rest(own: list[Segment], parents: list[Segment]) -> list[str]:
    is_within_a_run = bool(own and (own[0].task or own[0].seed))
    near = [segment for segment in parents[:2] if segment.rest] if is_within_a_run else []
    return [s.rest for s in near or [s for s in parents if s.has_algorithm]][:1]
