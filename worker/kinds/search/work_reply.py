"""Reads what an explorer hands in. All of it reaches the auditors' text, or else the work's remarks."""

import re
from collections.abc import Iterator, Sequence

from worker.kinds.search.records import Work
from worker.proof.markdown import paragraphs
from worker.proof.replies.asides import (
    DRESS,
    Objects,
    finds_fault,
    hedges,
    hedges_or_says,
    leading,
    never,
    nothing,
)
from worker.proof.replies.lists import MAX_LEMMAS, lemmas_mentioned
from worker.proof.replies.sections import (
    Malformed,
    Sections,
    around_code,
    code,
    filled,
    lemma_name,
    names_in,
    word,
)
from worker.proof.state.bank import with_dependencies
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import Claim, Computation, Lemma, OutsideResult, Source

MIN_QUOTATION = 20  # Characters. Anything shorter could be found in any paper.
MAX_COMPUTATIONS = 8  # In one reply. Each may take the whole time limit.
MAX_TALK = 160  # Characters of a greeting. Anything longer may hold a step.

_CLAIMS: dict[Claim, Objects] = {
    Claim.PROOF: finds_fault,
    Claim.DISPROOF: hedges_or_says("partial|incomplete|unproved|unproven|unverified|sketch|special case"),
    Claim.PARTIAL: never,
}
_NOT_STANDARD = hedges_or_says("unverified|unpublished|non-?standard|not (?:really |quite )?(?:standard|in)")
_LEMMA_FIELDS = ("name", "uses", "statement", "proof")

# Tags around what a model writes for itself.
_PRIVATE = re.compile(
    r"<(/?)(?:think|thinking|scratchpad|plan|critique|experiment)(?:-\w{6})?>", re.IGNORECASE
)
# A rule, a fence around the reply, or a heading that only announces a section.
_FRAME = re.compile(
    r"[\s*_#=`:.-]*+(?:(?:xml|text|markdown|html|outside results?|lemmas?|(?:main )?argument|claim"
    r"|open gaps?|answers|solution|(?:corrected|final) work|stage \d[\w :]{0,30})[\s*_#=`:.-]*+)?",
    re.IGNORECASE,
)
_TALK = re.compile(
    r"\W{0,4}(?:here|below|sure|certainly|ok|okay|hello|thanks?|i|i'll|i've|my"
    r"|let me|hope|anything else)\b(?!-)",
    re.IGNORECASE,
)
_MATHEMATICS = re.compile(
    r"[$\\=<>^≤≥∈]|\b(?:let(?! me)|defin\w+|denot\w+|writ\w+|call\w*|means?|stands?|assum\w+|suppos\w+"
    r"|notation|conventions?|throughout|is an?|are)\b",
    re.IGNORECASE,
)
# The first edition sends work back for these. They do not tell flawed proofs from sound ones.
_EVASION = re.compile(
    r"\b(?:(?:is|are) routine|routine (?:to|argument|calculation|check|computation|verification)"
    r"|left to the reader|details are omitted|omit the (?:details|proof)"
    r"|(?:problem|conjecture|question) (?:is|remains) (?:still )?open|open (?:problem|conjecture)"
    r"|should be possible|(?:seems|looks) promising)\b",
    re.IGNORECASE,
)


def _between(text: str, *, opens_reply: bool) -> Iterator[tuple[str, str]]:
    """The parts of a text between sections: each is of the proof (""), unless it is plainly a "remark"."""
    parts = _PRIVATE.split(text)
    for part, slash in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if _FRAME.fullmatch(part := part.strip()):
            continue
        talk = _TALK.match(part) or (opens_reply and len(part.split()) == 1)
        telling = "\n" in part or len(part) > MAX_TALK or _MATHEMATICS.search(part) or finds_fault(part)
        yield "remark" if slash or (talk and not telling) else "", part


def _pieces(reply: Sections) -> Iterator[tuple[str, str]]:
    """The reply's sections, the passages between them (""), and its remarks, in order."""
    yield from (("", f"**Notation.** {body}") for body in reply.every("notation"))
    for index, (tag, body) in enumerate(reply.pieces):
        if not tag:
            yield from _between(body, opens_reply=not index) if reply.edition > 1 else ()
        elif not filled(body):
            continue
        elif tag in ("lemma", "outside", "open") and reply.empty(body):
            # "None. We use only that $x^2 \ge 0$" is a step of the proof.
            yield "" if tag != "open" and _MATHEMATICS.search(body) else "remark", body
        else:
            yield tag, body


def _quotation(source: str) -> str:
    return " ".join(max(re.split('["“”]', source), key=len).split())


def quotations(reply: Sections) -> list[str]:
    """What its outside results claim to quote."""
    bodies = (body for tag, body in _pieces(reply) if tag == "outside")
    found = (_quotation(reply.fields(body, "name", "statement", "source")["source"]) for body in bodies)
    return [quotation for quotation in dict.fromkeys(found) if len(quotation) >= MIN_QUOTATION]


