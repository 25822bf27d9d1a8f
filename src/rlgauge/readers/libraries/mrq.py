"""MR.Q's result files: for each task, a line `Env: name` and a table of steps by seeds."""

import re
from dataclasses import replace

from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.model.units import Unit
from rlgauge.readers.content import Content
from rlgauge.readers.delimited import parse_delimited
from rlgauge.readers.formats.long_table import read_rows
from rlgauge.readers.log import Format, Log
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace

_BLOCK = re.compile(r"^-{4,}[ \t]*\nEnv: *(\S+)[ \t]*\n", re.MULTILINE)
_ACTION_REPEATS = {"Dmc": 2, "Gym": 1, "Atari": 4}


def _unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def _require_full_rows(body: str, first_line: int, where: str) -> None:
    """Tabs also pad the columns, so a row that lacks a cell does not say whose it lacks."""
    *lines, _unfinished = body.split("\n")
    widths = [len(line.strip().split("\t")) for line in lines if line.strip()]
    for number, line in enumerate(lines, first_line):
        if line.strip() and (width := len(line.strip().split("\t"))) < widths[0]:
            cause = f"has {width} cells where the header has {widths[0]}"
            raise InputError(cause, "Write nan for a missing score.", f"{where}, line {number}")


def _claims(file: Content) -> bool:
    return file.kind == "text" and bool(_BLOCK.match(_unix_lines(file.start[:1000]).lstrip()))


def _read(file: Content, settings: Settings) -> list[Log | Trace]:
    text = _unix_lines(file.text).lstrip(" \t")
    blocks = list(_BLOCK.finditer(text))
    traces = []
    for block, end in zip(blocks, [*(b.start() for b in blocks[1:]), None], strict=True):
        task = block[1]
        body = re.sub(r"\t+", "\t", text[block.end() : end])
        _require_full_rows(body, text.count("\n", 0, block.end()) + 1, file.name)
        table = parse_delimited(body, f"{file.name}, block {task}")
        table = table.without_cut_row(*table.columns)
        is_states = task.startswith("Dmc-") and not task.startswith("Dmc-visual")
        for trace in read_rows(replace(table, decimal=settings.decimal), settings):
            trace.task = task
            trace.action_repeat = _ACTION_REPEATS.get(task.partition("-")[0])
            trace.returns = "evaluation"
            if isinstance(trace, Trace):
                trace.unit, trace.per_episode = Unit.AGENT_STEPS, False
            trace.protocol = Protocol(observation="states" if is_states else None)
            traces.append(trace)
    return traces


FORMAT = Format("MR.Q results", _claims, _read)
