"""The table in an xlsx workbook."""

import io
import re
import zipfile

import numpy as np
import polars as pl

from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.readers import limits
from rlgauge.readers.dataframes import POLARS_ERRORS
from rlgauge.readers.delimited import table_from_rows
from rlgauge.readers.table import Table
from rlgauge.readers.unpack import (
    ARCHIVE_ERRORS,
)

_FREE_CELLS = 1_000_000


def workbook_table(data: bytes, where: str, sheet: str | None) -> Table:
    """The table on the sheet named, or on the only sheet that has one."""
    import fastexcel

    try:
        _check_extent(data, where)
        book = fastexcel.read_excel(_with_errors_as_text(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise UnknownNameError("sheet", sheet, book.sheet_names, where)
        frames = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except InputError:
        raise
    except (fastexcel.FastExcelError, *ARCHIVE_ERRORS, *POLARS_ERRORS) as error:
        cause = f"is not a whole workbook ({str(error).partition(chr(10))[0]})"
        raise InputError(cause, "Save it again.", where) from error
    filled = {name: frame for name, frame in frames.items() if frame.width > 1 and len(frame) > 1}
    if len(filled) > 1:
        cause = f"has tables on several sheets: {listing(filled)}"
        raise InputError(cause, f"Choose one, as in {option('sheet', next(iter(filled)))}.", where)
    frame = next(iter((filled or frames).values()), pl.DataFrame())
    rows = ((n, [cell or "" for cell in row]) for n, row in enumerate(frame.iter_rows(), 1))
    return table_from_rows(((n, row) for n, row in rows if "".join(row).strip()), where)


def _with_errors_as_text(data: bytes) -> bytes:
    """The library gives a cell such as #DIV/0! as empty, which would hide it."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(copy, "w") as mended:
        for name in dict.fromkeys(book.namelist()):
            mended.writestr(
                name, re.sub(rb"""(<c [^>]*t=["'])e(?=["'])""", rb"\1str", book.read(name))
            )
    return copy.getvalue()


def _check_extent(data: bytes, where: str) -> None:
    """A sheet is held as a full rectangle, so one far cell in a tiny file can fill the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        for name in book.namelist():
            cells = re.findall(rb"""\sr=["']([A-Za-z]{1,4})(\d{1,12})["']""", book.read(name))
            columns = max((int(column, 36) for column, _ in cells), default=10)
            letters = np.base_repr(columns, 36)
            width = sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(letters)))
            height = max((int(row) for _, row in cells), default=0)
            if width * height > min(limits.WORKBOOK_CELLS, max(_FREE_CELLS, 20 * len(cells))):
                size = f"{width * height:,} cells of which {len(cells):,} are filled"
                cause = f"reaches to {letters}{height}: {size}, which is past the limit"
                raise InputError(cause, "Delete any stray cell there, or save it as CSV.", where)
