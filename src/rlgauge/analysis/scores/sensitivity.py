"""How a result moves with the tasks that are counted and the table that normalises them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.findings import (
    AGGREGATE_WORDS,
    Finding,
    better_sign,
    moved,
    score_text,
)
from rlgauge.analysis.scores.normalised import Normalised
from rlgauge.analysis.scores.summary import above_human, aggregate_names
from rlgauge.catalog.published_scores import published_scores
from rlgauge.stats.aggregates import leave_one_out
from rlgauge.suites.references import WORLD_RECORDS, reference_tables, top_name
from rlgauge.suites.subsets import HARD_EXPLORATION, REACTIVE, SUBSETS
from rlgauge.suites.tasks import ATARI_57

_COVERAGE = 0.9  # of a subset's games; the Rainbow paper's table has 54 of 57, and 24 of 26
_PINBALL_0 = "noop-30min-pinball-0"
_TABLES = ("noop-30min", "nature-2015", WORLD_RECORDS)

Views = Mapping[str, tuple[Normalised, list[str]]]
"""By the name of a subset or table: the scores under it, and the tasks that count."""


@dataclass(frozen=True)
class Variant:
    """An algorithm's aggregates under one subset, table or kind of game, and its rank there."""

    check: str
    name: str
    algorithm: str
    tasks: int
    values: Mapping[str, float]
    rank: int = 0


def _subset_views(scores: Normalised) -> Views:
    shared = {name: scores.among(games) for name, games in SUBSETS.items()}
    views: dict[str, tuple[Normalised, list[str]]] = {}
    for name, games in shared.items():
        # 55 games are most of the 57 too, but say nothing new about them.
        is_new = all(games != seen for _, seen in views.values())
        if len(games) >= _COVERAGE * len(SUBSETS[name]) and is_new:
            views[name] = (scores, games)
    return views


def _reference_views(scores: Normalised) -> Views:
    if scores.table is None or scores.family != "atari":
        return {}
    tables = {scores.table.name: scores.table} | {n: reference_tables()[n] for n in _TABLES}
    # The same games under every table, so that only the table differs.
    games = [game for game in scores.runs if all(game in t.scores for t in tables.values())]
    return {name: (Normalised(scores.source, t), games) for name, t in tables.items() if games}


def _kind_views(scores: Normalised) -> Views:
    kinds = {"reactive": scores.among(REACTIVE), "hard-exploration": scores.among(HARD_EXPLORATION)}
    usable = scores.reference and all(kinds.values())
    return {name: (scores, games) for name, games in kinds.items() if usable}


_VIEWS = {"subset": _subset_views, "reference": _reference_views, "kinds": _kind_views}


def variants(everyone: Sequence[Normalised], leading: str) -> list[Variant]:
    """Each algorithm under each subset, table and kind, ranked among those that have it."""
    found = [
        Variant(
            check,
            name,
            scores.algorithm,
            len(games),
            {aggregate: view.aggregate(aggregate, games) for aggregate in aggregate_names(view)},
        )
        for check, views_of in _VIEWS.items()
        for scores in everyone
        for name, (view, games) in views_of(scores).items()
    ]
    sign = better_sign(leading)
    rivals: dict[tuple[str, str], list[float]] = {}
    for variant in found:
        rivals.setdefault((variant.check, variant.name), []).append(sign * variant.values[leading])
    return [
        replace(
            v, rank=1 + sum(rival > sign * v.values[leading] for rival in rivals[v.check, v.name])
        )
        for v in found
    ]


def own_findings(scores: Normalised, leading: str) -> Iterator[Finding]:
    """The checks of one algorithm."""
    if len(scores.runs) > 2:
        yield from _drivers(scores, leading)
    if scores.family == "atari" and scores.reference:
        yield from _subsets(scores, leading)
        yield from _references(scores, leading)
        yield from _kinds(scores, leading)


