"""Tables of final scores: one row per score, games by algorithms, or algorithms by games."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from rlgauge.model.curves import Over, Spread
from rlgauge.model.diagnostics import Diagnostic, choice, note, serious, warning
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.scores import label_of
from rlgauge.model.text import listing, name_key
from rlgauge.readers.configs import is_bookkeeping
from rlgauge.readers.extra_rows import without_unnamed_rows
from rlgauge.readers.fields import (
    IDENTITY_ROLES,
    ROLE_NAMES,
    doubts,
    is_known_column,
    is_return,
    merit,
)
from rlgauge.readers.formats.long_table import group_rows
from rlgauge.readers.options import Settings
from rlgauge.readers.pooling import setting_columns
from rlgauge.readers.refusals import NoReturnError
from rlgauge.readers.scores import columns
from rlgauge.readers.scores.columns import Roles
from rlgauge.readers.scores.printed import finite_numbers, is_summary_row, split_cells, unmarked
from rlgauge.readers.scores.references import remark_on_own_reference
from rlgauge.readers.scores.runs import Item, as_traces
from rlgauge.readers.table import Table
from rlgauge.readers.trace import Trace

_STARTS = {"noop": "noop", "noops": "noop", "human": "human", "none": "none"}


def scores_in_table(table: Table, settings: Settings) -> list[Trace] | None:
    """The table's final scores; None if it is some other kind of table, such as a log."""
    if table.delimiter == "|":  # Markdown's outer bars leave a blank column on each side
        table = table.take(
            np.arange(len(table)), [n for n in table.columns if table.filled(n).any()]
        )
    roles = columns.find_roles(table, settings)
    if columns.holds_curves(table, roles):
        return None
    tasks_across = roles.task is None and columns.mostly_tasks(table.columns[1:] or table.columns)
    first = table.columns[0]
    is_free = roles.task is None and first not in vars(roles).values() and first not in settings.by
    if is_free and not split_cells(table.take(np.arange(min(len(table), 25)))).is_numeric(first):
        roles = replace(roles, **{"algorithm" if tasks_across else "task": first})
    if not (roles.task or tasks_across or roles.seed or roles.algorithm):
        return _runs_of_one_task(table, settings)
    # With episode lengths but no tasks, it is a log whose x is their sum.
    is_log = settings.x_multiplier or table.find(*ROLE_NAMES["length"])
    if is_log and not (roles.task or tasks_across):
        return None
    table = without_unnamed_rows(table, roles.task) if roles.task else table
    said = list(table.diagnostics)
    table = _data_rows(table.where(settings.where), roles, said)
    in_percent = {name for name in table.columns if any("%" in c for c in table.texts(name)[:20])}
    table = split_cells(table)
    candidates = columns.number_columns(table, roles, settings.by)
    if not (tasks_across or candidates or settings.y):
        if not roles.task:
            return None
        cause = f"has tasks in column {roles.task!r}, but no column of scores"
        raise InputError(cause, f"Name it with {option('y')}, or mend its cells.", table.name)
    if tasks_across:
        chosen, across = [name for name in candidates if not is_summary_row(name)], "task"
    else:
        chosen, across = _score_columns(table, roles, candidates, settings, said)
    if unused := [name for name in candidates if name not in chosen]:
        taken = "" if across else f"the score is {chosen[0]!r}; "
        text = f"{taken}columns not scored: {listing(unused, 4)}"
        said.append(note("columns-not-scored", text, f"{option('y')} chooses others."))
    said += remark_on_own_reference(table, roles.task, settings)
    rows = _rows(table, roles, (*chosen, *vars(roles).values()), settings, said)
    traces = []
    for column in chosen:
        items = _items(table, roles, column, across, len(chosen) == 1, rows)
        lives = [item for item in doubts(column) if item.code == "per-life" and not across]
        traces += as_traces(
            items, column + " (%)" * (column in in_percent), said + lives, roles.budget or ""
        )
    return traces


def _runs_of_one_task(table: Table, settings: Settings) -> list[Trace] | None:
    """A column for each algorithm and a row for each run, if the user names the task."""
    is_log = any(is_known_column(name) or merit(name) for name in table.columns)
    if (
        is_log
        or settings.x_multiplier
        or settings.y
        or not all(map(table.is_numeric, table.columns))
    ):
        return None
    if len(settings.tasks) != 1:
        remedy = f"Add one. If each row is a run on one task, name that with {option('task')}."
        cause = f"there is no task column among {listing(table.columns)}"
        raise NoReturnError(cause, remedy, table.name)
    items = (
        Item(name, None, str(row + 1), score, table.place(row))
        for name in table.columns
        for row, score in compress(enumerate(finite_numbers(table, name)), table.filled(name))
    )
    return as_traces(items, "score", table.diagnostics)


def _score_columns(
    table: Table, roles: Roles, candidates: list[str], settings: Settings, said: list[Diagnostic]
) -> tuple[list[str], str]:
    """The columns to read, and what their headers name: `algorithm`, `run` or nothing."""
    chosen, named = columns.choose_scores(table, roles, candidates, settings.y)
    if not named or chosen == ["0"]:  # what pandas calls the values of an unnamed series
        return chosen, ""
    if len(chosen) > 1 and all(map(columns.is_position, chosen)):
        said.append(note("columns-as-runs", f"columns {listing(chosen, 3)} are taken as runs"))
        return chosen, "run"
    # An algorithm whose cells are in an unknown form must not vanish.
    for name in table.columns:
        if name not in vars(roles).values() and not table.is_numeric(name):
            odd = [cell for cell in table.texts(name) if re.match(r"\W*\d", cell)]
            if len(odd) > len(table) / 2:
                text = f"left out column {name!r}: {odd[0]!r} is no number"
                said.append(serious("column-not-numbers", text))
    wanted = {name_key(name) for name in settings.algorithms}
    return [n for n in candidates if n in chosen or name_key(n) in wanted] or chosen, "algorithm"


