"""Look into the published record, export it, check it, fetch its runs and rebuild it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlgauge.analysis.trend.export import export_rows
from rlgauge.api.record import Studies, open_record
from rlgauge.api.result import Result
from rlgauge.catalog.checks import check_entry
from rlgauge.catalog.entry import Entry, Reading, result_key
from rlgauge.catalog.readings import stored_summaries
from rlgauge.catalog.record import Record
from rlgauge.catalog.schema import Source
from rlgauge.catalog.summaries import dump_summaries, summary_key
from rlgauge.catalog.upstream import GITHUB_RAW, checksums, fetch_files
from rlgauge.model.diagnostics import choice, warning
from rlgauge.model.errors import InputError, UnknownNameError, missing_file
from rlgauge.model.options import option
from rlgauge.model.text import counted, listing
from rlgauge.storage.files import PathLike, check_suffix, write_atomically
from rlgauge.suites.suites import BENCHMARKS, get_benchmark
from rlgauge.views import catalog as views
from rlgauge.views.terminal import progress_bar


def list_entries(
    *, benchmark: str | None = None, edition: str | int | None = None, study: Studies = None
) -> Result[dict[str, Any]]:
    """The record's results, by benchmark and date; with `edition`, only those that it uses."""
    record = open_record(study)
    wanted = [get_benchmark(benchmark).name] if benchmark else list(BENCHMARKS)
    chosen = None if edition is None else record.edition(edition).name
    entries = [
        entry
        for name in wanted
        for entry in sorted(record.entries, key=lambda entry: entry.date)
        if entry.benchmark == name and (chosen is None or chosen in record.editions_of(entry))
    ]
    return Result(
        "catalog list",
        [_brief(entry, record) for entry in entries],
        lambda: views.list_document(entries, record),
        options={"benchmark": benchmark, "edition": edition, "study": study},
        inputs=record.inputs,
        diagnostics=record.diagnostics,
    )


def show_entry(
    name: str, *, benchmark: str | None = None, study: Studies = None
) -> Result[dict[str, Any]]:
    """Everything that the record holds on a result, on each benchmark where it has one."""
    record = open_record(study)
    entries = record.find(name, benchmark)
    return Result(
        "catalog show",
        [_full(entry, record) for entry in entries],
        lambda: views.show_document(entries, record, _per_game(entries)),
        options={"name": name, "benchmark": benchmark, "study": study},
        inputs=record.inputs,
        diagnostics=record.diagnostics,
    )


def _per_game(entries: Sequence[Entry]) -> list[str]:
    from rlgauge.catalog.published_scores import published_scores

    names = [entry.name for entry in entries if BENCHMARKS[entry.benchmark].aggregate]
    return [
        name
        for name in dict.fromkeys(names)
        if any(table.is_called(name) for table in published_scores())
    ]


def export(
    *, out: PathLike | None = None, edition: str | int | None = None, study: Studies = None
) -> Result[dict[str, Any]]:
    """The whole record as one tidy table, which `trend` reads back.

    Args:
        out: Write it to this .csv or .parquet file.
        edition: The edition whose results the column `in_trend` marks.
        study: Study files whose results are added.
    """
    if out is not None:
        check_suffix(out, (".csv", ".parquet"), option("out"))
    record = open_record(study)
    rows = export_rows(record, record.edition(edition))
    if out is not None:
        content = views.export_bytes(rows, Path(out).suffix.lower())
        write_atomically(out, content, [path for path, _ in record.inputs])
    return Result(
        "catalog export",
        rows,
        lambda: views.export_document(rows, out),
        options={"out": out, "edition": edition, "study": study},
        inputs=record.inputs,
        diagnostics=record.diagnostics,
    )


def check(study: Studies = None) -> Result[dict[str, Any]]:
    """Check study files or, without any, the bundled record. A fault is an error."""
    record = open_record(study)
    entries = [entry for entry in record.entries if entry.study or not study]
    findings = [finding for entry in entries for finding in check_entry(entry, record)]
    if fault := next((finding for finding in findings if finding.kind == "fault"), None):
        raise InputError(f"{fault.entry.name}: {fault.text}", "Mend it.", fault.entry.study)
    return Result(
        "catalog check",
        [{"id": item.entry.id, "kind": item.kind, "text": item.text} for item in findings],
        lambda: views.check_document(entries, findings),
        options={"study": study},
        inputs=record.inputs,
        diagnostics=record.diagnostics,
    )


