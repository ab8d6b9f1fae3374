"""The client never takes a path for the text that it was meant to hold."""

from pathlib import Path

import pytest

import proofmill
from proofmill.inputs import text_file
from proofmill.paths import has_path_form

PATHS = [
    *("problme.md", "my paper.TEX", "papers/draft", "My Papers/draft 2", "My Papers/draft 2.", "draft 2"),
    *("problem.md ", " problem.md", "problem.md\n", "problem.md\r\n", "problem.md\u00a0", "problem.md\u200b"),
    *('"problem.md"', "'My Papers/draft'", "problem.md.", "paper.tex:12", "paper.pdf#page=2", "set/*.md"),
    *(
        "My Papers",
        "My Papers/",
        "Copy of draft 2",
        "draft (2)",
        "notes ",
        "",
        " ",
        "a.md\nb.md",
        "a.md, b.md",
    ),
    *("the notes of my talk.docx", "My Papers/on the sum of two squares", "tex/on the sum of two squares"),
    *("ab/on the sum of two squares", "Papers (old)/draft 2", "Smith et al. 2020/main", "Q&A/week 3"),
    *("runs/n=5/problem", "{folder}/draft 2", "x^2 + y^2 = z^2.pdf", "Статьи/черновик 2", "我的论文/草稿 2"),
    *("~/My Papers/draft 2", "~ann/a b c d e", "./a b c d e", "../a b c d e.", "/My Papers/a b c d e"),
    *("$HOME/a b c d e", r"%USERPROFILE%\a b c d e", r"C:\Users\Ann Lee\my draft 2", "c:/a b c d e"),
    *(
        r"My Papers\draft 2",
        r"Papers (old)\draft 2",
        r"My Papers\on the sum of two squares",
        r"\\server\my share\a b c",
        r".\a b c d",
    ),
    *("C:\temp\new draft", "papers\new draft"),  # Backslashes that Python has read as escapes.
    *("https://example.org/get?id=3&v=2", "file:///a b c d e", "www.example.org/?p=1", "doi:10.1000/x(1)<2>"),
    "arXiv 2607.20525",
]
TEXTS = [
    *("Prove that 1/2 + 1/3 < 1.", "1/2 + 1/3 < 1", "1/2+1/3<1", "a^2+b^2>=2ab", "a/b + b/a >= 2", "√2∉ℚ"),
    *("Prove that 2 is prime.", "Prove that 2 is prime", "7 is prime.", "Is 7/3 an integer?", "Trivial."),
    *(
        "Z/nZ is a field iff n is prime",
        "Show that n(n+1)/2 is an integer",
        "Show that 1/sqrt(2) is irrational",
    ),
    *(
        "Prove that the ratio area/perimeter is bounded.",
        "Prove that f vanishes a.e.",
        "Show that e exceeds 2.7",
    ),
    *(
        r"Show that \sqrt{2} is irrational",
        r"$\alpha/\beta$ is real",
        r"\alpha\beta=1",
        r"$abc/4R$ is the area.",
    ),
    *(r"f:\mathbb{R}\to\mathbb{R} is additive.", "Prove Fermat's little theorem", "证明素数有无穷多个。"),
    *("theorem t (h : a = b) : b = a := h.symm", "/-- Easy. -/ theorem t : True := sorry", "One.\nSee a.tex"),
    *("import Mathlib.Tactic\nexample : True := sorry", "# Problem\n\nThere are infinitely many primes\n"),
    "x " * 9000,
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("problem.md", "notes"):
        Path(name).write_text("Prove that 2 is prime.")
    Path("ab").mkdir()


def test_a_path_that_leads_nowhere_is_an_error():
    def is_taken(given):
        try:
            return text_file(given, Path("spare"))
        except proofmill.Error:
            return False

    assert list(filter(is_taken, PATHS)) == []


@pytest.mark.parametrize("given", TEXTS, ids=range(len(TEXTS)))
def test_text_becomes_a_file(given):
    assert text_file(given, Path("spare")).read_text() == given


def test_what_names_a_source_is_passed_on():
    for given in ("problem.md", "notes", "ab", "arXiv:2607.20525", Path("a b")):
        assert text_file(given, Path("spare")) == given
    assert text_file("~/notes", Path("spare")) == Path("notes").absolute()


def test_a_short_system_prompt_is_no_path():
    assert not any(map(has_path_form, ["Be brief", "/no_think", "Answer true/false.", "Answer yes/no"]))


def test_every_function_refuses_before_it_starts_anything():
    path, text = "My Papers/draft 2", "Prove that 2 is prime."
    for call in (
        lambda: proofmill.submit("problem.md "),
        lambda: proofmill.submit([text, path]),
        lambda: proofmill.submit(text, draft=path),
        lambda: proofmill.submit(text, draft=""),
        lambda: proofmill.audit(path),
        lambda: proofmill.audit(text, path),
        lambda: proofmill.audit(path, text),
        lambda: proofmill.fill(path),
    ):
        with pytest.raises(proofmill.Error, match="There is no file or folder"):
            call()
    assert not Path("results").exists()
