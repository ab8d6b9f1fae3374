"""A full-text index of a run's papers, in a temporary SQLite file of the worker's own."""

import re
import sqlite3
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache
from itertools import accumulate, groupby, pairwise
from operator import itemgetter
from typing import Any

from models.frozen import Json
from worker.tools.library.passages import Found, Paper

MAX_TERMS = 64  # Of a query. A problem's whole text may be one.
AROUND = 1_500  # Characters on each side of a quotation.

_ADDRESS = re.compile(r"\[?#(\d{1,6})\.(\d{1,6})\]?")
_ACCENT = re.compile(r"""\{?\\(?:["'`^~=.]\s*|[Hvcu](?:\s+|(?=\{)))\{?\\?([A-Za-z])\}?\}?""")
_WORD = re.compile(r"[^\W_]+")
_UNSPLIT = r"(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))"  # Not within a word or a number.
_SCHEMA = """
CREATE TABLE papers (number INTEGER PRIMARY KEY, name, title, caveat, passages, flat);
CREATE TABLE passages (id INTEGER PRIMARY KEY, paper, number, text, UNIQUE (paper, number));
CREATE VIRTUAL TABLE words USING fts5(
    title, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
"""


@cache
def lack_of_full_text_search() -> str | None:
    with closing(sqlite3.connect(":memory:")) as connection:
        if ("ENABLE_FTS5",) in connection.execute("PRAGMA compile_options").fetchall():
            return None
    return "A library of references needs a Python whose SQLite has FTS5. Install another build of Python."


def spelled(text: str) -> str:
    """The text with TeX's accents dropped, so that H\\"older is found as Hölder or Holder."""
    return _ACCENT.sub(r"\1", text)


def _any_of(terms: Iterable[str]) -> str:
    """A query for any of the terms. Each is quoted, so that nothing a model writes is read as syntax."""
    return " OR ".join(f'"{term}"' for term in terms)


def _terms(query: str) -> list[str]:
    """A query's words and, so that they count for more when they stand together, its pairs of words."""
    words = _WORD.findall(spelled(query))[:MAX_TERMS]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


class Index:
    def __init__(self, items: Iterable[Json]) -> None:
        """Indexes the items that `passages.shelve` made."""
        self._lock = threading.Lock()
        self._sql = sqlite3.connect("", check_same_thread=False)  # SQLite removes the file when it closes.
        self._sql.executescript(_SCHEMA)
        for number, (_, group) in enumerate(groupby(items, itemgetter("paper")), 1):
            self._add(number, list(group))
        self._sql.commit()

    def _add(self, number: int, items: Sequence[Json]) -> None:
        first, texts = items[0], [item["text"] for item in items]
        # No quotation is found in the book that a problem comes from, or its theorem could vouch for itself.
        flat = " ".join("".join(texts).split()) if first.get("vouches", True) else ""
        about = (first["name"], first["title"], first["caveat"], len(texts), flat)
        self._sql.execute("INSERT INTO papers VALUES (?, ?, ?, ?, ?, ?)", (number, *about))
        heading = spelled(f"{first['name']} {first['title']}")
        for at, text in enumerate(texts, 1):
            row = self._sql.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?)", (number, at, text))
            words = (row.lastrowid, heading, spelled(text))
            self._sql.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", words)

    def _rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._sql.execute(sql, values).fetchall()

    def _paper(self, number: int) -> Paper:
        [row] = self._rows("SELECT name, title, caveat, passages FROM papers WHERE number = ?", number)
        return Paper(number=number, name=row[0], title=row[1], caveat=row[2], passages=row[3])

    def _ranked(self, query: str, limit: int) -> list[tuple[int, int, str]]:
        if not (terms := _terms(query)):
            return []
        return self._rows(
            """SELECT paper, number, passages.text FROM passages JOIN (
                   SELECT rowid, bm25(words, 0.3, 1) AS score FROM words WHERE words MATCH ?
                   ORDER BY score, rowid LIMIT ?
               ) AS best ON best.rowid = passages.id ORDER BY score, id""",
            *(_any_of(terms), limit),
        )

    def look_up(self, query: str, limit: int) -> list[Found]:
        """The passages that fit some words best; or, for an address such as #3.12, those from there on."""
        if address := _ADDRESS.fullmatch(query.strip()):
            sql = "SELECT paper, number, text FROM passages WHERE paper = ? AND number >= ?"
            rows = self._rows(f"{sql} ORDER BY number LIMIT ?", int(address[1]), int(address[2]), limit)
        else:
            rows = self._ranked(query, limit)
        return [Found(paper=self._paper(paper), number=number, text=text) for paper, number, text in rows]

    def nearest(self, text: str, limit: int) -> list[Paper]:
        """The papers that have most to do with a text, and then others, up to the limit."""
        often = Counter(word.lower() for word in _WORD.findall(spelled(text)) if len(word) > 3)
        query = " ".join(word for word, _ in often.most_common(MAX_TERMS))
        matching = [paper for paper, _, _ in self._ranked(query, 20 * limit)]
        others = [number for (number,) in self._rows("SELECT number FROM papers LIMIT ?", limit)]
        return [self._paper(number) for number in list(dict.fromkeys([*matching, *others]))[:limit]]

    def around(self, quotation: str, within: tuple[int, int] = (0, sys.maxsize)) -> Found | None:
        """The text around the first place that has these very words, however its lines are broken."""
        if not (words := quotation.split()):
            return None
        for (paper,) in self._rows("SELECT number FROM papers WHERE instr(flat, ?)", " ".join(words)):
            rows = self._rows("SELECT text FROM passages WHERE paper = ? ORDER BY number", paper)
            texts = [text for (text,) in rows]
            whole = "".join(texts)
            pattern = re.compile(_UNSPLIT + r"\s+".join(map(re.escape, words)) + _UNSPLIT)
            if place := pattern.search(whole, *within):
                number = 1 + sum(end <= place.start() for end in accumulate(map(len, texts)))
                shown = whole[max(0, place.start() - AROUND) : place.end() + AROUND]
                return Found(paper=self._paper(paper), number=number, text=shown)
        return None
