"""Polars parses the middle of a large table, and must give what the line-by-line parser gives."""

import gzip
import io
import random
import tarfile
import zipfile

import pytest
from sample_logs import put

from rlgauge import RlgaugeError, read
from rlgauge.readers import delimited, limits

HEADER = "algorithm,seed,frames,score,note"
ROWS = [f"a{i // 300},{i // 100 % 3},{i % 100 * 10},{i * 0.25},n" for i in range(600)]
ODD_LINES = [
    *("", ",,,,", " , ,,,", "# a comment", "#,,,,", HEADER, "a1,0,5", "a1,0,5,1,n,more"),
    *("a1,0,5,,n", "a1,0,5,nan,", "a1,0,5,NA,n", "a1,0,5.5,1,n", "a1,0,5k,1,n", "a1,0,5,x,n"),
    *(
        " a1 , 0 , 5 , 1 ,n",
        'a1,0,"5,000",1,"p,q"',
        'a1,0,5,1,"p\nq"',
        'a1,0,5,1,"p',
    ),
    *("a1,,5,1,n", "a1,0,5,1,n\ra1,0,6,1,n", "é,0,5,−1,n", "a1,0,5,1e400,n", "a1,0,5,1,n,"),
]


def outcome(path):
    try:
        curves = read(path)
    except RlgaugeError as error:
        return str(error)
    return [(c.algorithm, c.run, c.x.tolist(), c.score.tolist()) for c in curves], curves.warnings


@pytest.mark.parametrize("odd", ODD_LINES)
def test_both_parsers_agree(tmp_path, monkeypatch, odd):
    rng = random.Random(odd)
    for delimiter, end, last in (
        (",", "\n", "\n"),
        (",", "\r\n", ""),
        ("\t", "\n", "\n"),
        (";", "\n", "\n"),
    ):
        rows = list(ROWS)
        rows.insert(rng.randrange(300, 400), odd)
        text = end.join([HEADER, *rows]).replace(",", delimiter) + last
        path = put(tmp_path / "a.csv", text)
        monkeypatch.setattr(delimited, "_BULK_BYTES", 10**9)
        slow = outcome(path)
        monkeypatch.setattr(delimited, "_BULK_BYTES", 1)
        assert outcome(path) == slow, (delimiter, end)


def test_a_plain_table_is_parsed_as_numbers(monkeypatch):
    monkeypatch.setattr(delimited, "_BULK_BYTES", 1)
    table = delimited.parse_delimited("\n".join([HEADER, *ROWS, ""]), "a.csv")
    assert [str(table.cells[name].dtype) for name in ("frames", "score")] == ["Int64", "Float64"]
    assert table.row_numbers.tolist() == list(range(2, 602))


def test_too_many_cells_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BULK_BYTES", 1)
    monkeypatch.setattr(delimited.bulk, "parse_lines", None)
    monkeypatch.setattr(limits, "CELLS", 2999)
    with pytest.raises(RlgaugeError, match="more than 2,999 cells"):
        read(put(tmp_path / "a.csv", "\n".join([HEADER, *ROWS, ""])))


def test_too_many_members_are_refused_before_they_are_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 20)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 10)
    monkeypatch.setattr("rlgauge.readers.unpack._MANY_MEMBERS", 0)
    monkeypatch.setattr("rlgauge.readers.unpack.Unpacker._member", None)
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(tmp_path / "a.zip", "w") as one,
        tarfile.open(fileobj=buffer, mode="w") as other,
    ):
        for number in range(21):
            one.writestr(f"{number}.csv", "")
            other.addfile(tarfile.TarInfo(f"{number}.csv"))
    for path in (tmp_path / "a.zip", put(tmp_path / "a.tgz", gzip.compress(buffer.getvalue()))):
        with pytest.raises(RlgaugeError, match="more than 20 members"):
            read(path)