def build(
    folder: PathLike, names: Sequence[str] = (), *, out: PathLike | None = None
) -> Result[dict[str, Any]]:
    """Recompute summaries from the raw files under `folder`, and set them beside the bundled ones.

    Args:
        folder: The data folder, or one that `fetch` filled.
        names: Sources or results; by default every source that the folder has.
        out: A folder for the summaries: the rebuilt ones, and the bundled ones of the rest.
    """
    from rlgauge.api.build import rebuild

    record, root = open_record(), Path(folder)
    if not root.exists():
        raise missing_file(root)
    asked = _sources(record, names) or [record.sources[name] for name in checksums()]
    absent = [source for source in asked if not (root / (source.folder or source.name)).is_dir()]
    # A named result is rebuilt from its runs even without its figures, which cannot be fetched.
    fetchable = [source for source in absent if not source.extracted]
    if absent == asked or (names and fetchable):
        first = (fetchable or absent)[0]
        get = f"run: rlgauge catalog fetch --out {root} {first.name}"
        remedy = f"Name the data folder, or {get if fetchable else f'copy it from {first.url}'}"
        lacking = f"no folder {first.folder}" if names else "none of the record's raw files"
        raise InputError(f"has {lacking}", remedy, root)
    with progress_bar("summaries") as report:
        rebuilt = rebuild([source for source in asked if source not in absent], root, report)
    lacks = f"Not rebuilt, as {root} lacks their files: {listing(s.name for s in absent)}."
    said = [warning("not-rebuilt", lacks)] * bool(absent)
    if differing := [item.result.name for item in rebuilt if item.difference]:
        number = counted(len(differing), "summary differs", "summaries differ")
        said.append(warning("summary-differs", f"{number} from the bundled: {listing(differing)}."))
    for benchmark in dict.fromkeys(entry.benchmark for entry in record.entries if out):
        fresh = {
            summary_key(item.result.name, item.label): item.stored
            for item in rebuilt
            if item.result.benchmark == benchmark
        }
        entries = [entry for entry in record.entries if entry.benchmark == benchmark]
        known = {summary_key(e.name, reading.label) for e in entries for reading in e.readings}
        whole = {k: v for k, v in (stored_summaries(benchmark) | fresh).items() if k in known}
        write_atomically(Path(out or "", f"{benchmark}.json"), dump_summaries(whole))
        said.append(choice("wrote", f"Wrote the summaries to {out}."))
    rows = [
        {
            "benchmark": item.result.benchmark,
            "name": item.result.name,
            "reading": item.label,
            "source": item.source,
            "tasks": len(item.stored),
            "matches": item.difference is None,
            "difference": item.difference,
        }
        for item in rebuilt
    ]
    options = {"from": folder, "names": names or None, "out": out}
    view = lambda: views.build_document(rows)  # noqa: E731
    return Result("catalog build", rows, view, options=options, diagnostics=said)


def fetch(
    names: Sequence[str], *, out: PathLike = "data", mirror: str | None = None
) -> Result[dict[str, Any]]:
    """Download raw runs at their pinned commit, and check each file's SHA-256.

    Args:
        names: Sources or results.
        out: The folder to fill, which `build` can then read.
        mirror: A server that has each file at /OWNER/REPOSITORY/COMMIT/PATH.
    """
    named = _sources(open_record(), names)
    sources = [source for source in named if not source.extracted]
    if not sources:
        cause = f"{listing(names)} was read from a figure or table, so there are no runs to fetch"
        raise InputError(
            cause, f"The original is at {named[0].url}." if named else "Name a source."
        )
    if mirror and not mirror.startswith(("https://", "http://")):
        raise InputError(
            f"{mirror!r} is not a web address", "Begin it with https://.", option("mirror")
        )
    rows = []
    for source in sources:
        folder = Path(out, source.folder or source.name)
        with progress_bar(source.name) as report:
            files = fetch_files(
                source, checksums()[source.name], folder, mirror or GITHUB_RAW, report
            )
        rows.append(
            {
                "source": source.name,
                "repository": source.repository,
                "commit": source.commit,
                "licence": source.licence,
                "folder": folder,
                "files": len(files),
                "downloaded": sum(is_new for _, is_new in files),
            }
        )
    options = {"names": names, "out": out, "mirror": mirror}
    return Result("catalog fetch", rows, lambda: views.fetch_document(rows, out), options=options)


def _sources(record: Record, names: Sequence[str]) -> list[Source]:
    """The sources with files that these names of sources or results stand for."""
    by_key = {result_key(name): record.sources[name] for name in checksums()}
    found: list[Source] = []
    for name in names:
        try:
            entries = record.find(name)
        except UnknownNameError:
            if result_key(name) not in by_key:
                valid = [*checksums(), *(entry.name for entry in record.entries)]
                raise UnknownNameError("source or result", name, valid) from None
            entries = ()
        if name in checksums() or not entries:
            found.append(by_key[result_key(name)])
            continue
        used = [r.source for entry in entries for r in entry.readings if r.source and r.spec.files]
        if not used:
            remedy = f"See: rlgauge catalog show {entries[0].id}"
            raise InputError(f"the record has no raw files for {entries[0].name}", remedy)
        found += used
    return list(dict.fromkeys(found))


def _brief(entry: Entry, record: Record) -> dict[str, Any]:
    return {
        "id": entry.id,
        "name": entry.name,
        "benchmark": entry.benchmark,
        "date": entry.date,
        "date_evidence": entry.date_evidence,
        "citation": entry.citation or None,
        "url": entry.url,
        "run_by": entry.run_by,
        "evidence": entry.evidence,
        "editions": record.editions_of(entry),
        "excluded": entry.excluded,
        "unverified": entry.unverified,
    }


def _full(entry: Entry, record: Record) -> dict[str, Any]:
    facts = """aliases date_source run_date arxiv arxiv_version protocol returns tasks advances
        modified updates_per_step parameters missing study"""
    return {
        **_brief(entry, record),
        **{name: getattr(entry, name) for name in facts.split()},
        "note": entry.note or None,
        "headlines": [headline.model_dump() for headline in entry.headlines],
        "readings": [_reading(reading) for reading in entry.readings],
    }


def _reading(reading: Reading) -> dict[str, Any]:
    source, curves = reading.source, reading.summary.curves
    where = ("name", "repository", "commit", "licence", "url")
    return {
        "label": reading.label,
        "primary": reading.primary,
        "how": reading.how,
        "precision": reading.spec.precision or None,
        "conversion": reading.spec.conversion or None,
        "note": reading.spec.note or None,
        "source": source and {key: getattr(source, key) for key in where},
        "peaks": {task: reading.peak(task) for task in reading.tasks},
        "crossings": [
            {"task": task, **asdict(crossing)}
            for task in reading.tasks
            for crossing in reading.stored(task)
        ],
        "curves": [{"task": t, "frames": c.x, "score": c.score} for t, c in curves.items()],
    }
