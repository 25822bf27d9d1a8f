"""What a script printed as it trained, such as `Episode 12 | Reward: 34.5`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.model.diagnostics import warning
from rlgauge.model.groups import grouped
from rlgauge.readers import fields
from rlgauge.readers.content import Content
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.table import numbered_table
from rlgauge.readers.trace import Trace

NAME = "printed lines"
SUFFIXES = (".log", ".txt", ".out")
_FEWEST_LINES = 5
_LONGEST_LINE = 500
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BETWEEN = re.compile(r"[|;\t\[\]]|,(?!\d)| - ")
_NUMBER = r"(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?|nan)(?: ?/ ?[\d,]+)?(?=\s|\.?$)"
_PAIR = re.compile(
    rf"\b(?:(episode|(?:time)?steps?|frames?) +{_NUMBER}"
    rf"|([a-z][\w /()-]{{0,40}}?) *[:=] *{_NUMBER}"
    rf"|([a-z][a-z_ ]{{0,30}}?) +{_NUMBER}\s*$)",
    re.IGNORECASE,
)
# Such lines come only when the return is high, so they are no sample of it.
_RECORD = re.compile(r"best|record|new high|sav(ed|ing)|solved", re.IGNORECASE)
Line = tuple[int, str, dict[str, str]]


def _lines(text: str) -> Iterator[Line]:
    """Each line that has several named numbers, with its own number."""
    for number, whole in enumerate(_COLOUR.sub("", text).split("\n"), 1):
        for line in (line for line in whole.split("\r") if len(line) <= _LONGEST_LINE):
            found = (pair for piece in _BETWEEN.split(line) for pair in _PAIR.findall(piece))
            pairs = [[part for part in pair if part] for pair in found]
            if len(pairs) > 1:
                yield number, line.strip(), {k: v.replace(",", "") for k, v in pairs}


def _is_curve(lines: list[Line], settings: Settings) -> bool:
    _, text, names = lines[0]
    has_return = settings.y in names if settings.y else any(map(fields.is_return, names))
    has_x = settings.x in names if settings.x else bool(fields.x_candidates(names))
    for name in names:  # `Best: 200` is only one more number
        text = text.replace(name, "") if len(name.split()) < 3 else text
    return len(lines) >= _FEWEST_LINES and has_return and has_x and not _RECORD.search(text)


def _is_evaluation(line: Line) -> bool:
    return fields.returns_of(line[1]) == "evaluation"


def _is_periodic_evaluation(lines: list[Line]) -> bool:
    """A final test numbers its episodes one by one, or stays at one step."""
    name = next(iter(fields.x_candidates(lines[0][2])), "")
    gaps = np.diff([float(line[2].get(name, 0)) for line in lines])
    return _is_evaluation(lines[0]) and bool(np.median(gaps) > 1)


def read(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    """The commonest kind of line that has a counter and a return; evaluations, if it has any."""
    if file.kind != "text" or b"\0" in file.head:
        return []
    kinds = grouped(_lines(file.text), lambda line: (*line[2], _is_evaluation(line))).values()
    if not (curves := [lines for lines in kinds if _is_curve(lines, settings)]):
        return []
    lines = max(
        curves, key=lambda own: (_is_periodic_evaluation(own), not _is_evaluation(own[0]), len(own))
    )
    cells = {name: [line[2][name] for line in lines] for name in lines[0][2]}
    table = numbered_table(file.name, cells, len(lines), "line")
    table = replace(table, row_numbers=np.array([line[0] for line in lines]), decimal="point")
    text = f"read from printed lines that give {', '.join(cells)}"
    items = read_rows(table, settings)
    for item in items:
        item.in_order = True
        item.returns = "evaluation" if _is_periodic_evaluation(lines) else item.returns
        item.say(warning("printed-lines", text, "Make sure that none of them is a moving mean."))
    return items
