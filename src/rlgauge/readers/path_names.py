"""What paths say of their runs: each step alone, and then each path beside the others."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from unicodedata import normalize

from rlgauge.model.groups import grouped
from rlgauge.model.text import name_key
from rlgauge.readers.trace import Named, Parts
from rlgauge.suites.namesakes import OWN_IDS
from rlgauge.suites.tasks import parse_task

_PARENTS = 3
ALGORITHMS = frozenset(
    """
    a2c a3c acer acktr apex appo ars bbf bro btr c51 crossq curl d4pg ddpg ddqn der diamond dmpo
    dqn dreamer dreamerv2 dreamerv3 drm droq drq drqv2 efficientzero flashsac impala ippo iqn iris
    maddpg mappo mbpo mpo mrq muzero npg planet ppg ppo pqn qmix qrdqn r2d2 rad rainbow redq
    reinforce rpo sac simba simbav2 slac spr td3 td7 tdmpc tdmpc2 tqc trpo vdn vpg
    awac calql coma cql fql grpo happo hatrpo iql qplex qtran rebrac rlpd
    """.split()  # noqa: SIM905
)
_GENERIC = re.compile(
    r"(all|my|raw|ray|tb|tensorboard|learning|training|exp|gym|atari|dmc|dmc-visual)?[-_ ]?"
    r"(runs?|logs?|logdir|results?|outputs?|out|data|curves?|scores?|experiments?|exp|mlruns"
    r"|sacred|wandb|multirun|tmp|temp|stdin|seeds?|trials?|version|downloads|desktop|documents"
    r"|benchmark|progress|tensorboard|tb|table|export|value"
    r"|column( \d+)?|dmc|atari|gym|mujoco|ale|/)",
    re.IGNORECASE,
)
_CLASSIC = """
    cartpole pendulum acrobot mountaincar mountaincarcontinuous lunarlander lunarlandercontinuous
    bipedalwalker bipedalwalkerhardcore carracing frozenlake taxi
""".split()  # noqa: SIM905
_EDGE = r"(?<![^\W_])"
_END = r"(?![^\W_]|\.\d)"
_TIME = r"[0-2]\d(?:[-_:.h]?[0-5]\d){1,2}(?:\.\d+|[-_]\d{6})?"
_STAMP = re.compile(
    rf"{_EDGE}((?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d([-_T ]{{0,2}}{_TIME})?"
    rf"|\d\d[-_.]\d\d[-_.](?:20)?\d\d[-_T ]{{1,2}}{_TIME}"
    rf"|(?:\d{{4}}_\d{{4}}|\d{{6}})[-_]\d{{6}}|\d{{10}}\.\d+"
    r"|[0-9a-f]{5}_\d{5}(_\d+)?|\d{10,}|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}|\d\d-\d\d-\d\d"
    r"|[01]\d-[0-3]\d(?=-im\d)"  # the month and day in the folders of CURL and its forks
    rf"|(?:[A-Z][a-z]{{2}}[ _]+){{2}}\d\d?[ _]{_TIME}[ _]\d{{4}}"
    rf"|[A-Z][a-z]{{2}}-?\d\d[-_]\d\d-\d\d-\d\d.*){_END}"
)
_SEED = re.compile(
    rf"{_EDGE}(?:seed[-_=: ]?|s)(\d+){_END}|seed[-_=: ]?(\d+)(?:{_END}|(?=[a-z]{{3}}))",
    re.IGNORECASE,
)
# The ids of a run in the folder names of Weights & Biases, Ray Tune and Hydra.
_RUN_ID = re.compile(
    r"^(offline-)?run-\d{8}_\d{6}-\w{8}$|_\d+(?=_[^/]*\d{4}(-\d\d){2}_\d\d(-\d\d){2}\w{8}$)"
    r"|(?<=\d\d-\d\d-\d\d)(?<=_.{8})\w{8}$|^[0-2]\d[0-5]\d[0-5]\d_|^\d+_(?=[a-z][\w.]*=)"
)
_REPEAT = re.compile(rf"{_EDGE}ar\d{_END}")  # the action repeat, which differs by task
_RUN = re.compile(rf"{_EDGE}(?:run|trial|rep|version)[-_=: ]?(\d+){_END}", re.IGNORECASE)
# In lower case, ours-v2 is sooner an algorithm; but nobody calls theirs v0.
_VERSIONED = re.compile(
    r"(?:[A-Z][A-Za-z0-9]*)(?:-[A-Z0-9][A-Za-z0-9]*)*?-v\d+"
    rf"|{_EDGE}[a-z][a-z0-9]*(?:-[a-z]+)*?-v0{_END}"
)
_CLEANRL = re.compile(r"(?P<task>.+?)__(?P<rest>.+?)__(?P<seed>\d+)(?P<more>__.+?)?__\d{9,}")
_FILLER = re.compile(r"[-_ ](env|task|game)$")
_SURE_MAP = re.compile(r"(\d\d?[cmsz]){2,3}|\d\w+_vs_\d\w+")  # of StarCraft
_MAP = re.compile(rf"{_SURE_MAP.pattern}|\d+m|MMM2?|corridor")
_SEPARATORS = " -_.,/=:\0"
_LONGEST_TASK = 7
_SIZES = frozenset(2**power for power in range(5, 21))  # ppo_256 is a setting sooner than a seed


@dataclass(frozen=True)
class Segment:
    """A folder's or file's name, taken apart.

    Attributes:
        rest: What is left once the task, the seed and any time stamp are taken out.
        number: A number at the end of `rest`, which siblings may show to be a seed.
        sureness: How plainly the seed is one: `seed3`, then `run3`, `3` and `ppo_3`.
    """

    task: str | None = None
    seed: str | None = None
    rest: str = ""
    number: str | None = None
    sureness: int = 0

    @property
    def has_algorithm(self) -> bool:
        """Whether a well-known algorithm is named."""
        return names_algorithm(self.rest)


def names_algorithm(text: str) -> bool:
    """Whether any word of the text is a well-known algorithm."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return name_key(text) in ALGORITHMS or not ALGORITHMS.isdisjoint(words)


