"""The tool that compiles a LaTeX file: pdfLaTeX in the sandbox, with no shell escape."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from models.frozen import Json
from worker.stop import Stop
from worker.tools import Tool
from worker.tools.sandbox import runner
from worker.tools.sandbox.bubblewrap import SCRATCH, NoSandbox, Program
from worker.tools.sandbox.limits import GB, MB, Limits

LIMITS = Limits(seconds=120, memory=GB, address_space=2 * GB, disk=64 * MB, output=4 * MB)
MAX_FAULT = 600  # Characters.
INSTALL = "Install TeX Live, as with `apt install texlive-latex-recommended lmodern`."

# The system's trees. The user's own is left out, as it may link to anything.
_TREES = "$TEXMFDIST:$TEXMFLOCAL:$TEXMFSYSVAR:$TEXMFSYSCONFIG:$TEXMFDEBIAN"
_OPTIONS = ("-progname=pdflatex", "-fmt=pdflatex", "-no-shell-escape", "-halt-on-error")
_PROBE = r"""\documentclass{article}\usepackage{geometry,amsmath,amssymb,amsthm,iftex,eucal,lmodern}
\usepackage[T1]{fontenc}\begin{document}$x$ x\end{document}"""


@dataclass(frozen=True)
class Compiled:
    pdf: bytes = b""
    fault: str = ""  # TeX's first error, if there is no PDF.


def _lookup(*arguments: str) -> str:
    return subprocess.run(["kpsewhich", *arguments], capture_output=True, text=True, check=False).stdout


@cache
def _program() -> Program:
    trees = _lookup(f"-expand-var={_TREES}").strip().split(":")
    settings = (Path(each).resolve().parent for each in _lookup("-all", "texmf.cnf").splitlines())
    executable = Path(shutil.which("pdflatex") or "").resolve()
    libraries = executable.parents[1] / "lib"
    return Program(
        [str(executable), *_OPTIONS, "-interaction=nonstopmode", "paper.tex"],
        LIMITS,
        readable=[each for each in (*map(Path, trees), *settings, libraries) if each.is_absolute()],
        variables={"HOME": SCRATCH, "max_print_line": "1000"},
    )


def compiled(source: str, stop: Stop) -> Compiled:
    """Compiles twice, so that references have their numbers. Ask `missing` first."""
    files = {"paper.tex": source.encode(errors="replace")}
    for product in ("paper.aux", "paper.pdf"):
        try:
            ended = runner.run(_program(), files, stop, product)
        except NoSandbox as error:
            return Compiled(fault=str(error))
        if ended.product is None:
            first = re.search(r"^! .*?(?:^l\.\d+.*?$|\Z)", ended.stdout, re.MULTILINE | re.DOTALL)
            said = first[0] if first else (ended.stdout + ended.stderr)[-MAX_FAULT:]
            said = f"It met its {ended.limit} limit." if ended.limit else " ".join(said.split())
            return Compiled(fault=said[:MAX_FAULT] or "It wrote no PDF.")
        files[product] = ended.product
    return Compiled(pdf=files["paper.pdf"])


@cache
def missing() -> str | None:
    if not (shutil.which("pdflatex") and shutil.which("kpsewhich")):
        return f"A paper must compile, and there is no pdflatex. {INSTALL}"
    if reason := runner.missing():
        return f"A paper is compiled in the sandbox. {reason}"
    fault = compiled(_PROBE, Stop()).fault
    return f"pdflatex cannot compile a paper in the sandbox ({fault}). {INSTALL}" if fault else None


def _run(arguments: Json, stop: Stop) -> Json:
    return {"fault": missing() or compiled(arguments["source"], stop).fault}


TOOL = Tool(missing, _run)
