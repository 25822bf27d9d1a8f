"""The config that makes a write-up again, and whatever it needs that must not be pointed to."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from rlgauge.model.curves import Curves
from rlgauge.model.public_paths import public_path, relative_path
from rlgauge.readers.load import as_sources
from rlgauge.sources.config import Config, config_text
from rlgauge.sources.load import is_name
from rlgauge.sources.references import open_reference
from rlgauge.storage.files import PathLike
from rlgauge.storage.native_table import table_bytes
from rlgauge.views.document import Cell, Table
from rlgauge.views.tables import to_csv

CONFIG = "config.toml"
_RUNS, _REFERENCE = "inputs/runs.parquet", "inputs/reference.csv"
_FILE_OPTIONS = ("benchmark", "protocol", "against_protocol", "reference")
QUESTION = ("aggregate", "reference", "budget", "lower_is_better", "smooth")
# These mean something else in other commands, which may read the same file.
_OWN = ("algorithm", "against", "score", "out")
_AFTER_READING = (*QUESTION, "benchmark", "venue", "band", "log_x", "seed", "reps")


def remake_files(
    folder: PathLike,
    source: Any,
    given: Mapping[str, Any],
    config: Config,
    runs: Curves,
    order: Sequence[str],
) -> dict[str, bytes]:
    """The config, which names the inputs where it can. Otherwise the folder gets a copy.

    A frame has no name, and a path outside the working folder would show whose machine it is on.

    Args:
        given: Every option of the write-up.
        runs: All that was read, under the config's labels.
    """
    paths, files, looks = as_sources(source), {}, replace(config, order=tuple(order))
    options = {name: value for name, value in given.items() if value is not False}
    sources = [*paths, *(item for item in options["against"] if not is_name(item))]
    is_plain = all(_is_plain(value) for name, value in options.items() if name != "reference")
    if not (is_plain and all(_can_be_named(item, folder) for item in sources)):
        logged = [replace(run, algorithm=config.logged(run.algorithm)) for run in runs]
        files[_RUNS], paths = table_bytes(Curves(logged), _RUNS), [Path(folder, _RUNS)]
        kept = (*_AFTER_READING, "algorithm", "score", "out")
        options = {name: options.get(name) for name in kept}
        if any(run.reference is None for run in runs) and given["normalised"]:
            options["normalised"] = "no"
        colours, own = (
            {config.label(name): c for name, c in config.colours.items()},
            runs.algorithms,
        )
        looks = replace(
            config,
            labels={name: label for name, label in config.labels.items() if label in own},
            colours={name: colour for name, colour in colours.items() if name in own},
            order=tuple(name for name in order if name in own),
        )
    if not _is_plain(options.get("reference")) and (
        table := open_reference(given["reference"]).table
    ):
        rows: list[list[Cell | str]] = [
            [t, *(Cell("", end) for end in ends)] for t, ends in table.scores.items()
        ]
        files[_REFERENCE] = to_csv(Table("", ("task", "random", "human"), rows)).encode()
        options["reference"] = Path(folder, _REFERENCE)
    for name in _FILE_OPTIONS:
        value = options.get(name)
        if (
            isinstance(value, str | os.PathLike)
            and Path(value).is_file()
            and not _can_be_named(value, folder)
        ):
            copy = f"inputs/{Path(value).name}"
            files[copy], options[name] = Path(value).read_bytes(), Path(folder, copy)
    own_options = {name: options.pop(name, None) for name in _OWN}
    text = config_text(folder, paths, options, looks, {"writeup": own_options})
    return {CONFIG: text.encode(), **files}


def _is_plain(value: object) -> bool:
    """Whether TOML can hold it."""
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | os.PathLike)


def _can_be_named(source: object, folder: PathLike) -> bool:
    """Whether the way from the folder to this file names only what lies in the working folder."""
    if (
        not isinstance(source, str | os.PathLike)
        or not os.path.lexists(source)
        or os.fspath(source).startswith("/dev/")
    ):
        return False
    down = [part for part in PurePosixPath(relative_path(source, folder)).parts if part != ".."]
    public = PurePosixPath(public_path(source)).parts
    return len(down) <= len([part for part in public if part != ".."])
