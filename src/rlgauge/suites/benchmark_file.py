"""A benchmark's TOML file. Bundled ones and a user's are read alike."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from rlgauge.model.errors import InputError, RlgaugeError, UnknownNameError, VersionError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.model.protocol import FIELD_KINDS, Protocol
from rlgauge.model.toml_file import TomlFile
from rlgauge.suites.benchmark import AGGREGATES, Benchmark, Level, Reference

BENCHMARK_VERSION = 1
_DATA = Path(__file__).with_name("data")
# In the order of the report.
_FIRST = ("atari-57", "atari-100k", "gym-mujoco", "dmc-pixels", "dmc-states")

_NUMBER, _LEVELS = (int, float, str), (list, dict)
_AS_THEY_ARE = {
    "task_noun": str,
    "short_names": str,
    "complete": bool,
    "normalise": bool,
    "bounded": bool,
    "open_ended": bool,
    "lower_is_better": bool,
    "repeats_actions": bool,
}
_COUNTS = {
    "frames_per_step": "frames_per_step",
    "episode_frames": "episode_frames",
    "budget": "budget_frames",
}
_NAME_LISTS = ("related", "prefixes", "suffixes")
_TEXTS = "name title extends family score aggregate reference top bottom description source"
_TABLES = "tasks groups aggregates references protocol reference_protocol observation_prefixes"
_KEYS: dict[str, Any] = {
    "version": int,
    **dict.fromkeys(_TEXTS.split(), str),
    **dict.fromkeys(_TABLES.split(), dict),
    **dict.fromkeys(("low", "high", *_COUNTS), _NUMBER),
    **dict.fromkeys(("only", "usual", "deciding", "common_names", *_NAME_LISTS), list),
    **_AS_THEY_ARE,
    "levels": _LEVELS,
}
_LEVEL_KEYS = {"levels": _LEVELS, "higher_levels": _LEVELS}
_TASK_KEYS = {
    **dict.fromkeys(("low", "high", "most", "untrained"), _NUMBER),
    "spellings": list,
    **_LEVEL_KEYS,
}
_REFERENCE_KEYS = {
    **dict.fromkeys(("description", "source", "top"), str),
    **dict.fromkeys(("when", "scores"), dict),
    "amends": bool,
}
_KINDS = {str: "text in quotes", bool: "true or false", list: "a list in [ ]", dict: "a table"}

Keys = tuple[str, ...]
Rename = Callable[[str], str]


class _Reader:
    """One file, over the one that it extends. Each error names its line."""

    def __init__(self, file: TomlFile, rename: Rename) -> None:
        self.file, self.rename = file, rename
        own = self.checked(file.table, _KEYS)
        if own.get("version", 1) != BENCHMARK_VERSION:
            raise VersionError(own["version"], BENCHMARK_VERSION, file.place("version"))
        if not own.get("name", "").strip():
            raise InputError("a benchmark needs a name", 'Add name = "mine".', file.path)
        base: dict[str, Any] = {}
        if "extends" in own:
            self.require(own["extends"], bundled_names(), "benchmark", "extends")
            base = _Reader(_bundled_file(own["extends"]), str).table
            is_rescaled = own.keys() & {"tasks", "low", "high"}
            base |= {"title": own["name"], **({"reference": own["name"]} if is_rescaled else {})}
        self.table: dict[str, Any] = {"family": own["name"], "reference": own["name"]} | base | own
        self.table["tasks"] = base.get("tasks", {}) | own.get("tasks", {})
        self.typed = self.task_names()

    def task_names(self) -> dict[str, str]:
        """Each task's usual name, with its name as the file has it."""
        typed: dict[str, str] = {}
        for name, task in self.table["tasks"].items():
            self.checked(task, _TASK_KEYS, "tasks", name)
            if typed.setdefault(usual := self.rename(name), name) != name:
                cause = f"{name} and {typed[usual]} are one task"
                raise InputError(cause, "Keep one of them.", self.file.place("tasks", name))
        if not typed:
            remedy = 'Add a table such as [tasks."Hopper"] with low and high, for each task.'
            raise InputError("a benchmark needs tasks", remedy, self.file.path)
        return typed

    def checked(self, table: Any, kinds: Mapping[str, Any], *at: str) -> dict[str, Any]:
        self.of_kind(table, dict, at)
        for key, value in table.items():
            self.require(key, kinds, "key", *at, key)
            self.of_kind(value, kinds[key], (*at, key))
        return dict(table)

    def of_kind(self, value: Any, kind: Any, at: Keys) -> None:
        if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
            wanted = "a list in [ ]" if kind is _LEVELS else _KINDS.get(kind, "a number")
            cause = f"{at[-1]} cannot be {value!r}"
            raise InputError(cause, f"Give {wanted}.", self.file.place(*at))

    def require(self, name: object, valid: Any, kind: str, *at: str) -> None:
        if not isinstance(name, str) or name not in valid:
            raise UnknownNameError(kind, str(name), valid, self.file.place(*at))

    def number(self, value: Any, *at: str) -> float:
        self.of_kind(value, _NUMBER, at)
        return self.placed(lambda: parse_number(value), at)  # type: ignore[no-any-return]

    def placed(self, parse: Callable[[], Any], at: Keys) -> Any:
        try:
            return parse()
        except RlgaugeError as error:
            raise InputError(error.cause, error.remedy, self.file.place(*at)) from None

    def texts(self, values: Any, *at: str) -> tuple[str, ...]:
        self.of_kind(values, list, at)
        for value in values:
            self.of_kind(value, str, at)
        return tuple(values)

    def protocol(self, table: Mapping[str, Any], *at: str) -> Protocol:
        for key in table:
            self.require(key, FIELD_KINDS, "protocol field", *at, key)
        return self.placed(lambda: Protocol(**table), at)  # type: ignore[no-any-return]

    def among(self, patterns: Any, groups: Mapping[str, Keys], *at: str) -> tuple[str, ...]:
        """The tasks that a list of names, globs and groups stands for."""
        found: list[str] = []
        for pattern in self.texts(patterns, *at):
            if pattern in groups or self.rename(pattern) in self.typed:
                found += groups.get(pattern) or [self.rename(pattern)]
            elif fitting := [task for task, as_ in self.typed.items() if fnmatchcase(as_, pattern)]:
                found += fitting
            else:
                self.require(pattern, self.table["tasks"], "task", *at)
        return tuple(dict.fromkeys(found))

    def scale(self, low: Any, high: Any, *at: str) -> tuple[float, float]:
        ends = self.number(low, *at, "low"), self.number(high, *at, "high")
        if ends[0] == ends[1]:
            cause = f"low and high of {at[-1]} are both {low}, so they give no scale"
            raise InputError(cause, "Mend one of them.", self.file.place(*at, "high"))
        return ends

    def own_scores(self) -> dict[str, tuple[float, float]]:
        scores = {}
        for task, name in self.typed.items():
            given = self.table | self.table["tasks"][name]
            if lacking := {"low", "high"} - given.keys():
                if len(lacking) == 1:
                    cause = f"{name} has no {lacking.pop()}"
                    raise InputError(cause, "Add it.", self.file.place("tasks", name))
                continue
            low, high = scores[task] = self.scale(given["low"], given["high"], "tasks", name)
            if low > high:
                raise InputError(
                    f"low of {name} is above its high",
                    "Swap them. If the score is a cost, also add lower_is_better = true.",
                    self.file.place("tasks", name, "low"),
                )
        return scores

    def references(self) -> tuple[Reference, ...]:
        table, own = self.table, self.own_scores()
        top, about = table.get("top", "high score"), table.get("description", table["name"])
        found = [Reference(table["reference"], about, table.get("source", ""), own, top)]
        for name, given in table.get("references", {}).items():
            at = ("references", name)
            other = self.checked(given, _REFERENCE_KEYS, *at)
            scores = dict(own) if other.get("amends") else {}
            for task, ends in other.get("scores", {}).items():
                if not isinstance(ends, list) or len(ends) != 2:
                    where = self.file.place(*at, "scores", task)
                    raise InputError(f"{task} needs two scores", "Give [low, high].", where)
                scores[self.rename(task)] = self.scale(ends[0], ends[1], *at, "scores", task)
            when = self.protocol(other["when"], *at, "when") if "when" in other else None
            texts = other.get("description", name), other.get("source", "")
            found.append(Reference(name, *texts, scores, other.get("top", top), when))
        return tuple(replace(item, bottom=table.get("bottom", "low score")) for item in found)

    def levels(self, given: Any, scale: tuple[float, float] | None, *at: str) -> tuple[Level, ...]:
        """Raw scores, or shares of the scale such as "50%". In a table, each has a name."""
        found = []
        for name, value in given.items() if isinstance(given, dict) else ((None, v) for v in given):
            if not str(value).endswith("%"):
                found.append(Level(self.number(value, *at), name))
            elif scale:
                share = self.number(value[:-1], *at) / 100
                score = float(f"{scale[0] + share * (scale[1] - scale[0]):.12g}")
                found.append(Level(score, name or (None if scale == (0, 100) else value)))
        return tuple(found)

    def all_levels(self, members: Keys, own: Reference) -> dict[str, dict[str, tuple[Level, ...]]]:
        table, scales = self.table, dict(own.scores)
        tables = {task: ("tasks", self.typed[task]) for task in members}
        for name, given in table.get("aggregates", {}).items():
            self.require(name, AGGREGATES, "aggregate", "aggregates", name)
            self.checked(given, _LEVEL_KEYS, "aggregates", name)
            tables[name] = ("aggregates", name)
        is_raw = not table.get("normalise", True)
        if is_raw and len(set(scales.values())) > 1:
            remedy = "Give all tasks the same low and high, or remove this line."
            raise InputError("raw scores need one scale", remedy, self.file.place("normalise"))
        if scales:
            scales |= dict.fromkeys(AGGREGATES, next(iter(scales.values())) if is_raw else (0, 100))
        found = {
            key: {
                task: self.levels(table[part][name][key], scales.get(task), part, name, key)
                for task, (part, name) in tables.items()
                if key in table[part][name]
            }
            for key in _LEVEL_KEYS
        }
        shared = table.get("levels", ())
        values = shared.values() if isinstance(shared, dict) else shared
        # A raw level means nothing for a normalised aggregate.
        with_aggregates = is_raw or all(str(value).endswith("%") for value in values)
        everyone = (*members, *(AGGREGATES if with_aggregates else ())) if shared else ()
        found["shared_levels"] = {t: self.levels(shared, scales.get(t), "levels") for t in everyone}
        return found

    def benchmark(self, origin: tuple[str, str] | None) -> Benchmark:
        table, references = self.table, self.references()
        groups: dict[str, Keys] = {}
        for name, patterns in table.get("groups", {}).items():
            groups[name] = self.among(patterns, {}, "groups", name)
        members = self.among(table.get("only", ["*"]), groups, "only")
        usual = self.among(table["usual"], groups, "usual") if "usual" in table else members
        tasks = {task: table["tasks"][name] for task, name in self.typed.items()}
        deciding = self.texts(table.get("deciding", ["env_version"]), "deciding")
        for name in deciding:
            self.require(name, FIELD_KINDS, "protocol field", "deciding")
        if "aggregate" in table:
            self.require(table["aggregate"], AGGREGATES, "aggregate", "aggregate")
        plain: dict[str, Any] = {
            **{key: table[key] for key in _AS_THEY_ARE if key in table},
            **{key: self.texts(table.get(key, []), key) for key in _NAME_LISTS},
            **{k: self.protocol(table.get(k, {}), k) for k in ("protocol", "reference_protocol")},
            **{name: self.count(key) for key, name in _COUNTS.items() if key in table},
            **self.all_levels(members, references[0]),
        }
        return Benchmark(
            name=table["name"],
            title=table.get("title", table["name"]),
            family=table["family"],
            score_name=table.get("score", "return"),
            members=members,
            tasks=tuple(task for task in usual if task in members),
            groups=groups,
            aggregate=table.get("aggregate"),
            references=references,
            ceilings=self.task_numbers("most"),
            untrained=self.task_numbers("untrained"),
            deciding_fields=deciding,
            spellings={
                task: self.texts(given.get("spellings", []), "tasks", self.typed[task], "spellings")
                for task, given in tasks.items()
            },
            common_names=self.among(table.get("common_names", []), groups, "common_names"),
            observation_prefixes={
                seen: self.texts(prefixes, "observation_prefixes", seen)
                for seen, prefixes in table.get("observation_prefixes", {}).items()
            },
            origin=origin,
            **plain,
        )

    def task_numbers(self, key: str) -> dict[str, float]:
        tasks = self.table["tasks"]
        having = {task: name for task, name in self.typed.items() if key in tasks[name]}
        return {task: self.number(tasks[at][key], "tasks", at, key) for task, at in having.items()}

    def count(self, key: str) -> int:
        return int(self.placed(lambda: parse_count(self.table[key], least=1), (key,)))


def read_benchmark(
    file: TomlFile, rename: Rename = str, origin: tuple[str, str] | None = None
) -> Benchmark:
    """Check a file and make its benchmark. `rename` gives each task its usual name."""
    return _Reader(file, rename).benchmark(origin)


def bundled_names() -> list[str]:
    """The benchmarks that come with rlgauge."""
    return list(dict.fromkeys([*_FIRST, *sorted(path.stem for path in _DATA.glob("*.toml"))]))


def _bundled_file(name: str) -> TomlFile:
    path = _DATA / f"{name}.toml"
    text = path.read_text(encoding="utf-8")
    return TomlFile(path, text, tomllib.loads(text))


BENCHMARKS = {name: read_benchmark(_bundled_file(name)) for name in bundled_names()}
