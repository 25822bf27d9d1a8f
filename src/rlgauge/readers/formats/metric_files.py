"""Trackers' plain files: MLflow's file store, and the metrics.json of Sacred."""

import re

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format, Log, Series
from rlgauge.readers.options import Settings
from rlgauge.readers.run_paths import metric_name, place_of
from rlgauge.readers.text import CUT_SHORT, json_numbers

_LINE = re.compile(r"\s*(\d{12,14}) +(\S+) +(-?\d{1,18})(?: +\S+){0,3}\s*")


def _is_mlflow(file: Content) -> bool:
    if re.match(rb"\d{12,14} \S+ -?\d+\s", file.head):
        return True
    return metric_name(file.member.parts) is not None and file.kind == "text"


def _read_mlflow(file: Content, settings: Settings) -> list[Log]:
    """A file for each metric, with lines of milliseconds, value and step."""
    settings.refuse_where(file.name)
    tag = metric_name(file.member.parts) or file.member.parts[-1]
    log = Log(fields=[tag], in_order=True, piece_of=place_of(file.member.parts))
    if not settings.wants(tag):
        return [log]
    *lines, unfinished = re.split(r"\r\n|\r|\n", file.text)
    points = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                points.append([*map(float, _LINE.fullmatch(line).groups())])  # type: ignore[union-attr]
            except (AttributeError, ValueError) as error:
                cause = "is damaged: a line must hold milliseconds, a value and a step"
                place = f"{file.name}, line {number}"
                raise InputError(cause, "Mend or delete that line.", place) from error
    milliseconds, values, steps = np.array(points, dtype=np.float64).reshape(-1, 3).T
    log.series[tag] = Series(steps, values, milliseconds / 1000)
    if len(steps) > 1 and not steps.any():
        log.series[tag] = InputError(
            "was logged without steps", "Pass step= to log_metric.", file.name
        )
    log.say(*[CUT_SHORT] * bool(unfinished.strip()))
    return [log]


def _is_sacred(file: Content) -> bool:
    metrics = file.json.value
    if metrics == {}:
        return file.member.parts[-1] == "metrics.json"  # a run that logged nothing
    return isinstance(metrics, dict) and all(
        isinstance(metric, dict) and {"steps", "values"} <= metric.keys()
        for metric in metrics.values()
    )


def _read_sacred(file: Content, settings: Settings) -> list[Log]:
    settings.refuse_where(file.name)
    log = Log(fields=list(file.json.value), step="steps", in_order=True)
    for tag in filter(settings.wants, log.fields):
        place, metric = f"{file.name}, {tag}", file.json.value[tag]
        steps, values = (json_numbers(metric[key], key, place) for key in ("steps", "values"))
        if len(steps) != len(values):
            cause = f"has {len(steps)} steps but {len(values)} values"
            raise InputError(cause, "Mend the file.", place)
        log.series[tag] = Series(steps, values)
    return [log]


MLFLOW = Format("MLflow", _is_mlflow, _read_mlflow)
SACRED = Format("Sacred", _is_sacred, _read_sacred)
