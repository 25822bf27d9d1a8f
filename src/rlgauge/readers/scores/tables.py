"""Tables of final scores: one row per score, games by algorithms, or algorithms by games."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.model.curves import Over, Spread
from rlgauge.model.errors import InputError
from rlgauge.model.scores import label_of
from rlgauge.model.text import listing, name_key
from rlgauge.readers.fields import IDENTITY_ROLES
from rlgauge.readers.options import Settings
from rlgauge.readers.pooling import pooling_warnings
from rlgauge.readers.scores import columns
from rlgauge.readers.scores.columns import HUMAN, RANDOM, Roles
from rlgauge.readers.scores.found import Found, Item
from rlgauge.readers.scores.printed import finite_numbers, is_summary_row, split_cells, unmarked
from rlgauge.readers.table import Table
from rlgauge.suites.tasks import parse_task

_STARTS = {"noop": "noop", "noops": "noop", "human": "human", "none": "none"}


def scores_in_table(table: Table, settings: Settings) -> Found | None:
    """The table's final scores; None if it is some other kind of table, such as a log."""
    roles = columns.find_roles(table, settings)
    if not len(table) or columns.holds_curves(table, roles):
        return None
    tasks_across = roles.task is None and columns.mostly_tasks(table.columns[1:] or table.columns)
    first = table.columns[0]
    is_free = roles.task is None and first not in vars(roles).values()
    if is_free and not split_cells(table.take(np.arange(min(len(table), 25)))).is_numeric(first):
        roles = replace(roles, **{"algorithm" if tasks_across else "task": first})
    if not (roles.task or tasks_across or roles.seed or roles.algorithm):
        return None
    found = Found(table.name, has_seeds=bool(roles.seed), sha256=table.sha256)
    found.add_warnings_of(table)
    table = _data_rows(table.where(settings.where), roles, found)
    in_percent = {name for name in table.columns if any("%" in c for c in table.texts(name)[:20])}
    table = split_cells(table)
    candidates = columns.number_columns(table, roles)
    if tasks_across:
        chosen = [name for name in candidates if not is_summary_row(name)]
        across = "task"
    elif candidates or settings.y:
        chosen, named = columns.choose_scores(table, roles, candidates, settings.y)
        across = "algorithm" if named else ""
        if chosen == ["0"]:  # what pandas calls the values of an unnamed series
            across = ""
        elif named and len(chosen) > 1 and all(map(columns.is_position, chosen)):
            across, found.has_seeds = "run", True
            found.notes.append(f"{table.name}: columns {listing(chosen, 3)} are taken as runs.")
    elif roles.task:
        cause = f"has tasks in column {roles.task!r}, but no column of scores"
        raise InputError(cause, "Name it with --y, or mend its cells.", table.name)
    else:
        return None
    if across == "algorithm":
        wanted = {name_key(name) for name in settings.algorithms}
        chosen = [name for name in candidates if name in chosen or name_key(name) in wanted]
        _warn_of_text_columns(table, roles, found)
    if unused := [name for name in candidates if name not in chosen]:
        taken = "" if across else f"the score is {chosen[0]!r} (--y chooses another); "
        found.notes.append(f"{table.name}: {taken}columns not scored: {listing(unused, 4)}.")
    for column in chosen:
        is_normalised = column in in_percent or columns.is_normalised(column)
        items = _items(table, roles, column, across, len(chosen) == 1, settings)
        found.items += [replace(item, called_normalised=is_normalised) for item in items]
    found.other_labels = [
        name
        for name in table.columns
        if name not in (*chosen, *vars(roles).values())
        and not columns.is_deviation(name)
        and 1 < len(set(table.texts(name))) <= len(table) / 2
    ]
    identity = {role: getattr(roles, role) for role in IDENTITY_ROLES}
    pooled = pooling_warnings(table, identity, (*chosen, *vars(roles).values()), settings)
    found.warnings += [f"{table.name}: {warning}." for warning in pooled]
    found.own_reference = _own_reference(table, roles)
    # Without tasks, many rows for one seed are a log that leaves x to the row number.
    runs = {(item.algorithm, item.run) for item in found.items}
    is_log = roles.seed and not (roles.task or tasks_across) and 2 * len(runs) < len(found.items)
    return None if is_log else found


