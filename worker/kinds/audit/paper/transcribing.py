"""Has a model that can see write out each page of a PDF."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from models.frozen import Frozen
from models.pictures import Picture
from worker.kinds.audit.paper.text import Paper
from worker.proof.outline.markdown import outline_of_markdown
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask

LEAST_LETTERS = 400  # A page whose own text has more is cut short if its transcript has under half as many.
CAVEAT = (
    "A model transcribed this text from the pages of a PDF. It may have added an error, or mended one. "
    "Where you are given a page's image, that is the paper."
)

# A follow-up would bring part of a page, which must not pass for all of it.
_FORM = ReplyFormat("paper_page", (), lambda reply: reply.text.strip(), wrap_up=False)


class Transcript(Frozen):
    text: str = ""
    fault: str | None = None


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def extracted_pages(paper: Paper) -> list[str]:
    return ["\n".join(paper.lines[a - 1 : b - 1]) for a, b in pairwise((*paper.pages, len(paper.lines) + 1))]


def transcribe(asker: Asker, picture: Picture, extracted: str) -> Transcript:
    """The page's transcript. One that is cut short is made once more, and again by each `--from`."""

    def attempt(key: str) -> Transcript:
        answer = ask(replace(asker, pictures=(picture,)), key, Role.TRANSCRIBER, _FORM)
        text, least = answer.value or "", _letters(extracted)
        if text and (least < LEAST_LETTERS or 2 * _letters(text) >= least):
            return Transcript(text=text.replace("\r\n", "\n"))
        return Transcript(fault=answer.fault or "its transcript is far shorter than its own text")

    if not (first := attempt("page")).fault or asker.steps.failure("page"):
        return first
    return asker.steps.check("page-again", attempt, lambda again: not again.fault)


def transcribed(paper: Paper, transcripts: Sequence[Transcript]) -> Paper:
    """The paper as its transcripts give it. A page that has none keeps the text that the PDF holds."""
    pages = [
        extracted if each.fault else each.text
        for each, extracted in zip(transcripts, extracted_pages(paper), strict=True)
    ]
    text, faults = "\n".join(pages), ((number, each.fault) for number, each in enumerate(transcripts, 1))
    return Paper(
        text=text,
        outline=outline_of_markdown(text),
        caveat=CAVEAT,
        pages=tuple(accumulate((page.count("\n") + 1 for page in pages[:-1]), initial=1)),
        unread=tuple(
            f"Page {number} could not be transcribed: {fault}." for number, fault in faults if fault
        ),
    )
