"""Reads the prover's replies, and gives their lemmas names that nothing else has."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from worker.proof.replies.sections import Malformed, Sections, code
from worker.proof.roles.conversation import ReplyFormat

MAX_PROOFS = 4  # Alternatives in one reply.

_DECLARATION = re.compile(
    r"^( *(?:(?:private|noncomputable) +)*)(theorem|lemma|def) +([^\s(\[{⦃:]+)", re.MULTILINE
)
_BEFORE_NAME, _AFTER_NAME = r"(?<![\w.'!?])", r"(?![\w'!?])"
_BEFORE_TACTICS = re.compile(r"(?:(?:theorem|lemma|example)\b.*?:=\s*|:=\s*)?by\b *", re.DOTALL)
_NAME = re.compile(r"[^\W\d][\w'!?]*")


@dataclass(frozen=True)
class Proposal:
    lemmas: str = ""
    proofs: tuple[str, ...] = ()
    scratch: str = ""  # Commands whose output the model wants to see.
    objection: str = ""  # Why it holds the goal to be false.

    def renamed(self, stem: str, taken: Callable[[str], bool]) -> "Proposal":
        """The proposal with its lemmas named after `stem`, since goals are worked on side by side."""
        names: dict[str, str] = {}
        for _, _, old in _DECLARATION.findall(self.lemmas):
            old = old.removesuffix(".")  # Before universe parameters.
            new = old if old.startswith(f"{stem}_") else f"{stem}_{old}"
            new = re.sub(r"[^\w'!?]", "_", new)
            while taken(new) or new in names.values():
                new += "'"
            names.setdefault(old, new)
        if not names:
            return self
        any_old = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        pattern = re.compile(f"{_BEFORE_NAME}(?:{any_old}){_AFTER_NAME}")

        def rename(text: str) -> str:
            return pattern.sub(lambda match: names[match[0]], text)

        return replace(self, lemmas=rename(self.lemmas), proofs=tuple(map(rename, self.proofs)))


def names_in(text: str) -> set[str]:
    return set(_NAME.findall(text))


def _lean(reply: Sections, section: str) -> Iterator[str]:
    """The code of each such section. A body comes stripped, so its first line gets its indentation back."""
    for body in reply.bodies(section):
        indented = re.search(rf">\s*\n([ \t]*){re.escape(body)}\s*<", reply.text)
        text = code((indented[1] if indented else "") + body)
        text = text.replace("\r\n", "\n").replace("\t", "  ").replace("\0", "")
        yield textwrap.dedent(text.encode(errors="replace").decode()).strip()


def _tactic(text: str) -> str:
    """A proof without a leading `by`, since the hole has its own, or a statement repeated before that."""
    if (lead := _BEFORE_TACTICS.match(text)) is None:
        return text
    first, _, rest = text[lead.end() :].partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()


def _read(reply: Sections) -> Proposal:
    lemmas = "\n\n".join(_lean(reply, "lemmas"))
    proposal = Proposal(
        # Core Lean has no `lemma`.
        lemmas=_DECLARATION.sub(lambda it: f"{it[1]}{it[2].replace('lemma', 'theorem')} {it[3]}", lemmas),
        proofs=tuple(filter(None, map(_tactic, _lean(reply, "proof"))))[:MAX_PROOFS],
        scratch="\n\n".join(_lean(reply, "scratch")),
        objection="\n\n".join(body for body in reply.bodies("false") if reply.reports("false", body)),
    )
    if not (proposal.proofs or proposal.scratch or proposal.objection):
        raise Malformed("it has no proof section")
    return proposal


_SECTIONS = ("lemmas", "proof", "scratch", "false")
DIRECT = ReplyFormat("lean_goal", _SECTIONS, _read)
SKETCH = ReplyFormat("lean_sketch", _SECTIONS, _read)