def _outside(reply: Sections, body: str, references: str) -> OutsideResult:
    """An outside result. A source other than "standard" counts only if it is found in the references."""
    said = reply.fields(body, "name", "statement", "source")
    heading, _, rest = said[""].partition("\n")
    name = (said["name"] or heading or "Unnamed result").strip("*_ .")
    source, citation = Source.UNVERIFIED, filled(said["source"])
    quotation = _quotation(said["source"])
    named = leading("standard|unverified", citation)
    if named and named.value.lower() == Source.STANDARD and not _NOT_STANDARD(named.aside):
        source, citation = Source.STANDARD, named.aside if named.set_off else citation
    elif len(quotation) >= MIN_QUOTATION and quotation in references:
        source = Source.REFERENCE
        citation = " ".join(citation.split()).replace(quotation, "").strip(DRESS + ":,")
    elif named and not named.aside:
        citation = ""
    quotation = quotation if source is Source.REFERENCE else ""
    result = OutsideResult(name=name, statement=said["statement"], source=source, quotation=quotation)
    if reply.edition == 1:
        return result
    statement = paragraphs(said[""] if said["name"] else rest.strip(), said["statement"])
    return result.model_copy(update={"statement": statement, "citation": citation})


def _computation(reply: Sections, body: str, number: int) -> Computation:
    fenced = body.count("```") > 1
    said = reply.fields(around_code(body) if fenced else body, "name", "establishes", "program")
    program = code(body if fenced else said["program"])
    name, _, after_name = said["name"].partition("\n")
    establishes = paragraphs(said[""], after_name.strip(), said["establishes"], said["program"] * fenced)
    if not (program.strip() and establishes):
        raise Malformed("a computation lacks its `establishes:` or its fenced program")
    return Computation(name=name.strip(DRESS) or str(number), establishes=establishes, program=program)


def _computations(reply: Sections) -> tuple[Computation, ...]:
    if len(bodies := reply.every("computation")) > MAX_COMPUTATIONS:
        raise Malformed(f"it has over {MAX_COMPUTATIONS} computations")
    return tuple(_computation(reply, body, number) for number, body in enumerate(bodies, 1))


def _fold_in(said: dict[str, str], outside: Sequence[OutsideResult]) -> dict[str, str]:
    """A lemma's fields, with all that stands around them moved into its title, statement or proof."""
    name, _, after_name = said["name"].partition("\n")
    uses, *after_uses = re.split(r"\n(?![ \t]{0,8}[-*•] )", said["uses"], maxsplit=1)
    statement = paragraphs(said[""], after_name.strip(), "".join(after_uses).strip(), said["statement"])
    alias = lemma_name(name)
    titled = leading(rf"(?:lemma )?{re.escape(alias[:40])}", name) if alias else None
    title = titled.aside if titled and (titled.set_off or re.search(r"\d", alias)) else name.strip(DRESS)
    known = {"lemma", "lemmas", "and"}
    known.update(token.casefold() for each in outside for token in names_in(each.name))
    tokens = re.findall(r"[^\s,;.*`'’–-]+", re.sub(LEMMA_ID, "", filled(uses)))
    plain = all(token.casefold() in known or token.isdigit() for token in tokens)
    proof = (
        said["proof"] if plain or not filled(said["proof"]) else f"{said['proof']}\n(Uses: {uses.strip()})"
    )
    return said | {"statement": statement, "proof": proof, "title": title}


def _mentioned(reply: Sections, text: str) -> list[str]:
    return lemmas_mentioned(text) if reply.edition > 1 else re.findall(LEMMA_ID, text)


def _lemmas(
    prefix: str,
    reply: Sections,
    written: Sequence[tuple[str, tuple[str, ...]]],
    outside: Sequence[OutsideResult],
    first: int,
) -> Iterator[Lemma]:
    """The work's lemmas. `written` holds the section and the setting of each."""
    said = [reply.fields(body, *_LEMMA_FIELDS) for body, _ in written]
    if reply.edition > 1:
        said = [_fold_in(each, outside) for each in said]
    if not all(each["statement"] and filled(each["proof"]) for each in said):
        raise Malformed("a lemma lacks its `statement:` or its `proof:`")
    ids = [f"{prefix}{number}" for number in range(first, first + len(said))]
    names = [lemma_name(each["name"]) for each in said]
    own = dict(zip(names, ids, strict=True))
    for each, name, lemma_id, (_, setting) in zip(said, names, ids, written, strict=True):
        text = "\n".join((each["uses"], each["statement"], each["proof"]))
        # An id that is used without being declared is a dependency all the same.
        cited = [*filter(own.__contains__, names_in(each["uses"])), *_mentioned(reply, text)]
        uses, folded = dict.fromkeys(own.get(token, token) for token in cited), text.casefold()
        yield Lemma(
            id=lemma_id,
            alias="" if name == lemma_id else name,
            title=each.get("title", ""),
            setting=setting,
            statement=each["statement"],
            proof=each["proof"],
            uses=tuple(used for used in uses if used != lemma_id),
            outside=tuple(result for result in outside if word(result.name) in folded),
        )


