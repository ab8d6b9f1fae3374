"""Reads what an explorer hands in. All of it reaches the auditors' text, or else the work's remarks."""

import re
from collections.abc import Iterator, Sequence

from worker.kinds.search.records import Work
from worker.proof.markdown import paragraphs
from worker.proof.replies.lists import MAX_LEMMAS, lemmas_mentioned
from worker.proof.replies.sections import Malformed, Sections, around_code, code, fields, lemma_name, names_in
from worker.proof.replies.words import MARKUP, filled, one_of, opens_with, word
from worker.proof.state.bank import with_dependencies
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import Claim, Computation, Lemma, OutsideResult, Source

MIN_QUOTATION = 20  # Characters. Anything shorter could be found in any paper.
MAX_COMPUTATIONS = 8  # In one reply. Each may take the whole time limit.

_LEMMA_FIELDS = ("name", "uses", "statement", "proof")
_YES_NO = ("yes", "no")
_NOTHING = "nothing"
_CLAIMS = (*Claim, _NOTHING)
_SOURCES = (Source.STANDARD, Source.UNVERIFIED)
# The field that shows a section to be what its tag says, and no way of saying that there is none.
_TELLING_FIELD = {"lemma": "proof", "outside": "statement", "computation": "establishes"}
# Tags around what a model writes for itself.
_PRIVATE = re.compile(
    r"<(/?)(?:think|thinking|scratchpad|plan|critique|experiment)(?:-\w{6})?>", re.IGNORECASE
)
_HEADING = re.compile(r"^ {0,3}#{1,6} [^$\n]*$", re.MULTILINE)


def _between(text: str) -> Iterator[tuple[str, str]]:
    """The parts of a text between sections: each is of the proof (""), unless it stands in private tags."""
    parts = _PRIVATE.split(text)
    for part, slash in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if word(_HEADING.sub("", part)).strip("="):  # Headings, rules and fences only frame the sections.
            yield "remark" if slash else "", part.strip()


def _pieces(reply: Sections, claim: Claim = Claim.PARTIAL) -> Iterator[tuple[str, str]]:
    """The reply's sections, the passages between them (""), and its remarks, in order."""
    yield from (("", f"**Notation.** {body}") for body in reply.bodies("notation"))
    for tag, body in reply.pieces:
        if not tag:
            yield from _between(body)
        elif tag in _TELLING_FIELD and filled(body):
            in_form = bool(fields(body, _TELLING_FIELD[tag])[_TELLING_FIELD[tag]]) or "```" in body
            yield tag if reply.reports(tag, body, in_form=in_form) else "remark", body
        elif tag == "open" and filled(body):
            yield tag if reply.reports(tag, body, in_form=claim is Claim.PARTIAL) else "remark", body
        elif filled(body):
            yield tag, body


