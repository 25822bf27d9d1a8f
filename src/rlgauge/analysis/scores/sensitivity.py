"""How a result moves with the tasks that are counted and the table that normalises them."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.scores.baselines import as_published
from rlgauge.analysis.scores.comparison import Comparison, better_sign
from rlgauge.analysis.scores.finals import Scores
from rlgauge.analysis.scores.findings import AGGREGATE_WORDS, Finding, moved, score_text
from rlgauge.analysis.scores.summary import aggregate_names, at_goal
from rlgauge.catalog.published_scores import published_scores
from rlgauge.model.groups import grouped
from rlgauge.suites.atari import SUBSETS
from rlgauge.suites.benchmark import Reference
from rlgauge.suites.references import choose_reference, top_name

_COVERAGE = 0.9  # of a subset's games; the Rainbow paper's table has 54 of 57, and 24 of 26
_ALL_GAMES = max(SUBSETS.values(), key=len)

Views = Mapping[str, tuple[Scores, list[str]]]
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


def _subset_views(scores: Scores) -> Views:
    shared = {name: scores.among(games) for name, games in SUBSETS.items()}
    views: dict[str, tuple[Scores, list[str]]] = {}
    for name, games in shared.items():
        # 55 games are most of the 57 too, but say nothing new about them.
        is_new = all(games != seen for _, seen in views.values())
        if len(games) >= _COVERAGE * len(SUBSETS[name]) and is_new:
            views[name] = (scores, games)
    return views


def _differing(table: Reference, other: Reference) -> list[str]:
    return [task for task, ends in table.scores.items() if other.scores.get(task) != ends]


def _reference_views(scores: Scores) -> Views:
    suite = scores.scope.benchmark
    if not (suite and scores.table and scores.has_goal):
        return {}
    # Not those for other starts, nor one that only corrects another on one task.
    others = [
        table
        for table in suite.references[1:]
        if not (table.when and table.when.starts == "human")
        and len(_differing(suite.reference, table)) > 1
    ]
    tables = {t.name: t for t in (suite.reference, *others)} if others else {}
    tables = {scores.table.name: scores.table} | tables if tables else {}
    # The same tasks under every table, so that only the table differs.
    tasks = [task for task in scores.runs if all(task in t.scores for t in tables.values())]
    return {name: (replace(scores, table=t), tasks) for name, t in tables.items() if tasks}


def _kind_views(scores: Scores) -> Views:
    groups = scores.scope.benchmark.groups if scores.scope.benchmark else {}
    kinds = {name: scores.among(tasks) for name, tasks in groups.items() if name not in SUBSETS}
    views = {name: (scores, tasks) for name, tasks in kinds.items() if tasks}
    return views if len(views) > 1 else {}


def views_of(scores: Scores) -> dict[str, Views]:
    """For each check, the other ways to count these scores."""
    subsets, tables = _subset_views(scores), _reference_views(scores)
    return {"subset": subsets, "reference": tables, "kinds": _kind_views(scores)}


def variants(everyone: Mapping[Scores, Mapping[str, Views]], leading: str) -> list[Variant]:
    """Each algorithm under each subset, table and kind, ranked among those that have it."""
    found = [
        Variant(
            check,
            name,
            scores.algorithm,
            len(tasks),
            {aggregate: view.aggregate(aggregate, tasks) for aggregate in aggregate_names(view)},
        )
        for check in ("subset", "reference", "kinds")
        for scores, views in everyone.items()
        for name, (view, tasks) in views[check].items()
    ]
    sign = better_sign(leading, next(iter(everyone))) if everyone else 1
    rivals = {
        key: sorted(-sign * variant.values[leading] for variant in alike)
        for key, alike in grouped(found, lambda v: (v.check, v.name)).items()
    }
    return [
        replace(v, rank=1 + bisect_left(rivals[v.check, v.name], -sign * v.values[leading]))
        for v in found
    ]


def own_findings(scores: Scores, views: Mapping[str, Views], leading: str) -> Iterator[Finding]:
    """The checks of one algorithm."""
    if len(scores.runs) > 2:
        yield from _drivers(scores, leading)
    for check, own in views.items():
        if len(own) > 1:
            yield _moves(scores, check, own, leading)
    games = scores.among(_ALL_GAMES)
    is_usual = any(len(listed) == len(games) for _, listed in views["subset"].values())
    if (
        len(games) > 1
        and scores.has_goal
        and not is_usual
        and (ratio := _subset_bias(scores, games))
    ):
        text = (
            f"{scores.algorithm}: its {len(games)} games are no usual list. Published agents'"
            f" median on them is typically {ratio:.2f} times that on all {len(_ALL_GAMES)}."
        )
        yield Finding("subset", scores.algorithm, text, moved(1, ratio), {"published_ratio": ratio})


def _drivers(scores: Scores, leading: str) -> Iterator[Finding]:
    tasks = list(scores.runs)
    for name in dict.fromkeys(("mean", leading)):
        whole, without = scores.aggregate(name), scores.without_each(name)
        most = int(np.abs(without - whole).argmax())
        text = (
            f"{scores.algorithm}: {AGGREGATE_WORDS[name]} {score_text(whole)}, but"
            f" {score_text(without[most])} without {tasks[most]}."
        )
        suite, own = scores.scope.benchmark, scores.table
        for table in suite.references if suite and own and name == "mean" else ():
            if own and _differing(own, table) == [tasks[most]]:
                other = replace(scores, table=table).aggregate(name)
                text += f" With {table.name}, {score_text(other)}."
        facts = {"aggregate": name, "task": tasks[most], "value": whole, "without": without[most]}
        yield Finding("drivers", scores.algorithm, text, moved(whole, without[most]), facts)


def _moves(scores: Scores, check: str, views: Views, leading: str) -> Finding:
    values = {name: view.aggregate(leading, tasks) for name, (view, tasks) in views.items()}
    facts: dict[str, object] = {"aggregate": leading, "values": values}
    word, parts = AGGREGATE_WORDS[leading], []
    for name, (view, tasks) in views.items():
        where = (
            f"on {name} {scores.scope.benchmark.task_noun if scores.scope.benchmark else 'task'}s"
        )
        if check == "reference":
            where, facts["tasks"] = f"with {name}", len(tasks)
        elif check == "subset" and str(len(tasks)) != name:
            where = f"on {len(tasks)} of the {name}"
        elif check == "kinds" and view.has_goal:
            where += (
                f" ({at_goal(view, tasks)} of {len(tasks)} at {top_name(view.reference)} level)"
            )
        parts.append(f"{score_text(values[name])} {where}")
    if facts.get("tasks", len(scores.runs)) != len(scores.runs):
        word += f" on the {facts['tasks']} tasks in every table"
    # World records are another scale altogether; the other tables all claim to be "human".
    top = top_name(scores.reference)
    alike = [values[name] for name, (view, _) in views.items() if top_name(view.reference) == top]
    text = f"{scores.algorithm}: {word} {', '.join(parts)}."
    return Finding(check, scores.algorithm, text, moved(*alike), facts)


def _subset_bias(like: Scores, games: Sequence[str]) -> float | None:
    """Over the record's no-op results on every game, the median of (median on these) / (on all)."""
    whole = [
        replace(as_published(column, like), table=choose_reference(None))
        for column in published_scores()
        if len(column.scores) == len(_ALL_GAMES) and column.protocol.starts == "noop"
    ]
    ratio = float(np.median([s.aggregate("median", games) / s.aggregate("median") for s in whole]))
    return ratio if ratio > 0 else None


