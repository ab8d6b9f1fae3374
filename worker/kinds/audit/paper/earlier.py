"""What an audit takes over from earlier ones. Code sets the least that is bought again; a model may add."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from models.frozen import Frozen
from models.jobs import Finished
from models.reachable import reachable
from worker.kinds.audit.paper.edits import Edit
from worker.kinds.audit.paper.examining import Assignment, lane_of
from worker.kinds.audit.paper.graph import borrowed_from, relied_on
from worker.kinds.audit.paper.parts import PaperMap, Part, PartKind
from worker.kinds.audit.paper.responses import Response
from worker.kinds.audit.paper.text import located, numbers
from worker.proof.replies.lists import KEY, keys_in
from worker.proof.replies.sections import Malformed, Sections, fingerprint
from worker.proof.replies.words import NONE, one_of
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.state.records import Gap
from worker.proof.state.scrutiny import Scrutiny

EARLIER = "earlier"  # The name of the run's list whose one item is an `Earlier`.
DISTINCT_PASSAGE = 40  # Characters. A shorter passage is looked for only where it stood.
_ALL = "all"

Endings = dict[str, Finished]  # Of one lane's jobs, by key.


class Grounds(Frozen):
    """Hashes of all that a part's verdict depends on."""

    text: str  # With its macros, and what it is offered as.
    statements: dict[str, str]  # By key, those that it uses or mentions, with their definitions and macros.
    proofs: dict[str, str]  # By key, those that it borrows from.
    context: str  # All that lies outside proofs.


class PastAudit(Frozen):
    grounds: Grounds
    assignment: Assignment
    endings: Endings
    findings: tuple[str, ...]  # Their ids.
    latest: bool  # It is of the version that the difference is taken from.


class Raised(Frozen):
    """A serious objection that stands, or that the author's response has cleared."""

    gap: Gap
    key: str  # Of its part.
    text: str  # The fingerprint of that.
    passages: tuple[str, ...]  # The lines that it names.
    line: int | None  # Where it stood in the latest version. None if it is from an older one.
    overview: bool


class Earlier(Frozen):
    lines: tuple[str, ...] = ()  # Of the latest version that was mapped.
    parts: tuple[Part, ...] = ()
    last_key: int = 0
    audits: tuple[PastAudit, ...] = ()  # The newest first.
    raised: tuple[Raised, ...] = ()
    responses: tuple[Response, ...] = ()
    lanes: dict[str, Endings] = {}  # Those that audit no part, by key.


