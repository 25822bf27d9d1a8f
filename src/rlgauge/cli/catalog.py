"""`rlgauge catalog`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from rlgauge.cli.output import DEFAULT_OUTPUT, DEFAULT_TEXT_OUTPUT, Output, TextOutput, show

command = App(
    help="""Look into the record of published results, export or rebuild it, or check a study file.

Example: `rlgauge catalog show Rainbow`"""
)


@command.command(name="list")
def list_entries(
    *,
    benchmark: str | None = None,
    edition: str | None = None,
    study: list[Path] | None = None,
    output: TextOutput = DEFAULT_TEXT_OUTPUT,
) -> None:
    """List the published results.

    Example: `rlgauge catalog list --benchmark atari-57 --edition 2020`

    Args:
        benchmark: Only this benchmark's.
        edition: Only those that this edition uses: 2020 or current.
        study: Add the results of a study file; may be repeated.
    """
    from rlgauge.api import catalog

    show(catalog.list_entries(benchmark=benchmark, edition=edition, study=study), output)


@command.command(name="show")
def show_entry(
    name: str,
    /,
    *,
    benchmark: str | None = None,
    study: list[Path] | None = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Show one result: its date, protocol, sources and every reading of its curve.

    Example: `rlgauge catalog show DrQ --benchmark dmc-pixels --plot drq.pdf`

    Args:
        name: The result's name, alias or id.
        benchmark: Only on this benchmark.
        study: Add the results of a study file; may be repeated.
    """
    from rlgauge.api import catalog

    show(catalog.show_entry(name, benchmark=benchmark, study=study), output)


@command.command
def export(
    *,
    out: Path = Path("rlgauge-record.csv"),
    edition: str | None = None,
    study: list[Path] | None = None,
    output: TextOutput = DEFAULT_TEXT_OUTPUT,
) -> None:
    """Write the whole record as one table: a row for each result, task and level.

    Example: `rlgauge catalog export --out record.csv`

    Args:
        out: The file to write, as .csv or .parquet. `rlgauge trend` reads it back.
        edition: The edition whose results the column in_trend marks: 2020 or current.
        study: Add the results of a study file; may be repeated.
    """
    from rlgauge.api import catalog

    show(catalog.export(out=out, edition=edition, study=study), output)


@command.command
def check(
    paths: list[Path] | None = None,
    /,
    *,
    output: TextOutput = DEFAULT_TEXT_OUTPUT,
) -> None:
    """Check study files, or the bundled record, and list what is missing or unverified.

    Example: `rlgauge catalog check study.toml`

    Args:
        paths: Study files. Without any, the bundled record is checked.
    """
    from rlgauge.api import catalog

    show(catalog.check(paths), output)


@command.command
def fetch(
    names: list[str],
    /,
    *,
    out: Path = Path("data"),
    mirror: str | None = None,
    output: TextOutput = DEFAULT_TEXT_OUTPUT,
) -> None:
    """Download raw runs from their repository, at a pinned commit and checksum.

    Example: `rlgauge catalog fetch DrQ --out data`

    Args:
        names: Results, or sources such as drq-2020.
        out: The folder to fill.
        mirror: Use this server, which has each file at /OWNER/REPOSITORY/COMMIT/PATH.
    """
    from rlgauge.api import catalog

    show(catalog.fetch(names, out=out, mirror=mirror), output)


@command.command
def build(
    names: list[str] | None = None,
    /,
    *,
    folder: Annotated[Path, Parameter(name="--from")],
    out: Path | None = None,
    output: TextOutput = DEFAULT_TEXT_OUTPUT,
) -> None:
    """Recompute the record's summaries from raw files, and compare them with the bundled ones.

    Example: `rlgauge catalog build --from data`

    Args:
        names: Results or sources. By default all that the folder has.
        folder: The folder of raw files, as `catalog fetch` fills it.
        out: Write the summaries to this folder.
    """
    from rlgauge.api import catalog

    show(catalog.build(folder, names or (), out=out), output)
