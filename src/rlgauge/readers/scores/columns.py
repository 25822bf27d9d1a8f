"""Which column of a table of final scores holds what."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from fnmatch import fnmatch

from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.text import listing, name_key
from rlgauge.readers.fields import tokens, x_candidates
from rlgauge.readers.formats.long_table import role_columns
from rlgauge.readers.options import Settings
from rlgauge.readers.scores.printed import unmarked
from rlgauge.readers.table import Table
from rlgauge.suites.tasks import parse_task


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RETURN = _words("score scores return returns reward rewards hns success")
_NORMALISED = _words("hns normalized normalised norm percent pct")
_PICKED = _words("max best min median")
_PLAIN = _RETURN | _NORMALISED | _PICKED
_PLAIN |= _words(
    "game human average avg mean value final last eval evaluation test raw episode rate"
)
_DEVIATION = _words("sd std stdev stddev deviation")
_OTHER_SPREAD = _words("sem se stderr err error var variance ci low high lower upper")
_BOOKKEEPING = _words("index id rank year date frames") | {"arxivid", "actions", "numactions"}
RANDOM = _words("random randomscore randomref randomplay randomagent")
HUMAN = _words("human humanscore humanref averagehuman humanexpert expert")
_POSITION = re.compile(r"(?:(?:seed|run|trial|s)[ _-]?\d+|\d{1,4})", re.IGNORECASE)
_BUDGET = re.compile(r"[\d.,_]+(e\+?\d+)?\s*[kmb]?\s*(frames|steps)?", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """The columns that label a score or count what is behind it."""

    task: str | None
    algorithm: str | None
    seed: str | None
    paper: str | None
    starts: str | None
    episodes: str | None
    runs: str | None
    budget: str | None = None


def find_roles(table: Table, settings: Settings) -> Roles:
    """By `--columns`, then by name; a task column also by what it holds."""
    named = role_columns(table, settings)
    holding = (name for name in table.columns[:3] if mostly_tasks(table.texts(name)[:60]))
    starts = table.find("start", "starts")
    roles = Roles(
        task=named["task"] or table.find("games", "tasks", "environments") or next(holding, None),
        algorithm=named["algorithm"],
        seed=named["seed"],
        paper=table.find("table_in", "printed_in", "paper"),
        starts=starts if starts and not table.is_numeric(starts) else None,
        episodes=table.find("episodes", "n_episodes", "num_episodes"),
        runs=table.find("runs", "seeds", "n_runs", "n_seeds", "num_seeds"),
    )
    counters = x_candidates(table.columns)
    if (
        counters
        and roles.task
        and not (roles.seed or roles.episodes)
        and any(map(is_deviation, table.columns))
    ):
        # One mean and deviation for each algorithm and task: the counter is their budget.
        kept = table.where(settings.where)
        cells = zip(
            *(kept.texts(name) for name in (roles.task, roles.algorithm) if name), strict=True
        )
        if len(set(cells)) == len(kept):
            return replace(roles, budget=counters[0])
    return roles


def mostly_tasks(names: Sequence[str]) -> bool:
    """Whether more than half of these are tasks of a known suite."""
    return 2 * sum(parse_task(unmarked(name)).family is not None for name in names) > len(names)


def holds_curves(table: Table, roles: Roles) -> bool:
    """Whether a column counts samples, or the headers do."""
    # With a deviation beside them, episodes and frames describe an evaluation.
    described = roles.budget or (roles.episodes and any(map(is_deviation, table.columns)))
    budgets = [name for name in table.columns if _BUDGET.fullmatch(name)]
    are_budgets = len(budgets) > 1 and not all(map(is_position, budgets))
    xs = x_candidates(table.columns)
    if roles.task and xs == ["X"] and len(set(table.texts(roles.task))) == len(table):
        return False  # an algorithm called X
    return are_budgets or (bool(xs) and not described)


def is_position(name: str) -> bool:
    """Whether a header is a seed's number, as in `seed 3` or `3`."""
    return bool(_POSITION.fullmatch(name))


def is_deviation(name: str) -> bool:
    """Whether a column holds standard deviations."""
    return "±" in name or bool(_DEVIATION.intersection(tokens(name)))


def is_normalised(name: str) -> bool:
    """Whether a column's name says that it is normalised."""
    words = set(tokens(name))
    # "SAC + layer norm" is an algorithm.
    return (
        "%" in name or bool(words & _NORMALISED - {"norm"}) or ("norm" in words and words <= _PLAIN)
    )


def number_columns(table: Table, roles: Roles, by: Sequence[str]) -> list[str]:
    """The columns that may hold scores."""
    return [
        name
        for place, name in enumerate(table.columns)
        if name not in (*astuple(roles), *map(table.find, by))
        and name_key(name) not in _BOOKKEEPING
        and not (place == 0 and re.fullmatch(r"column 1|Unnamed: 0|#|No\.?", name))
        and not is_deviation(name)
        and not _OTHER_SPREAD.intersection(tokens(name)[-1:])
        and any(table.texts(name))
        and table.is_numeric(name)
    ]


def deviation_of(table: Table, column: str, alone: bool) -> str | None:
    """The column with this one's deviations: named after it, or else just `sd` and next to it."""
    own = [word for word in tokens(column) if word not in ("mean", "avg", "average")]
    place = table.columns.index(column)
    for index, name in enumerate(table.columns):
        rest = [word for word in tokens(name) if word not in _DEVIATION | {"standard", "dev"}]
        is_bare = all(word.isdigit() for word in rest) and not name.endswith(" ±")
        if name != column and is_deviation(name):
            if name == f"{column} ±" or (rest == own and "±" not in name):
                return name
            if is_bare and (alone or index == place + 1):
                return name
    return None


def choose_scores(
    table: Table, roles: Roles, candidates: Sequence[str], asked: str | None
) -> tuple[list[str], bool]:
    """The columns to read, and whether their headers name algorithms."""
    plain = [name for name in candidates if tokens(name) and _PLAIN.issuperset(tokens(name))]
    plain = [name for name in plain if name_key(name) not in HUMAN]
    if asked is not None:
        matched = [name for name in candidates if "*" in asked and fnmatch(name, asked)]
        chosen = matched or [table.column(asked)]
        return chosen, len(chosen) > 1 or not (roles.algorithm or chosen[0] in plain)
    scores = [name for name in plain if _RETURN.intersection(tokens(name))]
    if roles.algorithm or scores or (plain and len(plain) == len(candidates)):
        pool = scores or plain or list(candidates)
        suite = roles.task and parse_task(table.text_series(roles.task)[0]).suite
        are_rates = bool(suite and suite.score_name == "success rate")

        def demerit(name: str) -> tuple[bool, bool, bool]:
            words = set(tokens(name))
            return is_normalised(name), bool(_PICKED & words), ("success" in words) != are_rates

        best = [name for name in pool if demerit(name) == min(map(demerit, pool))]
        if len(best) > 1:
            cause = f"any of {listing(best)} could be the score"
            raise InputError(cause, f"Choose one, as in {option('y', best[0])}.", table.name)
        return best, False
    agents = [name for name in candidates if name_key(name) not in RANDOM | HUMAN]
    raw = [name for name in agents if not is_normalised(name)]
    return raw or agents or list(candidates), True
