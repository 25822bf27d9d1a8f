"""Collect what reading has to say: each thing once, with its files named in few words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable
from dataclasses import replace
from pathlib import PurePath

from rlgauge.model.diagnostics import Diagnostic, Severity
from rlgauge.readers.run_paths import is_plain_folder


class Remarks:
    """Diagnostics, and the files that each is about."""

    def __init__(self) -> None:
        self._said: dict[Diagnostic, Counter[str]] = defaultdict(Counter)

    def add(self, where: str | None, *diagnostics: Diagnostic) -> None:
        """Say these of a file, or of no file in particular."""
        for item in diagnostics:
            kind = item if item.count is None else replace(item, count=0)
            self._said[kind][where or ""] += item.count or 0

    def forget(self, files: Container[str]) -> None:
        """Take back what was said of these files."""
        for counts in self._said.values():
            for name in [name for name in counts if name in files]:
                del counts[name]

    def finished(self, files: Iterable[str], taken: Collection[str]) -> tuple[Diagnostic, ...]:
        """Worst first. A note that holds for every log `taken` names none."""
        short, finished = _ShortPaths({*files, *taken}), []
        for kind, counts in self._said.items():
            is_general = kind.severity < Severity.WARNING and counts.keys() == taken
            named = kind.about(*(() if is_general else map(short.name, counts)))
            if counts:
                finished.append(replace(named, count=counts.total() or None))
        return tuple(sorted(finished, key=lambda item: -item.severity))


def _says_little(folder: str) -> bool:
    return folder.isdigit() or is_plain_folder(folder)


class _ShortPaths:
    """Names a file with as many of its folders as tell it from the others, and at least one."""

    def __init__(self, files: Iterable[str]) -> None:
        self._folders = {name: PurePath(name).parts[:-1] for name in files}
        self._ends = Counter(
            folder[start:] for folder in set(self._folders.values()) for start in range(len(folder))
        )

    def name(self, place: str) -> str:
        name = place
        while name and name not in self._folders:  # a place may go on, as in `a.csv, line 3`
            name = name.rpartition(", ")[0]
        if not name or not (folder := self._folders[name]) or "://" in name:
            return place
        ends = (folder[-depth:] for depth in range(1, len(folder)))
        end = next(
            (end for end in ends if self._ends[end] == 1 and not _says_little(end[0])), folder
        )
        file = "" if ".tfevents." in name else PurePath(name).name  # the first stands for all
        return str(PurePath(*end, file)) + place.removeprefix(name)