def _is_compound(task: str) -> bool:
    """Whether the task is of a suite whose names are a body and a goal, as walker-walk is."""
    name = parse_task(task)
    return bool(name.suite) and "-" in name.task


def _cut(text: str, start: int, end: int) -> str:
    """The text with a stretch blanked out, so that what stood on either side stays apart."""
    return f"{text[:start]}\0{text[end:]}"


def _find_task(text: str, known: str | None) -> tuple[int, int] | None:
    """The longest run of words that names a task."""
    if found := OWN_IDS.search(text):
        return found.span()
    words = [found.span() for found in re.finditer(r"[^\W_]+", text)][:40]
    stem = name_key(re.sub(r"(NoFrameskip)?-v\d+$", "", known or ""))
    for size in range(min(len(words), _LONGEST_TASK), 0, -1):
        for (start, _), (_, end) in zip(words, words[size - 1 :], strict=False):
            span = text[start:end]
            if "\0" not in span and (
                parse_task(span).family or name_key(span) == name_key(known or "")
            ):
                return start, end
    if found := _VERSIONED.search(text):
        lead = re.match(r"([^\W_]+)-(?=.+-v\d)", found[0])
        skip = lead.end() if lead and lead[1].casefold() in ALGORITHMS else 0
        if found[0][skip:].rpartition("-")[0].casefold() not in ALGORITHMS:
            return found.start() + skip, found.end()
    return next(((a, b) for a, b in words if text[a:b].casefold() in (*_CLASSIC, stem)), None)


@lru_cache(maxsize=16384)
def parse_segment(name: str, known_task: str | None = None) -> Segment:
    """Take the task and the seed out of a name such as `TD3_Ant-v1_0` or `ppo_seed3`."""
    name = normalize("NFC", name)
    if found := _CLEANRL.fullmatch(name):
        return Segment(found["task"], found["seed"], found["rest"] + (found["more"] or ""), None, 3)
    text, seed, task = _REPEAT.sub("\0", _STAMP.sub("\0", _RUN_ID.sub("\0", name))), None, None
    sureness = 3 if _SEED.search(text) else 2 if _RUN.search(text) else int(name.isdigit())
    if marked := _SEED.search(text) or _RUN.search(text):
        seed, text = marked[marked.lastindex or 1], _cut(text, *marked.span())
    if span := _find_task(text, known_task):
        start, end = span
        # walker-walk-backwards is a task of its own, not walker-walk by an agent named backwards.
        more = re.match(r"(-[a-z]+)+(?=$|[_\0 ])", text[end:])
        if (
            more
            and _is_compound(text[start:end])
            and "-" in text[start:end]
            and not names_algorithm(more[0])
        ):
            end += more.end()
        task, text = text[start:end], _cut(text, start, end)
    number = None
    if seed is None and (last := re.search(r"(?:^|[-_ \0])(\d{1,9})[-_ \0]*$", text)):
        before = re.split(r"[-_ ]+", text[: last.start(1)].rstrip("-_ "))[-1]
        is_sure = before[-1:] in ("", "\0") or before.casefold() in ALGORITHMS
        is_a_size = before[-1:] not in ("", "\0") and int(last[1]) in _SIZES
        if (is_sure or _GENERIC.fullmatch(before)) and not is_a_size:
            seed, text = last[1], text[: last.start(1)]
        else:
            number = last[1]
    if text == name:
        return Segment(rest="" if _GENERIC.fullmatch(name) else name, number=number)
    pieces = (_FILLER.sub("", piece.strip(_SEPARATORS)) for piece in text.split("\0"))
    kept = [
        p
        for p in pieces
        if p and not _GENERIC.fullmatch(p) and p.lower() not in ("atari100k", "task", "env")
    ]
    return Segment(task, seed, "_".join(kept), number, sureness)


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
    settled = _by_siblings(set(paths.values()))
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
        maps = [name for name in segments if has_maps and _MAP.fullmatch(name)]
        settled |= {(*parent, name): Segment(task=name) for name in maps}
        segments = {name: segment for name, segment in segments.items() if name not in maps}
        tasks = {s.task for s in segments.values() if s.task and not s.rest}
        others = {name: s for name, s in segments.items() if s.rest and not s.task}
        if len(tasks) >= max(2, len({s.rest for s in others.values()})):
            for name, segment in others.items():
                if not segment.has_algorithm:
                    settled[(*parent, name)] = replace(segment, task=segment.rest, rest="")
            if all(map(_is_compound, (task for task in tasks if parse_task(task).suite))):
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
    return list({name_key(rest): rest for rest in rests}.values())


def _parents_rest(own: list[Segment], parents: list[Segment]) -> list[str]:
    is_within_a_run = bool(own and (own[0].task or own[0].seed))
    near = [segment for segment in parents[:2] if segment.rest] if is_within_a_run else []
    return [s.rest for s in near or [s for s in parents if s.has_algorithm]][:1]