def _data_rows(table: Table, roles: Roles, said: list[Diagnostic]) -> Table:
    """Without Markdown's rule under the header, and without the mean under the games."""
    firsts = table.texts(table.columns[0])
    tasks = table.texts(roles.task) if roles.task else firsts
    labels = [task or first for task, first in zip(tasks, firsts, strict=True)]
    distinct = dict.fromkeys(labels)
    summaries = [label for label in distinct if roles.task and is_summary_row(unmarked(label))]
    if summaries:
        text = f"rows that are not tasks: {listing(map(unmarked, summaries), 4)}"
        said.append(choice("summary-rows", text))
    dropped = {*summaries, *(label for label in distinct if re.fullmatch(r":?-{2,}:?", label))}
    return table.take(np.flatnonzero([label not in dropped for label in labels]))


def _items(
    table: Table, roles: Roles, column: str, across: str, alone: bool, rows: Sequence[Item]
) -> Iterator[Item]:
    """The scores of one column; `rows` has what each row says of them."""
    deviations, header = columns.deviation_of(table, column, alone), unmarked(column)
    spreads = _spreads(table, roles, deviations) if deviations else [None] * len(table)
    if deviations:
        header = re.sub(r"[ _(]+(mean|avg)\)?$", "", header, flags=re.IGNORECASE)
    papers = table.texts(roles.paper) if roles.paper else [""] * len(table)
    scores = finite_numbers(table, column).tolist()
    for number, row in enumerate(rows):
        name = header if across == "algorithm" else row.algorithm
        is_listed = across == "task" and not (roles.algorithm or roles.seed)
        yield replace(
            row,
            algorithm=name and label_of(name, papers[number], row.starts),
            task=header if across == "task" else row.task,
            run=header if across == "run" else str(number + 1) if is_listed else row.run,
            is_seed=across == "run" or row.is_seed,
            score=scores[number],
            spread=spreads[number],
        )


def _swept(
    table: Table, roles: Roles, names: Sequence[str], by: Sequence[str], said: list[Diagnostic]
) -> list[str]:
    """The columns of numbers that part the seeds evenly, as settings do and measurements don't."""
    keys = [table.texts(name) for name in (roles.algorithm, roles.task, *by) if name]
    cells = grouped(range(len(table)), lambda row: tuple(key[row] for key in keys)).values()
    found = []
    for name in names:
        if not roles.seed or is_bookkeeping(name) or is_return(name) or not table.is_numeric(name):
            continue
        values = table.texts(name)
        counts = [sorted(Counter(values[row] for row in rows).values()) for rows in cells]
        counts = [sizes for sizes in counts if len(sizes) > 1]
        # A seed that failed may be missing.
        even = [n for n in counts if n[0] >= max(2, 0.75 * n[-1])]
        by_chance = 2 if set(values) == {"0", "1"} else 0  # an outcome may fall evenly
        if len(even) > max(0.75 * len(counts), len(cells) / 8, by_chance):
            found.append(name)
        elif any(sizes[-2] > 1 for sizes in counts):
            text = f"runs that differ in {name!r} were pooled as seeds"
            remedy = f"If it is a setting, give {option('by', name)}."
            said.append(warning("rows-pooled", text, remedy))
    return found


def _rows(
    table: Table,
    roles: Roles,
    used: Sequence[str | None],
    settings: Settings,
    said: list[Diagnostic],
) -> list[Item]:
    """Whose each row is, as in a table of curves."""
    identity = {role: getattr(roles, role) for role in IDENTITY_ROLES}
    by = setting_columns(table, identity, None, used, settings)
    labels = [
        name
        for name in table.columns
        if name not in (*used, *by)
        and not columns.is_deviation(name)
        and 1 < table.series(name).n_unique() <= len(table) / 2
    ]
    by += [] if settings.by else _swept(table, roles, labels, by, said)
    labels = [name for name in labels if name not in by]
    starts = table.texts(roles.starts) if roles.starts else [""] * len(table)
    budgets = np.nan_to_num(table.numbers(roles.budget)) if roles.budget else np.zeros(len(table))
    values, items = {name: table.texts(name) for name in by}, {}
    stated = {role: name for role, name in identity.items() if name}
    for names, rows in group_rows(table, replace(settings, columns=stated), by):
        for row in rows.tolist():
            items[row] = Item(
                algorithm=names.get("algorithm"),
                task=names.get("task"),
                run=names.get("seed"),
                score=math.nan,
                place=table.place(row),
                is_seed="seed" in names,
                budget=budgets[row],
                starts=_STARTS.get(name_key(starts[row])),
                config=tuple((name, cells[row]) for name, cells in values.items()),
                labels=labels,
            )
    return [items[row] for row in range(len(table))]


def _spreads(table: Table, roles: Roles, column: str) -> Sequence[Spread | None]:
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
