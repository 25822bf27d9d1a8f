"""The bundled tables of reference scores."""

from rlgauge.model.errors import UnknownNameError
from rlgauge.model.protocol import Protocol
from rlgauge.suites.atari import ATARI
from rlgauge.suites.benchmark import Reference as Reference
from rlgauge.suites.benchmark_file import BENCHMARKS

DEFAULT_REFERENCE = ATARI.reference.name
"""What a "human-normalised" score is taken to mean where its source names no table."""
UNSTATED_REFERENCE = "unstated"  # a score in percent whose source does not name its table
WORLD_RECORDS = "world-records"

_TABLES = {t.name: t for suite in reversed(BENCHMARKS.values()) for t in suite.references}


def reference_tables() -> dict[str, Reference]:
    """Every bundled table, by name."""
    return {t.name: _TABLES[t.name] for suite in BENCHMARKS.values() for t in suite.references}


def choose_reference(name: str | None, protocol: Protocol | None = None) -> Reference:
    """The named table; else the human scores that were measured under `protocol`."""
    if name is None:
        return ATARI.reference_for(protocol)
    if name.lower() not in _TABLES:
        raise UnknownNameError("reference table", name, reference_tables())
    return _TABLES[name.lower()]


def top_name(table: str | None) -> str:
    """What 100% stands for in the named table."""
    return _TABLES[table].top if table in _TABLES else "human"
