"""The SQLite files of MLflow and Trackio, read without their clients and never written to."""

import json
import math
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.log import Log, Series
from rlgauge.readers.refusals import NotATableError
from rlgauge.readers.trackers.runs import (
    Fetch,
    TrackedRun,
    Where,
    as_logs,
    config_of,
    flattened,
    meeting,
    number,
    series_of,
)

SQLITE = b"SQLite format 3\x00"
LOCK_SECONDS = 5
_WAIT = "Try again when the program that writes it has paused or ended."


def read_database(file: Content, wanted: Where) -> list[Log]:
    """The runs in a tracker's database."""
    path, where, folder = file.path, file.name, file.member.parts[:-1]
    with _opened(path, where) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        columns = {row[1] for row in database.execute("PRAGMA table_info(metrics)")}
        if {"experiments", "runs", "params", "metrics", "latest_metrics"} <= tables:
            tracker, runs = "MLflow", _mlflow_runs(database)
            fetch: Fetch = partial(_fetch_mlflow, path.resolve(), where)
        elif {"run_name", "step", "timestamp", "metrics"} <= columns:
            key = "run_id" if "run_id" in columns else "run_name"
            tracker, (runs, fetch) = "Trackio", _trackio(database, key, "configs" in tables)
            folder += (file.stem,)  # the project
        else:
            cause = "is a database, but not MLflow's or Trackio's"
            raise NotATableError(cause, "Export the curves as CSV.", where)
    return as_logs(meeting(runs, wanted, where), tracker, where, fetch, folder)


@contextmanager
def _opened(path: Path, where: str) -> Iterator[sqlite3.Connection]:
    """One consistent view of the database."""
    with path.open("rb") as file:
        has_log_ahead = file.read(20)[18:] == b"\x02\x02"
    log = Path(f"{path.resolve()}-wal")
    # Even a read-only connection would leave two files beside such a database.
    is_at_rest = has_log_ahead and not log.exists()
    before = path.stat().st_mtime_ns
    address = f"{path.resolve().as_uri()}?{'immutable=1' if is_at_rest else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=LOCK_SECONDS)) as database:
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise InputError(f"stayed locked for {LOCK_SECONDS} s", _WAIT, where) from error
        if name.startswith("SQLITE_READONLY"):
            remedy = "Open it once with its tracker, which repairs it."
            raise InputError("was left in the middle of a write", remedy, where) from error
        remedy = "If it is a copy, copy it again while nothing writes to it."
        raise InputError(f"is damaged: {error}", remedy, where) from error
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        cause = "is damaged: a row does not hold what its tracker writes"
        raise InputError(cause, "Restore it from a copy.", where) from error
    if is_at_rest and path.stat().st_mtime_ns != before:
        raise InputError("was written to while it was being read", _WAIT, where)


def _mlflow_runs(database: sqlite3.Connection) -> list[TrackedRun]:
    params: dict[str, dict[str, str]] = defaultdict(dict)
    for run, key, value in database.execute("SELECT run_uuid, key, value FROM params"):
        params[run][key] = value
    fields = defaultdict(list)
    for run, key in database.execute("SELECT run_uuid, key FROM latest_metrics ORDER BY key"):
        fields[run].append(key)
    listed = database.execute(
        "SELECT run_uuid, experiments.name, runs.name, start_time, status"
        " FROM runs JOIN experiments USING (experiment_id)"
        " WHERE runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'"
        " ORDER BY start_time, run_uuid"
    )
    return [
        TrackedRun(
            id=run,
            group="" if experiment == "Default" else experiment,
            name=name or "",
            config=config_of(params[run]),
            fields=tuple(fields[run]),
            started=(start or 0) / 1000,
            revision="" if status in ("RUNNING", "SCHEDULED") else status,
        )
        for run, experiment, name, start, status in listed
    ]


def _fetch_mlflow(
    path: Path, where: str, run: TrackedRun, fields: Sequence[str]
) -> dict[str, Series]:
    query = (
        "SELECT step, CASE WHEN is_nan THEN NULL ELSE value END, timestamp FROM metrics"
        " WHERE run_uuid = ? AND key = ?"
    )
    with _opened(path, where) as database:
        rows = {field: database.execute(query, (run.id, field)).fetchall() for field in fields}
        return {field: mlflow_series(found) for field, found in rows.items()}


def mlflow_series(rows: list[tuple[int, float | None, int]]) -> Series:
    """From rows of step, value and milliseconds. MLflow stores infinity as the largest float."""
    ordered = sorted(rows, key=lambda row: (row[2], row[0]))
    series = series_of([(step, value, time / 1000) for step, value, time in ordered])
    series.values[abs(series.values) == sys.float_info.max] *= math.inf
    return series


def _trackio(
    database: sqlite3.Connection, key: str, has_configs: bool
) -> tuple[list[TrackedRun], Fetch]:
    """Each row is one JSON object, so the fields are known only once all are read."""
    configs = {}
    if has_configs:
        configs = dict(database.execute(f"SELECT {key}, config FROM configs").fetchall())
    names: dict[str, tuple[str, float]] = {}
    steps = defaultdict(list)
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    query = f"SELECT {key}, run_name, step, timestamp, metrics FROM metrics ORDER BY id"
    for run, name, step, stamp, text in database.execute(query):
        time = datetime.fromisoformat(stamp).timestamp()
        names.setdefault(run, (name, time))
        steps[run].append(step)
        for field, logged in flattened(json.loads(text)):
            if (value := number(logged)) is not None:
                rows[run][field] += (step, value, time)
    runs = []
    for run, (name, started) in names.items():
        settings = config_of(json.loads(configs.get(run, "{}")))
        group = settings.get("_Group", "None")
        runs.append(
            TrackedRun(
                id=run,
                group="" if group == "None" else group,
                name=name,
                config={key: value for key, value in settings.items() if key[0] != "_"},
                fields=tuple(rows[run]),
                started=started,
                counts_calls=steps[run] == list(range(len(steps[run]))),
                revision="stored",  # Trackio does not record whether a run has ended
            )
        )
    return runs, lambda run, fields: {field: series_of(rows[run.id][field]) for field in fields}
