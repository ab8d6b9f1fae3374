"""`arXiv:ID` names a paper. Its source, or else its PDF, is downloaded once and kept in the cache."""

from collections.abc import Callable
from pathlib import Path

from models.config.settings import Settings, cache_folder
from models.errors import UserError
from models.textfile import read_bytes
from producer.inputs.downloads import download, write_whole
from worker.documents.arxiv import Form, of_arxiv, source_or_pdf
from worker.documents.documents import MAX_FILE_BYTES, Document
from worker.tools.literature.records import ARXIV_ID

_PREFIX = "arxiv:"
_ADVICE = "Try again later, or download the paper yourself and give that file."


def names_arxiv(path: Path) -> bool:
    return str(path).lower().startswith(_PREFIX) and not path.exists()


def read_arxiv(name: str, what: str, packages: bool) -> Document:
    paper = name[len(_PREFIX) :].strip()
    if not ARXIV_ID.fullmatch(paper):
        raise UserError(f"{name} is no arXiv id. Write it as arXiv:2401.01234v2 or arXiv:math/0211159.")

    def fetch(form: Form) -> bytes:
        url = f"{Settings.load().arxiv_url.rstrip('/')}/{form}/{paper}"
        data = download(url, f"the PDF of {name}" if form is Form.PDF else name, MAX_FILE_BYTES, _ADVICE)
        if fault := form.fault(data):
            raise UserError(f"{url} answered with {fault}. {_ADVICE}")
        return data

    def kept(ending: str, get: Callable[[], bytes]) -> bytes:
        path = cache_folder() / "arxiv" / (paper.replace("/", "_") + ending)
        return read_bytes(path if path.is_file() else write_whole(path, get()), what, MAX_FILE_BYTES)

    source = kept("", lambda: source_or_pdf(name, fetch))
    return of_arxiv(name, what, source, lambda: kept(".pdf", lambda: fetch(Form.PDF)), packages)
