"""From what the user named to the files that might be logs."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlgauge.model.errors import InputError, missing_file, unreadable
from rlgauge.readers.configs import is_config
from rlgauge.readers.library import any_library
from rlgauge.readers.run_paths import is_plain_folder
from rlgauge.readers.trace import Parts
from rlgauge.readers.unpack import STDIN, Member, Unpacker, open_source
from rlgauge.storage.meter.stream import SUFFIX as METER_SUFFIX

_NEVER_A_LOG = re.compile(
    r".*\.(png|jpe?g|gif|webp|svg|pdf|eps|mp4|avi|webm|mkv|pt|pth|ckpt|onnx|safetensors|h5|pb"
    r"|py|pyc|ipynb|sh|md|rst|html|tex|toml|ya?ml|ini|lock|patch|diff|profile-empty)"
    r"|wandb-(summary|metadata|events)\.jsonl?|run\.json|experiment_state.*|~\$.*",
    re.IGNORECASE,
)
_NO_LOGS_INSIDE = frozenset(
    ("__MACOSX", "__pycache__", "node_modules", "site-packages", "_sources")
)


@dataclass(frozen=True)
class Candidate:
    """A file to read. `root` indexes the part that the user named; `named` if that is the file.

    It is `printed` if it is to be searched for lines that a script printed.
    """

    member: Member
    root: int
    named: bool
    printed: bool = False


@dataclass
class Discovery:
    """What lies under the paths given."""

    files: list[Candidate] = field(default_factory=list)
    configs: list[Member] = field(default_factory=list)
    own_folders: list[Path] = field(default_factory=list)
    beside_a_meter: list[str] = field(default_factory=list)
    archives: list[Member] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and not is_plain_folder(name)) or name in _NO_LOGS_INSIDE


def _is_evaluation(folder: str, names: list[str]) -> bool:
    if not any(name.endswith(".jsonl") for name in names):
        return False  # which spares most commands the import of pydantic
    from rlgauge.storage.evaluation_folder import is_evaluation_folder

    return is_evaluation_folder(folder)


def _is_wanted(parts: Parts) -> bool:
    if any(map(_is_hidden, parts)):
        return False
    is_no_log = _NEVER_A_LOG.fullmatch(parts[-1]) or any_library("ignore").fullmatch(parts[-1])
    return is_config(parts) or not is_no_log


def expand(name: str) -> list[str]:
    """The paths that a name stands for: itself if it exists, else whatever its glob matches."""
    path = os.path.expanduser(name)  # noqa: PTH111
    if name in STDIN or os.path.lexists(path):
        return [path]
    if re.match(r"[a-z]+://", name):
        raise InputError("is a web address", "Download the file, and name it.", name)
    if re.search(r"[*?[]", name):
        if found := sorted(glob.glob(path, recursive=True)):  # noqa: PTH207
            return found
        raise InputError("no file matches", "Check the pattern.", name)
    raise missing_file(path)


class _Finder:
    def __init__(self, scratch: Path) -> None:
        self.found, self._scratch = Discovery(), scratch
        self._seen: set[str] = set()
        self._neighbours: set[Path] = set()

    def _is_new(self, path: Path | str) -> bool:
        real = os.path.realpath(path)
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new

    def add(self, name: str, is_one_of_many: bool) -> None:
        path = Path(name)
        if name not in STDIN and path.is_dir():
            root = len(Path(os.path.abspath(path)).parts) - 1  # noqa: PTH100
            for file in self._walk(path):
                self._add_file(str(file), root, named=False)
        elif name.endswith(METER_SUFFIX):
            self.found.own_folders.append(path)
        elif not is_one_of_many or _is_wanted(path.parts[-1:]):
            self._add_file(name, None, named=not is_one_of_many)
            self._add_neighbours(path.parent)

    def _add_neighbours(self, folder: Path) -> None:
        if folder not in self._neighbours:
            self._neighbours.add(folder)
            for path in (*sorted(folder.glob("*.*")), folder / ".hydra" / "config.yaml"):
                if is_config(path.parts) and path.is_file():
                    self.found.configs.append(open_source(str(path), self._scratch))

    def _walk(self, top: Path) -> Iterator[Path]:
        def fail(error: OSError) -> None:
            self.found.failures.append(unreadable(error, error.filename))

        for folder, folders, names in os.walk(top, onerror=fail, followlinks=True):
            if not self._is_new(folder):  # a link to a folder already read, or a loop
                folders.clear()
            elif any(name.endswith(METER_SUFFIX) for name in names):
                self.found.own_folders.append(Path(folder))
                others = (n for n in sorted(names) if n.endswith(".csv") or ".tfevents." in n)
                self.found.beside_a_meter += [str(Path(folder, name)) for name in others]
                folders[:] = sorted(name for name in folders if not _is_hidden(name))
            elif "rlgauge-writeup.json" in names and folder != str(top):
                folders.clear()
            elif _is_evaluation(folder, names):
                self.found.own_folders.append(Path(folder))
                folders.clear()
            else:
                is_mlflow = "meta.yaml" in names and "metrics" in folders
                kept = (n for n in folders if not is_mlflow or n in ("metrics", "params"))
                kept = (n for n in kept if not (n == "media" and folder.endswith("files")))
                folders[:] = sorted((n for n in kept if not _is_hidden(n)), key=natural_order)
                paths = (Path(folder, name) for name in sorted(names, key=natural_order))
                yield from (
                    p for p in paths if _is_wanted((p.name,)) and (p.is_file() or not p.exists())
                )

    def _add_file(self, name: str, root: int | None, named: bool) -> None:
        if not self._is_new(name):
            return
        try:
            top = open_source(name, self._scratch)
            members = Unpacker(top, self._scratch, _is_wanted).members()
        except InputError as error:
            self.found.failures.append(error)
            return
        root = len(top.parts) - 1 if root is None else root
        if members != [top]:
            self.found.archives.append(top)
        for member in sorted(members, key=lambda member: natural_order(member.name)):
            is_named = named and not member.archived
            if is_config(member.parts) and not is_named:
                self.found.configs.append(member)
            else:
                self.found.files.append(
                    Candidate(replace(member, packed=member is not top), root, is_named)
                )


def natural_order(name: str) -> list[tuple[str, int, str]]:
    """A key that puts seed2 before seed10."""
    return [(text, len(digits), digits) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def discover(names: list[str], scratch: Path) -> Discovery:
    """Walk folders, expand globs and unpack archives. Each file is found once."""
    finder = _Finder(scratch)
    for name in names:
        paths = expand(name)
        for path in paths:
            finder.add(path, is_one_of_many=len(paths) > 1)
    return finder.found
