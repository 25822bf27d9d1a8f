"""Arguments as people type them: one or several, a choice among names, and KEY=VALUE."""

import os
from collections.abc import Iterable
from typing import Any, TypeVar

from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.numbers import parse_count
from rlgauge.model.options import option

Name = TypeVar("Name", bound=str)
_LEAST_REPS, _MOST_REPS = 100, 1_000_000


def as_list(given: object) -> list[Any]:
    """One name or path, several, or none."""
    is_one = isinstance(given, str | os.PathLike) or getattr(given, "ndim", 1) == 0
    if isinstance(given, Iterable) and not is_one:
        return list(given)
    return [] if given is None else [given]


def one_of(typed: object, valid: Iterable[Name], kind: str, flag: str | None = None) -> Name:
    """The valid name that was typed, in any case, and with `_` for `-`."""
    names = {name.lower(): name for name in valid}
    found = names.get(str(typed).strip().lower().replace("_", "-"))
    if found is None:
        raise UnknownNameError(kind, str(typed), names.values(), flag)
    return found


def split_pair(typed: str, flag: str, example: str, *, at_last: bool = False) -> tuple[str, str]:
    """`KEY=VALUE`. With `at_last` the key may hold `=`, as a result's name can; else the value."""
    key, equals, value = typed.rpartition("=") if at_last else typed.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"{typed!r} is not a pair", f"Type it as {flag} {example}.", flag)
    return key.strip(), value.strip()


def parse_sampling(seed: int, reps: int | str) -> tuple[int, int]:
    """The seed and the number of replicates."""
    count = parse_count(reps, option("reps"), least=_LEAST_REPS)
    if count > _MOST_REPS:
        remedy = f"Give {_MOST_REPS:,} or fewer; more would not change a printed digit."
        raise InputError(f"{count:,} replicates are too many", remedy, option("reps"))
    return parse_count(seed, option("seed")), count
