"""Files that need more memory than there is. They are read, or refused in words."""

import gzip
import zlib

import pytest

from models.errors import UserError
from producer.inputs.documents import read_problem
from tests.test_projects import MAIN, pdf, tarball, zipped
from worker.documents import subprocess_reader

SUBMIT = ("--model", "simulator", "--dry-run")


def drawing(path, strokes):
    packed = zlib.compress(b"0 0 m 9 9 l S\n" * strokes, 1)
    stream = b"9 0 obj\n<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream\nendobj\n"
    page = pdf(["A page with a drawing."]).replace(b"/Contents 4 0 R", b"/Contents [4 0 R 9 0 R]")
    path.write_bytes(page.replace(b"trailer", stream % (len(packed), packed) + b"trailer"))
    return path


def test_a_pdf_with_too_many_strokes_is_refused(cli, tmp_path):
    result = cli.start("submit", drawing(tmp_path / "p.pdf", 3_000_000), *SUBMIT, ulimit="-v 300000").wait()
    assert result.code == 1 and result.err.count("\n") == 1
    assert "page 1 cannot be read within 307 MB" in result.err


def test_a_reader_that_takes_too_long_is_ended_and_the_next_file_is_read(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(subprocess_reader, "MAX_SECONDS", 0.3)
        patch.setattr(subprocess_reader, "_idle", [])
        with pytest.raises(UserError, match=r"0\.3 s"):
            read_problem(drawing(tmp_path / "p.pdf", 2_000_000))
    assert "A page with a drawing." in read_problem(drawing(tmp_path / "p.pdf", 100)).text


@pytest.mark.parametrize("pack", [tarball, zipped])
def test_the_figures_in_an_archive_take_no_memory(cli, tmp_path, pack):
    path = pack(tmp_path / "p", {"figure.eps": bytes(199_000_000), "main.tex": MAIN % "Is 7 prime?"})
    result = cli.start("submit", path, *SUBMIT, ulimit="-v 300000").wait()
    assert result.code == 0 and "Is 7 prime?" in result.out


def test_a_table_that_fills_the_memory_is_refused(cli, tmp_path):
    (tmp_path / "rows.json.gz").write_bytes(gzip.compress(b"[" + b'{"a":[]},' * 5_000_000 + b"{}]", 1))
    result = cli.start("submit", "rows.json.gz", *SUBMIT, ulimit="-v 300000").wait()
    assert result.code == 1 and result.err.count("\n") == 1 and "memory" in result.err
