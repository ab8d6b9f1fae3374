import subprocess

import pytest

from producer.report.latex import ALLOWED, document
from tests.report.samples import HOSTILE, ORDINARY
from tests.support.needs import program


def exported(text):
    return document("A_title & more", ["A notice"], {"Proof": text}, {})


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


def test_latex_knows_every_allowed_command(tmp_path):
    checks = "".join(f"\\ifdefined\\{name}\\else\\errmessage{{no {name}}}\\fi\n" for name in ALLOWED)
    assert "amssymb" in compiled(tmp_path, exported("HERE").replace("HERE", checks))


def test_each_slash_stays_on_its_symbol():
    source = exported("$a =\u0338 b$, a =\u0338 b, $a ≢ b$")
    assert r"\(a \not = b\), a \ensuremath{\ne} b, \(a \ensuremath{\not\equiv} b\)" in source
