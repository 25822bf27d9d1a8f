"""A write-up's folder. Its manifest of hashes tells rlgauge's files from the user's edits."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rlgauge.model.errors import InputError
from rlgauge.model.text import listing
from rlgauge.storage.files import PathLike, atomic_path, write_failure

MANIFEST = "rlgauge-writeup.json"
_FORMAT, _VERSION = "rlgauge-writeup", 1


@dataclass(frozen=True)
class Outcome:
    """What became of one file.

    Attributes:
        edited: The user has changed it, so it was kept.
        beside: The name under which the new version stands, if that differs from the last one.
    """

    name: str
    edited: bool = False
    beside: str | None = None


def read_manifest(folder: PathLike) -> dict[str, str]:
    """The hash of each file as last written. A folder that holds other work is refused."""
    path, remedy = Path(folder), "Name a new or empty folder."
    try:
        names = sorted(item.name for item in path.iterdir() if item.name[0] != ".")
        stored = json.loads((path / MANIFEST).read_bytes()) if MANIFEST in names else {}
        is_later = stored != {} and stored["version"] > _VERSION
        hashes = dict(stored and stored["files"])
    except FileNotFoundError:
        return {}
    except NotADirectoryError:
        raise InputError("this is a file, and a write-up needs a folder", remedy, folder) from None
    except OSError as error:
        raise write_failure(error, folder) from error
    except (ValueError, KeyError, TypeError) as error:
        cause = "this is damaged, so your edits cannot be told from rlgauge's files"
        raise InputError(cause, remedy, path / MANIFEST) from error
    if names and not stored:
        cause = f"this folder holds other work ({listing(names, most=3)})"
        raise InputError(cause, f"Name a new folder, such as {path / 'results'}.", folder)
    if is_later:
        raise InputError("a later rlgauge wrote this", "Upgrade rlgauge.", path / MANIFEST)
    return hashes


def write_folder(
    folder: PathLike, files: Mapping[str, bytes], inputs: Iterable[PathLike] = ()
) -> list[Outcome]:
    """Write all files or none. One that the user has edited stays, and the new goes beside it."""
    root, known, inputs = Path(folder), read_manifest(folder), list(inputs)
    hashes = {name: _hash(content) for name, content in files.items()}
    outcomes, writing = [], {}

    def is_edited(name: str, content: bytes) -> bool:
        return _stored_hash(root / name) not in (None, known.get(name), _hash(content))

    for name, content in files.items():
        target = name
        while is_edited(target, content):
            target = _beside(target)
        if target != name and hashes[name] == known.get(name) and not (root / target).exists():
            outcomes.append(Outcome(name, edited=True))  # there is nothing new to offer
            continue
        hashes[target] = hashes[name]
        outcomes.append(Outcome(name, target != name, target if target != name else None))
        if _stored_hash(root / target) != hashes[name]:
            writing[target] = content
        elif target in known:
            # An edit that agrees with this run, as a config's does, is still the user's.
            hashes[target] = known[target]
    # What an earlier run left holds its numbers, and goes. One that was read this time stays ours.
    left = {name: root / name for name in known if name not in hashes}
    left = {n: path for n, path in left.items() if path.resolve().is_relative_to(root.resolve())}
    read = {Path(path).resolve() for path in inputs}
    hashes |= {name: known[name] for name, path in left.items() if path.resolve() in read}
    manifest = {"format": _FORMAT, "version": _VERSION, "files": hashes}
    # The manifest is entered first, and so replaced last.
    _write_all(root, {MANIFEST: f"{json.dumps(manifest, indent=1)}\n".encode(), **writing}, inputs)
    for name, path in left.items():
        if name not in hashes and _stored_hash(path) == known[name]:
            with suppress(OSError):
                path.unlink()
    return outcomes


def _write_all(root: Path, files: Mapping[str, bytes], inputs: list[PathLike]) -> None:
    folders = {parent for name in files for parent in (root / name).parents}
    made = sorted((folder for folder in folders if not folder.exists()), reverse=True)
    try:
        with ExitStack() as stack:
            for name, content in files.items():
                stack.enter_context(atomic_path(root / name, inputs)).write_bytes(content)
    except BaseException:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


def _beside(name: str) -> str:
    path = PurePosixPath(name)
    return str(path.with_suffix(f".new{path.suffix}"))


def _hash(content: bytes) -> str:
    # Git on Windows changes the ends of lines, which is no edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _stored_hash(path: Path) -> str | None:
    try:
        return _hash(path.read_bytes()) if path.exists() else None
    except OSError as error:
        raise write_failure(error, path) from error
