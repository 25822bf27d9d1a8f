"""What the numbers support, in sentences. They say as plainly when ours is not the better."""

from collections.abc import Mapping, Sequence

from rlgauge.analysis.compare import Ratio
from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.speedup import SpeedUp
from rlgauge.analysis.writeup import Findings
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted
from rlgauge.views.crossings import range_text
from rlgauge.views.lineup import (
    range_of,
    seeds_text,
    task_noun,
    unit_noun,
)
from rlgauge.views.scores.claims import claim, claims
from rlgauge.views.writeup.caveats import unlike
from rlgauge.views.writeup.words import budget_text, joined, ratio_text, series_of, tasks_text

_MOST_RATIOS = 4
AHEAD, TIED, BEHIND = 1, 0, -1


def side_of(item: SpeedUp) -> int:
    """Whether ours is surely ahead, surely behind, or neither."""
    ratio = item.ratio.known
    return TIED if not (item.decided and ratio) else AHEAD if ratio > 1 else BEHIND


def _standing(sides: Mapping[str, int], first: int) -> str:
    """`is behind A, cannot be told from B, and is ahead of C`, from the side `first` on."""
    names = grouped(sides, sides.__getitem__)
    verbs = {BEHIND: "is behind", TIED: "cannot be told from", AHEAD: "is ahead of"}
    clauses = [f"{verbs[s]} {joined(names[s])}" for s in verbs if s in names and s >= first]
    return ", and ".join(filter(None, (", ".join(clauses[:-1]), clauses[-1])))


def _baselines(names: Sequence[str]) -> str:
    return joined(names) if len(names) < 3 else f"all {len(names)} baselines"


def efficiency_claims(found: Findings) -> list[str]:
    """Who needs fewer samples, by how much, and on what terms."""
    if not found.compared:
        return []
    sentences = _ranking(found) if found.ranks else _against_baselines(found)
    assumed = {
        name: None
        for item in found.compared
        for name, seeds in zip((item.algorithm, item.against), item.seeds, strict=True)
        if seeds == "usual spread"
    }
    if assumed:
        sentences.append(f"The intervals assume the usual spread over seeds for {joined(assumed)}.")
    return [*sentences, *unlike(found)]


def _terms(found: Findings, items: Sequence[SpeedUp]) -> str:
    """`Over 50 tasks, with 3 seeds and a budget of 2M frames`."""
    tasks = f"Over {range_of(item.tasks for item in items)} {task_noun(found.lineup.scope)}s"
    if all(item.task for item in items):
        tasks = f"On {tasks_text(found.lineup, [items[0].task or ''])}"
    sides = series_of(items)
    own = [series for series in sides if series.algorithm == found.lineup.ours] or sides
    seeds, theirs = (
        seeds_text(run for series in side for run in series.curves)
        for side in (own, [series for series in sides if series not in own] or own)
    )
    seeds += f" against {theirs.removesuffix(' seeds')}" * (theirs != seeds)
    budget = budget_text([ours for item in items for ours, _ in item.pairs])
    return f"{tasks}, with {seeds} and a budget of {budget}"


def _against_baselines(found: Findings) -> list[str]:
    items = found.speed_ups
    ours, noun = items[0].algorithm, unit_noun(items[0].pairs[0][0].unit)
    sides = {item.against: side_of(item) for item in items}
    if set(sides.values()) == {AHEAD}:
        verdict = f"{ours} is more sample-efficient than {_baselines(list(sides))}."
    elif set(sides.values()) == {BEHIND}:
        verdict = f"{ours} is less sample-efficient than {_baselines(list(sides))}."
    elif BEHIND in sides.values():
        verdict = f"{ours} is not the most sample-efficient: it {_standing(sides, BEHIND)}."
    else:
        verdict = f"In sample efficiency, {ours} {_standing(sides, TIED)}."
    told = [item for item in items if item.ratio.known]
    told = told if len(told) <= _MOST_RATIOS else told[: _MOST_RATIOS - 1]
    decided = [item for item in told if side_of(item) != TIED]
    open_ = [item for item in told if side_of(item) == TIED]
    needs = (
        f"{_amount(item.ratio, side_of(item) == BEHIND)} times"
        f" {'more' if side_of(item) == BEHIND else 'fewer'}{f' {noun}' * (item is decided[0])}"
        f" than {item.against}{_interval(item, item is decided[0])}"
        for item in decided
    )
    ratios = (
        f"{_amount(item.ratio, False)} over {item.against}"
        + _interval(item, not decided and item is open_[0])
        for item in open_
    )
    clauses = [f"it needs {joined(needs)}"] * bool(decided)
    clauses += [f"its speed-up is {joined(ratios)}"] * bool(open_)
    return [verdict, *([f"{_terms(found, told)}, {'; '.join(clauses)}."] if told else [])]


