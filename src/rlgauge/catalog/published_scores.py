"""Published per-game Atari scores, keyed by the paper that printed them.

Each file in `scores/` is one paper. A game's value is `score`, `[score, sd]` or
`[score, sd, count]`; the count is otherwise the protocol's number of episodes.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.catalog.entry import result_key
from rlgauge.model.curves import Curve, Curves, Origin, Spread
from rlgauge.model.diagnostics import note
from rlgauge.model.errors import InputError, UnknownNameError, VersionError
from rlgauge.model.protocol import Protocol
from rlgauge.model.scores import PUBLISHED, label_of, split_label
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.protocols.presets import get_protocol
from rlgauge.suites.references import choose_reference

FORMAT_VERSION = 1
_FOLDER = Path(__file__).parent / "scores"

# What else people call each algorithm. A name may stand for several variants.
_ALIASES = {
    "A3C FF": ("A3C",),
    "Ape-X": ("Ape-X DQN",),
    "C51": ("Distributional DQN", "Categorical DQN", "Distrib. DQN"),
    "DDQN": ("Double DQN",),
    "DDQN (tuned)": ("DDQN", "Double DQN", "Double DQN (tuned)", "Tuned DDQN"),
    "DDQN+PopArt": ("Pop-Art",),
    "DQN": ("Nature DQN",),
    "Dueling DDQN": ("Dueling", "Duel", "Dueling DQN", "Duel. DDQN"),
    "Gorila DQN": ("Gorila",),
    "IMPALA (deep)": ("IMPALA",),
    "LASER Shared (200M)": ("LASER",),
    "NoisyNet DQN": ("Noisy DQN", "NoisyNet"),
    "NoisyNet Dueling DDQN": ("NoisyNet Dueling", "Noisy Dueling DDQN"),
    "Prioritized DDQN (prop, tuned)": ("Prioritized DDQN", "Prioritized", "Prior. DDQN", "PER"),
    "Prioritized DDQN (rank, tuned)": ("Prioritized DDQN", "Prioritized", "Prior. DDQN", "PER"),
    "Prioritized Dueling DDQN": ("PDD DQN", "PDD", "Prior. Duel.", "Prioritized Dueling"),
    "QR-DQN-1": ("QR-DQN",),
}


@dataclass(frozen=True, eq=False)
class PublishedScores:
    """One column of a paper's table.

    Attributes:
        papers: The paper's short name, then its other names.
        introduced: This paper introduced the algorithm; otherwise it is a baseline there.
    """

    algorithm: str
    papers: tuple[str, ...]
    introduced: bool
    note: str
    scores: Mapping[str, float]
    spreads: Mapping[str, Spread]
    protocol: Protocol
    frames: float | None
    citation: str

    @property
    def label(self) -> str:
        """Its name in results, such as `DQN@Nature`."""
        return label_of(self.algorithm, self.papers[0], self.protocol.starts)

    def curves(self) -> Curves:
        """One point for each game, with a note of where they come from."""
        curves = [
            Curve(
                algorithm=self.label,
                task=game,
                run="published",
                x=np.array([self.frames or 0]),
                score=np.array([score]),
                unit=Unit.FRAMES if self.frames else Unit.NONE,
                protocol=self.protocol,
                origin=Origin(path=self.citation, format=PUBLISHED),
                spread=self.spreads.get(game),
            )
            for game, score in self.scores.items()
        ]
        text = f"from {self.citation}. {self.note}".strip()
        return Curves(curves, (note("published-source", text).about(self.label),))

    def is_called(self, algorithm: str) -> bool:
        """Whether this is one of the algorithm's names, whatever the case and punctuation."""
        names = (self.algorithm, *_ALIASES.get(self.algorithm, ()))
        return result_key(algorithm) in map(result_key, names)

    def is_in(self, paper: str) -> bool:
        """Whether this is one of the paper's names."""
        return result_key(paper) in map(result_key, self.papers)


def read_paper(path: Path) -> list[PublishedScores]:
    """The columns of one paper's file."""
    paper = tomllib.loads(path.read_text(encoding="utf-8"))
    if paper["version"] > FORMAT_VERSION:
        raise VersionError(paper["version"], FORMAT_VERSION, path)
    return [_column(paper, result) for result in paper["result"]]


def _column(paper: Mapping[str, Any], result: Mapping[str, Any]) -> PublishedScores:
    protocol = get_protocol(result["protocol"]) if "protocol" in result else Protocol()
    over = result.get("sd_over")
    scores, spreads = {}, {}
    for game, value in result["scores"].items():
        score, *spread = value if isinstance(value, list) else [value]
        scores[game] = float(score)
        if spread:
            count = spread[1] if spread[1:] else protocol.episodes if over == "episodes" else None
            spreads[game] = Spread(float(spread[0]), count, over)
    arxiv = f", arXiv {paper['arxiv']}" if "arxiv" in paper else ""
    return PublishedScores(
        algorithm=result["algorithm"],
        papers=(paper["paper"], *paper.get("aliases", ())),
        introduced=result.get("introduced", False),
        note=result.get("note", ""),
        scores=scores,
        spreads=spreads,
        protocol=protocol,
        frames=result.get("frames"),
        citation=f"{paper['citation']}{arxiv}; {result['source']}",
    )


@cache
def published_scores() -> tuple[PublishedScores, ...]:
    """Every column of every paper."""
    return tuple(column for path in sorted(_FOLDER.glob("*.toml")) for column in read_paper(path))


def find_published(label: str, like: Protocol | None = None) -> list[PublishedScores]:
    """The column that `ALGORITHM[@PAPER][:human]` names, or all those of `@PAPER`.

    Of several it takes the one measured most `like` the scores that it will stand beside, then
    the one in the algorithm's own paper.
    """
    algorithm, paper, starts = split_label(label)
    found = list(published_scores())
    if paper:
        found = [column for column in found if column.is_in(paper)]
        if not found:
            raise UnknownNameError("paper", paper, (c.papers[0] for c in published_scores()))
    if algorithm or not paper:
        names = [column.algorithm for column in found]
        found = [column for column in found if column.is_called(algorithm)]
        if not found:
            aliases = [alias for name in names for alias in _ALIASES.get(name, ())]
            raise UnknownNameError("published per-game result", algorithm, names + aliases)
    human = (starts or (like and like.starts)) == "human"
    alike = [column for column in found if (column.protocol.starts == "human") == human]
    if starts and not alike:
        raise InputError(
            f"the record has no scores for {label}",
            f"It has {listing(column.label for column in found)}.",
        )
    if not algorithm:
        return alike or found
    table = like and choose_reference(None, like)

    def preference(column: PublishedScores) -> tuple[bool, bool, bool, int]:
        return (
            choose_reference(None, column.protocol) is table,
            column.introduced,
            result_key(column.algorithm) == result_key(algorithm),
            len(column.scores),
        )

    return [max(alike or found, key=preference)]