def _drivers(scores: Normalised, leading: str) -> Iterator[Finding]:
    tasks = list(scores.runs)
    for name in dict.fromkeys(("mean", leading)):
        whole, without = scores.aggregate(name), leave_one_out(name, list(scores.runs.values()))
        most = int(np.abs(without - whole).argmax())
        text = (
            f"{scores.algorithm}: {AGGREGATE_WORDS[name]} {score_text(whole)}, but"
            f" {score_text(without[most])} without {tasks[most]}."
        )
        if name == "mean" and tasks[most] == "video_pinball" and scores.reference == "noop-30min":
            other = Normalised(scores.source, reference_tables()[_PINBALL_0]).aggregate(name)
            text += f" With its random score at 0, as in many papers, {score_text(other)}."
        facts = {"aggregate": name, "task": tasks[most], "value": whole, "without": without[most]}
        yield Finding("drivers", scores.algorithm, text, moved(whole, without[most]), facts)


def _subsets(scores: Normalised, leading: str) -> Iterator[Finding]:
    views, word = _subset_views(scores), AGGREGATE_WORDS[leading]
    values = {name: scores.aggregate(leading, games) for name, (_, games) in views.items()}
    if len(values) > 1:
        parts = (f"{score_text(values[name])} on {_size(name, views)}" for name in views)
        text = f"{scores.algorithm}: {word} {', '.join(parts)}."
        facts = {"aggregate": leading, "values": values}
        yield Finding("subset", scores.algorithm, text, moved(*values.values()), facts)
    games = scores.among(ATARI_57)
    is_usual = any(len(g) == len(games) for _, g in views.values()) and bool(views)
    if len(games) > 1 and not is_usual and (ratio := subset_bias(games)):
        text = (
            f"{scores.algorithm}: its {len(games)} games are no usual list. Published agents'"
            f" median on them is typically {ratio:.2f} times that on all 57."
        )
        yield Finding("subset", scores.algorithm, text, moved(1, ratio), {"published_ratio": ratio})


def _size(name: str, views: Views) -> str:
    count = len(views[name][1])
    games = " games" if name == next(iter(views)) else ""
    return name + games if str(count) == name else f"{count} of the {name}{games}"


def subset_bias(games: Sequence[str]) -> float | None:
    """Over the record's 57-game no-op results, the median of (median on these) / (on all)."""
    table = reference_tables()["noop-30min"]
    whole = [
        Normalised(column.scores, table)
        for column in published_scores()
        if len(column.scores.runs) == len(ATARI_57) and column.scores.protocol.starts == "noop"
    ]
    ratio = float(np.median([s.aggregate("median", games) / s.aggregate("median") for s in whole]))
    return ratio if ratio > 0 else None


def _references(scores: Normalised, leading: str) -> Iterator[Finding]:
    if not (views := _reference_views(scores)):
        return
    values = {name: view.aggregate(leading, games) for name, (view, games) in views.items()}
    count = len(next(iter(views.values()))[1])
    where = "" if count == len(scores.runs) else f" on the {count} games in every table"
    parts = (f"{score_text(value)} with {name}" for name, value in values.items())
    text = f"{scores.algorithm}: {AGGREGATE_WORDS[leading]}{where} {', '.join(parts)}."
    # Records are another scale altogether; the other tables all claim to be "human".
    human = [value for name, value in values.items() if name != WORLD_RECORDS]
    facts = {"aggregate": leading, "tasks": count, "values": values}
    yield Finding("reference", scores.algorithm, text, moved(*human), facts)


def _kinds(scores: Normalised, leading: str) -> Iterator[Finding]:
    if not (views := _kind_views(scores)):
        return
    values = {name: scores.aggregate(leading, games) for name, (_, games) in views.items()}
    parts = (
        f"{score_text(values[name])} on {name} games"
        f" ({above_human(scores, games)} of {len(games)} at {top_name(scores.reference)} level)"
        for name, (_, games) in views.items()
    )
    text = f"{scores.algorithm}: {AGGREGATE_WORDS[leading]} {', '.join(parts)}."
    facts = {"aggregate": leading, "values": values}
    yield Finding("kinds", scores.algorithm, text, moved(*values.values()), facts)


