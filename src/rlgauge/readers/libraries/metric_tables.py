"""CSV files that are no tables: d3rlpy's and TorchRL's have no header, and XuanCe's are ragged."""

import re
from collections.abc import Callable
from statistics import fmean

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format, Log, Series
from rlgauge.readers.options import Settings
from rlgauge.readers.text import CUT_SHORT
from rlgauge.readers.trace import Parts

Point = tuple[float, float]
_VALUE = r"(?:[-+\d.e]+|-?inf|nan)"
_D3RLPY_METRIC = re.compile(r"environment|evaluation|rollout_return|time_\w+|\w*loss|\w+_grad")


def _first_lines(file: Content, pattern: str) -> list[re.Match[str]]:
    """The matches of the first two lines; none unless both match."""
    if not file.member.parts[-1].endswith(".csv") or file.kind != "text":
        return []
    found = [re.fullmatch(pattern, line.strip()) for line in file.start[:400].splitlines()[:2]]
    return [match for match in found if match] if all(found) else []


def _is_torchrl(file: Content) -> bool:
    return "scalars" in file.member.parts[:-1] and bool(_first_lines(file, rf"\d+,{_VALUE}"))


def _is_d3rlpy(file: Content) -> bool:
    """Its rows hold an epoch, the step at its end, and a value."""
    *_, folder, _ = ("", *file.member.parts)
    if not (_D3RLPY_METRIC.fullmatch(file.stem) or re.search(r"_\d{14}$", folder)):
        return False
    rows = _first_lines(file, rf"([1-9]\d{{0,9}}),(\d{{1,15}})(?:,{_VALUE}|(?:,{_VALUE}){{3,4}})")
    return len({int(row[2]) / int(row[1]) for row in rows}) == 1


def _rows(file: Content, log: Log, point: Callable[[list[str]], Point], skip: int = 0) -> list[Log]:
    """Give the log's one field a step and a value from each whole line."""
    *lines, unfinished = re.split(r"\r\n|\r|\n", file.text)
    points = []
    for number, line in enumerate(lines[skip:], skip + 1):
        try:
            if line.strip():
                points.append(point(line.split(",")))
        except (ValueError, IndexError):
            cause, place = "does not hold the numbers of its kind", f"{file.name}, line {number}"
            log.series[log.fields[0]] = InputError(cause, "Mend or delete that line.", place)
            return [log]
    log.series[log.fields[0]] = Series(*np.array(points, dtype=np.float64).reshape(-1, 2).T)
    if unfinished.strip():
        log.say(CUT_SHORT)
    return [log]


def _metric(file: Content, settings: Settings, tag: str, run: Parts, columns: int) -> list[Log]:
    """The last two of the columns are the step and the value."""

    def point(cells: list[str]) -> Point:
        step, value = cells[columns - 2 :]
        return float(step), float(value)

    settings.refuse_where(file.name)
    log = Log(fields=[tag], in_order=True, place=run, piece_of=run)
    return _rows(file, log, point) if settings.wants(tag) else [log]


def _read_torchrl(file: Content, settings: Settings) -> list[Log]:
    parts = file.member.parts
    at = len(parts) - 1 - parts[::-1].index("scalars")
    # BenchMARL puts the logger's folder within the run's, under the same name.
    run = parts[: at - 1] if at > 1 and parts[at - 1] == parts[at - 2] else parts[:at]
    return _metric(file, settings, "/".join((*parts[at + 1 : -1], file.stem)), run, 2)


def _read_d3rlpy(file: Content, settings: Settings) -> list[Log]:
    return _metric(file, settings, file.stem, file.member.parts[:-1], 3)


def _is_xuance(file: Content) -> bool:
    return file.stem == "test_scores" and file.head.startswith(b"step,return_episode_0")


def _read_xuance(file: Content, settings: Settings) -> list[Log]:
    """A row has every episode that ended in its test. learning_curve.csv has their means."""
    settings.refuse_where(file.name)
    place = (*file.member.parts[:-1], "learning_curve")
    log = Log(fields=["avg_return"], in_order=True, place=place)
    return _rows(file, log, lambda cells: (float(cells[0]), fmean(map(float, cells[1:]))), skip=1)


XUANCE = Format("XuanCe", _is_xuance, _read_xuance)
TORCHRL = Format("TorchRL", _is_torchrl, _read_torchrl)
D3RLPY = Format("d3rlpy", _is_d3rlpy, _read_d3rlpy)
