"""The record's entries, and what checking, building and fetching it found."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from shlex import quote
from typing import TYPE_CHECKING, Any

from rlgauge.catalog.checks import Finding
from rlgauge.catalog.entry import Entry, Reading
from rlgauge.catalog.record import Record
from rlgauge.model.crossing import Crossing
from rlgauge.model.groups import grouped
from rlgauge.model.text import FORMULA_START, counted, format_count, listing
from rlgauge.suites.suites import BENCHMARKS
from rlgauge.views.crossings import range_text, samples_cell
from rlgauge.views.document import Cell, Document, Plot, Table, count_cell, number_cell, whole_cell
from rlgauge.views.style import count_ticks, line_style, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rows = Sequence[Mapping[str, Any]]
_MEANINGS = {
    "incomplete": "a fact that the entry lacks",
    "unverified": "facts that were seen in no source",
    "disagreement": "a stated crossing that the figure, read again, does not give",
}
_LIST_KEY = "? marks a date that was seen in no source, and (modified) a modified environment."
_MOST_FINDINGS_IN_TERMINAL = 20


def _dated(entry: Entry) -> str:
    return f"{entry.date}{'?' if 'date' in entry.unverified else ''}"


def _use(entry: Entry, record: Record) -> str:
    return ", ".join(record.editions_of(entry)) or ("excluded" if entry.excluded else "")


def list_document(entries: Sequence[Entry], record: Record) -> Document:
    """One row an entry."""
    rows: list[list[Cell | str]] = [
        [
            entry.benchmark,
            Cell(
                entry.name + " (modified)" * bool(entry.modified or entry.is_modified(None)),
                url=entry.url,
            ),
            _dated(entry),
            entry.run_by,
            entry.evidence,
            _use(entry, record),
        ]
        for entry in entries
    ]
    columns = ("benchmark", "name", "date", "run by", "evidence", "editions")
    table = Table(
        "Published results",
        columns,
        rows,
        _LIST_KEY,
    )
    sentence = f"{counted(len(entries), 'result')}. For one in full: rlgauge catalog show NAME"
    return Document("The record", [sentence], [table])


def show_document(entries: Sequence[Entry], record: Record, per_game: Sequence[str]) -> Document:
    """Each entry's facts, readings, crossings and curves. `per_game` names its score tables."""
    tables, plots = [], []
    for entry in entries:
        title = f"{entry.name} on {entry.benchmark}"
        tables.append(Table(title, ("fact", "value"), _facts(entry, record)))
        tables += [_reading_table(reading, entry) for reading in entry.readings]
        if entry.headlines:
            tables.append(_headline_table(entry))
        tasks = [task for task in _main_tasks(entry) if entry.peak(task) is not None]
        if drawn := [t for t in tasks if any(t in r.summary.curves for r in entry.readings)]:
            panels = [partial(_draw, entry, task) for task in drawn]
            plots.append(Plot(title, panels, "Bands are 95% intervals of the mean.", columns=2))
    hints = [f"For its scores game by game: rlgauge scores {quote(n)}" for n in per_game]
    return Document(entries[0].name, hints, tables, plots)


def _main_tasks(entry: Entry) -> list[str]:
    shown = dict.fromkeys(task for reading in entry.readings for task in reading.tasks)
    return [task for task in BENCHMARKS[entry.benchmark].levels if task in shown] or [*shown][:4]


def _facts(entry: Entry, record: Record) -> list[list[Cell | str]]:
    protocol = ", ".join(f"{name}={value}" for name, value in entry.protocol.stated().items())
    version = f"v{entry.arxiv_version}" if entry.arxiv_version else ""
    facts: dict[str, Cell | str | None] = {
        "id": entry.id,
        "also called": ", ".join(entry.aliases),
        "publication": entry.citation,
        "arXiv": entry.arxiv and entry.arxiv + version,
        "link": entry.url and Cell(entry.url, url=entry.url),
        "date": f"{entry.date} ({entry.date_source})" if entry.date_source else str(entry.date),
        "date known from": entry.date_evidence,
        "modified environment": "all tasks" if entry.is_modified(None) else listing(entry.modified),
        "run": entry.run_by + (f", {entry.run_date}" if entry.run_date != entry.date else ""),
        "protocol": protocol or "unstated",
        "returns": entry.returns,
        "tasks": listing(entry.tasks, most=12),
        "kinds of advance": ", ".join(entry.advances)
        + (" (model-labelled)" if entry.advances and not entry.study else ""),
        "updates per agent step": f"{entry.updates_per_step:g}" if entry.updates_per_step else None,
        "parameters": format_count(entry.parameters) if entry.parameters else None,
        "editions": ", ".join(record.editions_of(entry)) or "none",
        "excluded": entry.excluded,
        "missing": entry.missing,
        "unverified": ", ".join(entry.unverified),
        "note": entry.note,
        "study file": entry.study,
    }
    return [[name, value] for name, value in facts.items() if value]


def _range(crossing: Crossing) -> str:
    # A vector figure's range is narrower than three digits show.
    return range_text(
        *(format_count(end, 4) if end else None for end in (crossing.low, crossing.high))
    )


