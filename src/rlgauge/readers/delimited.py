"""CSV and its relatives: find the delimiter and the header, and keep each row's line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlgauge.model.diagnostics import Diagnostic, warning
from rlgauge.model.errors import InputError
from rlgauge.readers import bulk, limits
from rlgauge.readers.cells import is_number, may_be_cut
from rlgauge.readers.fields import is_known_column
from rlgauge.readers.table import Column, Table, distinct_names
from rlgauge.readers.text import CUT_SHORT, MAY_BE_CUT

Row = tuple[int, list[str]]
Block = tuple[int, pl.DataFrame]
"""Full rows on consecutive lines, and the number of the first."""
_LOOK_AHEAD = 60
_BULK_BYTES = 50_000
_HEAD_LINES = 200
_FIRST_LINES = re.compile(rb"(?:[^\r\n]*+\r?\n){%d}" % _HEAD_LINES)
_BATCH_CELLS = 500_000
_SPACES = " "


def parse_delimited(text: str | bytes, where: str) -> Table:
    """A table from text whose cells are parted by commas, semicolons, tabs, bars or spaces."""
    data = (text.encode(errors="replace") if isinstance(text, str) else text).rstrip(b"\0\x1a")
    if (hole := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, hole) + 1
        cause = f"is damaged, or is not a known kind of log: a zero byte at offset {hole:,}"
        raise InputError(
            cause, "Mend or delete that line; or save it as UTF-8.", f"{where}, line {line}"
        )
    delimiter = _find_delimiter(data[:300_000], where)
    open_line = data[data.rfind(b"\n") + 1 :].rpartition(b"\r")[2].decode(errors="replace")
    rows = _in_bulk(data, delimiter, where) or _rows(data, delimiter, where)
    table = table_from_rows(rows, where, delimiter, open_line)
    return replace(
        table,
        has_commas=delimiter != "," or b'"' in data,
        has_spaces=b" " in data
        or not data.isascii()
        or (delimiter != "\t" and b"\t" in data)
        or b'"' in data,
    )


def _in_bulk(data: bytes, delimiter: str, where: str) -> Iterator[Row | Block] | None:
    """The rows of a large file, with all but its first and last lines as one block."""
    if len(data) < _BULK_BYTES:
        return None
    head = _FIRST_LINES.match(data)
    start, end = head.end() if head else 0, data.rfind(b"\n", 0, len(data) - 2000) + 1
    if not head or end <= start or head[0].count(b'"') % 2:
        return None
    first, count = list(_rows(head[0], delimiter, where)), data.count(b"\n", start, end)
    if len(first) <= _LOOK_AHEAD:
        return None
    limits.check_shape(len(first) + count + data.count(b"\n", end) - 1, len(first[-1][1]), where)
    above = [cells for _, cells in first[_LOOK_AHEAD:]]
    if (
        delimiter == _SPACES
        or (frame := bulk.parse_lines(data[start:end], count, delimiter, above)) is None
    ):
        return None
    last = _rows(data[end:], delimiter, where, _HEAD_LINES + count)
    return chain(first, [(_HEAD_LINES + 1, frame)], last)


def _rows(data: bytes, delimiter: str, where: str, skipped: int = 0) -> Iterator[Row]:
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace")
    if delimiter == _SPACES:
        lines = (re.sub(r"\s+", " ", line.strip()) for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))  # RLlib puts whole lists in a cell
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    line = 0
    try:
        for cells in reader:
            if "".join(cells).strip():
                if reader.line_num > line + 1 and cells[-1].count("\n") == reader.line_num - line:
                    raise csv.Error("a quote is opened and never closed")
                yield skipped + line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        place = f"{where}, line {skipped + line + 1}"
        raise InputError(f"is damaged: {error}", "Mend or delete that line.", place) from error


def _find_delimiter(sample: bytes, where: str) -> str:
    """The delimiter that gives most rows one width. Of equals, a comma may be a decimal mark."""
    best, best_count = ",", 0
    for delimiter in ("\t", ";", "|", ",", _SPACES):
        if delimiter.encode() not in sample or (delimiter == _SPACES and best_count):
            continue
        widths: Counter[int] = Counter()
        try:
            for _, cells in islice(_rows(sample, delimiter, where), _LOOK_AHEAD):
                widths[len(cells)] += len(cells) > 1 and not cells[0].startswith("#")
        except InputError:
            pass  # the sample may end inside a quote
        if (count := max(widths.values(), default=0)) > best_count:
            best, best_count = delimiter, count
    return best


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _find_header(rows: Sequence[list[str]]) -> int | None:
    """The header's index, past any title; None if the table has only numbers."""
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    usual = sorted(map(_filled, rows))[len(rows) // 2]
    fallback = None
    for index, cells in enumerate(rows):
        if _filled(cells) < min(2, usual) or cells[0].startswith(('#{"', "# {")):
            continue
        numbers = [is_number(cell) for cell in cells[:50] if cell.strip()]
        if all(numbers) and cells[0].strip():
            break
        is_wide_enough = _filled(cells) >= usual - 1 and len(cells) >= width - 1
        if is_wide_enough and any(map(is_known_column, cells[:200])) and not all(numbers[1:]):
            return index
        if fallback is None and is_wide_enough and not cells[0].startswith("#"):
            fallback = index
        elif fallback is not None and any(numbers):
            break
    return fallback


def table_from_rows(
    rows: Iterator[Row | Block], where: str, delimiter: str | None = None, open_line: str = ""
) -> Table:
    """A table from numbered rows of text, none of them blank.

    Args:
        open_line: What follows the last line end, where a killed writer would have stopped.
    """
    word = "line" if delimiter else "row"
    first = cast(list[Row], list(islice(rows, _LOOK_AHEAD)))
    if not first:
        raise InputError("is empty", "Name a file that holds data.", where)
    limits.check_shape(1, max(len(cells) for _, cells in first), where)
    index = _find_header([cells for _, cells in first])
    if index is None:
        start = next((i for i, (_, c) in enumerate(first) if is_number(c[0])), 0)
        header, preamble = [""] * len(first[start][1]), first[:start]
    else:
        start, header, preamble = index + 1, list(first[index][1]), first[:index]
        if delimiter == _SPACES and header[0] == "#":
            del header[0]
        header[0] = header[0].lstrip("# ") or header[0]
    body = _Body(header, where, word)
    for number, cells in chain(first[start:], rows):
        if isinstance(cells, list):
            body.add(number, cells)
        else:
            body.add_block(number, cells)
    warnings = body.finish(unterminated=bool(open_line.strip(" ")))
    above = body.rows[-_LOOK_AHEAD:-1]
    table = Table(
        name=where,
        cells=dict(zip(distinct_names(header), body.columns(), strict=True)),
        row_numbers=np.concatenate([*body.flushed, np.array(body.numbers, dtype=np.int64)]),
        row_word=word,
        preamble=[cells for _, cells in preamble],
        delimiter=delimiter,
        diagnostics=warnings,
    )
    return (
        _with_open_cell(table, body.last, above, open_line) if open_line and len(table) else table
    )


def _with_open_cell(table: Table, last: Row, above: list[list[str]], open_line: str) -> Table:
    """Typed tables often lack the last line end too, so the number is doubted but kept."""
    number, cells = last
    if number != table.row_numbers[-1] or len(cells) > len(table.cells):
        return table
    column = table.columns[len(cells) - 1]
    is_closed = not open_line.endswith(cells[-1] or table.delimiter or "")  # as by a quote
    if is_closed or not may_be_cut(cells[-1], (row[len(cells) - 1] for row in above)):
        return table
    return replace(table, open_cell=(number, column), diagnostics=(*table.diagnostics, MAY_BE_CUT))


class _Body:
    """The rows under a header, moved into compact columns batch by batch."""

    def __init__(self, header: list[str], where: str, word: str) -> None:
        self.header, self.where, self.word = header, where, word
        self.width = len(header)
        self.named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
        self.numbers: list[int] = []
        self.flushed: list[NDArray[np.int64]] = []
        self.rows: list[list[str]] = []
        self.batches: list[list[pl.Series]] = []
        self.short: list[Row] = []
        self.last: Row = (0, [])

    def add(self, number: int, cells: list[str]) -> None:
        self.last = number, cells
        if cells == self.header or (cells[0].startswith("#") and _filled(cells[1:]) == 0):
            return  # files joined end to end repeat their header
        if len(cells) != self.width:
            if _filled(cells[self.width :]):
                raise self._ragged(number, cells)
            if len(cells) < (self.named or self.width):
                if self.short and len(cells) > len(self.short[-1][1]):
                    raise self._ragged(*self.short[-1])
                self.short.append((number, cells))
                return
            cells = self._padded(cells)
        if self.short:
            raise self._ragged(*self.short[0])
        self.numbers.append(number)
        self.rows.append(cells)
        if len(self.rows) * self.width >= _BATCH_CELLS:
            self._flush()
            limits.check_shape(sum(map(len, self.flushed)), self.width, self.where)

    def add_block(self, first: int, frame: pl.DataFrame) -> None:
        """As `add` for each row."""
        is_regular = not self.short and frame.width == self.width
        odd = bulk.odd_rows(frame, self.header) if is_regular else range(len(frame))
        for begin, end in zip([0, *(row + 1 for row in odd)], [*odd, len(frame)], strict=True):
            if begin < end:
                self._flush()
                self.batches.append(frame[begin:end].get_columns())
                self.flushed.append(np.arange(first + begin, first + end))
            cells = (
                ["" if c is None else str(c) for c in frame.row(end)] if end < len(frame) else []
            )
            if "".join(cells).strip():
                self.add(first + end, cells)

    def finish(self, unterminated: bool) -> tuple[Diagnostic, ...]:
        """Short rows at the end are a line cut off, or columns of unequal length."""
        warnings = []
        if self.short and (unterminated or len(self.short[-1][1]) == 1):
            number, cells = self.short.pop()
            is_footer = len(cells) == 1 and not (unterminated or is_number(cells[0]))
            footer = warning("not-data", f"{self.word} {number} is not data")
            warnings.append(footer if is_footer else CUT_SHORT)
        if self.short:
            limits.check_shape(len(self.short), self.width, self.where)
            text = "the last rows have fewer cells than the header; those count as blank"
            warnings.append(warning("short-rows", text))
        for number, cells in self.short:
            self.numbers.append(number)
            self.rows.append(self._padded(cells))
        return tuple(warnings)

    def columns(self) -> list[Column]:
        if not self.batches:
            return list(zip(*self.rows, strict=True)) or [()] * self.width
        self._flush()
        return [bulk.joined(pieces) for pieces in zip(*self.batches, strict=True)]

    def _flush(self) -> None:
        if self.rows:
            columns = zip(*self.rows, strict=True)
            self.batches.append([pl.Series(column, dtype=pl.String) for column in columns])
            self.flushed.append(np.array(self.numbers, dtype=np.int64))
            self.rows, self.numbers = [], []

    def _padded(self, cells: list[str]) -> list[str]:
        return (cells + [""] * self.width)[: self.width]

    def _ragged(self, number: int, cells: list[str]) -> InputError:
        cause = f"has {len(cells)} cells where the header has {self.width}"
        remedy = "Mend or delete it; a number such as 1,000 needs quotes between commas."
        return InputError(cause, remedy, f"{self.where}, {self.word} {number}")
