"""Warnings and notes, each said once however many algorithms or files it concerns."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from rlgauge.model.groups import grouped
from rlgauge.model.text import listing

Attribution = Callable[[str, Sequence[str]], str]
"""Words a text together with its subjects, of which there is at least one."""


@dataclass(frozen=True)
class Remark:
    """One thing to say.

    Attributes:
        case: What stands for `{}` in the text. The cases of one text share a line.
        subject: The algorithm or file that it is about.
        count: Summed over the remarks that say the same, and stated after the text.
    """

    text: str
    case: str | None = None
    subject: str | None = None
    count: int | None = None


def _subjects_first(text: str, subjects: Sequence[str]) -> str:
    return f"{listing(subjects, most=3)}: {text}"


class Remarks:
    """Collects remarks, and gives a line for each text, in the order first given."""

    def __init__(self) -> None:
        self.attribution: Attribution = _subjects_first
        self._warnings: list[Remark] = []
        self._notes: list[Remark] = []

    def warn(self, subject: str | None, text: str | Remark, count: int | None = None) -> None:
        """Add what a reviewer would object to."""
        self._warnings.append(_remark(subject, text, count))

    def note(self, subject: str | None, text: str | Remark, count: int | None = None) -> None:
        """Add what was chosen or done on the way."""
        self._notes.append(_remark(subject, text, count))

    def forget(self, subjects: Container[str | None]) -> None:
        """Take back what was said of these subjects."""
        for remarks in (self._warnings, self._notes):
            remarks[:] = [remark for remark in remarks if remark.subject not in subjects]

    @property
    def warnings(self) -> list[str]:
        """A line for each warning."""
        return list(map(self._line, grouped(self._warnings, attrgetter("text")).values()))

    @property
    def notes(self) -> list[str]:
        """A line for each note."""
        return list(map(self._line, grouped(self._notes, attrgetter("text")).values()))

    def _line(self, alike: list[Remark]) -> str:
        text, cases = alike[0].text, grouped(alike, attrgetter("case"))
        if len(cases) > 1:
            each = (self._attributed(case or "", remarks) for case, remarks in cases.items())
            return text.replace("{}", ", ".join(each), 1)
        case = alike[0].case
        return self._attributed(text if case is None else text.replace("{}", case, 1), alike)

    def _attributed(self, text: str, remarks: list[Remark]) -> str:
        if counts := [remark.count for remark in remarks if remark.count is not None]:
            text = f"{text}: {sum(counts):,}"
        subjects = list(dict.fromkeys(remark.subject for remark in remarks if remark.subject))
        return self.attribution(text, subjects) if subjects else text


def _remark(subject: str | None, text: str | Remark, count: int | None) -> Remark:
    if isinstance(text, str):
        return Remark(text, None, subject, count)
    return replace(text, subject=subject, count=count)
