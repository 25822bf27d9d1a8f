"""The config that makes a write-up again, and whatever it needs that must not be pointed to."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeGuard

from rlgauge.model.curves import Curves
from rlgauge.model.groups import grouped
from rlgauge.model.public_paths import public_path, relative_path
from rlgauge.model.scores import PUBLISHED
from rlgauge.readers.load import as_sources
from rlgauge.sources.config import Config, config_text
from rlgauge.sources.load import is_name
from rlgauge.sources.references import open_reference
from rlgauge.storage.files import PathLike
from rlgauge.storage.native_table import table_bytes
from rlgauge.views.document import Cell, Table
from rlgauge.views.style import Looks
from rlgauge.views.tables import to_csv

CONFIG = "config.toml"
_REFERENCE = "inputs/reference.csv"
_FILE_OPTIONS = ("benchmark", "protocol", "against_protocol", "reference")
QUESTION = ("aggregate", "reference", "budget", "lower_is_better", "smooth")
# These mean something else in other commands, which may read the same file.
_OWN = ("algorithm", "score", "out", "against")
_AFTER_READING = (*QUESTION, *_OWN[:-1], "benchmark", "venue", "band", "log_x", "seed", "reps")


def remake_files(
    folder: PathLike,
    source: Any,
    given: Mapping[str, Any],
    config: Config,
    runs: Curves,
    looks: Looks,
    published: Sequence[str],
) -> dict[str, bytes]:
    """The config, which names the inputs where it can. Otherwise the folder gets a copy.

    A frame has no name, and a path outside the working folder would show whose machine it is on.

    Args:
        given: Every option of the write-up.
        runs: All that was read, under the config's labels.
        published: The baselines that were looked up, as they were typed.
    """
    paths, files = as_sources(source), {}
    options = {name: value for name, value in given.items() if value is not False}
    if not _is_plain(options["reference"]) and (table := open_reference(given["reference"]).table):
        rows = [
            [Cell(task), *(Cell("", end) for end in table.scores[task])] for task in table.scores
        ]
        files[_REFERENCE] = to_csv(Table("", ("task", "random", "human"), rows)).encode()
        options["reference"] = Path(folder, _REFERENCE)
    # A published result is not among the names that a config may hold.
    own_runs = [run for run in runs if run.origin.format != PUBLISHED]
    present = sorted({run.algorithm for run in own_runs}, key=looks.place)
    sources = [*paths, *(item for item in options["against"] if not is_name(item))]
    is_named = all(_can_be_named(item, folder) for item in sources)
    if is_named and all(map(_is_plain, options.values())):
        options["against"] = [config.logged(n) if is_name(n) else n for n in options["against"]]
    else:
        logged = (replace(run, algorithm=config.logged(run.algorithm)) for run in own_runs)
        by_unit = grouped(logged, lambda run: run.unit).values()  # a table holds one unit
        names = [
            f"inputs/runs{f'-{place + 1}' * bool(place)}.parquet" for place in range(len(by_unit))
        ]
        files |= {
            name: table_bytes(Curves(own), name) for name, own in zip(names, by_unit, strict=True)
        }
        paths = [Path(folder, name) for name in names]
        options = {name: options.get(name) for name in _AFTER_READING}
        # Published results are looked up again, and then every baseline must be named.
        others = (config.logged(name) for name in present if name != given["algorithm"])
        options["against"] = [*others, *published] if published else None
        options["normalised"] = given["normalised"] and "no"  # they are stored in percent
    for name in _FILE_OPTIONS:
        if _is_on_disk(value := options.get(name)) and not _can_be_named(value, folder):
            copy = f"inputs/{Path(value).name}"
            files[copy], options[name] = Path(value).read_bytes(), Path(folder, copy)
    # Every label and colour is written out, to be edited, and to hold in other commands too.
    labels = {config.logged(name): name for name in present}
    colours = {name: looks[label]["color"] for name, label in labels.items()}
    named = replace(config, labels=labels, colours=colours, order=tuple(labels))
    own = {name: options.pop(name, None) for name in _OWN}
    own["algorithm"] = own["algorithm"] and config.logged(own["algorithm"])
    text = config_text(folder, paths, options, named, {"writeup": own})
    if config.file and config.file.table == tomllib.loads(text):
        text = config.file.text  # with the user's comments
    return {CONFIG: text.encode(), **files}


def _is_plain(value: object) -> bool:
    """Whether TOML can hold it."""
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float | os.PathLike)


def _is_on_disk(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike) and (Path(value).is_file() or Path(value).is_dir())


def _can_be_named(source: object, folder: PathLike) -> bool:
    """Whether the way there from the folder names only what lies in it, or in the working one."""
    if not _is_on_disk(source) or os.fspath(source).startswith("/dev/"):
        return False
    way, shown = (
        PurePosixPath(p).parts for p in (relative_path(source, folder), public_path(source))
    )
    return (".." not in way and not Path(*way).anchor) or len(way) - way.count("..") <= len(
        shown
    ) - shown.count("..")
