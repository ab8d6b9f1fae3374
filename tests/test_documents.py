import pytest

from models.errors import UserError
from producer.inputs import documents
from producer.inputs.references import read_references
from worker.documents.documents import MAX_BYTES
from worker.documents.tex.expanding import expand
from worker.documents.tex.inputs import MAX_DEPTH
from worker.documents.tex.macros import split_macros


def read_problem(path, label=None):
    return documents.read_problem(path, label).text


def read_reference(path):
    document = read_references([path]).papers[0].document
    return document.framed(document.text)


@pytest.fixture
def write(tmp_path):
    def written(name, content):
        path = tmp_path / "paper" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written


@pytest.mark.parametrize("read", [read_problem, read_reference])
def test_markdown_passes_unchanged(write, read):
    text = "# 问题\n\n50% of \\input{x} is $a_1$.  \n"
    assert read(write("p.md", text)) == text
    assert read(write("p.md", "\ufeff" + text.replace("\n", "\r\n"))) == text


@pytest.mark.parametrize("read", [read_problem, read_reference])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.md", " \n", "is empty"),
        ("p.tex", "% only a comment\n", "is empty"),
        ("p.md", b"\x89PNG\r\n\0", "not UTF-8"),
        ("p.md", b"%PDF-1.7 plain ASCII", "is a PDF that is damaged"),
        pytest.param("p.md", "x" * (MAX_BYTES + 1), "over the limit", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(write(name, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read the problem .*none\.tex"):
        read_problem(tmp_path / "none.tex")


def test_inputs_are_relative_to_the_main_file(write):
    write("parts/a.tex", "A \\input parts/b \n\\endinput\nnotes")
    write("parts/b.tex", "B")
    main = write(
        "main.TEX", "\\include{parts/a}\\input{ parts/b.tex } \\includegraphics{x} \\inputencoding{y}"
    )
    assert read_problem(main) == "A \nB\nB\n \\includegraphics{x} \\inputencoding{y}"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a\n% \\input{x}\nb", "a\nb"),
        ("a \\\\% \\input{x}\nb", "a \\\\\nb"),
        ("a \\begin{comment}\\input{x}\\end{comment}", "a "),
        ("a\n\\iffalse\n\\input{x} $p \\iff q$\n\\fi", "a\n"),
        ("5\\% \\verb|\\input{x}| \\url{a%20b}", None),
        ("\\begin{verbatim}\n% \\input{x}\n\\end{verbatim}", None),
    ],
)
def test_what_tex_would_not_input_is_not_read(write, source, expected):
    assert read_problem(write("main.tex", source)) == (expected or source)


def test_inputs_stay_in_the_folder(write, tmp_path):
    secret = tmp_path / "secret.tex"
    secret.write_text("secret")
    write(".env", "KEY=1").with_name("link.tex").symlink_to(secret)
    causes = {"../secret": "outside", secret: "outside", "link": "outside", ".env": "hidden", "no": "not in"}
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            read_problem(write("main.tex", f"\\input{{{name}}}"))


def test_cycles_depth_and_size_are_limited(write):
    write("b.tex", "\\input{a}")
    with pytest.raises(UserError, match="inputs itself"):
        read_problem(write("a.tex", "\\input{b}"))
    chain = [write(f"{n}.tex", f"\\input{{{n + 1}}}" * 9) for n in range(MAX_DEPTH + 1)]
    write(f"{MAX_DEPTH + 1}.tex", "")
    with pytest.raises(UserError, match="deep"):
        read_problem(chain[0])
    with pytest.raises(UserError, match="over the limit"):
        read_problem(chain[2])


@pytest.mark.parametrize(
    ("definitions", "formula", "expected"),
    [
        (r"\newcommand\R{\mathbb R}\def\v#1#2{\R^#1_{#2}}", r"\v n{i+1}\Re", r"\mathbbR^n_{i+1}\Re"),
        (r"\DeclareMathOperator{\tr}{tr}\let\e\epsilon", r"\tr\e", r"\operatorname{tr}\epsilon"),
        (r"\DeclarePairedDelimiter{\abs}{|}{|}", r"\abs*{x}", r"\left|x\right|"),
        (r"\newcommand{\n}[2][2]{\|#2\|_#1}", r"\n{x}\n[p]y", r"\|x\|_2\|y\|_p"),
        (r"\let\o\phi\let\phi\varphi\let\varphi\o", r"\phi\varphi", r"\varphi\phi"),
        (r"\def\s{a+b}\providecommand\s{c}", r"\frac\s\s\hat\s", r"\frac{a+b}{a+b}\hat{a+b}"),
        (r"\def\f#1{f(#1)}\def\g{\f}\def\a{\a}", r"\g{\g x}\a", r"f(f(x))\a"),
        (r"\def\a{\a\a}", r"\a", r"\a"),
    ],
)
def test_macros_expand(definitions, formula, expected):
    assert expand(formula, split_macros(definitions)[0]).replace(" ", "") == expected