def pair_findings(
    pair: Comparison, ours: Mapping[str, Views], theirs: Mapping[str, Views], leading: str
) -> Iterator[Finding]:
    """What a lead of one algorithm over another rests on, given the views of each."""
    if len(pair.tasks) > 2:
        yield from _gain_driver(pair)
        yield from _deciding_task(pair, leading)
    sign = better_sign(leading, pair.ours)
    for check, views in ours.items():
        leads = {}
        for name in (name for name in views if name in theirs[check]):
            (view, tasks), (other, their_tasks) = views[name], theirs[check][name]
            if shared := sorted(set(tasks) & set(their_tasks)):
                other = other if check == "reference" else pair.theirs
                leads[name] = sign * (
                    view.aggregate(leading, shared) - other.aggregate(leading, shared)
                )
        ahead = [name for name, lead in leads.items() if lead > 0]
        behind = [name for name, lead in leads.items() if lead < 0]
        if ahead and behind:
            suite = pair.ours.scope.benchmark
            place = (
                "with {}"
                if check == "reference"
                else f"on the {{}} {suite.task_noun if suite else 'task'}s"
            )
            text = (
                f"Ranking changes: {pair.ours.algorithm} leads {pair.theirs.algorithm} in"
                f" {AGGREGATE_WORDS[leading]} {place.format(' and '.join(ahead))}, but trails"
                f" {place.format(' and '.join(behind))}."
            )
            facts = {"aggregate": leading, "leads": leads}
            yield Finding(check, pair.ours.algorithm, text, 1.0, facts, pair.theirs.algorithm)


def _without_each(pair: Comparison, aggregate: str) -> list[np.ndarray]:
    return [side.without_each(aggregate, pair.tasks) for side in (pair.ours, pair.theirs)]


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
    whole = pair.ours.aggregate(leading, pair.tasks) - pair.theirs.aggregate(leading, pair.tasks)
    flipped = np.flatnonzero(np.round(ours - theirs, 9) * round(whole, 9) < 0)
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
