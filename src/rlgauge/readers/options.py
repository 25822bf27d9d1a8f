"""What a user can say about their files, as typed and as checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from rlgauge.model.arguments import one_of, split_pair
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.model.protocol import Protocol
from rlgauge.model.units import Unit, parse_unit
from rlgauge.storage.files import PathLike
from rlgauge.suites.suites import Benchmark, get_benchmark

Pairs = str | Sequence[str] | Mapping[str, Any]
REPEATS = ("runs", "resume", "continue", "mean")
ROLES = ("algorithm", "task", "seed", "length")


class ReadOptions(TypedDict, total=False):
    """The keywords of `rlgauge.read`, named as the flags. None means not given."""

    x: str | None
    y: str | None
    unit: str | None
    action_repeat: int | str | None
    algorithm: str | Sequence[str] | None
    task: str | Sequence[str] | None
    benchmark: str | None
    protocol: Protocol | PathLike | Mapping[str, Any] | None
    where: Pairs | None
    columns: Pairs | None
    pattern: str | None
    x_multiplier: float | str | None
    warmup: float | str | None
    episode_length: float | str | None
    episode_window: int | str | None
    repeats: str | None
    decimal: str | None
    sheet: str | None
    page: int | str | None
    skip_unreadable: bool | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`ReadOptions`, checked and parsed."""

    x: str | None = None
    y: str | None = None
    unit: Unit | None = None
    action_repeat: int | None = None
    algorithms: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    benchmark: Benchmark | None = None
    protocol: Protocol = field(default_factory=Protocol)
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    pattern: str | None = None
    x_multiplier: float | None = None
    warmup: float | None = None
    episode_length: float | None = None
    episode_window: int | None = None
    repeats: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    page: int | None = None
    skip_unreadable: bool = False


def parse_options(options: Mapping[str, Any]) -> Settings:
    """Check every option before any file is opened."""
    for name in options:
        if name not in ReadOptions.__annotations__:
            raise UnknownNameError("option", name, ReadOptions.__annotations__)
    given = {name: value for name, value in options.items() if value is not None}
    parsed: dict[str, Any] = {}
    for name, value in given.items():
        flag = "--" + name.replace("_", "-")
        match name:
            case "unit":
                parsed[name] = parse_unit(str(value))
            case "action_repeat" | "episode_window" | "page":
                parsed[name] = parse_count(value, flag, least=1)
            case "x_multiplier" | "warmup" | "episode_length":
                parsed[name] = _amount(value, flag)
            case "algorithm" | "task":
                parsed[name + "s"] = _texts(value)
            case "benchmark":
                parsed[name] = get_benchmark(str(value))
            case "protocol":
                parsed[name] = _protocol(value)
            case "where":
                parsed[name] = _pairs(value, flag, "metric=avg_return")
            case "columns":
                pairs = _pairs(value, flag, "seed=trial")
                parsed[name] = {one_of(k, ROLES, "role", flag): v[-1] for k, v in pairs.items()}
            case "repeats":
                parsed[name] = one_of(value, REPEATS, "choice", flag)
            case "decimal":
                parsed[name] = one_of(value, ("point", "comma"), "decimal mark", flag)
            case "skip_unreadable":
                parsed[name] = bool(value)
            case _:
                parsed[name] = str(value)
    return Settings(**parsed)


def _amount(typed: str | float, flag: str) -> float:
    value = parse_number(typed, flag)
    if flag == "--x-multiplier" and value == 0:
        raise InputError("0 would erase x", "Give the number that x is multiplied by.", flag)
    if (flag == "--warmup" and value < 0) or (flag == "--episode-length" and value <= 0):
        raise InputError(f"{typed!r} cannot be used", "Give a positive number.", flag)
    return value


def _texts(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(dict.fromkeys(str(item).strip() for item in items))


def _pairs(value: Pairs, flag: str, example: str) -> dict[str, tuple[str, ...]]:
    if isinstance(value, Mapping):
        return {str(key): _texts(item) for key, item in value.items()}
    pairs: dict[str, tuple[str, ...]] = {}
    for text in _texts(value):
        key, item = split_pair(text, flag, example)
        pairs[key] = (*pairs.get(key, ()), item)
    return pairs


def _protocol(value: Protocol | PathLike) -> Protocol:
    if isinstance(value, Protocol):
        return value
    from rlgauge.protocols.presets import get_protocol

    return get_protocol(value)
