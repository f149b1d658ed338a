import gzip

import pytest

from stackd.errors import UserError
from stackd.lab import lines


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_files_as_people_save_them(tmp_path, pack):
    path = tmp_path / "rows"
    path.write_bytes(pack('\ufeff{"a": "é\u2028"}\r\n\r\n  \n{"a": 2}'.encode()))
    assert list(lines.read(path)) == [(1, {"a": "é\u2028"}), (4, {"a": 2})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"a": ', "not JSON"),
        (b"[1]", "one JSON object"),
        (b'{"a": "\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * (lines.MAX_LINE_BYTES + 1), "longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b"{}\n" + line)
    with pytest.raises(UserError, match=f"rows.jsonl, line 2: .*{cause}"):
        list(lines.read(path))


def test_a_cut_archive_and_a_missing_file(tmp_path):
    path = tmp_path / "rows.gz"
    with pytest.raises(UserError, match="No such file"):
        list(lines.read(path))
    path.write_bytes(gzip.compress(b"{}\n" * 100)[:-9])
    with pytest.raises(UserError, match="damaged or cut short"):
        list(lines.read(path))
