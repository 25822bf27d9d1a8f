"""The arguments of `trend`, checked and resolved."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rlgauge.analysis.trend.sensitivity import Changes
from rlgauge.api.question import Number, Numbers, parse_scores
from rlgauge.catalog.entry import Entry, result_key
from rlgauge.model.arguments import as_list, one_of, split_pair
from rlgauge.model.dates import parse_date
from rlgauge.model.errors import UnknownNameError
from rlgauge.model.history import History
from rlgauge.model.numbers import parse_number
from rlgauge.stats.frontier import FITS, Fit
from rlgauge.suites.suites import BENCHMARKS

Names = str | Sequence[str] | None
Date = str | datetime.date


@dataclass(frozen=True)
class Choice:
    """Which trends are asked for."""

    benchmark: str | None
    tasks: Sequence[str]
    scores: Sequence[float]
    baseline: str | None
    until: datetime.date | None


def parse_fits(fit: str | None) -> tuple[Fit, ...]:
    """The fit that is named, or all three."""
    if fit is None:
        return FITS
    spelled = {result_key(name): name for name in FITS}
    return (one_of(spelled.get(result_key(fit), fit), FITS, "fit"),)


def parse_choice(
    benchmark: str | None,
    task: Names,
    score: Numbers | None,
    baseline: str | None,
    until: Date | None,
) -> Choice:
    """A score may be spelled as the tables of Dorner (2021) spell it: by its baseline."""
    named = {
        level.name.casefold(): level.score
        for level in BENCHMARKS["atari-57"].levels["median"]
        if level.name
    }
    if isinstance(score, str | list | tuple):
        typed = [score] if isinstance(score, str) else score
        score = [named.get(str(item).casefold(), item) for item in typed]
    end = None if until is None else parse_date(until, "--until")
    return Choice(benchmark, list(dict.fromkeys(as_list(task))), parse_scores(score), baseline, end)


def parse_changes(
    histories: Sequence[History],
    entries: Sequence[Entry],
    exclude: Names,
    redate: Mapping[str, Date] | Names,
    add_samples: Mapping[str, Number] | Names,
) -> Changes:
    """Each name must be that of a result in these histories, or an alias of one."""
    present = {(h.benchmark, point.name): None for h in histories for point in h.results}
    aliases = {(entry.benchmark, entry.name): entry.aliases for entry in entries}

    def keys(typed: str, flag: str) -> list[str]:
        found = [
            result_key(name)
            for benchmark, name in present
            if result_key(typed)
            in map(result_key, (name, *aliases.get((benchmark or "", name), ())))
        ]
        if not found:
            raise UnknownNameError("result", typed, (name for _, name in present), flag)
        return found

    return Changes(
        frozenset(key for name in as_list(exclude) for key in keys(name, "--exclude")),
        {
            key: parse_date(date, "--redate")
            for name, date in _pairs(redate, "--redate", "TRPO=2016-06-06")
            for key in keys(name, "--redate")
        },
        {
            key: parse_number(extra, "--add-samples")
            for name, extra in _pairs(add_samples, "--add-samples", "DrQ=10k")
            for key in keys(name, "--add-samples")
        },
    )


def _pairs(given: Mapping[str, object] | Names, flag: str, example: str) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return [(name, str(value)) for name, value in given.items()]
    return [split_pair(typed, flag, example, at_last=True) for typed in as_list(given)]
