"""Turns a paper into a run that is ready to be stored."""

import base64
from dataclasses import replace
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from models.pictures import Picture
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.inputs.documents import read_document
from producer.inputs.paper.outline import outline_of, outline_warnings
from producer.kinds.audit.paper.earlier import take_over
from producer.kinds.audit.paper.layout import SOURCES, PaperLayout
from producer.kinds.audit.paper.plan import planned
from producer.kinds.audit.referees import Engaged
from producer.kinds.contract import Draft
from producer.kinds.roles.estimate import INSTRUCTION_BYTES
from worker.documents import pdf
from worker.documents.documents import Document, Format
from worker.kinds.audit.paper.earlier import EARLIER, Earlier
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.text import Paper
from worker.kinds.audit.paper.transcribing import extracted_pages
from worker.proof.outline.lookup import find_statement
from worker.proof.outline.records import Offered
from worker.proof.roles.cast import Role

MAX_WINDOW = 1_000_000  # Bytes of a paper in one prompt, however large the context: every call pays for them.
_NEVER_SHOWN_PAGES = (Role.MAPPER, Role.REPORTER)


def window_for(referees: Engaged) -> int:
    """Two thirds of the least room. The rest is for a part of the paper once more, and for later turns."""
    params = referees.params
    parts = (
        part for role, seats in params.cast.parts.items() if role is not Role.TRANSCRIBER for part in seats
    )
    least = min(parts, key=lambda part: part.room)
    if (room := least.room - len(params.references.encode()) - INSTRUCTION_BYTES) < INSTRUCTION_BYTES // 2:
        raise UserError(
            f"{least.model} ({least.context:,} tokens) has no room for a paper. "
            "Lower --max-tokens, or choose a model with a longer context."
        )
    return min(MAX_WINDOW, room * 2 // 3)


def _blind(referees: Engaged) -> list[str]:
    """The models that would be shown a PDF's pages, and cannot see."""
    seats = (seats for role, seats in referees.params.cast.parts.items() if role not in _NEVER_SHOWN_PAGES)
    return sorted({part.model for parts in seats for part in parts if not referees.models[part.model].vision})


def _paper(document: Document) -> Paper:
    text, origins = document.text, document.origins.lines if document.pdf else ()
    paper = Paper(
        text=text,
        outline=outline_of(document),
        caveat=document.caveat,
        works=document.framed(text).removeprefix(document.caveat).replace(text, "", 1).strip(),
        pages=tuple(number for number, (_, line) in enumerate(origins, 1) if line == 1),
    )
    bare = [number for number, page in enumerate(extracted_pages(paper), 1) if not pdf.has_text(page)]
    inked = pdf.inked_pages(document.pdf, f"The paper {document.name}", bare)
    unread = (*document.unread, *(f"Page {page} holds no text that could be read." for page in inked))
    return paper.model_copy(update={"unread": unread})


def _pages(document: Document) -> tuple[tuple[Picture | None, ...], dict[str, bytes]]:
    pages = list(pdf.page_images(document.pdf, f"The paper {document.name}"))
    if all(page.blank for page in pages):
        raise UserError(f"The paper {document.name} has only blank pages. Name another file.")
    pictures = tuple(None if page.blank else page.picture for page in pages)
    return pictures, {page.picture.id: page.png for page in pages if not page.blank}


def _check_label(params: PaperParams, name: str) -> None:
    if params.label is None or params.pictures:  # A transcript may well have what a PDF's own text lacks.
        return
    marked = find_statement(params.paper.outline, params.label, name)
    if marked.offered is Offered.DEFINITION:
        raise UserError(f"{params.label} is a definition. Give the label of a result.")


def draft_paper(
    context: Context, referees: Engaged, path: Path, label: str | None, before: StoredRun | None
) -> Draft:
    blind = _blind(referees)
    document = read_document(path, "paper", packages=True, scans=not blind)
    seen = document.format is Format.PDF and not blind
    pictures, images = _pages(document) if seen else ((), {})
    params = PaperParams(
        **dict(referees.params),
        paper=_paper(document),
        window=window_for(referees),
        pictures=pictures,
        label=label,
        takes_over=before is not None,
    )
    if not (pictures or params.chart.parts):
        raise UserError(f"The paper {path} prints nothing. Fill it in, or name another file.")
    _check_label(params, document.name)
    warnings = [*document.warnings, *outline_warnings(document)]
    if seen:  # Those about the PDF's own text no longer apply.
        warnings = [each for each in document.warnings if each not in document.of_its_text]
    elif document.format is Format.PDF:
        warnings.append(f"{', '.join(blind)} cannot see. A model that can would read the pages themselves.")
    spec = referees.spec(params)
    earlier, noticed = take_over(before, spec, params) if before else (Earlier(), [])
    layout = PaperLayout(
        origins=document.origins,
        warnings=(*warnings, *referees.warnings, *noticed),
        earlier=before.id if before else None,
    )
    sources: list[Json] = [
        {"file": file, "bytes": base64.b64encode(data).decode()} for file, data in document.sources.items()
    ]
    estimate, preview = planned(context, spec, params, earlier, layout)
    title = path.name or path.resolve().name
    return Draft(
        f"{label} of {title}" if label else title,
        spec,
        replace(estimate, notes=(*estimate.notes, *referees.library.notes)),
        items={SOURCES: sources, EARLIER: [earlier.stored()]} | referees.library.items,
        material=layout.stored(),
        pictures=images,
        warnings=layout.warnings,
        simulated=bool(before and before.simulated),
        preview=preview,
    )
