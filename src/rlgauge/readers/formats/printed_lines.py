"""What a script printed as it trained: `Episode 12 | Reward: 34.5`, or a block of such pairs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from rlgauge.model.diagnostics import warning
from rlgauge.model.groups import grouped
from rlgauge.model.text import listing
from rlgauge.readers import fields
from rlgauge.readers.content import Content
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.log import Log
from rlgauge.readers.options import Settings
from rlgauge.readers.table import numbered_table
from rlgauge.readers.text import decode
from rlgauge.readers.trace import Trace
from rlgauge.readers.unpack import read_head

NAME = "printed lines"
SUFFIXES = (".log", ".txt", ".out")
_FEWEST_LINES = 5
_LONGEST_LINE = 500
_OPENING_BYTES = 2**20
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BETWEEN = re.compile(r"[|;\t\[\]]|,(?!\d)| - ")
_NUMBER = r"(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?|nan)(?: ?/ ?[\d,]+)?(?=\s|\.?$)"
_PAIR = re.compile(
    rf"\b(?:(episode|(?:time)?steps?|frames?) +{_NUMBER}"
    rf"|([a-z][\w /()-]{{0,40}}?) *[:=] *{_NUMBER}"
    rf"|([a-z][a-z_ ]{{0,30}}?) +{_NUMBER}\s*$)",
    re.IGNORECASE,
)
_BOXED = re.compile(r"\| *([^|]*?) *\| *([^| ]*) *\|")
_HEADING = re.compile(r".*:|[-=*#]{2}.*")
# Such lines come only when the return is high, so they are no sample of it.
_RECORD = re.compile(r"best|record|new high|sav(ed|ing)|solved", re.IGNORECASE)
Line = tuple[int, str, dict[str, str]]


def _pairs(text: str) -> Iterator[tuple[int, str, dict[str, str] | None]]:
    """Each line's number, text and named numbers; None for a row of a box that has no number."""
    section = ""
    for number, whole in enumerate(_COLOUR.sub("", text).split("\n"), 1):
        lines = whole.removesuffix("\r").split("\r")
        for line in (line.strip() for line in lines if len(line) <= _LONGEST_LINE):
            if row := _BOXED.fullmatch(line):
                # Stable-Baselines3 prints `rollout/` once, above the names that it leads.
                section = row[1] if row[1].endswith("/") else section
                is_number = re.fullmatch(_NUMBER, row[2])
                yield number, line, {section + row[1]: row[2]} if is_number else None
            else:
                section = ""
                found = (pair for piece in _BETWEEN.split(line) for pair in _PAIR.findall(piece))
                pairs = ([part for part in pair if part] for pair in found)
                yield number, line, {name: value.replace(",", "") for name, value in pairs}


def _lines(text: str) -> Iterator[Line]:
    """Each line that has several named numbers, and each block of lines that have one each."""
    block: dict[str, str] = {}
    start, heading = 0, ""
    for number, line, pairs in _pairs(text + "\n"):
        if pairs is None:
            continue
        if len(pairs) != 1 or pairs.keys() <= block.keys():
            if len(block) > 1:
                yield start, " ".join((heading, *filter(fields.is_return, block))), block
            block, heading = {}, line if not pairs and _HEADING.fullmatch(line) else ""
        if len(pairs) > 1:
            yield number, line, pairs
        else:
            start, block = start if block else number, block | pairs


def _is_curve(lines: list[Line], settings: Settings) -> bool:
    _, text, names = lines[0]
    has_return = settings.y in names if settings.y else any(map(fields.is_return, names))
    has_x = settings.x in names if settings.x else bool(fields.x_candidates(names))
    for name in names:  # `Best: 200` is only one more number
        text = text.replace(name, "") if len(name.split()) < 3 else text
    return has_return and has_x and not _RECORD.search(text)


def _is_evaluation(line: Line) -> bool:
    return fields.returns_of(line[1]) == "evaluation"


def _is_periodic_evaluation(lines: list[Line]) -> bool:
    """A final test numbers its episodes one by one, or stays at one step."""
    name = next(iter(fields.x_candidates(lines[0][2])), "")
    gaps = np.diff([float(line[2].get(name, 0)) for line in lines])
    return _is_evaluation(lines[0]) and bool(np.median(gaps) > 1)


def _joined(kinds: list[list[Line]], settings: Settings) -> Iterator[list[Line]]:
    """Lines that give the same return at other x are of one kind, as before a loss is printed."""

    def measured(lines: list[Line]) -> tuple[str, bool, tuple[str, ...]]:
        names = lines[0][2]
        returns = [settings.y] if settings.y else fields.best_returns(names)
        return settings.x or fields.x_candidates(names)[0], _is_evaluation(lines[0]), (*returns,)

    for (x, *_), alike in grouped(sorted(kinds, key=len, reverse=True), measured).items():
        whole: list[Line] = []
        seen: set[str] = set()
        for lines in alike:
            if seen.isdisjoint(own := {line[2][x] for line in lines}):
                whole += lines
                seen |= own
        yield sorted(whole, key=itemgetter(0))


def read(file: Content, settings: Settings) -> Sequence[Log | Trace]:
    """The commonest kind of line that has a counter and a return; evaluations, if it has any."""
    if file.kind != "text" or b"\0" in file.head:
        return []
    # A table that was refused comes here too, and must not be searched whole.
    if not file.member.parts[-1].endswith(SUFFIXES):
        opening = decode(read_head(file.member, _OPENING_BYTES), file.name)
        if not any(_lines(opening)):
            return []
    kinds = grouped(_lines(file.text), lambda line: (*line[2], _is_evaluation(line))).values()
    joined = _joined([lines for lines in kinds if _is_curve(lines, settings)], settings)
    if not (curves := [lines for lines in joined if len(lines) >= _FEWEST_LINES]):
        return []
    lines = max(
        curves, key=lambda own: (_is_periodic_evaluation(own), not _is_evaluation(own[0]), len(own))
    )
    shared = (name for name in lines[0][2] if all(name in line[2] for line in lines))
    cells = {name: [line[2][name] for line in lines] for name in shared}
    table = numbered_table(file.name, cells, len(lines), "line")
    table = replace(table, row_numbers=np.array([line[0] for line in lines]), decimal="point")
    text = f"read from printed lines that give {listing(cells, most=6)}"
    items = read_rows(table, settings)
    is_evaluation = _is_periodic_evaluation(lines)
    for item in items:
        item.in_order = True
        item.returns = "evaluation" if is_evaluation else item.returns
        item.say(warning("printed-lines", text, "Make sure that none of them is a moving mean."))
    return items
