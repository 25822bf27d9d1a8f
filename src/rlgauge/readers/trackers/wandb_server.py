"""`wandb://ENTITY/PROJECT`, through the client of Weights & Biases."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from rlgauge.model.errors import InputError, require_extra
from rlgauge.readers.log import Series
from rlgauge.readers.trackers.remote import Job, unreachable
from rlgauge.readers.trackers.runs import TrackedRun, config_of, digest, number, series_of
from rlgauge.readers.trackers.wandb_file import TRACKER

LOGIN = "Run `wandb login`, or set WANDB_API_KEY."
_ROWS_A_PAGE = 5000
_FEWEST_ROWS_A_PAGE = 50


class WandbServer:
    """One project."""

    tracker = TRACKER

    def __init__(self, address: SplitResult, where: str) -> None:
        self._parts = [
            unquote(part) for part in f"{address.netloc}{address.path}".split("/") if part
        ]
        if len(self._parts) != 2:
            raise InputError("names no project", "Write it as wandb://ENTITY/PROJECT.", where)
        host = urlsplit(os.environ.get("WANDB_BASE_URL", "")).netloc.rpartition("@")[2]
        self._where, self.key = where, f"wandb://{'/'.join(self._parts)} {host}".strip()
        self._runs: dict[str, Any] = {}
        self.retries = {
            "WANDB_X_GRAPHQL_RETRY_MAX": "2",
            "WANDB_X_GRAPHQL_RETRY_WAIT_MIN_SECONDS": "1",
            "WANDB_X_GRAPHQL_RETRY_WAIT_MAX_SECONDS": "4",
        }

    def import_client(self) -> None:
        """Import W&B, which takes seconds."""
        require_extra("trackers", "Reading from a W&B server", "wandb")
        os.environ["WANDB_ERROR_REPORTING"] = "false"
        import wandb.apis.public  # noqa: F401

    def list_runs(self) -> Job[list[TrackedRun]]:
        """Every run of the project."""
        import wandb
        from wandb.sdk.lib import wbauth

        runs = []
        with self._plain_errors():
            # Without a key the client would ask for one, and store it.
            host = os.environ.get("WANDB_BASE_URL") or wandb.setup().settings.base_url
            if not wbauth.authenticate_session(
                host=host, source="rlgauge", prompt=False, update_session=False
            ):
                raise InputError("needs a login", LOGIN, self._where)
            api = wandb.Api()
            yield None
            for run in api.runs("/".join(self._parts), lazy=False, include_sweeps=False):
                self._runs[run.id] = run
                runs.append(_described(run))
                yield None
        yield runs

    def download(self, run: TrackedRun, field: str) -> Job[tuple[Series, int]]:
        """Every row of one field.

        A scan gives only the rows that hold all of its keys, so each field has its own. A page is
        a span of steps, which the server may thin out: if rows are missing, pages are made smaller.
        """
        remote = self._runs[run.id]
        counts, last_step = _counts(remote), remote.historyKeys.get("lastStep", 0)
        keys = ["_step", field]
        if counts.get("_timestamp", 0) >= counts.get("_step", math.inf):
            keys.append("_timestamp")
        per_page = _ROWS_A_PAGE
        while True:
            span = max(per_page, (last_step + 1) * per_page // max(counts[field], 1))
            rows = {}
            with self._plain_errors():
                for row in remote.scan_history(keys, page_size=span, use_cache=False):
                    if (value := number(row.get(field))) is not None:
                        rows[row["_step"]] = (row["_step"], value, row.get("_timestamp"))
                    if len(rows) % 100 == 0:
                        yield None
            missing = max(0, counts[field] - len(rows))
            if not missing or per_page <= _FEWEST_ROWS_A_PAGE:
                yield series_of([rows[step] for step in sorted(rows)]), missing
                return
            per_page //= 10

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """The client's errors quote the server, which may quote the key; so none is chained."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> InputError:
        from wandb.errors import AuthenticationError
        from wandb.sdk.lib.service.service_connection import WandbApiFailedError

        cause: BaseException | None = error
        while cause and not isinstance(cause, WandbApiFailedError):
            cause = cause.__cause__ or cause.__context__
        status = getattr(getattr(cause, "response", None), "http_status", None)
        if status in (401, 403) or (isinstance(error, AuthenticationError) and not cause):
            return InputError("the server refused the login", LOGIN, self._where)
        if status == 404 or type(error) is ValueError:
            remedy = "Check both names, and that your login may read it."
            return InputError("no such project", remedy, self._where)
        return unreachable(self._where, status)


def _counts(run: Any) -> dict[str, int]:
    """How many numbers the server has under each key."""
    return {
        key: sum(kind["count"] for kind in about["typeCounts"] if kind["type"] == "number")
        for key, about in (run.historyKeys or {}).get("keys", {}).items()
    }


def _described(run: Any) -> TrackedRun:
    counts, last_step = _counts(run), (run.historyKeys or {}).get("lastStep", -1)
    has_ended = run.state in ("finished", "failed", "crashed", "killed")
    return TrackedRun(
        id=run.id,
        group=run.group or "",
        name=run.name or "",
        config=config_of(run.config),
        fields=tuple(
            key
            for key, count in sorted(counts.items())
            if count and key not in ("_step", "_timestamp") and not key.startswith("system/")
        ),
        started=datetime.fromisoformat(run.created_at).timestamp(),
        counts_calls=last_step + 1 == run.historyLineCount,
        revision=digest(run.created_at, last_step, sorted(counts.items())) if has_ended else "",
    )
