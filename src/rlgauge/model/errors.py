"""One family of errors. Each names the place, the cause and the remedy."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rlgauge.model.text import listing


class RlgaugeError(Exception):
    """Input that cannot be used. The command prints it and exits with status 2.

    Its message is `where: cause. remedy`, and each of the three is an attribute.
    """

    def __init__(self, cause: str, remedy: str = "", where: object = None) -> None:
        self.cause = cause
        self.remedy = remedy
        self.where = None if where is None else str(where)
        place = f"{self.where}: " if self.where else ""
        stop = "" if cause.endswith((".", "?")) else "."
        super().__init__(f"{place}{cause}{stop} {remedy}".rstrip())

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes send errors back pickled, and subclasses have other signatures.
        return _rebuild, (type(self), self.cause, self.remedy, self.where)


def _rebuild(kind: type[RlgaugeError], cause: str, remedy: str, where: str | None) -> RlgaugeError:
    error = kind.__new__(kind)
    RlgaugeError.__init__(error, cause, remedy, where)
    return error


class InputError(RlgaugeError, ValueError):
    """A file, table or argument that cannot be used as it is."""


class UnitError(InputError):
    """What x counts is unknown, or differs between things that must agree."""


class UnknownNameError(InputError):
    """A name that is not among the valid ones; the message offers the nearest."""

    def __init__(self, kind: str, name: str, valid: Iterable[str], where: object = None) -> None:
        names = list(dict.fromkeys(valid))
        closest = nearest(name, names)
        offer = f"Did you mean {closest!r}? " if closest else ""
        choices = f"Choose from: {listing(names, most=12)}." if names else "There are none."
        super().__init__(f"unknown {kind} {name!r}", offer + choices, where)


class VersionError(InputError):
    """A stored file in a version of its format that this rlgauge does not know."""

    def __init__(self, found: object, newest: int, where: object = None) -> None:
        cause = f"has format version {found}, and this rlgauge reads up to {newest}"
        super().__init__(cause, "Upgrade rlgauge.", where)


class MissingExtraError(RlgaugeError, ImportError):
    """A feature needs an optional dependency."""


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name most like `name`, ignoring case, if any is close."""
    folded = {candidate.casefold(): candidate for candidate in valid}
    # "SLAC" is nearer to "SLAC (ours)" than to "SAC", whatever the edit distance says.
    holding = [key for key in folded if name.casefold() in re.split(r"[\W_]+", key)]
    close = get_close_matches(name.casefold(), folded, n=1, cutoff=0.9) or get_close_matches(
        name.casefold(), holding or folded, n=1, cutoff=0 if holding else 0.55
    )
    return folded[close[0]] if close else None


def unreadable(error: OSError, where: object, remedy: str = "Check the path.") -> InputError:
    """The error for a file that the system would not open."""
    return InputError(f"cannot be read: {error.strerror or error}", remedy, where)


def missing_file(path: os.PathLike[str] | str) -> InputError:
    """The error for a path that does not exist, with the nearest name that does."""
    parts = (*reversed(Path(path).parents), Path(path))
    lost = next((part for part in parts if not os.path.exists(part)), parts[-1])  # noqa: PTH110 (never raises)
    close = None
    with suppress(OSError, ValueError):
        close = nearest(lost.name, [item.name for item in lost.parent.iterdir()])
    remedy = f"Did you mean {str(lost.parent / close)!r}?" if close else "Check the path."
    return InputError("no such file or folder", remedy, str(path) or "''")


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Raise, naming the install command, unless every top-level module can be imported."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"{feature} needs {listing(missing)}, which this environment lacks",
            f'In a clone of rlgauge, run: pip install ".[{extra}]"',
        )
