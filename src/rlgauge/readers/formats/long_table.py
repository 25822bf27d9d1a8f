"""Any table with one row per point, in which columns may name the algorithm, task and seed."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlgauge.model.curves import Floats, Returns
from rlgauge.model.diagnostics import choice
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.text import name_key
from rlgauge.model.units import COSTS, Unit
from rlgauge.readers import columns, fields, pooling, refusals
from rlgauge.readers.bare_arrays import require_returns
from rlgauge.readers.content import Content
from rlgauge.readers.extra_rows import without_summary_runs, without_units_and_totals
from rlgauge.readers.formats import wide_table
from rlgauge.readers.library import recognise
from rlgauge.readers.log import EMPTY, Format, Log, Series
from rlgauge.readers.options import Settings
from rlgauge.readers.table import Table
from rlgauge.readers.trace import Parts, Trace, is_consecutive
from rlgauge.suites.references import DEFAULT_REFERENCE

Rows = NDArray[np.intp]
Column = tuple[Floats, NDArray[np.bool_]] | InputError
_DOMAIN_COLUMNS = ("domain_name", "domain")
_WHOLE = (r"^(\d+)[.,]0+$", "${1}")  # a spreadsheet writes seed 3 as 3.0
_PHASES = ("phase", "split", "mode", "stage", "type", "rowtype", "kind", "event")
_EVALUATION_FLAGS = ("iseval", "isevaluation", "istest", "eval", "evaluation")
_FLAGGED: dict[str, Returns] = {
    "true": "evaluation",
    "1": "evaluation",
    "false": "training",
    "0": "training",
}
_ASSIGNED = re.compile(r"[a-zA-Z](=|: )-?\d")
_MANY_RUNS = ("seed", "algorithm", "task", "agent", "run", "run_id", "run_name", "name")


def _role_column(table: Table, role: str, settings: Settings) -> str | None:
    if role in settings.columns:
        return table.column(settings.columns[role])
    typed = (*settings.columns.values(), settings.x, settings.y)
    taken = {table.find(name) for name in typed if name}
    for key in fields.ROLE_NAMES[role]:
        found = [name for name in table.by_key.get(key, ()) if name not in taken]
        if role == "seed" and f"{''.join(found[:1])} (2)" in table.cells:
            continue  # seed, seed, seed: the runs of a wide table
        for name in found:
            if table.filled(name).any():
                return name
    return None


def role_columns(table: Table, settings: Settings) -> dict[str, str | None]:
    """The columns that name the algorithm, the task and the seed."""
    return {role: _role_column(table, role, settings) for role in fields.IDENTITY_ROLES}


def has_layout(table: Table, *names: str) -> bool:
    """Whether the table has these columns, and no other that counts samples or names runs."""
    own = {table.find(name) for name in names}
    others = [name for name in table.columns if name not in own]
    return not (
        None in own
        or fields.x_candidates(others)
        or any(fields.is_role(name) or fields.is_return(name) for name in others)
    )


def group_rows(
    table: Table, settings: Settings, by: Sequence[str] = ()
) -> list[tuple[dict[str, str], Rows]]:
    """The rows of each algorithm, task and seed that the table names, and each value of `by`."""
    roles = {role: column for role, column in role_columns(table, settings).items() if column}
    domain = table.find(*_DOMAIN_COLUMNS) if "task" in roles else None
    if not (used := list(dict.fromkeys(filter(None, (*roles.values(), *by, domain))))):
        return [({}, np.arange(len(table)))]
    # Names are read once for each stretch of rows that share them, of which there are few.
    stored = pl.DataFrame({str(place): table.stored(name) for place, name in enumerate(used)})
    changes = stored.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))).to_series()
    starts = np.union1d([0], changes.arg_true().to_numpy()).astype(np.intp)
    heads = table.take(starts, used)
    names = {role: heads.text_series(column) for role, column in roles.items()}
    for role, series in names.items():
        if (series == "").any():
            place = heads.place(int((series == "").arg_true()[0]))
            raise InputError(f"column {roles[role]!r} is blank", "Fill in every row.", place)
    if domain:
        names["task"] = heads.text_series(domain) + "-" + names["task"]
    frame = pl.DataFrame(names | {f"by {name}": heads.text_series(name) for name in by})
    stretches = frame.with_columns(pl.all().str.replace_all("\u00a0", " "))
    stretches = stretches.with_columns(pl.exclude("algorithm", "task").str.replace(*_WHOLE))
    keys = [pl.col(name).str.normalize("NFKC").str.to_lowercase() for name in frame.columns]
    keys = [key.str.strip_chars_end(".") for key in keys]  # a slip, as another case is
    firsts = stretches.with_row_index("row").select(pl.first("row").over(keys)).to_series()
    owner = np.repeat(firsts.to_numpy(), np.diff(starts, append=len(table)))
    order = np.argsort(owner, kind="stable")
    rows = np.split(order, np.flatnonzero(np.diff(owner[order])) + 1)
    named = stretches[firsts.unique().sort()].iter_rows(named=True)
    every = ({role: row[role] for role in names} for row in named)
    return list(zip(every, rows, strict=True))


def read_rows(table: Table, settings: Settings, parts: Parts = ()) -> Sequence[Log | Trace]:
    """A log for each run of a long table, or the traces of a wide one."""
    if not len(table):
        raise refusals.CutShortError(
            "has a header but no rows", "Name a file with data.", table.name
        )
    table = without_units_and_totals(table).where(settings.where)
    whole = Log(fields=table.columns, step=None, parts=parts)
    is_pasted = any(fields.is_return(name) and f"{name} (2)" in table.cells for name in table.cells)
    library = None if is_pasted else recognise(whole)
    if library or fields.LOG_CALLS in table.cells:
        whole.format = library.name if library else "Weights & Biases"
        if not (settings.columns or table.find(*_MANY_RUNS)):
            return [_programs_log(table, replace(whole, parts=()), settings)]
    elif settings.x is None and wide_table.is_transposed(table):
        return wide_table.read_transposed(table, settings)
    whole = replace(whole, parts=(), diagnostics=table.diagnostics)
    table = _one_phase(table, whole)
    if columns.traces_steps(table) and not (settings.y or library):
        raise refusals.single_steps(next(iter(fields.best_returns(table.columns))), table.name)
    whole.counters = columns.x_columns(table, whole, settings)
    x = next(iter(whole.counters), None)
    table = wide_table.with_episodes_averaged(table, whole, settings)
    if not (x or library or whole.length):
        _require_another_count(table, "".join(parts[-1:]), settings)
    roles = role_columns(table, settings)
    names = [name for name in table.columns if name != x and name not in roles.values()]
    is_long = library or _metric_columns(table, settings)[0]
    if x and not is_long and (runs := wide_table.run_columns(table, names, settings, whole)):
        return wide_table.read_columns(table, x, runs, group_rows(table, settings), whole)
    if f"{x} (2)" in table.cells and not table.series(x or "").equals(table.series(f"{x} (2)")):
        cause = f"has several columns called {x!r}, which differ"
        raise InputError(cause, f"Name them apart, and choose with {option('x')}.", table.name)
    _note_normalised(whole, settings.y or next(iter(fields.best_returns(names)), ""))
    return _logs(table, whole, roles, settings)


def _logs(table: Table, whole: Log, roles: dict[str, str | None], settings: Settings) -> list[Log]:
    x = next(iter(whole.counters or ()), None)
    metric, value = _metric_columns(table, settings) if x else (None, None)
    wanted = [n for n in table.columns if (n == x or settings.wants(n)) and n not in roles.values()]
    repeats = table.find("action_repeat")
    used = (*wanted, metric, value, table.find(*_DOMAIN_COLUMNS))
    by = pooling.setting_columns(table, roles, x, used, settings)
    groups = without_summary_runs(group_rows(table, settings, by), whole)
    if not groups[0][0] and x == "Step":  # as dashboards name it
        whole.say(*columns.sampling_warnings(len(table)))
    wanted = [x, value] if x and value else wanted
    numbers = _load(table, wanted, whole, settings)
    mixed = pooling.Mixtures(table, roles, (*used, *by), x, numbers.get(x or ""), metric)
    logs, settings_of = [], {name: table.text_series(name).str.replace(*_WHOLE) for name in by}
    for names_of_run, rows in groups:
        log = replace(whole, facts=dict(whole.facts), rows=len(rows))
        log.name({role: name for role, name in names_of_run.items() if not getattr(whole, role)})
        if repeats and (cell := table.cell(repeats, int(rows[0])).removesuffix(".0")).isdigit():
            log.action_repeat = int(cell) or None
        log.config = {name: texts[int(rows[0])] for name, texts in settings_of.items()}
        if metric and x and value:
            metrics = table.text_series(metric).gather(rows)
            _by_metric(log, metrics, rows, _raised(numbers[x]), _raised(numbers[value]))
            is_chosen = len(log.fields) == 1 and table.find(*settings.where) == metric
            log.step, log.y = x, log.fields[0] if is_chosen else None
        else:
            log.series = {name: _series(column, rows) for name, column in numbers.items()}
        mixed.look_at(log, rows)
        logs.append(log)
    return logs


def _require_another_count(table: Table, file: str, settings: Settings) -> None:
    """A table with no x needs episodes, a cost, or the user's word on what a row is."""
    costs = [found[0] for name in table.cells if (found := fields.cost_of(name))]
    is_said = settings.x_multiplier or settings.unit == Unit.EPISODES or settings.cost in COSTS
    has_lengths = "length" in settings.columns or any(map(fields.is_length, table.cells))
    has_episodes = any(
        fields.lists_episodes(f"{file} {name}") or fields.lists_episodes(name)
        for name in table.cells
    )
    if is_said or has_lengths or has_episodes or set(costs) - {Unit.SECONDS}:
        return
    may_be_wide = settings.final or len(table.cells) > 12
    if not (settings.y or may_be_wide or any(map(fields.merit, table.cells))):
        raise refusals.no_return(table.columns, table.name, "column")
    raise refusals.no_counter(table.columns, costs, table.name, settings.final)


