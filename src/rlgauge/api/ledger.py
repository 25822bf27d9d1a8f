"""`rlgauge.ledger`: every sample behind a result."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

from rlgauge.analysis.ledger import ROLES, Account, make_ledger, role_of
from rlgauge.api.result import Result
from rlgauge.model.arguments import as_list
from rlgauge.model.errors import InputError, UnknownNameError, missing_file
from rlgauge.storage.files import PathLike, sha256_of
from rlgauge.storage.meter.log import log_files, run_diagnostics
from rlgauge.storage.meter.runs import load_runs
from rlgauge.suites.tasks import parse_task
from rlgauge.views.ledger import ledger_document


class AccountRow(TypedDict):
    """The samples of one algorithm on one task."""

    algorithm: str
    task: str
    unit: str
    final_runs: int
    final_samples: int
    trials: int
    trial_samples: int
    failed_runs: int
    failed_samples: int
    total_samples: int
    cost_ratio: float | None
    evaluation_samples: int


class LedgerResult(Result[AccountRow]):
    """A ledger, with a row for each run in `runs`."""

    runs: list[dict[str, Any]]


def ledger(
    folder: PathLike | Sequence[PathLike], *, algorithm: str | None = None, task: str | None = None
) -> LedgerResult:
    """Set the samples of the final runs beside those of the trials and failed runs behind them.

    Args:
        folder: One or more folders that meters wrote to, or that hold such folders.
        algorithm: Only this algorithm.
        task: Only this task.

    Returns:
        A result for each algorithm and task. The JSON also lists every run, under `runs`.

    Example:
        >>> import gymnasium, rlgauge
        >>> with rlgauge.Meter(gymnasium.make("CartPole-v1"), "log", algorithm="a", seed=0) as env:
        ...     _ = env.reset(), env.step(0), env.step(1)
        >>> ledger("log").results[0]["total_samples"]
        2
    """
    folders = as_list(folder)
    files: dict[Path, Path] = {}
    for place in folders:
        if not Path(place).exists():
            raise missing_file(place)
        found = log_files(place, nested=True)
        if not found:
            raise InputError(
                "no meter has written here", "Train in rlgauge.Meter(env, folder, ...).", place
            )
        files |= {file.resolve(): file for file in found if file.resolve() not in files}
    runs, said = load_runs(files.values(), episodes=False)
    accounts = select_accounts(make_ledger(runs), algorithm, task)
    if not accounts:
        remedy = " ".join([*map(str, said[:3]), "Train first."])
        raise InputError("no run has taken a step yet", remedy, ", ".join(map(str, folders)))
    for account in accounts:
        said += [item for run in account.runs for item in run_diagnostics(run)]
    return LedgerResult(
        "ledger",
        [account_row(account) for account in accounts],
        lambda: ledger_document(accounts),
        options={"folder": folders, "algorithm": algorithm, "task": task},
        inputs=[(str(file), sha256_of(file)) for file in files.values()],
        diagnostics=said,
        extra={"runs": [row for account in accounts for row in _run_rows(account)]},
    )


def select_accounts(
    accounts: list[Account], algorithm: str | None, task: str | None
) -> list[Account]:
    """The accounts of one algorithm or task; a name that none has is an error."""
    for kind, name in (("algorithm", algorithm), ("task", task and parse_task(task).task)):
        names = [getattr(account, kind) for account in accounts]
        if name is not None and name not in names:
            raise UnknownNameError(kind, name, names)
        accounts = [account for account in accounts if name in (None, getattr(account, kind))]
    return accounts


def account_row(account: Account) -> AccountRow:
    """An account as `--json` prints it."""
    return {
        "algorithm": account.algorithm,
        "task": account.task,
        "unit": account.unit.value,
        "final_runs": len(account.runs_of("final")),
        "final_samples": account.samples("final"),
        "trials": account.trials,
        "trial_samples": account.samples("trial"),
        "failed_runs": len(account.runs_of("failed")),
        "failed_samples": account.samples("failed"),
        "total_samples": account.total,
        "cost_ratio": account.ratio,
        "evaluation_samples": account.evaluation_samples(*ROLES),
    }


def _run_rows(account: Account) -> list[dict[str, Any]]:
    return [
        {
            "algorithm": account.algorithm,
            "task": account.task,
            "run": run.header.seed,
            "trial": run.header.trial,
            "attempt": run.header.attempt,
            "role": role_of(run),
            "status": run.status,
            "samples": run.frames,
            "evaluation_samples": run.evaluation_frames,
        }
        for run in account.runs
    ]
