"""The other side of `compare` and `scores`: a name to look up, or a source to read."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeGuard, TypeVar, cast

from rlgauge.api.read import ReadOptions
from rlgauge.model.errors import InputError
from rlgauge.model.text import listing
from rlgauge.suites.suites import BENCHMARKS

Read = TypeVar("Read")

CONVERSIONS = ("unit", "action_repeat", "x_multiplier", "episode_length")
_LAYOUT = ("x", "y", "where", "columns", "pattern", "sheet")
# These describe one result, and not a way of logging.
_OURS_ALONE = ("algorithm", "protocol", "warmup")
# MR.Q and Q*(lambda) are algorithms.
_MEANT_AS_PATH = re.compile(r"^-$|^~|[/\\?]|\*(?!\()|\.[A-Za-z][A-Za-z0-9]+$")


def is_path(source: object) -> bool:
    """Whether this is text that names something on the disk."""
    return isinstance(source, str) and os.path.lexists(source)


def is_name(source: object) -> TypeGuard[str]:
    """Whether this is text that names no file, and does not look as if it were meant to."""
    if not isinstance(source, str) or is_path(source):
        return False
    is_record_id = source.partition("/")[0] in BENCHMARKS
    return is_record_id or not _MEANT_AS_PATH.search(source)


def flags(names: Iterable[str]) -> str:
    """Arguments as they are typed on the command line."""
    return listing("--" + name.replace("_", "-") for name in names)


@dataclass(frozen=True)
class OtherSide(Generic[Read]):
    """What was read.

    Attributes:
        carried: The conversions of x that it took from our side.
        warnings: Which of our options did not fit it.
    """

    found: Read
    carried: list[str]
    warnings: list[str]


def read_other(
    read: Callable[[ReadOptions], Read], ours: ReadOptions, theirs: ReadOptions
) -> OtherSide[Read]:
    """Read the other side as ours was read; or, if that does not fit it, as it is.

    Args:
        read: Reads it with the options given.
        ours: The options of the input.
        theirs: The options that the caller has an `--against-` flag for, given or not.
    """
    stated = {name: value for name, value in theirs.items() if value is not None}
    # Their own unit comes with its own conversion.
    left_out = [*_OURS_ALONE, *(CONVERSIONS if "unit" in stated else ())]
    shared = {name: v for name, v in ours.items() if v is not None and name not in left_out}
    try:
        carried = [name for name in CONVERSIONS if name in shared and name not in stated]
        return OtherSide(read(cast("ReadOptions", shared | stated)), carried, [])
    except InputError as error:
        misfit = error
    if any(name in shared for name in _LAYOUT):
        dropped = [name for name in (*_LAYOUT, *CONVERSIONS) if name in shared.keys() - stated]
        plain: dict[str, Any] = {name: v for name, v in shared.items() if name not in dropped}
        try:
            found = read(cast("ReadOptions", plain | stated))
        except InputError:
            advice = (
                f"The other side is read with {flags(dropped)} too; if it is logged differently,"
                " convert it first: rlgauge inspect PATH --out other.csv"
            )
            remedy = f"{_with_own_flags(misfit.remedy, theirs)} {advice}".strip()
            raise InputError(misfit.cause, remedy, misfit.where) from None
        place = f"{misfit.where}: " if misfit.where else ""
        warning = f"The other side was read without {flags(dropped)}, as they do not fit it"
        return OtherSide(found, [], [f"{warning} ({place}{misfit.cause})."])
    raise InputError(misfit.cause, _with_own_flags(misfit.remedy, theirs), misfit.where) from None


def _with_own_flags(remedy: str, theirs: ReadOptions) -> str:
    """A reader asks for `--unit`, where this side takes `--against-unit`."""
    names = "|".join(name.replace("_", "-") for name in theirs)
    return re.sub(rf"--({names})(?![\w-])", r"--against-\1", remedy)