def read_work(prefix: str, references: str, reply: Sections, first: int = 1) -> Work:
    """The work in a reply, with its lemmas numbered from `first`.

    A passage before a lemma is its setting. One after the last lemma is part of the argument.
    """
    claim, aside = reply.chosen("claim", Claim, _CLAIMS)
    if claim is not Claim.PARTIAL:
        reply.required("argument")
    pieces, references = list(_pieces(reply)), " ".join(references.split())
    places = [index for index, (tag, _) in enumerate(pieces) if tag == "lemma"]
    if len(places) > MAX_LEMMAS:
        raise Malformed(f"it has over {MAX_LEMMAS} lemmas")
    written = [(pieces[at][1], tuple(body for tag, body in pieces[:at] if not tag)) for at in places]
    outside = tuple(_outside(reply, body, references) for tag, body in pieces if tag == "outside")
    lemmas = tuple(_lemmas(prefix, reply, written, outside, first))
    last = max(places, default=-1)
    argument = paragraphs(
        *(body for at, (tag, body) in enumerate(pieces) if tag == "argument" or (not tag and at > last))
    )
    proofs = "\n".join((argument, *(lemma.proof for lemma in lemmas))) if reply.edition == 1 else ""
    return Work(
        claim=claim,
        argument=argument,
        lemmas=lemmas,
        outside=outside,
        open_gaps=tuple(reply.every("open")),
        answers=reply.joined("answers"),
        cites=tuple(_mentioned(reply, paragraphs(*(lemmas[-1].setting if lemmas else ()), argument))),
        remarks=tuple(filter(None, (*(body for tag, body in pieces if tag == "remark"), aside))),
        evasions=tuple(dict.fromkeys(match[0].lower() for match in _EVASION.finditer(proofs))),
        computations=_computations(reply),
    )


def _rewritten(draft: Work, work: Work, reply: Sections) -> Work:
    """The work with the draft's lemmas, outside results and computations that it only names."""
    lemmas = work.lemmas or with_dependencies(work.cites, {each.id: each for each in draft.lemmas})
    text = paragraphs(work.argument, *(lemma.proof for lemma in lemmas)).casefold()
    named = tuple(each for each in draft.outside if reply.edition > 1 and word(each.name) in text)
    kept = (phrase for phrase in draft.evasions if phrase in text and reply.edition == 1)
    evasions = tuple(dict.fromkeys((*work.evasions, *kept)))
    computations = work.computations or tuple(each for each in draft.computations if word(each.name) in text)
    return work.model_copy(
        update={
            "lemmas": lemmas,
            "outside": work.outside or named,
            "evasions": evasions,
            "computations": computations,
        }
    )


def _unchanged(references: str, draft: Work, reply: Sections) -> Work:
    """The draft, with what the review adds to it."""
    claim, aside = draft.claim, ""
    if any(tag == "claim" for tag, _ in reply.found):
        claim, aside = reply.chosen("claim", Claim, _CLAIMS)
    work = draft.model_copy(
        update={"claim": claim, "open_gaps": tuple(reply.every("open")) or draft.open_gaps}
    )
    if reply.edition == 1:
        return work
    pieces, references = list(_pieces(reply)), " ".join(references.split())
    said = [body for tag, body in pieces if not tag or (tag == "unchanged" and word(body) != "yes")]
    # "Yes, except that line 3 should read n + 1" corrects the proof.
    added = [body for body in said if (hedges(body) or _MATHEMATICS.search(body)) and not nothing(body)]
    added = [body for body in added if finds_fault(body) or not leading("yes", body)]
    remarks = [body for tag, body in pieces if tag == "remark"] + [body for body in said if body not in added]
    outside = (_outside(reply, body, references) for tag, body in pieces if tag == "outside")
    computations = {each.name: each for each in (*draft.computations, *_computations(reply))}
    return work.model_copy(
        update={
            "argument": paragraphs(draft.argument, *(f"Added on review: {body}" for body in added)),
            "outside": (*draft.outside, *outside),
            "computations": tuple(computations.values()),
            "remarks": (*draft.remarks, *filter(None, (*remarks, aside))),
        }
    )


def read_review(prefix: str, references: str, draft: Work, reply: Sections, first: int = 1) -> Work:
    """The work after its author's review. What the review does not write out is taken from the draft."""
    tags = {tag for tag, _ in reply.found}
    if (
        reply.every("lemma")
        or reply.joined("argument")
        or tags.isdisjoint(("unchanged", "open", "answers", "computation"))
    ):
        work = _rewritten(draft, read_work(prefix, references, reply, first), reply)
    else:
        work = _unchanged(references, draft, reply)
    return work.model_copy(update={"answers": reply.joined("answers") or draft.answers})
