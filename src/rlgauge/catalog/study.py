"""Reading a study file, and pointing at the line of a mistake."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from rlgauge.catalog.schema import LOG_KEYS, TABLES, Study
from rlgauge.model.errors import InputError, RlgaugeError, UnknownNameError
from rlgauge.model.toml_file import TomlFile, read_toml
from rlgauge.storage.files import PathLike

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class StudyFile(TomlFile):
    """A valid study file."""

    study: Study

    @property
    def typed_dates(self) -> list[object]:
        """Each result's date, as it was typed."""
        results = self.table.get("result", [])
        return [item["date"] for item in (results if isinstance(results, list) else [results])]

    @contextmanager
    def blame(self, *keys: str | int) -> Iterator[None]:
        """Give any error raised inside this place in the file."""
        try:
            yield
        except RlgaugeError as error:
            cause = f"{error.where}: {error.cause}" if error.where else error.cause
            raise InputError(cause, error.remedy, self.place(*keys)) from error


def read_study(path: PathLike) -> StudyFile:
    """Parse and check one file. What needs the rest of the record is checked by `load_record`."""
    file = read_toml(path)
    try:
        study = Study.model_validate(file.table)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better message.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        problem = _explain(first)
        raise InputError(problem.cause, problem.remedy, file.place(*first["loc"])) from None
    if not (study.result or study.source or study.edition):
        remedy = "Add a [[result]] with a name, a benchmark and a date."
        raise InputError("this study file holds no result", remedy, file.path)
    return StudyFile(file.path, file.text, file.table, study)


def _explain(problem: Mapping[str, Any]) -> RlgaugeError:
    *above, key = [part for part in problem["loc"] if isinstance(part, str)] or [""]
    context = problem.get("ctx", {})
    if isinstance(context.get("error"), RlgaugeError):
        raised: RlgaugeError = context["error"]
        return raised
    if problem["type"] == "extra_forbidden":
        valid = [*(TABLES[above[-1]] if above else Study).model_fields]
        keys = [own for name in valid for own in (LOG_KEYS if name == "log_options" else [name])]
        return UnknownNameError("key", key, keys)
    if problem["type"] == "missing":
        return InputError(f"this {above[-1].removesuffix('s')} has no {key}", f"Add {key} = ...")
    if problem["type"] in ("literal_error", "enum"):
        valid = re.findall(r"'([^']+)'", context["expected"])
        return UnknownNameError(f"value of {key}", str(problem["input"]), valid)
    wanted = "It should be a table" if problem["type"] == "model_type" else problem["msg"]
    return InputError(f"{key} cannot be {problem['input']!r}", f"{wanted}.")