def _programs_log(table: Table, log: Log, settings: Settings) -> Log:
    """One run that a program wrote row by row, leaving blank what it did not measure."""
    wanted = [name for name in table.columns if settings.wants(name)]
    table = table.without_cut_row(*wanted)
    rows = np.arange(len(table))
    log.series = {n: _series(c, rows) for n, c in _load(table, wanted, log, settings).items()}
    log.in_order, log.diagnostics = True, table.diagnostics
    log.counters = columns.x_columns(table, log, settings)
    if fields.LOG_CALLS in table.cells:
        log.say(*columns.sampling_warnings(len(table), (500, 1000)))
    cells = {name: table.cell(name, 0) for name in table.columns if re.match("config", name)}
    log.config = {
        name[7:].replace("/", "."): cell for name, cell in cells.items() if name[7:]
    } | dict(re.findall(r"""['"](env)['"]: ['"]([^'"]+)""", cells.get("config", "")))
    return log


def _load(table: Table, names: list[str], log: Log, settings: Settings) -> dict[str, Column]:
    """These columns as numbers. One of words is no field, unless it would be the only return."""
    typed = (table.find(settings.x or ""), table.find(settings.y or ""))
    words = [name for name in names if name not in typed and not table.is_numeric(name)]
    if not any(fields.merit(name) for name in names if name not in words):
        words = [name for name in words if not fields.merit(name) or _is_flag(table, name)]
    log.fields = [name for name in log.fields if name not in words]
    loaded: dict[str, Column] = {}
    for name in (name for name in names if name not in words):
        try:
            loaded[name] = table.numbers(name), table.filled(name)
        except InputError as error:
            loaded[name] = error
    return loaded


