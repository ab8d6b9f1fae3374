"""`arXiv:ID` names a paper's source, which is downloaded once and kept in the cache."""

import re
from pathlib import Path

from models.config.settings import Settings, cache_folder
from models.errors import UserError
from producer.inputs.archives import is_archive
from producer.inputs.downloads import download, write_whole
from producer.inputs.pdf import is_pdf

_PREFIX = "arxiv:"
_ID = re.compile(r"(?:\d{4}\.\d{4,5}|[a-z-]{2,20}(?:\.[A-Z]{2})?/\d{7})(?:v\d{1,3})?", re.ASCII)


def names_arxiv(path: Path) -> bool:
    return str(path).lower().startswith(_PREFIX) and not path.exists()


def _download(url: str, name: str, max_bytes: int) -> bytes:
    advice = "Check the id, or download the source yourself and give that file."
    source = download(url, name, max_bytes, advice)
    # A page that asks robots to wait comes with status 200, and must not be kept as the paper.
    if not (is_archive(source) or is_pdf(source) or re.search(rb"\\document[cs]", source)):
        raise UserError(f"{url} answered with something other than a paper's source. {advice}")
    return source


def arxiv_source(name: str, max_bytes: int) -> Path:
    """The cached source of a paper: an archive, one LaTeX file, or a PDF if the authors gave no more."""
    paper = name[len(_PREFIX) :].strip()
    if not _ID.fullmatch(paper):
        raise UserError(f"{name} is no arXiv id. Write it as arXiv:2401.01234v2 or arXiv:math/0211159.")
    path = cache_folder() / "arxiv" / paper.replace("/", "_")
    if path.is_file():
        return path
    source = _download(f"{Settings.load().arxiv_url.rstrip('/')}/e-print/{paper}", name, max_bytes)
    return write_whole(path, source)
