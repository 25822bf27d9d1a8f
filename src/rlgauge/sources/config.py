"""A config file: options kept in TOML, with each algorithm's label, colour and place."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError, UnknownNameError, VersionError
from rlgauge.model.options import declared_in
from rlgauge.model.public_paths import relative_path
from rlgauge.model.question import Question
from rlgauge.model.toml_file import TomlFile, read_toml
from rlgauge.readers.options import Settings
from rlgauge.storage.files import PathLike

CONFIG_VERSION = 1
COMMANDS = ("inspect", "measure", "compare", "scores", "plot", "writeup")
_OWN_KEYS = ("version", "paths", "labels", "colours", "order")
_MAY_BE_PATHS = ("against", "against_protocol", "benchmark", "protocol", "reference", "study")
_ALWAYS_PATHS = ("paths", "out")
_MAY_BE_TABLES = ("protocol", "against_protocol", "where", "columns")
_DECLARED = {
    key: item for group in (Settings, Question) for key, (_, item) in declared_in(group).items()
}


@dataclass(frozen=True, eq=False)
class Config:
    """What a config says to one command. The default says nothing.

    Attributes:
        options: By keyword. A path is taken from the file's own folder.
        labels: How to print an algorithm, by its name in the logs.
        colours: By name or label.
        order: Algorithms as they are to be listed, by name or label.
    """

    paths: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    colours: Mapping[str, str] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    file: TomlFile | None = None

    @property
    def inputs(self) -> tuple[tuple[str, str], ...]:
        """The file's name and SHA-256."""
        if self.file is None:
            return ()
        return ((str(self.file.path), hashlib.sha256(self.file.text.encode()).hexdigest()),)

    def label(self, name: str) -> str:
        """An algorithm as it is printed."""
        return self.labels.get(name, name)

    def logged(self, typed: str) -> str:
        """The name in the logs of what the user typed, which may be a label."""
        return next((name for name, label in self.labels.items() if label == typed), typed)

    def ordered(self, algorithms: Iterable[str]) -> list[str]:
        """Labels in the config's order. The others follow as they came."""
        places = {self.label(name): place for place, name in enumerate(self.order)}
        return sorted(dict.fromkeys(algorithms), key=lambda name: places.get(name, len(places)))

    def applied(self, curves: Curves) -> Curves:
        """The curves under their labels, in order."""
        if not (self.labels or self.order):
            return curves
        runs = [replace(run, algorithm=self.label(run.algorithm)) for run in curves]
        order = self.ordered(run.algorithm for run in runs)
        return replace(curves, curves=sorted(runs, key=lambda run: order.index(run.algorithm)))

    def check_names(self, algorithms: Collection[str]) -> None:
        """Refuse a name that is no algorithm's, and a label that would pool two algorithms."""
        if self.file is None:
            return
        labels = [self.label(name) for name in algorithms]
        for key, names in (
            ("labels", self.labels),
            ("colours", self.colours),
            ("order", self.order),
        ):
            for name in names:
                if name not in algorithms and (key == "labels" or name not in labels):
                    where = self.file.place(key, *([] if key == "order" else [name]))
                    raise UnknownNameError("algorithm", name, algorithms, where)
        for name, label in self.labels.items():
            if labels.count(label) > 1:
                cause = f"two algorithms would both be called {label!r}"
                raise InputError(cause, "Give each its own label.", self.file.place("labels", name))


def read_config(
    path: PathLike, command: str, keywords_of: Callable[[str], Collection[str]]
) -> Config:
    """Read the file for one command. Keys at the top serve every command that has them."""
    file = read_toml(path)
    table = file.table
    if table.get("version", 1) != CONFIG_VERSION:
        raise VersionError(table["version"], CONFIG_VERSION, file.place("version"))
    own = keywords_of(command)
    options: dict[str, Any] = {}
    for key, value in table.items():
        if _keyword(key) in own:
            options[_keyword(key)] = _value(file, value, key)
        elif key not in (*_OWN_KEYS, *COMMANDS):
            elsewhere = {keyword for other in COMMANDS for keyword in keywords_of(other)}
            if _keyword(key) not in elsewhere:
                valid = [*own, *_OWN_KEYS, *COMMANDS, *sorted(elsewhere)]
                raise UnknownNameError("key", key, valid, file.place(key))
    for key, value in _of_kind(file, command, dict, "a table of options").items():
        if _keyword(key) not in own:
            raise UnknownNameError(f"option of {command}", key, own, file.place(command, key))
        options[_keyword(key)] = _value(file, value, command, key)
    paths = _value(file, table.get("paths", []), "paths")
    return Config(
        tuple(map(str, paths if isinstance(paths, list) else [paths])),
        options,
        _names(file, "labels"),
        _colours(file),
        tuple(map(str, _of_kind(file, "order", list, 'a list, such as ["mine", "SAC"]'))),
        file,
    )


