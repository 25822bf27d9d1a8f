"""The record as the commands see it: with users' studies added, and their logs summarised."""

from collections.abc import Sequence
from pathlib import Path

from rlgauge.catalog.entry import Summary
from rlgauge.catalog.record import Record, load_record
from rlgauge.catalog.schema import ReadingSpec, ResultSpec
from rlgauge.model.arguments import as_list
from rlgauge.storage.files import PathLike

Studies = PathLike | Sequence[PathLike] | None


def open_record(study: Studies = None) -> Record:
    """The bundled record, with the results of each study file."""
    return load_record(as_list(study), _summarise)


def _summarise(result: ResultSpec, spec: ReadingSpec, paths: Sequence[Path]) -> Summary:
    from rlgauge.analysis.summarise import summarise_runs
    from rlgauge.api.study_runs import read_runs

    return summarise_runs(read_runs(spec, paths, result.benchmark), result, spec)
