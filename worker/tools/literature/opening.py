"""Finds out how a paper stands at arXiv, and opens it into the run's library."""

import hashlib
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from models.errors import UserError
from models.frozen import Frozen
from models.store import literature
from worker.documents.archives import members
from worker.documents.arxiv import Form, Refused, of_arxiv, source_or_pdf
from worker.documents.documents import Document, Format
from worker.documents.tex.inputs import document_edges
from worker.documents.tex.parsing import Tex
from worker.documents.top_level import IGNORE_MARK
from worker.tools.errands import Later, Means
from worker.tools.library.passages import cut
from worker.tools.literature.arxiv import Arxiv
from worker.tools.literature.records import ARXIV_ID, Access, Work, without_version
from worker.tools.literature.service import DAY, Down, key_of

RECHECK_SECONDS = DAY / 4  # After which a run asks again how a paper stands.
READING_SECONDS = 0.5  # About what a paper takes.
MAX_NOTE = 600  # Characters. An error may quote the names of files.
MAX_NOTICE_BYTES = 10_000

_SUBJECT_CLASS = re.compile(r"\.[A-Z]{2}/")  # arXiv lists math.DG/0211159 as math/0211159.
_reading = threading.Lock()


class Shelved(Frozen):
    """A paper in a run's library."""

    text: str
    body: tuple[int, int]  # Its printed part, without the preamble and the works that it cites.


def _shelved(document: Document) -> Shelved:
    text = document.text
    if document.format is not Format.TEX:
        return Shelved(text=text, body=(0, len(text)))
    begin, end = document_edges(Tex(text))
    return Shelved(
        text=document.framed(text), body=(begin.end if begin else 0, end.start if end else len(text))
    )


def _version(paper: str) -> int:
    return int(paper.rpartition("v")[2])


def _is_notice(source: bytes) -> bool:
    """Whether a source has nothing to print, like those by which papers were once withdrawn."""
    try:
        with members(source, "") as files:
            small = sum(file.size for file in files.values()) <= MAX_NOTICE_BYTES
            return bool(files) and small and all(f.read().startswith(IGNORE_MARK) for f in files.values())
    except UserError:
        return False


def _has_file(arxiv: Arxiv, paper: str) -> bool:
    source = arxiv.file(paper, Form.SOURCE)
    if source == HTTPStatus.NOT_FOUND or (isinstance(source, bytes) and _is_notice(source)):
        return arxiv.file(paper, Form.PDF) != HTTPStatus.NOT_FOUND
    if source == HTTPStatus.FORBIDDEN:
        arxiv.file(paper, Form.PDF)  # It raises `Down` if it is this machine that is refused.
    return True


def _missing(arxiv: Arxiv, work: Work) -> Work:
    """The API's word is not enough, since it lags behind the files, and has sent empty feeds in outages."""
    if not work.paper.endswith("v0") and arxiv.file(work.paper, Form.SOURCE) != HTTPStatus.NOT_FOUND:
        raise arxiv.service.down("it neither lists the paper nor denies having it")
    note = f"Its latest version is {work.latest}." if work.latest else ""
    return work.model_copy(update={"access": Access.MISSING, "note": note})


@contextmanager
def _turn_to_read() -> Iterator[None]:
    """A worker reads one paper at a time, since that takes its interpreter and much memory."""
    if not _reading.acquire(blocking=False):
        raise Later(READING_SECONDS)
    try:
        yield
    finally:
        _reading.release()


def _read(means: Means, arxiv: Arxiv, work: Work) -> Work:
    name, files = f"arXiv:{work.paper}", []

    def fetch(form: Form) -> bytes:
        if isinstance(said := arxiv.file(work.paper, form), int):
            raise Refused(f"arXiv does not give it (HTTP {said}).", said)
        files.append(said)
        return said

    try:
        document = of_arxiv(
            name, "paper", source_or_pdf(name, fetch), lambda: fetch(Form.PDF), packages=False
        )
        shelved = _shelved(document)
    except UserError as error:
        return work.model_copy(update={"note": str(error)[:MAX_NOTE]})
    if document.scanned or not document.text.strip():
        return work.model_copy(update={"note": "It holds no text, and may be a scan."})
    sha256, packed = hashlib.sha256(files[-1]).hexdigest(), shelved.model_dump_json()
    with means.database.write() as tx:
        literature.shelve(tx, means.job.run_id, sha256, packed)
    opened = {"note": document.caveat, "sha256": sha256, "passages": len(list(cut(shelved.text)))}
    return work.model_copy(update={"access": Access.OPEN} | opened)


def _look_into(means: Means, asked: str) -> Work:
    arxiv, bare = Arxiv.of(means), without_version(asked)
    paper = asked if asked == bare else f"{bare}v{_version(asked)}"
    work = Work(paper=paper, access=Access.UNREADABLE)
    if not (latest := arxiv.latest(bare)):
        return _missing(arxiv, work)
    about = latest.model_dump(include={"title", "authors", "year"})
    work = work.model_copy(
        update=about | {"paper": latest.paper if paper == bare else paper, "latest": latest.paper}
    )
    if not 0 < _version(work.paper) <= _version(work.latest):
        return _missing(arxiv, work)
    if _has_file(arxiv, work.latest):
        with _turn_to_read():
            return _read(means, arxiv, work)
    # A withdrawal is a new version with no file. The first one shows that files are being served.
    if _version(work.latest) > 1 and _has_file(arxiv, f"{bare}v1"):
        note = f"Its latest version, {work.latest}, has neither a source nor a PDF."
        return work.model_copy(update={"access": Access.WITHDRAWN, "note": note})
    raise arxiv.service.down("it lists the paper but gives no file of it, as after an outage or a removal")


def open_paper(means: Means, paper: str) -> Work:
    """How a paper stands. If it is open, the run's library has it under its `sha256`."""
    if not ARXIV_ID.fullmatch(paper):
        return Work(paper=paper, access=Access.UNREADABLE, note="That is no arXiv id.")
    run_id, paper = means.job.run_id, _SUBJECT_CLASS.sub("/", paper)
    with means.database.read() as tx:
        if known := literature.cached(tx, key_of(run_id, paper)):
            return Work.model_validate_json(known)
    try:
        work = _look_into(means, paper)
    except Down as down:
        return Work(paper=paper, access=Access.DOWN, note=str(down))
    if work.access is not Access.UNREADABLE:  # That may be this machine's fault.
        with means.database.write() as tx:
            for name in dict.fromkeys((paper, work.paper)):
                literature.cache(
                    tx, run_id, key_of(run_id, name), work.model_dump_json().encode(), RECHECK_SECONDS
                )
    return work
