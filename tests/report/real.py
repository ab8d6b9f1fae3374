"""Real papers and real replies, and what a page of them is checked for."""

import gzip
import json
import re
import unicodedata
from functools import cache
from pathlib import Path

import pypdfium2

from tests.support.needs import public_data

PHONE = 390
RAW = re.compile(r".{0,30}(?:\\[a-zA-Z(\[]|\$[^\s\d]|\*\*\w).{0,30}")
_SHOWN = """(without) => {
  const copy = document.querySelector("main").cloneNode(true);
  copy.querySelectorAll(without).forEach((each) => each.replaceWith(" "));
  copy.querySelectorAll("p, li, div, td, summary, br, [class^='t-']").forEach((each) => each.append(" "));
  return copy.textContent;
}"""


def _rows(name):
    with gzip.open(public_data(name), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@cache
def papers():
    return {Path(row["path"]).name: row["text"] for row in _rows("research-texts/texts.jsonl.gz")}


@cache
def said(tag):
    """What real auditors wrote as a reading, or as an objection."""
    pattern = r"<reading>(.*?)</reading>" if tag == "reading" else r"objection: (.*?)</gap>"
    replies = (row["reply"] for row in _rows("model-replies/audits.jsonl.gz"))
    return [each.strip() for reply in replies for each in re.findall(pattern, reply, re.S)]


def samples():
    return [row["reply"] for row in _rows("model-replies/smollm3-gsm8k.jsonl.gz")]


def raw_tex(page):
    """What looks like TeX or Markdown, and is not marked as source or code."""
    return RAW.findall(page.evaluate(_SHOWN, "math, code, pre, .t-listing, #calls, svg"))


def width_on_a_phone(page):
    page.set_viewport_size({"width": PHONE, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true); fit()")
    return page.evaluate("document.documentElement.scrollWidth")


def _words(text):
    return re.findall(r"[a-z]{4,}", unicodedata.normalize("NFKC", text).lower())


def printed(page):
    """The text of each sheet."""
    with pypdfium2.PdfDocument(page.pdf()) as document:
        return [sheet.get_textpage().get_text_range() for sheet in document]


def lost_in_print(page, sheets):
    """The words that the sheets have less often than the page."""
    shown = _words(page.evaluate(_SHOWN, "math, .unprinted, #calls, svg, .controls, noscript"))
    letters = re.sub("[^a-z]", "", unicodedata.normalize("NFKC", "".join(sheets)).lower())
    return [word for word in set(shown) if letters.count(word) < shown.count(word)]