def _amount(ratio: Ratio, inverted: bool) -> str:
    known, bound = (
        ratio.known or 1,
        "at least " if bool(ratio.bound_low) != inverted else "at most ",
    )
    return bound * (ratio.value is None) + ratio_text(1 / known if inverted else known)


def _interval(item: SpeedUp, is_first: bool) -> str:
    if item.p is None and item.task_p is None:
        return " (one seed gives no interval)" * is_first
    over_seeds = item.p is not None
    ends = (item.ratio.low, item.ratio.high) if over_seeds else (item.task_low, item.task_high)
    if item.ratio.value is None and item.ratio.known in ends:
        return ""  # the bound says it all
    if side_of(item) == BEHIND:
        ends = (ends[1] and 1 / ends[1], ends[0] and 1 / ends[0])
    span = range_text(*(ratio_text(end) if end else None for end in ends)) or "unbounded"
    return f" ({'95% interval ' * is_first}{span}{', over tasks' * (not over_seeds)})"


def _ranking(found: Findings) -> list[str]:
    best, *others = found.ranks
    sides = {rank.algorithm: TIED if rank.tied_with_best else AHEAD for rank in others}
    standing = _standing(sides, TIED)
    if len(others) > 1:
        standing = "is ahead of every other" if TIED not in sides.values() else standing
        standing += ", allowing for the number of comparisons"
    return [
        f"{_terms(found, found.compared)}, {best.algorithm} ranks first of {len(found.ranks)} in"
        " sample efficiency.",
        f"It {standing}.",
    ]


def task_claims(found: Findings) -> list[str]:
    """On how many tasks ours is surely faster and slower than its closest baseline."""
    if not found.speed_ups or not (parts := found.speed_ups[0].per_task):
        return []
    item, noun = found.speed_ups[0], task_noun(found.lineup.scope)
    if all(part.p is None for part in parts):
        return []
    tasks = grouped(parts, side_of)
    faster, slower = ([part.task or "" for part in tasks.get(side, ())] for side in (AHEAD, BEHIND))
    strongest = ", the strongest baseline," * (len(found.speed_ups) > 1)
    named = f" ({joined(slower)})" * (0 < len(slower) <= 4)
    return [
        f"Against {item.against}{strongest or ','} {item.algorithm} learns faster on"
        f" {len(faster) or 'none'} of the {counted(len(parts), noun)} and slower on"
        f" {len(slower) or 'none'}{named}, counting those whose 95% interval leaves out 1."
    ]


def final_claims(found: Findings) -> list[str]:
    """Who ends with the better score, and the test against the best of the others."""
    report = found.finals
    if not report or not report.comparisons:
        return claims(report) if report else []
    order = [item.scores.algorithm for item in report.ranking]
    name = found.lineup.ours or order[0]
    pairs = {
        other: pair
        for other in order
        for pair in report.comparisons
        if {pair.ours.algorithm, pair.theirs.algorithm} == {name, other}
    }
    closest, *rest = pairs
    sentences = [claim(report, pairs[closest])]
    sides = {other: _final_side(pairs[other], name) for other in rest}
    if any(pairs[other].p_holm is not None for other in rest):
        others = "Of the others" if len(rest) > 1 else "By the same test"
        sentences.append(f"{others}, {name} {_standing(sides, BEHIND)}.")
    return sentences


def _final_side(pair: Comparison, name: str) -> int:
    if not pair.significant or pair.verdict.differences or pair.budgets_differ:
        return TIED
    # Without runs on both sides, the test counts the tasks won.
    lead = (
        pair.difference.value * pair.ours.sign if pair.test == "runs" else pair.wins - pair.losses
    )
    return AHEAD if (lead > 0) == (name == pair.ours.algorithm) else BEHIND
