"""What the numbers support, in sentences. They say as plainly when ours is not the better."""

from collections.abc import Mapping, Sequence

from rlgauge.analysis.cautions import returns_differ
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
)
from rlgauge.views.scores.claims import claim, claims
from rlgauge.views.writeup.caveats import unlike
from rlgauge.views.writeup.words import (
    budget_text,
    cost_noun,
    efficiency_words,
    joined,
    ratio_text,
    series_of,
    tasks_text,
)

_MOST_RATIOS = 4
AHEAD, TIED, BEHIND = "is ahead of", "cannot be told from", "is behind"
UNLIKE = "cannot be ranked against"


def side_of(item: SpeedUp) -> str:
    """How ours stands to theirs."""
    if not item.ratio.known or item.verdict.comparable == "no" or returns_differ(*item.pairs[0]):
        return UNLIKE
    return TIED if not item.decided else AHEAD if item.ratio.known > 1 else BEHIND


def _standing(sides: Mapping[str, str]) -> str:
    """`is behind A, cannot be told from B, and is ahead of C`: the worst news first."""
    names = grouped(sides, sides.__getitem__)
    said = [
        f"{side} {joined(names[side])}" for side in (BEHIND, UNLIKE, TIED, AHEAD) if side in names
    ]
    return ", and ".join(filter(None, (", ".join(said[:-1]), said[-1])))


def efficiency_claims(found: Findings) -> list[str]:
    """Who needs fewer samples, by how much, and on what terms."""
    if not any(item.ratio.known for item in found.compared):
        return []
    sentences = _ranking(found) if found.ranks else _against_baselines(found)
    assumed = {
        name: None
        for item in found.compared
        for name, seeds in zip((item.algorithm, item.against), item.seeds, strict=True)
        if seeds == "usual spread"
    }
    if assumed:
        whose = f" for {joined(assumed)}" * (len(assumed) <= len(found.compared))
        sentences.append(f"The intervals assume the usual spread over seeds{whose}.")
    for item in [item for item in found.speed_ups if item.leads_at][:2]:
        low, high = (item.algorithm, item.against)[:: 1 if item.leads_at == "low" else -1]
        sentences.append(f"The order reverses: {low} leads at low scores, and {high} at high ones.")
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
    return f"{tasks}, with {seeds} and a budget of {budget_text(own)}"


def _against_baselines(found: Findings) -> list[str]:
    ours, efficient, efficiency = found.lineup.ours, *efficiency_words(found)
    sides = {item.against: side_of(item) for item in found.speed_ups}
    others = joined(sides) if len(sides) < 3 else f"all {len(sides)} baselines"
    if set(sides.values()) in ({AHEAD}, {BEHIND}):
        verdict = (
            f"{ours} is {'more' if AHEAD in sides.values() else 'less'} {efficient} than {others}."
        )
    elif BEHIND in sides.values():
        verdict = f"{ours} is not the most {efficient}: it {_standing(sides)}."
    else:
        verdict = f"In {efficiency}, {ours} {_standing(sides)}."
    told = [item for item in found.speed_ups if item.ratio.known]
    told = told if len(told) <= _MOST_RATIOS else told[: _MOST_RATIOS - 1]
    told.sort(key=lambda item: side_of(item) not in (AHEAD, BEHIND))
    needs, ratios = [], []
    for item in told:
        is_first, is_behind = item is told[0], side_of(item) == BEHIND
        amount, interval = (
            _amount(item, is_behind),
            _interval(item, is_behind, "95% interval " * is_first),
        )
        if side_of(item) in (AHEAD, BEHIND):
            what = ("more" if is_behind else "fewer") + f" {cost_noun(found)}" * is_first
            needs.append(f"{amount} times {what} than {item.against}{interval}")
        else:
            ratios.append(f"{amount} over {item.against}{interval}")
    clauses = [f"it needs {joined(needs)}"] * bool(needs)
    clauses += [f"its speed-up is {joined(ratios)}"] * bool(ratios)
    return [verdict, f"{_terms(found, told)}, {'; '.join(clauses)}."]


def _amount(item: SpeedUp, inverted: bool) -> str:
    ratio, known = item.ratio, item.ratio.known or 1
    bound = "" if ratio.value else "at least " if bool(ratio.bound_low) != inverted else "at most "
    return bound + ratio_text(1 / known if inverted else known)


def _interval(item: SpeedUp, inverted: bool, name: str) -> str:
    if item.p is None and item.task_p is None:
        return " (one seed gives no interval)" * bool(name)
    over_seeds = item.p is not None
    ends = (item.ratio.low, item.ratio.high) if over_seeds else (item.task_low, item.task_high)
    if item.ratio.value is None and item.ratio.known in ends:
        return ""  # the bound says it all
    if inverted:
        ends = (ends[1] and 1 / ends[1], ends[0] and 1 / ends[0])
    span = range_text(*(ratio_text(end) if end else None for end in ends)) or "unbounded"
    return f" ({name}{span}{', over tasks' * (not over_seeds)})"


def _ranking(found: Findings) -> list[str]:
    (best, *others), second = found.ranks, found.compared[0]
    standing = _standing({r.algorithm: TIED if r.tied_with_best else AHEAD for r in others})
    allowing = ", allowing for the number of comparisons" * (len(others) > 1)
    interval = _interval(second, True, "interval " if allowing else "95% interval ")
    return [
        f"{_terms(found, found.compared)}, {best.algorithm} ranks first of {len(found.ranks)} in"
        f" {efficiency_words(found)[1]}.",
        f"It {standing}{allowing}.",
        f"In second place, {second.algorithm} needs {_amount(second, True)} times as many"
        f" {cost_noun(found)}{interval}.",
    ]


def task_claims(found: Findings) -> list[str]:
    """On how many tasks ours is surely faster and slower than its closest baseline."""
    if not found.speed_ups or not (parts := found.speed_ups[0].per_task):
        return []
    item, noun = found.speed_ups[0], task_noun(found.lineup.scope)
    if side_of(item) == UNLIKE or all(part.p is None for part in parts):
        return []
    tasks = grouped(parts, side_of)
    faster, slower = ([part.task or "" for part in tasks.get(side, ())] for side in (AHEAD, BEHIND))
    among = f" of those with most {noun}s" * bool(found.lineup.sparse)
    strongest = f", the strongest baseline{among}," * (len(found.speed_ups) > 1)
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
        sentences.append(f"{others}, {name} {_standing(sides)}.")
    for apart in found.apart:
        (other,) = apart.against
        sentences += [f"{other} stops sooner, so we compare with it where it ends.", *claims(apart)]
    return sentences


def _final_side(pair: Comparison, name: str) -> str:
    if pair.verdict.differences or pair.budgets_differ:
        return UNLIKE
    if not pair.significant:
        return TIED
    # Without runs on both sides, the test counts the tasks won.
    lead = (
        pair.difference.value * pair.ours.sign if pair.test == "runs" else pair.wins - pair.losses
    )
    return AHEAD if (lead > 0) == (name == pair.ours.algorithm) else BEHIND