def pair_findings(pair: Comparison, leading: str) -> Iterator[Finding]:
    """What a lead of one algorithm over another rests on."""
    if len(pair.tasks) > 2:
        yield from _gain_driver(pair)
        yield from _deciding_task(pair, leading)
    for check, views_of in _VIEWS.items():
        ours, theirs = views_of(pair.ours), views_of(pair.theirs)
        leads = {
            name: _lead(view, theirs[name][0], leading, shared)
            for name, (view, games) in ours.items()
            if name in theirs and (shared := [game for game in games if game in theirs[name][1]])
        }
        ahead = [name for name, lead in leads.items() if lead > 0]
        behind = [name for name, lead in leads.items() if lead < 0]
        if ahead and behind:
            place = "with {}" if check == "reference" else "on the {} games"
            text = (
                f"Ranking changes: {pair.ours.algorithm} leads {pair.theirs.algorithm} in"
                f" {AGGREGATE_WORDS[leading]} {place.format(' and '.join(ahead))}, but trails"
                f" {place.format(' and '.join(behind))}."
            )
            facts = {"aggregate": leading, "leads": leads}
            yield Finding(check, pair.ours.algorithm, text, 1.0, facts, pair.theirs.algorithm)


def _lead(ours: Normalised, theirs: Normalised, aggregate: str, tasks: Sequence[str]) -> float:
    gap = ours.aggregate(aggregate, tasks) - theirs.aggregate(aggregate, tasks)
    return better_sign(aggregate) * gap


def _without_each(pair: Comparison, aggregate: str) -> list[np.ndarray]:
    sides = (pair.ours, pair.theirs)
    return [leave_one_out(aggregate, [side.runs[task] for task in pair.tasks]) for side in sides]


def _gain_driver(pair: Comparison) -> Iterator[Finding]:
    gain, (ours, theirs) = pair.gain_percent("mean"), _without_each(pair, "mean")
    if gain is None or (theirs <= 0).any():
        return
    gains = 100 * (ours / theirs - 1)
    most = int(np.abs(gains - gain).argmax())

    def side(percent: float) -> str:
        return f"{abs(percent):,.1f}% {'above' if percent >= 0 else 'below'}"

    text = (
        f"{pair.ours.algorithm}'s mean is {side(gain)} {pair.theirs.algorithm}'s on"
        f" {len(pair.tasks)} tasks, but {side(gains[most])} without {pair.tasks[most]}."
    )
    facts = {
        "aggregate": "mean",
        "task": pair.tasks[most],
        "gain_percent": gain,
        "gain_percent_without": gains[most],
    }
    weight = min(moved(gain, gains[most]), 1.0)
    yield Finding("drivers", pair.ours.algorithm, text, weight, facts, pair.theirs.algorithm)


def _deciding_task(pair: Comparison, leading: str) -> Iterator[Finding]:
    ours, theirs = _without_each(pair, leading)
    flipped = np.flatnonzero((ours - theirs) * pair.difference.value < 0)
    if flipped.size:
        tasks = [pair.tasks[index] for index in flipped.tolist()]
        which = (
            tasks[0] if len(tasks) == 1 else f"any one of {len(tasks)} tasks, such as {tasks[0]}"
        )
        text = (
            f"Ranking changes: {pair.ours.algorithm} and {pair.theirs.algorithm} swap places in"
            f" {AGGREGATE_WORDS[leading]} without {which}."
        )
        facts = {"aggregate": leading, "deciding_tasks": tasks}
        yield Finding("drivers", pair.ours.algorithm, text, 1.0, facts, pair.theirs.algorithm)
