"""A results section, apart from the medium: paragraphs that refer to figures, tables and papers."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from rlgauge.model.version import VERSION
from rlgauge.views.document import Document, Plot, Table


@dataclass(frozen=True)
class Ref:
    """`Figure 1` or `Table 2`, by the name of its file."""

    name: str


@dataclass(frozen=True)
class Cite:
    """Papers, by their keys in `references`."""

    keys: Sequence[str]


Sentence = str | tuple[str | Ref | Cite, ...]


@dataclass(frozen=True)
class Paragraph:
    """Sentences under a run-in heading, and the figures and tables that they introduce, by name."""

    heading: str
    sentences: Sequence[Sentence]
    floats: Mapping[str, Plot | Table]


@dataclass(frozen=True)
class Section:
    """The whole write-up.

    Attributes:
        label: Begins every LaTeX label, so that two sections can stand in one paper.
        claims: Its findings, each a sentence that can stand alone.
    """

    title: str
    label: str
    claims: Sequence[str]
    paragraphs: Sequence[Paragraph]

    @property
    def floats(self) -> dict[str, Plot | Table]:
        """All figures and tables, in order."""
        return {name: item for part in self.paragraphs for name, item in part.floats.items()}

    @property
    def cited(self) -> list[str]:
        """The keys of the papers that it cites."""
        pieces = (p for part in self.paragraphs for s in part.sentences for p in pieces_of(s))
        return list(dict.fromkeys(key for p in pieces if isinstance(p, Cite) for key in p.keys))

    def number(self, name: str) -> str:
        """`Figure 2`, as a page numbers it."""
        floats = self.floats
        alike = [other for other, item in floats.items() if type(item) is type(floats[name])]
        return f"{'Figure' if isinstance(floats[name], Plot) else 'Table'} {alike.index(name) + 1}"

    def plain(self, sentence: Sentence) -> str:
        """A sentence as text."""
        return "".join(
            piece
            if isinstance(piece, str)
            else self.number(piece.name)
            if isinstance(piece, Ref)
            else f" ({'; '.join(references()[key]['short'] for key in piece.keys)})"
            for piece in pieces_of(sentence)
        )

    def as_document(self) -> Document:
        """The claims and the first table for a terminal; the rest can be saved by name."""
        items = self.floats.values()
        tables = [item for item in items if isinstance(item, Table)]
        tables[1:] = [replace(table, detail=True) for table in tables[1:]]
        plots = [item for item in items if isinstance(item, Plot)]
        return Document(self.title, self.claims, tables, plots)


def pieces_of(sentence: Sentence) -> Iterator[str | Ref | Cite]:
    """Its text and references, in order."""
    return iter((sentence,) if isinstance(sentence, str) else sentence)


@cache
def references() -> dict[str, dict[str, Any]]:
    """What may be cited, by key."""
    papers = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))
    own = {
        "kind": "misc",
        "short": f"rlgauge {VERSION}",
        "title": "{rlgauge}: Sample Efficiency in Reinforcement Learning, Measured",
        "author": "{The rlgauge authors}",
        "note": f"Version {VERSION}",
        "year": 2026,
    }
    return {**papers, "rlgauge": own}


def suite_citation(name: str) -> tuple[Cite, ...]:
    """The papers that describe a bundled suite; nothing for any other."""
    papers = references().items()
    keys = [key for key, paper in papers if name.startswith(tuple(paper.get("suites", ())))]
    return (Cite(keys),) if keys else ()