def _is_flag(table: Table, name: str) -> bool:
    return {text.casefold() for text in table.texts(name)[:100]} <= {"true", "false", ""}


def _series(column: Column, rows: Rows) -> Series | InputError:
    if isinstance(column, InputError):
        return column
    values, filled = column
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:  # a view is enough
        own = slice(rows[0], rows[-1] + 1)
        if filled[own].all():
            return Series(np.arange(len(rows), dtype=np.float64), values[own])
    (at,) = filled[rows].nonzero()
    return Series(at.astype(np.float64), values[rows[at]]) if len(at) else EMPTY


def _metric_columns(table: Table, settings: Settings) -> tuple[str | None, str | None]:
    """Of a table that has a row for each metric, the columns of its name and its value."""
    metric, value = table.find(*fields.METRIC_NAMES), table.find(*fields.VALUE_NAMES, "score")
    is_long = metric and value and not table.is_numeric(metric)
    return (metric, value) if is_long and not table.find(settings.y or "") else (None, None)


def _raised(column: Column) -> Floats:
    if isinstance(column, InputError):
        raise column
    return column[0]


def _by_metric(log: Log, metrics: pl.Series, rows: Rows, x: Floats, values: Floats) -> None:
    log.fields, log.rows, log.series = metrics.unique(maintain_order=True).to_list(), None, {}
    for name in log.fields:
        own = rows[(metrics == name).to_numpy()]
        log.series[name] = Series(x[own], values[own])
    log.counters = None


