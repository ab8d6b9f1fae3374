"""Sorts a model's Lean text into helpers, the hole's tactics and answers, and drops what repeats the file."""

from dataclasses import dataclass, field
from functools import lru_cache

from worker.proof.lean.commands import Written, commands, is_tactics, squeezed
from worker.proof.lean.fitting import fit, value_of, without_by
from worker.proof.lean.placement import Placement

REFUTATION = "refutation"  # The name of a theorem that refutes the goal.
_HEADER = ("import", "module", "prelude")


@dataclass
class Draft:
    helpers: list[Written] = field(default_factory=list)  # Every command but the hole's own.
    own: Written | None = None  # The hole's declaration, if the text has it.
    tactic: str | None = None
    prefix: str = ""
    answers: dict[int, str] = field(default_factory=dict)

    @property
    def refutes(self) -> bool:
        return not self.own and any(each.name == REFUTATION for each in self.helpers)


@lru_cache(maxsize=64)  # A conversation is replayed after each of its jobs.
def _repeatable(source: str, place: int) -> frozenset[str]:
    """The commands of the file that a model may write out again: all before the place, and every `end`."""
    ends = (each for each in commands(source[place:]) if each.keyword == "end")
    return frozenset(squeezed(each.code) for each in (*commands(source[:place]), *ends))


def _take_own(draft: Draft, command: Written, placement: Placement) -> bool:
    """Whether the command is the hole's declaration, by its name or else by its statement."""
    ours, blanks = Written(placement.site.text), placement.blanks_within
    if not (command.name or command.keyword in ("example", ours.keyword)) or command.name == REFUTATION:
        return False
    answers, tactic = fit(command, ours, [each.sorry for each in blanks], placement.site.sorry)
    if tactic is None and not (ours.name and command.name == ours.name):
        return False
    added = [each for each in command.lead if each not in ours.lead]
    # Around the statement, an `open` could change its meaning. Around the tactics, a limit does nothing.
    opened = [each for each in added if each.startswith("open")]
    draft.prefix = "".join(f"{each}\n" for each in added if each.startswith("set_option"))
    draft.own, draft.tactic = command, tactic and "\n".join([*opened, tactic])
    draft.answers |= {blank.number: text for blank, text in zip(blanks, answers, strict=False)}
    return True


def draft_of(text: str, placement: Placement, lemmas: str = "") -> Draft:
    """`text` is tactics or commands. A bare `open` or `set_option` leads each command that follows."""
    draft, lead = Draft(), ""
    if is_tactics(text):
        draft.tactic, text = without_by(text) or None, ""
    known = _repeatable(placement.source, placement.place)
    blanks = {each.name.rpartition(".")[2]: each for each in placement.blanks_before}
    written = [*commands(lemmas), *commands(text)]
    for command in written:
        if command.keyword in _HEADER or squeezed(command.code) in known:
            continue
        if command.keyword in ("open", "set_option"):
            lead += f"{command.code.strip()} in\n"
        elif command.name in blanks:
            draft.answers[blanks[command.name].number] = value_of(command)
        else:
            draft.helpers.append(Written(lead + command.in_core_lean().text))
    name = Written(placement.site.text).name
    named = [each for each in draft.helpers if name and each.name == name]
    last = (named or draft.helpers)[-1:] if text else []
    if last and _take_own(draft, last[0], placement):
        draft.helpers = [each for each in draft.helpers if each is not last[0] and each not in named]
    draft.answers = {number: each for number, each in draft.answers.items() if each not in ("", "sorry")}
    return draft