def _warn_of_text_columns(table: Table, roles: Roles, found: Found) -> None:
    """An algorithm whose cells are in an unknown form must not vanish."""
    for name in table.columns:
        cells = table.texts(name)
        is_label = name in vars(roles).values()
        if (
            not is_label
            and not table.is_numeric(name)
            and sum(map(_has_digit, cells)) > len(cells) / 2
        ):
            example = next(filter(_has_digit, cells))
            found.warnings.append(
                f"{table.name}: left out column {name!r}: {example!r} is no number."
            )


def _has_digit(cell: str) -> bool:
    return bool(re.match(r"\W*\d", cell))


def _data_rows(table: Table, roles: Roles, found: Found) -> Table:
    """Without Markdown's rule under the header, and without the mean under the games."""
    labels = [unmarked(label) for label in table.texts(roles.task or table.columns[0])]
    summaries = [bool(roles.task) and is_summary_row(label) for label in labels]
    rules = [bool(re.fullmatch(r":?-{2,}:?", label)) for label in labels]
    if any(summaries):
        names = dict.fromkeys(label for label, skip in zip(labels, summaries, strict=True) if skip)
        found.notes.append(f"{table.name}: rows that are not tasks: {listing(names, 4)}.")
    return table.take(np.flatnonzero(~(np.array(summaries) | np.array(rules))))


def _items(
    table: Table, roles: Roles, column: str, across: str, alone: bool, settings: Settings
) -> Iterator[Item]:
    def labels(role: str | None) -> Sequence[str]:
        return table.texts(role) if role else [""] * len(table)

    tasks, algorithms, seeds = labels(roles.task), labels(roles.algorithm), labels(roles.seed)
    papers, starts = labels(roles.paper), labels(roles.starts)
    spreads = _spreads(table, roles, columns.deviation_of(table, column, alone))
    header = unmarked(column)
    if columns.deviation_of(table, column, alone):
        header = re.sub(r"[ _(]+(mean|avg)\)?$", "", header, flags=re.IGNORECASE)
    sole_task = settings.tasks[0] if len(settings.tasks) == 1 else "task"
    for row, score in enumerate(finite_numbers(table, column)):
        for role, cell in ((roles.task, tasks[row]), (roles.algorithm, algorithms[row])):
            if role and not cell and not math.isnan(score):
                raise InputError(f"this row has no {role!r}", "Fill it in.", table.place(row))
        if roles.task and not tasks[row]:
            continue
        algorithm = header if across == "algorithm" else algorithms[row]
        start = _STARTS.get(name_key(starts[row]))
        run = header if across == "run" else seeds[row].removesuffix(".0") or None
        if across == "task" and not (roles.algorithm or roles.seed):
            run = str(row + 1)
        yield Item(
            algorithm=label_of(algorithm, papers[row], start) if algorithm else None,
            task=header if across == "task" else tasks[row] or sole_task,
            run=run,
            score=float(score),
            place=table.place(row),
            spread=spreads[row],
            starts=start,
        )


def _spreads(table: Table, roles: Roles, column: str | None) -> list[Spread | None]:
    if column is None:
        return [None] * len(table)
    deviations = finite_numbers(table, column)
    if (deviations < 0).any():
        place = table.place(int((deviations < 0).argmax()))
        raise InputError(f"the deviation in {column!r} is negative", "Mend the cell.", place)
    # With both counts, the table does not say which the deviation is over.
    counted = None if roles.runs and roles.episodes else roles.runs or roles.episodes
    over: Over = "runs" if roles.runs else "episodes"
    counts = finite_numbers(table, counted) if counted else np.zeros(len(table))
    return [
        None if math.isnan(sd) else Spread(sd, int(count), over) if count >= 1 else Spread(sd)
        for sd, count in zip(deviations.tolist(), counts, strict=True)
    ]


def _own_reference(table: Table, roles: Roles) -> dict[str, tuple[float, float]]:
    """Each task's random and human score, if the table has both columns."""
    random, human = table.find(*sorted(RANDOM)), table.find(*sorted(HUMAN))
    if not (
        roles.task and random and human and table.is_numeric(random) and table.is_numeric(human)
    ):
        return {}
    rows = zip(table.texts(roles.task), table.numbers(random), table.numbers(human), strict=True)
    return {
        parse_task(task).task: (float(low), float(high))
        for task, low, high in rows
        if np.isfinite(low) and np.isfinite(high)
    }