def _one_phase(table: Table, whole: Log) -> Table:
    """Of rows from both training and evaluation, those of evaluation, unless it is a final test."""
    if (column := table.find(*_PHASES, *_EVALUATION_FLAGS)) is None:
        return table
    values = table.text_series(column).unique(maintain_order=True).head(20).to_list()
    if name_key(column) in _EVALUATION_FLAGS:
        kinds = [_FLAGGED.get(value.casefold(), "unknown") for value in values]
        if "unknown" in kinds:
            return table
    else:
        kinds = [fields.returns_of(v.casefold().replace("episode", "train")) for v in values]
    if len(values) == 1:
        whole.returns = kinds[0]
    if not (len(values) > 1 and kinds.count("evaluation") <= 1 == kinds.count("training")):
        return table
    parts = {value: table.where({column: (value,)}) for value in values if value}
    returns = fields.best_returns(table.columns)
    unknown = (parts[v] for v, kind in zip(values, kinds, strict=True) if v and kind == "unknown")
    if any(part.filled(name).any() for part in unknown for name in returns):
        return table
    is_tested = "evaluation" in kinds and _has_curve(
        parts[values[kinds.index("evaluation")]], parts[values[kinds.index("training")]]
    )
    whole.returns = "evaluation" if is_tested else "training"
    chosen = values[kinds.index(whole.returns)]
    text = f"kept the rows in which {column!r} is {chosen!r}"
    whole.say(choice("phase", text, f"{option('where')} chooses others."))
    return parts[chosen]


def _has_curve(tests: Table, training: Table) -> bool:
    """A final test has one x, or only numbers its own episodes."""
    for name in filter(tests.is_numeric, fields.x_candidates(tests.columns)):
        x, trained = (
            np.unique(v[np.isfinite(v)]) for v in (t.numbers(name) for t in (tests, training))
        )
        if fields.x_unit(name) == Unit.EPISODES and is_consecutive(x) and len(x) < len(trained):
            return False
        if len(x) and name not in columns.per_episode_counts(training):
            return len(x) > 1 or len(trained) <= 1
    return True


def _note_normalised(whole: Log, y: str) -> None:
    if found := re.fullmatch(r"(median|mean|iqm)hnspercent", name_key(y)):
        whole.task = found[1]
        whole.facts["stated"] = {"summary_runs": 0, "reference": DEFAULT_REFERENCE}
        text = f"{y!r} was taken as normalised with the {DEFAULT_REFERENCE} table"
        whole.say(choice("normalised", text))
    elif {"band_low", "band_high"} <= set(whole.fields):
        whole.facts["stated"] = {"summary_runs": 0}


def _with_names(table: Table, stem: str) -> Table:
    """Bare numbers are a return, after a step if the first of two columns rises."""
    *first, last = table.columns
    y = stem if fields.is_return(stem) else "value"
    if not first:
        return replace(table, cells={y: table.cells[last]})
    if table.is_numeric(first[0]) and (np.diff(x := table.numbers(first[0])) > 0).all():
        is_listed = fields.lists_episodes(y) and is_consecutive(x)
        if is_consecutive(x) and not (x[0] or is_listed):  # the index that pandas writes
            return replace(table, cells={y: table.cells[last]})
        return replace(
            table,
            cells={"episode" if is_listed else "x": table.cells[first[0]], y: table.cells[last]},
        )
    return table


def _read(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    table = file.table
    if len(table) and any(
        _ASSIGNED.search(name) and _ASSIGNED.search(table.cell(name, 0)) for name in table.columns
    ):
        cause = "holds printed lines, and no table"
        raise refusals.NotATableError(cause, "Print a step and a return on each line.", file.name)
    is_bare = table.columns in (["column 1"], ["column 1", "column 2"]) and len(table) > 2
    if is_bare and not (settings.x or settings.final) and settings.y in (None, "value"):
        require_returns(file.stem, settings, file.name)
        table = _with_names(table, file.stem)
        if len(table.cells) == 1 and not fields.lists_episodes(file.stem):  # as in an array
            y, said = table.numbers(table.columns[0]), table.diagnostics
            x = np.arange(len(y), dtype=np.float64)
            return [Trace(x=x, y=y, x_field="index", y_field="value", diagnostics=said)]
    return read_rows(table, settings, file.member.parts)


FORMAT = Format("table", lambda file: True, _read)
