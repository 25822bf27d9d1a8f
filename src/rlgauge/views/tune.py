"""The result of tuning: what it found, whether fresh seeds agree, and what it cost."""

from rlgauge.analysis.ledger import Account
from rlgauge.model.text import counted, format_count
from rlgauge.storage.meter.stream import plain_json
from rlgauge.training.tuning import Trial, Tuner
from rlgauge.views.document import Cell, Document, Table, count_cell, number_cell
from rlgauge.views.ledger import ledger_document, settings_text


def tune_document(
    tuner: Tuner, winner: Trial, confirmation: Document, account: Account
) -> Document:
    """The trials, then the confirmation's own measurement, then the ledger."""
    unit, cost = account.unit.noun, ledger_document([account])
    rows = []
    for trial in tuner.history:
        runs = [run for run in account.runs if run.header.trial == str(trial.number)]
        repeat = "" if trial.repeats is None else f" (as trial {trial.repeats})"
        rows.append(
            (
                Cell(str(trial.number), trial.number),
                settings_text(plain_json(trial.params)),
                "won" if trial is winner else trial.state.replace("-", " ") + repeat,
                count_cell(trial.samples),
                number_cell(trial.peak),
                count_cell(sum(run.frames for run in runs)),
            )
        )
    columns = ("trial", "settings", "outcome", f"{unit} to score", "best evaluation", "spent")
    fresh = "not every run reaches the score"
    if tuner.fresh_samples is not None:
        fresh = f"they take {format_count(tuner.fresh_samples)}"
    sentences = [
        f"Trial {winner.number} won with {settings_text(plain_json(winner.params))}. Its runs took"
        f" {format_count(winner.samples or 0)} {unit} on average, the best of"
        f" {counted(account.trials, 'trial')}; on fresh seeds {fresh}.",
        *confirmation.sentences,
        f"The search cost {format_count(account.samples('trial'))} {unit} of training, and"
        f" {format_count(account.evaluation_samples('trial'))} more of evaluation.",
        *cost.sentences,
    ]
    return Document(
        f"Tuning {account.algorithm} on {account.task}",
        sentences,
        [Table("Trials", columns, rows), *confirmation.tables, *cost.tables],
        [*confirmation.plots, *cost.plots],
    )
