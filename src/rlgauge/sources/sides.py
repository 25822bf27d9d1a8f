"""The user's runs and their baselines. Each source is read once, and then selected from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from rlgauge.model.curves import Curves, merge_curves
from rlgauge.model.diagnostics import Diagnostic, choice, note, warning
from rlgauge.model.errors import InputError, UnknownNameError, nearest
from rlgauge.model.options import declared_in, option, parse_group, prefixed
from rlgauge.model.scores import is_meant
from rlgauge.model.text import listing, name_key
from rlgauge.readers.options import Settings
from rlgauge.sources.config import Config
from rlgauge.sources.load import Progress, Source, is_name, is_path, load

Published = TypeVar("Published")

_CONVERSIONS = ("unit", "action_repeat", "x_multiplier", "episode_length")
_LAYOUT = ("x", "y", "where", "columns", "pattern", "sheet")
_CONVERT = "convert it first: rlgauge inspect PATH --out other.csv"


@dataclass(frozen=True)
class Baseline:
    """Runs to compare with. `same_log` says that they come from the user's own input."""

    curves: Curves
    same_log: bool


@dataclass(frozen=True, kw_only=True)
class Sides(Generic[Published]):
    """What was read.

    Attributes:
        ours: The user's runs, with the diagnostics and inputs of every source.
        baselines: In the order asked for: runs, or whatever the lookup gave for a published name.
        algorithms: All that were seen, selected or not: in the config's order, then by name.
        colours: The user's own, by label.
    """

    ours: Curves
    baselines: Sequence[Baseline | Published]
    settings: Settings
    algorithms: Sequence[str]
    colours: Mapping[str, str]

    @property
    def everyone(self) -> Curves:
        """Our runs, then those of the baselines that were read."""
        theirs = (side.curves for side in self.baselines if isinstance(side, Baseline))
        return merge_curves([self.ours, *theirs])


def open_sides(
    source: Source,
    settings: Settings,
    *,
    against: Sequence[Any] = (),
    theirs: Mapping[str, Any] | None = None,
    published: Callable[[str, Curves], Published] | None = None,
    config: Config | None = None,
    progress: Progress = lambda done, total: None,
) -> Sides[Published]:
    """Read the input, and look for each baseline in it, then on the disk, then in the record.

    Args:
        against: Names and sources. One item that is a list is one source of several files.
        theirs: Each reading option that has an `against_` twin in this command, given or not.
        published: Looks a name up, given our runs. It raises `UnknownNameError` if there is none.
    """
    config, theirs = config or Config(), theirs or {}
    stated = {name: value for name, value in theirs.items() if value is not None}
    against = [config.logged(item) if isinstance(item, str) else item for item in against]
    if stated and all(map(is_name, against)):
        flags = listing(option(f"against_{name}") for name in stated)
        but = f"{against[0]!r} is a name" if against else f"there is no {option('against')}"
        raise InputError(f"{flags} describes a file, but {but}", "Leave it out.")
    names = [item for item in against if isinstance(item, str) and not (stated and is_path(item))]
    asked = tuple(map(config.logged, settings.algorithms))
    settings = replace(settings, compared=settings.compared or bool(against))
    read = load(source, replace(settings, algorithms=asked, also=tuple(names)), progress)
    seen = list(dict.fromkeys([*read.all_algorithms, *read.algorithms]))
    # A user's only algorithm may well be called Rainbow, and be set against the paper's.
    within = {name: found for name in names if (found := _called(read, name)) and len(seen) > 1}
    taken = {algorithm for found in within.values() for algorithm in found}
    ours = replace(read, curves=[run for run in read if run.algorithm not in taken])
    if not ours.curves:
        if len(taken) > 1 or len(against) > 1 or not (published and is_name(against[0])):
            raise _against_itself(sorted(taken))
        ours, within = read, {}
    baselines: list[Baseline | Published] = []
    parts, remarks = [ours], list[Diagnostic]()
    for item in against:
        if isinstance(item, str) and item in within:
            runs = Curves([run for run in read if run.algorithm in within[item]])
            baselines.append(Baseline(config.applied(runs), same_log=True))
            text = "taken from the input, not from the record"
            remarks.append(note("baseline-in-input", text).about(*within[item]))
        elif published and is_name(item):
            baselines.append(_look_up(published, item, ours, seen))
        else:
            other = _read_other(item, settings, theirs, ours, progress)
            other = _named_apart(other, seen)
            seen += other.algorithms
            parts.append(replace(other, curves=()))
            baselines.append(Baseline(config.applied(Curves(other.curves)), same_log=False))
    config.check_names(list(dict.fromkeys([*seen, *filter(is_name, against)])))
    return Sides(
        ours=config.applied(merge_curves([*parts, Curves((), tuple(remarks), config.inputs)])),
        baselines=baselines,
        settings=settings,
        algorithms=config.ordered(sorted(map(config.label, seen), key=str.casefold)),
        colours={config.label(name): colour for name, colour in config.colours.items()},
    )


