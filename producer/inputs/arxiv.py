"""`arXiv:ID` names a paper. Its source, or else its PDF, is downloaded once and kept in the cache."""

import re
from http import HTTPStatus
from pathlib import Path

from models.config.settings import Settings, cache_folder
from models.errors import UserError
from producer.inputs.downloads import Refused, download, write_whole
from worker.documents.archives import is_archive
from worker.documents.pdf import is_pdf, is_postscript

_PREFIX = "arxiv:"
_ID = re.compile(r"(?:\d{4}\.\d{4,5}|[a-z-]{2,20}(?:\.[A-Z]{2})?/\d{7})(?:v\d{1,3})?", re.ASCII)
_TEX = re.compile(rb"\\document[cs]|\\(?:bye|end)\s*$|\A%auto-ignore", re.MULTILINE)
_ADVICE = "Try again later, or download the paper yourself and give that file."
# What it means when arXiv has no source to give.
_NO_SOURCE: dict[int, str] = {
    HTTPStatus.FORBIDDEN: "Its authors keep the source private, or arXiv blocks this machine.",
    HTTPStatus.NOT_FOUND: "The paper was withdrawn, or the id is wrong. Check it, or try an earlier version.",
}


def names_arxiv(path: Path) -> bool:
    return str(path).lower().startswith(_PREFIX) and not path.exists()


def _locate(name: str, form: str) -> tuple[str, Path]:
    """The address of a paper in this form, and where its source is kept."""
    paper = name[len(_PREFIX) :].strip()
    if not _ID.fullmatch(paper):
        raise UserError(f"{name} is no arXiv id. Write it as arXiv:2401.01234v2 or arXiv:math/0211159.")
    url = f"{Settings.load().arxiv_url.rstrip('/')}/{form}/{paper}"
    return url, cache_folder() / "arxiv" / paper.replace("/", "_")


def _download_pdf(url: str, name: str, max_bytes: int) -> bytes:
    if not is_pdf(data := download(url, f"the PDF of {name}", max_bytes, _ADVICE)):
        raise UserError(f"{url} answered with something other than a PDF. {_ADVICE}")
    return data


def arxiv_pdf(name: str, max_bytes: int) -> Path:
    """The cached PDF of a paper whose source is of no use."""
    url, source = _locate(name, "pdf")
    path = source.with_name(f"{source.name}.pdf")
    return path if path.is_file() else write_whole(path, _download_pdf(url, name, max_bytes))


def arxiv_source(name: str, max_bytes: int) -> Path:
    """The cached source of a paper: an archive, one file, or the PDF if arXiv gives no more."""
    url, path = _locate(name, "e-print")
    if path.is_file():
        return path
    try:
        source = download(url, name, max_bytes, _ADVICE)
    except Refused as refusal:
        if not (meaning := _NO_SOURCE.get(refusal.status)):
            raise
        try:
            source = _download_pdf(_locate(name, "pdf")[0], name, max_bytes)
        except Refused as second:
            if second.status not in _NO_SOURCE:
                raise
            raise UserError(
                f"arXiv gives neither the source of {name} (HTTP {refusal.status}) nor its PDF "
                f"(HTTP {second.status}). {meaning}"
            ) from None
    # A page that asks robots to wait comes with status 200, and must not be kept as the paper.
    if not (is_archive(source) or is_pdf(source) or is_postscript(source) or _TEX.search(source)):
        raise UserError(f"{url} answered with something other than a paper's source. {_ADVICE}")
    return write_whole(path, source)
