"""Protocols by name, from a user's TOML file, or typed inline, with the source of each field."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, get_args

from rlgauge.model.errors import InputError, RlgaugeError, UnknownNameError, VersionError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.model.options import option
from rlgauge.model.protocol import FIELD_KINDS, SAMPLE_FIELDS, Protocol
from rlgauge.model.toml_file import read_toml

ProtocolSpec = str | os.PathLike[str] | Protocol | Mapping[str, Any]
Status = Literal["checked", "second-hand", "unverified", "given"]

FORMAT_VERSION = 1
UNSTATED = "unstated"
NOOP_FIELDS = ("noop_min", "noop_max", "noop_unit")


@dataclass(frozen=True)
class Evidence:
    """Where a field's value comes from, and how well that was checked."""

    source: str
    status: Status = "checked"
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Preset:
    """A protocol with what is known about it.

    Attributes:
        games: The name of its list of games, or games separated by commas.
        evidence: By field, `games` included.
    """

    protocol: Protocol = field(default_factory=Protocol)
    title: str = ""
    games: str | None = None
    evidence: Mapping[str, Evidence] = field(default_factory=dict)

    def changed(self, name: str, changes: Mapping[str, tuple[Any, Evidence]]) -> "Preset":
        """Another preset, with these fields replaced and those that they make moot dropped."""
        values = {key: None if value == UNSTATED else value for key, (value, _) in changes.items()}
        for key in values:
            if key not in FIELD_KINDS and key != "games":
                raise UnknownNameError("protocol field", key, FIELD_KINDS)
        games = values.pop("games", self.games)
        if isinstance(games, list):
            games = ",".join(map(str, games))
        if not isinstance(games, str | None):
            raise InputError(f"games cannot be {games!r}", 'Give a list such as ["pong"].')
        dropped = dict.fromkeys(key for key in _made_moot(values) if key not in values)
        evidence = {key: item for key, item in self.evidence.items() if key not in dropped}
        return Preset(
            replace(self.protocol, name=name, **dropped, **values),
            self.title,
            games,
            evidence | {key: item for key, (_, item) in changes.items()},
        )


def _made_moot(values: Mapping[str, Any]) -> list[str]:
    moot: list[str] = []
    if values.get("starts") in ("none", "human"):
        moot += NOOP_FIELDS
    if values.get("starts") in ("none", "noop"):
        moot.append("start_set")
    if values.get("action_repeat"):
        moot += ("action_repeat_by_game", "action_repeat_max", "random_action_repeat")
    if any(values.get(key) for key in SAMPLE_FIELDS):
        moot += SAMPLE_FIELDS
    return moot


@cache
def presets() -> dict[str, Preset]:
    """The published protocols, oldest first."""
    whole = tomllib.loads((files(__package__) / "presets.toml").read_text(encoding="utf-8"))
    found: dict[str, Preset] = {}
    for name, table in whole["presets"].items():
        title, base = table.pop("title"), found.get(table.pop("base", ""), Preset())
        changes = {
            key: (value, Evidence(whole["sources"][source], *rest))
            for key, (value, source, *rest) in table.items()
        }
        found[name] = replace(base.changed(name, changes), title=title)
    return found


def get_protocol(spec: ProtocolSpec) -> Protocol:
    """A preset's name, a TOML file, a Protocol or its fields, or `[NAME_OR_FILE,]key=value,...`."""
    return get_preset(spec).protocol