def _of(tag: str, pieces: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(body for name, body in pieces if name == tag)


def _quotation(source: str) -> str:
    return " ".join(max(re.split('["“”]', source), key=len).split())


def quotations(reply: Sections) -> list[str]:
    """What its outside results claim to quote."""
    found = (
        _quotation(fields(body, "name", "statement", "source")["source"]) for body in reply.bodies("outside")
    )
    return [quotation for quotation in dict.fromkeys(found) if len(quotation) >= MIN_QUOTATION]


def _outside(reply: Sections, body: str, references: str) -> OutsideResult:
    """An outside result. A source other than "standard" counts only if it is found in the references."""
    said = fields(body, "name", "statement", "source")
    heading, _, rest = said[""].partition("\n")
    source, citation, quotation = Source.UNVERIFIED, filled(said["source"]), _quotation(said["source"])
    if len(quotation) >= MIN_QUOTATION and quotation in references:
        source = Source.REFERENCE
        citation = " ".join(citation.split()).replace(quotation, "").strip(MARKUP + ",")
    elif opens_with(Source.STANDARD, citation):
        source = reply.word_in("outside", citation, _SOURCES, "source") or source
    return OutsideResult(
        name=(said["name"] or heading or "Unnamed result").strip("*_ ."),
        statement=paragraphs(said[""] if said["name"] else rest.strip(), said["statement"]),
        source=source,
        quotation=quotation if source is Source.REFERENCE else "",
        citation="" if one_of(_SOURCES, citation) else citation,
    )


def _computation(body: str, number: int) -> Computation:
    fenced = body.count("```") > 1
    said = fields(around_code(body) if fenced else body, "name", "establishes", "program")
    program = code(body if fenced else said["program"])
    name, _, after_name = said["name"].partition("\n")
    establishes = paragraphs(
        said[""], after_name.strip(), said["establishes"], said["program"] if fenced else ""
    )
    if not (program.strip() and establishes):
        raise Malformed("a computation lacks its `establishes:` or its fenced program")
    return Computation(name=name.strip(MARKUP) or str(number), establishes=establishes, program=program)


def _computations(pieces: Sequence[tuple[str, str]]) -> tuple[Computation, ...]:
    if len(bodies := _of("computation", pieces)) > MAX_COMPUTATIONS:
        raise Malformed(f"it has over {MAX_COMPUTATIONS} computations")
    return tuple(_computation(body, number) for number, body in enumerate(bodies, 1))


def _fold_in(said: dict[str, str], outside: Sequence[OutsideResult]) -> dict[str, str]:
    """A lemma's fields, with all that stands around them moved into its title, statement or proof."""
    name, _, after_name = said["name"].partition("\n")
    uses, *after_uses = re.split(r"\n(?![ \t]{0,8}[-*•] )", said["uses"], maxsplit=1)
    statement = paragraphs(said[""], after_name.strip(), "".join(after_uses).strip(), said["statement"])
    alias = lemma_name(name)
    numbered = re.search(r"\d", alias) or word(name) in (alias.casefold(), f"lemma {alias.casefold()}")
    title = (name.partition(alias)[2] if alias and numbered else name).strip(" *_`.:—–-")
    title = title[1:-1] if re.fullmatch(r"\([^()]*\)", title) else title
    known = {"lemma", "lemmas", "and"}
    known.update(token.casefold() for each in outside for token in names_in(each.name))
    tokens = re.findall(r"[^\s,;.*`'’–-]+", re.sub(LEMMA_ID, "", filled(uses)))
    plain = all(token.casefold() in known or token.isdigit() for token in tokens)
    proof = (
        said["proof"] if plain or not filled(said["proof"]) else f"{said['proof']}\n(Uses: {uses.strip()})"
    )
    return said | {"statement": statement, "proof": proof, "title": title}


def _lemmas(
    prefix: str,
    written: Sequence[tuple[str, tuple[str, ...]]],
    outside: Sequence[OutsideResult],
    first: int,
) -> Iterator[Lemma]:
    """The work's lemmas. `written` holds the section and the setting of each."""
    said = [_fold_in(fields(body, *_LEMMA_FIELDS), outside) for body, _ in written]
    if not all(each["statement"] and filled(each["proof"]) for each in said):
        raise Malformed("a lemma lacks its `statement:` or its `proof:`")
    ids = [f"{prefix}{number}" for number in range(first, first + len(said))]
    names = [lemma_name(each["name"]) for each in said]
    own = dict(zip(names, ids, strict=True))
    for each, name, lemma_id, (_, setting) in zip(said, names, ids, written, strict=True):
        text = "\n".join((each["uses"], each["statement"], each["proof"]))
        # An id that is used without being declared is a dependency all the same.
        cited = [*filter(own.__contains__, names_in(each["uses"])), *lemmas_mentioned(text)]
        uses, folded = dict.fromkeys(own.get(token, token) for token in cited), text.casefold()
        yield Lemma(
            id=lemma_id,
            alias="" if name == lemma_id else name,
            title=each["title"],
            setting=setting,
            statement=each["statement"],
            proof=each["proof"],
            uses=tuple(used for used in uses if used != lemma_id),
            outside=tuple(result for result in outside if word(result.name) in folded),
        )


def _claim(reply: Sections) -> Claim | None:
    """What it claims, or None for nothing. A lemma is worth an audit, whatever its author makes of it."""
    if (said := reply.choice("claim", _CLAIMS)) != _NOTHING:
        return Claim(said)
    return Claim.PARTIAL if any(fields(body, "proof")["proof"] for body in reply.bodies("lemma")) else None


def _nothing(reply: Sections) -> Work:
    """The work of an author who has proved nothing: only what it says of its attempt."""
    return Work(
        claim=Claim.PARTIAL,
        nothing=True,
        open_gaps=tuple(reply.bodies("open")),
        remarks=tuple(reply.bodies("argument")),
    )


def read_work(prefix: str, references: str, reply: Sections, first: int = 1) -> Work:
    """The work in a reply, with its lemmas numbered from `first`.

    A passage before a lemma is its setting. One after the last lemma is part of the argument.
    """
    if (claim := _claim(reply)) is None:
        return _nothing(reply)
    if claim is not Claim.PARTIAL:
        reply.required("argument")
    pieces, references = list(_pieces(reply, claim)), " ".join(references.split())
    places = [index for index, (tag, _) in enumerate(pieces) if tag == "lemma"]
    if len(places) > MAX_LEMMAS:
        raise Malformed(f"it has over {MAX_LEMMAS} lemmas")
    written = [(pieces[at][1], tuple(body for tag, body in pieces[:at] if not tag)) for at in places]
    outside = tuple(_outside(reply, body, references) for tag, body in pieces if tag == "outside")
    lemmas = tuple(_lemmas(prefix, written, outside, first))
    last = max(places, default=-1)
    argument = paragraphs(
        *(body for at, (tag, body) in enumerate(pieces) if tag == "argument" or (not tag and at > last))
    )
    return Work(
        claim=claim,
        argument=argument,
        lemmas=lemmas,
        outside=outside,
        open_gaps=_of("open", pieces),
        answers=reply.joined("answers"),
        cites=tuple(lemmas_mentioned(paragraphs(*(lemmas[-1].setting if lemmas else ()), argument))),
        remarks=(
            *_of("remark", pieces),
            *(body for body in _of("claim", pieces) if not one_of(_CLAIMS, body)),
        ),
        computations=_computations(pieces),
    )


def _rewritten(draft: Work, work: Work) -> Work:
    """The work with the draft's lemmas, outside results and computations that it only names."""
    lemmas = work.lemmas or with_dependencies(work.cites, {each.id: each for each in draft.lemmas})
    text = paragraphs(work.argument, *(lemma.proof for lemma in lemmas)).casefold()
    named = tuple(each for each in draft.outside if word(each.name) in text)
    computations = work.computations or tuple(each for each in draft.computations if word(each.name) in text)
    return work.model_copy(
        update={"lemmas": lemmas, "outside": work.outside or named, "computations": computations}
    )


def _unchanged(references: str, draft: Work, reply: Sections, claim: Claim) -> Work:
    """The draft, with what the review adds to it."""
    tags = {tag for tag, _ in reply.found}
    # A review that only admits to a gap need not write the work out, and must not be lost for that.
    if "unchanged" in tags and not reply.bodies("open") and reply.choice("unchanged", _YES_NO) == "no":
        raise Malformed("it changes the draft, and does not write out the whole corrected work")
    pieces, references = list(_pieces(reply, claim)), " ".join(references.split())
    outside = (_outside(reply, body, references) for body in _of("outside", pieces))
    wordy = (body for body in _of("unchanged", pieces) if not one_of(_YES_NO, body))
    computations = {each.name: each for each in (*draft.computations, *_computations(pieces))}
    return draft.model_copy(
        update={
            "claim": claim,
            "open_gaps": _of("open", pieces) or draft.open_gaps,
            "argument": paragraphs(draft.argument, *(f"Added on review: {body}" for body in _of("", pieces))),
            "outside": (*draft.outside, *outside),
            "computations": tuple(computations.values()),
            "remarks": (*draft.remarks, *_of("remark", pieces), *wordy),
        }
    )


def read_review(prefix: str, references: str, draft: Work, reply: Sections, first: int = 1) -> Work:
    """The work after its author's review. What the review does not write out is taken from the draft."""
    tags = {tag for tag, _ in reply.found}
    if (claim := _claim(reply) if "claim" in tags else draft.claim) is None:
        return _nothing(reply)
    if (
        reply.bodies("lemma")
        or reply.joined("argument")
        or tags.isdisjoint(("unchanged", "open", "answers", "computation"))
    ):
        work = _rewritten(draft, read_work(prefix, references, reply, first))
    else:
        work = _unchanged(references, draft, reply, claim)
    return work.model_copy(update={"answers": reply.joined("answers") or draft.answers})
