import pytest

from rlgauge.model.errors import InputError
from rlgauge.model.toml_file import read_toml

TEXT = 'name = "é"\n\n[tasks.a]\nlow = 0\nhigh = [\n 1,\n]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    path = tmp_path / "a.toml"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    file = read_toml(path)
    assert file.table == {"name": "é", "tasks": {"a": {"low": 0, "high": [1]}}}
    assert file.place("tasks", "a", "high") == f"{path}, line 5"
    assert file.place("tasks", "a", "absent") == f"{path}, line 3"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a = " + b"[" * 5000 + b"]" * 5000, "nested more than 32"),
        (b"a = " + b"{b = " * 5000 + b"1" + b"}" * 5000, "nested more than 32"),
        (b"a = " + b"[" * 40 + b"]" * 40, "nested more than 32"),
        (b"a." * 500_000 + b"b = 1", "nested more than 32"),
        (b"[" + b'"a".' * 500_000 + b"b]", "nested more than 32"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
        (b"a = 1\nb = text", "line 2: this is not valid TOML"),
        (b"a = 1\nb = '\xe9'", "line 2: this is not UTF-8"),
        (b"#" * 4_000_001, "4 MB at most"),
    ],
    ids=range(9),
)
def test_each_failure_is_one_message(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_toml(tmp_path / "a.toml")


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_toml(tmp_path / "a.toml")
    with pytest.raises(InputError, match="Name a TOML file"):
        read_toml(tmp_path)