def config_text(
    folder: PathLike,
    paths: Sequence[PathLike],
    options: Mapping[str, Any],
    looks: Config,
    sections: Mapping[str, Mapping[str, Any]] | None = None,
) -> str:
    """A config to be kept in `folder`. `sections` holds the options that are one command's own."""
    import tomli_w

    def stored(key: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [stored(key, item) for item in value]
        is_file = key in _MAY_BE_PATHS and isinstance(value, str) and os.path.lexists(value)
        is_local = key in _ALWAYS_PATHS and "://" not in str(value)
        if is_file or is_local or isinstance(value, os.PathLike):
            return relative_path(value, folder)
        return value

    def given(table: Mapping[str, Any]) -> dict[str, Any]:
        said = {key: value for key, value in table.items() if value is not None}
        return {key: stored(key, value) for key, value in said.items() if value not in ((), [], {})}

    whole = {"version": CONFIG_VERSION, "paths": paths, **options, "order": looks.order}
    tables = {"labels": dict(looks.labels), "colours": dict(looks.colours)}
    tables |= {name: given(table) for name, table in (sections or {}).items()}
    return tomli_w.dumps(given(whole) | {name: table for name, table in tables.items() if table})


def _keyword(key: str) -> str:
    return key.lstrip("-").replace("-", "_")


def _value(file: TomlFile, value: Any, *at: str) -> Any:
    if isinstance(value, list):
        declared = _DECLARED.get(_keyword(at[-1]))
        if declared and declared.kind != "many":
            raise InputError(f"{at[-1]} cannot be a list", "Give one value.", file.place(*at))
        return [_value(file, item, *at) for item in value]
    key = _keyword(at[-1])
    _check(file, value, at)
    if not isinstance(value, str) or "://" in value:
        return value
    beside = file.path.parent / Path(value).expanduser() if value.strip() else None
    is_file = key in _MAY_BE_PATHS and beside is not None and os.path.lexists(beside)
    return os.path.normpath(beside) if beside and (is_file or key in _ALWAYS_PATHS) else value


def _check(file: TomlFile, value: Any, at: tuple[str, ...]) -> None:
    """Try a value here, where its line is known. A file that it names is opened later, once."""
    key = _keyword(at[-1])
    declared = _DECLARED.get(key)
    is_switch = declared is not None and declared.kind == "switch"
    is_table = isinstance(value, dict) and key not in _MAY_BE_TABLES
    if is_table or (declared and is_switch != isinstance(value, bool)):
        remedy = "Give true or false." if is_switch else "Give a number, or text in quotes."
        raise InputError(f"{at[-1]} cannot be {value!r}", remedy, file.place(*at))
    if declared and key not in _MAY_BE_PATHS:
        try:
            declared.parse(value, at[-1])
        except InputError as error:
            raise InputError(error.cause, error.remedy, file.place(*at)) from None


def _of_kind(file: TomlFile, key: str, kind: type, wanted: str) -> Any:
    value = file.table.get(key, kind())
    if not isinstance(value, kind):
        raise InputError(f"{key} cannot be {value!r}", f"Give {wanted}.", file.place(key))
    return value


def _names(file: TomlFile, key: str) -> dict[str, str]:
    table: dict[str, Any] = _of_kind(file, key, dict, f"a table, under [{key}]")
    for name, value in table.items():
        if not isinstance(value, str) or not value.strip():
            remedy = 'Give text in quotes. A name with a dot needs quotes too: "MR.Q" = "...".'
            raise InputError(f"{name} cannot be {value!r}", remedy, file.place(key, name))
    return table


def _colours(file: TomlFile) -> dict[str, str]:
    colours = _names(file, "colours")
    for name, colour in colours.items():
        from matplotlib.colors import is_color_like

        if not is_color_like(colour):
            remedy = 'Give a name such as "black", or a code such as "#0072B2".'
            raise InputError(f"{colour!r} is not a colour", remedy, file.place("colours", name))
    return colours