def _reading_table(reading: Reading, entry: Entry) -> Table:
    source, spec, suite = reading.source, reading.spec, BENCHMARKS[entry.benchmark]
    main = [task for task in _main_tasks(entry) if task in reading.tasks] or reading.tasks
    rows: list[list[Cell | str]] = []
    for task in main:
        levels = [
            level.score for level in (*suite.levels_of(task), *suite.higher_levels.get(task, ()))
        ]
        stored = [crossing.score for crossing in reading.stored(task)]
        answers = [reading.crossing(task, score) for score in sorted({*levels, *stored})]
        peak = number_cell(reading.peak(task), digits=5)
        rows += [
            [task, number_cell(c.score, digits=5), samples_cell(c), _range(c), peak]
            for c in answers
            if c is not None
        ] or [[task, "", "", "", peak]]
    at = f" at {source.commit[:12]}" if source and source.commit else ""
    details = {
        "Read from": reading.how,
        "Source": f"{source.repository or source.name}{at} ({source.licence})" if source else "",
        "Precision": spec.precision,
        "Conversion": spec.conversion,
        "Also on": listing(task for task in reading.tasks if task not in main),
    }
    sentences = [f"{name}: {text.rstrip('.')}." for name, text in details.items() if text]
    caption = " ".join(filter(None, [*sentences, source.note if source else "", spec.note]))
    title = f"{'Primary' if reading.primary else 'Other'} reading: {reading.label}"
    return Table(title, ("task", "score", "frames", "range", "peak"), rows, caption)


def _headline_table(entry: Entry) -> Table:
    rows: list[list[Cell | str]] = [
        [
            item.task,
            number_cell(item.score, digits=5),
            count_cell(item.frames),
            number_cell(item.games),
            number_cell(item.hours),
            " ".join(filter(None, [item.source if item.verified else "unverified", item.note])),
        ]
        for item in entry.headlines
    ]
    return Table("Headline scores", ("task", "score", "frames", "games", "hours", "source"), rows)


def _draw(entry: Entry, task: str, ax: "Axes") -> None:
    drawn = [reading for reading in entry.readings if task in reading.summary.curves]
    for index, reading in enumerate(drawn):
        curve, style = reading.summary.curves[task], line_style(index)
        marker = "o" if curve.x.size < 10 else None
        ax.plot(curve.x, curve.score, label=plain(reading.label), marker=marker, **style)
        if curve.band:
            ax.fill_between(curve.x, *curve.band, color=style["color"], alpha=0.15, linewidth=0)
    is_percent = any(reading.summary.curves[task].reference for reading in drawn)
    suite = BENCHMARKS[entry.benchmark]
    ylabel = f"% of {suite.reference.top}" if is_percent else suite.score_name
    ax.set(title=plain(task), xlabel="frames", ylabel=ylabel)
    count_ticks(ax.xaxis)
    ax.legend()


def check_document(entries: Sequence[Entry], findings: Sequence[Finding]) -> Document:
    """The findings; where they are many, the terminal gives only their number."""
    rows = [[item.entry.id, item.kind, item.text] for item in findings]
    is_long = len(rows) > _MOST_FINDINGS_IN_TERMINAL
    table = Table("Findings", ("result", "kind", "finding"), rows, detail=is_long or not rows)
    kinds = Counter(item.kind for item in findings)
    sentences = [f"{counted(len(entries), 'result')} checked: no fault."]
    if is_long:
        sentences += [f"{number} {kind}: {_MEANINGS[kind]}." for kind, number in kinds.items()]
        sentences.append("For each finding: rlgauge catalog check --table findings.csv")
    return Document("Check of the record", sentences, [table])


def export_bytes(rows: Rows, suffix: str) -> bytes:
    """The exported record as a .csv or .parquet file."""
    import polars as pl

    frame, buffer = pl.DataFrame(rows, infer_schema_length=None, strict=False), io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(buffer)
    else:
        frame.with_columns(
            pl.col(pl.String).str.replace(FORMULA_START, "'${1}").replace("", None)
        ).write_csv(buffer)
    return buffer.getvalue()


def export_document(rows: Rows, out: object) -> Document:
    """How much was exported, by benchmark."""
    cells: list[list[Cell | str]] = [
        [name, whole_cell(len({row["algorithm"] for row in own})), whole_cell(len(own))]
        for name, own in grouped(rows, lambda row: row["benchmark"]).items()
    ]
    said = f"Wrote {counted(len(rows), 'row')}. To read them back: rlgauge trend {quote(str(out))}"
    table = Table("The exported record", ("benchmark", "results", "rows"), cells)
    return Document("The exported record", [said] * bool(out), [table])


def build_document(rows: Rows) -> Document:
    """Each rebuilt summary against the bundled one."""
    cells: list[list[Cell | str]] = [
        [
            row["benchmark"],
            row["name"],
            row["source"],
            number_cell(row["tasks"]),
            row["difference"] or "same",
        ]
        for row in rows
    ]
    columns = ("benchmark", "name", "source", "tasks", "against the bundled")
    same = sum(row["matches"] for row in rows)
    sentence = f"Rebuilt {counted(len(rows), 'summary', 'summaries')}; {same} as bundled."
    return Document("Rebuilt summaries", [sentence], [Table("Summaries", columns, cells)])


def fetch_document(rows: Rows, out: object) -> Document:
    """What was fetched, and under which licence."""
    cells: list[list[Cell | str]] = [
        [
            row["source"],
            row["licence"],
            number_cell(row["files"]),
            number_cell(row["downloaded"]),
            str(row["folder"]),
        ]
        for row in rows
    ]
    table = Table("Raw runs", ("source", "licence", "files", "downloaded", "folder"), cells)
    sentence = f"Every checksum matches. To summarise them: rlgauge catalog build --from {out}"
    return Document("Fetched runs", [sentence], [table])