def _called(curves: Curves, typed: str) -> list[str]:
    """The algorithms that a name means: as typed, else in any case, else as a paper's column."""
    algorithms = curves.algorithms
    return (
        [name for name in algorithms if name == typed]
        or [name for name in algorithms if name.casefold() == typed.casefold()]
        or [name for name in algorithms if not is_path(typed) and is_meant(name, typed)]
    )


def _against_itself(names: Sequence[str]) -> InputError:
    remedy = f"Give another {option('algorithm')} or {option('against')}."
    return InputError(f"{listing(names)} cannot be compared with itself", remedy)


def _look_up(
    published: Callable[[str, Curves], Published], name: str, ours: Curves, seen: Sequence[str]
) -> Published:
    try:
        return published(name, ours)
    except UnknownNameError as error:
        if itself := _called(ours, name):
            raise _against_itself(itself) from error
        if len(seen) > 1 and nearest(name, seen):
            raise UnknownNameError("algorithm", name, seen) from error
        raise


def _their_settings(settings: Settings, theirs: Mapping[str, Any], ours: Curves) -> Settings:
    """Another source is read as ours was, except in what describes one result only."""
    own = parse_group(Settings, theirs)
    given = [declared_in(Settings)[name][0] for name in theirs if theirs[name] is not None]
    alone = ["algorithms", "protocol", "warmup"]
    if "unit" in given:  # it comes with its own conversion
        alone += _CONVERSIONS
    if any(run.precision for run in ours):  # two papers do not share their pages
        alone.append("page")
    optional = frozenset({*_LAYOUT, *_CONVERSIONS} - {*alone, *given})
    changes = {name: getattr(own, name) for name in given}
    return replace(settings.without(alone), optional=optional, **changes)


def _read_other(
    source: Source, settings: Settings, theirs: Mapping[str, Any], ours: Curves, progress: Progress
) -> Curves:
    with prefixed("against", theirs):
        fitted = _their_settings(settings, theirs, ours)
        try:
            other = load(source, fitted, progress)
        except InputError as error:
            if not any(getattr(settings, name) for name in _LAYOUT):
                raise
            remedy = f"{error.remedy} If the other side needs options of its own, {_CONVERT}"
            raise InputError(error.cause, remedy.strip(), error.where) from None
    remarks = []
    # Where the other has no such x, the reader has left our conversions out too.
    if not settings.x or name_key(settings.x) in (name_key(n) for n in _x_fields(other)):
        carried = [
            name for name in _CONVERSIONS if name in fitted.optional and getattr(fitted, name)
        ]
        remarks += [_of_shared_unit(carried, theirs, ours, other)] if carried else []
    if settings.warmup:
        text = f"{option('warmup')} was not added to {listing(other.algorithms)}."
        remarks.append(choice("warmup-ours-only", text))
    return replace(other, diagnostics=(*other.diagnostics, *remarks))


def _of_shared_unit(
    carried: Sequence[str], theirs: Mapping[str, Any], ours: Curves, other: Curves
) -> Diagnostic:
    text = f"Both sides were read with {listing(map(option, carried))}"
    twins = " and ".join(option(f"against_{name}") for name in _CONVERSIONS if name in theirs)
    remedy = f"If the other counts differently, {f'give {twins}.' if twins else _CONVERT}"
    if _x_fields(ours) == _x_fields(other):
        return choice("shared-unit", text, remedy)
    our_x, their_x = (listing(map(repr, _x_fields(curves))) for curves in (ours, other))
    if "x_multiplier" in carried:
        cause = f"{option('x_multiplier')} is for {our_x}, but the other side's x is {their_x}"
        raise InputError(cause, remedy)
    return warning("shared-unit", f"{text}, though x is {our_x} here and {their_x} there", remedy)


def _x_fields(curves: Curves) -> list[str]:
    return sorted({curve.origin.x_field or "x" for curve in curves})


def _named_apart(other: Curves, taken: Sequence[str]) -> Curves:
    """Two sources may each have a `SAC`, and their runs must never be pooled."""

    def free(name: str) -> str:
        names = (
            name,
            f"{name} (other)",
            *(f"{name} (other {n})" for n in range(2, len(taken) + 2)),
        )
        return next(candidate for candidate in names if candidate not in taken)

    return replace(other, curves=[replace(run, algorithm=free(run.algorithm)) for run in other])
