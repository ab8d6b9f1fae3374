import re
import subprocess

import pytest

from producer.kinds.search.proof_tex import environments
from tests.report.samples import HOSTILE, ORDINARY
from tests.support.needs import program
from worker.proof.printing.latex import ALLOWED, Converter, document
from worker.proof.state.bank import assemble
from worker.proof.state.records import Claim, Computation, Lemma, OutsideResult


def exported(text):
    return document("A_title & more", ["A notice"], [r"\section*{Proof}", Converter({}).blocks(text)])


def compiled(folder, source):
    """TeX's own record of each file that it read or wrote."""
    (folder / "proof.tex").write_text(source)
    command = [program("pdflatex"), "-recorder", "-halt-on-error", "-interaction=nonstopmode", "proof.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return (folder / "proof.fls").read_text()


def test_ordinary_formulas_stay_formulas():
    source = exported(ORDINARY)
    assert source.count(r"\ttfamily") == 1  # The Python.
    assert r"\(A \in M_n(\mathbb{C})\)" in source
    assert r"It costs \$5 or \$6, 50\% more." in source


def test_latex_between_formulas_keeps_its_markers_and_accents():
    source = exported("\\begin{enumerate}\n    \\item Erd\\H{o}s\n    \\item[(c)] $k$\\end{enumerate}")
    assert "\\item[{1.}] Erdős" in " ".join(source.split()) and r"\item[{(c)}]" in source


def test_a_label_of_cleverefs_is_dropped_from_a_formula():
    assert exported(r"$$x = 1 \label[equation]{one}$$") == exported("$$x = 1$$")


@pytest.mark.parametrize("text", HOSTILE)
def test_no_command_of_the_models_survives(text):
    body = exported(text).split(r"\section*{Proof}")[1].removesuffix("\\end{document}\n")
    for command in (r"\input", r"\csname", r"\write", r"\openout", r"\directlua", "^^", r"\def", r"\end{doc"):
        assert command not in body


def test_the_worst_text_compiles_and_touches_no_file(tmp_path):
    (tmp_path / "secret.tex").write_text("classified")
    files = compiled(tmp_path, exported("\n\n".join([ORDINARY, *HOSTILE])))
    assert "secret" not in files
    assert not list(tmp_path.glob("pwned*"))


def test_a_proof_has_environments_labels_and_references_that_resolve(tmp_path):
    hostile = r"] \input{secret} }"
    first = Lemma(
        id="A1.1",
        alias="2",
        title=hostile,
        statement="$x^2 \\ge 0$.",
        proof="- Clear.",
        setting=("Fix $x$.",),
    )
    second = Lemma(id="A1.2", statement="More.", proof="By Lemma 2, 2 times.", setting=first.setting)
    program = Computation(name=hostile, establishes="All cases.", program="print(r'\\end{verbatim}')")
    outside = [OutsideResult(name=hostile, statement="Given.")]
    text = assemble(Claim.PROOF, [first, second], "By Lemma A1.2 and A1.1.", outside, [program])
    source = document("T", [], environments("# Squares\nShow it.", text, outside, {}))
    assert r"\begin{theorem}[{Squares}]\label{thm:main}" in source
    assert r"By Lemma~\ref{lem:A1.1}, 2 times." in source
    assert r"By Lemma~\ref{lem:A1.2} and \ref{lem:A1.1}." in source
    assert [source.count(part) for part in ("Fix", r"\begin{assumption}", r"\begin{proof}", r"\input")] == [
        1,
        1,
        3,
        0,
    ]
    compiled(tmp_path, source)
    labels = re.findall(r"\\newlabel\{(.*?)\}", (tmp_path / "proof.aux").read_text())
    assert set(re.findall(r"\\ref\{(.*?)\}", source)) <= set(labels)


def test_latex_knows_every_allowed_command(tmp_path):
    checks = "".join(f"\\ifdefined\\{name}\\else\\errmessage{{no {name}}}\\fi\n" for name in ALLOWED)
    assert "amssymb" in compiled(tmp_path, exported("HERE").replace("HERE", checks))


def test_each_slash_stays_on_its_symbol():
    source = exported("$a =\u0338 b$, a =\u0338 b, $a ≢ b$")
    assert r"\(a \not = b\), a \ensuremath{\ne} b, \(a \ensuremath{\not\equiv} b\)" in source
