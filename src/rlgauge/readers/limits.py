"""How much a file may ask of the reader. Each limit lies well above real use."""

from rlgauge.model.errors import InputError

UNPACKED_BYTES = 32 * 2**30
UNPACKED_RATIO = 200  # logs shrink by 3 to 50 times
UNPACKED_FREE_BYTES = 128 * 2**20  # below this, the ratio is not held against a file
ARCHIVE_MEMBERS = 200_000
ARCHIVE_DEPTH = 4
DATA_DEPTH = 64
COLUMNS = 20_000
CELLS = 100_000_000
WORKBOOK_CELLS = 10_000_000
TEXT_BYTES = 2**30
PARSED_BYTES = 2**28  # JSON, a workbook or a pickle, which take ten times their size


def unpacked_allowance(packed_bytes: int) -> int:
    """The most bytes that a file of this size may unpack to."""
    return min(UNPACKED_BYTES, max(UNPACKED_FREE_BYTES, UNPACKED_RATIO * packed_bytes))


def too_large(allowance: int, where: str) -> InputError:
    """The refusal of a file that unpacks to more than its allowance."""
    cause = f"unpacks to more than {allowance // 2**20:,} MB, the limit for a file of its size"
    return InputError(cause, "If you trust it, unpack it yourself and name the result.", where)


def check_shape(rows: int, columns: int, where: str) -> None:
    """Refuse a table that is too wide or too large to hold."""
    if columns > COLUMNS:
        cause = f"has more than {COLUMNS:,} columns, which is the limit"
        raise InputError(cause, "Save it as a long table, one row per point.", where)
    if rows * columns > CELLS:
        cause = f"has more than {CELLS:,} cells, which is the limit"
        raise InputError(cause, "Keep only the columns that you need.", where)


def too_many_members(where: str) -> InputError:
    """The refusal of an archive with more than `ARCHIVE_MEMBERS`."""
    cause = f"has more than {ARCHIVE_MEMBERS:,} members, which is the limit"
    return InputError(cause, "Pack only the logs.", where)


def too_deep(where: str) -> InputError:
    """The refusal of data nested beyond `DATA_DEPTH`."""
    cause = f"is nested more than {DATA_DEPTH} levels deep, which is the limit"
    return InputError(cause, "Save the curves as a flat table.", where)
