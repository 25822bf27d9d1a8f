"""CSV files of one metric: d3rlpy's and TorchRL's have no header, and XuanCe's are ragged."""

import re
from statistics import fmean

import numpy as np

from rlgauge.model.errors import InputError
from rlgauge.readers.content import Content
from rlgauge.readers.log import Format, Log, Series
from rlgauge.readers.options import Settings
from rlgauge.readers.run_paths import place_of
from rlgauge.readers.text import CUT_SHORT
from rlgauge.readers.trace import Parts

_D3RLPY_METRIC = re.compile(r"environment|evaluation|rollout_return|time_\w+|\w*loss|\w+_grad")


def _first_rows(file: Content) -> list[list[float]]:
    """The whole numbers with which each of the first two rows begins."""
    if not file.member.parts[-1].lower().endswith(".csv") or file.kind != "text":
        return []
    lines = [line for line in file.start[:400].splitlines() if re.search(r"\w", line)][:2]
    starts = (re.match(r'([ "]*\d{1,15}(\.0)?[ "]*[,;\t])*', line) for line in lines)
    return [[float(n) for n in re.findall(r"[\d.]+", start[0])] for start in starts if start]


def _is_torchrl(file: Content) -> bool:
    return "scalars" in file.member.parts[:-1] and any(_first_rows(file)[:1])


def _is_d3rlpy(file: Content) -> bool:
    """Its rows hold an epoch, the step at its end, and a value."""
    *_, folder, _ = ("", *file.member.parts)
    if not (_D3RLPY_METRIC.fullmatch(file.stem) or re.search(r"_\d{14}$", folder)):
        return False
    rows = _first_rows(file)
    return all(len(row) > 1 and row[0] for row in rows) and len({r[1] / r[0] for r in rows}) == 1


def _metric(file: Content, settings: Settings, tag: str, run: Parts, step: int) -> list[Log]:
    """The value follows the column with this number."""
    settings.refuse_where(file.name)
    log = Log(fields=[tag], in_order=True, place=run, piece_of=run)
    if settings.wants(tag):
        try:
            columns = [name for name in file.table.columns if file.table.filled(name).any()]
            # A first value of nan passes for a header, which loses no point.
            is_bare = columns[-1:] == [f"column {step + 1}"] or "nan" in map(str.lower, columns)
            if len(columns) != step + 1 or not is_bare:
                cause = "does not hold a step and a number"
                raise InputError(cause, "Mend or delete that line.", f"{file.name}, line 1")
            columns = columns[-2:]
            table = file.table.without_cut_row(*columns)
            log.series[tag] = Series(table.numbers(columns[0]), table.numbers(columns[1]))
            log.say(*table.diagnostics)
        except InputError as error:
            log.series[tag] = error
    return [log]


def _read_torchrl(file: Content, settings: Settings) -> list[Log]:
    parts = file.member.parts
    at = len(parts) - 1 - parts[::-1].index("scalars")
    # BenchMARL puts the logger's folder within the run's, under the same name.
    run = parts[: at - 1] if at > 1 and parts[at - 1] == parts[at - 2] else parts[:at]
    return _metric(file, settings, "/".join((*parts[at + 1 : -1], file.stem)), run, step=1)


def _read_d3rlpy(file: Content, settings: Settings) -> list[Log]:
    return _metric(file, settings, file.stem, file.member.parts[:-1], step=2)


def _is_xuance(file: Content) -> bool:
    return file.stem == "test_scores" and file.head.startswith(b"step,return_episode_0")


def _read_xuance(file: Content, settings: Settings) -> list[Log]:
    """A row has every episode that ended in its test. learning_curve.csv has their means."""
    settings.refuse_where(file.name)
    _, *lines, unfinished = re.split(r"\r\n|\r|\n", file.text + "\n" * ("\n" not in file.text))
    points = []
    for number, line in enumerate(lines, 2):
        try:
            if cells := [float(cell) for cell in line.split(",") if cell.strip()]:
                points.append((cells[0], fmean(cells[1:])))
        except ValueError as error:
            cause, place = "does not hold a step and its returns", f"{file.name}, line {number}"
            raise InputError(cause, "Mend or delete that line.", place) from error
    log = Log(fields=["avg_return"], in_order=True)
    log.place = place_of((*file.member.parts[:-1], "learning_curve.csv"))
    log.series["avg_return"] = Series(*np.array(points, dtype=np.float64).reshape(-1, 2).T)
    log.say(*[CUT_SHORT] * bool(unfinished.strip()))
    return [log]


XUANCE = Format("XuanCe", _is_xuance, _read_xuance)
TORCHRL = Format("TorchRL", _is_torchrl, _read_torchrl)
D3RLPY = Format("d3rlpy", _is_d3rlpy, _read_d3rlpy)
