"""Task names: one spelling for each task, whatever a log calls it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Literal

from rlgauge.model.text import name_key
from rlgauge.suites.benchmark import Benchmark
from rlgauge.suites.benchmark_file import BENCHMARKS

_VERSION = re.compile(r"[-_ ](v\d+)$", re.IGNORECASE)
Observation = Literal["pixels", "states"]


@dataclass(frozen=True)
class TaskName:
    """A task's usual name, with what its logged name says about the protocol.

    Attributes:
        suite: A benchmark that knows the task. Others of its family may too.
    """

    task: str
    suite: Benchmark | None = None
    env_version: str | None = None
    observation: Observation | None = None

    @property
    def family(self) -> str | None:
        """What the benchmarks that have this task share."""
        return self.suite.family if self.suite else None


def _any_of(words: Iterable[str]) -> str:
    """A pattern for these words, longest first, with any of their separators."""
    spelled = (re.sub(r"\\?[-_]", "[-_ ]?", re.escape(word)) for word in words)
    return "|".join(sorted(spelled, key=len, reverse=True)) or "(?!)"


class _Spellings:
    """How one benchmark's tasks are written."""

    def __init__(self, suite: Benchmark) -> None:
        self.suite = suite
        seen = {p: how for how, prefixes in suite.observation_prefixes.items() for p in prefixes}
        self.observations = {name_key(prefix): how for prefix, how in seen.items()}
        self.prefix = re.compile(rf"({_any_of([*suite.prefixes, *seen])})[-_/ ]+", re.IGNORECASE)
        self.suffix = re.compile(rf"[-_]?({_any_of(suite.suffixes)})$", re.IGNORECASE)
        self.names = {
            name: task
            for task in (*suite.spellings, *suite.related)
            for name in (task, *suite.spellings.get(task, ()))
        }
        self.by_key: dict[str, list[str]] = {}
        for name in self.names:
            self.by_key.setdefault(name_key(self.split(name)[0]), []).append(name)

    def split(self, name: str) -> tuple[str, str | None, str | None, bool]:
        """The bare name, its version, its prefix, and whether it is marked as this suite's."""
        prefix = self.prefix.match(name)
        rest, marks = self.suffix.subn("", name[prefix.end() if prefix else 0 :])
        version = _VERSION.search(rest)
        bare, more = self.suffix.subn("", _VERSION.sub("", rest))
        is_marked = bool(prefix or marks or more)
        return bare, version[1].lower() if version else None, prefix and prefix[1], is_marked

    def parse(self, name: str, *, is_expected: bool) -> TaskName | None:
        bare, version, prefix, is_marked = self.split(name)
        alike = self.by_key.get(name_key(bare), [])
        if is_expected and not alike:
            alike = self.by_key.get(name_key(self.suite.short_names.replace("{}", bare)), [])
        if len(alike) > 1 or self.suite.origin:
            # In a user's suite, a version or a sign may be all that tells two tasks apart.
            alike = [found] if (found := match_task(name, alike) or match_task(bare, alike)) else []
        if not alike:
            return None
        task = self.names[alike[0]]
        is_sure = (
            is_expected
            or is_marked
            or name in self.names
            or name_key(bare) != name_key(self.split(task)[0])
        )
        if task in self.suite.common_names and not is_sure:
            return None
        seen = self.observations.get(name_key(prefix or ""))
        return TaskName(task, self.suite, version, seen)  # type: ignore[arg-type]


_spellings = lru_cache(maxsize=64)(_Spellings)


@cache
def _families() -> list[Benchmark]:
    """The first benchmark of each family."""
    return list({suite.family: suite for suite in reversed(BENCHMARKS.values())}.values())[::-1]


@lru_cache(maxsize=16384)
def parse_task(logged: str, suite: Benchmark | None = None) -> TaskName:
    """Recognise a task by its whole name. One that no suite knows keeps its name as logged.

    Args:
        logged: The name, such as `ALE/MsPacman-v5`.
        suite: The benchmark that the runs are on. Then `push` is enough for `mw-push`.
    """
    name = logged.strip()
    if suite and (own := _spellings(suite).parse(name, is_expected=True)):
        return own
    for family in _families():
        if known := _spellings(family).parse(name, is_expected=False):
            is_member = suite is not None and known.task in suite.members
            return replace(known, suite=suite) if is_member else known
    version = _VERSION.search(name)
    return TaskName(name, None, version[1].lower() if version else None)


def match_task(name: str, names: Sequence[str]) -> str | None:
    """The one of `names` that is `name` in another spelling, if just one is."""
    if name in names:
        return name

    def plain(text: str) -> str:
        return name_key(text.replace("+", "plus"))

    versioned = _VERSION.search(name)
    for fits in (
        lambda other: plain(other) == plain(name),
        lambda other: (
            not (versioned and _VERSION.search(other))
            and plain(_VERSION.sub("", other)) == plain(_VERSION.sub("", name))
        ),
    ):
        if found := [other for other in names if fits(other)]:  # type: ignore[no-untyped-call]
            return found[0] if len(found) == 1 else None
    return None


def is_glob(typed: str) -> bool:
    """Whether a typed task stands for several."""
    return "*" in typed or "?" in typed


def tasks_meant(typed: str, logged: Iterable[str], suite: Benchmark | None = None) -> list[str]:
    """The logged names that a glob or a group stands for. Try a task of that very name first.

    Without `suite`, a group is that of each task's own benchmark.
    """

    def fits(name: str) -> bool:
        known = parse_task(name, suite)
        if is_glob(typed):
            pattern = _unseparated(typed).replace("[", "[[]")
            return any(fnmatchcase(_unseparated(text), pattern) for text in (name, known.task))
        groups = known.suite.groups if known.suite else {}
        return any(name_key(g) == name_key(typed) and known.task in groups[g] for g in groups)

    return [name for name in dict.fromkeys(logged) if fits(name)]


def _unseparated(text: str) -> str:
    return re.sub(r"[_ ]", "-", text.casefold())


def is_group(typed: str, suite: Benchmark | None = None) -> bool:
    """Whether this is a group's name, and so cannot name a task that the files leave unnamed."""
    suites = [suite] if suite else _families()
    return any(name_key(typed) == name_key(name) for item in suites for name in item.groups)
