"""Documents that are more than one text file: folders, archives and PDFs."""

import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from models.errors import UserError
from producer.inputs.documents import read_document, read_problem
from producer.inputs.references import read_references
from worker.documents import archives

MAIN = "\\documentclass{amsart}\n\\input xy\n\\begin{document}\n%s\n\\end{document}\n"
PROJECT = {
    "paper.tex": MAIN % "\\import{sec/}{intro}\n\\subfile{parts/last}\n\\bibliography{refs}",
    "sec/intro.tex": "% note\nFirst \\cite[p.~3]{erdos}.\n\\subimport{deep/}{more}\n",
    "sec/deep/more.tex": "\\input{leaf}\n",
    "sec/deep/leaf.tex": "\nSecond.\n",
    "parts/last.tex": "\\documentclass[../paper]{subfiles}\n\\begin{document}\nThird.\n\\end{document}\n",
    "figure.tex": "\\documentclass{standalone}\\begin{document}\\end{document}",
    "refs.bib": "@article{erdos,\n title = {On primes}}\n@book{other, title = {Uncited}}\n",
    "__MACOSX/._paper.tex": MAIN,
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(as_bytes(content))
    return path


def tarball(path, files):
    with tarfile.open(path := path.with_suffix(".tar.gz"), "w:gz") as tar:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, Path):
                info.type, info.linkname, content = tarfile.SYMTYPE, str(content), b""
            info.size = len(as_bytes(content))
            tar.addfile(info, io.BytesIO(as_bytes(content)))
    return path


def zipped(path, files):
    with zipfile.ZipFile(path := path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def pdf(*pages):
    """The smallest file that holds these lines. A reader rebuilds the table of offsets that it lacks."""
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for lines in pages:
        drawn = "BT /F 12 Tf 20 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        page = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources {font}"
        objects += [f"<< {page} /Contents {len(objects) + 2} 0 R >>"]
        objects += [f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream"]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()


@pytest.mark.parametrize("pack", [folder, tarball, zipped])
@pytest.mark.parametrize("top", ["", "v2/"])
def test_a_project_reads_alike_however_it_is_packed(tmp_path, pack, top):
    path = pack(tmp_path / "paper", {top + name: content for name, content in PROJECT.items()})
    document = read_document(path, "paper")
    where = dict(zip(document.text.split("\n"), document.origins.lines, strict=True))
    assert where["Second."] == (f"{path}/{top}sec/deep/leaf.tex", 2)
    assert where["Third."] == (f"{path}/{top}parts/last.tex", 3)
    assert where["\\bibliography{refs}"] == (f"{path}/{top}paper.tex", 6)
    assert document.text.count("\\end{document}") == 1 and not document.warnings
    text = "".join(paper.whole for paper in read_references([path]).papers)
    assert "[erdos] title = {On primes}" in text and "Uncited" not in text


def test_the_printed_bibliography_wins(tmp_path):
    bbl = "\\bibitem[E]{erdos} P. Erdos,\n\\newblock Primes.\\end{thebibliography}"
    assert "[erdos] P. Erdos, Primes.\n" in read_problem(folder(tmp_path, PROJECT | {"paper.bbl": bbl})).text


@pytest.mark.parametrize(
    ("extra", "chosen"),
    [
        ({"main.tex": MAIN}, "main.tex"),
        ({"b.bbl": ""}, "b.tex"),
        ({"00README.XXX": "a.tex toplevelfile"}, "a.tex"),
    ],
)
def test_the_main_file_is_never_guessed(tmp_path, extra, chosen):
    with pytest.raises(UserError, match=r"several documents: a\.tex, b\.tex"):
        read_document(folder(tmp_path, {"a.tex": MAIN, "b.tex": MAIN}), "paper")
    assert read_document(folder(tmp_path, extra), "paper").origins.file == str(tmp_path / chosen)


def test_a_missing_input_is_passed_over_only_in_the_preamble(tmp_path):
    (warning,) = read_problem(folder(tmp_path, {"a.tex": "\\input{mine}" + MAIN % "Text"})).warnings
    assert "inputs mine" in warning
    with pytest.raises(UserError, match="inputs mine, which is not in"):
        read_problem(folder(tmp_path, {"a.tex": MAIN % "\\input{mine}"}))


def test_a_declared_encoding_holds_for_every_input(tmp_path):
    files = {"a.tex": "\\usepackage[latin1]{inputenc}" + MAIN % "\\input{b} é", "b.tex": b"Erd\xf6s"}
    assert "Erdös\n é" in read_problem(folder(tmp_path, files)).text
    with pytest.raises(UserError, match="not UTF-8"):
        read_problem(tmp_path / "b.tex")


@pytest.mark.parametrize("pack", [tarball, zipped])
def test_an_archive_stays_within_its_folder_and_limits(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 50_000)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 5)
    for files, cause in [
        ({"../out.tex": MAIN}, "outside its folder"),
        ({str(tmp_path / "out.tex"): MAIN}, "outside its folder"),
        ({"a.tex": MAIN, "zeros": bytes(50_001)}, "more than the limit"),
        (dict.fromkeys("abcdef", ""), "more than the limit"),
        ({"figure.png": ""}, "holds no .tex"),
    ]:
        with pytest.raises(UserError, match=cause):
            read_problem(path := pack(tmp_path / "paper", files))
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UserError, match="cannot be unpacked"):
        read_problem(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_in_an_archive_is_not_followed(tmp_path):
    folder(tmp_path, {"secret.tex": "secret"})
    with pytest.raises(UserError, match="inputs link, which is not in"):
        read_problem(
            tarball(tmp_path / "p", {"a.tex": MAIN % "\\input{link}", "link.tex": tmp_path / "secret.tex"})
        )


def test_a_pdf_comes_with_a_caveat_for_both_readers(tmp_path):
    path = (
        folder(tmp_path, {"p.pdf": pdf(["Every prime is odd,", "or two."], [], ["The end of it all."])})
        / "p.pdf"
    )
    problem = read_problem(path)
    assert "formulas are unreliable" in problem.text and "Every prime is odd,\nor two." in problem.text
    assert "formulas are unreliable" in problem.warnings[0] and problem.warnings[1].endswith(": 2.")
    assert read_document(path, "paper").origins.lines[-1] == (f"{path}#page=3", 1)
    path.write_bytes(pdf([], ["2"]))
    with pytest.raises(UserError, match="probably a scan"):
        read_problem(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_would_unpack_with_no_bound_is_refused(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "p.zip", "w", method) as archive:
        archive.writestr("main.tex", MAIN % "Text.")
    with pytest.raises(UserError, match=r"compression is unusual\. Unpack it yourself"):
        read_document(tmp_path / "p.zip", "paper")


def test_a_document_that_is_left_out_is_named(tmp_path):
    (warning,) = read_problem(folder(tmp_path, {"main.tex": MAIN, "extra.tex": MAIN})).warnings
    assert warning.endswith("beside it: extra.tex.")


@pytest.mark.parametrize("pack", [folder, tarball])
def test_postscript_is_not_taken_for_text(tmp_path, pack):
    source = {"paper.ps": "%!PS-Adobe-2.0\nshowpage\n"}
    for path in (pack(tmp_path / "p", source), folder(tmp_path, source) / "paper.ps"):
        with pytest.raises(UserError, match="is PostScript"):
            read_problem(path)
    assert "Text" in read_problem(pack(tmp_path / "q", {"a.tex": "%!TEX root = a\n" + MAIN % "Text"})).text
