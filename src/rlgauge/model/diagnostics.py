"""What rlgauge has to say beside an answer. Code tells them apart by `code`, never by text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from operator import attrgetter

from rlgauge.model.groups import grouped
from rlgauge.model.text import listing


class Severity(IntEnum):
    """How much it matters. The upper two are a result's `warnings`, the others its `notes`."""

    NOTE = 0  # what was done on the way; the terminal keeps it for --verbose
    CHOICE = 1  # a choice made for the user that the number depends on
    WARNING = 2  # what a reviewer would object to
    SERIOUS = 3  # the answer may be wrong, or data was left out


@dataclass(frozen=True)
class Diagnostic:
    """One thing to say.

    Attributes:
        code: Its kind, such as `runs-end-early`. The terminal shows one line for each.
        text: What is so. Keep names out of it, so that those that say the same share a line.
        remedy: What to do, as a sentence. `model.options.option` spells the flags in it.
        subjects: The algorithms, tasks or files that it is about.
        count: Summed over those that say the same, and stated after the text.
    """

    severity: Severity
    code: str
    text: str
    remedy: str = ""
    subjects: tuple[str, ...] = ()
    count: int | None = None

    def about(self, *subjects: str | None) -> "Diagnostic":
        """The same, said of these subjects."""
        return replace(self, subjects=tuple(subject for subject in subjects if subject))

    def __str__(self) -> str:
        text = self.text if self.count is None else f"{self.text}: {self.count:,}"
        if self.subjects:
            text = f"{listing(self.subjects, most=3)}: {text}"
        if self.remedy:
            text = f"{text}{'' if text.endswith(('.', '?')) else '.'} {self.remedy}"
        return text


serious = partial(Diagnostic, Severity.SERIOUS)
warning = partial(Diagnostic, Severity.WARNING)
choice = partial(Diagnostic, Severity.CHOICE)
note = partial(Diagnostic, Severity.NOTE)


def ranked(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Worst first, and each thing once with all of its subjects."""
    joined = []
    same = attrgetter("severity", "code", "text", "remedy")
    for alike in grouped(dict.fromkeys(diagnostics), same).values():
        counts = [item.count for item in alike if item.count is not None]
        subjects = dict.fromkeys(subject for item in alike for subject in item.subjects)
        joined.append(
            replace(alike[0], subjects=tuple(subjects), count=sum(counts) if counts else None)
        )
    return sorted(joined, key=attrgetter("severity"), reverse=True)


def warnings_of(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """A line for each warning."""
    return [str(item) for item in ranked(diagnostics) if item.severity >= Severity.WARNING]


def notes_of(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """A line for each choice and note."""
    return [str(item) for item in ranked(diagnostics) if item.severity < Severity.WARNING]
