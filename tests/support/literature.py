"""arXiv and TheoremSearch on one local server, in the formats of their own documentation.

with Literature() as site:
    site.add("2401.00001", [TEX_OF_V1, ARCHIVE_OF_V2], title="On widgets", authors=["A. Author"])
    run_something(env=site.env)
"""

import gzip
import json
import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import wait
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

ARXIV, THEOREMS = "arXiv", "TheoremSearch"
FEED = """<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
<title>ArXiv Query</title><id>http://arxiv.org/api/local</id>
<opensearch:totalResults>{total}</opensearch:totalResults>{entries}</feed>"""


def feed(entries=(), total=None):
    return FEED.format(total=len(entries) if total is None else total, entries="".join(entries)).encode()


def error(name):
    return feed([f"<entry><id>http://arxiv.org/api/errors#{name}</id><title>Error</title></entry>"])


def words(text):
    return set(re.findall(r"[^\W_]+", text.lower()))


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    trickles: bool = False  # Its body never ends.


@dataclass
class Request:
    service: str
    path: str
    fields: dict
    headers: dict
    began: float
    ended: float | None = None  # Just before the reply is sent, or when the client hangs up.


@dataclass
class Paper:
    id: str
    versions: list  # Each is a file, or None for a withdrawal.
    title: str
    authors: list
    abstract: str
    year: int
    theorems: dict
    pdf: bytes | None
    private: bool

    @property
    def latest(self):
        return f"{self.id}v{len(self.versions)}"

    def entry(self):
        authors = "".join(f"<author><name>{escape(name)}</name></author>" for name in self.authors)
        return (
            f"<entry><id>http://arxiv.org/abs/{self.latest}</id>"
            f"<published>{self.year}-01-02T03:04:05Z</published><title>{escape(self.title)}</title>"
            f"<summary>  {escape(self.abstract)}\n</summary>{authors}</entry>"
        )

    def theorem(self, name):
        link = f"https://arxiv.org/abs/{self.latest}"
        about = {"title": self.title, "authors": self.authors, "year": self.year, "link": link}
        paper = {"paper_id": self.latest, "source": "arXiv", **about}
        ranks = {"slogan_id": 1, "theorem_id": 1, "similarity": 0.5, "score": 0.5, "has_metadata": True}
        said = {"name": name, "body": self.theorems[name], "slogan": "", "theorem_type": "theorem"}
        return {**said, "link": link, "paper": paper, **ranks}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.answer(ARXIV, url.path, dict(parse_qsl(url.query)))

    def do_POST(self):
        self.answer(THEOREMS, self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def answer(self, service, path, fields):
        site = self.server
        site.requests.append(request := Request(service, path, fields, dict(self.headers), time.monotonic()))
        reply = site.reply(request)
        request.ended = None if reply.trickles else time.monotonic()
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in (({"Proofmill-Pace": site.pace} if site.pace else {}) | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)
            while reply.trickles and not wait([self.connection], 0.05):
                self.wfile.write(b" ")
        request.ended = request.ended or time.monotonic()


class Literature(ThreadingHTTPServer):
    def __init__(self, pace=0.01, port=0):
        """The server names `pace` as its own. With None it names none, like the real services."""
        super().__init__(("127.0.0.1", port), Handler)
        self.pace = pace
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"PROOFMILL_ARXIV_URL": self.url, "PROOFMILL_THEOREMSEARCH_URL": self.url}
        self.papers = {}
        self.requests = []
        self.page_size = 2000
        self.once = defaultdict(list)  # By the start of a path, replies that come before the true one.
        self.always = {}  # And the reply that takes its place.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add(
        self,
        id,
        versions,
        *,
        title="A paper",
        authors=("A. Author",),
        abstract="",
        year=2024,
        theorems=None,
        pdf=None,
        withdrawn=False,
        private=False,
    ):
        """Each version is TeX as a string, or the bytes of a source or a PDF. `theorems` are by name.

        As at arXiv, a withdrawal is one more version, which has no files.
        """
        files = [gzip.compress(each.encode()) if isinstance(each, str) else each for each in versions]
        files += [None] * withdrawn
        self.papers[id] = Paper(id, files, title, list(authors), abstract, year, theorems or {}, pdf, private)
        return self.papers[id]

    def asked(self, start=""):
        return [request for request in self.requests if request.path.startswith(start)]

    def reply(self, request):
        for start, replies in self.once.items():
            if replies and request.path.startswith(start):
                return replies.pop(0)
        for start, reply in self.always.items():
            if request.path.startswith(start):
                return reply
        if request.path == "/search":
            return self._theorems(request.fields)
        if request.path == "/api/query":
            return (
                self._listing(request.fields) if "id_list" in request.fields else self._search(request.fields)
            )
        return self._file(request.path)

    def _theorems(self, fields):
        wanted = words(fields["query"])
        scored = [
            (len(wanted & words(f"{paper.title} {name} {body}")), paper.theorem(name))
            for paper in self.papers.values()
            for name, body in paper.theorems.items()
        ]
        found = [theorem for score, theorem in sorted(scored, key=lambda pair: -pair[0]) if score]
        return Reply(body=json.dumps({"theorems": found[: fields.get("n_results", 10)]}).encode())

    def _listing(self, fields):
        if not re.fullmatch(r"\d\d(0[1-9]|1[0-2])\.\d{4,5}|[a-z-]+/\d{7}", name := fields["id_list"]):
            return Reply(400, error(f"incorrect_id_format_for_{escape(name)}"))
        return Reply(body=feed([self.papers[name].entry()] if name in self.papers else []))

    def _search(self, fields):
        query = fields.get("search_query", "")
        if not re.fullmatch(r'all:"\w+"( (AND|OR) all:"\w+")*', query):
            return Reply(400, error("malformed_query"))
        wanted = set(re.findall(r'"(\w+)"', query))

        def score(paper):
            return len(wanted & words(" ".join([paper.title, paper.abstract, *paper.authors])))

        ranked = sorted(self.papers.values(), key=score, reverse=True)
        found = [paper.entry() for paper in ranked if score(paper) >= (1 if " OR " in query else len(wanted))]
        start, size = int(fields.get("start", 0)), min(int(fields.get("max_results", 10)), self.page_size)
        return Reply(body=feed(found[start : start + size], len(found)))

    def _file(self, path):
        named = re.fullmatch(r"/(src|pdf)/(.+?)(?:v(\d+))?", path)
        paper = named and self.papers.get(named[2])
        number = paper and int(named[3] or len(paper.versions))
        file = paper.versions[number - 1] if paper and 0 < number <= len(paper.versions) else None
        if file and named[1] == "src" and paper.private:
            return Reply(403, b"<html>The source is not public.</html>")
        if file and named[1] == "pdf" and not file.startswith(b"%PDF-"):
            file = paper.pdf
        return Reply(body=file) if file else Reply(404, b"<html>Not found.</html>")