def _hash(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


class Hashes:
    """The grounds of one version's parts."""

    def __init__(self, chart: PaperMap) -> None:
        self._chart, self._paper = chart, chart.paper
        self._definitions = {part.key for part in chart.statements if not part.is_claim}

    def _of(self, text: str, *more: str) -> str:
        return _hash(text, *self._paper.macros_for(text), *more)

    @cached_property
    def context(self) -> str:
        return fingerprint(self._chart.outside_proofs)

    @cached_property
    def texts(self) -> dict[str, str]:
        parts = self._chart.parts.values()
        # The same words may be true in one section and false in another, so a statement is known by its key.
        return {
            each.key: self._of(
                self._paper.excerpt(each.text), each.key if each.statement else each.kind, each.offered
            )
            for each in parts
        }

    @cached_property
    def statements(self) -> dict[str, str]:
        chart = self._chart
        own = {each.key: self._of(self._paper.excerpt(each.statement)) for each in chart.statements}
        # A statement means what its definitions do, and what it names, as in "under the hypotheses of".
        needs = {
            each.key: chart.cited(each.statement) | (self._definitions & {*(each.uses or ())})
            for each in chart.statements
        }
        return {
            key: _hash(*(own[each] for each in sorted(reachable([key], needs.__getitem__)))) for key in own
        }

    def _named(self, part: Part) -> set[str]:
        return {*(part.uses or ()), *self._chart.cited(part.text)} - {part.key}

    def grounds(self, part: Part, scrutiny: Scrutiny) -> Grounds:
        used = self._named(part) | relied_on(scrutiny)
        if part.kind is PartKind.OVERVIEW:
            used = set(self.statements)
        borrowed = borrowed_from(self._chart, part, scrutiny) | self._chart.enclosing(part)
        return Grounds(
            text=self.texts[part.key],
            statements={key: self.statements[key] for key in sorted(used & self.statements.keys())},
            proofs={key: self.texts[key] for key in sorted(borrowed & self.statements.keys())},
            context=self.context,
        )

    def still_hold(self, part: Part, grounds: Grounds) -> bool:
        """Whether nothing has changed that code knows a verdict on this part to depend on."""
        return (
            all(self.statements.get(key) == then for key, then in grounds.statements.items())
            and all(self.texts.get(key) == then for key, then in grounds.proofs.items())
            and self._named(part) <= grounds.statements.keys()
        )


def raised_in(chart: PaperMap, part: Part, findings: Iterable[Gap], *, latest: bool = True) -> list[Raised]:
    lines, text = chart.paper.excerpt_lines(part.text), chart.paper.excerpt(part.text)
    own = text.split("\n")
    return [
        Raised(
            gap=gap,
            key=part.key,
            text=fingerprint(text),
            passages=tuple("\n".join(own[first - 1 : last]) for first, last in gap.spans),
            line=abs(lines[min((gap.lines or (1, 1))[0], len(lines)) - 1]) if latest else None,
            overview=part.kind is PartKind.OVERVIEW,
        )
        for gap in findings
        if gap.stands or (gap.serious and (gap.set_aside or gap.answer))
    ]


def _is_at(raised: Raised, gap: Gap, text: str) -> bool:
    """Whether the gap's lines of the text are the very passages that were objected to."""
    lines = (line for first, last in gap.spans for line in text.split("\n")[first - 1 : last])
    return fingerprint("".join(lines)) == fingerprint("".join(raised.passages))


def _moved_to(raised: Raised, text: str) -> Gap | None:
    """The objection at its new lines, if the text still holds all that it names."""
    spans = [located(passage, text) for passage in raised.passages]
    if not (spans and all(spans)):
        return None
    gap = raised.gap.model_copy(update={"lines": spans[0], "more_lines": tuple(spans[1:])})
    # A word that is added to a line may be the very fault, so it ends a dismissal.
    return gap if gap.stands or _is_at(raised, gap, text) else None


def handed_on(
    chart: PaperMap, raised: Sequence[Raised], edit: Edit
) -> tuple[dict[str, list[Gap]], dict[str, list[str]]]:
    """By key: the objections to lines that have not changed, and the words of those to lines that have."""
    inherited, earlier = defaultdict(list), defaultdict(list)
    texts = {key: chart.paper.excerpt(part.text) for key, part in chart.parts.items() if part.text and raised}
    unchanged = {
        (fingerprint(text), chart.parts[key].kind is PartKind.OVERVIEW): key for key, text in texts.items()
    }
    for each in raised:
        kept = each.key if fingerprint(texts.get(each.key, "")) == each.text else None
        if key := kept or unchanged.get((each.text, each.overview)):
            same = _is_at(each, each.gap, texts[key])
            inherited[key].append(each.gap if same else _moved_to(each, texts[key]) or each.gap)
        elif each.line is not None:
            alike = [key for key in texts if (chart.parts[key].kind is PartKind.OVERVIEW) == each.overview]
            line = edit.line(each.line)
            there = [key for key in alike if line in numbers(chart.parts[key].text)]
            elsewhere = alike if sum(map(len, each.passages)) >= DISTINCT_PASSAGE else []
            moved = ((key, gap) for key in (*there, *elsewhere) if (gap := _moved_to(each, texts[key])))
            if found := next(moved, None):
                inherited[found[0]].append(found[1])
            elif each.gap.stands and there:
                earlier[there[-1]].append(each.gap.text)
    return inherited, earlier


def reusable(chart: PaperMap, audits: Sequence[PastAudit]) -> tuple[dict[str, int], set[str]]:
    """By key, the place of the audit that code lets each part keep. Also the keys of those parts that keep
    it only if a model finds them untouched by what has changed outside proofs."""
    hashes, by_text = Hashes(chart), defaultdict(list)
    for place, audit in enumerate(audits):
        by_text[audit.grounds.text].append(place)
    found, unsure = {}, set()
    for key, part in chart.parts.items() if audits else ():
        places = [at for at in by_text[hashes.texts[key]] if hashes.still_hold(part, audits[at].grounds)]
        exact = [at for at in places if audits[at].grounds.context == hashes.context]
        if best := exact or [at for at in places if audits[at].latest]:
            found[key] = best[0]
            unsure |= set() if exact else {key}
    return found, unsure


def assigned(
    chart: PaperMap, seats: int, earlier: Earlier, edit: Edit, reused: Mapping[str, int]
) -> dict[str, Assignment]:
    """How each part is audited. No panel shrinks, as that could drop an objector."""
    inherited, changed = handed_on(chart, earlier.raised, edit)
    found = {}
    for key, part in ((key, part) for key, part in chart.parts.items() if part.text):
        size = 1 if part.kind is PartKind.OVERVIEW else seats
        own = Assignment(lane=lane_of(key), seats=size, earlier=tuple(dict.fromkeys(changed[key])))
        gaps = {gap.id: gap for gap in inherited[key]}
        if key in reused:
            past = earlier.audits[reused[key]]
            gaps = {name: gap for name, gap in gaps.items() if name not in past.findings}
            gaps |= {gap.id: gap for gap in past.assignment.inherited}
            size = max(size, past.assignment.seats)
            own = past.assignment.model_copy(update={"lane": own.lane, "seats": size, "past": reused[key]})
        found[key] = own.model_copy(update={"inherited": tuple(gaps.values())})
    return found


def _read_affected(offered: Collection[str], reply: Sections) -> list[str]:
    said = "\n".join(body for tag, body in reply.found if tag == "affected")
    word, only_keys = one_of((NONE, _ALL), said), not re.search(r"\w", KEY.sub("", said).replace("and", ""))
    if reply.after("affected") or not (word or (only_keys and keys_in(said))):
        raise Malformed("it does not end with an affected section that holds only keys, NONE or ALL")
    return list(offered if word == _ALL else keys_in(said))


def affected(asker: Asker, difference: str, listing: Mapping[str, str]) -> list[str]:
    """Which of the listed parts an edit may touch. With no readable answer, all of them."""
    form = ReplyFormat(
        "paper_edit", ("reason", "affected"), lambda reply: _read_affected(listing, reply), wrap_up=False
    )
    answer = ask(asker, "edit", Role.MAPPER, form, difference=difference, listing="\n".join(listing.values()))
    return list(listing) if answer.value is None else answer.value
