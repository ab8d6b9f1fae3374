"""The lemmas that a conversation has proved so far, which its later code may use without repeating them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from worker.proof.lean.candidates import unsound
from worker.proof.lean.commands import Written, names_in
from worker.proof.lean.placement import whole
from worker.proof.lean.records import LemmaRecord, LemmaState, Proof
from worker.tools.lean.reports import Command

_BEFORE_NAME, _AFTER_NAME = r"(?<![\w.'!?])", r"(?![\w'!?])"


def _ordered(wanted: Iterable[str], known: Mapping[str, str]) -> list[str]:
    """The texts in their order, each after the `known` lemmas that it names."""
    order, seen, rank = list[str](), set[str](), {name: at for at, name in enumerate(known)}
    waiting = [(text, False) for text in reversed([*wanted])]
    while waiting:
        text, ready = waiting.pop()
        if ready:
            order.append(text)
        elif text not in seen:
            seen.add(text)
            used = sorted(names_in(text) & rank.keys(), key=rank.__getitem__, reverse=True)
            waiting += [(text, True), *((known[name], False) for name in used)]
    return order


def _by_name(texts: Iterable[str]) -> dict[str, str]:
    return {name: text for text in texts if (name := Written(text).name)}


def pruned(proof: Proof) -> Proof:
    """The proof without the lemmas that it never names. They have no attributes, so it cannot use those."""
    used = set(_ordered([proof.tactic, *proof.answers.values()], _by_name(proof.lemmas)))
    return proof.model_copy(update={"lemmas": tuple(each for each in proof.lemmas if each in used)})


def renamed(proof: Proof, stem: str, taken: Callable[[str], bool]) -> Proof:
    """The proof with its lemmas named after `stem`, since holes are worked on side by side."""
    names: dict[str, str] = {}
    for old in (Written(text).head["name"].removesuffix(".") for text in proof.lemmas):
        new = re.sub(r"[^\w'!?]", "_", old if old.startswith(f"{stem}_") else f"{stem}_{old}")
        while taken(new) or new in names.values():
            new += "'"
        names[old] = new
    if not names:
        return proof
    any_old = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(f"{_BEFORE_NAME}(?:{any_old}){_AFTER_NAME}")

    def rename(text: str) -> str:
        return pattern.sub(lambda match: names[match[0]], text)

    answers = {number: rename(text) for number, text in proof.answers.items()}
    changes = {"tactic": rename(proof.tactic), "lemmas": tuple(map(rename, proof.lemmas)), "answers": answers}
    return proof.model_copy(update=changes)


class Lemmas:
    def __init__(self) -> None:
        self.kept: dict[str, str] = {}  # By name. One that is proved again takes the place of the first.
        self.unproved: dict[str, LemmaRecord] = {}  # Those that were handed on, and came back with no proof.

    def under(self, helpers: Sequence[str], *users: str) -> tuple[str, ...]:
        """The `helpers`, with the kept lemmas that they or the `users` need, each before its first use."""
        order = _ordered([*helpers, *users], self.kept | _by_name(helpers))
        return tuple(text for text in order if text in helpers or text not in users)

    def keep(self, texts: Sequence[str], steps: Sequence[Sequence[Command]], barred: Collection[str]) -> None:
        """Keeps each of these commands in which Lean found a whole lemma with nothing wrong."""
        spoilt = set(barred)
        for text, commands in zip(texts, steps, strict=False):
            written = Written(text)
            if written.keyword == "example" or written.keyword.startswith("#"):
                continue
            if not all(each.plain or each.errors for each in commands):
                return  # What follows may owe its meaning to this command.
            faults = (
                each.errors or each.holes or each.hidden_sorry or spoilt.intersection(each.rests_on)
                for each in commands
            )
            if len(commands) != 1 or any(faults) or any(unsound(whole(text), commands)):
                spoilt.update(name for each in commands for name in each.declared)
            elif written.name:
                self.kept[written.name] = text
                self.unproved.pop(written.name, None)

    def records(self) -> tuple[LemmaRecord, ...]:
        kept = (
            LemmaRecord(name=name, text=text, state=LemmaState.PROVED) for name, text in self.kept.items()
        )
        return (*kept, *self.unproved.values())
