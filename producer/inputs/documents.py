"""Problems and references, as Markdown, text or LaTeX."""

from pathlib import Path

from models.errors import UserError
from models.textfile import decode, read_bytes
from producer.inputs.tex.inputs import expand_inputs
from producer.inputs.tex.theorems import pick_theorem

MAX_BYTES = 1_000_000  # A long paper with all its inputs; more would fill any model's context.


def file_text(path: Path, what: str) -> str:
    data = read_bytes(path, what, MAX_BYTES)
    if data.startswith(b"%PDF-"):
        raise UserError(f"The {what} {path} is a PDF. Give its .tex source, or convert it with pdftotext.")
    return decode(data, f"The {what} {path}")


def is_tex(path: Path) -> bool:
    return path.suffix.lower() == ".tex"


def _document(path: Path, what: str, *, packages: bool = False) -> str:
    if is_tex(path):
        text = expand_inputs(path, lambda file: file_text(file, what), MAX_BYTES, packages=packages)
    else:
        text = file_text(path, what)
    if not text.strip():
        raise UserError(f"The {what} {path} is empty. Fill it in, or name another file.")
    return text


def read_problem(path: Path, label: str | None = None) -> str:
    """Markdown and text come back unchanged; LaTeX has its inputs put in and its comments left out."""
    if label is None:
        return _document(path, "problem")
    if not is_tex(path):
        raise UserError(f"--label picks a theorem from a .tex file, and {path} is not one. Leave it out.")
    return pick_theorem(_document(path, "problem", packages=True), label.strip(), str(path))


def read_reference(path: Path) -> str:
    return _document(path, "reference")
