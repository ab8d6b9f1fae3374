"""Papers in the forms that arXiv serves, from a local server."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from models.errors import UserError
from producer.inputs.documents import read_document, read_problem
from producer.inputs.paper.outline import outline_of
from producer.inputs.references import read_references
from tests.test_projects import MAIN, PROJECT, folder, pdf, tarball, zipped
from worker.documents.documents import Format

PAPER, SOURCE, PDF = Path("arXiv:2401.00001"), "/src/2401.00001", "/pdf/2401.00001"
PRINTED = pdf(["The whole paper, as printed."])
POSTSCRIPT = b"%!PS-Adobe-2.0\n(Text) show\n"
TWO = {
    "main.tex": MAIN % "\\begin{lemma}\\label{a} First. \\end{lemma}\\begin{proof} Plain. \\end{proof}",
    "extra.tex": "\\documentclass{article}\\newtheorem{satz}{Theorem}\n\\begin{document}\n"
    "\\begin{lemma}\\label{a} Second. \\end{lemma}\\begin{proof} Plain. \\end{proof}\n"
    "\\input{last}\n\\end{document}\n",
    "last.tex": "\\begin{satz}\\label{b} Third. \\end{satz}\\begin{proof} By \\ref{a}. \\end{proof}",
    "old.tex": MAIN % "Stale.",
}


def readme(*sources):
    entries = [dict(zip(("filename", "usage"), source.split(), strict=False)) for source in sources]
    return {"00README.json": json.dumps({"sources": entries})}


@pytest.fixture
def arxiv(tmp_path, monkeypatch):
    """Serves `pages`, each of them bytes, a status, or the files of an archive."""
    site = SimpleNamespace(pages={}, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            page = site.pages.get(self.path, 404)
            if isinstance(page, dict):
                page = tarball(tmp_path / "served", page).read_bytes()
            self.send_response(page if isinstance(page, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(page, int) else page)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PROOFMILL_ARXIV_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        yield site
        server.shutdown()


def test_a_source_is_downloaded_once(arxiv):
    arxiv.pages = {
        "/src/2401.00001v2": PROJECT,
        "/src/math/0211159": gzip.compress((MAIN % "Alone.").encode()),
        "/src/2401.00003": pdf(["There is no source."]),
    }
    for _ in range(2):
        assert "Second." in read_problem(Path("arXiv:2401.00001v2")).text
        assert "Alone." in read_references([Path("arxiv:math/0211159")]).papers[0].whole
        assert "There is no source." in read_problem(Path("arXiv:2401.00003")).text
    assert len(arxiv.asked) == 3
    with pytest.raises(UserError, match="no arXiv id"):
        read_problem(Path("arXiv:../x"))


@pytest.mark.parametrize(
    "declaration",
    [
        readme("main.tex toplevel", "figure.png append", "extra.tex toplevel", "old.tex ignore"),
        readme("main.tex", "main.dvi", "last.tex", "extra.tex"),
        {"00README.XXX": "\ufeffmain.tex toplevelfile\r\nnostamp\r\n./extra.tex toplevelfile\r\n"},
        {"00README.yaml": "sources:\n  - filename: main.tex\n  - {usage: toplevel, filename: extra.tex}\n"},
    ],
    ids=["json", "no usage", "lines", "yaml"],
)
def test_all_top_level_files_are_the_paper(arxiv, tmp_path, declaration):
    arxiv.pages[SOURCE] = files = TWO | declaration
    nested = {f"v2/{name}": content for name, content in files.items()}
    for path in (PAPER, folder(tmp_path / "p", files), zipped(tmp_path / "p", nested)):
        document = read_document(path, "paper")
        outline = outline_of(document)
        _, second, third = outline.statements
        places = [document.origins.places(each.statement[0])[0] for each in outline.statements]
        starts = [(Path(place.file).name, place.first) for place in places]
        assert starts == [("main.tex", 4), ("extra.tex", 3), ("last.tex", 1)]
        reference = third.proofs[0][0], second.statement[0][0]
        assert outline.references == (reference,), "a label means the one in its own file"
        assert "Stale" not in document.text and not document.warnings
        assert "Third." in read_problem(path, "b").text


def test_with_no_declaration_arxiv_has_joined_all_that_compile(arxiv):
    arxiv.pages[SOURCE] = TWO | {"old.tex": "%auto-ignore\n" + TWO["old.tex"]}
    text = read_problem(PAPER).text
    assert text.index("Second.") < text.index("Third.") < text.index("First.") and "Stale" not in text


@pytest.mark.parametrize(
    "source",
    [
        403,
        POSTSCRIPT,
        gzip.compress(POSTSCRIPT),
        {"paper.ps": POSTSCRIPT, "notes.txt": "Notes.", "figure.pdf": pdf(["Only a figure's caption."])},
        TWO | readme("main.tex", "more.pdf append") | {"more.pdf": PRINTED},
        {"main.tex": MAIN % "\\includepdf[pages=-]{all.pdf}", "all.pdf": PRINTED},
        {"main.tex": MAIN % "\\input{absent}"},
        TWO | readme("main.tex", "absent.tex"),
        TWO | {"00README.json": '{"sources": 5}'},
    ],
    ids=range(9),
)
def test_the_pdf_stands_in_for_a_source_that_is_not_the_whole_paper(arxiv, source):
    arxiv.pages = {SOURCE: source, PDF: PRINTED}
    for _ in range(2):
        document = read_document(PAPER, "paper")
        assert (document.format, document.text) == (Format.PDF, "The whole paper, as printed.")
    assert arxiv.asked == [SOURCE, PDF]


@pytest.mark.parametrize(
    ("source", "printed", "cause"),
    [
        (404, 404, "HTTP 404.* withdrawn, or the id is wrong"),
        (403, 403, "HTTP 403.* private"),
        (403, 503, r"the PDF of .*HTTP 503.*Try again"),
        (403, b"<html>Please wait</html>", "other than a PDF"),
        (503, PRINTED, "HTTP 503.*Try again"),
        (b"<html>Please wait</html>", PRINTED, "other than a paper's source"),
        (gzip.compress(b"%auto-ignore\nGone."), 404, "withdrawn"),
        (gzip.compress(POSTSCRIPT), 404, "is PostScript.*HTTP 404"),
    ],
    ids=range(8),
)
def test_a_paper_that_cannot_be_had_gives_its_cause_and_is_asked_for_again(arxiv, source, printed, cause):
    arxiv.pages = {SOURCE: source, PDF: printed}
    with pytest.raises(UserError, match=cause):
        read_problem(PAPER)
    arxiv.pages = {SOURCE: PRINTED, PDF: PRINTED}
    assert "as printed" in read_problem(PAPER).text


def test_a_local_paper_that_is_partly_pdf_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"more\.pdf is not TeX"):
        read_problem(folder(tmp_path, TWO | readme("main.tex", "more.pdf append") | {"more.pdf": PRINTED}))