def get_preset(spec: ProtocolSpec) -> Preset:
    """As `get_protocol`, with the title, the games and the source of each field."""
    if isinstance(spec, Mapping):
        for key in spec.keys() - {"name", *FIELD_KINDS}:
            raise UnknownNameError("protocol field", str(key), FIELD_KINDS)
        spec = Protocol(**spec)
    if isinstance(spec, Protocol):
        known = presets().get(spec.name or "")
        if known and known.protocol == spec:
            return known
        # A changed copy of a preset must not pass for the preset.
        protocol = replace(spec, name=f"{spec.name} (changed)") if known else spec
        return Preset(protocol, evidence=dict.fromkeys(spec.stated(), Evidence("Python", "given")))
    if not isinstance(spec, str | os.PathLike):
        remedy = "Give a preset's name, a TOML file or an rlgauge.Protocol."
        raise InputError(f"a {type(spec).__name__} is not a protocol", remedy)
    text = os.fspath(spec).strip()
    if "=" in text and not os.path.isfile(text):  # noqa: PTH113 (Path raises on a long name)
        return _from_inline(text)
    name = text.lower().replace("_", "-")
    if name in presets():
        return presets()[name]
    if name.endswith(".toml") or os.path.isfile(text):  # noqa: PTH113
        return _from_file(Path(text))
    if "," in text:
        remedy = f"Give {option('protocol')} once for each."
        raise InputError(f"{text!r} names several protocols", remedy)
    raise UnknownNameError("protocol", text, presets())


def _from_inline(text: str) -> Preset:
    items = [item.strip() for item in text.split(",") if item.strip()]
    base = Preset() if "=" in items[0] else get_preset(items.pop(0))
    changes = {}
    for item in items:
        key, equals, typed = (part.strip() for part in item.partition("="))
        key = key.replace("-", "_")
        if not (equals and typed) or key in changes:
            remedy = "Write each field once, as in dopamine,epsilon=0.01."
            raise InputError(f"cannot read {item!r} in the protocol {text!r}", remedy)
        changes[key] = (_typed_value(key, typed), Evidence("typed inline", "given"))
    name = ",".join(filter(None, (base.protocol.name, *items)))
    return replace(base.changed(name, changes), title=base.title and f"{base.title}, changed")


def _typed_value(key: str, typed: str) -> Any:
    kind = FIELD_KINDS.get(key)
    if typed == UNSTATED:
        return typed
    if kind is int:
        return parse_count(typed, key)
    if kind is float:
        return parse_number(typed, key)
    if kind is bool:
        return {"true": True, "yes": True, "false": False, "no": False}.get(typed.lower(), typed)
    if key == "action_repeat_by_game":
        pairs = (pair.partition(":") for pair in typed.split("+"))
        return {game: parse_count(frames, f"{key} (game:frames)") for game, _, frames in pairs}
    return typed


def _from_file(path: Path) -> Preset:
    table = read_toml(path).table
    try:
        return _from_table(table, path)
    except RlgaugeError as error:
        raise InputError(error.cause, error.remedy, path) from None


def _from_table(table: dict[str, Any], path: Path) -> Preset:
    version = table.pop("version", FORMAT_VERSION)
    if str(version) != str(FORMAT_VERSION):
        raise VersionError(repr(version), FORMAT_VERSION)
    if not table:
        raise InputError("states no field", "See `rlgauge protocols show nature-2015` for them.")
    name, title = str(table.pop("name", path.stem)), str(table.pop("title", ""))
    base = str(table.pop("base", ""))
    if base and base not in presets():
        raise UnknownNameError("base protocol", base, presets())
    changes = {key: _stated_in_file(key, entry, path) for key, entry in table.items()}
    # A file that shares a preset's name must not pass for the preset.
    name = f"{name} ({path.name})" if name in presets() else name
    return replace(presets().get(base, Preset()).changed(name, changes), title=title)


def _stated_in_file(key: str, entry: Any, path: Path) -> tuple[Any, Evidence]:
    evidence = Evidence(path.name, "given")
    if isinstance(entry, dict) and "value" in entry:
        known = ("value", "source", "status", "remark")
        for part in entry.keys() - known:
            raise UnknownNameError(f"part of {key}", part, known)
        status = entry.get("status", "given")
        if status not in get_args(Status):
            raise UnknownNameError(f"status of {key}", str(status), get_args(Status))
        evidence = Evidence(
            str(entry.get("source", path.name)), status, str(entry.get("remark", ""))
        )
        entry = entry["value"]
    return _typed_value(key, entry) if isinstance(entry, str) else entry, evidence
