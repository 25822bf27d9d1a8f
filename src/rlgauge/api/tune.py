"""`rlgauge.tune`: find the settings that reach a score with the fewest samples."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlgauge.analysis.ledger import make_ledger
from rlgauge.api.compare import compare
from rlgauge.api.ledger import account_row, select_accounts
from rlgauge.api.measure import measure
from rlgauge.api.result import Result
from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError, UnknownNameError, require_extra
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.storage.files import PathLike
from rlgauge.storage.meter.log import log_files, runs_as_curves
from rlgauge.storage.meter.runs import Run, load_runs
from rlgauge.training.supervised import Train
from rlgauge.training.tuning import FIRST_TRIAL_SEED, Space, Trial, Tuner, check_space
from rlgauge.views.terminal import progress_bar
from rlgauge.views.tune import tune_document

_MEASURED = ("score", "rule", "status", "samples", "low", "high", "budget", "runs")


def tune(
    train: Train,
    space: Space,
    folder: PathLike,
    *,
    algorithm: str,
    task: str,
    score: float | str,
    budget: int | str,
    trials: int = 20,
    runs: int = 3,
    confirm: int = 5,
    against: str | None = None,
    seed: int = 0,
) -> Result[dict[str, Any]]:
    """Search with Optuna for the fewest samples to a score, and confirm the winner on fresh seeds.

    A trial is stopped once it has reached the score or can no longer win. All its samples go on
    the ledger. The same call resumes a search that was interrupted.

    Args:
        train: `train(params, seed, meter)` trains once. It wraps its environment in `meter(env)`
            and evaluates as it goes, as with `Evaluator`. The meter ends the run by raising from
            `step`, so the function may be written to train for ever.
        space: For each setting, a list of values or an Optuna distribution; or a function from
            an Optuna trial to the settings. If `trials` covers every combination of the lists,
            each is tried once, in order.
        folder: Where the meters write.
        algorithm: The name of the tuned algorithm, in `measure`, `compare` and `ledger`.
        task: The name of the task, such as the environment's id.
        score: The evaluation score to reach.
        budget: The most training frames of any run. The confirmation uses them all.
        trials: How many choices of settings to try.
        runs: Seeds in each trial. Its objective is the mean of their first crossings.
        confirm: Fresh seeds for the winner.
        against: An algorithm already trained in this folder, such as the same one untuned. The
            result then says what tuning gained over it.
        seed: Seed of the search, and of the confirmation's interval.

    Returns:
        One result: the winner's `params`, the keys of `measure` for the fresh seeds, and those of
        `ledger`; with `against`, also `gain`, `gain_low` and `gain_high`, which are the ratio of
        `compare` and its interval. The JSON also lists every trial, under `trials`.

    Example:
        >>> import gymnasium, rlgauge
        >>> def train(params, seed, meter):
        ...     env = meter(gymnasium.make("CartPole-v1"))
        ...     tests = rlgauge.Evaluator(env, gymnasium.make("CartPole-v1"), every=2, episodes=1)
        ...     while not tests.step(lambda seen: int(params["gain"] * (seen[2] + seen[3]) > 0)):
        ...         env.reset(), env.step(0)
        >>> goal = {"task": "CartPole-v1", "score": 99, "budget": 5, "runs": 1, "confirm": 2}
        >>> tune(train, {"gain": [-1, 1]}, "search", algorithm="a", **goal).results[0]["params"]
        {'gain': 1}
    """
    require_extra("train", "rlgauge.tune", "gymnasium", "optuna")
    if not callable(train):
        raise InputError("train must be a function", "Define train(params, seed, meter).")
    check_space(space)
    tuner = Tuner(
        train=train,
        space=space,
        folder=Path(folder).expanduser(),
        algorithm=algorithm,
        task=task,
        score=parse_number(score, "score"),
        budget=parse_count(budget, "budget", least=1),
        trials=parse_count(trials, "trials", least=1),
        runs=parse_count(runs, "runs", least=1),
        confirm=parse_count(confirm, "confirm", least=1),
        seed=parse_count(seed, "seed"),
    )
    if tuner.confirm > FIRST_TRIAL_SEED:
        raise InputError(f"only {FIRST_TRIAL_SEED:,} seeds are fresh", "Give fewer.", "confirm")
    if against == algorithm:
        raise InputError(f"{against!r} is the tuned algorithm", "Name another one.", "against")
    # Read first: a misspelt name should not cost a whole search.
    untuned = None if against is None else _final_curves(tuner, against)
    with progress_bar("Tuning") as report:
        winner = tuner.search(report)
        tuner.confirm_winner(winner, report)
    return _report(tuner, winner, against, untuned)


def _runs_on_task(tuner: Tuner) -> list[Run]:
    runs, _ = load_runs(log_files(tuner.folder))
    return [run for run in runs if run.header.task == tuner.task]


def _final_curves(tuner: Tuner, algorithm: str) -> Curves:
    runs = [run for run in _runs_on_task(tuner) if run.header.trial is None]
    names = [run.header.algorithm for run in runs]
    if algorithm not in names:
        raise UnknownNameError(f"algorithm on {tuner.task}", algorithm, names, tuner.folder)
    own = [run for run in runs if run.header.algorithm == algorithm]
    return runs_as_curves(own, tuner.folder, "evaluation", ())


def _report(
    tuner: Tuner, winner: Trial, against: str | None, untuned: Curves | None
) -> Result[dict[str, Any]]:
    (account,) = select_accounts(make_ledger(_runs_on_task(tuner)), tuner.algorithm, None)
    curves = _final_curves(tuner, tuner.algorithm)
    confirmation: Result[Any] = measure(curves, score=tuner.score, seed=tuner.seed)
    row = {
        "algorithm": account.algorithm,
        "task": account.task,
        "params": winner.params,
        **{key: confirmation.results[0][key] for key in _MEASURED},
        "search_samples": winner.samples,
        "fresh_samples": tuner.fresh_samples,
        **account_row(account),
    }
    if untuned is not None:
        confirmation = compare(curves, against=untuned, score=tuner.score, seed=tuner.seed)
        gain = confirmation.results[0]
        row["against"] = against
        row |= {"gain": gain["ratio"], "gain_low": gain["low"], "gain_high": gain["high"]}
    options = ("algorithm", "task", "score", "budget", "trials", "runs", "confirm", "folder")
    return Result(
        "tune",
        [row],
        lambda: tune_document(tuner, winner, confirmation._document, account),
        options={name: getattr(tuner, name) for name in options} | {"against": against},
        seed=tuner.seed,
        inputs=[*curves.inputs, *(untuned.inputs if untuned else ())],
        diagnostics=[*tuner.diagnostics, *confirmation.diagnostics],
        extra={"trials": [asdict(trial) for trial in tuner.history]},
    )
